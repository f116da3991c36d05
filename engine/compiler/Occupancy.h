#pragma once

#include "engine/compiler/Program.h"

namespace kernelpad {

// How full one multiprocessor can be, worked out with no GPU.
struct Occupancy {
    std::uint32_t blockThreads = 0;
    std::uint32_t blocks = 0; // resident at once; 0 when such a block cannot be launched
    std::uint32_t warps = 0;
    std::uint32_t maxWarps = 0;
    std::string limitedBy; // "registers", "shared memory", "warp slots", "block slots", or several joined by "and"

    double fraction() const { return maxWarps ? double(warps) / maxWarps : 0; }
};

// "sm_50", ...: those whose multiprocessors we know.
std::vector<std::string> occupancyArchitectures();

Result<Occupancy> occupancyOf(std::string_view architecture, const KernelResources &kernel, std::uint32_t blockThreads,
                              std::uint64_t dynamicSharedBytes = 0);

// For blocks of 32, 64, ... 1,024 threads.
Result<std::vector<Occupancy>> occupancyByBlockSize(std::string_view architecture, const KernelResources &kernel,
                                                    std::uint64_t dynamicSharedBytes = 0);

} // namespace kernelpad
