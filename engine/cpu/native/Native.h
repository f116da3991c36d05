#pragma once

#include "engine/cpu/decode/KernelBuilder.h"

// Compiles a kernel to x86 code that gives the interpreter's results, in the interpreter's order.
//   plan/  finds the values that are uniform or affine across a warp, the accesses that share a bounds check,
//          and the loops that lanes had better run one after another, or one lane as vectors
//   emit/  generates the code, with Xbyak
//   run/   runs a block, calls the handlers of rare instructions, and hands the block to the interpreter when it must
namespace kernelpad::cpu::native {

// For a kernel that has been assembled, followed by the functions that generated code may call. Null if it is only to
// be interpreted.
std::unique_ptr<NativeKernel> prepare(KernelBuilder &kernel, std::span<const FunctionDraft> drafts, bool mayUseAvx512);

} // namespace kernelpad::cpu::native
