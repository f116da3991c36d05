#pragma once

#include "engine/compiler/Build.h"

namespace kernelpad {

// Puts what the builds, their logs and their debug information say into one Program.
Program programFrom(Builds builds, const CompileRequest &request, const source::PreparedSource &prepared);

// For a .ptx or .cubin, which needs no compiler.
Program programFromModule(const Source &source);

} // namespace kernelpad
