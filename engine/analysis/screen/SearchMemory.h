#pragma once

#include "engine/analysis/screen/PartialCopy.h"

namespace kernelpad::analysis {

// A device's memory while a search runs a captured launch on it, again and again. A large array that is written gets a
// PartialCopy. While this lasts, it is the device's CpuOptions::reaching.
class SearchMemory {
public:
    SearchMemory(CpuDevice &device, std::span<const CapturedArray> captured); // which must outlive their use
    ~SearchMemory();
    SearchMemory(const SearchMemory &) = delete;
    SearchMemory &operator=(const SearchMemory &) = delete;

    // While no other core runs.
    Result<> restore(); // what was captured
    Result<bool> copyPartly(const CapturedArray &array); // false for one that is small or has a whole copy
    Result<> makeWritable(const CapturedArray &array);
    void finish(); // leaves each array whole on the device; the captured ones may be gone

    // Any core may call these, the second only for loads unless it runs alone.
    PartialCopy *copyOf(DeviceAddress array);
    void reach(DeviceAddress address, std::uint64_t bytes, bool isWrite);

private:
    struct LargeArray {
        const CapturedArray &captured;
        std::optional<PartialCopy> copy;
    };

    CpuDevice &m_device;
    std::span<const CapturedArray> m_captured;
    std::map<DeviceAddress, LargeArray> m_large; // by their ends
};

} // namespace kernelpad::analysis
