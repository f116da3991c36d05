#pragma once

#include "engine/device/Device.h"
#include "engine/program/build/Toolkit.h"

#include <filesystem>

namespace kernelpad::program {

// For the host compiler, on every file of a program.
std::vector<std::string> hostFlagsFor(const Tools &tools);
// The same with no call of the compiler to ask whether it has the sanitizer's parameters, as for a cache's key.
std::vector<std::string> hostFlagsFor(DeviceKind device, bool hasParameters);

// For the host compiler as it links, after the objects. `libraries` are NVIDIA's that the program uses: "cublas".
Result<std::vector<std::string>> linkFlagsFor(DeviceKind device, const std::vector<std::string> &libraries,
                                              const std::filesystem::path &toolkitLibraries);

} // namespace kernelpad::program
