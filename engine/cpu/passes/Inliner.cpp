#include "engine/cpu/passes/Passes.h"

#include "engine/cpu/decode/InstructionSet.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::size_t mostInlinedNodes = 8'000; // in all

class Inliner {
public:
    Inliner(KernelBuilder &kernel, const std::vector<FunctionDraft> &drafts)
        : m_kernel(kernel)
    {
        for (const FunctionDraft &draft : drafts)
            m_drafts[draft.code->local.id] = &draft;
    }

    FlowGraph run(const FlowGraph &kernel)
    {
        addBody(kernel, nullptr, false);
        return std::move(m_graph);
    }

private:
    static constexpr std::size_t tooLarge = mostInlinedNodes + 1;

    // One call's own registers and sites, by those of the function.
    struct Copy {
        std::uint32_t call;
        std::unordered_map<std::uint32_t, Operand> registers;
        std::unordered_map<std::uint32_t, std::uint32_t> sites;
    };

    // With all that it calls. A function counts as too large while it is being measured, which rules out recursion.
    std::size_t sizeOf(std::uint32_t function, unsigned depth = 0)
    {
        constexpr unsigned deepest = 16;
        if (const auto [known, isNew] = m_sizes.try_emplace(function, tooLarge); !isNew || depth > deepest)
            return known->second;
        const FunctionDraft &draft = *m_drafts.at(function);
        // joinReturns() knows a return by its statement, and an implied one has the function's last.
        const std::vector<ptx::Statement> &statements = draft.code->syntax->statements;
        const bool isPlain = draft.code->local.size == 0 && !statements.empty() && statements.back().opcode == "ret";
        std::size_t size = isPlain ? 0 : tooLarge;
        for (const BasicBlock &block : draft.graph)
            for (const Node &node : block.nodes)
                size += node.pattern == Pattern::Call ? sizeOf(node.mode, depth + 1)
                    : node.flow == Flow::Waits        ? tooLarge
                                                      : 1;
        return m_sizes[function] = std::min(size, tooLarge);
    }

    bool takesRoomFor(const Node &call)
    {
        const std::size_t size = sizeOf(call.mode);
        const bool fits = size <= m_room;
        m_room -= fits ? size : 0;
        return fits;
    }

    Operand registerIn(Copy &copy, Operand original)
    {
        const Register row = m_kernel.registers()[original.code];
        if (row.bank != Bank::Frame)
            return original;
        const auto [found, isNew] = copy.registers.try_emplace(original.code);
        if (isNew)
            found->second = m_kernel.addRegister(row.kind);
        return found->second;
    }

    Node nodeIn(Copy &copy, Node node)
    {
        for (auto *operands : {&node.destinations, &node.sources})
            for (Operand &operand : *operands)
                operand = registerIn(copy, operand);
        KernelCode &code = m_kernel.code();
        const auto [found, isNew] = copy.sites.try_emplace(node.site, code.sites.size());
        if (isNew) {
            code.sites.push_back(code.sites[node.site]);
            code.sites.back().index = found->second;
            code.inlinedCalls[found->second] = copy.call;
        }
        node.site = found->second;
        return node;
    }

    std::uint32_t nextBlock() const { return static_cast<std::uint32_t>(m_graph.size()); }

    void add(Node node, std::uint32_t site)
    {
        node.site = site;
        m_graph.back().nodes.push_back(std::move(node));
    }

    void addCall(const Node &call, bool isInLoop)
    {
        const FunctionDraft &callee = *m_drafts.at(call.mode);
        Copy copy{call.site};
        for (std::size_t index = 0; const Row &row : callee.code->parameters)
            add(moveNode(registerIn(copy, row.operand), call.sources[index++], row.kind), call.site);
        addBody(callee.graph, &copy, isInLoop);
        for (std::size_t index = 0; const Row &row : callee.code->results)
            add(moveNode(call.destinations[index++], registerIn(copy, row.operand), row.kind), call.site);
    }

    // A function's body starts in the last block, and leaves a last block to go on in. `copy` is null for the kernel.
    void addBody(const FlowGraph &body, Copy *copy, bool isInLoop)
    {
        if (copy && body.front().isInLoop)
            add(jumpNode(nextBlock()), copy->call);
        std::vector<std::uint32_t> starts;
        std::vector<std::uint32_t> ends;
        for (const BasicBlock &block : body) {
            if (!copy || !starts.empty() || block.isInLoop)
                m_graph.push_back({.isInLoop = isInLoop || block.isInLoop});
            starts.push_back(nextBlock() - 1);
            for (const Node &original : block.nodes) {
                Node node = copy ? nodeIn(*copy, original) : original;
                if (node.pattern == Pattern::Call && (copy || takesRoomFor(node)))
                    addCall(node, isInLoop || block.isInLoop);
                else
                    m_graph.back().nodes.push_back(std::move(node));
            }
            ends.push_back(nextBlock() - 1);
        }
        for (const std::uint32_t end : ends)
            for (std::uint32_t &label : m_graph[end].nodes.back().labels)
                label = starts[label];
        if (copy)
            joinReturns(std::move(ends), isInLoop);
    }

    void joinReturns(std::vector<std::uint32_t> ends, bool isInLoop)
    {
        std::erase_if(ends, [&](std::uint32_t end) {
            const Node &last = m_graph[end].nodes.back();
            return last.flow != Flow::Stop || m_kernel.code().sites[last.site].statement->opcode != "ret";
        });
        if (ends == std::vector{nextBlock() - 1})
            return m_graph.back().nodes.pop_back();
        for (const std::uint32_t end : ends)
            m_graph[end].nodes.back() = jumpNode(nextBlock(), m_graph[end].nodes.back().site);
        m_graph.push_back({.isInLoop = isInLoop});
    }

    KernelBuilder &m_kernel;
    std::map<std::uint64_t, const FunctionDraft *> m_drafts; // by place in the module
    std::map<std::uint32_t, std::size_t> m_sizes;
    std::size_t m_room = mostInlinedNodes;
    FlowGraph m_graph;
};

} // namespace

void inlineCalls(KernelBuilder &kernel, std::vector<FunctionDraft> &drafts)
{
    if (drafts.size() > 1)
        drafts.front().graph = Inliner(kernel, drafts).run(drafts.front().graph);
}

} // namespace kernelpad::cpu
