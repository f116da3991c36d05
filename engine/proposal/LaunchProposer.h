#pragma once

#include "engine/proposal/HostProgram.h"

namespace kernelpad::proposal {

// "N = 1024". While a launch lists this among its guessed parts, the constant is a guess too.
std::string markOf(const Constant &constant);

// Rewrites the guessed parts of one launch, and adds the constants and buffers that they name to `project`, which
// holds only those that are not to change. Arguments that are to be guessed must be empty. Gives the buffers
// whose indices depend on data or could not be followed, or that may be meant to have a margin.
std::set<std::string> proposeLaunch(LaunchSpec &launch, const KernelInfo &kernel, Project &project,
                                    const Program &program, const SourceIndex &index);

// "reduce<float, 256>", with arguments from the source's own launch, from defaults or from the parameters' names.
std::string instanceOf(const KernelTemplate &kernel, const SourceIndex &index, const HostProgram &host);

} // namespace kernelpad::proposal
