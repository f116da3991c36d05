#include "engine/runner/Kernels.h"

#include "engine/analysis/Analyses.h"
#include "engine/analysis/counters/CountingObserver.h"
#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Number.h"

#include <fmt/format.h>

namespace kernelpad {
namespace {

// A C++ struct stands for any type of its size that C++ has no name for: a struct, a vector or a half.
bool canStandFor(const Type &given, const Type &declared)
{
    if (given.kind == TypeKind::Scalar)
        return declared.kind == TypeKind::Scalar && given.scalar == declared.scalar;
    return given.size == declared.size
        && (declared.kind != TypeKind::Scalar || (isFloating(declared.scalar) && declared.size < 4));
}

Result<ArgumentBytes> convertArgument(const Argument &argument, const Type &declared)
{
    const Type &given = argument.type;
    if (given.kind == TypeKind::Scalar && declared.kind == TypeKind::Scalar) {
        ArgumentBytes converted(declared.size);
        KP_TRY(writeScalarChecked(declared.scalar, readScalar(given.scalar, argument.bytes.data()), converted.data()));
        return converted;
    }
    const auto pointsAlike = [](const Type &from, const Type &to) {
        return from.kind == TypeKind::Void || to.kind == TypeKind::Void || canStandFor(from, withoutExtents(to));
    };
    const bool fits = declared.kind == TypeKind::Opaque ? given.size == declared.size
        : given.kind == TypeKind::Pointer
        ? declared.kind == TypeKind::Pointer && pointsAlike(given.inner[0], declared.inner[0])
        : declared.kind != TypeKind::Pointer && canStandFor(given, declared);
    if (!fits)
        return fail("it is {} ({}), but was given {}.", declared.name, byteCount(declared.size), given.name);
    return argument.bytes;
}

Result<CpuDevice *> asCpuDevice(Device &device)
{
    if (auto *cpu = dynamic_cast<CpuDevice *>(&device))
        return cpu;
    return fail(ErrorKind::Unsupported,
                "The search for bugs and the counters need the CPU device, but these kernels are on {}. Use "
                "openDevice({{DeviceKind::Cpu}}).",
                device.info().name);
}

} // namespace

struct Kernels::DebugBuild {
    std::shared_ptr<const CompileRequest> source;
    Compiler compiler;
    std::unique_ptr<Module> module; // from the first search on
    std::optional<Replayer> replayer;
};

Kernels::Kernels(Device &device, std::shared_ptr<const Program> program, std::unique_ptr<Module> module)
    : m_device(&device)
    , m_program(std::move(program))
    , m_module(std::move(module))
{
}

Result<Kernels> Kernels::load(Device &device, std::shared_ptr<const Program> program)
{
    if (!program->compiled)
        return fail("The source does not compile:\n{}", program->log);
    auto module = KP_TRY(device.load(program->optimised));
    return Kernels(device, std::move(program), std::move(module));
}

Result<Kernels> Kernels::compile(Device &device, CompileRequest request)
{
    request.options.architecture = request.options.architecture.value_or(device.info().architecture);
    const Compiler compiler = KP_TRY(Compiler::load());
    Kernels kernels = KP_TRY(load(device, KP_TRY(compiler.compile(request))));
    request.source.openFiles = includedFiles(request.source, request.options);
    kernels.m_debug =
        std::make_shared<DebugBuild>(std::make_shared<const CompileRequest>(std::move(request)), compiler);
    return kernels;
}

Result<Launch> Kernels::launchOf(std::string_view kernel, const LaunchShape &shape,
                                 const std::vector<Argument> &arguments) const
{
    const KernelInfo &info = *KP_TRY(m_program->findKernel(kernel));
    if (arguments.size() != info.parameters.size())
        return fail("{} takes {}, but was given {}.", info.name, counted(info.parameters.size(), "argument"),
                    arguments.size());
    Launch launch{.symbol = info.symbol, .shape = shape, .cooperative = info.synchronisesGrid};
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const Parameter &parameter = info.parameters[index];
        const std::string name = parameter.name.empty() ? std::to_string(index + 1) : parameter.name;
        launch.arguments.push_back(KP_TRY(within(fmt::format("Parameter {} of {}", name, info.name),
                                                 convertArgument(arguments[index], parameter.type))));
    }
    return launch;
}

Result<LaunchOutcome> Kernels::launch(std::string_view kernel, const LaunchShape &shape,
                                      const std::vector<Argument> &arguments, const Job &job)
{
    return m_device->launch(*m_module, KP_TRY(launchOf(kernel, shape, arguments)), job);
}

Result<LaunchOutcome> Kernels::search(std::string_view kernel, const LaunchShape &shape,
                                      const std::vector<Argument> &arguments, const Job &job)
{
    CpuDevice &cpu = *KP_TRY(asCpuDevice(*m_device));
    if (!m_debug || m_program->debug.ptx.empty())
        return fail(
            "The search for bugs needs the source and its -G build. Use Kernels::compile(), and leave `reflect` "
            "and `keepDebugBuild` on.");
    Launch launch = KP_TRY(launchOf(kernel, shape, arguments));
    if (!m_debug->module) {
        VariablePlaces places;
        for (const VariableInfo &variable : m_program->variables)
            if (const auto range = m_module->variable(variable.symbol))
                places[variable.symbol] = {range->address, true};
        m_debug->module = KP_TRY(cpu.loadAt(m_program->debug, places));
        m_debug->replayer.emplace(cpu, *m_debug->module, Build::Debug, m_debug->compiler);
    }
    LaunchCapture capture{m_debug->source, m_program, std::move(launch), cpu.captureMemory(*m_module, true)};
    for (CapturedArray &array : capture.memory)
        if (cpu.isUnwritten(array.address))
            array.written = std::make_shared<const WrittenBits>();
    return KP_TRY(searchForBugs(std::move(capture), *m_debug->replayer, job, {}, {.needsExactMemory = true})).launch;
}

Result<CountedLaunch> Kernels::count(std::string_view kernel, const LaunchShape &shape,
                                     const std::vector<Argument> &arguments, const Job &job)
{
    CpuDevice &cpu = *KP_TRY(asCpuDevice(*m_device));
    const Launch launch = KP_TRY(launchOf(kernel, shape, arguments));
    CountedLaunch counted;
    analysis::CountingObserver observer;
    observer.countInto(counted.counters);
    cpu.options().observers.push_back(&observer);
    Result<LaunchOutcome> outcome = cpu.launch(*m_module, launch, job);
    cpu.options().observers.pop_back();
    counted.outcome = KP_TRY(std::move(outcome));
    return counted;
}

} // namespace kernelpad
