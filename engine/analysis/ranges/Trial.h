#pragma once

#include "engine/analysis/screen/Screen.h"

namespace kernelpad::analysis {

// What a run of one block, with no checks, says of the exact checks of its launch. It does not depend on the machine.
struct Trial {
    std::uint64_t blocksInRange(std::uint64_t blocks, Dim3 block) const;
    // The blocks to search first, of these or else of all, if so many are unlikely to fit; otherwise none.
    std::vector<std::uint64_t> sampleOf(std::span<const std::uint64_t> blocks, Dim3 grid, double seconds) const;

    bool canDivide = false; // the launch has no clusters, child launches, malloc() or barrier for the grid
    bool mayWait = false; // for an earlier block, which must then not be left out
    std::uint64_t statements = 0; // that the kernel can reach
    std::uint64_t work = 0; // events that a BugFinder would get
    std::set<DeviceAddress> writtenArrays;
};

// From the capture's memory. With no block, it only reads the kernel.
Result<Trial> tryBlock(const ScreenSetting &setting, std::optional<std::uint64_t> block, const Job &job);

} // namespace kernelpad::analysis
