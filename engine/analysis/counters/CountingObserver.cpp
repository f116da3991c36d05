#include "engine/analysis/counters/CountingObserver.h"

#include "engine/analysis/counters/Transactions.h"

#include <bit>

namespace kernelpad::analysis {
namespace {

GlobalTraffic &globalTrafficOf(Counters &counters, cpu::AccessKind kind)
{
    if (kind == cpu::AccessKind::Atomic)
        return counters.globalAtomics;
    return kind == cpu::AccessKind::Load ? counters.globalLoads : counters.globalStores;
}

} // namespace

void CountingObserver::launchBegan(cpu::LaunchView launch)
{
    m_sites.assign(launch.sites().size(), {});
}

void CountingObserver::launchEnded(cpu::LaunchView launch, LaunchOutcome &)
{
    for (const cpu::Site &site : launch.sites()) {
        if (m_sites[site.index] != Counters{})
            m_counters->add(site.location(), m_sites[site.index]);
    }
}

Counters &CountingObserver::countersOf(cpu::WarpView warp, const cpu::Site &site)
{
    return m_sites[site.line != 0 ? site.index : warp.userSite(site).index];
}

void CountingObserver::executing(cpu::WarpView warp, const cpu::InstructionEvent &event)
{
    Counters &counters = countersOf(warp, event.site);
    ++counters.warpInstructions;
    counters.threadInstructions +=
        event.active == cpu::allLanes ? cpu::warpSize : static_cast<unsigned>(std::popcount(event.active));
    if (event.site.statement->guard && event.site.statement->opcode == "bra") {
        ++counters.branches;
        counters.divergentBranches += event.diverges();
    }
}

void CountingObserver::accessed(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    cpu::LaneAddresses addresses;
    cpu::LaneMask global = 0;
    cpu::LaneMask shared = 0;
    for (cpu::LaneMask rest = event.lanes; rest != 0;) {
        const cpu::Region *region = event.targets[cpu::firstLane(rest)].region;
        const std::uint64_t start = region->space == cpu::Space::Shared ? region->sharedOffset : region->address;
        cpu::LaneMask elsewhere = 0;
        for (const unsigned lane : cpu::eachLane(rest)) {
            addresses[lane] = start + static_cast<std::uint64_t>(event.targets[lane].offset);
            if (event.targets[lane].region != region) [[unlikely]]
                elsewhere |= cpu::LaneMask{1} << lane;
        }
        global |= region->space == cpu::Space::Global ? rest & ~elsewhere : 0;
        shared |= region->space == cpu::Space::Shared ? rest & ~elsewhere : 0;
        rest = elsewhere;
    }

    Counters &counters = countersOf(warp, event.site);
    if (global != 0) {
        const SectorCount sectors = countSectors(addresses, global, event.width);
        GlobalTraffic &traffic = globalTrafficOf(counters, event.kind);
        ++traffic.requests;
        traffic.sectors += sectors.touched;
        traffic.idealSectors += sectors.ideal;
    }
    if (shared != 0 && event.kind != cpu::AccessKind::Atomic) {
        SharedTraffic &traffic = event.kind == cpu::AccessKind::Load ? counters.sharedLoads : counters.sharedStores;
        ++traffic.requests;
        traffic.bankConflicts += countBankConflicts(addresses, shared, event.width);
    }
}

} // namespace kernelpad::analysis
