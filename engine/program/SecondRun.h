#pragma once

#include "engine/program/ProgramResult.h"

namespace kernelpad::program {

// A GPU shows neither a missing wait nor the host's use of unwritten memory, and only some of its launches are
// captured. This adds to its result what a run of the same program on the CPU device found, and settles the verdict.
void addSecondRun(ProgramResult &onGpu, ProgramResult onCpu);

} // namespace kernelpad::program
