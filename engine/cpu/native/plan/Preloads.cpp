// An unrolled loop over a row, or a struct's fields, has each lane load neighbouring words one by one. Where the lanes
// are far apart, one load of 16 bytes for each is much quicker.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t farthestLoad = 96; // in steps
constexpr std::int64_t wordBytes = 4;
constexpr std::int64_t words = 4;

bool isOrdered(const Step &step)
{
    return step.isAccess() && step.accessMode().ordering != Ordering::Weak;
}

bool isScatteredWord(const Program &program, const Step &step)
{
    if (step.operation() != Operation::Load || step.preloaded != ptx::none || isOrdered(step))
        return false;
    const AccessGroup &group = program.groups[step.group];
    const bool isScattered = group.form.isVarying() || std::abs(group.form.stride) >= words * wordBytes
        || (group.mode.space == Space::Local && !group.isScalar);
    return isScattered && group.mode.width() == wordBytes
        && std::bit_cast<AccessMode>(step.instruction->mode).count == 1;
}

bool mayWrite(const Step &step, Space space)
{
    using enum Space;
    if (isOrdered(step)) // another thread's store may be seen after it
        return true;
    if (step.operation() != Operation::Store)
        return !step.isLanewise && step.operation() != Operation::Load && step.operation() != Operation::Locate;
    const Space written = std::bit_cast<AccessMode>(step.instruction->mode).space;
    const auto isOnChip = [](Space each) { return each == Shared || each == Local; };
    return written == space || written == Generic || space == Generic || (!isOnChip(written) && !isOnChip(space));
}

// For the first of these steps, and three later ones.
std::optional<Step> preloadFor(Program &program, std::span<Step> steps)
{
    const Step &first = steps.front();
    std::map<std::int64_t, Step *> loads; // by distance from the first
    for (Step &step : steps | std::views::take(farthestLoad)) {
        if (mayWrite(step, program.groups[first.group].mode.space))
            break;
        if (step.group == first.group && isScatteredWord(program, step))
            loads.try_emplace(step.instruction->offset - first.instruction->offset, &step);
    }
    for (std::int64_t lowest = 0; lowest > -words * wordBytes; lowest -= wordBytes) {
        const auto four =
            std::ranges::subrange(loads.lower_bound(lowest), loads.lower_bound(lowest + words * wordBytes));
        if (std::ranges::distance(four) != words)
            continue;
        Step preload{.meaning = {.operation = Operation::Preload},
                     .instruction = four.front().second->instruction,
                     .sources = first.sources,
                     .group = first.group};
        for (const auto &[distance, load] : four) {
            preload.results.push_back(load->preloaded = static_cast<Value>(program.values.size()));
            program.values.push_back({.form = LaneForm::varying()});
        }
        return preload;
    }
    return std::nullopt;
}

} // namespace

void addPreloads(Program &program)
{
    for (Segment &segment : program.segments) {
        std::vector<Step> steps = std::exchange(segment.steps, {});
        for (std::span rest = steps; !rest.empty(); rest = rest.subspan(1)) {
            if (isScatteredWord(program, rest.front()))
                if (std::optional<Step> preload = preloadFor(program, rest))
                    segment.steps.push_back(*std::move(preload));
            segment.steps.push_back(std::move(rest.front()));
        }
    }
}

} // namespace kernelpad::cpu::native
