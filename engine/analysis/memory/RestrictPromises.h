#pragma once

#include "engine/analysis/UserSource.h"
#include "engine/analysis/memory/PointerSources.h"
#include "engine/debug/DebugInfo.h"

// Which pointers the source declares __restrict__. A function makes no promise unless it has two pointers.
namespace kernelpad::analysis {

struct PointerParameter {
    std::string name;
    bool isRestrict = false;
    const ptx::Statement *definition = nullptr; // in an InlinedPromise, what first sets its register
};

// One for each parameter in the PTX, or none.
std::vector<PointerParameter> restrictParametersOf(SourceTokens &source, const debug::DebugInfo &debugInfo,
                                                   const ptx::Function &function);

// Of the parameters of an inlined call, or of the __restrict__ variables of one block.
struct InlinedPromise {
    std::string_view function;
    std::vector<PointerParameter> pointers;
    const ptx::Statement *entry = nullptr; // the last of their definitions
    debug::PtxRange code;
};

std::vector<InlinedPromise> inlinedPromisesIn(SourceTokens &source, const debug::DebugInfo &debugInfo,
                                              const ptx::Function &function);

} // namespace kernelpad::analysis
