#include "ui/results/DeviceComparer.h"

#include "ui/common/ProgressNotice.h"
#include "ui/common/Strings.h"
#include "ui/common/Widgets.h"
#include "ui/session/Workspace.h"

#include <algorithm>

namespace kernelpad::ui {

DeviceComparer::DeviceComparer(Workspace &workspace)
    : m_workspace(workspace)
{
    noticeProgressOf(m_job, workspace.notices, "comparing");
    workspace.session.offerToStop(m_job);
    connect(&workspace.document, &Document::aboutToReset, &m_job, &LatestJob::cancel);
}

bool DeviceComparer::hasGpu() const
{
    return std::ranges::contains(m_workspace.session.machine().devices, DeviceKind::Gpu, &DeviceInfo::kind);
}

bool DeviceComparer::isStale() const
{
    return m_project != m_workspace.document.project();
}

void DeviceComparer::start()
{
    commitTyping();
    const DeviceInfo *chosen = m_workspace.session.device();
    start({DeviceKind::Gpu, chosen && chosen->kind == DeviceKind::Gpu ? chosen->ordinal : 0}, {DeviceKind::Cpu});
}

void DeviceComparer::start(DeviceChoice first, DeviceChoice second)
{
    const Session &session = m_workspace.session;
    m_workspace.notices.withdraw("comparison");
    m_project = m_workspace.document.project();
    m_job.start(
        [project = m_project, options = session.runOptions(), remote = session.remoteCommand(), first,
         second](const Job &job) {
            Worker worker(remote);
            return compareDevices(worker, project, options, first, second, job);
        },
        [this](Result<RunComparison> comparison) { finish(std::move(comparison)); });
}

void DeviceComparer::finish(Result<RunComparison> comparison)
{
    if (!comparison)
        return m_workspace.notices.post({"comparison", Tone::Error, toQt(comparison.error().message)});
    const bool agree = std::ranges::all_of(comparison->result.checks, &CheckResult::passed);
    m_workspace.notices.post({"comparison", agree ? Tone::Success : Tone::Warning, toQt(comparison->summary)});
    emit compared(std::make_shared<const RunResult>(std::move(comparison->result)), toQt(comparison->otherDevice));
}

} // namespace kernelpad::ui
