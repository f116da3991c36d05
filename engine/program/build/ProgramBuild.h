#pragma once

#include "engine/program/build/Toolkit.h"
#include "engine/project/Project.h"

namespace kernelpad::program {

struct BuiltProgram {
    std::filesystem::path executable; // empty when it does not compile or link
    Toolkit toolkit;
    Program messages; // its log, diagnostics, flags and time
    std::vector<std::filesystem::path> records; // of the units, the main source's first
    std::vector<std::string> literals; // the strings in its sources, some of which name files
};

// The error has the name cannotConfine.
Result<> checkConfinement();

// Builds a project's `program`, confined. Steps whose inputs have not changed are taken from the cache.
Result<BuiltProgram> buildProgram(const Project &project, const DeviceInfo &device, const Job &job);

// The messages, with the kernels and the code of the first source that has any.
Program programOf(const BuiltProgram &built);

// Its sources, headers and the data files that it names, and optionally the sources and data that it may turn out to
// need. Headers that had to be looked for get their folders added to the project's include paths.
Result<std::vector<std::string>> filesNeededBy(Project &project, bool withLikely);

} // namespace kernelpad::program
