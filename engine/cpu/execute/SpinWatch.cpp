#include "engine/cpu/execute/SpinWatch.h"

#include <algorithm>
#include <string>
#include <utility>

namespace kernelpad::cpu {
namespace {

void clearLanes(char *row, RowKind kind, LaneMask lanes)
{
    const std::uint32_t cell = bytesOf(kind) / warpSize;
    for (const unsigned lane : eachLane(lanes)) {
        if (kind == RowKind::Predicate)
            row[lane / 8] = static_cast<char>(row[lane / 8] & ~(1 << lane % 8));
        else
            std::fill_n(row + lane * cell, cell, 0);
    }
}

} // namespace

void SpinWatch::noteBlock(const FunctionCode &function, const Instruction *start, LaneMask lanes)
{
    if (function.waitLoops.empty())
        return;
    std::vector<Turns> &all = m_turns.try_emplace(&function, function.waitLoops.size()).first->second;
    for (auto turns = all.begin(); const WaitLoop &loop : function.waitLoops) {
        if (start == loop.head)
            turns->twice |= std::exchange(turns->once, turns->once | lanes) & lanes;
        else if ((start < loop.head || start >= loop.end) && start != loop.latch)
            turns->left |= lanes;
        ++turns;
    }
}

std::uint64_t SpinWatch::endPeriod()
{
    std::map<const WaitLoop *, LaneMask> stayed;
    for (const auto &[function, turns] : std::exchange(m_turns, {})) {
        LaneMask open = allLanes;
        for (std::size_t index = turns.size(); index-- > 0;) {
            if (const LaneMask lanes = open & turns[index].twice & ~turns[index].left) {
                stayed[&function->waitLoops[index]] = lanes;
                open &= ~lanes;
            }
        }
    }
    m_changes += stayed != m_stayed;
    m_stayed = std::move(stayed);
    return m_changes;
}

std::uint64_t SpinWatch::hashOf(const Frame &frame) const
{
    if (frame.function->onlySleeps)
        return 0;
    std::string bytes(frame.place<const char>({}), frame.function->frameBytes());
    for (const WaitLoop &loop : frame.function->waitLoops)
        if (const auto lanes = m_stayed.find(&loop); lanes != m_stayed.end())
            for (const Row &counter : loop.counters)
                clearLanes(&bytes[counter.operand.code], counter.kind, lanes->second);
    return std::hash<std::string>()(bytes);
}

} // namespace kernelpad::cpu
