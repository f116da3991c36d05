#pragma once

#include "engine/analysis/PerBlock.h"
#include "engine/analysis/races/CachedLines.h"
#include "engine/analysis/races/KernelTraits.h"
#include "engine/analysis/races/LibraryTiles.h"
#include "engine/analysis/races/PeerAccesses.h"
#include "engine/analysis/races/PendingAccesses.h"
#include "engine/analysis/races/RaceLog.h"
#include "engine/analysis/races/RepeatedArrivals.h"
#include "engine/analysis/races/shadow/AccessHistory.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace kernelpad::analysis {

// Global arrays, by name, whose every access must be kept. One is added when an access may race with one that was
// dropped to save memory; that race can only be found by running again.
using WatchedArrays = std::set<std::string>;

// Finds the races of one launch in shared and global memory: pairs of accesses that conflict and that no
// synchronisation orders, whichever order they happened to run in.
class RaceDetector {
public:
    RaceDetector(cpu::LaunchView launch, const ArrayNames &names, WatchedArrays &watched);

    void beginBlock(std::uint64_t block);
    void endBlock(std::uint64_t block);
    BlockOrder &orderOf(std::uint64_t block) { return m_blocks[block].order; }
    void reachBarrier(cpu::WarpView warp, const cpu::Site &site, unsigned barrier, bool waits);
    void releaseBarrier(std::uint64_t block, const cpu::Site &site, unsigned barrier);
    void access(const RegionAccess &request);
    void forget(const cpu::Region &region);

    // FlagRaces.cpp
    void fence(cpu::WarpView warp, const cpu::Site &site, cpu::Scope scope);

    // AsyncRaces.cpp
    void commitCopies(cpu::WarpView warp, cpu::AsyncGroup group);
    void awaitCopies(cpu::WarpView warp, cpu::AsyncGroup group, unsigned groupsLeft);
    void useMbarrier(cpu::WarpView warp, const cpu::MbarrierEvent &event);
    void fenceProxy(cpu::WarpView warp, const cpu::Site &site);

    std::vector<Finding> findings() const;
    // Accesses to a block that may have exited, and arrivals at a barrier that may not be complete.
    const std::vector<Finding> &mistimed() const { return m_mistimed; }

private:
    // A word that a block has read with an access that observes.
    struct Poll {
        DeviceAddress word = 0;
        bool waits = false; // it left the word as it was
    };

    struct BlockState {
        BlockOrder order;
        std::vector<RegionAccesses> shared; // by Region::id
        PendingAccesses pending;
        PeerAccesses fromPeers;
        RepeatedArrivals arrivals;
        LibraryTiles tiles;
        boost::unordered_flat_map<DeviceAddress, Record> mbarrierInits;

        CachedLines cached;
        bool hasReductions = false; // in bulk
        Time fencedAt = 0; // for other blocks
        std::array<Time, warpsPerBlock> waitedAt{}; // when each warp last polled a word without changing it
        std::array<Poll, 4> polls; // the latest first
        std::array<const cpu::Site *, warpsPerBlock> newsAt{}; // where each warp last saw a release without acquiring
        int newsLine = 0; // of the latest of those
    };

    RegionAccesses &accessesOf(const RegionAccess &request, BlockState &block);
    void record(const RegionAccess &request, BlockState &block, Role role, LaneMask lanes, std::uint32_t route);
    void recordInLibrary(const RegionAccess &request, BlockState &block, Role role, std::uint32_t route);
    void log(const RegionAccess &request, const BlockState &block, const Conflict &conflict);

    // FlagRaces.cpp
    void accessStrongly(const RegionAccess &request, BlockState &block, Role role, std::uint32_t route);
    void checkStaleLoad(const RegionAccess &request, BlockState &block, RegionAccesses &accesses, Record laneZero);
    Diagnosis diagnose(const RegionAccess &request, const BlockState &block, const Conflict &race) const;
    const Signal *unfencedSignal(const RegionAccess &request, const BlockState &block, const Conflict &race) const;

    // AsyncRaces.cpp
    void addPending(const RegionAccess &request, LaneMask lanes, Record laneZero);
    void checkOwnReductions(const RegionAccess &request, const BlockState &block, Record laneZero);
    // From now on they count as this thread's own, at that time.
    void complete(std::span<const PendingAccess> accesses, std::uint64_t block, unsigned thread, Time time);
    bool isWaitHeeded(cpu::WarpView warp, const cpu::Site &site);
    void checkInitialisation(cpu::WarpView warp, const cpu::MbarrierEvent &event, BlockState &owner,
                             DeviceAddress address);
    void checkProxyFence(const RegionAccess &request, const BlockOrder &order, RegionAccesses &accesses,
                         Record laneZero);
    LaneMask lanesWithoutProxyFence(const BlockOrder &order, Member stores, Record current, bool isShared) const;

    cpu::LaunchView m_launch;
    WatchedArrays &m_watched;
    bool m_isRerun;
    KernelTraits m_traits;
    GridOrder m_grid;
    const RecordFormat &m_format;
    RaceLog m_log;
    AccessHistory m_history;
    PerBlock<BlockState> m_blocks;
    boost::unordered_flat_map<std::uint64_t, RegionAccesses> m_globals; // by Region::id
    CachedLines m_inheritedLines; // from blocks that have ended
    std::map<std::pair<const cpu::Site *, const cpu::Site *>, bool> m_mayOvertake; // by load and poll
    CallPath m_waitPath; // of the latest test of an mbarrier
    std::map<CallPath, bool> m_heededWaits;
    std::vector<Finding> m_mistimed;
};

} // namespace kernelpad::analysis
