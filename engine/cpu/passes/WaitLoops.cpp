#include "engine/cpu/passes/WaitLoops.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace kernelpad::cpu {
namespace {

bool onlyComputes(const Node &node)
{
    return node.flow == Flow::Straight && node.effect == Effect::None && !node.destinations.empty()
        && node.pattern != Pattern::Call && node.pattern != Pattern::IndirectCall;
}

bool mayBePoll(const ptx::Statement &statement)
{
    const auto has = [&](auto... names) { return (std::ranges::contains(statement.modifiers, names) || ...); };
    const std::string_view opcode = statement.opcode;
    if (opcode == "ld")
        return has("volatile", "cv", "relaxed", "acquire");
    return opcode == "atom" || opcode == "mbarrier" || opcode == "nanosleep" || opcode == "call";
}

// The registers on which anything but arithmetic depends, within these nodes.
std::unordered_set<std::uint32_t> decidingRegistersOf(std::span<const Node *const> nodes)
{
    std::unordered_multimap<std::uint32_t, const Node *> writers;
    std::vector<Operand> pending;
    for (const Node *node : nodes) {
        if (!onlyComputes(*node))
            pending.insert(pending.end(), node->sources.begin(), node->sources.end());
        else
            for (const Operand result : node->destinations)
                writers.emplace(result.code, node);
    }
    std::unordered_set<std::uint32_t> deciding;
    while (!pending.empty()) {
        const std::uint32_t number = pending.back().code;
        pending.pop_back();
        if (!deciding.insert(number).second)
            continue;
        for (auto [writer, end] = writers.equal_range(number); writer != end; ++writer)
            pending.insert(pending.end(), writer->second->sources.begin(), writer->second->sources.end());
    }
    return deciding;
}

} // namespace

bool isSleepFunction(std::string_view symbol)
{
    return symbol.contains("__nanosleep");
}

WaitLoopRegisters findWaitLoopRegisters(const FlowGraph &graph, std::span<const Site> sites)
{
    std::vector<const Node *> nodes;
    for (const BasicBlock &block : graph | std::views::filter(&BasicBlock::isInLoop))
        for (const Node &node : block.nodes)
            nodes.push_back(&node);
    const auto mayPoll = [&](const Node *node) { return mayBePoll(*sites[node->site].statement); };
    if (std::ranges::none_of(nodes, mayPoll))
        return {};

    std::erase_if(nodes, [&](const Node *node) {
        return node->pattern == Pattern::Call
            && std::ranges::any_of(sites[node->site].statement->arguments, isSleepFunction, &ptx::Argument::name);
    });
    const std::unordered_set<std::uint32_t> deciding = decidingRegistersOf(nodes);
    const auto decides = [&](Operand number) { return deciding.contains(number.code); };
    // Nobody waits for an atomic whose result is dropped, as a histogram's is.
    const auto waits = [&](const Node *node) {
        return mayPoll(node)
            && (sites[node->site].statement->opcode != "atom" || std::ranges::any_of(node->destinations, decides));
    };
    if (std::ranges::none_of(nodes, waits))
        return {};

    WaitLoopRegisters found;
    for (const Node *node : nodes) {
        for (const Operand result : node->destinations) {
            if (onlyComputes(*node) && !decides(result))
                found.counters.push_back(result);
            else if (!onlyComputes(*node) && decides(result))
                found.inputs.push_back(result);
        }
    }
    return found;
}

} // namespace kernelpad::cpu
