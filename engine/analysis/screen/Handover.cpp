// The one way of ordering blocks that the GlobalScreen follows: each block fences and takes a ticket from one counter,
// and the last to do so goes on with what the others have left. The last block runs alone, after them.

#include "engine/analysis/screen/GlobalScreen.h"

#include <ranges>

namespace kernelpad::analysis {

void GlobalScreen::fence(const cpu::Probe &probe)
{
    m_hasFenced = true;
    for (Array &array : m_byRegion | std::views::values)
        array.pending.fence(probe.warp, probe.lanes);
}

// One thread's ticket from the launch's one counter, after a fence.
bool GlobalScreen::canRelease(const cpu::Region &region, const cpu::Probe &probe)
{
    if (!m_hasFenced || m_acquirer || !std::has_single_bit(probe.lanes))
        return false;
    const DeviceAddress address = region.address + probe.offsets[firstLane(probe.lanes)];
    if (m_counter.empty())
        m_counter = m_arrays.ticketCounter({address, address + probe.width});
    return m_counter.begin == address && m_counter.end == address + probe.width;
}

bool GlobalScreen::takeTicket(const cpu::Probe &probe, bool isLastBlock)
{
    for (Array &array : m_byRegion | std::views::values)
        array.pending.release(probe.warp, probe.lanes);
    if (!isLastBlock)
        return true;
    if (!endBlock() || !finish() || !m_arrays.areBlocksApart())
        return false;
    m_arrays.handOver();
    m_acquirer = probe.warp * warpSize + firstLane(probe.lanes);
    return true;
}

// The other tickets were taken after their fences, so only a write to the counter is ordered after them. What the last
// block has loaded before may still be in its L1 cache.
bool GlobalScreen::isAcquired(const Array &array, const cpu::Region &region, const cpu::Probe &probe) const
{
    if (array.wasLoadedBeforeTicket && loads(probe.kind))
        return false;
    const std::uint64_t reach = (probe.count - 1) * std::uint64_t{probe.stride} + probe.width;
    for (const unsigned lane : eachLane(probe.lanes)) {
        const DeviceAddress address = region.address + probe.offsets[lane];
        if ((!m_isAcquiredByAll && probe.warp * warpSize + lane != m_acquirer)
            || (loads(probe.kind) && m_counter.overlaps({address, address + reach})))
            return false;
    }
    return probe.kind != cpu::ProbeKind::ReadOnlyLoad;
}

} // namespace kernelpad::analysis
