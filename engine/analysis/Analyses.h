#pragma once

#include "engine/analysis/Replayer.h"
#include "engine/analysis/counters/Counters.h"
#include "engine/compiler/Diagnostic.h"

namespace kernelpad {

// What can be asked of a captured launch. Each but the search leaves the replayer's memory as the launch does.

// Adds to `counters`. Meant for the optimised build.
Result<LaunchOutcome> countLaunch(LaunchCapture capture, Replayer &replayer, LaunchCounters &counters, const Job &job);
// The same, and also `counters.work`, which takes longer.
Result<LaunchOutcome> countLaunchAndWork(LaunchCapture capture, Replayer &replayer, LaunchCounters &counters,
                                         const Job &job);

struct SearchOutcome {
    LaunchOutcome launch; // with races, uninitialised reads and overruns of local arrays among its findings
    std::map<DeviceAddress, std::shared_ptr<const WrittenBits>> written; // lacks new heap blocks that nothing touched
    // When Partial, the memory is not the launch's result, and all of it counts as written.
    Coverage coverage = Coverage::Complete;
    std::optional<Diagnostic> warning; // why it is Partial, where the budget is not the reason
    double seconds = 0; // of processor time, on the calling thread
    bool wasScreened = false; // the screen showed that there is nothing to find
    bool wasDivided = false; // the exact checks took only some blocks, or took them in ranges
};

struct SearchOptions {
    bool needsMemory = false; // off, any array that the launch writes may be left with any values
    // Off, so may an array that only atomics update. On, the memory does not depend on the cores.
    bool needsExactMemory = false;
    bool screens = true; // off, the exact checks are made at once and in order; the findings are the same
    std::optional<std::uint64_t> blocksInRange; // as in RangeSetting
};

// Meant for the -G build, since the optimiser deletes some mistakes and hides others. When not all blocks fit
// the budget, which each core has for itself, it takes the first, the last and those at the grid's edges. A
// caller that moves its only copy in spares the copying of what the launch does not touch.
Result<SearchOutcome> searchForBugs(LaunchCapture capture, Replayer &replayer, const Job &job,
                                    std::optional<double> budgetSeconds = {}, SearchOptions options = {});

bool canFaultGpu(const Finding &finding);
// Ends at the first part of the grid that has a finding which can fault a GPU.
Result<LaunchOutcome> replayUntilFault(const LaunchCapture &capture, Replayer &replayer, const Job &job);

} // namespace kernelpad
