// The blocks of a cluster run on one core. They reach each other's shared memory, and have one barrier.

#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/SharedMargin.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelpad::cpu {
namespace {

std::uint64_t flatIndexIn(Dim3 size, Dim3 position)
{
    return (std::uint64_t{position.z} * size.y + position.y) * size.x + position.x;
}

} // namespace

std::uint64_t ClusterLayout::blockAt(std::uint64_t turn) const
{
    const Dim3 outer = positionIn(clusters(), turn / size());
    const Dim3 inner = positionIn(cluster, turn % size());
    return flatIndexIn(grid,
                       {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y, outer.z * cluster.z + inner.z});
}

std::uint64_t ClusterLayout::firstTurnOf(std::uint64_t block) const
{
    return flatIndexIn(clusters(), clusterAt(positionIn(grid, block))) * size();
}

BlockRange ClusterLayout::turnsOf(BlockRange blocks) const
{
    if (blocks.count <= 1)
        return {firstTurnOf(blocks.first), blocks.count * size()};
    // Each run of this length has the same blocks in both orders.
    const std::uint64_t run = cluster.z > 1 ? std::uint64_t{grid.x} * grid.y * cluster.z
        : cluster.y > 1                     ? std::uint64_t{grid.x} * cluster.y
                                            : cluster.x;
    const std::uint64_t first = blocks.first / run * run;
    return {first, alignedUp(blocks.first + blocks.count, run) - first};
}

// After a block's own variables come those of each rank in turn, and of ranks that the cluster does not have.
void Grid::addPeerVariables()
{
    const std::size_t count = m_sharedVariables.size();
    const std::size_t ranks = std::min<std::size_t>(mostBlocksInCluster + 1, (addresses::sharedSlots - 1) / count - 1);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
        for (Region variable : m_sharedVariables) {
            variable.address += (rank + 1) * count << addresses::sharedSlotBits;
            variable.peer = static_cast<std::uint8_t>(rank);
            m_peerVariables.push_back(std::move(variable));
        }
    }
}

std::uint32_t Block::addressInRank(std::uint32_t address, std::uint32_t rank) const
{
    const Grid &grid = m_core.grid();
    const auto count = static_cast<std::uint32_t>(grid.sharedVariables().size());
    const std::uint32_t slot = address >> addresses::sharedSlotBits;
    if (slot >= m_sharedExtents.size() - 1 || grid.peerVariables().empty())
        return address;
    const auto ranks = static_cast<std::uint32_t>(grid.peerVariables().size() / count);
    const std::uint32_t wanted = slot % count + (rank == m_rank ? 0 : std::min(rank + 1, ranks) * count);
    return address + ((wanted - slot) << addresses::sharedSlotBits);
}

std::uint32_t Block::rankAt(std::uint32_t address) const
{
    const Region *region = m_warps.front().sharedExtentAt(address).region;
    return region && region->peer ? *region->peer : m_rank;
}

void Block::joinCluster(std::shared_ptr<Cluster> cluster, unsigned rank)
{
    m_cluster = std::move(cluster);
    m_rank = rank;
    m_clusterWaiters = 0;
    for (Warp &warp : m_warps)
        warp.clusterArrivals = 0;
    for (unsigned other = 0; other < m_cluster->blocks.size(); ++other)
        connect(other, m_cluster->blocks[other]);
}

void Block::leaveCluster(bool isFinished)
{
    if (!m_cluster)
        return;
    m_cluster->blocks[m_rank] = nullptr;
    for (Block *peer : m_cluster->blocks) {
        if (!peer)
            continue;
        peer->connect(m_rank, nullptr);
        peer->m_isAbandoned |= !isFinished;
    }
    m_cluster.reset();
}

void Block::connect(unsigned rank, const Block *peer)
{
    const std::size_t count = m_core.grid().sharedVariables().size();
    for (Extent &extent : std::span(m_sharedExtents).subspan((rank + 1) * count, count)) {
        extent.data = peer ? peer->m_shared.data() + sharedMarginBytes + extent.region->sharedOffset : nullptr;
        extent.readable = extent.writable = peer ? extent.region->size : 0;
    }
}

void Block::arriveInCluster(Warp &warp, bool exits, bool releases)
{
    Cluster &cluster = *m_cluster;
    cluster.awaitedThreads -= std::popcount(warp.active & ~warp.clusterArrivals);
    cluster.liveThreads -= exits ? std::popcount(warp.active) : 0;
    warp.clusterArrivals |= warp.active;
    for (Observer *observer : warp.observers())
        observer->clusterBarrierReached(WarpView(warp), releases);
    if (cluster.awaitedThreads != 0 || cluster.liveThreads == 0)
        return;

    cluster.awaitedThreads = cluster.liveThreads;
    for (Block *block : cluster.blocks) {
        if (!block)
            continue;
        block->m_readyWarps |= std::exchange(block->m_clusterWaiters, 0);
        for (Warp &each : block->m_warps)
            each.clusterArrivals = 0;
    }
    noteProgress();
    for (Observer *observer : warp.observers())
        observer->clusterBarrierCompleted(BlockView(*this));
}

void Block::waitInCluster(const Warp &warp)
{
    if ((warp.clusterArrivals & warp.live()) == 0)
        return;
    m_clusterWaiters |= 1U << warp.index();
    suspend(warp);
}

bool Block::waitsForRunningPeer() const
{
    return m_clusterWaiters != 0
        && std::ranges::any_of(m_cluster->blocks, [](const Block *peer) { return peer && peer->m_readyWarps != 0; });
}

void Core::startCluster()
{
    const ClusterLayout &layout = m_grid.clusters();
    const auto threads = static_cast<int>(layout.size() * m_grid.launch().shape.block.volume());
    const auto cluster = std::make_shared<Cluster>(Cluster{.liveThreads = threads, .awaitedThreads = threads});
    for (unsigned rank = 0; rank < layout.size(); ++rank)
        cluster->blocks.push_back(&takeIdleBlock());
    for (unsigned rank = 0; rank < layout.size(); ++rank) {
        cluster->blocks[rank]->joinCluster(cluster, rank);
        cluster->blocks[rank]->start(layout.blockAt(m_batch.first++));
    }
    m_batch.count -= layout.size();
}

} // namespace kernelpad::cpu
