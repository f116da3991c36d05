#include "engine/analysis/Analyses.h"

#include "engine/analysis/counters/WorkObserver.h"

#include <algorithm>
#include <utility>

namespace kernelpad {
namespace {

// An overrun is nearly always at an edge of the grid, and the CPU device may not have time to reach the far one.
std::vector<BlockRange> edgesFirst(const Launch &launch)
{
    const LaunchShape &shape = launch.shape;
    constexpr std::uint64_t threadsAtEachEnd = 1 << 16;
    const std::uint64_t blocks = shape.grid.volume();
    const std::uint64_t edge = threadsAtEachEnd / shape.block.volume();
    if (blocks <= 2 * edge || launch.cooperative)
        return {{}};
    return {{0, edge}, {blocks - edge, edge}, {edge, blocks - 2 * edge}};
}

} // namespace

Result<LaunchOutcome> countLaunch(LaunchCapture capture, Replayer &replayer, LaunchCounters &counters, const Job &job)
{
    analysis::CountingObserver observer;
    observer.countInto(counters);
    return replayer.run(std::move(capture), &observer, job);
}

Result<LaunchOutcome> countLaunchAndWork(LaunchCapture capture, Replayer &replayer, LaunchCounters &counters,
                                         const Job &job)
{
    analysis::WorkObserver observer(counters);
    return replayer.run(std::move(capture), &observer, job);
}

bool canFaultGpu(const Finding &finding)
{
    return finding.kind != FindingKind::Timeout && finding.kind != FindingKind::Deadlock;
}

Result<LaunchOutcome> replayUntilFault(const LaunchCapture &capture, Replayer &replayer, const Job &job)
{
    KP_TRY(replayer.device().restoreMemory(capture.memory));
    LaunchOutcome outcome;
    for (const BlockRange blocks : edgesFirst(capture.launch)) {
        outcome = KP_TRY(replayer.launch(capture.launch, nullptr, blocks, job));
        outcome.finished = outcome.finished && std::ranges::none_of(outcome.findings, canFaultGpu);
        if (!outcome.finished)
            break;
    }
    return outcome;
}

} // namespace kernelpad
