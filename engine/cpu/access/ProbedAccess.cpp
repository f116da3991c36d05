#include "engine/cpu/access/ProbedAccess.h"

namespace kernelpad::cpu {
namespace {

// Takes those of the probe's lanes whose address is at most `room` past `start`, and aligned.
[[KP_VECTORISED]] void takeLanes(const std::uint64_t *all, std::uint64_t start, std::uint64_t room,
                                 std::uint64_t lowBits, Probe &probe)
{
    std::uint64_t faults = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
        const std::uint64_t offset = all[lane] - start;
        faults |= offset | (room - offset);
        probe.offsets[lane] = static_cast<std::uint32_t>(offset);
    }
    if (probe.lanes == allLanes && (faults & (std::uint64_t{1} << 63 | lowBits)) == 0) [[likely]]
        return;
    const std::uint32_t first = probe.offsets[firstLane(probe.lanes)];
    std::uint64_t good = 0;
    for (std::uint64_t lane = 0; lane < warpSize; ++lane) {
        const std::uint64_t offset = all[lane] - start;
        good |= std::uint64_t{((offset | (room - offset)) & (std::uint64_t{1} << 63 | lowBits)) == 0} << lane;
    }
    const LaneMask lanes = probe.lanes &= good;
    for (std::uint32_t lane = 0; lane < warpSize; ++lane)
        probe.offsets[lane] = (lanes >> lane & 1) != 0 ? probe.offsets[lane] : first;
}

} // namespace

const Region *placeProbe(const Warp &warp, ProbeShape shape, Space space, const std::uint64_t *all, LaneMask lanes,
                         Probe &probe)
{
    const DeviceAddress window = addresses::toGeneric(space, 0);
    const std::uint64_t lowBits = shape.width - 1U;
    const unsigned first = firstLane(lanes);
    const Extent extent = warp.extentAt(window + all[first]);
    shape.begin(probe, warp);
    probe.lanes = shape.fits(extent, space) ? lanes : 0;
    if (probe.lanes != 0)
        takeLanes(all, extent.start - window, (extent.readable - shape.reach()) & ~lowBits, lowBits, probe);
    if (!hasLane(probe.lanes, first)) [[unlikely]] {
        probe.lanes = LaneMask{1} << first;
        warp.core().probes()->missed();
        return nullptr;
    }
    probe.sharedVariable = static_cast<std::uint16_t>(extent.region->id);
    return extent.region;
}

void probeAddresses(const Warp &warp, ProbeShape shape, Space space, const std::uint64_t *all, LaneMask lanes)
{
    for (Probe probe; lanes != 0; lanes &= ~probe.lanes)
        if (const Region *region = placeProbe(warp, shape, space, all, lanes, probe))
            tellProbes(warp, region, probe);
}

void probeAccess(const Warp &warp, const LaneAccess &access, ProbeKind kind)
{
    if (warp.core().probes())
        probeAddresses(warp, {0, 1, static_cast<std::uint8_t>(access.width), kind}, access.space, access.addresses,
                       access.lanes);
}

} // namespace kernelpad::cpu
