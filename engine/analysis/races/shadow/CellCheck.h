#pragma once

#include "engine/analysis/races/order/BlockOrder.h"
#include "engine/analysis/races/shadow/Crowd.h"

namespace kernelpad::analysis {

// Two accesses to one cell that matter to the RaceLog.
struct Conflict {
    enum class Kind : std::uint8_t {
        Race,
        UnorderedWrites, // a race unless they store one value, and then reported as that too
        FirstGuess, // the earlier is a plain read by the warp of an atomicCAS()
    };

    Kind kind = Kind::Race;
    std::uint64_t offset = 0;
    Record earlier = 0;
    Record current = 0;
};

// Compares an access with those in a cell, and adds it there. An earlier access is dropped only when everything that
// would race with it also races with one that stays, so every access that races with an earlier one gets a Conflict.
class CellCheck {
public:
    struct Setting {
        bool hasNarrowScopes = false; // the kernel has atomics of a block's or a cluster's scope
        bool keepsStores = false; // past a barrier, for the check of proxy fences
    };

    struct Visit {
        const BlockOrder *order; // of the access's block; null for a read that was saved
        std::uint64_t offset;
        Record current;
        Time deadBefore;
        bool repeatsValue; // it is a store that changes nothing
    };

    CellCheck(const GridOrder &grid, const std::vector<RouteTraits> &routes, Crowds &crowds, Setting setting);

    const Setting &setting() const { return m_setting; }
    void visit(Record &cell, const Visit &visit);
    // Adds more lanes to a read that has just visited the cell, if they cannot race with anything in it.
    bool tryAddReaders(Record &cell, Member readers, const Visit &visit);
    void replace(Record &cell, Record pending, Record done);

    std::vector<Conflict> conflicts;

private:
    const RouteTraits &traitsOf(Record record) const { return m_routes[RecordFormat::route(record)]; }
    bool mayConflict(Record earlier, Record current) const;
    bool supersedes(Record current, Record earlier) const;
    bool isDead(Record earlier, const Visit &visit) const;
    Record clearanceOf(Record access) const;
    void compare(Crowd &crowd, Visit &visit);
    void compare(Crowd::List &list, bool isStrong, Visit &visit);
    void report(const Visit &visit, Record earlier);
    bool repeatsUnorderedStore(const Crowd &crowd, const Visit &visit);
    bool readsCommonValue(const Crowd::List &stores, const Visit &visit) const;
    std::pair<std::size_t, LaneMask> latestObserver(const Crowd::List &strong, const Visit &visit) const;
    void noteFirstGuess(const Crowd::List &reads, const Visit &visit);
    void dropDead(Crowd &crowd, const Visit &visit) const;
    void prune(Crowd::List &list, const Visit &visit) const;

    const GridOrder &m_grid;
    const RecordFormat &m_format;
    const std::vector<RouteTraits> &m_routes;
    Crowds &m_crowds;
    Setting m_setting;
};

} // namespace kernelpad::analysis
