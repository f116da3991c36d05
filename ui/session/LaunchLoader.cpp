#include "ui/session/LaunchLoader.h"

#include "engine/program/Names.h"

namespace kernelpad::ui {
namespace {

// A program that uses Thrust often begins with one of Thrust's kernels.
std::uint32_t firstOwnLaunch(const std::vector<LaunchResult> &launches)
{
    const auto own = std::ranges::find_if_not(launches, program::isLibraryName, &LaunchResult::kernel);
    return own == launches.end() ? 0 : static_cast<std::uint32_t>(own - launches.begin());
}

} // namespace

LaunchLoader::LaunchLoader(const DeviceManager &devices, const ProgramRunner &runner, LatestRun &latestRun,
                           Scheduler &scheduler, Selection &selection)
    : m_devices(devices)
    , m_runner(runner)
    , m_latestRun(latestRun)
    , m_selection(selection)
{
    scheduler.offerToStop(m_job);
    connect(&latestRun, &LatestRun::resultChanged, this, &LaunchLoader::takeRun);
    connect(&selection, &Selection::launchChanged, this, &LaunchLoader::load);
    connect(&selection, &Selection::launchRevealed, this, [this] {
        if (!m_latestRun.chosenLaunch().result && !m_latestRun.awaitedLaunch())
            load();
    });
    connect(&scheduler, &Scheduler::stopped, this, &LaunchLoader::abandon);
    connect(&runner, &ProgramRunner::cleared, this, &LaunchLoader::abandon); // the new run needs the worker
}

void LaunchLoader::takeRun()
{
    m_job.cancel();
    const std::shared_ptr<const ProgramRun> run = m_latestRun.programRun();
    if (!run)
        return;
    // After Stop, nothing starts the program again until a launch is chosen.
    if (run->result.run.error && run->result.run.error->kind == ErrorKind::Cancelled)
        return m_latestRun.publishLaunch({});

    const std::vector<Finding> &findings = run->result.run.findings;
    const auto inKernel = std::ranges::find_if(findings, [](const Finding &each) { return each.thread.has_value(); });
    const std::uint32_t before = m_selection.launch();
    m_selection.setLaunch(inKernel != findings.end() ? inKernel->launch
                              : before > 0 && before < run->result.timeline.launches
                              ? before
                              : firstOwnLaunch(run->result.run.launches));
    if (m_selection.launch() == before)
        load();
}

void LaunchLoader::load()
{
    const std::shared_ptr<const ProgramRun> run = m_latestRun.programRun();
    const std::uint32_t number = m_selection.launch();
    if (!run || m_runner.job().isBusy())
        return;
    if (number >= run->result.timeline.launches) {
        m_job.cancel();
        return m_latestRun.publishLaunch({});
    }
    m_job.start(
        [worker = m_devices.worker(), run, number](const Job &job) {
            return std::make_shared<const RunResult>(
                worker->run(run->project, {.device = run->device, .stopAfter = RunPoint{number}}, job));
        },
        [this, number](std::shared_ptr<const RunResult> result) {
            m_latestRun.publishLaunch({number, std::move(result)});
        });
    m_latestRun.awaitLaunch(number);
}

void LaunchLoader::abandon()
{
    m_job.cancel();
    if (m_latestRun.awaitedLaunch())
        m_latestRun.publishLaunch({});
}

} // namespace kernelpad::ui
