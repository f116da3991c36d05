#pragma once

#include "engine/cpu/access/LaneAccess.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/Probes.h"

namespace kernelpad::cpu {

// The first operand of a probe of memory.
struct ProbeShape {
    std::uint32_t stride;
    std::uint16_t count;
    std::uint8_t width;
    ProbeKind kind;

    std::uint64_t reach() const
    {
        return kind == ProbeKind::Fresh ? stride : (count - 1) * std::uint64_t{stride} + width;
    }

    // Clearing the offsets too would take as long as all the rest.
    void begin(Probe &probe, const Warp &warp) const
    {
        probe.stride = stride;
        probe.count = count;
        probe.width = width;
        probe.warp = static_cast<std::uint8_t>(warp.index());
        probe.kind = kind;
        probe.runLength = probe.step = 0;
    }

    // Whether a probe of this space can lie in an extent.
    bool fits(const Extent &extent, Space space) const
    {
        const Region *region = extent.region;
        return region && (space == Space::Generic ? region->space != Space::Local : region->space == space)
            && extent.readable >= reach() && extent.readable >> 32 == 0 && (extent.start & (width - 1U)) == 0;
    }
};

[[gnu::always_inline]] inline void tellProbes(const Warp &warp, const Region *region, const Probe &probe)
{
    const Block &block = warp.block();
    if (!warp.core().probes()->probed(block.index(), block.releasedBarriers(), region, probe))
        warp.core().grid().stop();
}

// Fills `probe` with the first of `lanes` and the others in its region. Null, with only that lane, for a bad address.
const Region *placeProbe(const Warp &warp, ProbeShape shape, Space space, const std::uint64_t *all, LaneMask lanes,
                         Probe &probe);
void probeAddresses(const Warp &warp, ProbeShape shape, Space space, const std::uint64_t *all, LaneMask lanes);
// For a statement that has no probe before it. Does nothing in a launch without probes.
void probeAccess(const Warp &warp, const LaneAccess &access, ProbeKind kind);

} // namespace kernelpad::cpu
