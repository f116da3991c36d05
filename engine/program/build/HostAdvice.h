#pragma once

#include "engine/compiler/Compiler.h"

// Explanations and fixes for mistakes in host code.
namespace kernelpad::program {

// The message that nvcc has for the same mistake as this one of g++'s, or nothing.
std::string inNvccsWords(std::string_view message);

// For a message in nvcc's words. `text` is that of the diagnostic's file.
void addHostAdvice(Diagnostic &diagnostic, std::string_view text);

// For an error of the linker's about this name. `texts` has all of the program's own files, by path.
void explainUndefined(Diagnostic &diagnostic, std::string_view name, const std::map<std::string, std::string> &texts);
void explainDefinedTwice(Diagnostic &diagnostic, std::string_view name,
                         const std::map<std::string, std::string> &texts);

} // namespace kernelpad::program
