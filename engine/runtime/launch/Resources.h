#pragma once

#include "engine/runtime/launch/Modules.h"

namespace kernelpad::runtime {

// What the assembler reports. Code that the program loaded by itself is assembled when this is first asked.
KernelResources resourcesOf(const Kernel &kernel);

} // namespace kernelpad::runtime
