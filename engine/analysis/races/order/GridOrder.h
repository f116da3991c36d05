#pragma once

#include "engine/analysis/races/Record.h"
#include "engine/cpu/execute/ClusterLayout.h"

#include <unordered_map>

namespace kernelpad::analysis {

// What has been released through one word that threads use as a flag, a lock or a counter.
struct Release {
    Clock clock;
    std::uint64_t lastBlock = 0; // of those that released to it
};

using Releases = std::unordered_map<DeviceAddress, Release>;

// What some lanes of a warp knew to be done at one time, besides their own accesses.
struct Moment {
    Record laneZero = 0;
    Time floor = 0;
    Time warpFloor = 0;
    std::array<Clock, 4> clocks;
};

// An atomic or volatile access that changed a word.
struct Signal {
    Record record = 0;
    DeviceAddress word = 0;
    int line = 0;
    Time floor = 0; // of its block
    bool isStore = false; // it replaced the word, as a flag's or a lock's does, and did not add to it
    Clock released; // to the whole of its scope
    Time nextFloor = ~Time{0};
};

struct ProxyFence {
    Moment moment;
    LaneMask lanes = 0;
    bool coversShared = true;
    bool coversGlobal = true;
};

// What other blocks may ask of a block, also after it has ended.
struct BlockTrace {
    bool isRunning = true;
    Time exposedAt = 0; // no other block can come to know of an access at this time or later
    std::vector<std::pair<Time, unsigned>> landings; // when copies were seen to complete, and on which mbarrier
    std::vector<ProxyFence> proxyFences;
    std::array<Signal, 2> latestSignals; // oldest first
};

struct ClusterOrder {
    Releases releases;
    Clock arrived; // at its barrier
    Clock completed;
    std::vector<std::uint64_t> endedBlocks;
    bool releasedToDevice = false;
};

// The part of the happens-before order that the blocks of a launch share.
class GridOrder {
public:
    GridOrder(const LaunchShape &shape, Dim3 cluster);

    const RecordFormat &format() const { return m_format; }
    std::uint32_t threadsPerBlock() const { return m_threadsPerBlock; }
    bool hasClusters() const { return m_clusters.size() > 1; }
    // The narrowest that holds both threads.
    cpu::Scope scopeOf(Record a, Record b) const;

    BlockTrace &beginBlock(std::uint64_t block) { return m_traces[block] = {}; }
    ClusterOrder &clusterOf(std::uint64_t block);
    void endBlock(std::uint64_t block);
    const BlockTrace *traceOf(std::uint64_t block) const; // null when there is nothing to know of it
    // Whether an access's block has ended without releasing it, so that it is ordered before nothing that follows.
    bool isSealed(Record access) const;

    // Those of the lanes whose accesses are known.
    LaneMask covered(const Clock &clock, Record laneZero, LaneMask lanes) const
    {
        return clock && lanes != 0 ? coveredBy(clock, laneZero, lanes) : 0;
    }
    LaneMask covered(const Moment &moment, Record laneZero, LaneMask lanes) const;

    Releases releases;
    ClockJoiner joiner;
    bool hasLandings = false;
    bool hasObservers = false; // some access has had RouteTraits::observes
    bool hasWaitedForLaterBlock = false; // as at a grid barrier; whoever reads it resets it

private:
    LaneMask coveredBy(const Clock &clock, Record laneZero, LaneMask lanes) const;
    void dropTrace(std::uint64_t block, bool isExposed);

    RecordFormat m_format;
    std::uint32_t m_threadsPerBlock;
    cpu::ClusterLayout m_clusters;
    std::unordered_map<std::uint64_t, BlockTrace> m_traces;
    std::unordered_map<std::uint64_t, ClusterOrder> m_runningClusters; // by their first turn
};

} // namespace kernelpad::analysis
