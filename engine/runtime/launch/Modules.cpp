#include "engine/runtime/launch/Modules.h"

#include "engine/cpu/CpuModule.h"
#include "engine/runtime/core/Polling.h"
#include "engine/runtime/core/Reports.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace kernelpad::runtime {
namespace {

constexpr std::uint64_t sharedBytesUnasked = 48 * 1024;

const cpu::CpuModule &parsed(const LoadedModule &module)
{
    return static_cast<const cpu::CpuModule &>(*module.optimised);
}

std::unexpected<Failure> refuseSymbol()
{
    return refuse(cudaErrorInvalidSymbol, "its symbol is not a __device__ or __constant__ variable",
                  "Pass the variable itself as the symbol: without &, and not its name in quotes.");
}

} // namespace

Failure failureOf(const Error &error, cudaError_t code)
{
    if (error.kind == ErrorKind::Unsupported)
        endProgram(error);
    return {error.kind == ErrorKind::OutOfMemory ? cudaErrorMemoryAllocation : code, error.message};
}

Modules::Modules(CpuDevice &device, Memory &memory)
    : m_device(device)
    , m_memory(memory)
{
}

void Modules::registerKernel(const void *fatBinary, const void *hostFunction, std::string symbol)
{
    m_kernels.try_emplace(hostFunction, fatBinary, std::move(symbol));
}

void Modules::registerVariable(const void *hostAddress, RegisteredVariable variable)
{
    m_variables.emplace(reinterpret_cast<DeviceAddress>(hostAddress), std::move(variable));
}

Status<void *> Modules::registerManagedVariable(RegisteredVariable variable)
{
    // Units that were linked together each register the variables that they share.
    VariablePlace &place = KP_TRY(unloadedModuleOf(variable.fatBinary))->managedVariables[variable.symbol];
    if (place.address == 0)
        place.address =
            KP_TRY(m_memory.addManagedVariable(variable.bytes, cpu::sourceNameOf(variable.symbol)))->address;
    m_variables.emplace(place.address, std::move(variable));
    return reinterpret_cast<void *>(place.address);
}

Status<LoadedModule *> Modules::unloadedModuleOf(const void *fatBinary)
{
    LoadedModule *&module = m_byFatBinary[fatBinary];
    if (!module) {
        Result<program::DeviceCode> code = program::deviceCodeOf(fatBinary);
        if (!code)
            endProgram(code.error());
        const auto same = std::ranges::find_if(
            m_modules, [&](const LoadedModule &each) { return each.code.program == code->program; });
        module = same != m_modules.end() ? &*same : &add(*std::move(code));
    }
    return module;
}

Status<LoadedModule *> Modules::moduleOf(const void *fatBinary)
{
    LoadedModule *module = KP_TRY(unloadedModuleOf(fatBinary));
    // The compiler made this PTX, so whatever is wrong with it is our own lack.
    if (const Status<> loaded = load(*module); !loaded)
        endProgram({ErrorKind::Unsupported, loaded.error().reason});
    return module;
}

LoadedModule &Modules::add(program::DeviceCode code)
{
    return m_modules.emplace_back(std::move(code));
}

LoadedModule &Modules::add(std::string ptx, std::string debugPtx)
{
    Program program{.compiled = true, .optimised = {ptx}, .debug = {debugPtx.empty() ? ptx : std::move(debugPtx)}};
    return add({std::make_shared<const CompileRequest>(), std::make_shared<const Program>(std::move(program))});
}

Status<> Modules::load(LoadedModule &module)
{
    if (module.optimised)
        return {};
    auto loaded = m_device.loadAt(module.code.program->optimised, module.managedVariables);
    if (!loaded)
        return std::unexpected(failureOf(loaded.error(), cudaErrorInvalidPtx));
    module.optimised = *std::move(loaded);
    for (const auto &[symbol, place] : parsed(module).places())
        if (!module.managedVariables.contains(symbol))
            m_memory.addVariable(*module.optimised->variable(symbol), cpu::sourceNameOf(symbol));
    for (const VariableInfo &variable : module.code.program->variables)
        if (const auto range = module.optimised->variable(variable.symbol))
            if (Block *block = m_memory.find(range->address))
                block->element = withoutExtents(variable.type);
    return {};
}

void Modules::unloadAll()
{
    for (LoadedModule &module : m_modules) {
        module.replayers.clear();
        module.debug = nullptr;
        module.optimised = nullptr;
        for (auto &[symbol, kernel] : module.kernels)
            kernel.maxDynamicSharedBytes =
                sharedBytesUnasked - std::min(kernel.attributes.staticSharedBytes, sharedBytesUnasked);
        // The host reaches these without a call, so they cannot wait for one to get their initial values.
        for (const auto &[symbol, place] : module.managedVariables)
            std::memset(reinterpret_cast<void *>(place.address), 0, m_variables.at(place.address).bytes);
        if (!module.managedVariables.empty())
            std::ignore = load(module);
    }
}

Status<Kernel *> Modules::kernel(LoadedModule &module, const std::string &symbol)
{
    KP_TRY(load(module));
    if (const auto known = module.kernels.find(symbol); known != module.kernels.end())
        return &known->second;
    const ptx::Module &syntax = parsed(module).syntax();
    const auto function = syntax.functionsByName.find(symbol);
    if (function == syntax.functionsByName.end() || !syntax.functions[function->second].isKernel)
        return refuse(cudaErrorSymbolNotFound, fmt::format("the module has no kernel called {}", symbol));
    const Result<KernelAttributes> attributes = module.optimised->attributes(symbol);
    if (!attributes)
        endProgram(attributes.error());

    Kernel kernel{.module = &module, .symbol = symbol, .attributes = *attributes};
    const std::vector<KernelInfo> &described = module.code.program->kernels;
    if (const auto info = std::ranges::find(described, symbol, &KernelInfo::symbol); info != described.end())
        kernel.info = &*info;
    kernel.name = kernel.info ? kernel.info->name : cpu::sourceNameOf(symbol);
    for (const ptx::Variable &parameter : syntax.functions[function->second].parameters)
        kernel.parameterBytes.push_back(parameter.bytes);
    constexpr std::size_t headerBytes = 1000;
    kernel.isFromCuda13 = syntax.text.substr(0, headerBytes).contains("release 13.");
    kernel.mayPoll = !isLibraryKernel(symbol) && mayPollMemory(syntax, syntax.functions[function->second]);
    const std::string_view target = syntax.target.substr(syntax.target.find('_') + 1);
    std::from_chars(target.data(), target.data() + target.size(), kernel.architecture);
    kernel.maxDynamicSharedBytes = sharedBytesUnasked - std::min(attributes->staticSharedBytes, sharedBytesUnasked);

    Kernel &added = module.kernels[symbol] = std::move(kernel);
    m_kernels[added.function = &added].found = &added;
    return &added;
}

Status<Kernel *> Modules::kernel(const void *function)
{
    const auto entry = m_kernels.find(function);
    if (entry == m_kernels.end())
        return refuse(cudaErrorInvalidDeviceFunction, "its function is not a __global__ function");
    RegisteredKernel &registered = entry->second;
    if (!registered.found) {
        registered.found = KP_TRY(kernel(*KP_TRY(moduleOf(registered.fatBinary)), registered.symbol));
        registered.found->function = function;
    }
    KP_TRY(load(*registered.found->module));
    return registered.found;
}

Status<DeviceRange> Modules::variable(LoadedModule &module, const std::string &symbol)
{
    KP_TRY(load(module));
    if (const Result<DeviceRange> range = module.optimised->variable(symbol))
        return *range;
    return refuse(cudaErrorSymbolNotFound, fmt::format("the module has no variable called {}", symbol));
}

Status<DeviceRange> Modules::variable(const void *hostSymbol)
{
    const auto found = m_variables.find(reinterpret_cast<DeviceAddress>(hostSymbol));
    if (found == m_variables.end())
        return refuseSymbol();
    found->second.wasNamedInCall = true;
    return variable(*KP_TRY(moduleOf(found->second.fatBinary)), found->second.symbol);
}

std::string Modules::variableOnHostAt(DeviceAddress address) const
{
    const auto after = m_variables.upper_bound(address);
    if (after == m_variables.begin())
        return {};
    const auto &[start, variable] = *std::prev(after);
    return address - start < variable.bytes ? cpu::sourceNameOf(variable.symbol) : "";
}

std::string Modules::variableSetOnHostOnly()
{
    for (const auto &[address, registered] : m_variables) {
        const auto *host = reinterpret_cast<const DeviceAddress *>(address);
        if (registered.bytes != sizeof(DeviceAddress) || !m_memory.find(*host))
            continue;
        DeviceAddress onDevice = 1;
        if (const Status<DeviceRange> range = variable(host))
            std::ignore = m_device.download(std::as_writable_bytes(std::span(&onDevice, 1)), range->address);
        if (onDevice == 0)
            return cpu::sourceNameOf(registered.symbol);
    }
    return {};
}

std::string Modules::constantSetOnHostOnly(const Kernel &kernel)
{
    const ptx::Module &syntax = parsed(*kernel.module).syntax();
    const auto &statements = syntax.functions[syntax.functionsByName.at(kernel.symbol)].statements;
    const auto isZero = [](const std::byte *data, std::uint64_t bytes) {
        return std::all_of(data, data + bytes, [](std::byte each) { return each == std::byte{0}; });
    };
    for (const auto &[address, registered] : m_variables) {
        const auto &described = kernel.module->code.program->variables;
        const auto info = std::ranges::find(described, registered.symbol, &VariableInfo::symbol);
        if (registered.wasNamedInCall || info == described.end() || !info->isConstant
            || isZero(reinterpret_cast<const std::byte *>(address), registered.bytes))
            continue;
        const auto namesIt = [&](const ptx::Statement &statement) {
            return std::ranges::contains(statement.arguments, registered.symbol, &ptx::Argument::name);
        };
        const Result<DeviceRange> range = kernel.module->optimised->variable(registered.symbol);
        const Status<std::byte *> data = m_memory.bytes(range ? range->address : 0, registered.bytes, false);
        if (data && isZero(*data, registered.bytes) && std::ranges::any_of(statements, namesIt))
            return info->name;
    }
    return {};
}

Replayer *Modules::replayerOf(LoadedModule &module, Build build)
{
    const auto [entry, isNew] = module.replayers.try_emplace(build);
    if (!isNew)
        return entry->second.get();
    if (!m_compiler)
        if (Result<Compiler> compiler = Compiler::load())
            m_compiler = *std::move(compiler);
    if (build == Build::Debug)
        module.debug = m_device.loadAt(module.code.program->debug, parsed(module).places()).value_or(nullptr);
    if (Module *loaded = (build == Build::Debug ? module.debug : module.optimised).get(); loaded && m_compiler)
        entry->second = std::make_unique<Replayer>(m_device, *loaded, build, *m_compiler);
    return entry->second.get();
}

LaunchCapture Modules::capture(LoadedModule &module, const Launch &launch)
{
    const std::set<DeviceAddress> incomplete = m_memory.incompleteBlocks();
    for (const DeviceAddress address : incomplete)
        if (!isDeviceAddress(address))
            m_memory.noticeUnseenWrites(*m_memory.find(address));

    LaunchCapture capture{module.code.source, module.code.program, launch,
                          m_device.captureMemory(*module.optimised, true)};
    for (CapturedArray &array : capture.memory) {
        if (incomplete.contains(array.address))
            array.written = m_memory.find(array.address)->written.bits();
        for (const auto &[symbol, place] : module.managedVariables)
            if (place.address == array.address)
                array.symbol = symbol, array.kind = CapturedArray::Kind::Variable;
        const std::vector<VariableInfo> &variables = capture.program->variables;
        if (!array.symbol.empty())
            if (const auto variable = std::ranges::find(variables, array.symbol, &VariableInfo::symbol);
                variable != variables.end())
                array.label = {variable->name, variable->type};
    }
    return capture;
}

} // namespace kernelpad::runtime
