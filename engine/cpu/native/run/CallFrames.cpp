// Generated code keeps only a record of each call. The interpreter's Frames are made from those when a handler may
// look at them, for local memory, and for a handover.

#include "engine/cpu/native/run/Runner.h"

#include <algorithm>
#include <cstring>

namespace kernelpad::cpu::native {
namespace {

constexpr std::uint64_t deepestRecursion = 512;
constexpr std::uint64_t mostBytesOfCalls = 1 << 28; // in a block; well within the interpreter's limit

} // namespace

// No call up to the depth that this allows can overflow the stack. The interpreter decides on deeper ones.
void Runner::makeRoomForCalls()
{
    if (m_program.calls.empty())
        return;
    const bool recurses = std::ranges::any_of(m_program.calls, &CallSite::isRecursive);
    const std::uint64_t localRoom = addresses::largestLocalFrame - m_program.functions.front().code->local.size;
    std::uint64_t deepest = recurses ? deepestRecursion : m_program.functions.size();
    for (const Function &function : std::span(m_program.functions).subspan(1)) {
        const FunctionCode &code = *function.code;
        if (recurses && code.gpuFrameBytes != 0) // the first call does not count
            deepest = std::min(deepest, m_grid.launch().limits.stackBytes / code.gpuFrameBytes + 1);
        if (code.local.size != 0)
            deepest = std::min(deepest, localRoom / code.local.size);
        deepest = std::min(deepest, mostBytesOfCalls / m_states.size() / (code.frameBytes() + m_program.recordBytes));
    }
    sharedState().lastLocalOrigin = static_cast<std::uint32_t>(deepest << addresses::localSlotBits);
    const std::size_t bytesOfWarp = deepest * m_program.recordBytes;
    m_records.emplace(m_states.size() * bytesOfWarp);
    for (std::size_t warp = 0; warp < m_states.size(); ++warp)
        m_states[warp]->nextRecord = m_records->data() + warp * bytesOfWarp;
}

CallRecord &Runner::recordOf(const WarpState &state, unsigned depth) const
{
    return *reinterpret_cast<CallRecord *>(state.nextRecord
                                           - std::size_t{depthOf(state) - depth + 1} * m_program.recordBytes);
}

// The warp may still have the frames of calls that have returned.
void Runner::makeFrames(const WarpState &state)
{
    unsigned depth = depthOf(state);
    while (depth != 0 && !recordOf(state, depth).frame)
        --depth;
    while (state.warp->frame().depth > depth)
        state.warp->popFrame();
    while (++depth <= depthOf(state)) {
        CallRecord &record = recordOf(state, depth);
        const Function &callee = m_program.functions[m_program.calls[record.step->call].callee];
        record.frame = &state.warp->pushFrame(*record.step->instruction, *callee.code);
        record.frame->lanes = record.active;
    }
}

// Before the warps start again. No call that has local memory is in progress, since openFrame() stays in its block.
void Runner::releaseFrames()
{
    if (!m_records)
        return;
    for (const unsigned warp : eachLane(m_startedWarps)) {
        for (unsigned depth = depthOf(*m_states[warp]); depth != 0; --depth)
            recordOf(*m_states[warp], depth).frame = nullptr;
        while (m_states[warp]->warp->frame().depth != 0)
            m_states[warp]->warp->popFrame();
    }
}

void Runner::openFrame(WarpState &state)
{
    stayInBlock(&state);
    state.local = state.laneLocal = startedWarp(state).frame().local();
}

// Returns from each call as generated code would, and hands over what its caller then has.
void Runner::handOverCalls(WarpState &state, std::vector<Path> &paths)
{
    while (depthOf(state) != 0) {
        const CallRecord &record = recordOf(state, depthOf(state));
        const CallSite &call = m_program.calls[record.step->call];
        state.nextRecord -= m_program.recordBytes;
        state.localOrigin -= 1U << addresses::localSlotBits;
        state.local = state.laneLocal = record.local;
        for (const CallSite::Saved &saved : call.saved)
            std::memcpy(at(saved.home, state), state.nextRecord + saved.offset, saved.bytes);
        handOverFrame(state, call.caller, *record.frame->caller, paths);
    }
}

bool openFrame(Runner &runner, WarpState &state, LaneMask active, const Call &call)
try {
    runner.openFrame(state);
    return false;
} catch (...) {
    return runner.stopOnException(state, active, call);
}

} // namespace kernelpad::cpu::native
