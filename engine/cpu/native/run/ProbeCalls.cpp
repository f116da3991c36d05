// A probe whose addresses step evenly within each run of lanes needs no rows.

#include "engine/cpu/native/run/Rows.h"
#include "engine/cpu/native/run/Runner.h"
#include "engine/cpu/probes/ProbeInstructions.h"

#include <cstring>

namespace kernelpad::cpu::native {
namespace {

// A wider load than the store before it would wait.
[[gnu::always_inline]] inline std::uint64_t startOfRun(const ValueInfo &value, const std::byte *home, std::size_t run)
{
    std::uint64_t wide = 0;
    std::uint32_t narrow = 0;
    if (value.constant)
        return *value.constant;
    if (value.kind == RowKind::Wide)
        std::memcpy(&wide, home + 8 * run, sizeof wide);
    else
        std::memcpy(&narrow, home + 8 * run, sizeof narrow);
    return wide | narrow;
}

} // namespace

bool Runner::probesRuns(WarpState &state, LaneMask active, const Call &call)
{
    const Instruction &instruction = call.instructions.front();
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    const Values &sources = call.step().sources;
    const ValueInfo &base = m_program.values[sources[1]];
    const ValueInfo &index = m_program.values[sources[2]];
    const bool isRow = mode.form == AddressForm::Row;
    const bool isOneLane = (active & (active - 1)) == 0;
    const LaneForm form = (isRow ? base : index).form;
    if (form.isVarying() && !isOneLane)
        return false;

    const std::int64_t stride = isOneLane ? 0 : form.stride;
    ProbedRuns runs{
        .lanes = active, .length = isOneLane ? warpSize : form.runLength, .step = stride * (isRow ? 1 : mode.scale)};
    const std::byte *home = at((isRow ? base : index).home, state);
    const std::uint64_t origin = instruction.offset + (isRow ? 0 : startOfRun(base, at(base.home, state), 0));
    for (unsigned run = 0; run * runs.length < warpSize; ++run) {
        const std::uint64_t first = isOneLane ? cellOf(isRow ? base : index, home, firstLane(active))
                                              : startOfRun(isRow ? base : index, home, run);
        const std::int64_t start = mode.form == AddressForm::SignedIndex
            ? std::int64_t{static_cast<std::int32_t>(first)}
            : static_cast<std::int64_t>(first);
        // An index that wraps within its run.
        if (const auto last = static_cast<std::uint64_t>(start) + (runs.length - 1) * stride;
            !isRow && (last + (mode.form == AddressForm::SignedIndex ? 1U << 31 : 0)) >> 32 != 0)
            return false;
        runs.starts[run] = origin + static_cast<std::uint64_t>(start) * (isRow ? 1 : mode.scale);
    }
    return probeRuns(instruction, *state.warp, runs);
}

bool Runner::callProbe(WarpState &state, LaneMask active, const Call &call)
{
    try {
        if (probesRuns(state, active, call))
            return false;
    } catch (...) {
        return stopOnException(state, active, call);
    }
    return callHandler(state, active, call);
}

bool callProbe(Runner &runner, WarpState &state, LaneMask active, const Call &call)
{
    return runner.callProbe(state, active, call);
}

} // namespace kernelpad::cpu::native
