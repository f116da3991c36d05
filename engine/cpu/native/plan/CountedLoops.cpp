// How the values of a loop of one segment change from pass to pass.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <map>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostTerms = 4;

using Sum = CountedLoop::Comparand; // of values as they were at the start of the pass

// Follows one pass through a segment, step by step.
class Sums {
public:
    explicit Sums(const Program &program)
        : m_program(program)
    {
    }

    bool isWritten(Value value) const { return m_written.contains(value); }

    std::optional<Sum> of(Value value) const
    {
        const ValueInfo &info = m_program.values[value];
        const auto bits = static_cast<std::int64_t>(info.constant.value_or(0));
        const std::int64_t number = info.kind == RowKind::Wide ? bits : static_cast<std::int32_t>(bits);
        if (info.constant && number >= -LaneForm::largestStride && number <= LaneForm::largestStride)
            return Sum{.offset = number};
        return isWritten(value) ? m_written.at(value) : Sum{{{value, 1}}};
    }

    // After the last step.
    std::optional<std::int64_t> advanceOf(Value value) const
    {
        if (!isWritten(value))
            return 0;
        const std::optional<Sum> &sum = m_written.at(value);
        const bool advances = sum && sum->terms.size() == 1 && sum->terms[0] == CountedLoop::Term{value, 1};
        return advances ? std::optional(sum->offset) : std::nullopt;
    }

    void pass(const Step &step)
    {
        const std::optional<Sum> sum = resultOf(step);
        for (const Value result : step.results)
            m_written[result] = sum;
    }

private:
    std::optional<Sum> resultOf(const Step &step) const
    {
        using enum Operation;
        const Operation operation = step.operation();
        if (!isInteger(step.meaning.type) || (operation != Move && operation != Add && operation != Subtract))
            return std::nullopt;
        std::optional<Sum> sum = of(step.sources[0]);
        const std::optional<Sum> more = operation == Move ? Sum() : of(step.sources[1]);
        if (!sum || !more)
            return std::nullopt;
        const std::int64_t sign = operation == Subtract ? -1 : 1;
        for (const auto &[value, factor] : more->terms)
            sum->terms.push_back({value, sign * factor});
        sum->offset += sign * more->offset;
        return sum->terms.size() <= mostTerms && std::abs(sum->offset) <= LaneForm::largestStride ? sum : std::nullopt;
    }

    const Program &m_program;
    std::map<Value, std::optional<Sum>> m_written;
};

// False unless the address of each access goes up by a constant.
bool findAdvances(const Program &program, Segment &segment, const Sums &whole)
{
    std::map<Value, std::optional<std::int64_t>> written;
    const auto advanceOf = [&](Value value) {
        return written.contains(value) ? written[value] : whole.advanceOf(value);
    };
    for (Step &step : segment.steps) {
        if (step.isAccess() && step.accessMode().space != Space::Local) {
            const AccessMode mode = step.accessMode();
            const auto base = advanceOf(step.sources[step.sources.size() - 2]);
            const auto index = mode.form == AddressForm::Row ? 0 : advanceOf(step.sources.back());
            if (!base || !index || mode.ordering != Ordering::Weak)
                return false;
            step.advance = *base + *index * mode.scale;
        }
        std::vector<std::int64_t> advances;
        for (const Value source : step.sources)
            if (const auto advance = advanceOf(source))
                advances.push_back(*advance);
        const bool isKnown = step.isLanewise && advances.size() == step.sources.size();
        for (const Value result : step.results)
            written[result] = isKnown ? resultStride(program, step, advances) : std::nullopt;
    }
    return true;
}

std::optional<Sum> withAdvance(std::optional<Sum> sum, const Sums &whole)
{
    for (std::size_t term = 0; sum && term < sum->terms.size(); ++term) {
        const std::optional<std::int64_t> advance = whole.advanceOf(sum->terms[term].value);
        if (!advance)
            return std::nullopt;
        sum->advance += *advance * sum->terms[term].factor;
    }
    return sum;
}

std::optional<CountedLoop> findExit(const Program &program, std::uint32_t index, const Sums &whole)
{
    const Segment &segment = program.segments[index];
    std::optional<CountedLoop> found;
    for (Sums sums(program); const Step &step : segment.steps) {
        if (std::ranges::contains(step.results, segment.steps.back().sources[0])) {
            if (found || !isComparison(step.operation()) || !isInteger(step.meaning.type))
                return std::nullopt;
            const std::optional<Sum> left = withAdvance(sums.of(step.sources[0]), whole);
            const std::optional<Sum> right = withAdvance(sums.of(step.sources[1]), whole);
            if (!left || !right || left->advance == right->advance)
                return std::nullopt;
            const bool isInverted = step.instruction->mode != 0;
            found = CountedLoop{step.meaning, {*left, *right}, isInverted == (segment.successors[0] == index)};
        }
        sums.pass(step);
    }
    return found;
}

void findCounters(CountedLoop &loop, const Indices &live, const Sums &whole)
{
    for (const Value value : live) {
        if (!whole.advanceOf(value))
            loop.accumulators.push_back(value);
        else if (whole.isWritten(value))
            loop.counters.push_back({value, *whole.advanceOf(value)});
    }
}

} // namespace

std::optional<CountedLoop> findCountedLoop(Program &program, std::uint32_t index, const Indices &live)
{
    Segment &segment = program.segments[index];
    const auto isPlain = [](const Step &step) { return step.isLanewise || step.isAccess(); };
    if (segment.steps.back().operation() != Operation::Branch
        || !std::all_of(segment.steps.begin(), segment.steps.end() - 1, isPlain))
        return std::nullopt;
    Sums whole(program);
    for (const Step &step : segment.steps)
        whole.pass(step);
    std::optional<CountedLoop> loop =
        findAdvances(program, segment, whole) ? findExit(program, index, whole) : std::nullopt;
    if (loop)
        findCounters(*loop, live, whole);
    return loop;
}

} // namespace kernelpad::cpu::native
