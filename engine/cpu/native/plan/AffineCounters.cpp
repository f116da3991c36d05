// In `for (j = i + 1; j < n; j++)` the lanes leave at different passes. If they need j afterwards, as the remainder of
// an unrolled loop does, it is varying, though it is affine over those that stay. So the loop reads a copy that is dead
// after it. The original is still computed, for those lanes and for the interpreter.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu::native {
namespace {

constexpr unsigned mostAttempts = 32; // each may walk through the whole program

bool writes(const Step &step, Value value)
{
    return std::ranges::contains(step.results, value);
}

bool reads(const Step &step, Value value)
{
    return std::ranges::contains(step.sources, value);
}

bool advances(const Program &program, const Step &step, Value counter)
{
    const bool adds = step.operation() == Operation::Add || step.operation() == Operation::Subtract;
    return adds && isInteger(step.meaning.type) && step.results[0] == counter && step.sources[0] == counter
        && program.values[step.sources[1]].form.isUniform();
}

// A counter of the loop from `head` to `latch`.
class CounterCopier {
public:
    CounterCopier(Program &program, std::uint32_t head, std::uint32_t latch, Value counter)
        : m_program(program)
        , m_head(head)
        , m_latch(latch)
        , m_counter(counter)
    {
    }

    bool copyIfAffine()
    {
        if (!findWrites())
            return false;
        const auto copy = static_cast<Value>(m_program.values.size());
        m_program.values.push_back({m_program.values[m_counter].kind, Bank::Frame});
        for (std::uint32_t index = m_head; index <= m_latch; ++index)
            for (Step &step : m_program.segments[index].steps)
                if (!writes(step, m_counter))
                    std::ranges::replace(step.sources, m_counter, copy);
        for (const auto &[index, place] : m_writes | std::views::reverse) {
            std::vector<Step> &steps = m_program.segments[index].steps;
            Step twin = steps[place];
            twin.results = {copy};
            std::ranges::replace(twin.sources, m_counter, copy);
            steps.insert(steps.begin() + place + 1, std::move(twin));
        }
        return true;
    }

private:
    // Those that reach the loop. False unless they all keep the copy affine.
    bool findWrites()
    {
        Indices visited;
        for (std::uint32_t index = m_head; index <= m_latch; ++index) {
            if (!visit(index, true))
                return false;
            visited.insert(index);
        }
        const auto needsCopy = [&](std::uint32_t index) { return m_needing.contains(index); };
        for (std::size_t count = 0; std::exchange(count, m_needing.size()) != m_needing.size();)
            for (auto index = static_cast<std::uint32_t>(m_program.segments.size()); index-- > 0;)
                if (std::ranges::any_of(m_program.segments[index].successors, needsCopy) && visited.insert(index).second
                    && !visit(index, false))
                    return false;
        return m_isRead && !needsCopy(0) && std::ranges::none_of(m_writes, [&](const auto &write) {
                   return std::ranges::any_of(m_program.segments[write.first].waiting, needsCopy);
               });
    }

    // Backward, through a segment at whose end the copy is needed.
    bool visit(std::uint32_t index, bool isInLoop)
    {
        const std::vector<Step> &steps = m_program.segments[index].steps;
        for (auto place = static_cast<std::uint32_t>(steps.size()); place-- > 0;) {
            const Step &step = steps[place];
            if (!writes(step, m_counter)) {
                m_isRead |= isInLoop && reads(step, m_counter);
                continue;
            }
            m_writes.emplace(index, place);
            if (!advances(m_program, step, m_counter))
                return !isInLoop && step.isLanewise && step.results.size() == 1 && isInteger(step.meaning.type)
                    && !resultForm(m_program, step).isVarying();
        }
        m_needing.insert(index);
        return true;
    }

    Program &m_program;
    std::uint32_t m_head;
    std::uint32_t m_latch;
    Value m_counter;
    boost::container::flat_set<std::pair<std::uint32_t, std::uint32_t>> m_writes; // a segment, and a step in it
    Indices m_needing; // the segments that need the copy at their start
    bool m_isRead = false;
};

Values varyingCounters(const Program &program, std::uint32_t head, std::uint32_t latch)
{
    Values counters;
    for (std::uint32_t index = head; index <= latch; ++index)
        for (const Step &step : program.segments[index].steps)
            for (const Value value : step.results)
                if (program.segments[index].kept.contains(value) && advances(program, step, value))
                    counters.push_back(value);
    return counters;
}

} // namespace

bool addAffineCounters(Program &program)
{
    bool hasAdded = false;
    unsigned attempts = 0;
    for (std::uint32_t latch = 0; latch < program.segments.size(); ++latch)
        for (const std::uint32_t head : program.segments[latch].successors)
            for (const Value counter : varyingCounters(program, head, latch))
                hasAdded |= ++attempts <= mostAttempts && CounterCopier(program, head, latch, counter).copyIfAffine();
    return hasAdded;
}

} // namespace kernelpad::cpu::native
