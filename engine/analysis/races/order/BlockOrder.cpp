#include "engine/analysis/races/order/BlockOrder.h"

#include <utility>

namespace kernelpad::analysis {

void BlockOrder::begin(std::uint64_t block, GridOrder &grid)
{
    m_grid = &grid;
    m_format = &grid.format();
    m_cluster = &grid.clusterOf(block);
    m_trace = &grid.beginBlock(block);
    m_block = block;
    m_now = 1;
    m_floor = 0;
    m_hasFinerOrder = false;
    m_common = {};
    const std::uint32_t threads = grid.threadsPerBlock();
    m_warps.assign((threads + warpSize - 1) / warpSize, {.live = cpu::allLanes});
    m_warps.back().live >>= m_warps.size() * warpSize - threads;
    for (const unsigned barrier : eachLane(std::exchange(m_pendingBarriers, 0)))
        m_barriers[barrier] = {};
    if (!m_releases.empty())
        m_releases = {};
    if (!m_mbarriers.empty())
        m_mbarriers = {};
}

LaneMask BlockOrder::unorderedFinely(Record laneZero, LaneMask lanes, Record current) const
{
    const Time time = m_format->time(laneZero);
    const Warp &warp = m_warps[m_format->warp(current)];
    const unsigned lane = RecordFormat::lane(current);
    if (m_format->distance(laneZero, current) <= Distance::SameWarp) {
        const bool isRead = !writes(RecordFormat::role(laneZero));
        if (time < warp.floor || (isRead && time < warp.metAt))
            return 0;
        for (const unsigned other : eachLane(isRead && !warp.metInPart.empty() ? lanes : 0))
            lanes &= ~(LaneMask{time < warp.metInPart[lane][other]} << other);
    }
    // Once a block's clock has overflowed, its accesses count as ordered.
    if (time == m_format->lastTime())
        return 0;
    lanes = unknownTo(m_common, laneZero, lanes);
    return warp.views.empty() ? lanes : unknownTo(warp.views[lane], laneZero, lanes);
}

LaneMask BlockOrder::unknownTo(const View &view, Record laneZero, LaneMask lanes) const
{
    lanes &= ~m_grid->covered(view.known, laneZero, lanes);
    return lanes & ~m_grid->covered(view.polled, laneZero, lanes);
}

bool BlockOrder::isKnownToAll(Record laneZero, LaneMask lanes) const
{
    return !isPending(RecordFormat::role(laneZero))
        && ((m_format->block(laneZero) == m_block && m_format->time(laneZero) < m_floor)
            || unknownTo(m_common, laneZero, lanes) == 0);
}

bool BlockOrder::isKnownToWarp(Record laneZero, LaneMask lanes, Record current) const
{
    return isKnownToAll(laneZero, lanes)
        || (m_format->distance(laneZero, current) <= Distance::SameWarp && !isPending(RecordFormat::role(laneZero))
            && m_format->time(laneZero) < m_warps[m_format->warp(current)].floor);
}

Moment BlockOrder::moment(unsigned warp, LaneMask lanes) const
{
    Moment moment{m_format->pack(Role::Write, 0, m_block, warp * warpSize, m_now),
                  m_floor,
                  m_warps[warp].floor,
                  {m_common.known, m_common.polled}};
    const std::vector<View> &views = m_warps[warp].views;
    for (const unsigned lane : eachLane(views.empty() ? 0 : lanes)) {
        join(moment.clocks[2], views[lane].known);
        join(moment.clocks[3], views[lane].polled);
    }
    return moment;
}

bool BlockOrder::endsAfter(Record access) const
{
    const Record laneZero = RecordFormat::withRole(RecordFormat::inLaneZero(access), Role::Read);
    const auto knowsIt = [&](const View &view) {
        return unknownTo(view, laneZero, laneBit(RecordFormat::lane(access))) == 0;
    };
    return knowsIt(m_common) || m_format->time(access) == m_format->lastTime()
        || std::ranges::any_of(
               m_warps, [&](const Warp &warp) { return warp.live != 0 || std::ranges::any_of(warp.views, knowsIt); });
}

Time BlockOrder::tick()
{
    m_hasFinerOrder = true;
    return step();
}

void BlockOrder::joinPolls(View &view, const View &other) const
{
    join(view.polled, other.polled);
    join(view.acquired, other.acquired);
    for (unsigned level = 0; level < scopeCount; ++level)
        join(view.unacquired[level], other.unacquired[level]);
}

void BlockOrder::join(View &view, const View &other) const
{
    join(view.known, other.known);
    joinPolls(view, other);
    for (unsigned level = 0; level < scopeCount; ++level)
        join(view.fenced[level], other.fenced[level]);
}

BlockOrder::View &BlockOrder::viewOf(unsigned warp, unsigned lane)
{
    m_hasFinerOrder = true;
    m_warps[warp].views.resize(warpSize);
    return m_warps[warp].views[lane];
}

BlockOrder::View BlockOrder::pooledView(unsigned warp, LaneMask lanes) const
{
    View pooled;
    const Warp &state = m_warps[warp];
    for (const unsigned lane : eachLane(state.views.empty() ? 0 : lanes))
        join(pooled, state.views[lane]);
    for (unsigned level = 0; level < state.fencedAt.size(); ++level) {
        LaneTimes times{};
        for (const unsigned lane : eachLane(lanes))
            times[lane] = state.fencedAt[level][lane];
        if (times != LaneTimes())
            pooled.fenced[level].join(Clock::ofWarp(m_block, warp, times));
    }
    return pooled;
}

Clock BlockOrder::ownAccesses(unsigned warp, LaneMask lanes, Clock::Layer layer)
{
    LaneTimes times;
    times.fill(m_warps[warp].floor);
    const Time time = tick();
    for (const unsigned lane : eachLane(lanes))
        times[lane] = time;
    return Clock::ofWarp(m_block, warp, times, layer);
}

Clock BlockOrder::knownToWarp(unsigned warp, bool withBlock) const
{
    const Warp &state = m_warps[warp];
    Clock clock;
    LaneTimes times;
    if (state.floor > m_floor) {
        times.fill(state.floor);
        clock = Clock::ofWarp(m_block, warp, times);
    }
    if (state.metAt > std::max(state.floor, m_floor)) {
        times.fill(state.metAt);
        clock.join(Clock::ofWarp(m_block, warp, times, Clock::Layer::Reads));
    }
    if (withBlock) {
        if (m_floor != 0)
            clock.join(Clock::ofBlock(m_block, m_floor));
        clock.join(m_common.known);
        clock.join(m_common.polled);
    }
    return clock;
}

BlockOrder::View BlockOrder::snapshot(unsigned warp, LaneMask lanes)
{
    View view = pooledView(warp, lanes);
    view.known.join(ownAccesses(warp, lanes));
    return view;
}

void BlockOrder::share(const View &view, unsigned warp, LaneMask lanes)
{
    for (const unsigned lane : eachLane(lanes))
        viewOf(warp, lane) = view;
    if (lanes == cpu::allLanes)
        m_warps[warp].fencedAt.clear();
}

void BlockOrder::reachBarrier(unsigned warp, unsigned barrier, bool waits)
{
    Barrier &state = m_barriers[barrier];
    m_pendingBarriers |= 1u << barrier;
    if (waits)
        state.waiting |= 1u << warp;
    else
        join(state.arrived, snapshot(warp, cpu::allLanes));
}

bool BlockOrder::releaseBarrier(unsigned barrier, bool isForAll)
{
    Barrier &state = m_barriers[barrier];
    m_pendingBarriers &= ~(1u << barrier);
    const std::uint32_t waiting = std::exchange(state.waiting, 0);
    bool holdsAll = !state.arrived.known;
    for (unsigned warp = 0; warp < m_warps.size(); ++warp)
        holdsAll &= hasLane(waiting, warp) || (isForAll && m_warps[warp].live == 0);
    if (holdsAll) {
        synchroniseBlock();
        return true;
    }
    View arrived = std::exchange(state.arrived, {});
    LaneMask fencedForBlock = 0;
    LaneMask fencedForDevice = 0;
    for (const unsigned warp : eachLane(waiting)) {
        join(arrived, snapshot(warp, cpu::allLanes));
        fencedForBlock |= m_warps[warp].fencedForBlock;
        fencedForDevice |= m_warps[warp].fencedForDevice;
    }
    for (const unsigned warp : eachLane(waiting)) {
        share(arrived, warp, cpu::allLanes);
        if (fencedForBlock != 0)
            markFenced(warp, cpu::allLanes, fencedForDevice != 0);
    }
    return false;
}

// Fences pass through a barrier too: it is usual for all threads to fence, reach a barrier, and let one set the flag.
void BlockOrder::synchroniseBlock()
{
    m_floor = tick();
    for (Signal &signal : m_trace->latestSignals)
        signal.nextFloor = std::min(signal.nextFloor, m_floor);
    LaneMask fencedForBlock = 0;
    LaneMask fencedForDevice = 0;
    for (unsigned warp = 0; warp < m_warps.size(); ++warp) {
        Warp &state = m_warps[warp];
        if (!state.views.empty())
            join(m_common, pooledView(warp, cpu::allLanes));
        state.views.clear();
        state.fencedAt.clear();
        state.hasUnsharedPolls = false;
        fencedForBlock |= state.fencedForBlock;
        fencedForDevice |= state.fencedForDevice;
    }
    for (unsigned warp = 0; fencedForBlock != 0 && warp < m_warps.size(); ++warp)
        markFenced(warp, cpu::allLanes, fencedForDevice != 0);
    m_hasFinerOrder = m_common.known || m_common.polled || m_now == m_format->lastTime();
}

void BlockOrder::synchroniseLanes(unsigned warp, LaneMask lanes)
{
    Warp &state = m_warps[warp];
    if ((state.live & ~lanes) != 0) {
        share(snapshot(warp, lanes), warp, lanes);
    } else {
        state.floor = tick();
        state.hasUnsharedPolls = false;
        if (!state.views.empty()
            && (!state.fencedAt.empty() || std::ranges::count(state.views, state.views[0]) != warpSize))
            share(pooledView(warp, cpu::allLanes), warp, cpu::allLanes);
    }
    if ((state.fencedForBlock & lanes) != 0)
        markFenced(warp, lanes, (state.fencedForDevice & lanes) != 0);
}

void BlockOrder::joinCollective(unsigned warp, LaneMask lanes)
{
    const Time time = tick();
    Warp &state = m_warps[warp];
    const bool holdsAll = (state.live & ~lanes) == 0;
    if (state.hasUnsharedPolls) {
        View pooled;
        for (const unsigned lane : eachLane(lanes))
            joinPolls(pooled, state.views[lane]);
        for (const unsigned lane : eachLane(lanes))
            joinPolls(state.views[lane], pooled);
        state.hasUnsharedPolls = !holdsAll;
    }
    if (holdsAll) {
        state.metAt = time;
        return;
    }
    state.metInPart.resize(warpSize);
    LaneTimes met{};
    for (const unsigned lane : eachLane(lanes)) {
        std::ranges::transform(met, state.metInPart[lane], met.begin(), std::ranges::max);
        met[lane] = time;
    }
    for (const unsigned lane : eachLane(lanes))
        state.metInPart[lane] = met;
}

} // namespace kernelpad::analysis
