#include "engine/program/build/RuntimeFlags.h"

#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/base/ToolkitParts.h"
#include "engine/program/build/ThreadCalls.h"

namespace kernelpad::program {

std::vector<std::string> hostFlagsFor(DeviceKind device, bool hasParameters)
{
    std::vector<std::string> flags{"-g1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"};
    if (device != DeviceKind::Cpu)
        return flags;
    // Each load, store and atomic becomes a call that the runtime defines; the sanitizer's own library is not linked.
    // A copy or a fill that the compiler expands in place would have no such call.
    flags.insert(flags.end(),
                 {"-fsanitize=thread", "-U__SANITIZE_THREAD__", "-Wno-tsan", "-fno-builtin-memcpy",
                  "-fno-builtin-memmove", "-fno-builtin-memset", "-fno-builtin-memcmp", "-mstringop-strategy=libcall"});
    if (hasParameters)
        flags.insert(flags.end(), {"--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0"});
    return flags;
}

std::vector<std::string> hostFlagsFor(const Tools &tools)
{
    constexpr int firstWithParameters = 11;
    return hostFlagsFor(tools.device,
                        tools.device == DeviceKind::Cpu && tools.toolkit.hostCompilerVersion() >= firstWithParameters);
}

Result<std::vector<std::string>> linkFlagsFor(DeviceKind device, const std::vector<std::string> &libraries,
                                              const std::filesystem::path &toolkitLibraries)
{
    const std::string own = installationRoot() / "lib";
    std::vector<std::string> flags{"-L" + own, "-Wl,-rpath," + own};
    if (device == DeviceKind::Cpu) {
        flags.insert(flags.end(), {"-Wl,--no-as-needed", "-lkernelpad_runtime", "-lkernelpad"});
        // The C and C++ libraries have no hooks, so runtime/process/HostHooks.cpp stands in front of these.
        for (const char *function : {"memcpy", "memmove", "memset", "memcmp", "fread", "fwrite", "read", "sigfillset",
                                     "_ZNSi4readEPcl", "_ZNSo5writeEPKcl", "malloc", "calloc", "realloc", "free",
                                     "_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv"})
            flags.push_back(std::string("-Wl,--wrap=") + function);
#define KP_NAME(hook, symbol) #symbol,
        for (const char *function : {KP_THREAD_CALLS(KP_NAME)})
            flags.push_back(std::string("-Wl,--wrap=") + function);
#undef KP_NAME
        // runtime/cuda13 has the forms that these take since CUDA 13.
        if (std::error_code ignored; std::filesystem::exists(toolkitLibraries / "libcudart.so.13", ignored))
            for (const char *function :
                 {"GetDeviceProperties", "MemPrefetchAsync", "MemAdvise", "StreamGetCaptureInfo",
                  "StreamUpdateCaptureDependencies", "GraphGetEdges", "GraphNodeGetDependencies",
                  "GraphNodeGetDependentNodes", "GraphAddDependencies", "GraphRemoveDependencies", "GraphAddNode",
                  "RuntimeGetVersion", "DriverGetVersion"})
                flags.push_back(std::string("-Wl,--wrap=cuda") + function);
        return flags;
    }
    flags.insert(flags.end(),
                 {"-L" + toolkitLibraries.string(), "-L" + (toolkitLibraries / "stubs").string(),
                  "-Wl,-rpath," + toolkitLibraries.string(), "-Wl,--no-as-needed", "-lkernelpad_listener",
                  "-lkernelpad"});
    // The listener passes calls on to shared libraries only.
    for (const std::string &library : libraries) {
        const std::string name = replaced(library, "_static", "");
        // Without its package, a library's link leads nowhere.
        if (std::error_code ignored; is_symlink(toolkitLibraries / ("lib" + name + ".so"), ignored)
            && !exists(toolkitLibraries / ("lib" + name + ".so"), ignored))
            return lacking(ToolkitPart::GpuLibraries,
                           fmt::format("On a GPU this program needs lib{}, which this installation lacks.", name));
        if (!name.starts_with("nvToolsExt") && name != "culibos")
            flags.push_back("-l" + name);
    }
    flags.insert(flags.end(), {"-lcudadevrt", "-lcudart"});
    return flags;
}

} // namespace kernelpad::program
