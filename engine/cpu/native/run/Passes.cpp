// After a pass through a CountedLoop, decides how to run the others: with the lanes in turn, or as a StreamLoop.

#include "engine/cpu/native/run/Rows.h"
#include "engine/cpu/native/run/Runner.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <ranges>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::int32_t passesAfterRefusal = 255;
constexpr std::int64_t fewestSteps = 200; // that repay a lane's turn
constexpr std::int64_t fewestElements = 96; // that repay the start of a StreamLoop
constexpr std::int64_t mostPasses = 1 << 28;
constexpr std::int64_t conflictingDistance = 512; // in bytes; a warp's lines then fill at most 8 sets of the cache

// Addresses in the host's memory.
struct Interval {
    std::int64_t start = std::numeric_limits<std::int64_t>::max();
    std::int64_t end = std::numeric_limits<std::int64_t>::min();

    Interval with(Interval other) const { return {std::min(start, other.start), std::max(end, other.end)}; }
    bool meets(Interval other) const { return start < other.end && other.start < end; }
};

// What the accesses to one chunk in each lane may touch in the rest of the loop.
struct Chunks {
    bool isWritten = false;
    Interval whole;
    std::array<Interval, warpSize> lanes;
};

// Where a group's pointer may still go, as far as its ArrayCache knows.
std::int64_t roomAfter(std::uintptr_t pointer, const AccessGroup &group, const ArrayCache &cache)
{
    const std::uint64_t span = (cache.places - 1) * (group.keyIsIndex ? group.mode.scale : group.mode.width());
    const bool mayWrap = group.mode.form != AddressForm::Row && !group.keyIsIndex && span >= 1U << 31;
    return cache.places == 0 || mayWrap || pointer - cache.data > span
        ? 0
        : static_cast<std::int64_t>(cache.data + span - pointer);
}

// Unless the two lie apart altogether, each lane's part of both must lie above the last lane's, or each below.
bool areApart(const Chunks &first, const Chunks &second, LaneMask lanes)
{
    if (!first.whole.meets(second.whole))
        return true;
    bool ascends = true;
    bool descends = true;
    Interval last;
    for (const unsigned lane : eachLane(lanes)) {
        const Interval own = first.lanes[lane].with(second.lanes[lane]);
        ascends &= last.end <= own.start;
        descends &= own.end <= last.start;
        last = own;
    }
    return ascends || descends;
}

} // namespace

std::uint64_t Runner::cellIn(WarpState &state, Value value, unsigned lane) const
{
    return cellOf(m_program.values[value], at(m_program.values[value].home, state), lane);
}

// Nothing if it is in doubt, as where a comparand wraps.
std::optional<std::int64_t> Runner::passesLeft(WarpState &state, const CountedLoop &loop, unsigned lane) const
{
    // At the top of 64 bits, a number wraps as its type does. With its sign inverted, it compares as an unsigned one.
    const int shift = 64 - 8 * static_cast<int>(bytesOf(loop.comparison.type));
    std::array<std::uint64_t, 2> starts{};
    for (const std::size_t side : {0U, 1U}) {
        starts[side] = loop.comparands[side].offset;
        for (const auto &[value, factor] : loop.comparands[side].terms)
            starts[side] += cellIn(state, value, lane) * factor;
    }
    const auto comparandIn = [&](std::size_t side, std::int64_t pass) {
        const std::uint64_t sign = std::uint64_t{isSignedInteger(loop.comparison.type)} << 63;
        return ((starts[side] + pass * loop.comparands[side].advance) << shift) ^ sign;
    };
    const bool isEquality = loop.comparison.operation == Operation::Equal;
    const auto exitsIn = [&](std::int64_t pass) {
        const std::pair both(comparandIn(0, pass), comparandIn(1, pass));
        return (isEquality ? both.first == both.second : both.first < both.second) == loop.exitsIfHolds;
    };
    if (exitsIn(0))
        return 1;
    const std::int64_t gap = static_cast<std::int64_t>((starts[1] - starts[0]) << shift) >> shift;
    if (gap == std::numeric_limits<std::int64_t>::min())
        return std::nullopt;
    const std::int64_t meeting = gap / (loop.comparands[0].advance - loop.comparands[1].advance);
    if (meeting < 0 || meeting > mostPasses)
        return std::nullopt;
    const std::int64_t last = exitsIn(meeting) ? meeting : meeting + 1;
    for (const std::size_t side : {0U, 1U}) {
        const std::int64_t change = last * loop.comparands[side].advance;
        const bool wraps = (comparandIn(side, last) < comparandIn(side, 0)) != (change < 0);
        if (std::abs(change) >= 1 << 30 || (wraps && !isEquality))
            return std::nullopt;
    }
    return exitsIn(last) && !exitsIn(last - 1) ? std::optional(last + 1) : std::nullopt;
}

bool Runner::areChunksApart(WarpState &state, LaneMask active, const Segment &loop) const
{
    const unsigned mostChunks = m_program.scalarLoops[loop.scalarLoop].mostChunks;
    const auto count = static_cast<unsigned>(std::popcount(active));
    if (count > 2 * mostChunks)
        return false;
    // Where the lanes leave together, they have as many passes left.
    const auto isUniform = [&](Value value) { return m_program.values[value].form.isUniform(); };
    const bool leaveTogether = std::ranges::all_of(loop.steps.back().sources, isUniform);
    std::array<std::int64_t, warpSize> passes{};
    for (const unsigned lane : eachLane(active)) {
        const bool isKnown = leaveTogether && lane != firstLane(active);
        const std::optional<std::int64_t> left =
            isKnown ? passes[firstLane(active)] : passesLeft(state, *loop.counted, lane);
        if (!left || (lane == firstLane(active) && *left * std::ssize(loop.steps) < fewestSteps))
            return false;
        passes[lane] = *left;
    }

    boost::container::small_vector<Chunks, 4> all;
    bool conflicts = false;
    for (const Step &step : loop.steps) {
        if (step.operation() != Operation::Locate || m_program.groups[step.group].mode.space == Space::Local)
            continue;
        const AccessGroup &group = m_program.groups[step.group];
        const auto *pointers = reinterpret_cast<const std::int64_t *>(at(m_program.values[group.pointer].home, state));
        const auto *offsets = reinterpret_cast<const std::uint32_t *>(at(m_program.values[group.offsets].home, state));
        if (pointers[0] == 0)
            return false;
        const auto bytesOfLane = [&, scale = std::int64_t{group.offsetScale()}, form = group.form](unsigned lane) {
            const std::int64_t next = group.advance
                + (form.isVarying() ? pointers[0] + offsets[lane] * scale
                                    : pointers[lane >> std::countr_zero(form.runLength)]
                           + (lane & (form.runLength - 1)) * form.stride);
            const std::int64_t last = next + (passes[lane] - 1) * group.advance;
            return Interval{std::min(next, last) + group.lowest,
                            std::max(next, last) + group.highest + group.mode.width()};
        };
        const Interval first = bytesOfLane(firstLane(active));
        const std::int64_t distance = bytesOfLane(std::bit_width(active) - 1).start - first.start;
        conflicts |= distance != 0 && distance % conflictingDistance == 0;

        const auto isSame = [&](const Chunks &known) { return known.lanes[firstLane(active)].meets(first); };
        const auto known = std::ranges::find_if(all, isSame);
        Chunks &chunks = known == all.end() ? all.emplace_back() : *known;
        chunks.isWritten |= group.isWritten;
        for (const unsigned lane : eachLane(active)) {
            chunks.lanes[lane] = chunks.lanes[lane].with(bytesOfLane(lane));
            chunks.whole = chunks.whole.with(chunks.lanes[lane]);
        }
    }
    for (const Chunks &written : all | std::views::filter(&Chunks::isWritten))
        if (!std::ranges::all_of(all, [&](const Chunks &other) { return areApart(written, other, active); }))
            return false;
    return conflicts || count <= mostChunks;
}

// Sets the streams' pointers. The loop's last pass is left to it, so that it gives all its results.
std::int64_t Runner::findRounds(WarpState &state, const StreamLoop &loop, std::int64_t passes)
{
    const std::vector<Step> &steps = m_program.segments[loop.loop].steps;
    std::int64_t streamed = passes - 1;
    boost::container::small_vector<std::int64_t, 4> starts;
    for (const StreamLoop::Stream &stream : loop.streams) {
        const AccessGroup *last = nullptr;
        std::int64_t origin = 0; // of the offsets of that group's accesses, in the next pass
        std::int64_t expected = 0;
        for (const std::uint32_t place : stream.steps) {
            const AccessGroup &group = m_program.groups[steps[place].group];
            if (&group != last) {
                const auto pointer =
                    *reinterpret_cast<const std::int64_t *>(at(m_program.values[group.pointer].home, state));
                const auto &cache = *reinterpret_cast<const ArrayCache *>(at(group.cache, state));
                if (const std::int64_t room = roomAfter(pointer, group, cache); room < streamed * group.advance)
                    streamed = room / group.advance;
                origin = pointer - group.offset + group.advance;
            }
            const std::int64_t next = origin + steps[place].instruction->offset;
            if (!std::exchange(last, &group))
                starts.push_back(next);
            else if (next != expected)
                return 0;
            expected = next + group.mode.elementBytes();
        }
        std::memcpy(at(m_program.values[m_program.groups[stream.group].pointer].home, state), &starts.back(),
                    sizeof(void *));
    }

    const auto advanceOf = [&](std::size_t stream) { return steps[loop.streams[stream].steps[0]].advance; };
    const auto bytesOf = [&](std::size_t stream) {
        return Interval{starts[stream], starts[stream] + streamed * advanceOf(stream)};
    };
    for (const std::uint32_t index : loop.fixedGroups) {
        const AccessGroup &group = m_program.groups[index];
        const auto pointer = static_cast<std::int64_t>(cellIn(state, group.pointer, 0));
        const Interval stored{pointer + group.lowest, pointer + group.highest + group.mode.width()};
        for (std::size_t stream = 0; stream < starts.size(); ++stream)
            if (pointer == 0 || stored.meets(bytesOf(stream)))
                return 0;
    }

    // Two streams may be the same one, if every element has its two accesses in the same order.
    for (std::size_t later = 0; later < starts.size(); ++later) {
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            const auto isWritten = [&](std::size_t stream) {
                return m_program.groups[loop.streams[stream].group].isWritten;
            };
            if ((isWritten(earlier) || isWritten(later)) && bytesOf(earlier).meets(bytesOf(later))
                && (starts[earlier] != starts[later] || advanceOf(earlier) != advanceOf(later)
                    || !std::ranges::equal(loop.streams[earlier].steps, loop.streams[later].steps, std::less())))
                return 0;
        }
    }
    return streamed * loop.elementsInPass / loop.body.streamLanes;
}

void Runner::startStream(WarpState &state, const Segment &segment)
{
    const StreamLoop &loop = m_program.streamLoops[segment.streamLoop];
    const std::int64_t passesInRound = loop.body.streamLanes / loop.elementsInPass;
    const std::int64_t passes = passesLeft(state, *segment.counted, 0).value_or(0);
    const std::int64_t rounds = passes * loop.elementsInPass >= fewestElements ? findRounds(state, loop, passes) : 0;
    const std::int64_t streamed = rounds * passesInRound;
    counterAt(m_program.values[loop.rounds].home, state) = static_cast<std::int32_t>(rounds);
    counterAt(segment.counted->delay, state) = rounds == 0
        ? passesAfterRefusal
        : static_cast<std::int32_t>(std::min<std::int64_t>(passes - streamed - 1, passesAfterRefusal));
    for (const auto &[counter, advance] : segment.counted->counters) {
        const std::uint64_t cell = cellIn(state, counter, 0) + streamed * advance;
        std::memcpy(at(m_program.values[counter].home, state), &cell, m_program.values[counter].cellBytes());
    }
    for (const StreamLoop::Reduction &reduction : loop.reductions) {
        const ValueInfo &parts = m_program.values[reduction.parts];
        const std::uint64_t total = cellIn(state, reduction.total, 0);
        const bool mayRepeat = reduction.operation != Operation::Add && reduction.operation != Operation::Xor;
        for (std::size_t lane = 0; lane < loop.body.streamLanes; ++lane) {
            const std::uint64_t cell = lane == 0 || mayRepeat ? total : 0;
            std::memcpy(at(parts.home, state) + lane * parts.cellBytes(), &cell, parts.cellBytes());
        }
    }
}

void Runner::testChunks(WarpState &state, LaneMask active, const Segment &segment)
{
    counterAt(segment.counted->delay, state) = areChunksApart(state, active, segment) ? 0 : passesAfterRefusal;
}

bool testChunks(Runner &runner, WarpState &state, LaneMask active, const Call &call)
{
    runner.testChunks(state, active, *call.segment);
    return false;
}

bool startStream(Runner &runner, WarpState &state, LaneMask, const Call &call)
{
    runner.startStream(state, *call.segment);
    return false;
}

} // namespace kernelpad::cpu::native
