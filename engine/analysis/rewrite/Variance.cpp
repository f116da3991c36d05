#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <utility>

namespace kernelpad::rewrite {
namespace {

// For each block, the first that all its ways to an exit pass through. A way into a trap does not count.
std::vector<BlockId> meetingPoints(const Graph &graph)
{
    const auto exit = static_cast<BlockId>(graph.blocks.size());
    std::vector<BlockIds> backwards(exit + 1);
    for (BlockId id = 0; id < exit; ++id) {
        backwards[id] = graph.blocks[id].predecessors;
        if (graph.blocks[id].end == Block::End::Exit)
            backwards[exit].push_back(id);
    }
    return ControlFlow(std::move(backwards), exit).dominator;
}

} // namespace

Variance::Variance(const Graph &graph, Op source)
    : Variance(graph, [&](ValueId id) { return graph[id].op == source || graph[id].op > Op::Phi; })
{
}

Variance::Variance(const Graph &graph, const std::function<bool(ValueId)> &isSource)
    : ofValues(graph.values.size())
    , ofBlocks(graph.blocks.size())
{
    const std::vector<BlockId> meetings = meetingPoints(graph);
    const std::vector<bool> live = graph.liveValues();
    std::vector<bool> isFollowed(graph.blocks.size());
    std::vector<BlockId> reachedFrom(graph.blocks.size(), none);
    const auto follow = [&](BlockId branch) {
        const BlockIds &ways = graph.blocks[branch].successors;
        for (std::vector<BlockId> work(ways.begin(), ways.end()); !work.empty();) {
            const BlockId id = work.back();
            work.pop_back();
            if (std::exchange(reachedFrom[id], branch) == branch)
                continue;
            for (const ValueId phi : graph.blocks[id].phis)
                ofValues[phi] = true;
            if (id == meetings[branch])
                continue;
            ofBlocks[id] = true;
            work.insert(work.end(), graph.blocks[id].successors.begin(), graph.blocks[id].successors.end());
        }
    };
    for (bool changed = true; std::exchange(changed, false);) {
        for (ValueId id = 0; id < live.size(); ++id) {
            const Value &value = graph[id];
            if (live[id] && !ofValues[id] && (isSource(id) || std::ranges::any_of(value.operands, [&](ValueId operand) {
                                                  return ofValues[operand];
                                              })))
                ofValues[id] = changed = true;
        }
        for (BlockId id = 0; id < graph.blocks.size(); ++id) {
            const Block &block = graph.blocks[id];
            if (block.end == Block::End::Branch && ofValues[block.condition] && !isFollowed[id]) {
                isFollowed[id] = changed = true;
                follow(id);
            }
        }
    }
}

bool Variance::varies(const Value &effect) const
{
    return ofBlocks[effect.block] || std::ranges::any_of(effect.operands, [&](ValueId each) { return ofValues[each]; });
}

} // namespace kernelpad::rewrite
