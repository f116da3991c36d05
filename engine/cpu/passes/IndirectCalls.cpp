#include "engine/cpu/passes/Passes.h"

#include "engine/cpu/decode/CallNodes.h"
#include "engine/cpu/decode/InstructionSet.h"

namespace kernelpad::cpu {
namespace {

constexpr std::size_t mostCandidates = 32;

class CallResolver {
public:
    CallResolver(KernelBuilder &kernel, std::span<const FunctionDraft> drafts)
        : m_kernel(kernel)
    {
        for (const FunctionDraft &draft : drafts.subspan(1))
            m_candidates[draft.code->signature].push_back(draft.code);
    }

    FlowGraph run(FlowGraph body)
    {
        std::vector<std::uint32_t> starts;
        std::vector<std::uint32_t> ends;
        for (BasicBlock &block : body) {
            starts.push_back(static_cast<std::uint32_t>(m_graph.size()));
            m_graph.push_back({.isInLoop = block.isInLoop});
            for (Node &node : block.nodes) {
                if (node.pattern == Pattern::IndirectCall && m_candidates[node.offset].size() <= mostCandidates)
                    addChoice(node);
                else
                    m_graph.back().nodes.push_back(std::move(node));
            }
            ends.push_back(static_cast<std::uint32_t>(m_graph.size() - 1));
        }
        for (const std::uint32_t end : ends)
            for (std::uint32_t &label : m_graph[end].nodes.back().labels)
                label = starts[label];
        return std::exchange(m_graph, {});
    }

private:
    // Each pass takes the lanes that agree with the first. A lane makes its call only once, so the blocks do not count
    // as a loop. The indirect call stays for a pointer that is not valid.
    void addChoice(const Node &call)
    {
        const std::vector<const FunctionCode *> &candidates = m_candidates[call.offset];
        const auto head = static_cast<std::uint32_t>(m_graph.size());
        const auto latch = static_cast<std::uint32_t>(head + 2 * candidates.size() + 2);
        const std::uint32_t done = latch + 1;
        const auto addBlock = [&](std::vector<Node> nodes) {
            for (Node &node : nodes)
                node.site = call.site;
            m_graph.push_back({std::move(nodes), m_graph.back().isInLoop});
        };
        const Operand pointer = call.sources.back();
        const Operand chosen = m_kernel.addRegister(RowKind::Wide);
        const Operand agrees = m_kernel.addRegister(RowKind::Predicate);
        m_graph.back().nodes.push_back(jumpNode(head, call.site));
        addBlock({firstPointerNode(chosen, pointer), equalPointersNode(agrees, pointer, chosen),
                  branchNode(agrees, head + 1, latch)});
        for (const FunctionCode *callee : candidates) {
            const auto test = static_cast<std::uint32_t>(m_graph.size());
            const Operand address = m_kernel.constant(addresses::ofFunction(callee->syntax->name), RowKind::Wide);
            const Operand isCallee = m_kernel.addRegister(RowKind::Predicate);
            addBlock({equalPointersNode(isCallee, chosen, address), branchNode(isCallee, test + 1, test + 2)});
            addBlock({directCallNode(call, static_cast<std::uint32_t>(callee->local.id)), jumpNode(done)});
        }
        addBlock({call, jumpNode(done)});
        addBlock({jumpNode(head)});
        addBlock({});
    }

    KernelBuilder &m_kernel;
    std::map<std::int64_t, std::vector<const FunctionCode *>> m_candidates; // by signature
    FlowGraph m_graph;
};

} // namespace

void resolveIndirectCalls(KernelBuilder &kernel, std::vector<FunctionDraft> &drafts)
{
    for (CallResolver resolver(kernel, drafts); FunctionDraft &draft : drafts)
        draft.graph = resolver.run(std::move(draft.graph));
}

} // namespace kernelpad::cpu
