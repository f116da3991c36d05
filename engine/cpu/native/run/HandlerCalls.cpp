// Runs one of the interpreter's handlers on the registers of generated code.

#include "engine/cpu/native/run/Rows.h"
#include "engine/cpu/native/run/Runner.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

// During a call, the Frame bank is the warp's area and the Scratch bank the shared one.
Operand operandAt(Home home)
{
    return {home.offset + std::to_underlying(home.isInWarp ? Bank::Frame : Bank::Scratch)};
}

void pointBank(Warp &warp, Bank bank, const void *start)
{
    warp.banks[std::to_underlying(bank)] = reinterpret_cast<std::uintptr_t>(start) - std::to_underlying(bank);
}

bool waitsForLanes(const Call &call, const Warp &warp)
{
    const Operation operation = call.step().operation();
    if (warp.active == warp.live() || (operation != Operation::Collective && !isShuffle(operation)))
        return false;
    LaneMask needed = 0;
    for (const unsigned lane : eachLane(warp.active))
        needed |= warp.get<LaneMask>(call.operands[MembersOperand], lane);
    return (needed & warp.live() & ~warp.active) != 0;
}

} // namespace

Call makeCall(const Program &program, const Segment &segment, std::span<const Step> steps)
{
    const Step &step = steps.front();
    Call call{{*step.instruction, {[](const Instruction &end, Lanes &) { return &end; }}}};
    call.segment = &segment;
    call.steps = steps;
    for (const Values *values : {&step.results, &step.sources}) {
        const bool areResults = values == &step.results;
        for (const Value number : *values) {
            const ValueInfo &value = program.values[number];
            const auto row =
                static_cast<std::uint32_t>(program.staging.offset + call.operands.size() * bytesOf(RowKind::Wide));
            if (value.bank == Bank::Launch || value.bank == Bank::Warp) {
                call.operands.push_back(*value.place);
            } else if (value.form.isVarying() || (value.kind == RowKind::Predicate && !areResults)) {
                call.operands.push_back(operandAt(value.home));
            } else {
                call.operands.push_back(operandAt({false, row}));
                (areResults ? call.results : call.sources).push_back({number, row});
            }
        }
    }
    Instruction &copy = call.instructions.front();
    std::copy_n(call.operands.begin(), std::min(call.operands.size(), copy.operands.size()), copy.operands.begin());
    copy.allOperands = call.operands.data();
    return call;
}

bool Runner::callHandler(WarpState &state, LaneMask active, const Call &call)
{
    for (const auto &[number, row] : call.sources)
        expand(m_program.values[number], at(m_program.values[number].home, state), m_memory.data() + row);
    if (!call.step().isLanewise)
        stayInBlock(&state);
    m_hasOtherStores |= call.step().mayWriteShared;
    Warp &warp = call.step().isLanewise ? *state.warp : startedWarp(state);
    warp.active = active;
    warp.setLive(state.live);
    pointBank(warp, Bank::Frame, &state);
    pointBank(warp, Bank::Scratch, m_memory.data());
    const bool waits = waitsForLanes(call, warp);
    try {
        if (!waits)
            call.instructions.front().execute(call.instructions.front(), warp);
    } catch (...) {
        m_exception = std::current_exception();
    }
    pointBank(warp, Bank::Scratch, warp.core().scratchBank());
    if (waits)
        return interpretFrom(state, active, call.steps, call.step().instruction);
    for (const auto &[number, row] : call.results)
        contract(m_program.values[number], m_memory.data() + row, active, at(m_program.values[number].home, state));

    checkArrays();
    // A warp that has not started still has the last block's polls.
    const bool spins = !call.step().isLanewise && warp.isSpinning();
    if (spins || m_block.isAbandoned() || m_exception) [[unlikely]]
        return interpretFrom(state, active, call.steps.subspan(1), call.step().instruction + 1);
    return false;
}

bool callHandler(Runner &runner, WarpState &state, LaneMask active, const Call &call)
try {
    return runner.callHandler(state, active, call);
} catch (...) {
    return runner.stopOnException(state, active, call);
}

} // namespace kernelpad::cpu::native
