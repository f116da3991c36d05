#pragma once

#include "engine/cpu/decode/KernelBuilder.h"

namespace kernelpad::cpu {

// Decodes a kernel, runs the passes below and assembles it.
// Refuses a kernel that can reach a statement which the device cannot run.
Result<std::unique_ptr<KernelCode>> decodeKernel(const LinkedModule &module, std::uint32_t kernel,
                                                 const DecodeOptions &options);

// A barrier lets go when every thread has either reached it or exited, so skipping one does not hang. To tell a
// thread that simply returned from one that went on to more work, this marks the stores that come after a barrier
// and cannot lead back to it. If the barrier completes when a thread has passed such a mark, that thread skipped it.
// `drafts` starts with the kernel, and lists each function after one that calls it.
void addSkipMarks(KernelCode &code, std::vector<FunctionDraft> &drafts, bool isDebug);

// Compares the pointer of each indirect call with the functions that fit it, and calls those directly. Lanes run in the
// same order.
void resolveIndirectCalls(KernelBuilder &kernel, std::vector<FunctionDraft> &drafts);

// Copies into the kernel the functions that it calls, unless they recurse, wait or have local memory. Lanes run in the
// same order, and findings have the same call stacks.
void inlineCalls(KernelBuilder &kernel, std::vector<FunctionDraft> &drafts);

// Makes a function take fewer dispatches, with the same results and the same accesses in the same order:
// - what is the same for the whole launch, for a block, or for a warp of any block moves to a prologue;
// - base + index * size folds into the access, and a comparison into its branch;
// - copies, and results that nothing reads, go; a NaN gets the GPU's bits only where they can be seen.
void optimise(KernelBuilder &kernel, FunctionDraft &draft);

} // namespace kernelpad::cpu
