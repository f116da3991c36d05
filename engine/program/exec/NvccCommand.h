#pragma once

#include "engine/base/Error.h"

#include <vector>

namespace kernelpad::program {

// A command line of nvcc, sorted by what each word is for. The architecture is always the CPU device's.
struct NvccCommand {
    enum class Goal : std::uint8_t { Program, Run, Objects, DeviceLink, Archive, Image, Other };

    Goal goal = Goal::Program;
    std::vector<std::string> inputs;
    std::string output;
    std::string outputFolder;
    std::string language; // from -x
    std::string hostCompiler;
    std::string architecture = "sm_90";
    std::vector<std::string> compileFlags; // in nvcc's spelling
    std::vector<std::string> dependencyFlags; // -MD and its kin
    std::vector<std::string> hostFlags; // -Xcompiler's, which the link gets too
    std::vector<std::string> linkFlags; // in g++'s spelling, without NVIDIA's libraries
    std::vector<std::string> runArguments;
    std::vector<std::string> includePaths; // absolute
    std::vector<std::string> defines;
    bool isRelocatable = false;
    bool isOptimised = false; // it states a level for host code
    bool isVerbose = false;
    std::string imageExtension; // "fatbin" or "cubin"
};

Result<NvccCommand> parseNvccCommand(std::vector<std::string> words);

} // namespace kernelpad::program
