#include "engine/cpu/passes/WaitLoops.h"

#include "engine/ptx/StrongAccess.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>
#include <utility>

namespace kernelpad::cpu {
namespace {

bool onlyComputes(const Node &node)
{
    return node.flow == Flow::Straight && node.effect == Effect::None && !node.destinations.empty()
        && node.pattern != Pattern::Call && node.pattern != Pattern::IndirectCall;
}

bool mayBePoll(const ptx::Statement &statement)
{
    const std::string_view opcode = statement.opcode;
    if (opcode == "ld")
        return ptx::isStrong(statement);
    return opcode == "atom" || opcode == "mbarrier" || opcode == "nanosleep" || opcode == "call";
}

// Whether it matters even if nothing needs its results.
bool acts(const Node &node, const ptx::Statement &statement)
{
    if (node.flow != Flow::Straight && node.pattern != Pattern::Call)
        return node.flow == Flow::Waits;
    const auto namesClock = [](const ptx::Argument &argument) {
        return argument.name.starts_with("%clock") || argument.name.starts_with("%globaltimer");
    };
    const bool onlyAnnounces = node.effect == Effect::Reads && node.destinations.empty();
    const bool sleeps = statement.opcode == "nanosleep"
        || std::ranges::any_of(statement.arguments, isSleepFunction, &ptx::Argument::name);
    return !onlyComputes(node) && !onlyAnnounces && !sleeps && std::ranges::none_of(statement.arguments, namesClock);
}

// What a loop's exits and actions depend on, through registers and through branches.
class LoopSlice {
public:
    LoopSlice(const FlowGraph &graph, std::span<const Site> sites, std::uint32_t head, std::uint32_t end)
        : m_graph(graph)
        , m_head(head)
        , m_end(end)
        , m_matters(end)
    {
        for (bool grew = true; std::exchange(grew, false);) {
            for (std::uint32_t block = end; block-- > head;) {
                for (const Node &node : graph[block].nodes | std::views::reverse) {
                    if (!givesDeciding(node) && !acts(node, *sites[node.site].statement)
                        && !(node.labels.size() > 1 && steers(block)))
                        continue;
                    grew |= !m_matters[block];
                    m_matters[block] = true;
                    for (const Operand source : node.sources)
                        grew |= m_deciding.insert(source.code).second;
                }
            }
        }
    }

    bool decides(Operand number) const { return m_deciding.contains(number.code); }

    bool givesDeciding(const Node &node) const
    {
        return std::ranges::any_of(node.destinations, [&](Operand result) { return decides(result); });
    }

private:
    // Whether anything that matters lies between a block's branch and where its sides meet again, at `last`.
    bool steers(std::uint32_t branch) const
    {
        std::uint32_t first = branch;
        std::uint32_t last = branch + 1;
        bool returns = false; // to the branch's own block
        for (std::uint32_t block = first; block < last; ++block) {
            if (m_graph[block].successors().empty() || (m_matters[block] && (block != branch || returns)))
                return true;
            const std::uint32_t earliest = std::ranges::min(m_graph[block].successors());
            last = std::max(last, std::ranges::max(m_graph[block].successors()));
            if (earliest <= m_head || last >= m_end)
                return true;
            if (earliest < first || (earliest == first && !returns)) {
                returns = true;
                first = earliest;
                block = first - 1;
            }
        }
        return false;
    }

    const FlowGraph &m_graph;
    std::uint32_t m_head;
    std::uint32_t m_end;
    std::vector<bool> m_matters; // by block
    std::unordered_set<std::uint32_t> m_deciding;
};

std::uint32_t endOfLoop(const FlowGraph &graph, std::uint32_t head)
{
    std::uint32_t end = head;
    for (std::uint32_t block = head; block < graph.size() && graph[block].isInLoop; ++block)
        for (const std::uint32_t next : graph[block].successors())
            end = next == head || (next > head && next < end) ? block + 1 : end;
    return end;
}

std::optional<WaitLoopRegisters> asWaitLoop(const FlowGraph &graph, std::span<const Site> sites, WaitLoopRegisters loop)
{
    auto nodes = std::span(graph).subspan(loop.head, loop.end - loop.head) | std::views::transform(&BasicBlock::nodes)
        | std::views::join;
    const auto mayPoll = [&](const Node &node) { return mayBePoll(*sites[node.site].statement); };
    if (std::ranges::none_of(nodes, mayPoll))
        return std::nullopt;
    const LoopSlice slice(graph, sites, loop.head, loop.end);
    // Nobody waits for an atomic whose result is dropped, as a histogram's is.
    const auto waits = [&](const Node &node) {
        return mayPoll(node) && (sites[node.site].statement->opcode != "atom" || slice.givesDeciding(node));
    };
    if (std::ranges::none_of(nodes, waits))
        return std::nullopt;
    for (const Node &node : nodes) {
        for (const Operand result : node.destinations) {
            if (!slice.decides(result))
                loop.counters.push_back(result);
            else if (!onlyComputes(node))
                loop.inputs.push_back(result);
        }
    }
    return loop;
}

} // namespace

bool isSleepFunction(std::string_view symbol)
{
    return symbol.contains("__nanosleep");
}

std::vector<WaitLoopRegisters> findWaitLoops(const FlowGraph &graph, std::span<const Site> sites)
{
    std::set<std::uint32_t> heads;
    for (std::uint32_t block = 0; block < graph.size(); ++block)
        for (const std::uint32_t next : graph[block].successors())
            if (next <= block)
                heads.insert(next);

    std::vector<WaitLoopRegisters> loops;
    for (const std::uint32_t head : heads) {
        const std::uint32_t latch = endOfLoop(graph, head) - 1;
        const auto whole = asWaitLoop(graph, sites, {head, latch + 1, latch});
        if (!whole)
            continue;
        loops.push_back(*whole);
        // The compiler gives a wait one head with the loop around it, if nothing lies between them.
        const auto isFurther = [&](Operand counter) { return !std::ranges::contains(whole->counters, counter); };
        for (std::uint32_t block = latch; graph[latch].nodes.front().flow == Flow::Jump && block-- > head;) {
            if (!std::ranges::contains(graph[block].successors(), latch))
                continue;
            if (auto part = asWaitLoop(graph, sites, {head, block + 1, latch});
                part && std::ranges::any_of(part->counters, isFurther))
                loops.push_back(*std::move(part));
        }
    }
    return loops;
}

} // namespace kernelpad::cpu
