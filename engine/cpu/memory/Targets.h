#pragma once

#include "engine/cpu/memory/Region.h"

#include <boost/container/static_vector.hpp>

// For a function whose loops over all the lanes should become the widest vector instructions that the processor has.
#ifdef __clang__
#define KP_VECTORISED // Clang leaves out the inline constructors that such clones call.
#else
#define KP_VECTORISED gnu::target_clones("arch=x86-64-v3", "default")
#endif

namespace kernelpad::cpu {

struct RegionLanes {
    const Region *region; // null for addresses near no array
    LaneMask lanes;
    std::uint32_t laneStride; // each lane has its own local memory
    std::byte *data;
};

// Where the lanes of one request land, those that fault too. A generic access may reach several regions and spaces.
struct Targets {
    std::array<std::int64_t, warpSize> offsets; // in bytes; outside the region for an overrun
    boost::container::static_vector<RegionLanes, warpSize> regions; // in the order of their first lanes
    // Shortcuts, which may leave lanes out: those whose bytes come right after the previous lane's, or are the same.
    LaneMask following = 0;
    LaneMask repeating = 0;

    LaneMask adjoining() const { return following | repeating; }

    const RegionLanes &partOf(unsigned lane) const
    {
        const RegionLanes *part = regions.data();
        while (!hasLane(part->lanes, lane))
            ++part;
        return *part;
    }

    const Region *regionOf(unsigned lane) const { return partOf(lane).region; }

    // Only for a lane that did not fault.
    std::byte *dataOf(unsigned lane) const
    {
        const RegionLanes &part = partOf(lane);
        return part.data + lane * part.laneStride + offsets[lane];
    }
};

// Calls visit(first, last) for each run of `lanes` in which all but the first are `joined` to the lane before.
template <class Visit>
[[gnu::always_inline]] inline void forEachRun(LaneMask lanes, LaneMask joined, Visit visit)
{
    joined &= lanes & lanes << 1;
    LaneMask lasts = lanes & ~(joined >> 1);
    for (const unsigned first : eachLane(lanes & ~joined)) {
        visit(first, firstLane(lasts));
        lasts &= lasts - 1;
    }
}

} // namespace kernelpad::cpu
