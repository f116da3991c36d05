#include "engine/analysis/races/order/GridOrder.h"

namespace kernelpad::analysis {

GridOrder::GridOrder(const LaunchShape &shape, Dim3 cluster)
    : m_format(shape)
    , m_threadsPerBlock(static_cast<std::uint32_t>(shape.block.volume()))
    , m_clusters{shape.grid, cluster}
{
}

cpu::Scope GridOrder::scopeOf(Record a, Record b) const
{
    if (m_format.distance(a, b) != Distance::OtherBlock)
        return cpu::Scope::Block;
    return hasClusters() && m_clusters.firstTurnOf(m_format.block(a)) == m_clusters.firstTurnOf(m_format.block(b))
        ? cpu::Scope::Cluster
        : cpu::Scope::Device;
}

ClusterOrder &GridOrder::clusterOf(std::uint64_t block)
{
    return m_runningClusters[hasClusters() ? m_clusters.firstTurnOf(block) : block];
}

// A block counts as running for as long as its cluster does.
void GridOrder::endBlock(std::uint64_t block)
{
    ClusterOrder &cluster = clusterOf(block);
    if (!hasClusters()) {
        dropTrace(block, cluster.releasedToDevice);
        m_runningClusters.erase(block);
        return;
    }
    cluster.endedBlocks.push_back(block);
    if (cluster.endedBlocks.size() < m_clusters.size())
        return;
    for (const std::uint64_t ended : cluster.endedBlocks)
        dropTrace(ended, cluster.releasedToDevice);
    m_runningClusters.erase(m_clusters.firstTurnOf(block));
}

void GridOrder::dropTrace(std::uint64_t block, bool isExposed)
{
    BlockTrace &trace = m_traces.at(block);
    trace.isRunning = false;
    if (isExposed) {
        std::erase_if(trace.proxyFences, [](const ProxyFence &fence) { return !fence.coversGlobal; });
        trace.proxyFences.shrink_to_fit();
        trace.landings = std::vector<std::pair<Time, unsigned>>();
    } else if (const Signal &latest = trace.latestSignals.back();
               latest.record != 0 && (hasObservers || latest.isStore)) {
        trace = {.isRunning = false, .latestSignals = trace.latestSignals};
    } else {
        m_traces.erase(block);
    }
}

const BlockTrace *GridOrder::traceOf(std::uint64_t block) const
{
    const auto found = m_traces.find(block);
    return found == m_traces.end() ? nullptr : &found->second;
}

bool GridOrder::isSealed(Record access) const
{
    const BlockTrace *trace = traceOf(m_format.block(access));
    return !trace || (!trace->isRunning && m_format.time(access) >= trace->exposedAt);
}

LaneMask GridOrder::coveredBy(const Clock &clock, Record laneZero, LaneMask lanes) const
{
    const std::uint64_t block = m_format.block(laneZero);
    const unsigned warp = m_format.warp(laneZero);
    const Time time = m_format.time(laneZero);
    const LaneMask known = clock.covers(block, warp, lanes, time, Clock::Layer::All);
    if (known == lanes)
        return lanes;
    if (const BlockTrace *trace = hasLandings ? traceOf(block) : nullptr) {
        const auto landing = std::ranges::lower_bound(trace->landings, std::pair(time, 0U));
        if (landing != trace->landings.end() && landing->first == time
            && time < clock.timeOf(block, landing->second, Clock::Layer::Copies))
            return lanes;
    }
    return writes(RecordFormat::role(laneZero))
        ? known
        : known | clock.covers(block, warp, lanes & ~known, time, Clock::Layer::Reads);
}

LaneMask GridOrder::covered(const Moment &moment, Record laneZero, LaneMask lanes) const
{
    const Distance distance = m_format.distance(laneZero, moment.laneZero);
    if (distance != Distance::OtherBlock
        && m_format.time(laneZero) < std::max(moment.floor, distance == Distance::SameThread ? moment.warpFloor : 0))
        return lanes;
    LaneMask rest = lanes;
    for (const Clock &clock : moment.clocks)
        rest &= ~covered(clock, laneZero, rest);
    return lanes & ~rest;
}

} // namespace kernelpad::analysis
