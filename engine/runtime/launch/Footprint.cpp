#include "engine/runtime/launch/Footprint.h"

#include <cstring>

namespace kernelpad::runtime {
namespace {

// A store of the value that is there already gives the same in any order.
cpu::LaneMask lanesThatMatter(const cpu::MemoryEvent &event)
{
    cpu::LaneMask lanes = event.lanes;
    if (event.kind == cause::AccessKind::Store && event.values && event.previous)
        for (const unsigned lane : cpu::eachLane(event.lanes))
            if (std::memcmp(event.values + lane * event.width, event.previous + lane * event.width, event.width) == 0)
                lanes &= ~(cpu::LaneMask{1} << lane);
    return lanes;
}

} // namespace

void Footprint::accessed(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    for (const cpu::RegionLanes &part : event.targets.regions) {
        const cpu::Region *region = part.region;
        if (!region || region->isDynamic || (region->space != cpu::Space::Global && region->space != cpu::Space::Const))
            continue;
        const bool isSignal = event.kind == cause::AccessKind::Atomic ? m_mayPoll || event.scope == cpu::Scope::System
                                                                      : event.ordering != cpu::Ordering::Weak;
        const cpu::LaneMask lanes = part.lanes & lanesThatMatter(event);
        if (lanes == 0)
            continue;
        const cpu::Site &site = warp.userSite(event.site);
        const auto [place, isNew] =
            m_places.try_emplace({region->address, site.line, event.kind, isSignal}, m_accesses.size());
        if (isNew)
            m_accesses.emplace_back(region->address,
                                    Access{.kind = event.kind, .location = site.location(), .isSignal = isSignal});
        ByteRanges &ranges = m_accesses[place->second].second.ranges;
        cpu::forEachRun(lanes, event.targets.adjoining(), [&](unsigned first, unsigned last) {
            ranges.add(region->address + event.targets.offsets[first],
                       region->address + event.targets.offsets[last] + event.width);
        });
    }
}

std::vector<std::pair<DeviceAddress, Access>> Footprint::take()
{
    std::ranges::stable_partition(m_accesses, [](const auto &entry) { return entry.second.isSignal; });
    for (auto &[block, access] : m_accesses)
        access.ranges.sort();
    return std::move(m_accesses);
}

} // namespace kernelpad::runtime
