#pragma once

#include "engine/analysis/memory/PointerSources.h"

namespace kernelpad::analysis {

bool callsPrintf(const ptx::Statement &statement);
// The stores of such a call's values, in their order.
std::vector<const ptx::Statement *> printfArgumentsOf(const ptx::Function &function, const ptx::Statement &call,
                                                      const PointerSources &pointers);
// Those of all a function's calls that give one of its own arrays to a %s with no precision.
std::vector<const ptx::Statement *> printedLocalStringsIn(const ptx::Module &module, const ptx::Function &function);

} // namespace kernelpad::analysis
