#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

void findWholeSegments(Program &program, const BlockForm &block)
{
    const auto exitsInPart = [](const Segment &segment) {
        return segment.steps.back().operation() == Operation::Exit && !segment.waiting.empty();
    };
    const bool mayLackLanes =
        block.hasShorterWarp || program.threads != program.lanes || std::ranges::any_of(program.segments, exitsInPart);
    for (Segment &segment : program.segments)
        segment.isWhole = !mayLackLanes && segment.waiting.empty() && (segment.function == 0 || segment.isScalar);
}

// Only for innermost loops.
void findCarriedValues(Program &program, std::span<const Indices> live)
{
    std::uint32_t firstHead = 0;
    for (std::uint32_t latch = 0; latch < program.segments.size(); ++latch) {
        const auto &next = program.segments[latch].successors;
        const std::uint32_t index = next.empty() ? ptx::none : std::ranges::min(next);
        if (index > latch || index < std::exchange(firstHead, latch + 1))
            continue;
        Segment &head = program.segments[index];
        if (next.size() != 2 || std::ranges::max(next) <= latch || (index != latch && !head.isScalar))
            continue;
        for (const Segment &segment : std::span(program.segments).subspan(index, latch + 1 - index))
            for (const Step &step : segment.steps)
                for (const Value value : step.results)
                    if ((live[index].contains(value) || head.kept.contains(value))
                        && !std::ranges::contains(head.carried, value))
                        head.carried.push_back(value);
        if (head.carried.empty())
            continue;
        head.latch = latch;
        if (head.isScalar && index == latch)
            head.counted = findCountedLoop(program, index, live[index]);
        if (head.isScalar)
            head.carried.push_back(program.budget);
    }
}

bool comparesFloats(const Step &step)
{
    return step.comparison && !isInteger(step.comparison->type);
}

// A move between a general register and a vector is slow, so a flat float stays in a vector.
void findVectorValues(Program &program)
{
    const auto isVector = [&](Value value) { return program.values[value].isMadeAsVector; };
    for (const Segment &segment : program.segments)
        for (const Step &step : segment.steps)
            if (step.operation() == Operation::Branch && comparesFloats(step)) // perhaps its only use
                for (const Value source : step.sources)
                    program.values[source].isMadeAsVector = program.values[source].bank == Bank::Frame;
    for (const Segment &segment : program.segments) {
        for (const Step &step : segment.steps) {
            const bool copies = step.operation() == Operation::Move || step.operation() == Operation::Select;
            if (step.isFloating() || comparesFloats(step) || (copies && std::ranges::any_of(step.sources, isVector)))
                for (const Value result : step.results)
                    program.values[result].isMadeAsVector =
                        program.values[result].kind != RowKind::Predicate && program.values[result].form.stride == 0;
        }
    }
}

// `next` has an entry for each value, and they are all `never` before and after.
void findNextUses(Program &program, Segment &segment, std::span<const Value> liveAtEnd,
                  std::vector<std::uint32_t> &next)
{
    for (const Value value : liveAtEnd)
        next[value] = NextUse::later;
    for (auto index = static_cast<std::uint32_t>(segment.steps.size()); index-- > 0;) {
        Step &step = segment.steps[index];
        Values used = step.sources;
        Values needed; // only by the handler, if the check fails
        if (step.group != ptx::none && step.operation() != Operation::Locate) {
            const AccessGroup &group = program.groups[step.group];
            needed = {group.base, group.index};
            used.resize(used.size() - 2);
            used.push_back(group.pointer);
            if (step.preloaded != ptx::none)
                used.push_back(step.preloaded);
            else if (group.form.isVarying())
                used.push_back(group.areNeighbours);
        }
        for (const Values *values : {&step.results, &used, &needed})
            for (const Value value : *values)
                step.nextUses.push_back({value, next[value]});
        for (const Value value : step.results)
            next[value] = segment.kept.contains(value) ? index : NextUse::never;
        for (const Value value : needed)
            next[value] = std::min(next[value], NextUse::later);
        const ValueInfo *result = step.results.empty() ? nullptr : &program.values[step.results[0]];
        const bool isVectorStep = step.isFloating() || comparesFloats(step)
            || (result && (result->form.isVarying() || result->isMadeAsVector));
        for (const Value value : used) {
            next[value] = index;
            program.values[value].isReadAsVector |= isVectorStep;
        }
    }
    for (const Step &step : segment.steps)
        for (const NextUse &use : step.nextUses)
            next[use.value] = NextUse::never;
    for (const Value value : liveAtEnd)
        next[value] = NextUse::never;
}

void findNextUses(Program &program, std::span<const Indices> live)
{
    std::vector next(program.values.size(), NextUse::never);
    std::vector<Value> liveAtEnd;
    for (const Step &step : program.prologue.steps)
        liveAtEnd.insert(liveAtEnd.end(), step.results.begin(), step.results.end());
    findNextUses(program, program.prologue, liveAtEnd, next);
    for (StreamLoop &loop : program.streamLoops)
        findNextUses(program, loop.body, {loop.body.carried.data(), loop.body.carried.size()}, next);
    for (Segment &segment : program.segments) {
        liveAtEnd.clear();
        for (const std::uint32_t successor : segment.successors)
            liveAtEnd.insert(liveAtEnd.end(), live[successor].begin(), live[successor].end());
        liveAtEnd.insert(liveAtEnd.end(), segment.carried.begin(), segment.carried.end());
        if (segment.counted) // the Runner reads the pointers
            for (const Step &step : segment.steps)
                if (step.operation() == Operation::Locate)
                    liveAtEnd.push_back(step.results[0]);
        findNextUses(program, segment, liveAtEnd, next);
    }
}

// Wider vectors would only slow a segment whose values are all uniform.
void chooseWidths(Program &program)
{
    const auto varies = [&](Value value) { return !program.values[value].form.isUniform(); };
    const auto hasLanes = [&](const Step &step) {
        return std::ranges::any_of(step.sources, varies) || std::ranges::any_of(step.results, varies);
    };
    for (Segment &segment : program.segments)
        segment.usesAvx512 = program.mayUseAvx512 && std::ranges::any_of(segment.steps, hasLanes);
}

void findFollowers(Program &program)
{
    std::vector<unsigned> ways(program.segments.size());
    // A segment that may go back leaves every value at its home on both its ways, unless its loop carries some.
    std::vector<bool> needsHomes(ways.size());
    for (std::uint32_t index = 0; index < ways.size(); ++index) {
        const std::vector<std::uint32_t> &successors = program.segments[index].successors;
        for (const std::uint32_t next : successors) {
            const std::uint32_t first = std::ranges::min(successors);
            ++ways[next];
            if (next <= index || (first <= index && program.segments[first].latch != index))
                needsHomes[next] = true;
        }
    }
    for (std::uint32_t index = 1; index < ways.size(); ++index) {
        Segment &segment = program.segments[index];
        const Segment &before = program.segments[index - 1];
        segment.onlyFollows = ways[index] == 1 && !segment.waiters && segment.usesAvx512 == before.usesAvx512
            && !segment.isScalar && std::ranges::contains(before.successors, index);
        segment.takesRegisters = segment.isScalar && !needsHomes[index] && segment.loopExit == ptx::none;
    }
}

// Nothing that the thread does can then tell when its sum reaches memory.
bool isLastSum(const Program &program, const Segment &segment, const Step &step)
{
    if (!step.update || step.update->operation != AtomicAdd || !isInteger(step.update->type) || program.hasBarrier
        || step.accessMode().space != Space::Global || !program.groups[step.group].form.isUniform()
        || step.nextUses[0].step != NextUse::never)
        return false;
    const Step &last = segment.steps.back();
    return &step + 1 == &last
        && (last.operation() == Operation::Exit
            || (last.operation() == Operation::Jump && program.segments[segment.successors[0]].onlyExits()));
}

// The small things come first, so that they share few cache lines.
void giveHomes(Program &program)
{
    constexpr std::uint32_t cacheLine = 64;
    program.sharedAreaBytes = program.warpAreaBytes = areaHeaderBytes;
    const auto take = [&](bool isInWarp, std::size_t bytes, std::uint32_t alignment) {
        std::uint32_t &end = isInWarp ? program.warpAreaBytes : program.sharedAreaBytes;
        const auto start = static_cast<std::uint32_t>(alignedUp(end, alignment));
        end = static_cast<std::uint32_t>(start + bytes);
        return Home{isInWarp, start};
    };
    const auto isOfWarp = [](const ValueInfo &value) { return value.bank == Bank::Frame || value.bank == Bank::Warp; };

    std::size_t mostOperands = 0;
    for (const Step &step : program.prologue.steps)
        mostOperands = std::max(mostOperands, step.results.size() + step.sources.size());
    const auto letLanesWait = [&](const Indices &places) {
        for (const std::uint32_t place : places)
            if (std::optional<Home> &waiters = program.segments[place].waiters; !waiters)
                waiters = take(true, sizeof(LaneMask), sizeof(LaneMask));
    };
    for (const ScalarLoop &loop : program.scalarLoops)
        letLanesWait(loop.places);
    for (Segment &segment : program.segments) {
        if (segment.counted)
            segment.counted->delay = take(false, sizeof(std::int32_t), sizeof(std::int32_t));
        letLanesWait(segment.waiting);
        for (Step &step : segment.steps) {
            mostOperands = std::max(mostOperands, step.results.size() + step.sources.size());
            if (isLastSum(program, segment, step)) {
                step.pendingSum = take(false, sizeof(PendingSum), alignof(PendingSum));
                program.pendingSums.emplace_back(*step.pendingSum, program.values[step.results[0]].kind);
            }
        }
    }
    for (AccessGroup &group : program.groups)
        group.cache = take(false, sizeof(ArrayCache), alignof(ArrayCache));
    for (ValueInfo &value : program.values)
        if (!value.isRow() && !value.constant)
            value.home =
                take(isOfWarp(value), value.kind == RowKind::Predicate ? 8 : 8 * warpSize / value.form.runLength, 8);

    // Temporaries share rows just as they do in the interpreter.
    const Home scratch = take(false, program.scratchBytes, cacheLine);
    for (ValueInfo &value : program.values) {
        if (value.isRow())
            value.home = value.bank == Bank::Scratch && value.place
                ? Home{false, scratch.offset + value.place->code - std::to_underlying(Bank::Scratch)}
                : take(isOfWarp(value), bytesOf(value.kind), cacheLine);
    }
    for (AccessGroup &group : program.groups)
        if (group.copies)
            group.copies = take(false, sizeof(SectionCopies), cacheLine);
    program.staging = take(false, mostOperands * bytesOf(RowKind::Wide), cacheLine);
    program.sharedAreaBytes = static_cast<std::uint32_t>(alignedUp(program.sharedAreaBytes, cacheLine));
    // An odd number of lines spreads the warps over the cache's sets.
    program.warpAreaBytes = static_cast<std::uint32_t>(alignedUp(program.warpAreaBytes, cacheLine) | cacheLine);
}

} // namespace

std::optional<Program> plan(Program program, const BlockForm &block)
{
    program.threads = block.threads;
    program.hasOneWarp = block.hasOneWarp;
    program.lanes = block.threads == 1 ? 1 : std::max(8U, std::bit_ceil(block.threads));
    // A vector must lie within one run.
    const auto fitsAvx512 = [](LaneForm form) { return form.isVarying() || form.runLength >= 16; };
    program.mayUseAvx512 =
        block.mayUseAvx512 && program.lanes >= 16 && std::ranges::all_of(block.warpForms, fitsAvx512);
    std::vector<Indices> live = findLiveValues(program);
    if (program.lanes == 1) {
        for (Segment &segment : program.segments)
            segment.isScalar = true;
    } else {
        for (std::size_t index = 0; const Value value : program.warpValues)
            program.values[value].form = block.warpForms[index++];
        if (!findForms(program, live))
            return std::nullopt;
        if (addAffineCounters(program)) {
            live = findLiveValues(program);
            if (!findForms(program, live))
                return std::nullopt;
        }
    }
    findWholeSegments(program, block);
    addScalarLoops(program, live);
    if (!program.scalarLoops.empty())
        live = findLiveValues(program);
    program.budget = static_cast<Value>(program.values.size());
    program.values.push_back({.bank = Bank::Frame});
    findCarriedValues(program, live);
    joinComparisons(program);
    findVectorValues(program);
    groupAccesses(program);
    addPreloads(program);
    addStreamLoops(program);
    findNextUses(program, live);
    giveHomes(program);
    chooseWidths(program);
    findFollowers(program);
    for (std::size_t index = 0; index < live.size(); ++index)
        program.segments[index].live = std::move(live[index]);
    layOutRecords(program);
    return program;
}

} // namespace kernelpad::cpu::native
