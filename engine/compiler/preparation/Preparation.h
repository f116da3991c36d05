#pragma once

#include "engine/compiler/Compiler.h"
#include "engine/compiler/preparation/GnuExtensions.h"
#include "engine/compiler/preparation/HostCode.h"
#include "engine/source/Preprocessor.h"

namespace kernelpad::source {

// Stands for `__device__ constexpr` in the text that NVRTC gets. It is as long as `constexpr`, so no column moves.
constexpr std::string_view deviceConstexpr = "__kp_cexp";

// A source as NVRTC can take it, and what was learnt on the way. Its parts point into each other: never copy it.
struct PreparedSource {
    Preprocessed preprocessed;
    Outline outline;
    HostCode hostCode;
    std::vector<const Declaration *> kept; // at namespace scope
    std::vector<const Include *> missingHeaders; // left out, to see whether the device code needs them
    std::vector<RefusedExtension> refusedExtensions;

    std::string text;
    std::map<std::string, std::string> headers; // by the name that includes them
    std::string slowIncludes; // the lines at the start of `text` that are worth precompiling
    std::vector<TextRange> setAside;
    bool wantsCxx20 = false;
    bool wantsLongInt64 = false; // the toolkit's headers must agree with the int64_t that the source gets
};

// Sets host code aside and supplies missing names, unless the request is strict, and declares the table's structs.
PreparedSource prepareSource(const CompileRequest &request, const PreprocessorSettings &settings,
                             bool guardsBranches = true);

} // namespace kernelpad::source
