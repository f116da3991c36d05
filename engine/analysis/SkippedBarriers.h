#pragma once

#include "engine/analysis/PerBlock.h"
#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/UserSource.h"

#include <set>

namespace kernelpad::analysis {

// Finds threads that take another branch than the one with a barrier, store, and run off the kernel's end. The device
// cannot tell that from a `return`, which is allowed; the -G build's lines and the source can.
class SkippedBarriers {
public:
    SkippedBarriers(cpu::LaunchView launch, SourceTokens &source);

    void beginBlock(std::uint64_t block) { m_blocks.begin(block) = {}; }
    void endBlock(std::uint64_t block) { m_blocks.end(block); }
    void store(const RegionAccess &request);
    void run(cpu::WarpView warp, const cpu::SequenceEvent &event);
    void exit(cpu::WarpView warp, LaneMask lanes);
    void reachBarrier(cpu::WarpView warp, const cpu::Site &site);
    void releaseBarrier(std::uint64_t block, const cpu::Site &site);

    std::vector<Finding> findings() const { return resultsOf(m_skipped); }

private:
    // Since the last barrier.
    struct BlockState {
        std::array<LaneMask, warpsPerBlock> stored{};
        std::array<const cpu::Site *, warpsPerBlock> latestStore{};
        std::optional<std::uint32_t> skipper;
        const cpu::Site *barrier = nullptr;
        std::array<LaneMask, warpsPerBlock> waiting{};
    };

    cpu::LaunchView m_launch;
    std::vector<bool> m_returns; // by site; empty when the source is not known or there is no barrier
    PerBlock<BlockState> m_blocks;
    std::map<const cpu::Site *, RepeatedFinding> m_skipped;
};

} // namespace kernelpad::analysis
