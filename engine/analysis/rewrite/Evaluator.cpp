#include "engine/analysis/rewrite/Evaluator.h"

#include "engine/base/Log.h"

#include <algorithm>
#include <utility>

namespace kernelpad::rewrite {
namespace {

constexpr std::uint64_t mostSteps = 1'000'000;
constexpr std::size_t mostValues = 200'000;
constexpr unsigned deepestCall = 100;
constexpr unsigned deepestRecursion = 32;
constexpr unsigned mostRecursiveCalls = 256;
constexpr unsigned mostUnrolledTurns = 128;
constexpr std::uint64_t mostUnrolledValues = 600;
constexpr std::uint64_t mostUnrolledValuesForArrays = 8000; // an array that a loop indexes needs memory and checks

} // namespace

Evaluator::Evaluator(const ptx::Function &kernel, RoutineSetting &setting, Routines &routines)
    : m_kernel(kernel)
    , m_setting(setting)
    , m_routines(routines)
{
}

std::optional<Graph> Evaluator::run() &&
{
    Routine &routine = *routineOf(m_kernel);
    if (!routine.isSupported)
        return std::nullopt;
    Path path;
    path.memory.write(m_graph, hasWorked, m_graph.constant(0));
    if (const auto end = runFunction(routine, std::move(path)))
        exit(*end);
    return isTooLarge() ? std::nullopt : std::optional(std::move(m_graph));
}

bool Evaluator::isTooLarge() const
{
    return m_steps > mostSteps || m_graph.values.size() > mostValues;
}

Routine *Evaluator::routineOf(const ptx::Function &function)
{
    std::deque<Routine> &levels = m_routines[&function];
    const auto level = static_cast<std::size_t>(std::ranges::count(levels, true, &Routine::isRunning));
    if (level > deepestRecursion || (level > 0 && ++m_recursiveCalls > mostRecursiveCalls))
        return nullptr;
    if (level == levels.size())
        levels.push_back(prepareRoutine(function, m_setting));
    m_graph.symbols = m_setting.symbols;
    return &levels[level];
}

std::optional<Evaluator::Path> Evaluator::runFunction(Routine &routine, Path path)
{
    m_graph.current = path.block;
    for (const ObjectId id : routine.objects) {
        m_setting.objects[id].isAlive = true;
        if (m_setting.objects[id].isInMemory)
            renew(id, path);
    }
    routine.isRunning = true;
    ++m_depth;
    Call call{routine, std::vector<std::vector<Path>>(routine.blocks.size() + 1),
              std::vector<unsigned>(routine.blocks.size())};
    path.registers.assign(routine.registers.size(), undefinedValue);
    call.waiting.front().push_back(std::move(path));
    runMembers(call, routine.members);
    --m_depth;
    routine.isRunning = false;
    for (const ObjectId id : routine.objects) {
        m_setting.objects[id].isAlive = false;
        for (Path &returned : call.waiting.back())
            if (id != routine.result)
                returned.memory.forget(id);
    }
    return join(call, static_cast<BlockId>(routine.blocks.size()));
}

void Evaluator::renew(ObjectId id, Path &path)
{
    const Object &object = m_setting.objects[id];
    path.memory.forget(id);
    if (!object.isInMemory)
        return;
    m_loads.clear();
    probe({cpu::ProbeKind::Fresh, cpu::Space::Local, 1, 1, static_cast<std::uint32_t>(object.bytes)}, {addressOf(id)});
}

bool Evaluator::callFunction(const Step &step, Path &path)
{
    noteWork(path, step.callee->name == "vprintf");
    if (step.callee->name == "vprintf" && step.sources.size() == 2 && step.results.size() == 1) {
        const auto argument = [&](std::size_t index) {
            return path.memory.read(m_graph, {step.sources[index].index, 0, 8});
        };
        const ValueId count =
            append(m_graph.make({Op::Effect, Width::Narrow, "call (=), vprintf, (?, ?)", {argument(0), argument(1)}}));
        path.memory.write(m_graph, {step.results[0], 0, 4}, count);
        return true;
    }
    Routine *found = step.callee->hasBody && m_depth < deepestCall ? routineOf(*step.callee) : nullptr;
    if (!found || !found->isSupported) {
        if (step.callee->name != "__assertfail")
            noteUnfollowed(step);
        return false;
    }
    Routine &callee = *found;
    for (std::size_t index = 0; index < step.sources.size(); ++index)
        path.memory.move(step.sources[index].index, callee.parameters[index]);
    Pointers pointers;
    for (std::size_t index = 0; index < callee.isRestrict.size(); ++index)
        if (m_setting.objects[callee.parameters[index]].bytes == 8)
            pointers.emplace_back(path.memory.read(m_graph, {callee.parameters[index], 0, 8}),
                                  callee.isRestrict[index]);
    requireApart(pointers);
    PassedRows outer = std::exchange(m_passedRows, rowsAround(step, path));
    std::optional<Path> returned = runFunction(callee, {path.block, {}, std::move(path.memory)});
    m_passedRows = std::move(outer);
    if (!returned)
        return false;
    m_graph.current = path.block = returned->block;
    path.memory = std::move(returned->memory);
    if (callee.result != none)
        path.memory.move(callee.result, step.results[0]);
    return true;
}

void Evaluator::noteUnfollowed(const Step &step)
{
    if (!std::exchange(m_graph.hasUnfollowed, true))
        logLine("search", "the screen does not follow {}", step.statement->text);
}

void Evaluator::exit(const Path &path)
{
    m_graph.current = path.block;
    const ValueId worked = path.memory.read(m_graph, hasWorked);
    if (m_graph.bitsOf(worked) != 0)
        append(m_graph.make({.op = Op::Probe,
                             .text = "@? probe.exit",
                             .operands = {m_graph.pure("setp.ne.u32 =, ?, 0", Width::Predicate, {worked})},
                             .probe = {cpu::ProbeKind::Exit}}));
    m_graph.blocks[path.block].end = Block::End::Exit;
}

void Evaluator::runMembers(Call &call, std::span<const BlockId> members)
{
    for (const BlockId id : members) {
        std::optional<Path> path = isTooLarge() ? std::nullopt : join(call, id);
        if (!path)
            continue;
        if (call.routine.flow.loop[id] != id) {
            runBlock(call, id, *std::move(path));
            continue;
        }
        const Checkpoint before = checkpoint(call, *path);
        if (bool &staysRolled = call.routine.blocks[id].staysRolled; !staysRolled) {
            if (unrollLoop(call, id, *path))
                continue;
            staysRolled = true;
        }
        do
            rollBack(call, before, *path);
        while (!keepLoop(call, id, *path) && !isTooLarge());
    }
}

void Evaluator::runBlock(Call &call, BlockId id, Path path)
{
    const RoutineBlock &block = call.routine.blocks[id];
    const ControlFlow &flow = call.routine.flow;
    m_graph.current = path.block;
    m_steps += block.steps.size() + 1 + path.registers.size() / 64;
    for (const Step &step : block.steps) {
        if (!(call.routine.registerRows == none ? runStep(call.routine, step, path)
                                                : runStepWithRows(call.routine, step, path))) {
            if (step.rule != Step::Rule::Call && step.statement->opcode != "trap")
                noteUnfollowed(step);
            return;
        }
        Pointers pointers;
        for (const auto &[pointer, isRestrict] : step.restricts)
            pointers.emplace_back(path.registers[pointer], isRestrict);
        requireApart(pointers);
    }
    if (block.end == RoutineBlock::End::Exit)
        return exit(path);
    if (block.end != RoutineBlock::End::Branch) {
        const bool returns = block.end == RoutineBlock::End::Return;
        return (returns ? call.waiting.back() : call.waiting[flow.successors[id][0]]).push_back(std::move(path));
    }
    const ValueId condition = valueOf(block.condition, path);
    if (const auto known = m_graph.bitsOf(condition)) {
        if (flow.loop[id] != none && !flow.isInLoop(flow.successors[id][*known != 0 ? 1 : 0], flow.loop[id]))
            ++call.knownTurns[flow.loop[id]];
        return call.waiting[flow.successors[id][*known != 0 ? 0 : 1]].push_back(std::move(path));
    }
    m_graph.blocks[path.block].condition = condition;
    m_graph.blocks[path.block].endsInGuard = block.endsInGuard;
    call.waiting[flow.successors[id][0]].push_back(branchOff(path));
    call.waiting[flow.successors[id][1]].push_back(branchOff(std::move(path)));
}

Evaluator::Path Evaluator::branchOff(Path path)
{
    const BlockId from = std::exchange(path.block, m_graph.addBlock());
    m_graph.link(from, path.block);
    return path;
}

std::optional<Evaluator::Path> Evaluator::join(Call &call, BlockId id)
{
    std::vector<Path> paths = std::exchange(call.waiting[id], {});
    if (paths.size() < 2)
        return paths.empty() ? std::nullopt : std::optional(std::move(paths.front()));
    Path joined{m_graph.addBlock(), std::vector<ValueId>(call.routine.registers.size()), paths.front().memory};
    const auto merged = [&](Width width, auto valueIn) {
        ValueIds choices;
        for (const Path &path : paths)
            choices.push_back(valueIn(path));
        const bool isOne = std::ranges::count(choices, choices.front()) == std::ssize(choices);
        return isOne ? choices.front() : m_graph.phi(joined.block, width, std::move(choices));
    };
    std::vector<const PromotedMemory *> memories;
    for (const Path &path : paths) {
        m_graph.link(path.block, joined.block);
        memories.push_back(&path.memory);
    }
    if (id < call.routine.blocks.size()) {
        const boost::dynamic_bitset<> &live = call.routine.blocks[id].live;
        for (std::size_t index = live.find_first(); index < live.size(); index = live.find_next(index))
            joined.registers[index] =
                merged(call.routine.registers[index], [&](const Path &path) { return path.registers[index]; });
    }
    std::vector<Place> places;
    PromotedMemory::addDifferences(memories, places);
    for (const Place place : places)
        joined.memory.write(m_graph, place, merged(widthOfBytes(place.bytes), [&](const Path &path) {
                                return path.memory.read(m_graph, place);
                            }));
    return joined;
}

Evaluator::Checkpoint Evaluator::checkpoint(const Call &call, const Path &entry) const
{
    Checkpoint point{m_graph.blocks.size(), m_graph.blocks[entry.block].effects.size()};
    for (const std::vector<Path> &paths : call.waiting)
        point.waiting.push_back(paths.size());
    return point;
}

void Evaluator::rollBack(Call &call, const Checkpoint &to, const Path &entry)
{
    m_graph.blocks.resize(to.blocks);
    m_graph.blocks[entry.block].effects.resize(to.effects);
    m_graph.blocks[entry.block].successors.clear();
    m_loads.clear();
    for (std::size_t id = 0; id < call.waiting.size(); ++id)
        call.waiting[id].resize(to.waiting[id]);
}

void Evaluator::runTurn(Call &call, BlockId header, Path path)
{
    runBlock(call, header, std::move(path));
    runMembers(call, call.routine.blocks[header].members);
}

bool Evaluator::unrollLoop(Call &call, BlockId header, const Path &entry)
{
    const std::uint64_t made = m_graph.made;
    const std::uint64_t indexed = m_indexedAccesses;
    std::optional<Path> path = entry;
    for (unsigned turn = 0; path; ++turn) {
        const unsigned known = call.knownTurns[header];
        runTurn(call, header, *std::move(path));
        path = join(call, header);
        const std::uint64_t room = m_indexedAccesses == indexed ? mostUnrolledValues : mostUnrolledValuesForArrays;
        if (path && (call.knownTurns[header] == known || turn == mostUnrolledTurns || m_graph.made - made > room))
            return false;
    }
    return true;
}

// False when a turn changes more of the promoted memory than was known.
bool Evaluator::keepLoop(Call &call, BlockId header, const Path &entry)
{
    RoutineBlock &loop = call.routine.blocks[header];
    Path start = branchOff(entry);
    const boost::dynamic_bitset<> changed = loop.assigned & loop.live;
    std::vector<std::size_t> registers;
    for (std::size_t index = changed.find_first(); index < changed.size(); index = changed.find_next(index)) {
        registers.push_back(index);
        start.registers[index] = m_graph.phi(start.block, call.routine.registers[index], {entry.registers[index]});
    }
    std::erase_if(loop.changedPlaces, [&](Place place) {
        return place.object != none && !m_setting.objects[PromotedMemory::ownerOf(place.object)].isAlive;
    });
    for (const Place place : loop.changedPlaces)
        start.memory.write(m_graph, place,
                           m_graph.phi(start.block, widthOfBytes(place.bytes), {entry.memory.read(m_graph, place)}));
    runTurn(call, header, start);
    const std::optional<Path> end = join(call, header);
    if (!end)
        return true;
    if (PromotedMemory::addDifferences(std::array<const PromotedMemory *, 2>{&start.memory, &end->memory},
                                       loop.changedPlaces))
        return false;
    m_graph.link(end->block, start.block);
    auto phi = m_graph.blocks[start.block].phis.begin();
    for (const std::size_t index : registers)
        m_graph.values[*phi++].operands.push_back(end->registers[index]);
    for (const Place place : loop.changedPlaces) {
        const ValueId value = end->memory.read(m_graph, place);
        m_graph.values[*phi++].operands.push_back(value);
    }
    return true;
}

} // namespace kernelpad::rewrite
