#pragma once

#include "engine/cpu/decode/KernelBuilder.h"

namespace kernelpad::cpu {

// A barrier lets go when every thread has either reached it or exited, so skipping one does not hang. To tell a
// thread that simply returned from one that went on to more work, this marks the stores that come after a barrier
// and cannot lead back to it. If the barrier completes when a thread has passed such a mark, that thread skipped it.
// `drafts` starts with the kernel, and lists each function after one that calls it.
void addSkipMarks(KernelCode &code, std::vector<FunctionDraft> &drafts, bool isDebug);

} // namespace kernelpad::cpu
