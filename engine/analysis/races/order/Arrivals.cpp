// How mbarriers and a cluster's barrier order accesses.

#include "engine/analysis/races/order/BlockOrder.h"

namespace kernelpad::analysis {

Clock BlockOrder::handOver(unsigned warp, LaneMask lanes, bool releases, bool toOtherBlocks)
{
    const View view = pooledView(warp, lanes);
    Clock clock;
    if (releases) {
        clock = knownToWarp(warp, toOtherBlocks);
        clock.join(ownAccesses(warp, lanes));
        clock.join(view.known);
        clock.join(view.polled);
    } else {
        const unsigned level = toOtherBlocks ? levelOf(cpu::Scope::Cluster) : 0;
        const bool hasMet = m_warps[warp].metAt > m_warps[warp].floor;
        clock = ownAccesses(warp, hasMet ? cpu::allLanes : lanes, Clock::Layer::Reads);
        clock.join(Clock::ofBlock(m_block, m_floor, Clock::Layer::Reads));
        clock.join(view.fenced[level]);
        clock.join(m_common.fenced[level]);
    }
    if (toOtherBlocks)
        m_trace->exposedAt = m_now;
    return clock;
}

BlockOrder::Mbarrier &BlockOrder::mbarrierAt(DeviceAddress address)
{
    const auto number = static_cast<unsigned>(m_mbarriers.size() % (warpsPerBlock * warpSize));
    return m_mbarriers.try_emplace(address, number).first->second;
}

void BlockOrder::arrive(unsigned warp, unsigned lane, bool releases, BlockOrder &owner, DeviceAddress mbarrier)
{
    owner.mbarrierAt(mbarrier).arrived.join(handOver(warp, laneBit(lane), releases, &owner != this));
}

void BlockOrder::completePhase(DeviceAddress mbarrier)
{
    Mbarrier &state = mbarrierAt(mbarrier);
    state.completed = state.arrived;
}

Time BlockOrder::landCopies(DeviceAddress mbarrier)
{
    Mbarrier &state = mbarrierAt(mbarrier);
    const Time time = tick();
    m_trace->landings.emplace_back(time, state.number);
    m_grid->hasLandings = true;
    LaneTimes times{};
    times[state.number % warpSize] = tick();
    const Clock landed = Clock::ofWarp(m_block, state.number / warpSize, times, Clock::Layer::Copies);
    state.arrived.join(landed);
    state.completed.join(landed);
    return time;
}

void BlockOrder::passWait(unsigned warp, unsigned lane, DeviceAddress mbarrier)
{
    join(viewOf(warp, lane).known, mbarrierAt(mbarrier).completed);
}

void BlockOrder::reachClusterBarrier(unsigned warp, LaneMask lanes, bool releases)
{
    m_cluster->arrived.join(handOver(warp, lanes, releases, true));
}

void BlockOrder::passClusterBarrier(unsigned warp, LaneMask lanes)
{
    for (const unsigned lane : eachLane(lanes))
        join(viewOf(warp, lane).known, m_cluster->completed);
}

} // namespace kernelpad::analysis
