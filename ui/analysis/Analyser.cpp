#include "ui/analysis/Analyser.h"

#include "engine/runner/Analysis.h"
#include "engine/workflows/RemoteLaunches.h"

#include <algorithm>
#include <utility>

namespace kernelpad::ui {
namespace {

// What is small enough to count unasked, which should take a second or two.
constexpr std::uint64_t smallThreads = 1 << 22;
constexpr std::uint64_t smallBytes = 64 << 20;
constexpr double smallCpuMilliseconds = 300;
constexpr double unaskedSeconds = 5;

bool isSmall(const RunResult &run)
{
    std::uint64_t threads = 0;
    double milliseconds = 0;
    for (const LaunchResult &launch : run.launches) {
        const std::uint64_t each = saturatingProduct(launch.shape.grid.volume(), launch.shape.block.volume());
        threads += std::min(saturatingProduct(each, launch.passes), smallThreads + 1);
        milliseconds += launch.milliseconds;
    }
    std::uint64_t bytes = 0;
    for (const BufferResult &buffer : run.buffers)
        bytes += buffer.contents.data.bytes.size();
    // The time of a tiny launch says more about a busy computer than about the kernel.
    return threads <= smallThreads && bytes <= smallBytes && (milliseconds <= smallCpuMilliseconds || threads <= 4096);
}

bool launchedAnything(const RunResult *run)
{
    return run && !run->error && std::ranges::any_of(run->launches, &LaunchResult::passes);
}

} // namespace

Analyser::Analyser(const LatestRun &latestRun, Scheduler &scheduler)
    : m_latestRun(latestRun)
    , m_scheduler(scheduler)
{
    scheduler.offerToStop(m_job);
    connect(&latestRun, &LatestRun::resultChanged, this, &Analyser::takeRun);
    connect(&latestRun, &LatestRun::chosenLaunchChanged, this, &Analyser::takeLaunch);
    connect(&scheduler, &Scheduler::runEnded, this, [this] { m_awaitsRun = false; });
    connect(&scheduler, &Scheduler::stopped, this, &Analyser::stop);
    connect(&m_job, &LatestJob::progressed, this, &Analyser::progressed);
}

std::vector<Diagnostic> Analyser::remarks() const
{
    std::vector<Diagnostic> remarks;
    const auto note = [&](const QString &message, const QString &explanation) {
        remarks.push_back(
            {.severity = Severity::Note, .message = message.toStdString(), .explanation = explanation.toStdString()});
    };
    if (!m_searchedRun)
        return remarks;
    if (m_result && !m_latestRun.programRun()) {
        if (m_result->error)
            note(tr("This run could not be searched for bugs."), QString::fromStdString(m_result->error->message));
        std::ranges::copy_if(m_result->diagnostics, std::back_inserter(remarks), [this](const Diagnostic &each) {
            return !std::ranges::contains(m_searchedRun->diagnostics, each.message, &Diagnostic::message);
        });
    }
    if (m_searchedRun->analysis == Coverage::Partial && !m_searchedRun->error && !m_asked && remarks.empty())
        note(tr("The search for bugs was partial: in its few seconds it reached only some of the blocks."),
             tr("To search all of them, choose Run > Analyse, or press Ctrl+F5."));
    return remarks;
}

void Analyser::analyse()
{
    const bool isCurrent =
        !m_latestRun.isStale() && !m_scheduler.isRunning() && launchedAnything(m_latestRun.result().get());
    if (isCurrent && (!m_latestRun.programRun() || m_searchedRun->analysis == Coverage::Complete)) {
        m_asked = true;
        if (launchedAnything(m_latestRun.arrays().get()) && !m_latestRun.awaitedLaunch())
            start(true);
        return;
    }
    m_awaitsRun = true;
    m_scheduler.runAnalysed();
}

void Analyser::stop()
{
    m_awaitsRun = false;
    m_job.cancel();
    if (m_state == State::Working)
        enter(State::Stopped);
}

void Analyser::takeRun()
{
    m_job.cancel();
    m_asked = std::exchange(m_awaitsRun, false);
    m_searchedRun = m_latestRun.result();
    m_result = nullptr;
    emit searchedRunChanged();
    if (m_latestRun.programRun() || !launchedAnything(m_searchedRun.get()))
        enter(State::NothingRun);
    else
        start(m_asked || isSmall(*m_searchedRun));
}

void Analyser::addSearch(const RunResult &search)
{
    auto searched = std::make_shared<RunResult>(*m_latestRun.result());
    if (search.analysis == Coverage::Complete) {
        std::erase_if(searched->findings,
                      [](const Finding &each) { return each.kind == FindingKind::UnwrittenOutput; });
        mergeFindings(searched->findings, search.findings);
    } else {
        // What the run itself found covers more blocks.
        mergeFindings(searched->findings = search.findings, m_latestRun.result()->findings);
    }
    searched->analysis = search.error ? Coverage::Off : search.analysis;
    m_searchedRun = std::move(searched);
    emit searchedRunChanged();
}

void Analyser::takeLaunch()
{
    if (!m_latestRun.programRun())
        return;
    m_job.cancel();
    const RunResult *launch = m_latestRun.chosenLaunch().result.get();
    if (m_latestRun.awaitedLaunch() || !launchedAnything(launch))
        enter(State::NothingRun);
    else if (m_asked || isSmall(*launch))
        start(true);
    else
        enter(State::NotCounted);
}

void Analyser::start(bool counts)
{
    const RunInputs &inputs = m_latestRun.inputs();
    const std::shared_ptr<const ProgramRun> &program = m_latestRun.programRun();
    RunOptions options{.device = program ? program->device : inputs.device,
                       .stopAfter = program ? RunPoint{m_latestRun.chosenLaunch().number} : inputs.stopAfter,
                       .keepBuffers = false,
                       .analyse = counts,
                       .search = counts ? Search::Off : Search::Only};
    if (!inputs.remoteCommand.empty())
        options.device = {DeviceKind::Cpu};
    if (counts && !m_asked && !program)
        options.timeLimitSeconds = unaskedSeconds;
    m_job.start(
        [worker = m_worker, project = program ? program->project : *inputs.project,
         remote = program ? program->remote : nullptr, options](const Job &job) {
            if (!remote)
                return worker->run(project, options, job);
            const Result<Project> fetched = remote->withLaunch(project, options.stopAfter->launch, job);
            return fetched ? worker->run(*fetched, options, job) : RunResult{.error = fetched.error()};
        },
        [this, counts](RunResult result) { take(std::move(result), counts); });
    enter(State::Working);
}

void Analyser::take(RunResult result, bool counted)
{
    const bool ranOutOfTime = std::ranges::contains(result.findings, FindingKind::Timeout, &Finding::kind)
        || result.analysis == Coverage::Partial;
    if (counted && ranOutOfTime && !m_asked && !m_latestRun.programRun())
        return start(false);
    if (!result.error && result.program && !result.program->compiled)
        result.error = Error{.message = "The source does not compile for the CPU device's architecture."};
    m_result = std::make_shared<const RunResult>(std::move(result));
    if (!m_latestRun.programRun())
        addSearch(*m_result);
    enter(m_result->error ? State::Failed : counted ? State::Done : State::NotCounted, m_result);
}

void Analyser::enter(State state, std::shared_ptr<const RunResult> result)
{
    m_state = state;
    m_result = std::move(result);
    emit changed();
}

} // namespace kernelpad::ui
