#include "engine/cpu/native/plan/CallGraph.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostSteps = 40'000;
constexpr std::size_t mostSegments = 4'000;
constexpr std::size_t mostFunctions = 64;

std::uint64_t placeOf(const FunctionDraft &draft)
{
    return draft.code->local.id;
}

bool passesPredicates(const FunctionCode &function)
{
    return std::ranges::contains(function.parameters, RowKind::Predicate, &Row::kind)
        || std::ranges::contains(function.results, RowKind::Predicate, &Row::kind);
}

} // namespace

CallGraph::CallGraph(std::span<const FunctionDraft> drafts)
{
    admit(drafts.front());
    for (std::size_t caller = 0; caller < m_functions.size(); ++caller) {
        for (const Node &node :
             m_functions[caller]->graph | std::views::transform(&BasicBlock::nodes) | std::views::join) {
            if (node.pattern != Pattern::Call)
                continue;
            const auto draft = std::ranges::find(drafts, node.mode, placeOf);
            if (calleeOf(node) || (draft != drafts.end() && admit(*draft)))
                m_reached[caller] |= std::uint64_t{1} << *calleeOf(node);
        }
    }
    for (std::uint32_t middle = 0; middle < m_reached.size(); ++middle)
        for (std::uint32_t from = 0; from < m_reached.size(); ++from)
            m_reached[from] |= leadsTo(from, middle) ? m_reached[middle] : 0;
}

bool CallGraph::admit(const FunctionDraft &draft)
{
    const std::size_t steps = m_steps + draft.code->body.instructions.size();
    const std::size_t segments = m_segments + draft.graph.size();
    if (steps > mostSteps || segments > mostSegments || m_functions.size() == mostFunctions
        || passesPredicates(*draft.code))
        return false;
    m_steps = steps;
    m_segments = segments;
    m_reached.push_back(std::uint64_t{1} << m_functions.size());
    m_functions.push_back(&draft);
    return true;
}

std::optional<std::uint32_t> CallGraph::calleeOf(const Node &call) const
{
    for (std::uint32_t function = 0; function < m_functions.size(); ++function)
        if (placeOf(*m_functions[function]) == call.mode)
            return function;
    return std::nullopt;
}

bool CallGraph::maySeeLocalMemory(std::uint32_t function) const
{
    for (std::uint32_t owner = 0; owner < m_functions.size(); ++owner)
        if (m_functions[owner]->code->local.size != 0 && leadsTo(owner, function))
            return true;
    return false;
}

} // namespace kernelpad::cpu::native
