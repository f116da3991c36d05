#include "engine/base/Installation.h"

#include "BuildSettings.h"
#include "engine/base/Text.h"
#include "engine/base/ToolkitParts.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <fstream>
#include <unistd.h>

namespace kernelpad {
namespace {

constexpr std::array embedded{
#include "EmbeddedFiles.inc"
};

std::filesystem::path pathFromEnvironment(const char *variable)
{
    const char *value = std::getenv(variable);
    return value ? value : "";
}

std::filesystem::path userFolder(const char *variable, const char *inHome)
{
    const std::filesystem::path chosen = pathFromEnvironment(variable);
    return (chosen.empty() ? pathFromEnvironment("HOME") / inHome : chosen) / "kernelpad";
}

} // namespace

std::string_view version()
{
    return KERNELPAD_VERSION;
}

std::filesystem::path installationRoot()
{
    Dl_info library{};
    ::dladdr(&embedded, &library);
    std::error_code ignored;
    return std::filesystem::canonical(library.dli_fname, ignored).parent_path().parent_path();
}

std::filesystem::path resourceFolder()
{
    return installationRoot() / "share/kernelpad";
}

std::filesystem::path cacheFolder(std::string_view purpose)
{
    std::filesystem::path folder = userFolder("XDG_CACHE_HOME", ".cache") / purpose;
    std::error_code ignored; // Every cache works, more slowly, when it cannot be written.
    std::filesystem::create_directories(folder, ignored);
    return folder;
}

std::filesystem::path dataFolder(std::string_view purpose)
{
    // With no HOME it must not be relative: a toolkit there is loaded.
    return "/" / userFolder("XDG_DATA_HOME", ".local/share") / purpose;
}

std::vector<std::filesystem::path> placesOnPath(std::string_view name)
{
    const std::string path = pathFromEnvironment("PATH");
    std::vector<std::filesystem::path> places;
    for (const std::string_view folder : split(path, ':'))
        if (folder.starts_with('/'))
            places.push_back(std::filesystem::path(folder) / name);
    return places;
}

std::vector<std::filesystem::path> toolkitRoots()
{
    if (const auto chosen = pathFromEnvironment("KERNELPAD_CUDA_PATH"); !chosen.empty())
        return {chosen, fetchedToolkit()};
    std::vector<std::filesystem::path> roots{installationRoot() / "cuda",
                                             installationRoot() / "toolkit",
                                             fetchedToolkit(),
                                             KERNELPAD_BUILD_TOOLKIT,
                                             pathFromEnvironment("CUDA_PATH"),
                                             "/usr/local/cuda",
                                             "/opt/cuda",
                                             "/usr/lib/cuda",
                                             "/usr"};
    std::erase(roots, "");
    return roots;
}

std::uint64_t machineMemoryBytes()
{
    const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::uint64_t limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(physical, limit) : physical;
}

std::span<const EmbeddedFile> embeddedFiles()
{
    return embedded;
}

std::string_view embeddedFile(std::string_view name)
{
    const auto *found = std::ranges::find(embedded, name, &EmbeddedFile::name);
    return found == embedded.end() ? std::string_view() : found->contents;
}

} // namespace kernelpad
