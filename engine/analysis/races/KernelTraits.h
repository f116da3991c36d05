#pragma once

#include "engine/cpu/Observer.h"

namespace kernelpad::analysis {

// The operand of a barrier that counts its threads; null for one that holds the whole block.
const ptx::Argument *threadCountOf(const ptx::Statement &barrier);

// Which ways to synchronise a kernel has statements for, so that it pays only for the checks that can find something.
struct KernelTraits {
    explicit KernelTraits(cpu::LaunchView launch);

    // Its flags order what they are meant to, although they have no fences.
    bool isLibrary = false;
    // It may store an element that stays in its place while the next tile reads it.
    bool compactsInPlace = false;
    bool hasNarrowScopes = false; // atomics for a block or a cluster
    bool usesAsyncProxy = false; // bulk copies or wgmma
    bool hasPartialBarriers = false; // named barriers or mbarriers
    bool mayPassFlags = false; // it can both release and read a flag
    std::vector<bool> isCachedLoad; // by site, if it may pass flags: a plain load that goes through the L1 cache
};

} // namespace kernelpad::analysis
