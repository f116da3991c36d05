#pragma once

#include "engine/compiler/Program.h"

#include <functional>
#include <span>

namespace kernelpad {

// The types that a -G cubin's DWARF describes.
struct DebugInfo {
    std::map<std::string, std::vector<Parameter>> parameters; // by the kernel's symbol
    std::map<std::string, Type> variables; // by symbol
    std::vector<Type> probed; // in the order given to probeFor()
};

// DWARF has no alignments, and no types that no code uses. This is a kernel that brings both in; what the
// compiler says about its line `n` concerns the type at probedIndex(n).
std::string probeFor(std::span<const std::string> typeSpellings);
std::size_t probedIndex(int line, std::size_t typeCount);

// Empty when there is no debug information.
DebugInfo readDebugInfo(std::string cubin, std::span<const std::string> probedSpellings,
                        const std::function<bool(const std::string &symbol)> &isWanted);

} // namespace kernelpad
