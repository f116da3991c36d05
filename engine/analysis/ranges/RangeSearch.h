#pragma once

#include "engine/analysis/screen/Screen.h"

namespace kernelpad::analysis {

struct RangeSetting {
    const ScreenSetting &search;
    std::span<const std::uint64_t> blocks; // in order; empty for all of them
    std::set<DeviceAddress> writtenArrays; // as far as they are known
    bool doAtomicsCommute = false;
    std::optional<double> seconds; // for each core
    std::uint64_t blocksInRange = 1;

    std::uint64_t count() const { return blocks.empty() ? search.capture.launch.shape.grid.volume() : blocks.size(); }
};

struct SearchedRanges {
    LaunchOutcome launch;
    Footprint footprint;
    bool isPartial = false; // the seconds did not last
};

// Makes the exact checks of some blocks on all cores, from the capture's memory. Each range of blocks has a BugFinder
// of its own, and the ranges do not depend on the cores. Nothing says that one BugFinder must see the whole launch in
// order: it is small, its ranges share written bytes, or its blocks wait for each other.
Result<std::optional<SearchedRanges>> searchInRanges(RangeSetting setting, const Job &job);

} // namespace kernelpad::analysis
