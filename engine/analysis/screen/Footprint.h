#pragma once

#include "engine/analysis/screen/ByteBits.h"
#include "engine/device/LaunchCapture.h"

#include <set>

namespace kernelpad::analysis {

using WrittenArrays = std::map<DeviceAddress, std::shared_ptr<const WrittenBits>>; // as in CapturedArray

// The bytes of one array that some blocks have used. Others may read what these only read, and update by atomics what
// these only update so.
struct UsedBytes {
    bool clashesWith(const UsedBytes &other) const;

    ByteBits owned;
    ByteBits read;
    ByteBits updated;
};

// Adds to what `bits` says of an array of this size.
void markWritten(std::shared_ptr<const WrittenBits> &bits, std::uint64_t bytes, const ByteBits &written);

// What some blocks have done to the arrays that their launch writes.
class Footprint {
public:
    Footprint(std::span<const CapturedArray> memory, const std::set<DeviceAddress> &arrays);

    const UsedBytes *find(DeviceAddress array) const; // null for one that it does not record
    bool add(const RegionAccess &request); // false for a write to such an array
    bool join(const Footprint &other); // of the same arrays; false if the two clash
    void markWritten(WrittenArrays &written) const;

private:
    struct Array : UsedBytes {
        std::uint64_t bytes = 0;
        bool isAllWritten = false; // otherwise it matters which atomic comes first
    };

    std::map<DeviceAddress, Array> m_arrays;
};

} // namespace kernelpad::analysis
