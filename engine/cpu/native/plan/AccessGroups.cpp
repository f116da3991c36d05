#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::uint64_t widestGroup = 1 << 16; // in bytes; far less than lies between two arrays
constexpr std::size_t mostOpenGroups = 16;
constexpr unsigned mostCopiedGroups = 16;

// Then the Runner can tell from the arguments which arrays no thread of the launch writes.
bool storesOnlyNearArguments(const Program &program)
{
    const auto isKnown = [&](const Step &step) {
        using enum Operation;
        if (step.operation() != Store)
            return step.isLanewise || !std::ranges::contains(std::array{Unknown, Interpreted, Call}, step.operation());
        const Space space = step.accessMode().space;
        return space == Space::Shared || space == Space::Local
            || program.values[step.sources[step.sources.size() - 2]].bank == Bank::Launch;
    };
    return std::ranges::all_of(program.segments,
                               [&](const Segment &segment) { return std::ranges::all_of(segment.steps, isKnown); });
}

// Of an access in a loop. An unrolled loop with no branch or atomic has a Preload for its words instead.
bool mayReadSections(const Program &program, const Segment &segment, const Step &access)
{
    const AccessMode mode = access.accessMode();
    const LaneForm form = addressForm(program, access);
    const bool isWholeLoop = std::ranges::contains(segment.successors, &segment - program.segments.data());
    const bool hasAtomic = std::ranges::any_of(segment.steps, [](const Step &step) { return step.update.has_value(); });
    return access.operation() == Operation::Load && mode.space == Space::Global && mode.ordering == Ordering::Weak
        && program.lanes == warpSize && !segment.isScalar && !segment.counted
        && (form.isVarying() || (form.stride != 0 && form.stride % SectionCopies::conflictingDistance == 0))
        && (!isWholeLoop || mode.width() < 4 || hasAtomic);
}

std::vector<bool> findSegmentsInLoops(const Program &program)
{
    std::vector<bool> isInLoop(program.segments.size());
    for (std::uint32_t latch = 0; latch < isInLoop.size(); ++latch)
        for (const std::uint32_t head : program.segments[latch].successors)
            if (head <= latch)
                std::fill(isInLoop.begin() + head, isInLoop.begin() + latch + 1, true);
    return isInLoop;
}

AccessGroup groupFor(const Program &program, const Segment &segment, const Step &access)
{
    AccessGroup group{.mode = std::bit_cast<AccessMode>(access.instruction->mode),
                      .base = access.sources[access.sources.size() - 2],
                      .index = access.sources.back(),
                      .offset = access.instruction->offset,
                      .isScalar = segment.isScalar,
                      .form = addressForm(program, access),
                      .advance = access.advance};
    group.keyHasBase = group.mode.form == AddressForm::Row || program.values[group.base].bank != Bank::Launch;
    group.keyIsIndex = !group.keyHasBase && !group.hasNarrowAddress() && group.mode.scale % group.mode.width() == 0;
    return group;
}

bool belongTogether(const AccessGroup &first, const AccessGroup &second)
{
    const auto traits = [](const AccessGroup &group) {
        const AccessMode &mode = group.mode;
        return std::tuple(group.base, group.index, Space{mode.space}, AddressForm{mode.form}, mode.scale, mode.width());
    };
    const std::uint64_t distance = static_cast<std::uint64_t>(second.offset) - static_cast<std::uint64_t>(first.offset);
    return traits(first) == traits(second) && distance + widestGroup < 2 * widestGroup
        && distance % first.mode.width() == 0;
}

Step locateStep(Program &program, AccessGroup &group, const Step &access)
{
    const auto addValue = [&](RowKind kind, LaneForm form) {
        program.values.push_back({.kind = kind, .form = form});
        return static_cast<Value>(program.values.size() - 1);
    };
    Step step{.meaning = {.operation = Operation::Locate},
              .instruction = access.instruction,
              .sources = {group.base, group.index},
              .group = static_cast<std::uint32_t>(program.groups.size())};
    group.pointer = addValue(RowKind::Wide, {group.form.isVarying() ? warpSize : group.form.runLength});
    step.results = {group.pointer};
    if (group.form.isVarying()) {
        group.offsets = addValue(RowKind::Narrow, LaneForm::varying());
        group.areNeighbours = addValue(RowKind::Narrow, {});
        step.results.push_back(group.areNeighbours);
    }
    return step;
}

} // namespace

void groupAccesses(Program &program)
{
    const std::vector<bool> isInLoop = findSegmentsInLoops(program);
    unsigned copiesLeft = storesOnlyNearArguments(program) ? mostCopiedGroups : 0;
    for (Segment &segment : program.segments) {
        std::vector<std::uint32_t> open;
        std::vector<Step> steps;
        for (Step step : segment.steps) {
            if (step.isAccess()) {
                AccessGroup own = groupFor(program, segment, step);
                auto found = std::ranges::find_if(
                    open, [&](std::uint32_t group) { return belongTogether(program.groups[group], own); });
                if (found == open.end()) {
                    open.resize(std::min(open.size(), mostOpenGroups));
                    if (copiesLeft > 0 && isInLoop[&segment - program.segments.data()]
                        && mayReadSections(program, segment, step)) {
                        --copiesLeft;
                        own.copies.emplace();
                        own.form = LaneForm::varying();
                    }
                    steps.push_back(locateStep(program, own, step));
                    found = open.insert(open.begin(), steps.back().group);
                    program.groups.push_back(own);
                }
                AccessGroup &group = program.groups[step.group = *found];
                group.lowest = std::min(group.lowest, own.offset - group.offset);
                group.highest = std::max(group.highest, own.offset - group.offset);
                group.isWritten |= step.operation() == Operation::Store;
                if (group.isWritten || group.spanBytes() > SectionCopies::bytesOfLane / 4
                    || step.accessMode().ordering != Ordering::Weak)
                    group.copies.reset();
            }
            // The warps share the pointers' homes, so none outlives a barrier or a call.
            std::erase_if(open, [&](std::uint32_t group) {
                return step.operation() == Operation::Barrier || step.operation() == Operation::Call
                    || std::ranges::contains(step.results, program.groups[group].base)
                    || std::ranges::contains(step.results, program.groups[group].index);
            });
            steps.push_back(std::move(step));
        }
        segment.steps = std::move(steps);
    }
}

} // namespace kernelpad::cpu::native
