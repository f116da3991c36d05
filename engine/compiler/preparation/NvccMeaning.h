#pragma once

#include "engine/compiler/preparation/Rewriter.h"
#include "engine/source/Outline.h"

// Where NVRTC accepts a text and gives it another meaning than nvcc on Linux does.
namespace kernelpad::source {

// Stands for `pow` in the text that NVRTC gets. It is as long, so no column moves.
constexpr std::string_view promotingPow = "_Pw";

// NVRTC ignores `packed` and `aligned` after a type's closing brace, and obeys them after its keyword.
void moveTypeAttributes(const Preprocessed &source, Rewriter &rewriter);

// It also ignores them as [[gnu::packed]] and [[gnu::aligned]].
void respellGnuAttributes(const Preprocessed &source, Rewriter &rewriter);

// __has_include(<cstdint>) is false to NVRTC, though Kernelpad supplies what that header declares.
void answerHeaderTests(const Preprocessed &source, Rewriter &rewriter);

// pow(float, int) is a float to NVRTC and a double to nvcc. No overload can replace NVRTC's, so the calls get the name
// of a stand-in, which is added to `names`.
void promotePowers(const Preprocessed &source, const Outline &outline, Rewriter &rewriter,
                   std::set<std::string> &names);

// The toolkit's headers that make int64_t a `long long` under NVRTC, changed to `long`, by the name that includes them.
std::map<std::string, std::string> headersWithLongInt64(std::span<const std::string> toolkitFolders);

} // namespace kernelpad::source
