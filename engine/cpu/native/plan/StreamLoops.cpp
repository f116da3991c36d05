// One thread's loop over arrays, such as `y[i] += x[i]` or `sum += x[i]`. The compiler has unrolled it, so a pass is
// rolled up again.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <map>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t longestPass = 600; // in steps
constexpr unsigned lanesOfWords = 16;

// The operation that combines two partial results, if the step applies one to this source.
std::optional<Operation> reductionBy(const Step &step, std::size_t source)
{
    using enum Operation;
    if (!isInteger(step.meaning.type) || bytesOf(step.meaning.type) < 4)
        return std::nullopt;
    switch (step.operation()) {
    case Subtract: return source == 0 ? std::optional(Add) : std::nullopt;
    case MultiplyAdd: return source == 2 ? std::optional(Add) : std::nullopt;
    case Add:
    case Minimum:
    case Maximum:
    case And:
    case Or:
    case Xor: return step.operation();
    default: return std::nullopt;
    }
}

bool isFixedStore(const Step &step)
{
    return step.operation() == Operation::Store && step.advance == 0 && step.accessMode().space != Space::Local;
}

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
        if (!matchPass())
            return std::nullopt;
        m_loop.body = {.isWhole = true, .streamLanes = lanesOfWords};
        for (const auto &[place, twins] : m_twins)
            addToBody(place, twins);
        m_loop.rounds = addValue(RowKind::Narrow, {});
        m_loop.body.carried = {m_loop.rounds};
        for (const StreamLoop::Stream &stream : m_loop.streams)
            m_loop.body.carried.push_back(m_program.groups[stream.group].pointer);
        for (const StreamLoop::Reduction &reduction : m_loop.reductions)
            m_loop.body.carried.push_back(reduction.parts);
        return std::move(m_loop);
    }

private:
    // One source of a step.
    struct Link {
        std::uint32_t place;
        std::size_t source;
    };

    // False unless a pass is the same work for each of its elements, with no other access than stores to one address.
    bool matchPass()
    {
        std::vector<std::uint32_t> accesses;
        for (std::uint32_t place = 0; place < m_steps.size(); ++place) {
            if (isFixedStore(m_steps[place]))
                m_loop.fixedGroups.insert(m_steps[place].group);
            else if (m_steps[place].isAccess())
                accesses.push_back(place);
        }
        if (accesses.empty())
            return false;
        const std::int64_t elements = m_steps[accesses[0]].advance / m_steps[accesses[0]].accessMode().width();
        if (elements <= 0 || lanesOfWords % elements != 0)
            return false;
        m_loop.elementsInPass = static_cast<unsigned>(elements);
        return matchStores(accesses)
            && std::ranges::all_of(m_program.segments[m_loop.loop].counted->accumulators,
                                   [this](Value total) { return matchReduction(total); })
            && m_accesses.size() == accesses.size();
    }

    bool matchStores(std::vector<std::uint32_t> stores)
    {
        std::erase_if(stores, [this](std::uint32_t place) { return m_steps[place].operation() != Operation::Store; });
        if (stores.size() % m_loop.elementsInPass != 0)
            return false;
        const std::size_t each = stores.size() / m_loop.elementsInPass;
        for (std::size_t store = 0; store < stores.size(); ++store)
            if (!match(stores[store % each], stores[store], store / each))
                return false;
        return true;
    }

    // From the accumulator's value at the start of a pass to that at its end, without moves. Empty if it forks.
    std::vector<Link> chainOf(Value total) const
    {
        std::vector<Link> chain;
        Value running = total;
        for (std::uint32_t writer = ptx::none; writer != m_lastWriters.at(total);) {
            std::vector<Link> readers;
            for (std::uint32_t place = 0; place < m_steps.size(); ++place)
                for (std::size_t source = 0; source < m_steps[place].sources.size(); ++source)
                    if (m_steps[place].sources[source] == running && m_writers[place][source] == writer
                        && !isFixedStore(m_steps[place]))
                        readers.push_back({place, source});
            if (readers.size() != 1 || m_steps[readers[0].place].results.size() != 1)
                return {};
            writer = readers[0].place;
            running = m_steps[writer].results[0];
            if (const RowKind kind = m_program.values[running].kind;
                kind != m_program.values[total].kind || kind == RowKind::Predicate)
                return {};
            if (m_steps[writer].operation() != Operation::Move)
                chain.push_back(readers[0]);
        }
        return chain;
    }

    bool matchReduction(Value total)
    {
        const std::vector<Link> chain = chainOf(total);
        if (chain.empty() || chain.size() % m_loop.elementsInPass != 0)
            return false;
        const Step &start = m_steps[chain[0].place];
        const std::optional<Operation> operation = reductionBy(start, chain[0].source);
        const bool isExtreme = operation == Operation::Minimum || operation == Operation::Maximum;
        const std::size_t each = chain.size() / m_loop.elementsInPass;
        for (std::size_t index = 0; index < chain.size(); ++index) {
            const Link first = chain[index % each];
            const Link twin = chain[index];
            const Step &step = m_steps[twin.place];
            if (!operation || reductionBy(step, twin.source) != operation || !areAlike(m_steps[first.place], step)
                || (isExtreme && step.meaning.type != start.meaning.type))
                return false;
            for (std::size_t source = 0; source < step.sources.size(); ++source)
                if (source != first.source
                    && !matchSource({first.place, source}, {twin.place, source == twin.source ? first.source : source},
                                    index / each))
                    return false;
        }
        const Value parts = addValue(m_program.values[total].kind, LaneForm::varying());
        m_loop.reductions.push_back({total, parts, *operation, isSignedInteger(start.meaning.type)});
        for (const Link &link : std::span(chain).first(each)) {
            m_twins.try_emplace(link.place, m_loop.elementsInPass, ptx::none);
            m_links[link.place] = {link.source, parts};
        }
        return true;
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
        for (std::size_t source = 0; source < dataSourcesOf(step); ++source)
            if (!matchSource({first, source}, {twin, source}, element))
                return false;
        return true;
    }

    bool matchSource(Link first, Link twin, std::size_t element)
    {
        const std::uint32_t writer = m_writers[first.place][first.source];
        const std::uint32_t other = m_writers[twin.place][twin.source];
        const Value value = m_steps[first.place].sources[first.source];
        const bool isInvariant = value == m_steps[twin.place].sources[twin.source] && !m_lastWriters.contains(value);
        return isInvariant || (writer != ptx::none && other != ptx::none && match(writer, other, element));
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
        const auto link = m_links.find(place);
        const bool isLink = link != m_links.end();
        for (std::size_t source = 0; source < dataSourcesOf(step); ++source) {
            if (isLink && source == link->second.first)
                step.sources[source] = link->second.second;
            else if (const std::uint32_t writer = m_writers[place][source]; writer != ptx::none)
                step.sources[source] = m_rows.at(writer);
        }
        for (Value &result : step.results)
            result = m_rows[place] =
                isLink ? link->second.second : addValue(m_program.values[result].kind, LaneForm::varying());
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
    std::map<std::uint32_t, std::pair<std::size_t, Value>> m_links; // of those: the source, and the parts it becomes
    Indices m_accesses; // that are twins
};

} // namespace

void addStreamLoops(Program &program)
{
    for (std::uint32_t index = 0; index < program.segments.size(); ++index) {
        Segment &segment = program.segments[index];
        if (!segment.isScalar || !segment.counted)
            continue;
        const bool mayFit = segment.steps.size() <= longestPass;
        if (std::optional<StreamLoop> loop = mayFit ? Reroller(program, index).run() : std::nullopt) {
            segment.streamLoop = static_cast<std::uint32_t>(program.streamLoops.size());
            program.streamLoops.push_back(*std::move(loop));
        } else {
            segment.counted.reset();
        }
    }
}

} // namespace kernelpad::cpu::native
