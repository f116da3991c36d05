#include "engine/program/exec/StandInToolkit.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/program/Receiver.h"
#include "engine/program/build/BuildFlags.h"
#include "engine/program/build/OwnFolders.h"
#include "engine/program/build/RuntimeFlags.h"
#include "engine/worker/RemoteHost.h"

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

// An unchanged file keeps its time, or make would build everything again.
Result<> provide(const fs::path &path, const std::string &contents)
{
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    if (readFile(path) != contents)
        KP_TRY(writeFileAtomically(path, contents));
    if (contents.starts_with("#!"))
        fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add, ignored);
    return {};
}

} // namespace

Result<std::vector<std::string>> cpuLinkFlags(const Toolkit &toolkit)
{
    std::vector<std::string> flags = KP_TRY(linkFlagsFor(DeviceKind::Cpu, {}, toolkit.libraries));
    std::ranges::copy(systemLinkFlags(), std::back_inserter(flags));
    return flags;
}

Result<fs::path> prepareStandInToolkit(const Toolkit &toolkit)
{
    const fs::path root = installationRoot();
    const fs::path folder = cacheFolder("toolkits") / contentKey(root.string() + toolkit.nvcc.string()).substr(0, 12);
    KP_TRY(
        provide(folder / "bin/nvcc",
                fmt::format("#!/bin/sh\n{}={} exec {} nvcc \"$@\"\n", nvccVariable, shellQuoted(toolkit.nvcc.string()),
                            shellQuoted((root / "bin/kernelpad-cli").string()))));
    std::string link = fmt::format("#!/bin/sh\nexec {} \"$@\"", shellQuoted(toolkit.hostCompiler.string()));
    for (const std::vector<std::string> flags = KP_TRY(cpuLinkFlags(toolkit)); const std::string &flag : flags)
        link += ' ' + shellQuoted(flag);
    KP_TRY(provide(folder / "bin/kernelpad-link", link + '\n'));

    // A cross linker, such as conda's, does not follow a library's own path to those that it needs.
    const std::string script =
        fmt::format("SEARCH_DIR(\"{}\")\nINPUT(\"{}\" \"{}\" \"{}\")\n", standardLibrary().parent_path().string(),
                    (root / "lib/libkernelpad_runtime.so").string(), (root / "lib/libkernelpad.so").string(),
                    standardLibrary().string());
    for (const std::string_view name : nvidiaLibraryNames()) {
        const bool isArchive = name.ends_with("_static") || name == "cudadevrt" || name == "culibos";
        KP_TRY(provide(folder / "lib64" / fmt::format("lib{}.{}", name, isArchive ? "a" : "so"), script));
    }
    std::error_code ignored;
    fs::create_directory_symlink(toolkit.includes, folder / "include", ignored);
    fs::create_directory_symlink("lib64", folder / "lib", ignored);
    fs::create_directory_symlink(".", folder / "lib64/stubs", ignored);
    fs::create_directories(folder / "nvvm/libdevice", ignored);
    for (const char *tool : {"fatbinary", "nvlink", "ptxas"})
        fs::create_symlink(toolkit.nvcc.parent_path() / tool, folder / "bin" / tool, ignored);
    // A program that the system's g++ links would otherwise load that compiler's older libraries.
    const fs::path standard = standardLibrary().parent_path();
    for (const char *library : {"libstdc++.so.6", "libgcc_s.so.1"})
        if (fs::exists(standard / library, ignored))
            fs::create_symlink(standard / library, folder / "lib64" / library, ignored);
    return folder;
}

std::map<std::string, std::string> standInEnvironment(const fs::path &standIn, const Settings &settings,
                                                      const fs::path &reports)
{
    std::map<std::string, std::string> variables{
        {settingsVariable, formatSettings(settings)}, {reportsVariable, reports}, {"CUDACXX", standIn / "bin/nvcc"}};
    for (const char *name : {"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDAToolkit_ROOT"})
        variables[name] = standIn;
    const auto putFirst = [&](const char *name, const std::string &folders) {
        const char *before = std::getenv(name);
        variables[name] = before && *before ? fmt::format("{}:{}", folders, before) : folders;
    };
    putFirst("PATH", standIn / "bin");
    putFirst("LIBRARY_PATH", standIn / "lib64");
    putFirst("LD_LIBRARY_PATH",
             fmt::format("{}:{}", (standIn / "lib64").string(), (installationRoot() / "lib").string()));
    for (const char *name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
        putFirst(name, standIn / "include");
    return variables;
}

Reports readReports(const fs::path &folder)
{
    constexpr std::size_t partBytes = 1 << 16;
    Reports reports;
    for (const fs::directory_entry &entry : visibleEntriesOf(folder)) {
        Receiver receiver(reports.run);
        const std::string bytes = readFile(entry.path(), UINT32_MAX).value_or("");
        Result<> received;
        for (std::size_t at = 0; received && at < bytes.size(); at += partBytes)
            received = receiver.receive(std::string_view(bytes).substr(at, partBytes));
        if (!received && !reports.run.error)
            reports.run.error = received.error();
        reports.wasSearchCut |= receiver.wasSearchCut();
    }
    return reports;
}

} // namespace kernelpad::program
