#pragma once

#include "engine/compiler/Compiler.h"

namespace kernelpad::program {

// What nvcc, its assembler and the host compiler said of one source, with places, explanations and fixes.
std::vector<Diagnostic> compilerMessages(std::string_view log, const CompileRequest &request);

// `texts` has all of the program's own files, by path.
std::vector<Diagnostic> linkerMessages(std::string_view log, bool isForCpuDevice,
                                       const std::map<std::string, std::string> &texts);

// The functions and variables that a linker or the assembler missed, unqualified.
std::vector<std::string> undefinedNames(std::string_view log);

} // namespace kernelpad::program
