#include "engine/program/build/BuildSteps.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Log.h"
#include "engine/base/Text.h"
#include "engine/program/build/BuildMessages.h"
#include "engine/program/build/RuntimeFlags.h"
#include "engine/program/build/UnitCompiler.h"
#include "engine/ptx/Parser.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t maxBuildCacheBytes = std::uint64_t{1} << 30;

using MakeStep = std::function<Result<ToolOutcome>(const fs::path &scratch)>;

// A failure is kept only where it is a step on the way to a good build. Others may be cured by installing something.
Result<Step> cachedStep(const Tools &tools, std::string_view inputs, const char *product, const MakeStep &make)
{
    const fs::path cache = cacheFolder("programs");
    const fs::path folder = cache
        / contentKey(fmt::format("{}{} {} {} {} {}", unitFormat, fileStamp(tools.toolkit.nvcc),
                                 fileStamp(tools.toolkit.hostCompiler), std::to_underlying(tools.device), product,
                                 inputs));
    std::error_code ignored;
    if (auto log = readFile(folder / "log")) {
        fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
        return Step{fs::exists(folder / product, ignored), *std::move(log), folder};
    }
    logLine("program", "making {}", product);
    trimFolder(cache, maxBuildCacheBytes);
    const ScratchFolder scratch = KP_TRY(ScratchFolder::create(cache));
    ToolOutcome outcome = KP_TRY(make(scratch.path()));
    outcome.log = replaced(outcome.log, quoteInPath, "\"");
    if (!outcome.succeeded && !callsForFlags(outcome.log) && undefinedNames(outcome.log).empty())
        return Step{false, std::move(outcome.log)};

    const ScratchFolder kept = KP_TRY(ScratchFolder::create(cache));
    KP_TRY(writeScratchFile(kept.path() / "log", outcome.log));
    if (outcome.succeeded) {
        fs::permissions(scratch.path() / product, fs::perms::owner_exec, fs::perm_options::add, ignored);
        for (const char *name : {product, "record"})
            fs::rename(scratch.path() / name, kept.path() / name, ignored);
    }
    fs::rename(kept.path(), folder, ignored); // Another process may have been first, with the same result.
    return Step{outcome.succeeded, std::move(outcome.log), folder};
}

std::string copyOf(const std::string &path)
{
    return "src" + replaced(path, "\"", quoteInPath);
}

// The copies keep their folders, so that relative includes work, and name their originals in all that comes out.
Result<> copySources(const SourceFiles &files, const BuildFlags &flags, const fs::path &scratch,
                     const std::string &unit)
{
    for (const auto &[path, original] : files.texts) {
        std::string_view text = withoutByteOrderMark(original);
        if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
            return fail("{} is saved as UTF-16. Save it as UTF-8.", path);
        if (text.starts_with("%%")) // the first line of a notebook's cell
            text.remove_prefix(std::min(text.find('\n'), text.size()));
        const std::string name = replaced(replaced(path, "\\", "\\\\"), "\"", quoteInPath);
        KP_TRY(writeScratchFile(scratch / copyOf(path), fmt::format("#line 1 \"{}\"\n{}", name, text)));
    }
    std::error_code ignored;
    for (const std::string &folder : flags.includePaths)
        fs::create_directories(scratch / copyOf(folder), ignored);
    std::string text;
    for (const std::string &path : flags.includedFirst)
        text += fmt::format("#include \"{}\"\n", copyOf(path));
    text += fmt::format("#include \"{}\"\n", copyOf(files.path));
    return writeScratchFile(scratch / unit, text);
}

std::vector<std::string> hostFlagsOf(const Tools &tools, const BuildFlags &flags, const SourceFiles &files)
{
    std::vector<std::string> words{
        flags.optimisation, "-U_FORTIFY_SOURCE", "-fno-diagnostics-show-caret", "-I.",
        fmt::format("-fmacro-prefix-map={}/=",
                    replaced(fs::path(files.path).parent_path().string(), "\"", quoteInPath))};
    // Plain nvcc does not optimise host code, and such a function then simply returns. Optimised, it runs on into
    // whatever follows. GCC 13 made it trap instead, and older ones lack the flag against that.
    if (flags.lacksReturn) {
        words.insert(words.end(), {"-O0", "-Wno-return-type"});
        if (const auto tried =
                runTool({{tools.toolkit.hostCompiler, "-fno-unreachable-traps", "-E", "-x", "c++", "/dev/null"}}, {});
            tried && tried->succeeded)
            words.emplace_back("-fno-unreachable-traps");
    }
    if (flags.usesOpenMp)
        words.emplace_back("-fopenmp");
    for (const std::string &define : flags.defines)
        words.push_back("-D" + define);
    for (const std::string &folder : flags.includePaths)
        words.push_back("-I" + copyOf(folder));
    // Before CUDA 12.9, nvToolsExt.h lay beside the other headers.
    words.insert(words.end(), {"-idirafter", tools.toolkit.includes / "nvtx3"});
    return words;
}

bool holdsDeviceCode(const SourceFiles &files)
{
    const std::string &text = files.texts.at(files.path);
    return lowercase(files.path).ends_with(".cu") || text.contains("<<<") || text.contains("__syncthreads");
}

// With no device linker on the CPU device, this stands in for its messages.
std::string missingDeviceSymbols(const std::vector<Step> &objects)
{
    std::set<std::string> wanted;
    std::set<std::string> defined;
    for (const Step &object : objects) {
        const Unit unit = readFile(object.folder / "record", UINT32_MAX).and_then(decodeUnit).value_or(Unit());
        const ptx::Module module = ptx::parseTolerantly(unit.ptx);
        for (const ptx::Function &function : module.functions)
            (function.hasBody ? defined : wanted).emplace(function.name);
        for (const ptx::Variable &variable : module.variables)
            if (variable.storage != ptx::Storage::Shared)
                (variable.isExtern ? wanted : defined).emplace(variable.name);
    }
    std::string log;
    for (const std::string &symbol : wanted) {
        const bool isDevices = symbol.starts_with("cuda") || symbol.starts_with("__")
            || std::ranges::contains(std::array{"vprintf", "malloc", "free"}, symbol);
        if (!defined.contains(symbol) && !isDevices)
            log += fmt::format("Undefined reference to '{}' in device code\n", symbol);
    }
    return log;
}

} // namespace

std::vector<std::string> nvccFlagsOf(const BuildFlags &flags)
{
    std::vector<std::string> words = flags.forNvcc;
    words.emplace_back("--expt-relaxed-constexpr");
    if (flags.hasExtendedLambdas)
        words.emplace_back("--extended-lambda");
    if (std::ranges::contains(std::array{"c++03", "c++11", "c++14", "c++17", "c++20"}, flags.standard))
        words.push_back("-std=" + flags.standard);
    return words;
}

Result<Step> compileStep(const Tools &tools, const BuildFlags &flags, const SourceFiles &files, bool isMain,
                         const Job &job)
{
    const std::vector<std::string> hostFlags = hostFlagsOf(tools, flags, files);
    const bool isCuda = isMain || holdsDeviceCode(files);
    std::string inputs =
        fmt::format("{:?} {} {} {} {} {} {} {}", files.path, isCuda, nvccFlagsOf(flags), hostFlags,
                    hostFlagsFor(tools.device, true), flags.architecture, flags.isRelocatable, flags.includedFirst);
    for (const auto &[path, text] : files.texts)
        inputs += fmt::format("{:?}{}", path, contentKey(text));

    return cachedStep(tools, inputs, "unit.o", [&](const fs::path &scratch) -> Result<ToolOutcome> {
        const bool isC = files.path.ends_with(".c");
        const std::string unit = isCuda ? "kernelpad_unit.cu" : isC ? "kernelpad_unit.c" : "kernelpad_unit.cpp";
        KP_TRY(copySources(files, flags, scratch, unit));
        if (isCuda) {
            return compileUnit(tools,
                               {{.path = files.path,
                                 .files = files.texts,
                                 .defines = flags.defines,
                                 .includePaths = flags.includePaths,
                                 .isRelocatable = flags.isRelocatable},
                                unit,
                                flags.architecture,
                                nvccFlagsOf(flags),
                                {},
                                hostFlags,
                                files.path},
                               scratch, job);
        }
        std::vector<std::string> words{tools.toolkit.hostCompiler, "-x", isC ? "c" : "c++", "-c", unit, "-o", "unit.o"};
        std::ranges::copy(hostFlags, std::back_inserter(words));
        std::ranges::copy(hostFlagsFor(tools), std::back_inserter(words));
        words.insert(words.end(), {"-isystem", tools.toolkit.includes, "-isystem", tools.toolkit.includes / "cccl"});
        if (!isC && !flags.standard.empty())
            words.push_back("-std=" + flags.standard);
        return tools.run(std::move(words), scratch, job);
    });
}

Result<Step> linkStep(const Tools &tools, const BuildFlags &flags, const std::vector<Step> &objects, const Job &job)
{
    std::vector<std::string> libraries =
        KP_TRY(linkFlagsFor(tools.device, flags.nvidiaLibraries, tools.toolkit.libraries));
    for (const std::string &library : flags.otherLibraries)
        libraries.push_back("-l" + library);
    std::ranges::copy(systemLinkFlags(), std::back_inserter(libraries));
    if (flags.usesOpenMp)
        libraries.emplace_back("-fopenmp");
    std::string inputs = fmt::format("{}", libraries);
    for (const Step &object : objects)
        inputs += object.folder.filename();
    for (const fs::directory_entry &library : visibleEntriesOf(installationRoot() / "lib"))
        inputs += library.path().filename().native().starts_with("libkernelpad") ? fileStamp(library) : "";

    return cachedStep(tools, inputs, "program", [&](const fs::path &scratch) -> Result<ToolOutcome> {
        std::vector<std::string> names;
        std::vector<fs::path> folders;
        for (const Step &object : objects) {
            names.push_back(".." / object.folder.filename() / "unit.o");
            folders.push_back(object.folder);
        }
        if (flags.isRelocatable && tools.device == DeviceKind::Gpu) {
            std::vector<std::string> words{tools.toolkit.nvcc,
                                           "-ccbin",
                                           tools.toolkit.hostCompiler,
                                           "-dlink",
                                           "-arch=" + flags.architecture,
                                           "-Xcompiler",
                                           "-fPIC",
                                           "-o",
                                           "linked.o"};
            std::ranges::copy(names, std::back_inserter(words));
            if (ToolOutcome linked = KP_TRY(tools.run(std::move(words), scratch, job, folders)); !linked.succeeded)
                return linked;
            names.emplace_back("linked.o");
        } else if (std::string log = flags.isRelocatable ? missingDeviceSymbols(objects) : ""; !log.empty()) {
            return ToolOutcome{false, std::move(log)};
        }
        names.insert(names.begin(), {tools.toolkit.hostCompiler, "-o", "program"});
        std::ranges::copy(libraries, std::back_inserter(names));
        // mold takes a third of the time. Only the usual linker's messages are understood, so that one explains a
        // failure.
        std::error_code ignored;
        if (const fs::path folder = tools.toolkit.hostCompiler.parent_path(); fs::exists(folder / "ld.mold", ignored)) {
            std::vector<std::string> quick = names;
            quick.insert(quick.end(), {"-B" + folder.string(), "-fuse-ld=mold", "-Wl,--no-fork"});
            if (ToolOutcome linked = KP_TRY(tools.run(std::move(quick), scratch, job, folders)); linked.succeeded)
                return linked;
        }
        return tools.run(std::move(names), scratch, job, folders);
    });
}

} // namespace kernelpad::program
