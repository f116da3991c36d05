// Idle lanes cost vector code as much as busy ones, so a loop that few lanes are left in has a scalar copy.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <map>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostCopiedSteps = 2'000; // in all
constexpr std::int64_t nearestChunks = 64; // in bytes

// Roughly, in the processor's instructions. A scalar one counts more, since it waits for the one before.
struct Costs {
    unsigned vector = 0;
    unsigned scalar = 0;
};

Costs costsOf(const Program &program, const Segment &segment, const Step &step)
{
    using enum Operation;
    const unsigned eights = program.lanes / 8;
    const auto isVarying = [&](Value value) { return program.values[value].form.isVarying(); };
    const auto isWide = [&](Value value) { return program.values[value].kind == RowKind::Wide; };
    const bool varies = std::ranges::any_of(step.results, isVarying) || std::ranges::any_of(step.sources, isVarying);
    switch (step.operation()) {
    case Load:
    case Store: {
        const auto mode = std::bit_cast<AccessMode>(step.instruction->mode);
        const LaneForm form = addressForm(program, step);
        const bool isDense = mode.space != Space::Local && (form.stride == 0 || form.stride == mode.width());
        return {8 + eights * (form.isVarying() ? 12 + 20 * mode.count : isDense ? 2 : 15 * mode.count), 6};
    }
    case Unknown: return {200, 150};
    case Branch: return {8, varies ? 12U : 8U};
    case Exp2: return {varies ? 30 * eights : 60, 60};
    case Divide:
    case Remainder: return {varies ? 50 * eights : 40, 40};
    default: break;
    }
    if (!varies || step.results.empty() || step.meaning.type == ValueType::Pred)
        return {2, 2};
    const unsigned vectors = eights * (std::ranges::any_of(step.sources, isWide) || isWide(step.results[0]) ? 2 : 1);
    const bool blends = segment.kept.contains(step.results[0]) || isComparison(step.operation());
    return {vectors * (blends ? 3 : 1), step.isFloating() ? 4U : 2U};
}

bool needsOtherLanes(const Step &step)
{
    using enum Operation;
    const Operation operation = step.operation();
    return isShuffle(operation) || operation == Collective || operation == WholeWarp || operation == Barrier
        || operation == Call || operation == Exit || operation == Interpreted;
}

bool isUnseenByOtherLanes(const Step &step)
{
    using enum Operation;
    const Operation operation = step.operation();
    return step.isLanewise || operation == Load || operation == Jump || operation == Branch
        || (operation == Store && std::bit_cast<AccessMode>(step.instruction->mode).space == Space::Local);
}

// The segments from `head` to `latch`.
class LoopCopier {
public:
    LoopCopier(Program &program, std::span<const Indices> live, std::uint32_t head, std::uint32_t latch)
        : m_program(program)
        , m_live(live)
        , m_latch(latch)
        , m_loop{.head = head, .start = static_cast<std::uint32_t>(program.segments.size())}
    {
    }

    // Takes its steps from `room`.
    void copyIfWorthwhile(std::size_t &room)
    {
        const Segment &head = m_program.segments[m_loop.head];
        const bool mayHaveWaiters = !head.waiting.empty() && *head.waiting.begin() <= m_latch;
        if (head.scalarLoop != ptx::none || mayHaveWaiters || !survey(room))
            return;
        if (m_latch == m_loop.head)
            considerChunks();
        if (head.isWhole && m_loop.mostChunks == 0)
            return;
        const bool mayTakeTurns = mayLeaveApart();
        if (mayTakeTurns && m_latch == m_loop.head)
            m_loop.expected = expectedInRetryLoop(m_program, m_latch, m_live[m_latch]);
        // A retry loop's first pass is left to the handler, which notices a spin.
        const unsigned mostLanes = isRetryLoop() || head.isWhole ? 0
            : mayTakeTurns && (m_isUnseen || onlyFills())        ? warpSize
                                                                 : 1;
        m_loop.mostLanes = std::min(m_costs.vector / m_costs.scalar, mostLanes);
        if (m_loop.mostLanes == 0 && !isRetryLoop() && m_loop.mostChunks == 0)
            return;
        room -= m_steps;
        m_loop.places = head.waiting;
        m_loop.places.insert(m_exits.begin(), m_exits.end());
        m_program.segments[m_loop.head].scalarLoop = static_cast<std::uint32_t>(m_program.scalarLoops.size());
        for (std::uint32_t index = m_loop.head; index <= m_latch; ++index)
            addCopyOf(index);
        for (const std::uint32_t exit : m_exits)
            addWayTo(exit);
        m_program.scalarLoops.push_back(std::move(m_loop));
    }

private:
    bool isRetryLoop() const { return m_loop.expected != ptx::none; }

    bool survey(std::size_t room)
    {
        for (std::uint32_t index = m_loop.head; index <= m_latch; ++index) {
            const Segment &segment = m_program.segments[index];
            if ((m_steps += segment.steps.size()) > room || std::ranges::any_of(segment.steps, needsOtherLanes))
                return false;
            for (const std::uint32_t next : segment.successors) {
                if (next < m_loop.head)
                    return false;
                if (next > m_latch)
                    m_exits.insert(next);
            }
            for (const Step &step : segment.steps) {
                const Costs costs = costsOf(m_program, segment, step);
                m_costs = {m_costs.vector + costs.vector, m_costs.scalar + costs.scalar};
                m_isUnseen &= isUnseenByOtherLanes(step);
                m_written.insert(step.results.begin(), step.results.end());
            }
        }
        return !m_exits.empty();
    }

    // Lanes that each work through a chunk of their own touch 32 cache lines with every access, and often the same few
    // sets of the cache. Costs count scalar code as if it had branches and waited for each result, which this does not.
    void considerChunks()
    {
        Segment &head = m_program.segments[m_latch];
        const auto storesApart = [&](const Step &step) {
            if (step.operation() != Operation::Store || step.accessMode().space == Space::Local)
                return false;
            const LaneForm form = addressForm(m_program, step);
            return form.isVarying() || std::abs(form.stride) >= nearestChunks;
        };
        const auto fitsOneRun = [&](Value value) {
            const LaneForm form = m_program.values[value].form;
            return !m_written.contains(value) || form.isVarying() || form.runLength == warpSize;
        };
        const unsigned mostChunks = 2 * m_costs.vector / m_costs.scalar;
        if (mostChunks != 0 && std::ranges::any_of(head.steps, storesApart)
            && std::ranges::all_of(m_live[*m_exits.begin()], fitsOneRun))
            head.counted = findCountedLoop(m_program, m_latch, m_live[m_latch]);
        m_loop.mostChunks = head.counted ? mostChunks : 0;
    }

    // It loads nothing and stores the same value everywhere, as a sieve does.
    bool onlyFills() const
    {
        std::optional<std::pair<Value, unsigned>> stored; // and its width
        for (std::uint32_t index = m_loop.head; index <= m_latch; ++index) {
            for (const Step &step : m_program.segments[index].steps) {
                if (step.operation() != Operation::Load && isUnseenByOtherLanes(step))
                    continue;
                if (step.operation() != Operation::Store || step.update || step.accessMode().count != 1)
                    return false;
                const std::pair own(step.sources[0], step.accessMode().width());
                if (m_written.contains(own.first) || !m_program.values[own.first].form.isUniform()
                    || std::exchange(stored, own).value_or(own) != own)
                    return false;
            }
        }
        return true;
    }

    bool mayLeaveApart() const
    {
        for (auto exit = m_exits.begin(); exit != m_exits.end(); ++exit) {
            // A result that is not varying has no room for one lane's value beside the others'.
            for (const Value value : m_live[*exit])
                if (m_written.contains(value) && !m_program.values[value].form.isVarying())
                    return false;
            // Another block may change a flag between two turns, so even a uniform branch may part the lanes.
            if (!std::ranges::includes(m_program.segments[*exit].waiting,
                                       std::ranges::subrange(exit + 1, m_exits.end())))
                return false;
        }
        return true;
    }

    Value copyOf(Value original)
    {
        ValueInfo value = m_program.values[original];
        const bool isWritten = m_written.contains(original);
        if (value.form.isUniform() && !isWritten)
            return original;
        const auto [found, isNew] = m_copies.try_emplace(original, m_program.values.size());
        if (isNew) {
            value.form = {};
            value.original = original;
            m_program.values.push_back(value);
            if (value.bank == Bank::Warp || m_live[m_loop.head].contains(original))
                m_loop.inputs.push_back(found->second);
            if (value.bank == Bank::Frame && isWritten)
                m_loop.changed.push_back(found->second);
        }
        return found->second;
    }

    void addCopyOf(std::uint32_t index)
    {
        const Segment &original = m_program.segments[index];
        Segment copy{.steps = original.steps,
                     .successors = original.successors,
                     .function = original.function,
                     .isScalar = true};
        for (Step &step : copy.steps) {
            for (Values *values : {&step.results, &step.sources})
                for (Value &value : *values)
                    value = copyOf(value);
            if (step.isSwap && isRetryLoop())
                step.meaning.operation = Operation::Store;
        }
        for (std::uint32_t &next : copy.successors) {
            if (next > m_latch)
                next = m_latch + 1 + static_cast<std::uint32_t>(m_exits.index_of(m_exits.find(next)));
            next += m_loop.start - m_loop.head;
        }
        m_program.segments.push_back(std::move(copy));
    }

    void addWayTo(std::uint32_t exit)
    {
        Step step{.meaning = {.operation = Operation::LeaveLoop}, .instruction = m_program.segments[exit].start()};
        for (const Value value : m_loop.changed) {
            const Value original = m_program.values[value].original;
            if (!m_live[exit].contains(original))
                continue;
            step.sources.push_back(value);
            if (const ValueInfo info = m_program.values[original]; m_loop.mostChunks != 0 && !info.form.isVarying()) {
                m_loop.snapshots.push_back({original, static_cast<Value>(m_program.values.size())});
                m_program.values.push_back({.kind = info.kind, .bank = Bank::Frame, .form = info.form});
            }
        }
        m_program.segments.push_back({.steps = {step},
                                      .function = m_program.segments[exit].function,
                                      .isScalar = true,
                                      .scalarLoop = m_program.segments[m_loop.head].scalarLoop,
                                      .loopExit = exit});
    }

    Program &m_program;
    std::span<const Indices> m_live;
    std::uint32_t m_latch;
    ScalarLoop m_loop;
    Costs m_costs;
    std::size_t m_steps = 0;
    bool m_isUnseen = true;
    Indices m_exits;
    Indices m_written;
    std::map<Value, Value> m_copies;
};

} // namespace

// By their latches, inner loops come first.
void addScalarLoops(Program &program, std::span<const Indices> live)
{
    if (program.lanes == 1)
        return;
    std::size_t room = mostCopiedSteps;
    for (std::uint32_t latch = 0; latch < live.size(); ++latch)
        for (const std::uint32_t head : std::vector(program.segments[latch].successors))
            if (head <= latch)
                LoopCopier(program, live, head, latch).copyIfWorthwhile(room);
}

} // namespace kernelpad::cpu::native
