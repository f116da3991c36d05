#pragma once

#include "engine/cpu/execute/FindingLog.h"
#include "engine/cpu/execute/Warp.h"

namespace kernelpad::cpu {

struct Cluster {
    std::vector<Block *> blocks; // by rank; null once it has ended
    int liveThreads = 0;
    int awaitedThreads = 0; // that have not arrived at its barrier
};

// The warps, shared memory and barriers of one running block. It serves for one block of the grid after another.
class Block {
public:
    enum class Status : std::uint8_t { Finished, Busy, Spinning, Abandoned };
    static constexpr unsigned clusterBarrier = barrierCount;

    Block(Core &core, unsigned slot);
    Block(const Block &) = delete;
    Block &operator=(const Block &) = delete;

    void start(std::uint64_t index);
    // Generated code has finished this many blocks of a row of the grid, none of which needed this object.
    void moveOn(std::uint32_t blocks);
    // Until it ends, or some warp has had its turn.
    Status run();

    std::uint64_t index() const { return m_index; }
    Dim3 position() const { return m_position; }
    unsigned slot() const { return m_slot; }
    std::span<const Warp> warps() const { return m_warps; }
    std::span<Warp> warps() { return m_warps; }
    bool isAbandoned() const { return m_isAbandoned; }
    bool hasFinding() const { return m_isAbandoned || !m_countedLanes.empty(); }
    std::byte *bank() const { return m_bank.data(); }
    std::span<const Extent> sharedExtents() const { return m_sharedExtents; }
    std::uint64_t fingerprint(bool withRegisters);
    std::string &output() { return m_output; }

    // `paths` hold all the warp's live lanes. `threads` is 0 for all of the block.
    void arrive(Warp &warp, std::span<const Path> paths, std::uint32_t number, std::uint32_t threads);
    // The short way for a whole warp to join others in a kernel's own __syncthreads(). False if none is there yet.
    [[gnu::always_inline]] bool joinBarrier(const Warp &warp, const Instruction &instruction)
    {
        Barrier &barrier = m_barriers[0];
        if (barrier.first.path.at != &instruction)
            return false;
        const std::uint32_t bit = 1U << warp.index();
        barrier.warps |= bit;
        barrier.waitingWarps |= bit;
        m_readyWarps &= ~bit;
        if ((m_liveWarps & ~barrier.warps) == 0)
            releaseIfComplete(0);
        return true;
    }

    std::uint64_t releasedBarriers() const { return m_releasedBarriers; }
    void noteRelease() { ++m_releasedBarriers; }
    bool isAtBarrier(const Warp &warp) const;
    void suspend(const Warp &warp) { m_readyWarps &= ~(1U << warp.index()); }
    void noteExit(Warp &warp)
    {
        m_hasExits = true;
        if (m_cluster) [[unlikely]]
            arriveInCluster(warp, true);
    }
    void retire(const Warp &warp);

    // The warps of a pipeline spin on mbarriers all the time, which is no stall while data moves. It counts only so
    // often, since the loop that moves it may itself wait for another block.
    void noteProgress() { m_hasProgress = true; }
    bool takeProgress() { return std::exchange(m_hasProgress, false) && ++m_progressRounds < mostProgressRounds; }

    void joinCluster(std::shared_ptr<Cluster> cluster, unsigned rank); // before start()
    void leaveCluster(bool isFinished); // an unfinished block ends the others
    unsigned rank() const { return m_rank; }
    // Between a shared address and the same place in a block of the cluster.
    std::uint32_t addressInRank(std::uint32_t address, std::uint32_t rank) const;
    std::uint32_t rankAt(std::uint32_t address) const;
    void arriveInCluster(Warp &warp, bool exits, bool releases = true); // its active lanes

    // The active lanes do work that comes after these barriers.
    void passMark(const Warp &warp, const Instruction &mark, std::uint64_t barriers)
    {
        if ((barriers & ~m_passedMarks) != 0)
            noteMark(warp, mark, barriers);
    }

    // A mistake that the run survives. Gives the finding, for more facts, if it is now about these lanes.
    Finding *report(const Warp &warp, const Path &path, FindingCause cause, std::string subject = {});
    // A mistake of the active lanes that ends the launch. These return null, for a handler to end with.
    const Instruction *fail(const Warp &warp, const Instruction &instruction, FindingCause cause);
    const Instruction *refuse(const Warp &warp, const Instruction &instruction, std::string_view reason);
    // Ends the launch with a Deadlock or a Timeout, to which it adds where the threads are.
    void failUnfinished(FindingCause cause) const;

private:
    static constexpr std::uint32_t mostProgressRounds = 1 << 16;
    static constexpr std::uint32_t mostBadAccesses = 1 << 18; // of warps

    struct Arrival {
        Path path;
        const Warp *warp = nullptr;
    };

    struct Barrier {
        std::uint32_t warps = 0;
        std::uint32_t waitingWarps = 0;
        std::uint32_t threads = 0;
        std::uint32_t repeats = 0; // a warp that arrives and then waits counts twice, which FlashAttention-3 relies on
        Arrival first;
        Arrival elsewhere; // in another instruction than the first
        bool hasVotes = false;
    };

    struct Mark {
        const Site *userSite = nullptr;
        std::uint32_t thread = 0;
    };

    void releaseIfComplete(std::uint32_t number);
    void countVotes(const Barrier &barrier);
    void checkDivergence(const Barrier &barrier);
    std::uint64_t marksAfter(const Path &path) const;
    void noteMark(const Warp &warp, const Instruction &mark, std::uint64_t barriers);
    void reportSkipped(const Arrival &waiting, std::uint32_t skipper, cause::SkippedBarrier cause);
    void connect(unsigned rank, const Block *peer);
    void waitInCluster(const Warp &warp);
    bool waitsForRunningPeer() const;
    const Instruction *abandon();

    Core &m_core;
    unsigned m_slot;
    std::uint64_t m_index = 0;
    Dim3 m_position;
    std::uint32_t m_liveWarps = 0;
    std::uint32_t m_readyWarps = 0;
    std::uint32_t m_pendingBarriers = 0;
    bool m_isAbandoned = false;
    bool m_hasExits = false;
    std::uint64_t m_passedMarks = 0;
    std::uint64_t m_releasedBarriers = 0;
    bool m_hasProgress = false;
    std::uint32_t m_progressRounds = 0;
    std::uint32_t m_badAccesses = 0;
    std::shared_ptr<Cluster> m_cluster;
    unsigned m_rank = 0;
    std::uint32_t m_clusterWaiters = 0; // a bit for each warp

    HostMemory m_bank;
    HostMemory m_shared;
    std::vector<Extent> m_sharedExtents;
    std::vector<Warp> m_warps;
    std::array<Barrier, barrierCount> m_barriers;
    std::array<Mark, 64> m_marks;
    std::map<const FindingLog::Entry *, std::array<LaneMask, warpSize>> m_countedLanes; // so that each counts once
    std::string m_output;
    std::unique_ptr<NativeBlock> m_native;
    bool m_startsNatively = false;
};

} // namespace kernelpad::cpu
