// From the interpreter's nodes to steps.

#include "engine/cpu/access/Transfers.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/native/plan/Program.h"

#include <algorithm>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostSteps = 40'000;
constexpr std::size_t mostSegments = 4'000;

Meaning meaningOf(Handler handler)
{
    static const auto byHandler = [] {
        Meanings all;
        for (const auto add : {addIntegerMeanings, addFloatMeanings, addCompareMeanings, addMoveMeanings,
                               addControlMeanings, addCollectiveMeanings, addArithmeticMeanings})
            add(all);
        std::unordered_map<Handler, Meaning> table;
        for (const Meaning &meaning : all)
            table[meaning.handler] = meaning;
        return table;
    }();
    const auto found = byHandler.find(handler);
    return found == byHandler.end() ? Meaning{handler} : found->second;
}

// The checks of wgmma keep tags in rows that are not lanes, and a pipeline's warps spin on mbarriers from the start.
bool needsInterpreter(const Site &site)
{
    return site.statement->opcode == "wgmma" || site.statement->opcode == "mbarrier";
}

class Lowering {
public:
    explicit Lowering(KernelBuilder &kernel)
        : m_kernel(kernel)
        , m_values(kernel.registers().size(), ptx::none)
    {
    }

    Program run(const FunctionDraft &draft)
    {
        const KernelCode &code = m_kernel.code();
        m_program.scratchBytes = code.bankBytes[std::to_underlying(Bank::Scratch)];
        m_program.localStride = draft.code->localStride;
        m_program.hasProbes = m_kernel.options().hasProbes;
        m_next = code.prologues[std::to_underlying(Bank::Block)].instructions.data();
        for (const Node &node : m_kernel.prologue(Bank::Block))
            add(m_program.prologue, node, false);

        m_next = draft.code->body.instructions.data();
        for (const BasicBlock &block : draft.graph) {
            Segment &segment = m_program.segments.emplace_back();
            for (const Node &node : block.nodes)
                add(segment, node, block.isInLoop);
            segment.successors = block.successors();
            if (block.nodes.back().flow == Flow::Switch)
                m_next += segment.successors.size();
        }
        return std::move(m_program);
    }

private:
    Value valueOf(Operand number)
    {
        Value &value = m_values[number.code];
        if (value == ptx::none) {
            const Register &row = m_kernel.registers()[number.code];
            value = static_cast<Value>(m_program.values.size());
            m_program.values.push_back(
                {row.kind, row.bank, row.constant, Operand{row.offset + std::to_underlying(row.bank)}});
            if (row.bank == Bank::Warp)
                m_program.warpValues.push_back(value);
        }
        return value;
    }

    const auto &statementOf(const Node &node) const { return *m_kernel.code().sites[node.site].statement; }

    // In local memory, lanes that have the same address still have different bytes.
    bool mayBeLocal(const Node &access) const
    {
        return std::bit_cast<AccessMode>(access.mode).space == Space::Generic
            && m_kernel.code().kernel->local.size != 0;
    }

    bool mayWriteShared(const Node &node, const Step &step) const
    {
        if (node.pattern != Pattern::Access)
            return !step.isLanewise && step.operation() != Operation::Collective && !isShuffle(step.operation());
        const Space space = std::bit_cast<AccessMode>(node.mode).space;
        return step.operation() != Operation::Load && (space == Space::Shared || space == Space::Generic);
    }

    bool isSwap(const Node &node) const
    {
        return node.pattern == Pattern::Access && node.destinations.size() == 1 && statementOf(node).opcode == "atom"
            && std::ranges::contains(statementOf(node).modifiers, "cas")
            && std::bit_cast<AccessMode>(node.mode).width() >= 4 && !mayBeLocal(node);
    }

    Operation accessOf(const Node &node, bool isInLoop) const
    {
        if (mayBeLocal(node))
            return Operation::Unknown;
        if (node.accessHandler == wideStoreHandlers(false))
            return Operation::Store;
        const bool mayPoll = node.accessHandler == generalLoadHandler;
        return (mayPoll ? !isInLoop : node.accessHandler == wideLoadHandlers(false)) ? Operation::Load
                                                                                     : Operation::Unknown;
    }

    void add(Segment &segment, const Node &node, bool isInLoop)
    {
        if (m_next->execute == unwindNode().handler)
            ++m_next;
        Step step{.meaning = meaningOf(node.handler),
                  .instruction = m_next++,
                  .isLanewise = node.effect == Effect::None && node.flow == Flow::Straight && !node.wholeWarp};
        for (const Operand operand : node.destinations)
            step.results.push_back(valueOf(operand));
        for (const Operand operand : node.sources)
            step.sources.push_back(valueOf(operand));

        if (node.pattern == Pattern::Access) {
            step.meaning.operation = accessOf(node, isInLoop);
        } else if (readsBlockIndex(*step.instruction)) {
            step.meaning.operation = Operation::BlockIndex;
        } else if (node.flow != Flow::Straight && step.operation() == Operation::Unknown) {
            step.meaning.operation = Operation::Interpreted;
        } else if (node.flow == Flow::Branch && isComparison(step.operation())) {
            const auto condition = static_cast<Value>(m_program.values.size());
            m_program.values.push_back({RowKind::Predicate});
            segment.steps.push_back({step.meaning, step.instruction, {condition}, step.sources, true});
            step.meaning.operation = Operation::Branch;
            step.sources = {condition};
        }
        step.mayWriteShared = mayWriteShared(node, step);
        step.isSwap = isSwap(node);
        m_program.hasBarrier |= step.operation() == Operation::Barrier;
        segment.steps.push_back(std::move(step));
    }

    KernelBuilder &m_kernel;
    Program m_program;
    std::vector<Value> m_values; // by register
    const Instruction *m_next = nullptr;
};

// The bits of a NaN do not matter to a comparison, nor to `abs` and `neg`, which give their own.
void leaveUnseenNans(Program &program)
{
    std::vector<bool> isSeen(program.values.size());
    for (const Segment &segment : program.segments) {
        for (const Step &step : segment.steps) {
            const Operation operation = step.operation();
            const bool hides =
                isComparison(operation) || operation == Operation::Absolute || operation == Operation::Negate;
            if (!hides || step.meaning.type != ValueType::F32)
                for (const Value source : step.sources)
                    isSeen[source] = true;
        }
    }
    for (Segment &segment : program.segments)
        for (Step &step : segment.steps)
            if (step.meaning.hasOneNan && program.values[step.results[0]].bank == Bank::Scratch)
                step.meaning.hasOneNan = isSeen[step.results[0]];
}

} // namespace

std::optional<Program> lower(KernelBuilder &kernel, const FunctionDraft &draft)
{
    const bool isTooLarge = draft.code->body.instructions.size() > mostSteps || draft.graph.size() > mostSegments;
    if (isTooLarge || std::ranges::any_of(kernel.code().sites, needsInterpreter))
        return std::nullopt;
    Program program = Lowering(kernel).run(draft);
    if (std::ranges::contains(program.segments.front().steps, Operation::Interpreted, &Step::operation))
        return std::nullopt;
    leaveUnseenNans(program);
    return program;
}

} // namespace kernelpad::cpu::native
