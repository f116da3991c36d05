// The interpreter never takes over between a comparison and the step that it is joined to.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

// The compiler puts the copies for a loop's next pass between its test and its branch, where they overwrite what the
// test read. So that is copied as well, and the test goes last.
void compareAfterCopies(Program &program, Segment &segment, std::span<const unsigned> reads)
{
    std::vector<Step> &steps = segment.steps;
    if (steps.back().operation() != Operation::Branch)
        return;
    const Value condition = steps.back().sources[0];
    auto copies = steps.end() - 1;
    while (copies != steps.begin() && copies[-1].operation() == Operation::Move && copies[-1].results[0] != condition)
        --copies;
    if (copies == steps.begin() || !isComparison(copies[-1].operation()) || copies[-1].results[0] != condition
        || reads[condition] != 1 || !program.values[condition].form.isUniform())
        return;

    Step comparison = copies[-1];
    std::vector<Step> saves;
    for (Value &source : comparison.sources) {
        if (std::none_of(copies, steps.end() - 1, [&](const Step &copy) { return copy.results[0] == source; }))
            continue;
        const auto saved = static_cast<Value>(program.values.size());
        program.values.push_back({program.values[source].kind});
        saves.push_back({{.operation = Operation::Move}, comparison.instruction, {saved}, {source}, true});
        source = saved;
    }
    if (saves.empty())
        return;
    steps.insert(steps.erase(copies - 1), saves.begin(), saves.end());
    steps.insert(steps.end() - 1, std::move(comparison));
}

} // namespace

void joinComparisons(Program &program)
{
    std::vector<unsigned> reads(program.values.size());
    for (const Segment &segment : program.segments)
        for (const Step &step : segment.steps)
            for (const Value source : step.sources)
                ++reads[source];
    const auto isOnlyFor = [&](const Step &comparison, const Step &step) {
        const bool isBranch = step.operation() == Operation::Branch;
        if (!isComparison(comparison.operation()) || (!isBranch && step.operation() != Operation::Select))
            return false;
        const Value condition = comparison.results[0];
        if (step.sources.back() != condition || reads[condition] != 1
            || program.values[condition].bank != Bank::Scratch)
            return false;
        if (isBranch)
            return program.values[condition].form.isUniform();
        const ValueInfo &result = program.values[step.results[0]];
        return result.form.stride == 0 && result.kind == program.values[comparison.sources[0]].kind;
    };
    for (Segment &segment : program.segments) {
        compareAfterCopies(program, segment, reads);
        for (Step &step : std::exchange(segment.steps, {})) {
            if (!segment.steps.empty() && isOnlyFor(segment.steps.back(), step)) {
                const Step &comparison = segment.steps.back();
                auto *choices = step.operation() == Operation::Branch ? segment.successors.data() : step.sources.data();
                if (comparison.instruction->mode != 0)
                    std::swap(choices[0], choices[1]);
                step.sources.pop_back();
                step.sources.insert(step.sources.end(), comparison.sources.begin(), comparison.sources.end());
                step.comparison = comparison.meaning;
                step.instruction = comparison.instruction;
                segment.steps.pop_back();
            }
            segment.steps.push_back(std::move(step));
        }
    }
}

} // namespace kernelpad::cpu::native
