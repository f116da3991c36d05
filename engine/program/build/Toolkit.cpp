#include "engine/program/build/Toolkit.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Log.h"
#include "engine/base/Text.h"
#include "engine/base/ToolkitParts.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <unistd.h>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view condaTriplet = "x86_64-conda-linux-gnu";

fs::path firstThatExists(const std::vector<fs::path> &candidates)
{
    std::error_code ignored;
    const auto found =
        std::ranges::find_if(candidates, [&](const fs::path &path) { return fs::exists(path, ignored); });
    return found == candidates.end() ? fs::path() : *found;
}

fs::path findNvcc()
{
    std::vector<fs::path> candidates;
    if (const char *chosen = std::getenv(nvccVariable))
        return firstThatExists({chosen});
    for (const fs::path &root : toolkitRoots())
        candidates.push_back(root / "bin/nvcc");
    if (!std::getenv("KERNELPAD_CUDA_PATH"))
        std::ranges::move(placesOnPath("nvcc"), std::back_inserter(candidates));
    return firstThatExists(candidates);
}

} // namespace

int Toolkit::hostCompilerVersion() const
{
    if (*knownHostVersion == 0)
        if (const auto answer = runTool({{hostCompiler, "-dumpversion"}}, {}))
            *knownHostVersion = std::atoi(answer->log.c_str());
    return *knownHostVersion;
}

int Toolkit::version() const
{
    constexpr std::string_view definition = "#define CUDART_VERSION";
    std::ifstream header(includes / "cuda_runtime_api.h");
    for (std::string line; std::getline(header, line);)
        if (line.starts_with(definition))
            return std::atoi(line.c_str() + definition.size());
    return 0;
}

bool Toolkit::hasHeader(const std::string &name) const
{
    return !firstThatExists({includes / name, includes / "cccl" / name, includes / "nvtx3" / name,
                             prefix() / condaTriplet / "sysroot/usr/include" / name, fs::path("/usr/include") / name,
                             fs::path("/usr/include/x86_64-linux-gnu") / name})
                .empty();
}

std::vector<fs::path> Toolkit::folders() const
{
    std::vector<fs::path> all{includes, libraries, standardLibrary().parent_path(), installationRoot() / "cuda"};
    std::ranges::copy(toolkitRoots(), std::back_inserter(all));
    // Not the prefixes themselves, since one may be the user's home folder.
    for (const fs::path &root : {prefix(), hostCompiler.parent_path().parent_path(), installationRoot()})
        for (const char *part : {"bin", "lib", "lib64", "libexec", "include", "nvvm", "targets", condaTriplet.data()})
            all.push_back(root / part);
    // The compilers and the driver's libraries are reached through these links on some systems.
    all.emplace_back("/etc/alternatives");
    return all;
}

Result<Toolkit> findToolkit()
{
    std::error_code ignored;
    Toolkit toolkit{fs::canonical(findNvcc(), ignored)};
    if (toolkit.nvcc.empty())
        return lacking(ToolkitPart::Programs, "A program with main() is built by nvcc, which this installation lacks.");
    const fs::path prefix = toolkit.prefix();
    const fs::path header =
        firstThatExists({prefix / "targets/x86_64-linux/include/cuda_runtime.h", prefix / "include/cuda_runtime.h"});
    if (header.empty())
        return fail("The toolkit of {} lacks cuda_runtime.h.", toolkit.nvcc.string());
    toolkit.includes = header.parent_path();
    const fs::path root = toolkit.includes.parent_path();
    toolkit.libraries = firstThatExists({root / "lib/x86_64-linux-gnu/libcudart.so", root / "lib64/libcudart.so",
                                         root / "lib/libcudart.so", root / "lib/."})
                            .parent_path();

    std::vector compilers{prefix / "bin" / fmt::format("{}-g++", condaTriplet)};
    std::ranges::move(placesOnPath("g++"), std::back_inserter(compilers));
    toolkit.hostCompiler = firstThatExists(compilers);
    if (toolkit.hostCompiler.empty())
        return lacking(ToolkitPart::Programs, "nvcc needs g++ to build a program with main(), and there is none.");
    logLine("toolkit", "{} with {}", toolkit.nvcc.string(), toolkit.hostCompiler.string());
    return toolkit;
}

std::optional<fs::path> hostCompilerNamed(const std::string &name)
{
    // gcc would link without the C++ library.
    const fs::path path = name.ends_with("gcc") ? name.substr(0, name.size() - 2) + "++" : name;
    std::error_code ignored;
    std::vector<fs::path> candidates;
    if (name.contains('/'))
        candidates = {fs::is_directory(name, ignored) ? fs::path(name) / "g++" : path};
    else
        candidates = placesOnPath(path.string());
    const fs::path found = firstThatExists(candidates);
    return found.empty() ? std::nullopt : std::optional(found);
}

fs::path standardLibrary()
{
    Dl_info library{};
    const void *function = ::dlsym(RTLD_DEFAULT, "__cxa_demangle");
    std::error_code ignored;
    return ::dladdr(function, &library) != 0 ? fs::canonical(library.dli_fname, ignored) : fs::path();
}

std::vector<std::string> systemLinkFlags()
{
    const fs::path library = standardLibrary();
    // The linker need not load and check all that Kernelpad's own libraries depend on.
    return {library,
            "-Wl,-rpath," + library.parent_path().string(),
            "-Wl,--allow-shlib-undefined",
            "-Wl,--wrap=time",
            "-lrt",
            "-lpthread",
            "-ldl"};
}

std::vector<std::string> plainEnvironment(const fs::path &temporaryFolder)
{
    std::vector<std::string> variables{"PATH=/usr/local/bin:/usr/bin:/bin", "LC_ALL=C"};
    for (const char *name : {"HOME", "TMPDIR", "XDG_CACHE_HOME"})
        variables.push_back(fmt::format("{}={}", name, temporaryFolder.string()));
    for (const char *name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_PATH", "KERNELPAD_CUDA_PATH",
                             "LD_LIBRARY_PATH", "OMP_NUM_THREADS"})
        if (const char *value = std::getenv(name))
            variables.push_back(fmt::format("{}={}", name, value));
    return variables;
}

Result<ToolOutcome> Tools::run(std::vector<std::string> words, const fs::path &scratch, const Job &job,
                               std::vector<fs::path> readable) const
{
    Command command{std::move(words)};
    if (!isInPlace) {
        command.folder = scratch;
        // nvcc passes paths through a shell, so it gets none that may hold quotes.
        command.environment = plainEnvironment(".");
    }
    if (isConfined) {
        std::ranges::move(toolkit.folders(), std::back_inserter(readable));
        command.confinement = {std::move(readable), {scratch}};
    }
    return runTool(command, job);
}

Result<ScratchFolder> ScratchFolder::create(const fs::path &parent)
{
    std::string path = parent / "kernelpad-XXXXXX";
    if (!::mkdtemp(path.data()))
        return fail(ErrorKind::Io, "Cannot create a folder in {}: {}.", parent.string(),
                    std::generic_category().message(errno));
    ScratchFolder folder;
    folder.m_path = path;
    return folder;
}

ScratchFolder::~ScratchFolder()
{
    if (std::error_code ignored; !m_path.empty())
        fs::remove_all(m_path, ignored);
}

Result<> writeScratchFile(const fs::path &path, std::string_view contents)
{
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
    if (!file || !writeAll(file.get(), contents))
        return fail(ErrorKind::Io, "Cannot write {}: {}.", path.string(), std::generic_category().message(errno));
    return {};
}

} // namespace kernelpad::program
