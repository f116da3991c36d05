#include "engine/cpu/passes/Assembler.h"

#include "engine/base/Assert.h"
#include "engine/base/Fail.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/native/Native.h"
#include "engine/cpu/passes/Passes.h"
#include "engine/cpu/passes/WaitLoops.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::size_t longestChain = 256; // of handlers that call each other
constexpr std::size_t mostInstructions = 1 << 24; // which keeps a branch's distance within 32 bits

void linkBranches(Routine &routine, const FlowGraph &graph, std::span<const std::size_t> starts)
{
    for (std::size_t block = 0; block < graph.size(); ++block) {
        const Node &last = graph[block].nodes.back();
        KP_ASSERT(last.flow != Flow::Branch || last.labels.size() == 2);
        const bool isSwitch = last.flow == Flow::Switch;
        for (std::size_t edge = 0; edge < last.labels.size(); ++edge) {
            const std::size_t from = starts[block + 1] - (isSwitch ? last.labels.size() - edge : 1);
            const auto distance = static_cast<std::int64_t>(starts[last.labels[edge]] - from);
            routine.instructions[from].targets[isSwitch ? 0 : edge] =
                static_cast<std::int32_t>(distance * std::int64_t{sizeof(Instruction)});
        }
    }
}

void linkOperands(Routine &routine)
{
    for (Instruction &instruction : routine.instructions)
        if (!instruction.allOperands)
            instruction.allOperands = instruction.operands.data();
}

} // namespace

Assembler::Assembler(KernelCode &code, Registers &registers)
    : m_code(code)
    , m_registers(registers)
    , m_lifetimes(registers.size())
{
}

std::uint32_t Assembler::allocate(Bank bank, RowKind kind)
{
    constexpr std::uint32_t predicateRow = bytesOf(RowKind::Narrow);
    Room &room = m_rooms[std::to_underlying(bank)];
    if (kind == RowKind::Predicate) {
        if (room.nextPredicate % predicateRow == 0)
            room.nextPredicate = allocate(bank, RowKind::Narrow);
        return std::exchange(room.nextPredicate, room.nextPredicate + bytesOf(kind));
    }
    const std::uint32_t offset = std::exchange(room.end, room.end + bytesOf(kind));
    m_code.bankBytes[std::to_underlying(bank)] = room.end;
    return offset;
}

Operand Assembler::placed(Operand number)
{
    Register &row = m_registers[number.code];
    if (row.offset == ptx::none)
        row.offset = allocate(row.bank, row.kind);
    return {row.offset + std::to_underlying(row.bank)};
}

void Assembler::findLifetimes(const FlowGraph &graph)
{
    for (const BasicBlock &block : graph) {
        for (const Node &node : block.nodes) {
            for (const auto *operands : {&node.sources, &node.destinations}) {
                for (const Operand operand : *operands) {
                    Lifetime &life = m_lifetimes[operand.code];
                    const Register &row = m_registers[operand.code];
                    if (life.sequence == ptx::none) {
                        life.sequence = m_sequence;
                        life.isTemporary = operands == &node.destinations && row.bank == Bank::Frame && !row.isPinned;
                    }
                    life.isTemporary &= life.sequence == m_sequence && node.flow != Flow::Waits;
                    life.lastUse = &node;
                }
            }
            m_sequence += node.flow != Flow::Straight;
        }
    }
}

void Assembler::placeTemporaries(const FlowGraph &graph)
{
    for (const BasicBlock &block : graph) {
        for (const Node &node : block.nodes) {
            for (const Operand operand : node.destinations) {
                Register &row = m_registers[operand.code];
                if (!m_lifetimes[operand.code].isTemporary || row.offset != ptx::none)
                    continue;
                std::vector<std::uint32_t> &free = m_freeScratch[std::to_underlying(row.kind)];
                if (free.empty())
                    free.push_back(allocate(Bank::Scratch, row.kind));
                row.bank = Bank::Scratch;
                row.offset = free.back();
                free.pop_back();
            }
            for (const auto *operands : {&node.sources, &node.destinations}) {
                for (const Operand operand : *operands) {
                    Lifetime &life = m_lifetimes[operand.code];
                    const Register &row = m_registers[operand.code];
                    if (life.lastUse == &node && std::exchange(life.isTemporary, false))
                        m_freeScratch[std::to_underlying(row.kind)].push_back(row.offset);
                }
            }
        }
    }
}

void Assembler::append(Routine &routine, const Node &node)
{
    Instruction instruction{.execute = node.handler, .offset = node.offset, .mode = node.mode, .site = node.site};
    std::vector<Operand> operands;
    for (const auto *numbers : {&node.destinations, &node.sources})
        for (const Operand number : *numbers)
            operands.push_back(placed(number));
    std::copy_n(operands.begin(), std::min(operands.size(), Instruction::inlineOperands), instruction.operands.begin());
    if (operands.size() > Instruction::inlineOperands)
        instruction.allOperands = routine.longOperandLists.emplace_back(std::move(operands)).data();
    routine.instructions.push_back(instruction);
}

void Assembler::appendRun(Routine &routine, std::span<const Node> nodes)
{
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        if (index % longestChain == longestChain - 1)
            append(routine, unwindNode());
        append(routine, nodes[index]);
    }
}

void Assembler::assemblePrologue(Bank bank, std::vector<Node> nodes)
{
    Routine &routine = m_code.prologues[std::to_underlying(bank)];
    nodes.push_back(endOfPrologueNode());
    appendRun(routine, nodes);
    linkOperands(routine);
}

Result<> Assembler::assemble(FunctionDraft &draft)
{
    FunctionCode &function = *draft.code;
    Room &frame = m_rooms[std::to_underlying(Bank::Frame)] = {};
    findLifetimes(draft.graph);
    const std::vector<WaitLoopRegisters> waits = findWaitLoops(draft.graph, m_code.sites);
    for (const WaitLoopRegisters &wait : waits)
        for (const Operand input : wait.inputs)
            m_lifetimes[input.code].isTemporary = false;
    placeTemporaries(draft.graph);

    std::vector<std::size_t> starts{0};
    for (const BasicBlock &block : draft.graph) {
        appendRun(function.body, block.nodes);
        // A switch is followed by its table, one jump for each case.
        if (block.nodes.back().flow == Flow::Switch)
            for (const std::uint32_t label : block.successors())
                append(function.body, jumpNode(label, block.nodes.back().site));
        starts.push_back(function.body.instructions.size());
        if (starts.back() > mostInstructions)
            return fail(ErrorKind::Unsupported, "{} has over {} instructions, the CPU device's limit.",
                        sourceNameOf(function.syntax->name), mostInstructions);
    }
    linkBranches(function.body, draft.graph, starts);
    linkOperands(function.body);

    for (auto *rows : {&function.parameters, &function.results})
        for (Row &row : *rows)
            row.operand = placed(row.operand);
    for (auto &[name, row] : function.namedRegisters)
        row.operand = placed(row.operand);
    function.registerBytes = frame.end;
    function.onlySleeps = isSleepFunction(function.syntax->name);
    for (const WaitLoopRegisters &wait : waits) {
        const Instruction *body = function.body.instructions.data();
        WaitLoop &loop = function.waitLoops.emplace_back(body + starts[wait.head], body + starts[wait.end],
                                                         body + starts[wait.latch]);
        for (const Operand counter : wait.counters)
            if (const Register &row = m_registers[counter.code]; row.bank == Bank::Frame)
                loop.counters.push_back({placed(counter), row.kind});
    }
    return {};
}

Result<std::unique_ptr<KernelCode>> decodeKernel(const LinkedModule &module, std::uint32_t kernel,
                                                 const DecodeOptions &options)
{
    std::optional<KernelBuilder> latest(std::in_place, module, options);
    std::vector<FunctionDraft> drafts = KP_TRY(latest->build(kernel));
    // Addresses are constants in the code, and where a shared variable starts is known only once all have been seen.
    const auto isOffBoundary = [](const Region &variable) { return variable.sharedOffset % 16 != 0; };
    if (latest->code().needsGpuAddresses
        || (!module.syntax.isDebug && std::ranges::any_of(latest->code().sharedVariables, isOffBoundary))) {
        const std::unique_ptr<KernelCode> earlier = latest->takeCode();
        drafts = KP_TRY(latest.emplace(module, options, earlier.get()).build(kernel));
    }
    KernelBuilder &builder = *latest;
    addSkipMarks(builder.code(), drafts, module.syntax.isDebug);
    const char *chosen = std::getenv("KERNELPAD_INTERPRET");
    const std::string_view way = chosen ? chosen : "";
    const bool optimises = options.optimise && way != "plain";
    const bool optimisesCalls = optimises && !options.observed && !options.hasProbes && !module.syntax.isDebug;
    if (optimisesCalls) {
        resolveIndirectCalls(builder, drafts);
        inlineCalls(builder, drafts);
    }
    for (FunctionDraft &draft : drafts) {
        if (optimises && !options.keepRegisters)
            optimise(builder, draft);
    }
    Assembler assembler(builder.code(), builder.registers());
    for (const Bank bank : {Bank::Launch, Bank::Block, Bank::Warp})
        assembler.assemblePrologue(bank, builder.prologue(bank));
    for (FunctionDraft &draft : drafts)
        KP_TRY(assembler.assemble(draft));
    if (optimises && (way.empty() || way == "avx2") && !options.observed)
        builder.code().native =
            native::prepare(builder, std::span(drafts).first(optimisesCalls ? drafts.size() : 1), way.empty());
    return builder.takeCode();
}

} // namespace kernelpad::cpu
