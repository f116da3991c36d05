#include "engine/compiler/Compiler.h"

#include "engine/base/Text.h"
#include "engine/base/ToolkitParts.h"
#include "engine/compiler/Architecture.h"
#include "engine/compiler/Build.h"
#include "engine/compiler/preparation/Branches.h"
#include "engine/compiler/preparation/NvccMeaning.h"
#include "engine/data/Declaration.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <fmt/std.h>
#include <ranges>
#include <utility>

namespace kernelpad {

// Recent programs, each with the state of the headers that it was compiled from.
class ProgramCache {
public:
    using Headers = std::map<std::string, std::optional<std::string>>; // nothing for one that was absent

    std::shared_ptr<const Program> find(const std::string &key, const Source &source)
    {
        const std::lock_guard lock(m_mutex);
        const auto isUnchanged = [&](const Headers::value_type &header) {
            return source::readHeader(source, header.first) == header.second;
        };
        const auto found = std::ranges::find_if(m_entries, [&](const Entry &entry) {
            return entry.key == key && std::ranges::all_of(entry.headers, isUnchanged);
        });
        if (found == m_entries.end())
            return nullptr;
        std::rotate(m_entries.begin(), found, found + 1);
        return m_entries.front().program;
    }

    void add(std::string key, Headers headers, std::shared_ptr<const Program> program)
    {
        constexpr std::size_t maxEntries = 32;
        const std::lock_guard lock(m_mutex);
        m_entries.push_front({std::move(key), std::move(headers), std::move(program)});
        m_entries.resize(std::min(m_entries.size(), maxEntries));
    }

private:
    struct Entry {
        std::string key;
        Headers headers;
        std::shared_ptr<const Program> program;
    };

    std::mutex m_mutex;
    std::deque<Entry> m_entries; // most recently used first
};

namespace {

std::string keyOf(const CompileRequest &request, const Flags &flags)
{
    std::string structs;
    for (const Type &type : request.declaredStructs)
        structs += declareAlone(type);
    const std::array switches{request.options.strict, request.reflect, request.assemble,
                              request.options.readableFiles.has_value()};
    return contentKey(fmt::format("{} {} {:?} {} {:?} {} {} {} {} {:?} {} {}", flags.preIncludes,
                                  request.options.readableFiles.value_or(std::vector<std::string>()),
                                  request.source.path, std::to_underlying(request.source.kind), flags.architecture,
                                  flags.others, request.options.extra, request.kernels, request.types, structs,
                                  switches, contentKey(request.source.text)));
}

ProgramCache::Headers headersOf(const source::Preprocessed &preprocessed)
{
    ProgramCache::Headers headers;
    for (const source::SourceFile &file : preprocessed.files | std::views::drop(1))
        headers[file.path] = file.text;
    for (const std::string &path : preprocessed.absentFiles)
        headers[path] = std::nullopt;
    return headers;
}

// The driver of a GPU that came out after this NVRTC compiles the PTX of an older one.
void lowerUnknownArchitecture(Flags &flags, const CompilerInfo &info)
{
    constexpr int firstOfOpenSeries = 100; // every older architecture has been released, so an unknown one is a typo
    constexpr int mostAhead = 100;
    const int wanted = architectureNumber(flags.architecture);
    int nearest = 0;
    int newest = 0;
    for (const int known : info.architectures | std::views::transform(architectureNumber)) {
        nearest = known <= wanted ? std::max(nearest, known) : nearest;
        newest = std::max(newest, known);
    }
    if (wanted == nearest || wanted < firstOfOpenSeries || wanted > newest + mostAhead)
        return;
    flags.notes.push_back({Severity::Note,
                           {},
                           fmt::format("NVRTC {}.{} does not know {}, so the driver compiles PTX for sm_{}.",
                                       info.major, info.minor, flags.architecture, nearest)});
    flags.architecture = fmt::format("sm_{}", nearest);
}

std::optional<Diagnostic> checkIncludes(const source::Preprocessed &preprocessed)
{
    const auto refused = std::ranges::find_if(preprocessed.includes, &source::Include::isRefused);
    if (refused == preprocessed.includes.end())
        return std::nullopt;
    return Diagnostic{Severity::Error, preprocessed.files[refused->file].locate(refused->quotedName.begin),
                      fmt::format("\"{}\" may not be included: it is not one of the submission's own files, nor a "
                                  "header of the lesson or the toolkit",
                                  refused->name)};
}

// Stays the same while only code is edited.
std::string directivesKey(const Source &source, const Flags &flags)
{
    std::string key = fmt::format("{} {} {}", source.path, flags.architecture, flags.others);
    for (const std::string_view line : split(source.text, '\n'))
        if (trimmed(line).starts_with('#'))
            key += line;
    return key;
}

Program refusal(const Diagnostic &problem)
{
    return {.log = problem.message, .diagnostics = {problem}};
}

std::optional<Diagnostic> checkArchitecture(const std::string &architecture, const CompilerInfo &info)
{
    if (std::ranges::contains(info.architectures, fmt::format("sm_{}", architectureNumber(architecture))))
        return std::nullopt;
    return Diagnostic{Severity::Error,
                      {},
                      fmt::format("NVRTC {}.{} cannot compile for the architecture \"{}\". It knows {}.", info.major,
                                  info.minor, architecture, fmt::join(info.architectures, ", "))};
}

std::optional<Diagnostic> checkEncoding(const Source &source)
{
    if (!source.text.starts_with("\xFF\xFE") && !source.text.starts_with("\xFE\xFF"))
        return std::nullopt;
    return Diagnostic{Severity::Error, {source.path, 1}, "This file is saved as UTF-16. Save it as UTF-8."};
}

Result<> checkToolkitHeaders(const Program &program, const CompilerInfo &info)
{
    if (program.compiled || std::ranges::any_of(info.includeFolders, hasAllHeaders))
        return {};
    for (const Diagnostic &diagnostic : program.diagnostics)
        if (std::vector<std::string> parts;
            source::matchesPattern("* open source file \"*\"*", diagnostic.message, &parts)
            && isToolkitHeader(parts[1]))
            return lacking(ToolkitPart::Kernels,
                           fmt::format("{} is a header of NVIDIA's that this installation lacks.", parts[1]),
                           diagnostic.location);
    return {};
}

Flags flagsOf(const Source &source, const CompileOptions &options)
{
    return translateOptions(options, std::filesystem::path(source.path).parent_path());
}

} // namespace

struct Compiler::State {
    Toolchain toolchain;
    ProgramCache cache;
    // Of the source compiled last, so that an edit does not have to learn them again. Every compile checks them.
    std::mutex choicesMutex;
    std::string choicesKey;
    source::BranchChoices choices;

    explicit State(Nvrtc nvrtc)
        : toolchain(std::move(nvrtc))
    {
    }

    Result<Program> compileCuda(const CompileRequest &request, Flags flags, ProgramCache::Headers &headers,
                                const Job &job)
    {
        constexpr int maxCorrections = 32;
        const CompilerInfo &info = toolchain.nvrtc().info();
        lowerUnknownArchitecture(flags, info);
        if (auto problem =
                checkArchitecture(flags.architecture, info).or_else([&] { return checkEncoding(request.source); }))
            return refusal(*problem);
        job.report({"Compiling"});
        source::PreprocessorSettings settings = preprocessorSettings(flags, request.options, info.major, info.minor);
        settings.toolkitFolders = info.includeFolders;
        const std::string key = directivesKey(request.source, flags);
        if (const std::lock_guard lock(choicesMutex); key == choicesKey)
            settings.choices = choices;
        for (int corrections = 0;; ++corrections) {
            source::PreparedSource prepared = source::prepareSource(request, settings, corrections < maxCorrections);
            headers = headersOf(prepared.preprocessed);
            if (const auto problem = checkIncludes(prepared.preprocessed))
                return refusal(*problem);
            if (prepared.wantsLongInt64)
                prepared.headers.merge(source::headersWithLongInt64(info.includeFolders));
            Builds builds = KP_TRY(build(toolchain, request, flags, prepared, job));
            if (!builds.optimised.compiled && corrections < maxCorrections
                && source::learnBranch(builds.optimised.log, prepared.preprocessed, settings.choices)) {
                const std::lock_guard lock(choicesMutex);
                choicesKey = key;
                choices = settings.choices;
                continue;
            }
            Program program = programFrom(std::move(builds), request, prepared);
            KP_TRY(checkToolkitHeaders(program, info));
            program.architecture = flags.architecture;
            program.diagnostics.insert(program.diagnostics.end(), flags.notes.begin(), flags.notes.end());
            return program;
        }
    }
};

std::map<std::string, std::string> includedFiles(const Source &source, const CompileOptions &options)
{
    std::map<std::string, std::string> files;
    if (source.kind != SourceKind::Cuda)
        return files;
    // Another machine, architecture or constant may take other branches. In all at once, a macro may name another file.
    for (const bool takesEveryBranch : {false, true})
        for (auto &[path, text] : headersOf(preprocess(source, options, takesEveryBranch)))
            if (text)
                files[path] = *std::move(text);
    return files;
}

Result<Compiler> Compiler::load()
{
    return Compiler(std::make_shared<State>(KP_TRY(Nvrtc::load())));
}

const CompilerInfo &Compiler::info() const
{
    return m_state->toolchain.nvrtc().info();
}

void Compiler::anticipateEdits(bool isEnabled) const
{
    m_state->toolchain.earlyCompiles().enable(isEnabled);
}

Result<std::shared_ptr<const Program>> Compiler::compile(const CompileRequest &request, const Job &job) const
{
    const auto start = std::chrono::steady_clock::now();
    Flags flags = flagsOf(request.source, request.options);
    std::string key = keyOf(request, flags);
    auto known = m_state->cache.find(key, request.source);
    if (known && !(request.reflect && request.keepDebugBuild && known->compiled && known->debug.userFiles.empty()))
        return known;

    if (flags.architecture == "sm_90"
        && (needsSm90a(request.source.text)
            || std::ranges::any_of(includedFiles(request.source, request.options) | std::views::values, needsSm90a)))
        flags.architecture = "sm_90a";
    ProgramCache::Headers headers;
    Program program = request.source.kind == SourceKind::Cuda
        ? KP_TRY(m_state->compileCuda(request, flags, headers, job))
        : programFromModule(request.source);
    program.compileMilliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    auto shared = std::make_shared<const Program>(std::move(program));
    m_state->cache.add(std::move(key), std::move(headers), shared);
    return shared;
}

} // namespace kernelpad
