#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/children/GridUses.h"
#include "engine/cpu/children/ChildObserver.h"

#include <unordered_map>

namespace kernelpad::analysis {

// Finds races between the grids under one launch of the host's: a child and its ancestors, or two children that no
// stream orders. Where a grid's threads may be ordered in a way that it does not follow, it reports nothing.
class ChildRaces {
public:
    // Whether this launch calls the device runtime.
    static bool isNeededBy(cpu::LaunchView launch);

    ChildRaces(cpu::LaunchView launch, const ArrayNames &names);

    void queue(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child);
    void start(const cpu::ChildLaunch &child) { m_running = child.number; }
    void noteBarrier(std::uint64_t block) { ++m_phases[block]; }
    void noteWarpSynchronised() { m_grids[m_running].synchronisesWarps = true; }
    void noteEvent() { m_grids[m_running].usesEvents = true; }
    void access(const RegionAccess &request);
    void forget(const cpu::Region &region) { m_pages.erase(region.id); }

    std::vector<Finding> endGrid();

private:
    using Moment = GridUses::Moment;
    using Use = GridUses::Use;

    struct Grid {
        std::string name;
        LaunchShape shape;
        Moment launched; // in its parent
        std::uint64_t stream = 0;
        std::uint64_t depth = 0;
        bool synchronisesWarps = false;
        bool signals = false; // it has atomic or volatile accesses
        bool usesEvents = false;
    };

    struct Page {
        GridUses reads;
        GridUses writes;
    };

    Moment now(std::uint64_t block, std::uint32_t thread);
    bool mayPrecede(const Moment &earlier, std::uint64_t child) const;
    bool isBeforeRunningGrid(const Moment &earlier) const;
    void enter(const RegionAccess &request, unsigned first, unsigned last);
    void report(const RegionAccess &request, unsigned lane, const Use &earlier);

    const ArrayNames &m_names;
    std::vector<Grid> m_grids; // by number
    std::uint64_t m_running = 0;
    std::unordered_map<std::uint64_t, std::uint32_t> m_phases; // of the running grid's blocks
    std::unordered_map<std::uint64_t, std::unordered_map<std::uint64_t, Page>> m_pages; // by region, and by place
    std::map<std::pair<int, int>, RepeatedFinding> m_findings; // by their lines
};

} // namespace kernelpad::analysis
