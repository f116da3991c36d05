#pragma once

#include "engine/analysis/races/shadow/Shadow.h"

namespace kernelpad::analysis {

// The accesses of one role that some lanes of a warp make to a region.
struct WarpRequest {
    Record laneZero = 0;
    LaneMask lanes = 0;
    LaneMask following = 0; // as in cpu::Targets
    LaneMask repeating = 0;
    unsigned widthBits = 0;
    ByteSpan span;
    const std::int64_t *offsets = nullptr; // for each lane
    const std::byte *values = nullptr; // as in cpu::MemoryEvent
    const std::byte *previous = nullptr;
    Time deadBefore = 0; // before this time, nothing in the region can race any more

    std::uint64_t offset(unsigned lane) const { return static_cast<std::uint64_t>(offsets[lane]); }
};

// A request that is kept for later. Its offsets are in RegionAccesses::savedOffsets.
struct SavedRead {
    WarpRequest request;
    bool isRun = false; // all lanes follow the first, whose offset alone is kept
};

// The accesses to one region in one launch.
//
// Most reads are of data that nobody writes at the time: a launch's inputs, or a tile between two barriers. These
// cannot race, so they are only saved as they come, and enter the Shadow if a write to their span turns up.
struct RegionAccesses {
    Shadow shadow;
    ByteSpan written;
    ByteSpan savedSpan;
    std::vector<SavedRead> savedReads;
    std::vector<std::int64_t> savedOffsets;
    bool savesReads = true;
    bool droppedReads = false; // only their span is kept
    bool needsWatching = false; // it may have a race with an access that was dropped or forgotten

    void dropReads()
    {
        savedReads = std::vector<SavedRead>();
        savedOffsets = std::vector<std::int64_t>();
        droppedReads = true;
    }

    // For shared memory, once all that came before is ordered before all that follows.
    void resetAtBarrier(ByteSpan pendingWrites)
    {
        written = pendingWrites;
        savedSpan = {};
        savedReads.clear();
        savedOffsets.clear();
        savesReads = true;
    }
};

} // namespace kernelpad::analysis
