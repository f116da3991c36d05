#pragma once

#include "engine/cpu/execute/Block.h"
#include "engine/cpu/execute/Grid.h"

namespace kernelpad::cpu {

class CoreProbes;

// One thread's share of a launch. It runs one block or cluster at a time. Only when all its blocks spin on memory does
// it start another beside them, which may be the one that they wait for.
class Core {
public:
    Core(Grid &grid, unsigned index);

    void run();

    Grid &grid() const { return m_grid; }
    unsigned index() const { return m_index; }
    std::size_t runningBlocks() const { return m_running.size(); }
    CoreProbes *probes() const { return m_probes; }
    FramePool &frames() { return m_frames; }
    FindingLog &findings() { return m_findings; }
    // Those that it has taken, and that come straight after the running one.
    std::uint64_t followingBlocks() const { return m_batch.count; }
    void noteFinishedAhead(std::uint64_t blocks); // of those
    std::byte *scratchBank() const { return m_scratchBank.data(); }
    std::byte *launchBank() const { return m_launchBank.data(); }

private:
    bool takeBatch();
    bool startBlock();
    void startCluster();
    Block &takeIdleBlock();
    bool runRound();
    void end(Block &block, bool isFinished);
    void resolveStall();
    void resolveEndlessSpin();
    bool waitsInLibrary();

    Grid &m_grid;
    unsigned m_index;
    CoreProbes *m_probes;
    HostMemory m_scratchBank;
    HostMemory m_launchBank;
    FramePool m_frames;
    FindingLog m_findings;

    std::deque<Block> m_blocks;
    std::vector<Block *> m_running; // in the order of their indices
    std::vector<Block *> m_idle;
    BlockRange m_batch{0, 0};
    std::uint64_t m_batchSize = 1;
    Clock::time_point m_batchStart;
    std::uint64_t m_unreportedBlocks = 0;
    unsigned m_spinningRounds = 0;
    std::deque<std::uint64_t> m_fingerprints;
    std::uint64_t m_activitySeen = 0;
    Clock::time_point m_stallStart;
};

} // namespace kernelpad::cpu
