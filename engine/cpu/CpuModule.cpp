#include "engine/cpu/CpuModule.h"

#include "engine/base/Fail.h"
#include "engine/ptx/Parser.h"

#include <algorithm>

namespace kernelpad::cpu {

Result<std::unique_ptr<CpuModule>> CpuModule::load(const ModuleImage &image, Device &device, const Allocator &allocate,
                                                   const VariablePlaces &places)
{
    if (image.ptx.empty() && !image.cubin.empty())
        return fail(
            ErrorKind::Unsupported,
            "The CPU device runs PTX, and a cubin holds only a GPU's machine code. Run it on a GPU, or open its "
            "source or its PTX.");
    auto module = std::make_unique<CpuModule>();
    module->m_text = image.ptx;
    module->m_linked.userFiles = image.userFiles;
    module->m_linked.resources = image.resources;
    auto syntax = ptx::parse(module->m_text);
    if (!syntax && !image.userFiles.empty() && image.userFiles.front().ends_with(".ptx"))
        syntax.error().location.file = image.userFiles.front();
    module->m_linked.syntax = KP_TRY(std::move(syntax));
    KP_TRY(module->allocateVariables(allocate, places));
    for (const ptx::Variable &variable : module->syntax().variables) {
        const ModuleVariable &placed = module->m_linked.variables.at(variable.name);
        const auto given = places.find(variable.name);
        if (placed.syntax == &variable && (given == places.end() || !given->second.keepsContents))
            KP_TRY(module->initialise(placed, device));
    }
    return module;
}

Result<> CpuModule::allocateVariables(const Allocator &allocate, const VariablePlaces &places)
{
    for (const ptx::Variable &variable : syntax().variables)
        if (ModuleVariable &placed = m_linked.variables[variable.name]; !placed.syntax || placed.syntax->isExtern)
            placed.syntax = &variable;
    for (const ptx::Variable &variable : syntax().variables) {
        ModuleVariable &placed = m_linked.variables.at(variable.name);
        if (placed.syntax != &variable || variable.storage == ptx::Storage::Shared)
            continue;
        if (const auto given = places.find(variable.name); given != places.end()) {
            placed.address = given->second.address;
            continue;
        }
        const Region region{.space = variable.storage == ptx::Storage::Const ? Space::Const : Space::Global,
                            .label = {sourceNameOf(variable.name)},
                            .symbol = variable.name,
                            .size = variable.bytes};
        m_allocations.push_back(KP_TRY(within(region.label.name, allocate(region))));
        placed.address = m_allocations.back()->address();
    }
    return {};
}

Result<> CpuModule::initialise(const ModuleVariable &variable, Device &device) const
{
    if (variable.address == 0)
        return {};
    std::vector<std::byte> bytes = variable.syntax->initial;
    for (const ptx::Reference &reference : variable.syntax->references) {
        DeviceAddress address = reference.addend;
        if (const auto other = m_linked.variables.find(reference.symbol); other != m_linked.variables.end())
            address += other->second.address;
        else if (const auto function = syntax().functionsByName.find(reference.symbol);
                 function != syntax().functionsByName.end())
            address += addresses::ofFunction(syntax().functions[function->second].name);
        else
            return fail("Line {} of the PTX is not valid: {} is not declared.", variable.syntax->ptxLine,
                        reference.symbol);
        address >>= reference.shift;
        std::ranges::copy(std::as_bytes(std::span(&address, 1)).first(reference.width),
                          bytes.data() + reference.offset);
    }
    return device.upload(variable.address, bytes);
}

Result<const KernelCode *> CpuModule::kernel(const std::string &symbol, const DecodeOptions &options)
{
    if (const auto decoded = m_kernels.find({symbol, options}); decoded != m_kernels.end())
        return decoded->second.get();
    const auto found = syntax().functionsByName.find(symbol);
    const ptx::Function *function =
        found == syntax().functionsByName.end() ? nullptr : &syntax().functions[found->second];
    if (!function || !function->isKernel || !function->hasBody)
        return fail("The module has no kernel called {}.", symbol);
    auto code = KP_TRY(decodeKernel(m_linked, found->second, options));
    return (m_kernels[{symbol, options}] = std::move(code)).get();
}

Result<KernelAttributes> CpuModule::attributes(const std::string &symbol)
{
    const auto decoded = m_kernels.lower_bound({symbol, {.optimise = false}});
    if (decoded != m_kernels.end() && decoded->first.first == symbol)
        return attributesOf(*decoded->second);
    return attributesOf(*KP_TRY(kernel(symbol, {})));
}

Result<DeviceRange> CpuModule::variable(const std::string &symbol)
{
    const auto found = m_linked.variables.find(symbol);
    if (found == m_linked.variables.end() || found->second.address == 0)
        return fail("The module has no __device__ or __constant__ variable called {}.", symbol);
    return DeviceRange{found->second.address, found->second.syntax->bytes};
}

VariablePlaces CpuModule::places() const
{
    VariablePlaces places;
    for (const auto &[symbol, variable] : m_linked.variables)
        if (variable.address != 0 && !isCompilerMade(symbol))
            places.emplace(symbol, VariablePlace{variable.address, true});
    return places;
}

bool isCompilerMade(std::string_view symbol)
{
    return symbol.starts_with('$') || symbol.starts_with("__unnamed_");
}

std::uint32_t mostThreadsWith(std::uint32_t registers)
{
    // Each quarter of a multiprocessor has its own registers, and gives a thread a multiple of 8.
    const DeviceLimits limits;
    const auto warpsInQuarter =
        static_cast<std::uint32_t>(limits.registersPerBlock / 4 / (alignedUp(std::max(registers, 1U), 8) * warpSize));
    return std::min<std::uint32_t>(limits.threadsPerBlock, 4 * warpsInQuarter * warpSize);
}

KernelAttributes attributesOf(const KernelCode &code)
{
    KernelAttributes attributes{.staticSharedBytes = code.staticSharedBytes, .registers = code.gpuRegisters};
    attributes.maxThreadsPerBlock = mostThreadsWith(code.gpuRegisters);
    if (const std::uint32_t bound = code.kernel->syntax->maxThreads; bound != 0)
        attributes.maxThreadsPerBlock = std::min(attributes.maxThreadsPerBlock, bound);
    std::vector<std::uint32_t> cluster = code.kernel->syntax->requiredCluster;
    cluster.resize(3, 1);
    attributes.cluster = {cluster[0], cluster[1], cluster[2]};
    return attributes;
}

} // namespace kernelpad::cpu
