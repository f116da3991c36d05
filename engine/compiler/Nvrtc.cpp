#include "engine/compiler/Nvrtc.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Log.h"
#include "engine/base/Text.h"
#include "engine/base/ToolkitParts.h"
#include "engine/compiler/ReadConfinement.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <fmt/std.h>
#include <nvrtc.h>
#include <ranges>
#include <sys/mman.h>
#include <sys/sendfile.h>

#define KP_NVRTC(library, function) (library).find<decltype(function)>(#function)

namespace kernelpad {
namespace {

std::vector<std::string> withCccl(const std::filesystem::path &folder)
{
    if (std::error_code ignored; std::filesystem::exists(folder / "cccl", ignored))
        return {folder, folder / "cccl"};
    return {folder};
}

// All the headers of this NVRTC's major version, from any toolkit; or else as many as lie beside it.
std::vector<std::string> includeFoldersFor(const ToolkitFile &library)
{
    std::error_code ignored;
    const std::filesystem::path real = std::filesystem::canonical(library.file, ignored);
    const std::array beside{real.parent_path().parent_path() / "include", library.root / "include",
                            library.root / "targets/x86_64-linux/include"};
    if (const auto *whole = std::ranges::find_if(beside, hasAllHeaders); whole != beside.end())
        return withCccl(*whole);
    const std::string version = "#define CUDART_VERSION  " + library.file.extension().string().substr(1);
    for (const std::filesystem::path &root : toolkitRoots())
        for (const auto &folder : {root / "targets/x86_64-linux/include", root / "include"})
            if (hasAllHeaders(folder) && readFile(folder / "cuda_runtime_api.h").value_or("").contains(version))
                return withCccl(folder);
    for (const std::filesystem::path &folder : beside)
        if (std::filesystem::exists(folder / "cuda_fp16.h", ignored))
            return withCccl(folder);
    return {};
}

CompilerInfo describeNvrtc(const SharedLibrary &library, const ToolkitFile &place)
{
    CompilerInfo info{.library = place.file, .includeFolders = includeFoldersFor(place)};
    KP_NVRTC(library, nvrtcVersion)(&info.major, &info.minor);
    int count = 0;
    KP_NVRTC(library, nvrtcGetNumSupportedArchs)(&count);
    std::vector<int> numbers(count);
    KP_NVRTC(library, nvrtcGetSupportedArchs)(numbers.data());
    for (const int number : numbers)
        info.architectures.push_back(fmt::format("sm_{}", number));
    return info;
}

std::string_view explainNvrtcStatus(int status)
{
    switch (status) {
    case NVRTC_ERROR_OUT_OF_MEMORY: return "it ran out of memory";
    case NVRTC_ERROR_PROGRAM_CREATION_FAILURE:
    case NVRTC_ERROR_INVALID_INPUT:
    case NVRTC_ERROR_INVALID_PROGRAM: return "it did not accept the source or its name";
    case NVRTC_ERROR_BUILTIN_OPERATION_FAILURE: return "libnvrtc-builtins of the same version must lie beside libnvrtc";
    case NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID: return "a kernel's name is not valid";
    default: return "it had an internal error";
    }
}

using NvrtcSize = nvrtcResult(nvrtcProgram, std::size_t *);
using NvrtcBytes = nvrtcResult(nvrtcProgram, char *);

std::string fetchBytes(nvrtcProgram program, NvrtcSize *getSize, NvrtcBytes *getBytes)
{
    std::size_t size = 0;
    if (getSize(program, &size) != NVRTC_SUCCESS || size == 0)
        return {};
    std::string bytes(size, '\0');
    getBytes(program, bytes.data());
    return bytes;
}

// There is one at the end, and in a log another between the assembler's report and its errors.
std::string withoutNulls(std::string text)
{
    std::erase(text, '\0');
    return text;
}

constexpr std::string_view unspellable = "\"\\\n";

std::string standInFor(char character)
{
    return fmt::format("__kp_byte_{:03o}", character);
}

std::string withRealPaths(std::string text, bool inOctal)
{
    for (const char character : unspellable)
        if (text.contains(standInFor(character)))
            text = replaced(text, standInFor(character),
                            inOctal ? fmt::format("\\{:03o}", character) : std::string(1, character));
    return text;
}

// A macro is source text, which stays out of the log.
std::string_view withoutMacroText(std::string_view flag)
{
    return flag.starts_with("-D") ? "-D..." : flag;
}

struct FlowCallback {
    const std::stop_token &stop;
    const std::function<void()> &onFrontEndDone;

    static int callback(void *self, void *)
    {
        const FlowCallback &flow = *static_cast<FlowCallback *>(self);
        if (flow.onFrontEndDone)
            flow.onFrontEndDone();
        return flow.stop.stop_requested();
    }
};

} // namespace

std::string spellablePath(std::string path)
{
    for (const char character : unspellable)
        path = replaced(path, {&character, 1}, standInFor(character));
    return path;
}

Result<Nvrtc> Nvrtc::load()
{
    constexpr std::array<std::string_view, 2> names{"libnvrtc.so.12", "libnvrtc.so.13"};
    std::vector<ToolkitFile> candidates = findToolkitLibraries(names);
    const auto whole = std::ranges::find_if(candidates, [](const ToolkitFile &candidate) {
        return std::ranges::any_of(includeFoldersFor(candidate), hasAllHeaders);
    });
    if (whole != candidates.end())
        std::rotate(candidates.begin(), whole, whole + 1);
    for (const ToolkitFile &candidate : candidates) {
        const auto library = SharedLibrary::open(candidate.file);
        if (!library || !KP_NVRTC(*library, nvrtcGetSupportedArchs))
            continue;
        CompilerInfo info = describeNvrtc(*library, candidate);
        // NVRTC opens its builtins by their bare name, which finds them only on the search path or once loaded.
        SharedLibrary::open(candidate.file.parent_path()
                            / fmt::format("libnvrtc-builtins.so.{}.{}", info.major, info.minor));
        logLine("toolkit", "NVRTC {}.{} at {}, headers in {}", info.major, info.minor, info.library,
                info.includeFolders);
        return Nvrtc(*library, std::move(info));
    }
    logLine("toolkit", "no NVRTC in {}", toolkitRoots());
    return fail(ErrorKind::Nvrtc,
                "Compiling needs NVRTC 12 or 13, but {} is in none of {}. Set CUDA_PATH to a CUDA toolkit.",
                fmt::join(names, " or "), fmt::join(toolkitRoots(), ", "));
}

std::optional<Nvrtc> Nvrtc::loadTwin() const
{
    // The loader gives one copy for one file, so the twin needs a file of its own.
    const auto original = openRegularFile(m_info.library);
    const int copy = ::memfd_create("libnvrtc", MFD_CLOEXEC); // Stays open: the loader knows the twin by its number.
    if (!original || copy < 0)
        return std::nullopt;
    ssize_t sent = 0;
    do
        sent = ::sendfile(copy, original->get(), nullptr, 1 << 30);
    while (sent > 0);
    const auto twin = sent == 0 ? SharedLibrary::open(fmt::format("/proc/self/fd/{}", copy)) : std::nullopt;
    if (twin)
        return Nvrtc(*twin, m_info);
    ::close(copy);
    return std::nullopt;
}

Result<> Nvrtc::check(int status, std::string_view log) const
{
    if (status == NVRTC_SUCCESS)
        return {};
    if (status == NVRTC_ERROR_CANCELLED)
        return fail(ErrorKind::Cancelled, "Stopped.");
    const char *name = KP_NVRTC(m_library, nvrtcGetErrorString)(static_cast<nvrtcResult>(status));
    const std::string message =
        fmt::format("NVRTC ({}) failed: {} ({}). {}", m_info.library, explainNvrtcStatus(status), name, log);
    return std::unexpected(Error{ErrorKind::Nvrtc, std::string(trimmed(message)), name, status});
}

Result<NvrtcOutput> Nvrtc::compile(const NvrtcInput &input, const std::stop_token &stop,
                                   const std::function<void()> &onFrontEndDone) const
{
    KP_TRY(Job{stop}.checkStop());
    std::vector<const char *> names;
    std::vector<const char *> texts;
    for (const auto &[name, text] : input.headers) {
        names.push_back(name.c_str());
        texts.push_back(text.c_str());
    }
    nvrtcProgram program = nullptr;
    KP_TRY(
        check(KP_NVRTC(m_library, nvrtcCreateProgram)(&program, input.text.c_str(), spellablePath(input.name).c_str(),
                                                      std::ssize(names), texts.data(), names.data())));
    const auto destroy = [this](nvrtcProgram owned) { KP_NVRTC(m_library, nvrtcDestroyProgram)(&owned); };
    const std::unique_ptr<_nvrtcProgram, decltype(destroy)> owner(program, destroy);

    for (const std::string &expression : input.nameExpressions)
        KP_TRY(check(KP_NVRTC(m_library, nvrtcAddNameExpression)(program, expression.c_str())));
    FlowCallback flow{stop, onFrontEndDone};
    if (const auto setFlowCallback = KP_NVRTC(m_library, nvrtcSetFlowCallback))
        KP_TRY(check(setFlowCallback(program, FlowCallback::callback, &flow)));
    else if (onFrontEndDone)
        onFrontEndDone();
    std::vector<const char *> flags;
    for (const std::string &flag : input.flags)
        flags.push_back(flag.c_str());
    const auto began = std::chrono::steady_clock::now();
    nvrtcResult status = NVRTC_SUCCESS;
    const auto run = [&] {
        status = KP_NVRTC(m_library, nvrtcCompileProgram)(program, std::ssize(flags), flags.data());
    };
    if (input.readableFolders)
        runReadingOnly(*input.readableFolders, run);
    else
        run();
    logLine("compile", "status {} after {} ms: {}", static_cast<int>(status),
            (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1),
            fmt::join(input.flags | std::views::transform(withoutMacroText), " "));
    KP_TRY(Job{stop}.checkStop());

    NvrtcOutput output{status == NVRTC_SUCCESS};
    output.log = withoutNulls(
        fetchBytes(program, KP_NVRTC(m_library, nvrtcGetProgramLogSize), KP_NVRTC(m_library, nvrtcGetProgramLog)));
    output.log = withRealPaths(std::move(output.log), false);
    if (status == NVRTC_ERROR_COMPILATION || status == NVRTC_ERROR_INVALID_OPTION)
        return output;
    KP_TRY(check(status, output.log));
    output.ptx =
        withoutNulls(fetchBytes(program, KP_NVRTC(m_library, nvrtcGetPTXSize), KP_NVRTC(m_library, nvrtcGetPTX)));
    output.ptx = withRealPaths(std::move(output.ptx), true);
    output.cubin = fetchBytes(program, KP_NVRTC(m_library, nvrtcGetCUBINSize), KP_NVRTC(m_library, nvrtcGetCUBIN));
    for (const std::string &expression : input.nameExpressions)
        if (const char *symbol = nullptr;
            KP_NVRTC(m_library, nvrtcGetLoweredName)(program, expression.c_str(), &symbol) == NVRTC_SUCCESS)
            output.symbols[expression] = symbol;
    return output;
}

} // namespace kernelpad

#undef KP_NVRTC
