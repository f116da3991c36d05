#include "engine/compiler/Build.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/compiler/messages/Explanations.h"
#include "engine/compiler/messages/Log.h"
#include "engine/compiler/preparation/NvccMeaning.h"
#include "engine/compiler/reflection/ModuleOutline.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <set>

namespace kernelpad {
namespace {

// NVRTC makes a relative source path absolute in PTX, but not in its log.
ModuleImage imageOf(std::string ptx, std::string cubin, const source::PreparedSource &prepared)
{
    const std::filesystem::path path = prepared.preprocessed.files[0].path;
    std::error_code ignored;
    if (path.is_relative())
        ptx = replaced(ptx, '"' + std::filesystem::absolute(path, ignored).string() + '"', '"' + path.string() + '"');
    const auto paths = prepared.preprocessed.files | std::views::transform(&source::SourceFile::path);
    return {std::move(ptx), std::move(cubin), std::ranges::to<std::vector>(paths)};
}

std::vector<KernelTemplate> templatesOf(const source::PreparedSource &prepared)
{
    std::vector<KernelTemplate> templates;
    for (const source::Declaration *kernel : prepared.kept)
        if (kernel->isKernel() && kernel->hasBody && !kernel->templateParameters.empty())
            templates.push_back({kernel->scope + std::string(kernel->name()), kernel->templateParameters,
                                 prepared.preprocessed.locate(*kernel->nameToken)});
    return templates;
}

void addKernelsAndVariables(Program &program, const Builds &builds, const ParsedLog &log,
                            const source::PreparedSource &prepared)
{
    ModuleOutline outline = outlineOfPtx(program.optimised.ptx);
    const std::vector<std::string> &files = program.optimised.userFiles;
    std::set<std::string_view> declared;
    for (const source::Declaration *declaration : prepared.kept)
        if (declaration->isOnDevice())
            declared.insert(declaration->names.begin(), declaration->names.end());
    std::uint64_t constantBytes = 0;
    for (const VariableInfo &variable : outline.variables)
        constantBytes += variable.isConstant ? variable.type.size : 0;
    addTypes(outline, builds.reflection.types);
    for (KernelInfo &kernel : outline.kernels) {
        if (!std::ranges::contains(files, kernel.location.file) && !declared.contains(baseName(kernel.name)))
            continue; // a library's own
        if (const auto found = log.resources.find(kernel.symbol); found != log.resources.end())
            kernel.resources = found->second;
        kernel.resources.constantBytes = constantBytes;
        program.kernels.push_back(std::move(kernel));
    }
    std::ranges::stable_sort(program.kernels, {}, [&](const KernelInfo &kernel) {
        return std::pair(kernel.location.file != files[0], kernel.location);
    });
    for (VariableInfo &variable : outline.variables)
        if (declared.contains(baseName(variable.name)) && !variable.symbol.starts_with("_ZZ"))
            program.variables.push_back(std::move(variable));
}

SourceLocation endOf(const source::SourceFile &file)
{
    return file.locate(std::min(file.text.find_last_not_of(" \t\r\n"), file.text.size()));
}

} // namespace

Program programFrom(Builds builds, const CompileRequest &request, const source::PreparedSource &prepared)
{
    // With no optimised cubin, only the -G build meets the assembler and its limits.
    const bool debugFailed = builds.optimised.compiled && builds.debug && !builds.debug->compiled;
    const bool debugDecides = debugFailed && !request.assemble;
    Program program{builds.optimised.compiled && !debugDecides};
    program.log =
        replaced(debugDecides ? builds.debug->log : builds.optimised.log, source::deviceConstexpr, "constexpr");
    program.log = replaced(program.log, source::promotingPow, "pow");
    program.flags = std::move(builds.flags);
    program.setAside = prepared.setAside;
    program.templates = templatesOf(prepared);

    const ParsedLog log = parseLog(program.log, endOf(prepared.preprocessed.files[0]));
    program.diagnostics = log.diagnostics;
    if (!program.compiled && !std::ranges::contains(program.diagnostics, Severity::Error, &Diagnostic::severity))
        program.diagnostics.push_back(
            {Severity::Error, {}, fmt::format("NVRTC refused the source. {}", trimmed(program.log))});
    explain(program.diagnostics, prepared);
    std::ranges::move(builds.refusedKernels, std::back_inserter(program.diagnostics));
    if (!program.compiled)
        return program;

    program.optimised = imageOf(std::move(builds.optimised.ptx), std::move(builds.optimised.cubin), prepared);
    if (debugFailed) {
        program.diagnostics.push_back({Severity::Warning,
                                       {},
                                       "The source does not compile with -G, so parameters are known only by their "
                                       "size and findings come from the optimised build.",
                                       0,
                                       {{{}, builds.debug->log}}});
        program.debug = program.optimised;
    } else if (builds.debug) {
        program.debug = imageOf(std::move(builds.debug->ptx), {}, prepared);
    }
    program.optimised.resources = program.debug.resources = log.resources;
    addKernelsAndVariables(program, builds, log, prepared);
    program.requestedSymbols = std::move(builds.optimised.symbols);
    for (const std::string &name : request.kernels)
        if (const auto kernel = program.findKernel(name))
            program.requestedSymbols.emplace(name, (*kernel)->symbol);
    program.types = std::move(builds.reflection.types.probed);
    for (const std::string &spelling : request.types)
        if (auto type = builtinType(spelling))
            program.types.emplace(spelling, *std::move(type));
    return program;
}

Program programFromModule(const Source &source)
{
    const bool isPtx = source.kind == SourceKind::Ptx;
    Program program;
    program.optimised.userFiles = {source.path};
    (isPtx ? program.optimised.ptx : program.optimised.cubin) = isPtx ? withoutByteOrderMark(source.text) : source.text;
    Result<ModuleOutline> outline = isPtx ? outlineOfPtx(program.optimised.ptx) : outlineOfCubin(source.text);
    if (!outline || outline->architecture.empty()) {
        program.log = outline ? "this is not PTX: it has no .target line" : outline.error().message;
        program.diagnostics.push_back({Severity::Error, {source.path}, program.log});
        return program;
    }
    program.compiled = true;
    program.debug = program.optimised;
    program.architecture = std::move(outline->architecture);
    program.kernels = std::move(outline->kernels);
    program.variables = std::move(outline->variables);
    return program;
}

} // namespace kernelpad
