#pragma once

#include "engine/compiler/Program.h"

namespace kernelpad {

struct ParsedLog {
    std::vector<Diagnostic> diagnostics; // with names demangled
    std::map<std::string, KernelResources> resources; // by symbol, from the assembler's report
};

// Reads what NVRTC and its assembler print. `end` is where "At end of source" is.
ParsedLog parseLog(std::string_view log, const SourceLocation &end = {});

// The file name that NVRTC gives to the list of kernels that were asked for.
constexpr std::string_view nameExpressionsFile = "__nv_name_map";

} // namespace kernelpad
