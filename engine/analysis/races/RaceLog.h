#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/CallPath.h"
#include "engine/analysis/races/shadow/CellCheck.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <set>

namespace kernelpad::analysis {

using ArrayKey = std::pair<cpu::Space, std::uint64_t>;

// A source line that accesses memory.
struct Origin {
    struct Visit {
        std::uint64_t phase = 0; // the interval between two barriers in which it last ran
        std::uint64_t turn = 0; // when it first ran in that interval
        Time time = 0; // its block's, then
        LaneMask lanes = 0; // that have run it in that interval
    };

    SourceLocation location;
    cause::Async async = cause::Async::None;
    // Its plain reads of these give an atomicCAS() a first guess, as in CUDA's own atomicAdd() for doubles.
    std::set<ArrayKey> seededArrays;
    std::array<Visit, warpsPerBlock> visits{};
    std::uint64_t phase = 0; // the latest of those
    bool isSkipped = false; // by some thread of a block, in an interval in which others ran it
};

// One way to reach an Origin. A Record holds only its number.
struct Route {
    std::uint32_t origin = 0;
    CallPath path; // empty once there is no room for more routes
};

// Why two accesses race, as in cause::Race.
struct Diagnosis {
    cause::Lack lack = cause::Lack::Order;
    int flagLine = 0;
    int cachedLine = 0;
    bool hasFlags = false;
};

// The races of one launch, folded by array and pair of lines.
class RaceLog {
public:
    RaceLog(cpu::LaunchView launch, const RecordFormat &format, const ArrayNames &names);

    // These give the number of the access's Route. The second is for the use of an mbarrier.
    std::uint32_t enter(const RegionAccess &request, Time now);
    std::uint32_t enter(cpu::WarpView warp, const cpu::Site &site);
    const std::vector<RouteTraits> &routeTraits() const { return m_routeTraits; }
    const Origin &origin(Record record) const { return m_origins[originNumber(record)]; }
    void endPhase();
    void passBarrier(const cpu::Site &site);
    void passGridBarrier(); // in the access that was entered last

    // Gives a place for the Diagnosis when this race is to stand for those of its lines.
    Diagnosis *add(const cpu::Region &region, unsigned width, const Conflict &race);
    // Two threads wrote one element without synchronisation, even if with the same value.
    void noteUnorderedWrites(const cpu::Region &region, Record earlier, Record current);
    void noteFirstGuess(const cpu::Region &region, Record read);

    // Each names a line that the earlier ones do not, so that one missing barrier is not a page of findings.
    std::vector<Finding> findings(bool hasPartialBarriers) const;

private:
    using Use = std::pair<std::uint32_t, Role>; // of an Origin

    struct Entry {
        ArrayKey array;
        Diagnosis diagnosis;
        Record earlier = 0;
        Record later = 0;
        bool isLaterFirst = false; // in the order in which a thread comes to their lines after a barrier
        NamedElement element;
        ThreadTally threads;
    };

    std::uint32_t originNumber(Record record) const { return m_routes[RecordFormat::route(record)].origin; }
    std::uint32_t findRoute(const cpu::Site &userSite, cause::Async async, RouteTraits traits);
    int outermostLine(Record record) const;
    bool isFirstRun(Record record) const;
    bool comesFirst(Record current, Record earlier) const;
    bool isHarmless(const Entry &entry) const;
    Finding findingOf(const Entry &entry) const;

    cpu::LaunchView m_launch;
    const RecordFormat &m_format;
    const ArrayNames &m_names;
    std::vector<Origin> m_origins;
    std::map<std::tuple<std::string_view, int, cause::Async>, std::uint32_t> m_originNumbers;
    std::vector<Route> m_routes;
    std::vector<RouteTraits> m_routeTraits;
    std::map<std::tuple<std::uint32_t, cpu::Scope, CallPath>, std::uint32_t> m_routeNumbers;
    // By the user's site: the path that it was last on, and its Route.
    std::vector<std::pair<CallPath, std::uint32_t>> m_latestRoutes;
    CallPath m_path; // of the access that is being entered
    std::uint64_t m_phase = 1;
    std::uint64_t m_turn = 0;
    std::vector<std::uint32_t> m_originsOfPhase;
    std::set<int> m_barrierLines;
    std::set<int> m_gridBarrierLines; // in the kernel

    std::vector<Entry> m_entries; // in the order found
    boost::unordered_flat_map<std::tuple<ArrayKey, Use, Use>, std::size_t> m_entryIndices;
    std::pair<std::tuple<ArrayKey, Record, Record>, std::size_t> m_latestRace; // its routes and roles, and its Entry
    std::set<std::pair<ArrayKey, std::uint32_t>> m_unorderedWrites; // with their Origin
};

} // namespace kernelpad::analysis
