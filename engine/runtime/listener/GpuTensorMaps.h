#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/device/TensorMap.h"

namespace kernelpad::listener {

// The tensor maps that the driver has encoded for the program. Their layout is the driver's secret, so a capture gets
// the CPU device's own wherever it holds the same 128 bytes.
class GpuTensorMaps {
public:
    void add(const void *map, TensorMapSpec spec);
    const TensorMapSpec *find(const void *map) const; // null if it is none

    // Those of the maps in the arguments. With none there, those of all maps, since memory may hold any.
    std::vector<DeviceAddress> tensorsOf(const Launch &launch) const;
    void translate(std::span<std::byte> bytes) const;
    void translate(const std::vector<CapturedArray> &snapshots) const;

private:
    std::map<TensorMapBytes, TensorMapSpec> m_specs;
};

} // namespace kernelpad::listener
