#pragma once

#include "engine/program/inside/HostCalls.h"
#include "engine/runtime/listener/CopyQueue.h"

namespace kernelpad::listener {

// A launch on the GPU, whose memory is on its way to the host.
struct GpuCapture {
    std::uint64_t number = 0;
    const program::HostSite *site = nullptr;
    LaunchCapture capture;
    std::vector<CapturedArray> memoryAfter; // only of the launch that was asked for
    std::map<DeviceAddress, TexelArray> texelArrays; // by their addresses in the capture
    std::vector<DeviceRange> omitted; // allocations that were too many or too large, by address
    bool lacksTextures = false; // of a kind that the CPU device does not have
    std::uint64_t earlierFrees = 0;
    Snapshots::Marker before;
    Snapshots::Marker after;
};

// These put the copies and a marker into the queue. False if CUDA refuses one.
bool copyBefore(const GpuCapture &captured, CopyQueue &queue);
bool copyAfter(const GpuCapture &captured, CopyQueue &queue);

} // namespace kernelpad::listener
