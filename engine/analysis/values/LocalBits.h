#pragma once

#include "engine/analysis/values/Undefined.h"
#include "engine/data/Type.h"

#include <map>

namespace kernelpad::analysis {

// The undefined bits of a call's local memory, for the lanes of one warp.
class LocalBits {
public:
    bool isAllDefined() const { return m_bytes.empty(); }
    bool isDefined(ByteSpan span, LaneMask lanes) const;
    std::uint32_t originAt(std::uint64_t offset) const { return offset < m_bytes.size() ? m_bytes[offset].origin : 0; }
    Bits at(unsigned lane, std::uint64_t offset) const; // of one byte

    void store(LaneMask lanes, std::uint64_t offset, unsigned bytes, const Undefined &value);
    void restore(const LocalBits &initial, ByteSpan span, LaneMask lanes);
    // Padding and what has no known layout stay defined, since copying them is no mistake. A union that is only
    // a part of its variable may be meant to be empty, so it can be copied as padding can.
    void declare(std::uint64_t offset, const Type &type, std::uint32_t origin, bool isWholeVariable = true);

private:
    struct Byte {
        LaneMask lanes = 0; // in which some bit is undefined
        std::uint32_t origin = 0;
    };

    std::vector<Byte> m_bytes; // those past the end are defined
    std::map<std::uint64_t, std::array<std::uint8_t, warpSize>> m_definedBits; // of the bytes that have some
};

// The bits of an object's byte that are not padding.
Bits dataBitsAt(const Type &type, std::uint64_t offset, bool inUnions = true);

} // namespace kernelpad::analysis
