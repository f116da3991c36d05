#pragma once

#include "engine/analysis/Replayer.h"
#include "engine/program/inside/DeviceCode.h"
#include "engine/runtime/memory/Memory.h"

#include <list>
#include <unordered_map>

namespace kernelpad::runtime {

struct LoadedModule;

// Its address is the program's cudaFunction_t, cudaKernel_t or CUfunction.
struct Kernel {
    LoadedModule *module = nullptr;
    const void *function = nullptr; // how the program knows it
    std::string symbol;
    std::string name; // as in the source
    const KernelInfo *info = nullptr; // null where the build does not describe it
    std::vector<std::uint64_t> parameterBytes;
    KernelAttributes attributes;
    int architecture = 90; // that it was compiled for
    bool isFromCuda13 = false; // whose runtime has another code for an impossible shape
    bool mayPoll = false; // for a word that the host or another launch sets
    // What cudaFuncSetAttribute() may change.
    std::uint64_t maxDynamicSharedBytes = 0;
    int preferredCarveout = -1;
    bool allowsLargeClusters = false;
};

// Device code. It is parsed when first used, and again after a reset.
struct LoadedModule {
    program::DeviceCode code;
    std::unique_ptr<Module> optimised;
    std::unique_ptr<Module> debug; // shares the variables of `optimised`
    std::map<Build, std::unique_ptr<Replayer>> replayers; // null for a build that cannot be had
    VariablePlaces managedVariables;
    std::map<std::string, Kernel> kernels; // by symbol
    std::optional<decltype(ModuleImage::resources)> assembled; // where the build did not tell
};

// A __device__, __constant__ or __managed__ variable, as nvcc's code registers it.
struct RegisteredVariable {
    const void *fatBinary = nullptr;
    std::string symbol;
    std::uint64_t bytes = 0;
    bool wasNamedInCall = false;
};

class Modules {
public:
    Modules(CpuDevice &device, Memory &memory);

    void registerKernel(const void *fatBinary, const void *hostFunction, std::string symbol);
    void registerVariable(const void *hostAddress, RegisteredVariable variable);
    Status<void *> registerManagedVariable(RegisteredVariable variable);
    Status<LoadedModule *> moduleOf(const void *fatBinary); // loaded

    LoadedModule &add(program::DeviceCode code);
    LoadedModule &add(std::string ptx, std::string debugPtx = {});
    Status<> load(LoadedModule &module);
    void unloadAll();

    Status<Kernel *> kernel(LoadedModule &module, const std::string &symbol);
    Status<Kernel *> kernel(const void *function); // a __global__ function's address, or a Kernel's
    Status<DeviceRange> variable(LoadedModule &module, const std::string &symbol);
    Status<DeviceRange> variable(const void *hostSymbol);

    // The name of the variable whose stand-in on the host holds this address, or nothing.
    std::string variableOnHostAt(DeviceAddress address) const;
    // A pointer variable that the host has set on its own side, while it is null on the device; or nothing.
    std::string variableSetOnHostOnly();
    // A __constant__ variable of the kernel's that is all zeros, and of which the host has filled only its own copy.
    std::string constantSetOnHostOnly(const Kernel &kernel);
    Replayer *replayerOf(LoadedModule &module, Build build); // may be null
    // All memory as it is now, with what has been written of it.
    LaunchCapture capture(LoadedModule &module, const Launch &launch);

private:
    struct RegisteredKernel {
        const void *fatBinary = nullptr;
        std::string symbol;
        Kernel *found = nullptr;
    };

    Status<LoadedModule *> unloadedModuleOf(const void *fatBinary);

    CpuDevice &m_device;
    Memory &m_memory;
    std::list<LoadedModule> m_modules;
    std::map<const void *, LoadedModule *> m_byFatBinary;
    std::unordered_map<const void *, RegisteredKernel> m_kernels;
    std::map<DeviceAddress, RegisteredVariable> m_variables; // by the host's address
    std::optional<Compiler> m_compiler;
};

// For an engine's Error: one that says the device cannot do it ends the program.
Failure failureOf(const Error &error, cudaError_t code);

} // namespace kernelpad::runtime
