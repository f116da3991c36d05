// One thread's loop over arrays, such as `y[i] += x[i]`. The compiler has unrolled it, so a pass is rolled up again.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <map>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t longestPass = 600; // in steps
constexpr unsigned lanesOfWords = 16;

class Reroller {
public:
    Reroller(Program &program, std::uint32_t index)
        : m_program(program)
        , m_steps(program.segments[index].steps)
        , m_loop{.loop = index}
    {
        for (std::uint32_t place = 0; place < m_steps.size(); ++place) {
            std::vector<std::uint32_t> &writers = m_writers.emplace_back();
            for (const Value source : m_steps[place].sources)
                writers.push_back(m_lastWriters.contains(source) ? m_lastWriters[source] : ptx::none);
            for (const Value result : m_steps[place].results)
                m_lastWriters[result] = place;
        }
    }

    std::optional<StreamLoop> run()
    {
        if (!matchStores())
            return std::nullopt;
        m_loop.body = {.isWhole = true, .streamLanes = lanesOfWords};
        for (const auto &[place, twins] : m_twins)
            addToBody(place, twins);
        m_loop.rounds = addValue(RowKind::Narrow, {});
        m_loop.body.carried = {m_loop.rounds};
        for (const StreamLoop::Stream &stream : m_loop.streams)
            m_loop.body.carried.push_back(m_program.groups[stream.group].pointer);
        return std::move(m_loop);
    }

private:
    // False unless a pass is the same work for each of its elements, with no other access.
    bool matchStores()
    {
        std::vector<std::uint32_t> stores;
        for (std::uint32_t place = 0; place < m_steps.size(); ++place)
            if (m_steps[place].operation() == Operation::Store)
                stores.push_back(place);
        if (stores.empty())
            return false;
        const std::int64_t elements = m_steps[stores[0]].advance / m_steps[stores[0]].accessMode().width();
        if (elements <= 0 || lanesOfWords % elements != 0 || std::ssize(stores) % elements != 0)
            return false;
        m_loop.elementsInPass = static_cast<unsigned>(elements);
        const std::size_t each = stores.size() / m_loop.elementsInPass;
        for (std::size_t store = 0; store < stores.size(); ++store)
            if (!match(stores[store % each], stores[store], store / each))
                return false;
        return std::ssize(m_accesses) == std::ranges::count_if(m_steps, &Step::isAccess);
    }

    bool isStream(const Step &access) const
    {
        const AccessMode mode = access.accessMode();
        return mode.count == 1 && mode.space != Space::Local
            && access.advance == std::int64_t{m_loop.elementsInPass} * mode.width();
    }

    bool areAlike(const Step &first, const Step &twin) const
    {
        const auto traits = [](const Step &step) {
            const AccessMode mode = step.accessMode();
            return std::tuple(step.operation(), step.isAccess() ? nullptr : step.meaning.handler,
                              step.meaning.hasOneNan, step.results.size(), step.comparison.value_or(Meaning()).handler,
                              step.isAccess() ? 2 * mode.width() + mode.isSigned : step.instruction->mode);
        };
        return traits(first) == traits(twin)
            && (first.isAccess() ? isStream(first) && isStream(twin)
                                 : first.results.size() == 1 && hasVectorCode(m_program, first));
    }

    // Whether `twin` does for this element what `first` does for element 0.
    bool match(std::uint32_t first, std::uint32_t twin, std::size_t element)
    {
        std::uint32_t &known = m_twins.try_emplace(first, m_loop.elementsInPass, ptx::none).first->second[element];
        if (known != ptx::none)
            return known == twin;
        known = twin;
        const Step &step = m_steps[first];
        if (!areAlike(step, m_steps[twin]))
            return false;
        if (step.isAccess())
            m_accesses.insert(twin);
        for (std::size_t source = 0; source < dataSourcesOf(step); ++source) {
            const std::uint32_t writer = m_writers[first][source];
            const std::uint32_t other = m_writers[twin][source];
            const Value value = step.sources[source];
            const bool isInvariant = value == m_steps[twin].sources[source] && !m_lastWriters.contains(value);
            if (!isInvariant && (writer == ptx::none || other == ptx::none || !match(writer, other, element)))
                return false;
        }
        return true;
    }

    static std::size_t dataSourcesOf(const Step &step) { return step.sources.size() - (step.isAccess() ? 2 : 0); }

    Value addValue(RowKind kind, LaneForm form)
    {
        m_program.values.push_back({.kind = kind, .form = form});
        return static_cast<Value>(m_program.values.size() - 1);
    }

    void addToBody(std::uint32_t place, const std::vector<std::uint32_t> &twins)
    {
        Step step = m_steps[place];
        for (std::size_t source = 0; source < dataSourcesOf(step); ++source)
            if (const std::uint32_t writer = m_writers[place][source]; writer != ptx::none)
                step.sources[source] = m_rows.at(writer);
        for (Value &result : step.results)
            result = m_rows[place] = addValue(m_program.values[result].kind, LaneForm::varying());
        if (step.isAccess()) {
            const AccessMode mode = step.accessMode();
            step.group = static_cast<std::uint32_t>(m_program.groups.size());
            m_program.groups.push_back({.mode = mode,
                                        .offset = step.instruction->offset,
                                        .isWritten = step.operation() == Operation::Store,
                                        .form = {warpSize, mode.width()},
                                        .pointer = addValue(RowKind::Wide, {})});
            m_loop.streams.push_back({step.group, twins});
            if (mode.width() < 4)
                m_loop.body.streamLanes = warpSize;
        }
        m_loop.body.steps.push_back(std::move(step));
    }

    Program &m_program;
    const std::vector<Step> &m_steps;
    StreamLoop m_loop;
    // These know a step by its place.
    std::vector<std::vector<std::uint32_t>> m_writers; // of each step's sources
    std::map<Value, std::uint32_t> m_lastWriters;
    std::map<std::uint32_t, std::vector<std::uint32_t>> m_twins; // of the steps for element 0
    std::map<std::uint32_t, Value> m_rows; // their results in the body
    Indices m_accesses; // that are twins
};

} // namespace

void addStreamLoops(Program &program)
{
    for (std::uint32_t index = 0; index < program.segments.size(); ++index) {
        Segment &segment = program.segments[index];
        if (!segment.isScalar || !segment.counted)
            continue;
        const bool mayFit = segment.counted->counters && segment.steps.size() <= longestPass;
        if (std::optional<StreamLoop> loop = mayFit ? Reroller(program, index).run() : std::nullopt) {
            segment.streamLoop = static_cast<std::uint32_t>(program.streamLoops.size());
            program.streamLoops.push_back(*std::move(loop));
        } else {
            segment.counted.reset();
        }
    }
}

} // namespace kernelpad::cpu::native
