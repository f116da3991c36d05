#include "engine/analysis/screen/LaneOrder.h"

#include "engine/analysis/screen/Tags.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace kernelpad::analysis {
namespace {

// With a vector clock for each lane.
class LaneClocks {
public:
    LaneClocks()
    {
        for (unsigned lane = 0; lane < warpSize; ++lane)
            m_known[lane][lane] = 1;
    }

    void synchronise(LaneMask lanes)
    {
        Clock joined{};
        for (const unsigned lane : eachLane(lanes))
            std::ranges::transform(joined, m_known[lane], joined.begin(), std::ranges::max);
        for (const unsigned lane : eachLane(lanes))
            ++(m_known[lane] = joined)[lane];
    }

    bool add(std::uint64_t cell, unsigned lane, cpu::ProbeKind kind)
    {
        const Access access{m_known[lane][lane], static_cast<std::uint8_t>(lane), kind};
        auto &earlier = m_cells[cell];
        const auto isOrdered = [&](const Access &other) { return other.time <= m_known[lane][other.lane]; };
        earlier.erase(
            std::ranges::remove_if(earlier, [&](const Access &other) { return other.kind == kind && isOrdered(other); })
                .begin(),
            earlier.end());
        const bool goesWithItsLike = !stores(kind);
        const bool isClean = std::ranges::all_of(
            earlier, [&](const Access &other) { return (other.kind == kind && goesWithItsLike) || isOrdered(other); });
        earlier.push_back(access);
        return isClean;
    }

private:
    using Clock = std::array<std::uint16_t, warpSize>;

    struct Access {
        std::uint16_t time;
        std::uint8_t lane;
        cpu::ProbeKind kind;
    };

    std::array<Clock, warpSize> m_known{};
    boost::unordered_flat_map<std::uint64_t, boost::container::small_vector<Access, 4>> m_cells;
};

} // namespace

bool areLanesOrdered(std::span<const cpu::Probe> phase, unsigned cellBits)
{
    std::map<unsigned, LaneClocks> warps;
    for (const cpu::Probe &given : phase) {
        LaneClocks &warp = warps[given.warp];
        if (given.kind == cpu::ProbeKind::WarpSync) {
            warp.synchronise(given.count == 0 ? cpu::allLanes : given.lanes);
            continue;
        }
        const cpu::Probe probe = withoutRuns(given);
        // Flags of different values do not go together.
        const cpu::ProbeKind kind = probe.kind == cpu::ProbeKind::Flag ? cpu::ProbeKind::Store : probe.kind;
        const std::uint64_t variable = std::uint64_t{probe.sharedVariable} << 32;
        for (const unsigned lane : eachLane(probe.lanes))
            for (std::uint32_t access = 0; access < probe.count; ++access)
                for (std::uint32_t part = 0; part < probe.width; part += 1U << cellBits)
                    if (!warp.add(variable | (probe.offsets[lane] + access * probe.stride + part) >> cellBits, lane,
                                  kind))
                        return false;
    }
    return true;
}

} // namespace kernelpad::analysis
