#pragma once

#include "engine/cpu/CpuDevice.h"
#include "engine/cpu/passes/Passes.h"

namespace kernelpad::cpu {

// Parsed PTX and its variables. A kernel is decoded when it is first launched.
class CpuModule : public Module {
public:
    using Allocator = std::function<Result<std::unique_ptr<Allocation>>(Region)>;

    static Result<std::unique_ptr<CpuModule>> load(const ModuleImage &image, Device &device, const Allocator &allocate,
                                                   const VariablePlaces &places);

    Result<KernelAttributes> attributes(const std::string &symbol) override;
    Result<DeviceRange> variable(const std::string &symbol) override;

    std::vector<std::unique_ptr<Allocation>> &allocations() { return m_allocations; }
    // For another build of the same source to share these variables.
    VariablePlaces places() const;
    const ptx::Module &syntax() const { return m_linked.syntax; }
    Result<const KernelCode *> kernel(const std::string &symbol, const DecodeOptions &options);

private:
    Result<> allocateVariables(const Allocator &allocate, const VariablePlaces &places);
    Result<> initialise(const ModuleVariable &variable, Device &device) const;

    std::string m_text;
    LinkedModule m_linked;
    std::vector<std::unique_ptr<Allocation>> m_allocations;
    std::map<std::pair<std::string, DecodeOptions>, std::unique_ptr<KernelCode>> m_kernels;
};

// A string or the like, whose symbol is a number that stands for another one in another build.
bool isCompilerMade(std::string_view symbol);
std::uint32_t mostThreadsWith(std::uint32_t registers); // in a block; 0 registers are an unknown number
KernelAttributes attributesOf(const KernelCode &code);

} // namespace kernelpad::cpu
