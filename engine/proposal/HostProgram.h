#pragma once

#include "engine/proposal/reading/Walker.h"

namespace kernelpad::proposal {

// The values of a project's integer constants, by name.
using Sizes = std::map<std::string, double>;

Sizes sizesOf(const std::vector<Constant> &constants);

// Gives a walk the macros that stand for the project's constants.
void bindMacroConstants(Walker &walker, const SourceIndex &index, const Sizes &sizes);

// The launches and sizes that a source states, which a guess must not replace. Only the functions that hold a launch
// are read: what their callers pass is learned by running the program.
struct HostProgram {
    std::vector<HostLaunch> launches; // in order
    std::vector<Region> allocations;

    // The launch of that kernel with the most known values; the first on a tie.
    const HostLaunch *launchOf(std::string_view kernel) const;
};

HostProgram readHostProgram(const SourceIndex &index, const Sizes &sizes);

using Dimensions = std::array<double, 3>;
// Nothing unless all three are known and positive.
std::optional<Dimensions> dimensionsOf(const Symbolic &value);

} // namespace kernelpad::proposal
