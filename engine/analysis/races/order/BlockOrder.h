#pragma once

#include "engine/analysis/races/order/GridOrder.h"

#include <span>

namespace kernelpad::analysis {

// An atomic or volatile access of some lanes of a warp.
struct StrongAccess {
    unsigned warp = 0;
    LaneMask lanes = 0;
    cpu::Ordering ordering = cpu::Ordering::Relaxed;
    cpu::Scope scope = cpu::Scope::Device;
    DeviceAddress base = 0; // with a lane's offset, what tells its word from all others
    std::span<const std::int64_t, warpSize> offsets;

    DeviceAddress word(unsigned lane) const { return base + static_cast<std::uint64_t>(offsets[lane]); }
};

// The happens-before order as the threads of one block know it. __syncthreads() and a whole warp's __syncwarp()
// only raise a floor under which everything is ordered; Clocks come in with fences and partial barriers.
class BlockOrder {
public:
    void begin(std::uint64_t block, GridOrder &grid);

    Time now() const { return m_now; }
    // Every access by this block before it is ordered before all that the block does from now on.
    Time floor() const { return m_floor; }
    Time step() { return m_now += m_now < m_format->lastTime(); } // tells later accesses from earlier ones
    BlockTrace &trace() { return *m_trace; }

    // Those of the lanes whose accesses do not happen before `current`, which a thread of this block makes now.
    LaneMask unordered(Record laneZero, LaneMask lanes, Record current) const
    {
        if (isPending(RecordFormat::role(laneZero)))
            return lanes;
        const Distance distance = m_format->distance(laneZero, current);
        if (distance != Distance::OtherBlock && m_format->time(laneZero) < m_floor)
            return 0;
        if (distance <= Distance::SameWarp)
            lanes &= ~laneBit(RecordFormat::lane(current));
        return m_hasFinerOrder && lanes != 0 ? unorderedFinely(laneZero, lanes, current) : lanes;
    }
    bool isOrdered(Record earlier, Record current) const
    {
        return unordered(RecordFormat::inLaneZero(earlier), laneBit(RecordFormat::lane(earlier)), current) == 0;
    }
    bool isKnownToAll(Record laneZero, LaneMask lanes) const;
    bool isKnownToWarp(Record laneZero, LaneMask lanes, Record current) const;
    Moment moment(unsigned warp, LaneMask lanes) const;
    // Whether some thread knew of another block's access when it exited, or some thread never did exit.
    bool endsAfter(Record access) const;

    void exit(unsigned warp, LaneMask lanes) { m_warps[warp].live &= ~lanes; }
    void reachBarrier(unsigned warp, unsigned barrier, bool waits);
    // Returns whether it held the whole block. One that is for all threads counts those that have exited as arrived.
    bool releaseBarrier(unsigned barrier, bool isForAll = true);
    void synchroniseLanes(unsigned warp, LaneMask lanes);
    // A shuffle or a vote. It is no fence, but what the lanes read before it cannot see what they write after it, and
    // it passes on that a lane has seen a flag.
    void joinCollective(unsigned warp, LaneMask lanes);

    // Arrivals.cpp. An arrival that does not release orders only reads, and what has been fenced.
    void arrive(unsigned warp, unsigned lane, bool releases, BlockOrder &owner, DeviceAddress mbarrier);
    void completePhase(DeviceAddress mbarrier);
    // Gives the time for the Records of copies that an mbarrier's phase has completed; all who wait on it know of them.
    Time landCopies(DeviceAddress mbarrier);
    void passWait(unsigned warp, unsigned lane, DeviceAddress mbarrier);
    void reachClusterBarrier(unsigned warp, LaneMask lanes, bool releases);
    void completeClusterBarrier() { m_cluster->completed = m_cluster->arrived; }
    void passClusterBarrier(unsigned warp, LaneMask lanes);

    // Fences.cpp
    void fence(unsigned warp, LaneMask lanes, cpu::Scope scope, bool acquires = true, bool releases = true);
    // Which of these lanes' volatile stores raise a flag: those on the first line that has any after a fence.
    LaneMask takeFlagStores(unsigned warp, LaneMask lanes, int line, bool isShared);
    // For an atomic or a flag store: hands on what the lanes have fenced, or with release ordering all they know.
    // Gives what the first of them released to the whole of its scope.
    Clock release(const StrongAccess &access);
    // For an access that observes. Gives whether a lane learnt something new without acquiring it.
    bool acquire(const StrongAccess &access, bool isLoad);
    bool hasPolled(unsigned warp) const { return m_common.polled || !m_warps[warp].views.empty(); }
    // Whether a flag has told the thread of an access, and no fence or acquire has followed.
    bool lacksAcquire(Record earlier, Record current) const;

private:
    static constexpr unsigned scopeCount = 3; // Block, Cluster and Device

    struct View {
        Clock known; // through barriers
        Clock polled; // through atomics and flags, which order accesses even with no fence after them
        Clock acquired; // the part of that which a fence or an acquire has followed
        std::array<Clock, scopeCount> unacquired; // by the scope of the fence that it needs
        std::array<Clock, scopeCount> fenced;

        bool operator==(const View &) const = default;
    };

    struct Warp {
        LaneMask live = 0;
        Time floor = 0;
        Time metAt = 0; // in a collective of all its lanes
        std::vector<LaneTimes> metInPart; // for each lane, when it has met each other; or none
        std::vector<View> views; // one for each lane, or none
        std::vector<LaneTimes> fencedAt; // by scope, or none: each lane's own part of View::fenced
        bool hasUnsharedPolls = false;
        LaneMask fencedForBlock = 0;
        LaneMask fencedForDevice = 0;
        std::array<int, warpSize> flagLines{}; // of the first volatile store since the lane's fence
    };

    struct Barrier {
        std::uint32_t waiting = 0; // a bit for each warp
        View arrived; // from the warps that did not wait
    };

    struct Mbarrier {
        unsigned number = 0;
        Clock arrived;
        Clock completed;
    };

    LaneMask unorderedFinely(Record laneZero, LaneMask lanes, Record current) const;
    LaneMask unknownTo(const View &view, Record laneZero, LaneMask lanes) const;
    Time tick();
    void join(Clock &clock, const Clock &other) const { m_grid->joiner.join(clock, other); }
    void join(View &view, const View &other) const;
    void joinPolls(View &view, const View &other) const;
    View &viewOf(unsigned warp, unsigned lane);
    View pooledView(unsigned warp, LaneMask lanes) const;
    Clock ownAccesses(unsigned warp, LaneMask lanes, Clock::Layer layer = Clock::Layer::All);
    // What every lane of a warp knows, or of the whole block too.
    Clock knownToWarp(unsigned warp, bool withBlock) const;
    // The pooled View, knowing also all that the lanes have done themselves.
    View snapshot(unsigned warp, LaneMask lanes);
    void share(const View &view, unsigned warp, LaneMask lanes);
    void markFenced(unsigned warp, LaneMask lanes, bool forDevice);
    void synchroniseBlock();
    Clock handOver(unsigned warp, LaneMask lanes, bool releases, bool toOtherBlocks);
    Mbarrier &mbarrierAt(DeviceAddress address);
    unsigned levelOf(cpu::Scope scope) const;
    Releases &releasesAt(unsigned level);

    GridOrder *m_grid = nullptr;
    const RecordFormat *m_format = nullptr;
    ClusterOrder *m_cluster = nullptr;
    BlockTrace *m_trace = nullptr;
    std::uint64_t m_block = 0;
    Time m_now = 1;
    Time m_floor = 0;
    bool m_hasFinerOrder = false; // than the block's floor
    View m_common; // of all its threads
    std::vector<Warp> m_warps;
    std::array<Barrier, cpu::barrierCount> m_barriers;
    std::uint32_t m_pendingBarriers = 0; // a bit for each that a warp has reached
    Releases m_releases;
    std::unordered_map<DeviceAddress, Mbarrier> m_mbarriers;
};

} // namespace kernelpad::analysis
