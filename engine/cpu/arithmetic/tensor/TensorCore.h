#pragma once

#include "engine/cpu/arithmetic/tensor/Fragment.h"
#include "engine/data/SmallFloat.h"

namespace kernelpad::cpu {

struct ProductSettings {
    std::uint8_t shape : 4;
    Rounding rounding : 4; // of doubles
    MatrixElement a : 4;
    MatrixElement b : 4;
    MatrixElement c : 4;
    MatrixElement d : 4;
    bool saturate : 1;
    bool countDifferences : 1; // .xor.popc
    bool isWmma : 1;
    bool isAColumnMajor : 1;
    bool isBColumnMajor : 1;
};

// The bits of each element. A and the sums are stored by rows and B by columns, so that k runs along both factors.
struct ProductOperands {
    static constexpr std::size_t maxFactorElements = 16 * 256;
    static constexpr std::size_t maxSums = 256;

    std::array<std::uint64_t, maxFactorElements> a;
    std::array<std::uint64_t, maxFactorElements> b;
    std::array<std::uint64_t, maxSums> sums;
};

// Turns the sums from C into D, with the very roundings of an sm_90 GPU.
void multiplyAndAccumulate(const ProductSettings &settings, ProductOperands &operands);

} // namespace kernelpad::cpu
