#pragma once

#include "engine/analysis/RegionAccess.h"

#include <memory>

namespace kernelpad::analysis {

using Bits = std::uint64_t;
constexpr Bits allBits = ~Bits{0};

constexpr Bits lowBits(std::uint64_t count)
{
    return count >= 64 ? allBits : (Bits{1} << count) - 1;
}

// The undefined bits of a value in each lane, and where the latest of them came from.
struct Undefined {
    using LaneBits = std::array<Bits, warpSize>;

    LaneMask lanes = 0; // that have any
    std::uint32_t origin = 0; // in the UndefinedLog, from 1
    Bits same = allBits; // in each of those lanes,
    std::shared_ptr<const LaneBits> each{}; // unless they differ

    template <class BitsIn>
    static Undefined of(LaneMask some, std::uint32_t origin, BitsIn bitsIn)
    {
        Undefined value{0, origin};
        LaneBits bits{};
        bool differ = false;
        for (const unsigned lane : eachLane(some)) {
            if ((bits[lane] = bitsIn(lane)) == 0)
                continue;
            differ |= value.lanes != 0 && bits[lane] != value.same;
            value.lanes |= laneBit(lane);
            value.same = bits[lane];
        }
        if (differ)
            value.each = std::make_shared<const LaneBits>(bits);
        return value;
    }

    Bits bitsIn(unsigned lane) const { return !hasLane(lanes, lane) ? 0 : each ? (*each)[lane] : same; }
    Undefined in(LaneMask some) const { return {lanes & some, origin, same, each}; }
    Undefined whole() const { return {lanes, origin}; }

    template <class Change>
    Undefined changed(Change change) const
    {
        if (lanes == 0)
            return {};
        if (each)
            return of(lanes, origin, [&](unsigned lane) { return change((*each)[lane]); });
        const Bits bits = change(same);
        return {bits != 0 ? lanes : 0, origin, bits};
    }

    // The two halves of a 128-bit register share their bits.
    Undefined part(unsigned first, unsigned count) const
    {
        return changed([=](Bits bits) { return bits >> first % 64 & lowBits(count); });
    }

    Undefined placed(unsigned first, unsigned count) const
    {
        return changed([=](Bits bits) { return (bits & lowBits(count)) << first % 64; });
    }

    void include(const Undefined &other)
    {
        const bool areUniform = !each && !other.each;
        if (other.lanes == 0)
            return;
        if (lanes == 0)
            *this = other;
        else if (areUniform && (same == other.same || lanes == other.lanes))
            *this = {lanes | other.lanes, origin, same | other.same};
        else
            *this = of(lanes | other.lanes, origin, [&](unsigned lane) { return bitsIn(lane) | other.bitsIn(lane); });
    }
};

} // namespace kernelpad::analysis
