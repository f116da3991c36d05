#pragma once

#include "engine/cpu/execute/Probes.h"

namespace kernelpad::analysis {

// Whether no two lanes of a warp race among these accesses to shared memory. Unlike Tags, it follows a __syncwarp() for
// some of the lanes.
bool areLanesOrdered(std::span<const cpu::Probe> phase, unsigned cellBits);

} // namespace kernelpad::analysis
