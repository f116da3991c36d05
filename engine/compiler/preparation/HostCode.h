#pragma once

#include "engine/source/Outline.h"

#include <set>

namespace kernelpad::source {

// What must be hidden from NVRTC, which refuses all host code, and what must be changed for it.
struct HostCode {
    std::vector<const Declaration *> setAside;
    // What stands for a member that, only hidden, would change its class: a constructor, a virtual function, a
    // std::string. Also annotations that NVRTC needs and nvcc does not.
    std::vector<std::pair<const Token *, std::string>> respelled;
    // The keyword of constexpr functions, which nvcc lets device code use without __device__.
    std::vector<const Token *> constexprKeywords;
    bool isWholeProgram = false; // it has main(), launches a kernel, or uses a host library
};

// `wanted` are names that the project uses. Their declarations stay visible, like those that kernels use.
HostCode findHostCode(const Outline &outline, const std::set<std::string> &wanted);

} // namespace kernelpad::source
