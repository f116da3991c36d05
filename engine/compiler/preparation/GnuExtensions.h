#pragma once

#include "engine/compiler/preparation/Rewriter.h"

// GCC's extensions of C++, which nvcc takes on Linux and NVRTC does not.
namespace kernelpad::source {

// An extension that has no sound rewrite. It is left as it is, and this is said in place of NVRTC's error there.
struct RefusedExtension {
    SourceLocation location;
    std::string_view error; // a pattern for NVRTC's message
    std::string_view message;
    std::string_view explanation;
};

// Rewrites statement expressions, compound literals and named variadic parameters in what is not hidden. Adds the
// stand-ins that the new text needs to `names`.
std::vector<RefusedExtension> rewriteGnuExtensions(const Preprocessed &source, Rewriter &rewriter,
                                                   std::set<std::string> &names);

// Whether the source uses a part of C++20 that GCC has under every standard, such as designated initialisers.
bool borrowsFromCxx20(const Preprocessed &source, const Rewriter &rewriter);

// Makes NVRTC's flags ask for C++20, while __cplusplus still tells the standard that they asked for.
void raiseToCxx20(std::vector<std::string> &flags);

} // namespace kernelpad::source
