// The calls by which a program compiles, links and loads code, and finds its kernels.

#include "engine/base/Files.h"
#include "engine/program/unit/PtxLinker.h"
#include "engine/runtime/driver/Images.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

#include <algorithm>
#include <dlfcn.h>
#include <nvrtc.h>

namespace kernelpad::listener {
namespace {

std::string productOf(nvrtcProgram compiled, nvrtcResult (*giveSize)(nvrtcProgram, std::size_t *),
                      nvrtcResult (*give)(nvrtcProgram, char *))
{
    std::size_t size = 0;
    giveSize(compiled, &size);
    std::string product(size, '\0');
    give(compiled, product.data());
    return product;
}

void hearCompilation(HeardCall &call)
{
    const auto compiled = call.argument<nvrtcProgram>(0);
    const auto *given = call.argument<const char *const *>(2);
    const std::vector<std::string> flags =
        runtime::withLineInfo({given, given + (given ? std::max(call.argument<int>(1), 0) : 0)});
    std::vector<const char *> words;
    std::ranges::transform(flags, std::back_inserter(words), &std::string::c_str);
    call.word(1) = words.size();
    call.word(2) = reinterpret_cast<std::uint64_t>(words.data());
    if (!call.forward())
        return;
    std::string ptx = productOf(compiled, KP_NVIDIA(nvrtcGetPTXSize), KP_NVIDIA(nvrtcGetPTX));
    ptx.resize(std::strlen(ptx.c_str()));
    const auto listener = Listener::lock();
    NvrtcInput &input = listener->modules.nvrtcPrograms[compiled];
    input.flags = flags;
    runtime::noteSourceOfPtx(ptx, input);
    if (std::string cubin = productOf(compiled, KP_NVIDIA(nvrtcGetCUBINSize), KP_NVIDIA(nvrtcGetCUBIN)); !cubin.empty())
        listener->modules.addCubin(std::move(cubin), std::move(ptx));
}

std::string ptxOfFile(const GpuModules &modules, const char *path)
{
    return modules.ptxOf(readFile(path).value_or("").c_str());
}

} // namespace

void hearModuleLoad(HeardCall &call)
{
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    GpuModules &modules = listener->modules;
    const char *given = call.argument<const char *>(1);
    const bool isFile = call.name() == "cuModuleLoad" || call.name().ends_with("File");
    modules.add(*call.argument<void **>(0), isFile ? ptxOfFile(modules, given) : modules.ptxOf(given));
}

void hearModuleFunction(HeardCall &call)
{
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    const void *handle = *call.argument<void **>(0);
    void *owner = call.argument<void *>(1);
    if (call.name().ends_with("cudaGetKernel") || call.name() == "cuKernelGetFunction"
        || call.name() == "cudaGetFuncBySymbol")
        return listener->kernels.addAlias(handle, owner);
    listener->kernels.addKernel(handle,
                                {.symbol = call.argument<const char *>(2),
                                 .module = owner,
                                 .isInLibrary = call.name().contains("Library"),
                                 .code = listener->modules.codeOf(owner)});
}

void hearLinker(HeardCall &call)
{
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    GpuModules &modules = listener->modules;
    std::vector<std::string> &inputs = modules.linkerInputs[call.argument<void *>(0)];
    if (call.name() == "cuLinkAddFile") {
        inputs.push_back(ptxOfFile(modules, call.argument<const char *>(2)));
    } else if (call.name() == "cuLinkAddData") {
        inputs.push_back(modules.ptxOf(std::string(call.argument<const char *>(2), call.word(3)).c_str()));
    } else if (call.name() == "cuLinkDestroy") {
        modules.linkerInputs.erase(call.argument<void *>(0));
    } else if (const auto *size = call.argument<std::size_t *>(2);
               size && !inputs.empty() && !std::ranges::contains(inputs, "")) {
        std::vector<Program> programs;
        for (const std::string &ptx : inputs)
            programs.push_back(*runtime::deviceCodeOfPtx(ptx).program);
        modules.addCubin({*call.argument<const char **>(1), *size},
                         program::linkPrograms(std::move(programs)).optimised.ptx);
    }
}

void hearNvrtc(HeardCall &call)
{
    if (call.name() == "nvrtcCompileProgram")
        return hearCompilation(call);
    if (auto **destroyed = call.argument<void **>(0); destroyed && call.name() == "nvrtcDestroyProgram")
        Listener::lock()->modules.nvrtcPrograms.erase(*destroyed);
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    auto &programs = listener->modules.nvrtcPrograms;
    const char *text = call.argument<const char *>(1);
    if (call.name() == "nvrtcAddNameExpression") {
        programs[call.argument<void *>(0)].nameExpressions.emplace_back(text);
    } else if (call.name() == "nvrtcCreateProgram") {
        const char *name = call.argument<const char *>(2);
        NvrtcInput &input = programs[*call.argument<void **>(0)] = {name && *name ? name : "default_program", text};
        for (int index = 0; index < call.argument<int>(3); ++index)
            input.headers[call.argument<const char **>(5)[index]] = call.argument<const char **>(4)[index];
    }
}

// A program that asks for a function of the driver by name gets ours, so that we hear its calls too.
void hearEntryPoint(HeardCall &call)
{
    if (!call.forward())
        return;
    const std::string name = call.argument<const char *>(0);
    void *&given = *call.argument<void **>(1);
    for (const char *suffix : {"", "_v2", "_ptsz", "_ptds", "_v2_ptsz", "_v2_ptds"}) {
        const std::string symbol = name + suffix;
        // The functions for tensor maps have only one version.
        if (given && (given == nvidiaFunction(symbol.c_str()) || name.starts_with("cuTensorMap"))) {
            if (void *own = ::dlsym(RTLD_DEFAULT, symbol.c_str()))
                given = own;
            return;
        }
    }
}

} // namespace kernelpad::listener
