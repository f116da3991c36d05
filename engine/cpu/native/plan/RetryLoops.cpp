// A warp that retries a compare-and-swap on one address needs a pass for each lane. If the lanes expect the same value
// and keep nothing else from a failed pass, they succeed in their order, just as they do when each runs alone in turn.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <map>

namespace kernelpad::cpu::native {
namespace {

// Follows the copies in one pass through a segment.
class Origins {
public:
    // The step that computed a value, or else the value that it was at the segment's start.
    using Origin = std::pair<const Step *, Value>;

    Origins(const Program &program, const Segment &segment)
    {
        for (const Step &step : segment.steps) {
            for (const Value source : step.sources)
                m_sources[&step].push_back(atEnd(source));
            for (const Value result : step.results) {
                const bool copies = step.operation() == Operation::Move && !step.meaning.hasOneNan
                    && program.values[result].kind != RowKind::Predicate;
                m_written[result] = copies ? ofSource(step, 0) : Origin{&step, ptx::none};
            }
        }
    }

    Origin ofSource(const Step &step, std::size_t index) const { return m_sources.at(&step)[index]; }
    bool isWritten(Value value) const { return m_written.contains(value); }
    Origin atEnd(Value value) const { return isWritten(value) ? m_written.at(value) : Origin{nullptr, value}; }

private:
    std::map<const Step *, std::vector<Origin>> m_sources;
    std::map<Value, Origin> m_written;
};

} // namespace

Value expectedInRetryLoop(const Program &program, std::uint32_t index, const Indices &live)
{
    const Segment &segment = program.segments[index];
    const auto swap = std::ranges::find_if(segment.steps, &Step::isSwap);
    const Step &branch = segment.steps.back();
    const auto isAllowed = [&](const Step &step) { return step.isLanewise || &step == &*swap || &step == &branch; };
    if (swap == segment.steps.end() || branch.operation() != Operation::Branch
        || !std::ranges::all_of(segment.steps, isAllowed))
        return ptx::none;

    const Origins origins(program, segment);
    const Origins::Origin asked = origins.ofSource(*swap, 0);
    const Origins::Origin found{&*swap, ptx::none};
    const Value expected = asked.second;
    const auto isOtherState = [&](Value value) { return value != expected && origins.isWritten(value); };
    if (asked.first || origins.atEnd(expected) != found || std::ranges::any_of(live, isOtherState)
        || origins.isWritten(swap->sources[2]) || origins.isWritten(swap->sources[3]))
        return ptx::none;

    const Step *test = origins.ofSource(branch, 0).first;
    if (!test || test->operation() != Operation::Equal || !isInteger(test->meaning.type)
        || bytesOf(test->meaning.type) != std::bit_cast<AccessMode>(swap->instruction->mode).width())
        return ptx::none;
    const std::pair compared(origins.ofSource(*test, 0), origins.ofSource(*test, 1));
    const bool repeatsIfUnequal = (test->instruction->mode != 0) == (segment.successors[0] == index);
    const bool testsSwap = compared == std::pair(asked, found) || compared == std::pair(found, asked);
    return repeatsIfUnequal && testsSwap ? expected : ptx::none;
}

} // namespace kernelpad::cpu::native
