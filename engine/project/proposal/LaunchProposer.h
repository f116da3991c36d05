#pragma once

#include "engine/project/proposal/HostProgram.h"

namespace kernelpad::proposal {

// Rewrites the guessed parts of one launch, and adds the constants and buffers that they name to `project`, which
// holds only those that are not to change. Arguments that are to be guessed must be empty.
void proposeLaunch(LaunchSpec &launch, const KernelInfo &kernel, Project &project, const Program &program, const SourceIndex &index);

} // namespace kernelpad::proposal
