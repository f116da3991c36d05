#pragma once

#include "engine/compiler/Compiler.h"

namespace kernelpad::program {

// What nvcc made of one .cu file. It travels inside the object file, so it reaches the program however that is linked.
struct Unit {
    std::string path; // absolute
    std::map<std::string, std::string> files; // the text of that file and of the user's headers
    std::vector<std::string> defines;
    std::vector<std::string> includePaths;
    std::string ptx;
    std::string debugPtx; // empty when the source does not compile with -G
    std::string cubin;
    std::string log; // with the assembler's report
    bool isRelocatable = false;
};

// Changes with the fields of Unit and with the code that registers one.
constexpr std::string_view unitFormat = "kernelpad unit 2\n";

// The assembler takes no quote in a file's name, so the compilers are told a name with this in its place.
constexpr std::string_view quoteInPath = "%quote%";

std::string encodeUnit(const Unit &unit);
Result<Unit> decodeUnit(std::string_view bytes);

CompileRequest requestOf(const Unit &unit);
// With its kernels and variables, and their types. It has no diagnostics.
Program programOf(Unit unit);

} // namespace kernelpad::program
