#pragma once

#include "engine/cpu/Observer.h"

namespace kernelpad::cpu {

// A launch that a kernel made. Its copies and fills are launches too, of the device's own kernels.
struct ChildLaunch {
    // The handles of cudaStreamTailLaunch and cudaStreamFireAndForget.
    static constexpr std::uint64_t tailStream = 3;
    static constexpr std::uint64_t unorderedStream = 4;

    Launch launch;
    bool isBuiltIn = false;
    std::string name; // of the kernel or the call
    std::uint64_t stream = 0; // the unnamed stream of each block, or thread, has a number of its own
    SourceLocation location;
    std::uint64_t number = 0; // the host's launch is 0, and each child has the next
};

// What an Observer with Interests::childLaunches may derive from too, to learn how the launches are ordered.
class ChildObserver {
public:
    virtual ~ChildObserver() = default;

    virtual void childQueued(WarpView warp, unsigned lane, const ChildLaunch &child) = 0;
    virtual void childStarts(const ChildLaunch &child) = 0; // before its launchBegan()
    // By the running grid, with streams numbered as in ChildLaunch.
    virtual void eventRecorded(std::uint64_t event, std::uint64_t stream) = 0;
    virtual void eventAwaited(std::uint64_t event, std::uint64_t stream) = 0;
};

} // namespace kernelpad::cpu
