#pragma once

#include "engine/estimate/Estimate.h"
#include "engine/tasks/WorkerPool.h"
#include "engine/workflows/sweep/SweepRows.h"

namespace kernelpad {

// So that a variant that never ends is a row and not the end of the sweep.
constexpr double defaultSweepSeconds = 10;
constexpr double searchSecondsOfVariant = 1; // in place of RunOptions' default

struct SweepOptions {
    RunOptions run;
    // Try the most promising variants first, and end this long after the first worker has started.
    std::optional<double> budgetSeconds;
    bool reusesRows = true; // of earlier sweeps
    estimate::GpuName gpu; // that variants on the CPU device are estimated for; with no id, they are not
};

// Runs the variants that the space allows. `onRow` hears of each row as it comes, from any thread but one at a time,
// and again when a longer search has changed it; the result has them in the order of their ids. Fails only when there
// is not one row.
Result<Sweep> runSweep(WorkerPool &pool, const Project &project, const SweepSpace &space, const SweepOptions &options,
                       const Job &job = {}, const std::function<void(const SweepRow &)> &onRow = {});

} // namespace kernelpad
