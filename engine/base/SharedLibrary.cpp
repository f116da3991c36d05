#include "engine/base/SharedLibrary.h"

#include "engine/base/Installation.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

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

void releaseCodePages(const std::filesystem::path &library)
{
    const auto release = [](dl_phdr_info *loaded, std::size_t, void *name) {
        if (*static_cast<const std::string *>(name) != loaded->dlpi_name)
            return 0;
        constexpr std::uintptr_t pageMask = 4095;
        for (const Elf64_Phdr &part : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
            // Only whole pages: a neighbour that is writable may share the first or the last.
            const std::uintptr_t begin = (loaded->dlpi_addr + part.p_vaddr + pageMask) & ~pageMask;
            const std::uintptr_t end = (loaded->dlpi_addr + part.p_vaddr + part.p_filesz) & ~pageMask;
            if (part.p_type == PT_LOAD && (part.p_flags & PF_W) == 0 && begin < end)
                ::madvise(reinterpret_cast<void *>(begin), end - begin, MADV_DONTNEED);
        }
        return 1;
    };
    std::string name = library;
    ::dl_iterate_phdr(release, &name);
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
