// From the interpreter's nodes to steps.

#include "engine/cpu/access/Transfers.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/native/plan/CallGraph.h"
#include "engine/cpu/native/plan/Program.h"

#include <algorithm>
#include <map>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

// By AtomicOperation.
constexpr auto atomicNames =
    std::to_array<std::string_view>({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});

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
    Lowering(KernelBuilder &kernel, const CallGraph &graph)
        : m_kernel(kernel)
        , m_graph(graph)
        , m_values(kernel.registers().size(), ptx::none)
    {
    }

    Program run()
    {
        const KernelCode &code = m_kernel.code();
        m_program.scratchBytes = code.bankBytes[std::to_underlying(Bank::Scratch)];
        m_program.hasProbes = m_kernel.options().hasProbes;
        joinEqualFields();
        m_next = code.prologues[std::to_underlying(Bank::Block)].instructions.data();
        for (const Node &node : m_kernel.prologue(Bank::Block))
            add(m_program.prologue, node, false);

        for (const FunctionDraft *draft : m_graph.functions())
            m_program.functions.push_back(
                {draft->code, 0, carriersOf(draft->code->parameters), carriersOf(draft->code->results)});
        for (; m_function < m_program.functions.size(); ++m_function)
            addFunction(*m_graph.functions()[m_function]);
        return std::move(m_program);
    }

private:
    Value addValue(const ValueInfo &value)
    {
        m_program.values.push_back(value);
        return static_cast<Value>(m_program.values.size() - 1);
    }

    // Each comparison of 16 bits extends its constant or argument by itself, which would hide that two are alike.
    void joinEqualFields()
    {
        std::map<std::tuple<Handler, std::uint32_t, Value>, Value> known;
        for (const Node &node : m_kernel.prologue(Bank::Launch)) {
            if (meaningOf(node.handler).operation != Operation::ExtractField)
                continue;
            const Value own = valueOf(node.destinations[0]);
            m_values[node.destinations[0].code] =
                known.try_emplace({node.handler, node.mode, valueOf(node.sources[0])}, own).first->second;
        }
    }

    Values carriersOf(std::span<const Row> rows)
    {
        Values values;
        for (const Row &row : rows)
            values.push_back(addValue({row.kind}));
        return values;
    }

    // Of the current function's parameters or results, which are known only by their places.
    Values valuesAt(std::span<const Row> rows)
    {
        Values values;
        for (const Row &row : rows) {
            const auto found = std::ranges::find_if(m_program.values, [&](const ValueInfo &value) {
                return value.place == row.operand && value.function == m_function;
            });
            values.push_back(found == m_program.values.end()
                                 ? addValue({row.kind, Bank::Frame, std::nullopt, row.operand, m_function})
                                 : static_cast<Value>(found - m_program.values.begin()));
        }
        return values;
    }

    void addMoves(Segment &segment, const Values &to, const Values &from, const Instruction *instruction) const
    {
        for (std::size_t index = 0; index < to.size(); ++index)
            segment.steps.push_back({{.operation = Operation::Move}, instruction, {to[index]}, {from[index]}, true});
    }

    // A called function has a segment of its own at each end.
    void addFunction(const FunctionDraft &draft)
    {
        std::vector<Segment> &segments = m_program.segments;
        Function &function = m_program.functions[m_function];
        function.entry = static_cast<std::uint32_t>(segments.size());
        const std::uint32_t first = function.entry + (m_function == 0 ? 0 : 1);
        const Instruction *start = m_next = draft.code->body.instructions.data();
        const Instruction *end = start; // any of its returns
        segments.resize(first, {.successors = {first}, .function = m_function});
        for (const BasicBlock &block : draft.graph) {
            Segment &segment = segments.emplace_back(Segment{.function = m_function});
            for (const Node &node : block.nodes)
                add(segment, node, block.isInLoop || m_function != 0);
            for (const std::uint32_t next : block.successors())
                segment.successors.push_back(first + next);
            if (block.nodes.back().flow == Flow::Switch)
                m_next += segment.successors.size();
            if (Step &last = segment.steps.back(); last.operation() == Operation::Return) {
                last.meaning.operation = Operation::Jump;
                segment.successors = {first + static_cast<std::uint32_t>(draft.graph.size())};
                end = last.instruction;
            }
        }
        if (m_function == 0)
            return;
        addMoves(segments[function.entry], valuesAt(draft.code->parameters), function.arguments, start);
        for (const Operation operation : {Operation::Enter, Operation::Jump})
            segments[function.entry].steps.push_back({{.operation = operation}, start});
        Segment &last = segments.emplace_back(Segment{.function = m_function});
        addMoves(last, function.results, valuesAt(draft.code->results), end);
        last.steps.push_back({{.operation = Operation::Return}, end, {}, function.results});
    }

    Value valueOf(Operand number)
    {
        Value &value = m_values[number.code];
        if (value == ptx::none) {
            const Register &row = m_kernel.registers()[number.code];
            value = addValue(
                {row.kind, row.bank, row.constant, Operand{row.offset + std::to_underlying(row.bank)}, m_function});
            if (row.bank == Bank::Warp)
                m_program.warpValues.push_back(value);
        }
        return value;
    }

    const auto &statementOf(const Node &node) const { return *m_kernel.code().sites[node.site].statement; }

    // In local memory, lanes that have the same address still have different bytes.
    bool mayBeLocal(const Node &access) const
    {
        return std::bit_cast<AccessMode>(access.mode).space == Space::Generic && m_graph.maySeeLocalMemory(m_function);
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

    // A sum of floats depends on the space, and probes may answer an atomic themselves.
    std::optional<Update> updateOf(const Node &node) const
    {
        using enum ValueType;
        const ptx::Statement &statement = statementOf(node);
        if (m_program.hasProbes || (statement.opcode != "atom" && statement.opcode != "red"))
            return std::nullopt;
        const Space space = std::bit_cast<AccessMode>(node.mode).space;
        std::optional<AtomicOperation> operation;
        std::optional<ValueType> type;
        for (const std::string_view modifier : statement.modifiers) {
            if (const auto named = std::ranges::find(atomicNames, modifier); named != atomicNames.end())
                operation = static_cast<AtomicOperation>(named - atomicNames.begin());
            else if (const auto found = valueTypeNamed(modifier))
                type = found;
        }
        const bool fits = type == F32 ? space != Space::Generic
            : type == F64             ? space == Space::Global
                                      : type && isInteger(*type) && bytesOf(*type) >= 4;
        return operation && fits ? std::optional(Update{*operation, *type}) : std::nullopt;
    }

    void describeAccess(const Node &node, bool isInLoop, Step &step) const
    {
        step.meaning.operation = Operation::Unknown;
        if (mayBeLocal(node))
            return;
        const bool isOrderedLoad = node.accessHandler == generalLoadHandler;
        step.update = updateOf(node);
        step.mayPoll = isInLoop && (isOrderedLoad || step.update);
        if (step.update || node.accessHandler == wideStoreHandlers(false))
            step.meaning.operation = Operation::Store;
        else if (isOrderedLoad ? !isInLoop || !m_program.hasProbes : node.accessHandler == wideLoadHandlers(false))
            step.meaning.operation = Operation::Load;
    }

    bool mustBeInterpreted(const Node &node, Operation operation) const
    {
        using enum Operation;
        const bool isOnlyForKernel = operation == Exit || operation == Barrier || operation == SkipMark;
        return (node.flow != Flow::Straight && operation == Unknown) || operation == Call
            || (isOnlyForKernel && m_function != 0);
    }

    // The call keeps its own arguments, for the interpreter to take over there.
    void addCall(Segment &segment, Step call, std::uint32_t callee)
    {
        const Function &function = m_program.functions[callee];
        addMoves(segment, function.arguments, call.sources, call.instruction);
        call.sources.insert(call.sources.end(), function.arguments.begin(), function.arguments.end());
        call.call = static_cast<std::uint32_t>(m_program.calls.size());
        m_program.calls.push_back({m_function, callee, m_graph.leadsTo(callee, m_function)});
        const Values results = std::exchange(call.results, function.results);
        segment.steps.push_back(call);
        addMoves(segment, results, function.results, call.instruction);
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
            describeAccess(node, isInLoop, step);
        } else if (readsBlockIndex(*step.instruction)) {
            step.meaning.operation = Operation::BlockIndex;
        } else if (step.operation() == Operation::LocalAddress) {
            step.isLanewise = true;
        } else if (step.operation() == Operation::Call && m_graph.calleeOf(node)) {
            return addCall(segment, std::move(step), *m_graph.calleeOf(node));
        } else if (mustBeInterpreted(node, step.operation())) {
            step.meaning.operation = Operation::Interpreted;
        } else if (node.flow == Flow::Branch && isComparison(step.operation())) {
            const Value condition = addValue({RowKind::Predicate});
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
    const CallGraph &m_graph;
    Program m_program;
    std::vector<Value> m_values; // by register
    std::uint32_t m_function = 0;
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

std::optional<Program> lower(KernelBuilder &kernel, std::span<const FunctionDraft> drafts)
{
    const CallGraph graph(drafts);
    if (graph.functions().empty() || std::ranges::any_of(kernel.code().sites, needsInterpreter))
        return std::nullopt;
    Program program = Lowering(kernel, graph).run();
    if (std::ranges::contains(program.segments.front().steps, Operation::Interpreted, &Step::operation))
        return std::nullopt;
    leaveUnseenNans(program);
    return program;
}

} // namespace kernelpad::cpu::native
