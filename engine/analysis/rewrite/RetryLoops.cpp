#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <set>

namespace kernelpad::rewrite {
namespace {

bool probesAtomic(const Value &value)
{
    return value.op == Op::Probe && value.probe.kind == cpu::ProbeKind::Atomic
        && value.probe.space != cpu::Space::Shared;
}

bool isSwap(const Value &value)
{
    return value.op == Op::Atomic && value.text.contains(".cas") && value.results == 1;
}

// The atomicCAS()s and the loads that give them their guesses.
std::set<ValueId> swapsAndGuesses(const Graph &graph)
{
    std::set<ValueId> found;
    for (const Block &block : graph.blocks) {
        bool isAfterAtomicProbe = false;
        for (const ValueId id : block.effects) {
            isAfterAtomicProbe = graph[id].op == Op::Probe ? probesAtomic(graph[id]) : isAfterAtomicProbe;
            if (isSwap(graph[id])
                || (isAfterAtomicProbe && graph[id].text.starts_with("ld.") && graph[id].text.contains(".global")))
                found.insert(id);
        }
    }
    return found;
}

class RetryFinder {
public:
    explicit RetryFinder(const Graph &graph)
        : m_graph(graph)
        , m_flow(graph.controlFlow())
        , m_sources(swapsAndGuesses(graph))
        , m_byOrder(graph, [this](ValueId id) { return m_sources.contains(id); })
    {
    }

    bool holds() const
    {
        return m_flow.isReducible && std::ranges::all_of(m_flow.order, [this](BlockId id) {
                   const Block &block = m_graph.blocks[id];
                   const auto leavesLoop = [&](BlockId next) { return !m_flow.isInLoop(next, m_flow.loop[id]); };
                   if (block.end == Block::End::Trap && m_byOrder.ofBlocks[id])
                       return false;
                   if (branchesByOrder(id) && m_flow.loop[id] != none
                       && std::ranges::any_of(block.successors, leavesLoop) && !isRetryLoop(m_flow.loop[id]))
                       return false;
                   return std::ranges::all_of(block.effects, [this](ValueId effect) { return isHarmless(effect); });
               });
    }

private:
    bool branchesByOrder(BlockId id) const
    {
        const Block &block = m_graph.blocks[id];
        return block.end == Block::End::Branch && m_byOrder.ofValues[block.condition];
    }

    // At least once, or never, in any order.
    bool runsAnyway(BlockId id) const
    {
        const auto entersAnyway = [&](BlockId from) {
            return m_flow.isInLoop(from, id) || (!m_byOrder.ofBlocks[from] && !branchesByOrder(from));
        };
        return !m_byOrder.ofBlocks[id]
            || (m_flow.loop[id] == id && std::ranges::all_of(m_flow.predecessors[id], entersAnyway));
    }

    bool isProbedAnyway(const Value &probe) const
    {
        const auto isSame = [&](ValueId id) {
            const Value &other = m_graph[id];
            return probesAtomic(other) && other.operands == probe.operands && other.bits == probe.bits
                && other.probe.width == probe.probe.width;
        };
        for (BlockId id = probe.block;; id = m_flow.dominator[id]) {
            if (runsAnyway(id) && std::ranges::any_of(m_graph.blocks[id].effects, isSame))
                return true;
            if (id == 0)
                return false;
        }
    }

    bool isHarmless(ValueId id) const
    {
        const Value &effect = m_graph[id];
        if (!m_byOrder.varies(effect) || effect.probe.kind == cpu::ProbeKind::Exit
            || (effect.op == Op::Check && m_graph.bitsOf(effect.operands[0]) == 0))
            return true;
        return (m_sources.contains(id) || (probesAtomic(effect) && isProbedAnyway(effect)))
            && !m_byOrder.ofValues[effect.operands[0]];
    }

    // Whether its next guess is what the word held just before.
    bool guessesAfresh(ValueId swap, BlockId header) const
    {
        const ValueId id = m_graph[swap].operands[1];
        const Value &guess = m_graph[id];
        if (guess.op != Op::Phi) {
            // The text of each ends in its offset and its other operands.
            const auto addressIn = [](std::string_view text) {
                return text.substr(text.find('['), text.find(']') - text.find('['));
            };
            return guess.op == Op::Effect && m_sources.contains(id) && m_flow.loop[guess.block] == header
                && guess.operands[0] == m_graph[swap].operands[0]
                && addressIn(guess.text) == addressIn(m_graph[swap].text);
        }
        const BlockIds &ways = m_graph.blocks[header].predecessors;
        for (std::size_t way = 0; guess.block == header && way < ways.size(); ++way)
            if (m_flow.isInLoop(ways[way], header) && guess.operands[way] != swap)
                return false;
        return guess.block == header;
    }

    // Whether it leaves its loop once an atomicCAS() has found its guess.
    bool endsOnSuccess(BlockId id) const
    {
        const Block &block = m_graph.blocks[id];
        if (block.end != Block::End::Branch)
            return false;
        const bool isInverted = m_graph[block.condition].op == Op::Not;
        const Value &test = m_graph[isInverted ? m_graph[block.condition].operands[0] : block.condition];
        const bool isEquality = test.text.starts_with("setp.eq.");
        if ((!isEquality && !test.text.starts_with("setp.ne.")) || test.text.contains(".f") || test.operands.size() != 2
            || m_flow.isInLoop(block.successors[isEquality != isInverted ? 0 : 1], m_flow.loop[id]))
            return false;
        return std::ranges::any_of(std::array{0, 1}, [&](int side) {
            const Value &swap = m_graph[test.operands[side]];
            return isSwap(swap) && swap.operands[1] == test.operands[1 - side]
                && guessesAfresh(test.operands[side], m_flow.loop[id]);
        });
    }

    // One that waits for no other thread, since each turn fails only if another has succeeded.
    bool isRetryLoop(BlockId header) const
    {
        return std::ranges::any_of(m_flow.order, [&](BlockId id) {
            const auto comesThrough = [&](BlockId from) {
                return !m_flow.isInLoop(from, header) || m_flow.dominates(id, from);
            };
            return m_flow.loop[id] == header && endsOnSuccess(id)
                && std::ranges::all_of(m_flow.predecessors[header], comesThrough);
        });
    }

    const Graph &m_graph;
    ControlFlow m_flow;
    std::set<ValueId> m_sources;
    Variance m_byOrder;
};

} // namespace

bool doSwapsOnlyRetry(const Graph &graph)
{
    return !swapsAndGuesses(graph).empty() && RetryFinder(graph).holds();
}

} // namespace kernelpad::rewrite
