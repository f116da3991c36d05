#pragma once

#include "engine/cpu/arithmetic/FloatBits.h"

namespace kernelpad::cpu {

// A cvt statement's types and modifiers.
struct Conversion {
    ValueType to;
    ValueType from;
    Rounding rounding;
    bool toWhole : 1; // .rni, .rzi, .rmi or .rpi
    bool flush : 1;
    bool saturate : 1;
    bool relu : 1;
    bool finite : 1;
};

// Vector loops for the conversions that ordinary C++ makes. Empty for the others.
std::vector<Step> fastConversionSteps(const Conversion &conversion);

} // namespace kernelpad::cpu
