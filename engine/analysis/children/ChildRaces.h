#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/CallPath.h"
#include "engine/analysis/children/GridUses.h"
#include "engine/analysis/children/StreamOrder.h"
#include "engine/compiler/Diagnostic.h"
#include "engine/cpu/children/ChildObserver.h"

#include <unordered_map>

namespace kernelpad::analysis {

// Finds races between the grids under one launch of the host's: a child and its ancestors, or two children that no
// stream or event orders. It does not follow flags and mbarriers: where one may order two accesses, it has a doubt.
class ChildRaces {
public:
    // Whether this launch calls the device runtime.
    static bool isNeededBy(cpu::LaunchView launch);

    ChildRaces(cpu::LaunchView launch, const ArrayNames &names);

    void queue(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child);
    void start(const cpu::ChildLaunch &child) { m_running = child.number; }
    void noteBarrier(std::uint64_t block) { ++m_phases[block].ofBlock; }
    void noteWarpSynchronised(cpu::WarpView warp) { ++m_phases[warp.block().index()].ofWarps[warp.index()]; }
    void noteOtherBarrier() { m_grids[m_running].hasOtherBarriers = true; } // an mbarrier, or a cluster's
    void noteFence() { m_grids[m_running].releases = true; }
    void recordEvent(std::uint64_t event, std::uint64_t stream) { m_streams.record(event, stream, latestChild()); }
    void awaitEvent(std::uint64_t event, std::uint64_t stream) { m_streams.await(event, stream); }
    void access(const RegionAccess &request);
    void forget(const cpu::Region &region) { m_pages.erase(region.id); }

    std::vector<Finding> endGrid();
    // A warning about the first two accesses that it could not judge.
    const std::optional<Diagnostic> &doubt() const { return m_doubt; }

private:
    using Moment = GridUses::Moment;
    using Use = GridUses::Use;

    enum class Order : std::uint8_t { Before, Unknown, None };

    struct Grid {
        std::string name;
        LaunchShape shape;
        Moment launched; // in its parent
        std::uint64_t stream = 0;
        std::uint64_t depth = 0;
        StreamOrder::Awaited awaited;
        bool hasOtherBarriers = false;
        bool releases = false; // it has a fence or a release
        bool polls = false; // it uses what an atomic or a volatile load gives
    };

    struct Phases {
        std::uint32_t ofBlock = 0;
        std::array<std::uint32_t, warpsPerBlock> ofWarps{};
    };

    struct Page {
        GridUses reads;
        GridUses writes;
    };

    Moment now(std::uint64_t block, std::uint32_t thread);
    std::uint32_t latestChild() const { return static_cast<std::uint32_t>(m_grids.size() - 1); }
    Order orderToLaunch(const Moment &earlier, std::uint64_t child) const;
    Order orderToRunningGrid(const Moment &earlier) const;
    bool isPoll(const RegionAccess &request);
    void enter(const RegionAccess &request, unsigned first, unsigned last, cpu::AccessKind kind, bool polls);
    void report(const RegionAccess &request, unsigned lane, const Use &earlier);
    void noteDoubt(const RegionAccess &request, unsigned lane, const Use &earlier);

    const ArrayNames &m_names;
    std::vector<Grid> m_grids; // by number
    std::uint64_t m_running = 0;
    std::unordered_map<std::uint64_t, Phases> m_phases; // of the running grid's blocks
    StreamOrder m_streams; // the running grid's
    CallPath m_path;
    std::map<CallPath, bool> m_usesResult; // of the running grid's atomics
    bool m_hasPassedFlag = false; // a grid has polled what another, which releases, wrote as a flag
    std::optional<Diagnostic> m_doubt;
    std::unordered_map<std::uint64_t, std::unordered_map<std::uint64_t, Page>> m_pages; // by region, and by place
    std::map<std::pair<int, int>, RepeatedFinding> m_findings; // by their lines
};

} // namespace kernelpad::analysis
