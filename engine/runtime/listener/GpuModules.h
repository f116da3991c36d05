#pragma once

#include "engine/compiler/Nvrtc.h"
#include "engine/program/inside/DeviceCode.h"

namespace kernelpad::listener {

// The code that a program compiles and loads by itself. A replay needs its PTX.
class GpuModules {
public:
    std::map<const void *, NvrtcInput> nvrtcPrograms;
    std::map<const void *, std::vector<std::string>> linkerInputs; // their PTX, which is empty for machine code

    void addCubin(std::string cubin, std::string ptx) { m_cubins[std::move(cubin)] = std::move(ptx); }
    // Empty for an image with no readable PTX that the program did not make.
    std::string ptxOf(const void *image) const;

    void add(const void *module, std::string ptx) { m_modules[module] = {std::move(ptx)}; }
    // Without a program where the PTX is not known.
    program::DeviceCode codeOf(const void *module);

private:
    struct Module {
        std::string ptx;
        program::DeviceCode code;
    };

    std::map<std::string, std::string> m_cubins;
    std::map<const void *, Module> m_modules;
};

} // namespace kernelpad::listener
