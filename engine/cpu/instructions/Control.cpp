#include "engine/cpu/decode/InstructionSet.h"

#include "engine/cpu/decode/CallNodes.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/instructions/Meaning.h"

#include <algorithm>

namespace kernelpad::cpu {
namespace {

const Instruction *runJump(const Instruction &instruction, Lanes &lanes)
{
    return warpOf(lanes).jump(instruction, instruction.targets[0]);
}

const Instruction *runBranch(const Instruction &instruction, Lanes &lanes)
{
    return warpOf(lanes).branch(instruction, lanes.predicate(instruction.operands[0]));
}

LaneMask lanesLikeFirst(const Lanes &lanes, const auto *cells, LaneMask among)
{
    LaneMask alike = 0;
    for (const unsigned lane : eachLane(among & lanes.active))
        alike |= LaneMask{cells[lane] == cells[firstLane(among)]} << lane;
    return alike;
}

// The mode is the length of the table of jumps that follows it.
const Instruction *runSwitch(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    const std::uint32_t *cases = lanes.row<std::uint32_t>(instruction.operands[0]);
    for (;;) {
        const std::uint32_t chosen = cases[firstLane(warp.active)];
        if (chosen >= instruction.mode)
            return warp.block().fail(warp, instruction, cause::InvalidBranchIndex{});
        const Instruction *entry = &instruction + 1 + chosen;
        const LaneMask alike = lanesLikeFirst(warp, cases, warp.active);
        if (alike == warp.active)
            return warp.goOn(entry);
        warp.split(alike, entry);
    }
}

const Instruction *runCall(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    return warp.call(instruction, *warp.core().grid().code().functions[instruction.mode]);
}

// The offset is the signature, and the mode the place of the pointer among the operands.
const Instruction *runIndirectCall(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    const std::uint64_t *pointers = lanes.row<std::uint64_t>(instruction.allOperands[instruction.mode]);
    if (const LaneMask others = warp.active & ~lanesLikeFirst(warp, pointers, warp.active))
        warp.split(others, &instruction);

    const auto &functions = warp.core().grid().code().functionsByAddress;
    const auto found = functions.find(pointers[firstLane(warp.active)]);
    const FunctionCode *callee = found == functions.end() ? nullptr : found->second;
    if (!callee || callee->syntax->isKernel || callee->signature != instruction.offset)
        return warp.block().fail(warp, instruction, cause::InvalidFunctionPointer{});
    return warp.call(instruction, *callee);
}

void takeFirstPointer(const Instruction &instruction, Lanes &lanes)
{
    const auto pointer = lanes.get<std::uint64_t>(instruction.operands[1], firstLane(lanes.active));
    for (const unsigned lane : eachLane(lanes.active))
        lanes.set(instruction.operands[0], lane, pointer);
}

const Instruction *runReturn(const Instruction &, Lanes &lanes)
{
    return warpOf(lanes).returnToCaller();
}

const Instruction *runExit(const Instruction &, Lanes &lanes)
{
    return warpOf(lanes).exit();
}

// grid.sync() traps on finding that the launch was not cooperative.
bool isInGridSync(const Warp &warp, const Instruction &trap)
{
    const Grid &grid = warp.core().grid();
    const auto isInGroupsHeader = [&](const Instruction *at) {
        const std::uint32_t place = at ? warp.siteOf(*at).statement->place : ptx::none;
        const auto &files = grid.module().files;
        const auto file = place == ptx::none ? files.end() : files.find(grid.module().places[place].file);
        return file != files.end() && file->second.contains("cooperative_groups");
    };
    return (isInGroupsHeader(&trap) || isInGroupsHeader(warp.frame().call))
        && std::ranges::any_of(grid.code().sites,
                               [](const Site &site) { return site.statement->text.contains("%envreg"); });
}

const Instruction *runTrap(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    if (!warp.core().grid().launch().cooperative && isInGridSync(warp, instruction))
        return warp.block().fail(warp, instruction, cause::NotCooperative{});
    return warp.block().fail(warp, instruction, cause::Trap{});
}

const Instruction *runEmptyLoop(const Instruction &instruction, Lanes &lanes)
{
    return warpOf(lanes).block().fail(warpOf(lanes), instruction, cause::Deadlock{.isEmptyLoop = true});
}

const Instruction *runLateRefusal(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    return warp.block().refuse(warp, instruction, warp.core().grid().code().lateRefusals.at(instruction.site));
}

void runSleep(const Instruction &instruction, Lanes &lanes)
{
    warpOf(lanes).polled(instruction, lanes.active);
}

LaneMask enabledLanes(const Instruction &announcement, const Lanes &lanes)
{
    return (lanes.predicate(announcement.operands[0]) ^ announcement.mode) & lanes.active;
}

void announceStatement(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    const InstructionEvent event{warp.siteOf(instruction), lanes.active, enabledLanes(instruction, lanes)};
    for (Observer *observer : warp.observers())
        observer->executing(WarpView(warp), event);
}

// The offset is how many statements come before this one.
void announceSequence(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    const Site *last = &warp.siteOf(instruction);
    const SequenceEvent event{{last - instruction.offset, last + 1}, lanes.active, enabledLanes(instruction, lanes)};
    for (Observer *observer : warp.observers())
        observer->executingSequence(WarpView(warp), event);
}

template <class T>
void watchDivisor(const Instruction &instruction, Lanes &lanes)
{
    LaneMask zero = 0;
    for (const unsigned lane : eachLane(lanes.active))
        zero |= LaneMask{lanes.get<T>(instruction.operands[0], lane) == 0} << lane;
    const Warp &warp = warpOf(lanes);
    for (Observer *observer : zero != 0 ? warp.observers() : std::span<Observer *const>())
        observer->dividedByZero(WarpView(warp), warp.siteOf(instruction), zero);
}

const ptx::Label *labelOperand(Decoder &decoder, std::size_t index)
{
    const ptx::Argument *name = decoder.argument(index);
    const ptx::Label *label = name ? decoder.function().findLabel(name->name) : nullptr;
    if (!label)
        decoder.reject("its label is not declared");
    return label;
}

bool decodeBranch(Decoder &decoder)
{
    decoder.take("uni");
    const ptx::Label *label = labelOperand(decoder, 0);
    // What the optimiser leaves of a wait for a plain variable.
    if (label && decoder.function().syntax().statements.data() + label->statement == &decoder.statement())
        decoder.function().add({{runEmptyLoop}, Flow::Stop});
    else if (label)
        decoder.function().add(jumpNode(decoder.function().numberOf(*label)));
    return label != nullptr;
}

bool decodeSwitch(Decoder &decoder)
{
    decoder.take("uni");
    const ptx::Label *table = labelOperand(decoder, 1);
    if (!decoder.take("idx") || !table)
        return false;
    Node node{{.handler = runSwitch, .sources = {decoder.source(0, ValueType::U32)}}, Flow::Switch};
    for (const std::string_view name : table->branchTargets) {
        const ptx::Label *label = decoder.function().findLabel(name);
        if (!label)
            return decoder.reject("a label in its table is not declared");
        node.labels.push_back(decoder.function().numberOf(*label));
    }
    node.mode = static_cast<std::uint32_t>(node.labels.size());
    decoder.function().add(std::move(node));
    return true;
}

// The rows of a call's results or arguments. `declared` gives a type to those that are numbers.
std::vector<Row> rowsOfList(Decoder &decoder, std::size_t index, std::span<const ptx::Variable> declared,
                            bool areResults)
{
    FunctionBuilder &function = decoder.function();
    std::vector<Row> rows;
    for (std::size_t element = 0; element < decoder.elementCount(index); ++element) {
        const ptx::Argument &written = *decoder.argument(index, element);
        const Symbol *symbol = function.findSymbol(written.name);
        if (symbol && symbol->space == Space::Generic && written.selector.empty()) {
            for (const Operand row : symbol->rows)
                rows.push_back({row, function.kindOf(row)});
        } else if (element < declared.size() && !areResults) {
            rows.push_back({decoder.source(index, declared[element].type, element), rowKindOf(declared[element].type)});
        } else {
            decoder.reject("it passes something that is neither a register nor a .param");
        }
    }
    return rows;
}

bool fitsRows(std::span<const Row> rows, std::span<const ptx::Variable> declared)
{
    std::vector<RowKind> kinds;
    for (const ptx::Variable &variable : declared) {
        const auto [kind, count] = rowsOf(variable);
        if (count > rows.size())
            return false;
        kinds.insert(kinds.end(), count, kind);
    }
    return std::ranges::equal(rows, kinds, {}, &Row::kind);
}

bool decodeCall(Decoder &decoder)
{
    decoder.take("uni");
    const auto isList = [&](std::size_t index) {
        return index < decoder.operandCount() && decoder.statement().arguments[index].kind == ptx::Argument::Kind::List;
    };
    const std::size_t targetIndex = isList(0) ? 1 : 0;
    const ptx::Argument *target = decoder.argument(targetIndex);
    if (!target)
        return decoder.reject("it names no function");
    FunctionBuilder &function = decoder.function();
    KernelBuilder &kernel = function.kernel();
    const ptx::Module &module = kernel.module().syntax;
    const auto found = module.functionsByName.find(target->name);
    const ptx::Function *callee = found == module.functionsByName.end() ? nullptr : &module.functions[found->second];

    std::vector<Row> results;
    std::vector<Row> arguments;
    if (isList(0))
        results = rowsOfList(decoder, 0, {}, true);
    if (isList(targetIndex + 1))
        arguments =
            rowsOfList(decoder, targetIndex + 1, callee ? callee->parameters : std::span<const ptx::Variable>(), false);
    if (callee && callee->isKernel)
        return decoder.reject("a kernel can only be launched, not called");
    if (callee && !callee->hasBody)
        return decodeRuntimeCall(decoder, callee->name, results, arguments);
    if (callee && (!fitsRows(results, callee->results) || !fitsRows(arguments, callee->parameters)))
        return decoder.reject("its arguments or results do not fit the function");

    Node node{{.effect = Effect::Reads}, Flow::Waits, callee ? Pattern::Call : Pattern::IndirectCall};
    std::ranges::transform(results, std::back_inserter(node.destinations), &Row::operand);
    std::ranges::transform(arguments, std::back_inserter(node.sources), &Row::operand);
    if (callee) {
        node.handler = runCall;
        node.mode = found->second;
        kernel.reach(found->second, function.site().index);
    } else {
        node.handler = runIndirectCall;
        node.mode = static_cast<std::uint32_t>(results.size() + arguments.size());
        node.offset = kernel.signatureOf(results, arguments);
        node.sources.push_back(decoder.source(targetIndex, ValueType::U64));
        decoder.argument(decoder.operandCount() - 1); // its prototype
        kernel.noteIndirectCall(function.site().index);
    }
    function.add(std::move(node));
    return true;
}

template <Handler inKernel, Handler inFunction = inKernel>
bool decodeStop(Decoder &decoder)
{
    decoder.take("uni");
    decoder.function().add({{decoder.function().syntax().isKernel ? inKernel : inFunction}, Flow::Stop});
    return true;
}

bool decodeSleep(Decoder &decoder)
{
    decoder.argument(0);
    decoder.emit({.handler = handlerOf<runSleep>, .effect = Effect::Reads});
    return decoder.take("u32");
}

constexpr auto controlRows = std::to_array<Opcode>({
    {"bra", decodeBranch},
    {"brx", decodeSwitch},
    {"call", decodeCall},
    {"ret", decodeStop<runExit, runReturn>},
    {"exit", decodeStop<runExit>},
    {"trap", decodeStop<runTrap>},
    {"brkpt", decodeStop<runTrap>},
    {"nanosleep", decodeSleep},
});

} // namespace

OpcodeTable controlOpcodes()
{
    return controlRows;
}

Node jumpNode(std::uint32_t label, std::uint32_t site)
{
    return {{runJump}, Flow::Jump, Pattern::Other, site, {label}};
}

Node branchNode(Operand condition, std::uint32_t taken, std::uint32_t notTaken)
{
    return {{.handler = runBranch, .sources = {condition}}, Flow::Branch, Pattern::Other, 0, {taken, notTaken}};
}

Node directCallNode(Node indirectCall, std::uint32_t callee)
{
    indirectCall.handler = runCall;
    indirectCall.pattern = Pattern::Call;
    indirectCall.mode = callee;
    indirectCall.sources.pop_back();
    return indirectCall;
}

Node firstPointerNode(Operand to, Operand pointers)
{
    return {
        {.handler = handlerOf<takeFirstPointer>, .destinations = {to}, .sources = {pointers}, .effect = Effect::Reads}};
}

Node unwindNode()
{
    return {{[](const Instruction &instruction, Lanes &) { return &instruction + 1; }}};
}

Node endOfPrologueNode()
{
    return {{[](const Instruction &, Lanes &) -> const Instruction * { return nullptr; }}};
}

Node announcementNode(Operand guard, bool negated)
{
    return {{.handler = handlerOf<announceStatement>,
             .sources = {guard},
             .mode = negated ? allLanes : 0,
             .effect = Effect::Reads}};
}

Node sequenceNode(Operand guard, bool negated, std::uint32_t statements)
{
    Node node = announcementNode(guard, negated);
    node.handler = handlerOf<announceSequence>;
    node.offset = statements - 1;
    return node;
}

Node divisorWatchNode(Operand divisor, RowKind kind)
{
    return {{.handler = kind == RowKind::Wide ? handlerOf<watchDivisor<std::uint64_t>>
                                              : handlerOf<watchDivisor<std::uint32_t>>,
             .sources = {divisor},
             .effect = Effect::Reads}};
}

Node lateRefusalNode()
{
    return {{runLateRefusal}, Flow::Stop};
}

void addControlMeanings(Meanings &all)
{
    all.insert(all.end(),
               {{runJump, Operation::Jump},
                {runBranch, Operation::Branch},
                {runExit, Operation::Exit},
                {runCall, Operation::Call},
                {runReturn, Operation::Return},
                {handlerOf<takeFirstPointer>, Operation::FirstLane}});
}

} // namespace kernelpad::cpu
