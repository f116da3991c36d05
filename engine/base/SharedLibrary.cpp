#include "engine/base/SharedLibrary.h"

#include "engine/base/Installation.h"

#include <dlfcn.h>

namespace kernelpad {

std::optional<SharedLibrary> SharedLibrary::open(const std::filesystem::path &file)
{
    void *handle = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return handle ? std::optional(SharedLibrary(handle)) : std::nullopt;
}

void *SharedLibrary::address(const char *name) const
{
    return ::dlsym(m_handle, name);
}

std::vector<ToolkitFile> findToolkitLibraries(std::span<const std::string_view> names)
{
    std::vector<ToolkitFile> found;
    std::error_code ignored;
    for (const auto &root : toolkitRoots())
        for (const char *folder : {"lib64", "lib", "targets/x86_64-linux/lib", "lib/x86_64-linux-gnu"})
            for (const std::string_view name : names)
                if (const auto file = root / folder / name; std::filesystem::exists(file, ignored))
                    found.push_back({root, file});
    return found;
}

} // namespace kernelpad
