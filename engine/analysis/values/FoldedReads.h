#pragma once

#include "engine/analysis/UserSource.h"
#include "engine/cpu/Site.h"
#include "engine/debug/DebugInfo.h"

namespace kernelpad::analysis {

// Where no path has set a scalar variable, even a -G build computes with it at compile time: `unset * x` becomes 0 or
// a NaN, and no register is read. These are the statements that the result went into.
struct FoldedRead {
    const cpu::Site *site = nullptr; // a branch, a store, a copy, or a statement with a NaN
    const debug::LocalVariable *variable = nullptr; // null when it is not known
};

// `sites` are all of one function's.
std::vector<FoldedRead> foldedReadsIn(std::span<const cpu::Site> sites, const debug::Function *function,
                                      SourceTokens &source);

} // namespace kernelpad::analysis
