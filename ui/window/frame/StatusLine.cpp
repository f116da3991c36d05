#include "ui/window/frame/StatusLine.h"

#include "engine/base/Text.h"
#include "ui/common/Strings.h"
#include "ui/session/LaunchSync.h"

#include <algorithm>

namespace kernelpad::ui {
namespace {

constexpr int progressSteps = 1000;

QString durationText(double milliseconds)
{
    return toQt(formatDuration(milliseconds));
}

} // namespace

StatusLine::StatusLine(Document &document, const DeviceManager &devices, const Builder &builder,
                       const LatestRun &latestRun, Scheduler &scheduler, Analyser &analyser)
    : m_devices(devices)
    , m_builder(builder)
    , m_latestRun(latestRun)
    , m_scheduler(scheduler)
    , m_analyser(analyser)
{
    setSizeGripEnabled(false);
    setContentsMargins(6, 0, 6, 0);
    m_verdict->setWordWrap(false);
    QFont bold;
    bold.setWeight(QFont::DemiBold);
    m_verdict->setFont(bold);
    m_search->setWordWrap(false);
    m_search->setFont(bold);
    m_search->setIndent(6);
    m_details->setWordWrap(false);
    m_details->setIndent(6);
    m_details->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    describeControl(m_bar, "progress", tr("Progress"), tr("Shift+F5 stops it"));
    m_bar->setTextVisible(false);
    m_bar->setFixedSize(180, 8);
    addWidget(m_verdict);
    addWidget(m_search);
    addWidget(m_details, 1);
    addPermanentWidget(m_bar);

    // Most work is over sooner than this, and would only make the line flicker.
    m_progressDelay.setInterval(std::chrono::milliseconds(500));
    m_progressDelay.setSingleShot(true);
    connect(&m_progressDelay, &QTimer::timeout, this, [this] {
        m_slow = true;
        refresh();
    });
    connect(&m_scheduler, &Scheduler::progressed, this, [this](const Progress &progress) {
        m_progress = progress;
        refresh();
    });
    connect(&m_scheduler, &Scheduler::stopped, this, [this] {
        m_stopped = true;
        refresh();
    });
    connect(&document, &Document::changed, this, [this] {
        if (!m_scheduler.isRunning() && m_progressDelay.isActive())
            m_progressDelay.start();
    });
    connect(&m_scheduler, &Scheduler::stateChanged, this, &StatusLine::refresh);
    connect(&m_analyser, &Analyser::changed, this, &StatusLine::refresh);
    connect(&m_devices, &DeviceManager::machineChanged, this, &StatusLine::refresh);
    refresh();
}

void StatusLine::refresh()
{
    if (m_scheduler.isRunning() || m_builder.isCompiling()) {
        m_stopped = false;
        if (!m_slow && !m_progressDelay.isActive())
            m_progressDelay.start();
    } else {
        m_progressDelay.stop();
        m_slow = false;
        m_progress = {};
    }
    m_bar->setVisible(m_slow);
    if (m_slow)
        return showProgress();
    const RunVerdict said = m_stopped ? RunVerdict{tr("Stopped"), Tone::Warning} : verdict();
    m_verdict->say(said.outcome, said.tone);
    m_search->say(said.search, said.searchTone);
    m_details->setText(details());
}

void StatusLine::showProgress()
{
    m_verdict->say(m_builder.isCompiling() ? tr("Compiling…") : tr("Running…"), Tone::Accent);
    m_search->say({}, Tone::Muted);
    QString text =
        m_progress.activity == "Running" && m_progress.secondsLeft < 1 ? QString() : toQt(m_progress.activity);
    if (m_progress.secondsLeft >= 1)
        text += tr(" · about %1 s left").arg(m_progress.secondsLeft, 0, 'f', 0);
    m_details->setText(text);
    m_bar->setMaximum(m_progress.fraction > 0 ? progressSteps : 0);
    m_bar->setValue(qRound(m_progress.fraction * progressSteps));
}

RunVerdict StatusLine::verdict() const
{
    if (m_devices.machineError())
        return {tr("No device"), Tone::Error};
    if (m_builder.compileError())
        return {tr("Not compiled"), Tone::Error};
    if (!m_builder.program())
        return {tr("Compiling…"), Tone::Muted};
    if (!m_builder.program()->compiled)
        return {tr("Does not compile"), Tone::Error};
    if (m_builder.isProgram() && m_scheduler.isRunning())
        return {tr("Running…"), Tone::Accent};
    if (!m_latestRun.result() || !m_analyser.searchedRun())
        return {m_builder.isProgram() ? tr("Ready: Ctrl+Enter runs the program") : tr("Ready: Ctrl+Enter runs it"),
                Tone::Accent};
    if (m_latestRun.isStale())
        return {tr("Changed since the last run"), Tone::Warning};
    const auto &program = m_latestRun.programRun();
    return verdictOfRun(*m_analyser.searchedRun(),
                        {.isSearching = m_analyser.isSearching(),
                         .isOnGuesses = runsOnGuesses(*m_latestRun.inputs().project),
                         .ranToTheEnd = !m_latestRun.inputs().stopAfter,
                         .exitStatus = program ? program->result.exitStatus : std::nullopt});
}

QString StatusLine::details() const
{
    QStringList parts;
    if (const auto &program = m_builder.program(); program && program->compiled) {
        parts << tr("compiled in %1").arg(durationText(program->compileMilliseconds));
        if (program->kernels.size() == 1 && program->kernels.front().resources.registers > 0)
            parts << toQt(counted(program->kernels.front().resources.registers, "register"));
    }
    if (const auto &result = m_latestRun.result(); result && !result->launches.empty()) {
        double milliseconds = 0;
        for (const LaunchResult &launch : result->launches)
            milliseconds += launch.milliseconds;
        // The interpreter's time says nothing about a GPU's, and is worded so.
        parts << (result->device.kind == DeviceKind::Cpu
                      ? tr("simulated on the CPU in %1").arg(durationText(milliseconds))
                      : tr("ran in %1 on %2").arg(durationText(milliseconds), toQt(result->device.name)));
    }
    return parts.join(" · ");
}

} // namespace kernelpad::ui
