#pragma once

#include "engine/cpu/decode/KernelBuilder.h"

namespace kernelpad::cpu {

// Makes a function take fewer dispatches, with the same results and the same accesses in the same order:
// - what is the same for the whole launch, for a block, or for a warp of any block moves to a prologue;
// - base + index * size folds into the access, and a comparison into its branch;
// - copies, and results that nothing reads, go; a NaN gets the GPU's bits only where they can be seen.
void optimise(KernelBuilder &kernel, FunctionDraft &draft);

} // namespace kernelpad::cpu
