#pragma once

#include "engine/analysis/values/Undefined.h"
#include "engine/ptx/Syntax.h"

namespace kernelpad::analysis {

// Which bits of a statement's one result depend on which bits of its sources.
struct BitFlow {
    enum class Kind : std::uint8_t {
        Copy, // or an integer conversion
        Sum, // a bit reaches those above it
        Product, // likewise, unless the other factor is 0
        Logic,
        ShiftLeft,
        ShiftRight,
        FunnelLeft,
        FunnelRight,
        Extract,
        Insert,
        Permute,
        Reverse,
        Select,
        Halves, // each half of a packed pair by itself
        PackedPair, // two numbers are converted, the high half first
    };
    using Sources = std::array<Bits, 4>;

    Kind kind = Kind::Copy;
    std::uint8_t sourceBits = 0;
    std::uint8_t resultBits = 0;
    std::uint8_t table = 0; // of Logic, as lop3's
    bool isSigned = false;
    bool clamps = false; // a funnel shift's distance

    // `values` need hold only the statement's deciding operands.
    Bits undefinedResult(const Sources &undefined, const Sources &values) const;
};

// Nothing when any undefined bit spoils the whole result.
std::optional<BitFlow> bitFlowOf(const ptx::Statement &statement);

// `bits` of a number of `width` bits, as those of a wider one.
constexpr Bits extendedBits(Bits bits, unsigned width, bool isSigned)
{
    return isSigned && width != 0 && (bits >> (width - 1) & 1) != 0 ? bits | ~lowBits(width) : bits & lowBits(width);
}

} // namespace kernelpad::analysis
