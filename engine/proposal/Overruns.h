#pragma once

#include "engine/proposal/KernelModel.h"

namespace kernelpad::proposal {

struct IntendedCount {
    double count = 0;
    bool isSure = false; // the kernel goes one element past a size that it states
};

// For a buffer whose size only the kernel's reach tells. If that is a little past a number that the kernel states, the
// product of two, or else the number of its threads, the buffer gets that size and the rest is an overrun.
std::optional<IntendedCount> intendedCountOf(std::size_t buffer, const Measurement &measured, bool countsThreads);

} // namespace kernelpad::proposal
