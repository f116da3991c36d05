#pragma once

#include "engine/compiler/Program.h"

namespace kernelpad {

// What a module says about itself without debug information. Parameters and variables are Opaque.
struct ModuleOutline {
    std::string architecture;
    std::vector<KernelInfo> kernels;
    std::vector<VariableInfo> variables;
};

// Reads only the declarations, and skips what it does not understand.
ModuleOutline outlineOfPtx(std::string_view ptx);
// With each kernel's resources, apart from spills.
Result<ModuleOutline> outlineOfCubin(std::string cubin);

Type opaqueType(std::uint64_t size, std::uint64_t alignment = 1);

// Gives the kernels their source names; overloads keep their parameter lists.
void nameKernels(std::vector<KernelInfo> &kernels);

} // namespace kernelpad
