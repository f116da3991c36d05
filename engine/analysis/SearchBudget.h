#pragma once

#include "engine/device/Launch.h"

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

namespace kernelpad::analysis {

// The processor time of the calling thread, in seconds. Unlike the clock, it does not depend on the machine's load.
double processorSeconds();

// About `count` blocks from `first` on, where mistakes are likeliest: the grid's corners, its last blocks, and the
// blocks on both sides of the end of a row.
std::set<std::uint64_t> edgeBlocks(Dim3 grid, std::uint64_t first, std::uint64_t count);

// Chooses the blocks of one launch that there is time to search. CUDA promises no order among blocks, so what they do
// with others left out is what they may do on a GPU. Each core has the seconds for itself.
class SearchBudget {
public:
    SearchBudget(Dim3 grid, double seconds)
        : m_grid(grid)
        , m_seconds(seconds)
    {
    }

    std::uint64_t chooseBlock(std::uint64_t next); // as CpuOptions::chooseBlock
    // Nothing while all the blocks seem to fit; then about how many more do.
    std::optional<std::uint64_t> blocksLeft(std::uint64_t begun, std::uint64_t blocks) const;
    bool isSpent() const { return spentSeconds() > m_seconds; }
    bool isOverdrawn() const; // so far that a running block must be stopped
    bool hasSkipped() const { return m_hasSkipped; }

private:
    double spentSeconds() const;

    Dim3 m_grid;
    double m_seconds;
    mutable std::mutex m_mutex;
    // Each core's processor time when it first asked, or at the first block.
    mutable std::map<std::thread::id, double> m_starts{{std::this_thread::get_id(), processorSeconds()}};
    std::set<std::uint64_t> m_chosen; // empty while all blocks seem to fit
    bool m_hasSkipped = false;
};

} // namespace kernelpad::analysis
