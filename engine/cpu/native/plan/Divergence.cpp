// Which values a thread needs where, where lanes wait, and so which values are varying.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostWaitingPlaces = 96;

// Whether the set grew.
template <class Iterator>
bool include(Indices &set, Iterator first, Iterator last)
{
    if (std::includes(set.begin(), set.end(), first, last))
        return false;
    set.insert(boost::container::ordered_unique_range, first, last);
    return true;
}

class FormFinder {
public:
    FormFinder(Program &program, std::span<const Indices> live)
        : m_program(program)
        , m_live(live)
        , m_isKnown(program.values.size(), true)
    {
        for (const Segment &segment : program.segments)
            for (const Step &step : segment.steps)
                for (const Value result : step.results)
                    m_isKnown[result] = false;
    }

    bool run()
    {
        if (!settle())
            return false;
        // What is left is computed only from itself, so from a register that was never set.
        for (Value value = 0; value < m_isKnown.size(); ++value)
            if (!m_isKnown[value])
                join(value, LaneForm::varying());
        return settle();
    }

private:
    bool settle()
    {
        while (std::exchange(m_hasChanged, false)) {
            for (Segment &segment : m_program.segments) {
                if (segment.waiting.size() > mostWaitingPlaces)
                    return false;
                for (const std::uint32_t place : segment.waiting)
                    include(segment.kept, m_live[place].begin(), m_live[place].end());
                for (const Step &step : segment.steps)
                    visit(segment, step);
                leave(segment);
            }
        }
        return true;
    }

    void join(Value value, LaneForm form)
    {
        LaneForm &own = m_program.values[value].form;
        if (m_isKnown[value])
            form = own.stride == form.stride ? LaneForm{std::min(own.runLength, form.runLength), form.stride}
                                             : LaneForm::varying();
        m_hasChanged |= !m_isKnown[value] || form != own;
        m_isKnown[value] = true;
        own = form;
    }

    void visit(const Segment &segment, const Step &step)
    {
        if (step.results.empty() || !std::ranges::all_of(step.sources, [&](Value value) { return m_isKnown[value]; }))
            return;
        if (step.operation() == Operation::Call) // the callee's last segment gives its results
            return;
        const LaneForm form = resultForm(m_program, step);
        for (const Value result : step.results)
            join(result, segment.kept.contains(result) ? LaneForm::varying() : form);
    }

    // Any of these may turn out to be the furthest behind, and the later ones then wait.
    void runOneOf(const Indices &places, std::uint32_t latest)
    {
        for (auto place = places.begin(); place != places.end() && *place <= latest; ++place)
            m_hasChanged |= include(m_program.segments[*place].waiting, place + 1, places.end());
    }

    void leave(const Segment &segment)
    {
        const Step &last = segment.steps.back();
        if (last.operation() == Operation::Exit)
            return runOneOf(Indices(segment.waiting), ptx::none);
        const bool diverges = last.operation() == Operation::Branch && m_isKnown[last.sources[0]]
            && !m_program.values[last.sources[0]].form.isUniform();
        for (const std::uint32_t next : segment.successors) {
            Indices places = segment.waiting;
            places.insert(next);
            if (diverges)
                places.insert(std::ranges::max(segment.successors));
            runOneOf(places, next);
        }
    }

    Program &m_program;
    std::span<const Indices> m_live;
    std::vector<bool> m_isKnown;
    bool m_hasChanged = true;
};

} // namespace

std::vector<Indices> findLiveValues(const Program &program)
{
    const std::size_t count = program.segments.size();
    std::vector<Indices> live(count);
    std::vector<Indices> written(count);
    for (std::size_t index = 0; index < count; ++index) {
        for (const Step &step : program.segments[index].steps) {
            for (const Value source : step.sources)
                if (program.values[source].bank == Bank::Frame && !written[index].contains(source))
                    live[index].insert(source);
            for (const Value result : step.results)
                if (program.values[result].bank == Bank::Frame)
                    written[index].insert(result);
        }
    }
    std::vector<Value> passing;
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
        for (std::size_t index = count; index-- > 0;) {
            for (const std::uint32_t next : program.segments[index].successors) {
                passing.clear();
                std::ranges::set_difference(live[next], written[index], std::back_inserter(passing));
                hasChanged |= include(live[index], passing.begin(), passing.end());
            }
        }
    }
    return live;
}

bool findForms(Program &program, std::span<const Indices> live)
{
    for (Segment &segment : program.segments)
        segment.waiting = segment.kept = {};
    return FormFinder(program, live).run();
}

} // namespace kernelpad::cpu::native
