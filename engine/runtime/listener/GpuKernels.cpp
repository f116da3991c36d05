#include "engine/runtime/listener/GpuKernels.h"

#include "engine/cpu/execute/KernelCode.h"
#include "engine/ptx/Parser.h"
#include "engine/runtime/core/Naming.h"
#include "engine/runtime/core/Polling.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/listener/Listener.h"

#include <algorithm>
#include <cuda_runtime_api.h>
#include <fmt/ranges.h>

namespace kernelpad::listener {
namespace {

bool mayPoll(std::string_view text, const std::string &symbol)
{
    const ptx::Module module = ptx::parseTolerantly(text);
    const auto found = module.functionsByName.find(symbol);
    return found != module.functionsByName.end() && runtime::mayPollMemory(module, module.functions[found->second]);
}

// A failure of a call of ours must not become the program's next cudaGetLastError().
template <class Call>
bool succeedsUnnoticed(Call call)
{
    const bool hadError = KP_NVIDIA(cudaPeekAtLastError)() != cudaSuccess;
    const bool succeeded = call() == cudaSuccess;
    if (!succeeded && !hadError)
        KP_NVIDIA(cudaGetLastError)();
    return succeeded;
}

} // namespace

void GpuKernels::addKernel(const void *handle, GpuKernel kernel)
{
    // Some programs ask for a function before each launch.
    GpuKernel *&known = m_byHandle[handle];
    if (!known || known->hostFunction != kernel.hostFunction || known->symbol != kernel.symbol
        || known->module != kernel.module || (kernel.module && known->code.program != kernel.code.program))
        known = &m_kernels.emplace_back(std::move(kernel));
}

void GpuKernels::addAlias(const void *handle, const void *known)
{
    if (const auto found = m_byHandle.find(known); found != m_byHandle.end())
        m_byHandle.insert_or_assign(handle, &*found->second);
}

void GpuKernels::load(GpuKernel &kernel)
{
    cudaFunction_t loaded = nullptr;
    if (kernel.hostFunction
        && succeedsUnnoticed([&] { return KP_NVIDIA(cudaGetFuncBySymbol)(&loaded, kernel.hostFunction); }))
        m_byHandle[loaded] = &kernel;
}

const GpuKernel &GpuKernels::find(const void *handle)
{
    if (!m_byHandle.contains(handle))
        addKernel(handle, {});
    GpuKernel &kernel = *m_byHandle[handle];
    if (!kernel.name.empty())
        return kernel;
    kernel.name = kernel.symbol.empty() ? "a kernel" : cpu::sourceNameOf(kernel.symbol);
    load(kernel);
    std::vector<program::DeviceCode> candidates;
    if (kernel.hostFunction) {
        // With -rdc the fat binary is the device linker's, and belongs to no one unit.
        const auto own = program::deviceCodeOf(m_fatBinaries[kernel.unit]);
        candidates = own ? std::vector{*own} : program::allDeviceCode();
    } else if (kernel.code.program) {
        candidates = {kernel.code};
    }
    for (const program::DeviceCode &code : candidates) {
        const auto &kernels = code.program->kernels;
        if (const auto found = std::ranges::find(kernels, kernel.symbol, &KernelInfo::symbol); found != kernels.end()) {
            kernel.code = code;
            kernel.info = &*found;
            kernel.name = found->name;
            kernel.usesTensorMaps = code.program->optimised.ptx.contains(".bulk.tensor");
            kernel.mayPoll =
                !runtime::isLibraryKernel(kernel.symbol) && mayPoll(code.program->optimised.ptx, kernel.symbol);
        }
    }
    return kernel;
}

const GpuKernel *GpuKernels::findLoaded(const void *handle)
{
    if (handle && !m_byHandle.contains(handle) && !std::exchange(m_areAllLoaded, true))
        for (GpuKernel &kernel : m_kernels)
            load(kernel);
    return handle && m_byHandle.contains(handle) ? &find(handle) : nullptr;
}

std::vector<std::pair<CapturedArray, std::uint64_t>> GpuKernels::variablesOf(const GpuKernel &kernel) const
{
    std::vector<std::pair<CapturedArray, std::uint64_t>> arrays;
    const auto add = [&](const VariableInfo &info, bool isConstant, DeviceAddress address, std::uint64_t bytes) {
        const auto kind = isConstant ? CapturedArray::Kind::Constant : CapturedArray::Kind::Variable;
        if (address != 0)
            arrays.push_back({{kind, {info.name, info.type}, info.symbol, address}, bytes});
    };
    const auto &described = kernel.code.program->variables;
    if (kernel.module) {
        for (const VariableInfo &info : described) {
            CUdeviceptr address = 0;
            std::size_t bytes = 0;
            const char *symbol = info.symbol.c_str();
            if (kernel.isInLibrary)
                KP_NVIDIA(cuLibraryGetGlobal)(&address, &bytes, static_cast<CUlibrary>(kernel.module), symbol);
            else
                KP_NVIDIA(cuModuleGetGlobal)(&address, &bytes, static_cast<CUmodule>(kernel.module), symbol);
            add(info, info.isConstant, address, bytes);
        }
    }
    for (const Variable &variable : m_variables) {
        const auto info = std::ranges::find(described, variable.symbol, &VariableInfo::symbol);
        void *address = nullptr;
        if (variable.unit != kernel.unit || info == described.end())
            continue;
        if (variable.isManaged)
            address = *static_cast<void *const *>(variable.hostAddress);
        else
            succeedsUnnoticed([&] { return KP_NVIDIA(cudaGetSymbolAddress)(&address, variable.hostAddress); });
        add(*info, variable.isConstant, reinterpret_cast<DeviceAddress>(address), variable.bytes);
    }
    return arrays;
}

std::vector<ArgumentBytes> argumentsOf(const GpuKernel &kernel, void *const *pointers, void *const *extra)
{
    const std::byte *packed = nullptr;
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed = static_cast<const std::byte *>(extra[1]);
    std::vector<ArgumentBytes> arguments;
    if (!kernel.info || (!pointers && !packed))
        return arguments;
    std::uint64_t offset = 0;
    for (const Parameter &parameter : kernel.info->parameters) {
        const Type &type = parameter.type;
        offset = (offset + type.alignment - 1) / type.alignment * type.alignment;
        const auto *bytes = pointers ? static_cast<const std::byte *>(pointers[arguments.size()]) : packed + offset;
        arguments.emplace_back(bytes, bytes + type.size);
        offset += type.size;
    }
    return arguments;
}

std::string nameArrays(const GpuKernel &kernel, const Launch &launch, GpuArrays &arrays)
{
    std::vector<std::string_view> names;
    const auto addArray = [&](DeviceAddress address, const Type &element) {
        Block *block = arrays.find(address);
        if (block && block->element.size == 0)
            block->element = element;
        if (block && !std::ranges::contains(names, block->name))
            names.emplace_back(block->name);
    };
    for (std::size_t index = 0; index < launch.arguments.size(); ++index)
        runtime::forEachPointerIn(kernel.info->parameters[index].type, launch.arguments[index], addArray);
    return fmt::to_string(fmt::join(names, ", "));
}

namespace {

template <class Result, class... Arguments>
Result callNvidia(const char *symbol, Arguments... arguments)
{
    return reinterpret_cast<Result (*)(Arguments...)>(nvidiaFunction(symbol))(arguments...);
}

} // namespace

extern "C" {

void **__cudaRegisterFatBinary(void *fatBinary)
{
    void **unit = callNvidia<void **>(__func__, fatBinary);
    Listener::lock()->kernels.addUnit(unit, fatBinary);
    return unit;
}

void __cudaRegisterFunction(void **unit, const char *hostFunction, char *deviceFunction, const char *symbol,
                            int threadLimit, void *thread, void *block, void *blockSize, void *gridSize, int *warpSize)
{
    Listener::lock()->kernels.addKernel(hostFunction, {hostFunction, unit, symbol});
    callNvidia<void>(__func__, unit, hostFunction, deviceFunction, symbol, threadLimit, thread, block, blockSize,
                     gridSize, warpSize);
}

void __cudaRegisterVar(void **unit, char *hostAddress, char *deviceAddress, const char *symbol, int isExtern,
                       std::size_t bytes, int isConstant, int isGlobal)
{
    if (isExtern == 0)
        Listener::lock()->kernels.addVariable({unit, hostAddress, symbol, bytes, isConstant != 0});
    callNvidia<void>(__func__, unit, hostAddress, deviceAddress, symbol, isExtern, bytes, isConstant, isGlobal);
}

void __cudaRegisterManagedVar(void **unit, void **hostPointer, char *deviceAddress, const char *symbol, int isExtern,
                              std::size_t bytes, int isConstant, int isGlobal)
{
    if (isExtern == 0)
        Listener::lock()->kernels.addVariable({unit, hostPointer, symbol, bytes, false, true});
    callNvidia<void>(__func__, unit, hostPointer, deviceAddress, symbol, isExtern, bytes, isConstant, isGlobal);
}

} // extern "C"
} // namespace kernelpad::listener
