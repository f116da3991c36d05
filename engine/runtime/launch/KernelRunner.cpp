#include "engine/runtime/launch/KernelRunner.h"

#include "engine/analysis/Analyses.h"
#include "engine/analysis/counters/WorkObserver.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Text.h"
#include "engine/program/inside/Channel.h"
#include "engine/runner/Analysis.h"
#include "engine/runtime/core/Naming.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/launch/Footprint.h"
#include "engine/runtime/launch/KernelFindings.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <fmt/ranges.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kernelpad::runtime {
namespace {

using Steady = std::chrono::steady_clock;

Steady::time_point after(double seconds)
{
    return Steady::now() + std::chrono::duration_cast<Steady::duration>(std::chrono::duration<double>(seconds));
}

double threadSeconds()
{
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

std::atomic<int> runningKernels = 0;

struct RunningKernel {
    RunningKernel() { ++runningKernels; }
    RunningKernel(const RunningKernel &) = delete;
    ~RunningKernel() { --runningKernels; }
};

// Ctrl+C in a kernel ends it with a report of its output and its threads. In host code it does what it always does.
void catchInterruptInKernels()
{
    struct sigaction action{};
    if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action.sa_handler = [](int number) {
        if (runningKernels > 0)
            setInterrupted(true);
        else
            std::raise(number);
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
}

// After a Ctrl+C during its search the launch itself runs for a moment, so that there are output and threads to report.
std::jthread postponeInterrupt()
{
    if (!isInterrupted())
        return {};
    setInterrupted(false);
    return std::jthread([] {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        setInterrupted(true);
    });
}

bool neverEnds(const Finding &finding)
{
    return finding.kind == FindingKind::Timeout || finding.kind == FindingKind::Deadlock
        || std::holds_alternative<cause::BlocksNotResident>(finding.cause);
}

// While it lives, launches run on one core and call `pause`.
class PauseScope {
public:
    PauseScope(CpuDevice &device, std::function<bool(bool)> pause)
        : m_options(device.options())
        , m_cores(std::exchange(m_options.cores, pause ? 1 : m_options.cores))
    {
        m_options.pause = std::move(pause);
    }

    PauseScope(const PauseScope &) = delete;

    ~PauseScope()
    {
        m_options.cores = m_cores;
        m_options.pause = {};
    }

private:
    CpuOptions &m_options;
    unsigned m_cores;
};

// For a run that the host cannot take part in: calls `giveUp` once the kernel has spun for a while.
std::function<bool(bool)> whenKernelWaits(std::function<void()> giveUp)
{
    return [giveUp = std::move(giveUp), rounds = 0](bool isSpinning) mutable {
        constexpr int mostRounds = 2000;
        if (isSpinning && ++rounds == mostRounds)
            giveUp();
        return true;
    };
}

} // namespace

KernelRunner::KernelRunner(CpuDevice &device, Memory &memory, Modules &modules)
    : m_device(device)
    , m_memory(memory)
    , m_modules(modules)
    , m_settings(program::settings())
{
    catchInterruptInKernels();
    if (m_settings.timeLimitSeconds)
        m_deadline = after(*m_settings.timeLimitSeconds);
}

std::chrono::duration<double, std::milli> KernelRunner::deviceTime() const
{
    return Steady::now() - m_start;
}

std::string KernelRunner::nameArrays(const KernelWork &work)
{
    static const Type unknown{.kind = TypeKind::Opaque};
    const KernelInfo *info = work.kernel->info;
    std::vector<const Block *> blocks;
    const auto addArray = [&](DeviceAddress address, const Type &element) {
        Block *block = m_memory.find(address);
        if (block && block->element.size == 0 && element.size != 0)
            m_memory.setElement(*block, element);
        if (block && block->hasHoles)
            noteUnsearchedWork();
        if (block && !std::ranges::contains(blocks, block))
            blocks.push_back(block);
    };
    for (std::size_t index = 0; index < work.launch.arguments.size(); ++index)
        forEachPointerIn(info && index < info->parameters.size() ? info->parameters[index].type : unknown,
                         work.launch.arguments[index], addArray);
    std::string names;
    for (const Block *block : blocks)
        names.append(names.empty() ? "" : ", ").append(block->name);
    return names;
}

Result<LaunchOutcome> KernelRunner::launch(const KernelWork &work, const Launch &launch,
                                           std::vector<cpu::Observer *> observers)
{
    const RunningKernel running;
    m_device.options().observers = std::move(observers);
    Result<LaunchOutcome> outcome = m_device.launch(*work.kernel->module->optimised, launch);
    m_device.options().observers.clear();
    return outcome;
}

Result<LaunchOutcome> KernelRunner::launchPausing(const KernelWork &work, std::vector<cpu::Observer *> observers,
                                                  const Pause &pause, bool &hasPaused)
{
    // A kernel that works between its looks at a flag never spins.
    constexpr double secondsWithoutPause = 1;
    const PauseScope scope(m_device, [&, due = after(secondsWithoutPause)](bool isSpinning) {
        if (!isSpinning && !hasPaused && Steady::now() < due)
            return true;
        hasPaused = true;
        m_memory.markAllWritten();
        CpuOptions own = std::exchange(m_device.options(), {});
        ++m_pausedLaunches;
        const bool mayBeEnded = pause();
        --m_pausedLaunches;
        m_device.options() = std::move(own);
        return mayBeEnded;
    });
    return launch(work, work.launch, std::move(observers));
}

void KernelRunner::noteUnsearchedWork()
{
    if (!std::exchange(m_hasToldOfCut, true))
        program::send(program::SearchCut{});
}

KernelRunner::Searched KernelRunner::search(const KernelWork &work, const Actor &actor, Footprint *footprint,
                                            bool mayWait)
{
    std::optional<double> seconds;
    if (m_settings.search == program::Search::Budget)
        seconds = m_budget.secondsFor({work.kernel, actor.site});
    if (seconds == 0 || m_pausedLaunches > 0)
        return {};
    std::stop_source stop;
    const PauseScope scope(m_device, mayWait ? whenKernelWaits([&] { stop.request_stop(); }) : nullptr);
    const Steady::time_point start = Steady::now();
    const double processorStart = threadSeconds();
    const RunningKernel running;
    Searched searched;
    // A library's templates are far slower in the -G build, which shows no more of the user's mistakes.
    if (Replayer *replayer = m_modules.replayerOf(
            *work.kernel->module, isLibraryKernel(work.kernel->symbol) ? Build::Optimised : Build::Debug)) {
        const LaunchCapture capture = m_modules.capture(*work.kernel->module, work.launch);
        const auto restore = [&] {
            if (const Result<> restored = m_device.restoreMemory(capture.memory); !restored)
                endProgram(restored.error());
        };
        if (Result<SearchOutcome> outcome = searchForBugs(capture, *replayer, {stop.get_token()}, seconds)) {
            searched = {std::move(outcome->launch.findings), std::move(outcome->written),
                        outcome->coverage == Coverage::Complete};
            if (outcome->warning)
                program::send(*std::move(outcome->warning));
            if (!outcome->launch.finished)
                searched.written.clear();
        }
        restore();
        // The launch is too long to be watched whole, but its first blocks show most waits that are missing.
        if (footprint && !searched.isComplete && !stop.stop_requested()) {
            constexpr double sampleSeconds = 0.1;
            Launch sample = work.launch;
            sample.deadline = after(sampleSeconds);
            std::ignore = launch(work, sample, {footprint});
            restore();
        }
    }
    m_budget.spend(threadSeconds() - processorStart);
    m_start += Steady::now() - start;
    return searched;
}

double KernelRunner::estimate(const KernelWork &work, const Actor &actor, bool mayWait)
{
    if (!m_estimates.isWanted())
        return 0;
    std::stop_source stop;
    const PauseScope scope(m_device, mayWait ? whenKernelWaits([&] { stop.request_stop(); }) : nullptr);
    if (m_pausedLaunches > 0)
        stop.request_stop();
    const RunningKernel running;
    return m_estimates.ofLaunch(work, actor.launch, stop.get_token());
}

void KernelRunner::captureAndExit(const KernelWork &work, bool mayWait)
{
    const auto refuseLaunch = [&] {
        endProgram({ErrorKind::Unsupported,
                    work.kernel->name + " waits for the host or for another launch, so it cannot be replayed alone."});
    };
    const PauseScope scope(m_device, mayWait ? whenKernelWaits(refuseLaunch) : nullptr);
    program::LaunchCaptured captured{m_modules.capture(*work.kernel->module, work.launch)};
    captured.capture.launch.deadline.reset();
    std::ignore = launch(work, work.launch, {});
    captured.after = m_modules.capture(*work.kernel->module, work.launch).memory;
    std::set<const std::byte *> unchanged;
    for (const CapturedArray &array : captured.capture.memory)
        unchanged.insert(array.contents.bytes.data());
    std::erase_if(captured.after,
                  [&](const CapturedArray &array) { return unchanged.contains(array.contents.bytes.data()); });
    program::send(std::move(captured));
    std::fflush(nullptr);
    program::flush();
    _exit(0);
}

Status<KernelResult> KernelRunner::run(const KernelWork &work, const Actor &actor, bool mayRace, const Pause &pause)
{
    KP_TRY(m_modules.load(*work.kernel->module));
    if (m_settings.captureLaunch == actor.launch)
        captureAndExit(work, pause != nullptr);

    if (m_settings.search != program::Search::Off && m_launched.insert(work.kernel).second)
        reportUnsetConstant(*work.kernel, m_modules, actor);
    m_estimates.prepare(work);
    std::optional<Footprint> footprint;
    Searched searched;
    if (m_settings.search != program::Search::Off)
        searched = search(work, actor, mayRace ? &footprint.emplace(work.kernel->mayPoll) : nullptr, pause != nullptr);
    const double estimated = estimate(work, actor, pause != nullptr);

    std::vector<cpu::Observer *> observers;
    if (footprint && searched.isComplete)
        observers.push_back(&*footprint);
    program::LaunchCounted counted{actor.launch};
    analysis::WorkObserver counter(counted.counters);
    if (m_settings.counters)
        observers.push_back(&counter);
    const std::jthread interrupter = postponeInterrupt();
    bool hasPaused = false;
    Result<LaunchOutcome> outcome = pause ? launchPausing(work, std::move(observers), pause, hasPaused)
                                          : launch(work, work.launch, std::move(observers));
    // The search ran it without the host, which says nothing of whether it ends, or of what the host knows by now.
    if (hasPaused) {
        std::erase_if(searched.findings, neverEnds);
        searched.isComplete = false;
    }
    if (m_settings.search != program::Search::Off && !searched.isComplete)
        noteUnsearchedWork();
    if (!outcome)
        return std::unexpected(failureOf(outcome.error(), cudaErrorInvalidValue));
    if (m_settings.counters)
        program::send(std::move(counted));

    if (outcome->outputCut)
        program::send(Diagnostic{
            Severity::Warning, actor.site->location,
            fmt::format("{} printed more than {}, and the rest is left out.", actor.name, byteCount(maxOutputBytes))});

    KernelResult result{
        .output = std::move(outcome->output), .milliseconds = outcome->milliseconds, .estimateMilliseconds = estimated};
    std::vector<Finding> &findings = outcome->findings;
    for (const Finding &finding : findings) {
        result.fault = result.fault == cudaSuccess ? faultOf(finding) : result.fault;
        result.errorOutput += errorOutputOf(finding, *work.kernel);
    }
    // With too little temporary storage, the library's next kernel would wait for ever for flags that were never
    // stored.
    if (isLibraryKernel(work.kernel->symbol) && work.kernel->symbol.contains("InitKernel")
        && std::ranges::contains(findings, FindingKind::OutOfBounds, &Finding::kind))
        result.fault = cudaErrorIllegalAddress;
    result.hangs = std::ranges::any_of(findings, neverEnds);
    mergeFindings(findings, searched.findings);
    if (!judgeLibraryFindings(findings, work.kernel->symbol))
        noteUnsearchedWork();
    explainInProgram(findings, m_memory, m_modules, *actor.site);
    for (Finding &finding : findings) {
        finding.launch = static_cast<std::uint32_t>(actor.launch);
        program::send(std::move(finding));
    }

    if (!searched.isComplete || searched.written.empty())
        m_memory.markAllWritten();
    for (auto &[address, bits] : searched.written)
        if (m_memory.incompleteBlocks().contains(address))
            m_memory.setWritten(*m_memory.find(address), std::move(bits));
    if (footprint && !hasPaused)
        result.accesses = footprint->take();
    return result;
}

} // namespace kernelpad::runtime
