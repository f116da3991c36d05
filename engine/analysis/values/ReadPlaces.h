#pragma once

#include "engine/analysis/memory/PointerSources.h"
#include "engine/analysis/values/ScalarMentions.h"
#include "engine/cpu/Site.h"

namespace kernelpad::analysis {

// The statements of a function that take what an expression makes of one read.
struct ReadPlace {
    std::vector<std::size_t> statements; // a branch, the copy that ends a side of ?:, && or ||, or stores
    bool isUnconditional = false; // it goes into what its statement assigns
};

// The PTX has only lines. But a -G build has one branch for each ?, &&, ||, if and loop, and one store for each
// assignment to memory, in the order of the source. Where their numbers differ, nothing is found.
ReadPlace placeOf(const Mention &read, std::span<const cpu::Site> sites, const PointerSources &registers,
                  std::span<const debug::LocalVariable> variables);

} // namespace kernelpad::analysis
