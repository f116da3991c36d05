#pragma once

#include "engine/device/Device.h"
#include "engine/gpu/Driver.h"

#include <map>
#include <set>

namespace kernelpad::gpu {

class GpuModule final : public Module {
public:
    struct Function {
        CUfunction handle = nullptr;
        KernelAttributes attributes;
    };

    // Needs the context to be current.
    static Result<std::unique_ptr<Module>> load(const std::shared_ptr<Context> &context, const ModuleImage &image);
    GpuModule(std::shared_ptr<Context> context, CUmodule module, const ModuleImage &image);

    Result<KernelAttributes> attributes(const std::string &symbol) override;
    Result<DeviceRange> variable(const std::string &symbol) override;

    Result<Function> function(const std::string &symbol);
    bool isCooperative(const std::string &symbol) const { return m_cooperative.contains(symbol); }

    const bool prints; // calls printf or assert

private:
    std::shared_ptr<Context> m_context;
    Owned<CUmodule> m_module;
    std::map<std::string, Function> m_functions;
    std::set<std::string> m_cooperative;
};

} // namespace kernelpad::gpu
