#pragma once

#include "engine/runtime/listener/GpuArrays.h"
#include "engine/runtime/listener/GpuCapture.h"

namespace kernelpad::listener {

// Runs the captures on the CPU device within the budget, and sends what it finds. `fault` is the GPU's own report, if
// it had one; it is sent unless a replay explains it.
void searchCaptures(const std::vector<GpuCapture> &captures, const GpuArrays &arrays, std::optional<Finding> fault);

} // namespace kernelpad::listener
