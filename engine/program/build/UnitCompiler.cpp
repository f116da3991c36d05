#include "engine/program/build/UnitCompiler.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/program/build/OwnFolders.h"
#include "engine/program/build/RuntimeFlags.h"

#include <algorithm>
#include <future>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

// Joined to the object that nvcc makes, whose call of __cudaRegisterFatBinary is renamed to {register}.
constexpr std::string_view registrationText = R"(
asm(".pushsection .rodata\nrecordBegin: .incbin \"{record}\"\nrecordEnd:\n.popsection");
#define HIDDEN __attribute__((visibility("hidden")))
extern "C" {{
extern HIDDEN const char recordBegin[], recordEnd[];
void kernelpadAddUnit(const void *, const char *, const char *);
void **__cudaRegisterFatBinary(void *);
void __cudaRegisterFatBinaryEnd(void **);
HIDDEN void **{register}(void *fatBinary)
{{
    kernelpadAddUnit(fatBinary, recordBegin, recordEnd);
    return __cudaRegisterFatBinary(fatBinary);
}}
#if {linksOnCpu}
void __cudaRegisterLinkedBinary{moduleId}(void (*registerNames)(void **), void *fatBinary, void *, void (*)(void *))
{{
    void **handle = {register}(fatBinary);
    registerNames(handle);
    __cudaRegisterFatBinaryEnd(handle);
}}
#elif {isRelocatable}
__attribute__((constructor)) static void addUnit() {{ kernelpadAddUnit(recordBegin, recordBegin, recordEnd); }}
#endif
}}
)";

// Included first on the CPU device, to tell the runtime how large the arrays of a copy are where the compiler knows.
constexpr std::string_view objectSizesText = R"(#pragma GCC system_header
#ifndef __CUDA_ARCH__
#define KERNELPAD_TEXT(name) #name
#define KERNELPAD_SYMBOL(name) KERNELPAD_TEXT(name)
extern "C" {
void kernelpadNoteObjectSizes(size_t, size_t);
cudaError_t kernelpadCopy(void *, const void *, size_t, cudaMemcpyKind) __asm__(KERNELPAD_SYMBOL(cudaMemcpy));
extern __inline__ __attribute__((gnu_inline, always_inline)) __host__ cudaError_t
cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind)
{
    kernelpadNoteObjectSizes(__builtin_object_size(to, 0), __builtin_object_size(from, 0));
    return kernelpadCopy(to, from, bytes, kind);
}
}
#endif
)";

// Of the files that nvcc kept.
std::string keptFile(const fs::path &folder, std::string_view extension)
{
    constexpr std::uint64_t maxBytes = std::uint64_t{1} << 30;
    for (const fs::directory_entry &entry : visibleEntriesOf(folder))
        if (entry.path().extension() == extension)
            return readFile(entry.path(), maxBytes).value_or("");
    return {};
}

std::string keptPtx(const fs::path &folder)
{
    return replaced(keptFile(folder, ".ptx"), quoteInPath, "\\\"");
}

class UnitCompiler {
public:
    UnitCompiler(const Tools &tools, UnitRequest request, const fs::path &scratch)
        : m_tools(tools)
        , m_request(std::move(request))
        , m_scratch(scratch)
        , m_register("kernelpadRegister" + contentKey(m_request.identity))
    {
    }

    Result<ToolOutcome> run(const Job &job)
    {
        std::vector<std::string> hostFlags = hostFlagsFor(m_tools);
        hostFlags.insert(hostFlags.begin(), m_request.hostFlags.begin(), m_request.hostFlags.end());
        hostFlags.push_back("-D__cudaRegisterFatBinary=" + m_register);
        KP_TRY(writeScratchFile(m_scratch / "flags", responseFileOf(hostFlags)));

        std::vector<std::string> flags = objectFlags();
        if (m_tools.device == DeviceKind::Cpu)
            flags.insert(flags.end(), {"-include", KP_TRY(objectSizesHeader())});
        std::stop_source stopDebug;
        const std::stop_callback forward(job.stop, [&] { stopDebug.request_stop(); });
        auto debug = std::async(std::launch::async, [&] {
            return nvcc("debug", {"-ptx", "-G", "-arch=" + virtualArchitecture(), "-o", pathTo("debug/unit.ptx")},
                        {stopDebug.get_token()});
        });
        const Result<ToolOutcome> optimised = nvcc("optimised", flags, job);
        if (!optimised || !optimised->succeeded) {
            stopDebug.request_stop();
            return optimised;
        }
        return addRecord(*optimised, KP_TRY(debug.get()).succeeded, job);
    }

private:
    std::string pathTo(const char *name) const { return m_tools.isInPlace ? m_scratch / name : name; }
    std::string virtualArchitecture() const { return replaced(m_request.architecture, "sm_", "compute_"); }

    // A Makefile's list of dependencies names it, so there it has to last.
    Result<std::string> objectSizesHeader() const
    {
        const std::string name = fmt::format("kernelpad_unit_{}.h", contentKey(objectSizesText).substr(0, 12));
        const fs::path path = (m_tools.isInPlace ? cacheFolder("toolkits") : m_scratch) / name;
        if (std::error_code ignored; !fs::exists(path, ignored)) {
            fs::create_directories(path.parent_path(), ignored);
            KP_TRY(writeFileAtomically(path, objectSizesText));
        }
        return m_tools.isInPlace ? path.string() : name;
    }

    std::vector<std::string> objectFlags() const
    {
        std::vector<std::string> flags = m_request.objectFlags;
        // A GPU that is newer than the architecture needs the PTX.
        const std::string codes =
            m_request.architecture + (m_tools.device == DeviceKind::Gpu ? "," + virtualArchitecture() : "");
        flags.insert(flags.end(),
                     {"-c", "-lineinfo", "-Xptxas", "-v", "-arch=" + virtualArchitecture(), "-code=" + codes, "-o",
                      pathTo("optimised/unit.o")});
        return flags;
    }

    Result<ToolOutcome> nvcc(const char *folder, const std::vector<std::string> &ownFlags, const Job &job) const
    {
        std::error_code ignored;
        fs::create_directory(m_scratch / folder, ignored);
        std::vector<std::string> words{m_tools.toolkit.nvcc, "-ccbin", m_tools.toolkit.hostCompiler};
        words.insert(words.end(), m_request.flags.begin(), m_request.flags.end());
        words.insert(words.end(), ownFlags.begin(), ownFlags.end());
        // Otherwise the two builds may give different symbols to what is in an anonymous namespace.
        if (m_takesSeed)
            words.push_back("--frandom-seed=" + m_register);
        words.insert(words.end(),
                     {m_request.unit.isRelocatable ? "-rdc=true" : "-rdc=false", "-Wno-deprecated-gpu-targets",
                      "-Xcompiler", "@" + pathTo("flags"), "--keep", "--keep-dir", pathTo(folder), "-x", "cu",
                      m_request.input});
        return m_tools.run(std::move(words), m_scratch, job);
    }

    Result<ToolOutcome> addRecord(const ToolOutcome &compiled, bool hasDebugBuild, const Job &job)
    {
        Unit &unit = m_request.unit;
        unit.log = compiled.log;
        unit.ptx = keptPtx(m_scratch / "optimised");
        unit.cubin = keptFile(m_scratch / "optimised", ".cubin");
        unit.debugPtx = hasDebugBuild ? keptPtx(m_scratch / "debug") : "";
        KP_TRY(writeScratchFile(m_scratch / "record", encodeUnit(unit)));
        KP_TRY(writeScratchFile(
            m_scratch / "kernelpad_unit_record.cpp",
            fmt::format(registrationText, fmt::arg("record", pathTo("record")), fmt::arg("register", m_register),
                        fmt::arg("moduleId", keptFile(m_scratch / "optimised", ".module_id")),
                        fmt::arg("isRelocatable", unit.isRelocatable),
                        fmt::arg("linksOnCpu", unit.isRelocatable && m_tools.device == DeviceKind::Cpu))));
        std::vector<std::string> words{
            m_tools.toolkit.hostCompiler,        "-r", "-nostdlib",     "-fPIC", pathTo("optimised/unit.o"),
            pathTo("kernelpad_unit_record.cpp"), "-o", pathTo("unit.o")};
        // A Makefile may link with its own g++, which would not redirect these calls.
        if (m_tools.isInPlace)
            std::ranges::copy_if(KP_TRY(linkFlagsFor(m_tools.device, {}, m_tools.toolkit.libraries)),
                                 std::back_inserter(words),
                                 [](const std::string &flag) { return flag.starts_with("-Wl,--wrap"); });
        const ToolOutcome joined = KP_TRY(m_tools.run(std::move(words), m_scratch, job));
        return joined.succeeded ? compiled : joined;
    }

    const Tools &m_tools;
    UnitRequest m_request;
    const fs::path &m_scratch;
    std::string m_register;
    bool m_takesSeed = m_tools.toolkit.version() >= 12090;
};

} // namespace

Result<ToolOutcome> compileUnit(const Tools &tools, UnitRequest request, const fs::path &scratch, const Job &job)
{
    return UnitCompiler(tools, std::move(request), scratch).run(job);
}

std::string responseFileOf(const std::vector<std::string> &flags)
{
    std::string text;
    for (const std::string &flag : flags)
        text += fmt::format("\"{}\"\n", replaced(replaced(flag, "\\", "\\\\"), "\"", "\\\""));
    return text;
}

} // namespace kernelpad::program
