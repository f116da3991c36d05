#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/program/inside/DeviceCode.h"
#include "engine/runtime/listener/GpuArrays.h"

#include <unordered_map>

namespace kernelpad::listener {

struct GpuKernel {
    const void *hostFunction = nullptr; // null for a function of the driver API
    void **unit = nullptr;
    std::string symbol;
    void *module = nullptr; // of a function of the driver API
    bool isInLibrary = false; // `module` is a CUlibrary
    program::DeviceCode code;
    // The rest is filled in at the first launch, and so is the code that nvcc built.
    std::string name;
    const KernelInfo *info = nullptr; // null where the code is not known
    bool usesTensorMaps = false; // or another kernel of its module does
    bool mayPoll = false; // for a word that the host or another launch sets
};

// What nvcc's code registers before main(), and what the program looks up in its own modules.
class GpuKernels {
public:
    struct Variable {
        void **unit = nullptr;
        const void *hostAddress = nullptr; // for a managed variable, of the pointer to it
        std::string symbol;
        std::uint64_t bytes = 0;
        bool isConstant = false;
        bool isManaged = false;
    };

    void addUnit(void **unit, const void *fatBinary) { m_fatBinaries[unit] = fatBinary; }
    void addKernel(const void *handle, GpuKernel kernel);
    void addAlias(const void *handle, const void *known);
    void addVariable(Variable variable) { m_variables.push_back(std::move(variable)); }

    // Its module is loaded too, so that the time for that is not counted as the kernel's.
    const GpuKernel &find(const void *handle);
    // By a handle that a graph's node gives. Null for a kernel of one of NVIDIA's libraries.
    const GpuKernel *findLoaded(const void *handle);
    // The context is gone, and its functions have to be loaded again.
    void reset() { m_areAllLoaded = false; }
    // With their addresses and sizes, but no bytes yet.
    std::vector<std::pair<CapturedArray, std::uint64_t>> variablesOf(const GpuKernel &kernel) const;

private:
    void load(GpuKernel &kernel);

    std::map<void **, const void *> m_fatBinaries;
    std::deque<GpuKernel> m_kernels;
    std::unordered_map<const void *, GpuKernel *> m_byHandle; // a kernel may have several
    std::vector<Variable> m_variables;
    bool m_areAllLoaded = false;
};

// From a launch's array of pointers to them, or from its `extra` options. None for a kernel whose code is not known.
std::vector<ArgumentBytes> argumentsOf(const GpuKernel &kernel, void *const *pointers, void *const *extra = nullptr);
// Gives arrays the types of the parameters that point to them, and lists those arrays.
std::string nameArrays(const GpuKernel &kernel, const Launch &launch, GpuArrays &arrays);

} // namespace kernelpad::listener
