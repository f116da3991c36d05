#include "engine/program/build/ProgramBuild.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/compiler/Flags.h"
#include "engine/program/ProgramResult.h"
#include "engine/program/build/BuildFlags.h"
#include "engine/program/build/BuildMessages.h"
#include "engine/program/build/BuildSteps.h"
#include "engine/program/build/DataFiles.h"
#include "engine/program/unit/Unit.h"
#include "engine/project/Plan.h"
#include "engine/source/Tokens.h"

#include <algorithm>
#include <future>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> literalsOf(const SourceFiles &files)
{
    std::vector<std::string> literals;
    for (const auto &[path, text] : files.texts)
        for (const source::Token &token : source::tokenize(text))
            if (token.text.starts_with('"') && token.text.size() > 2 && token.text.size() < 256)
                literals.emplace_back(token.text.substr(1, token.text.size() - 2));
    return literals;
}

class ProgramBuilder {
public:
    ProgramBuilder(Tools tools, const CompileRequest &request, const Job &job)
        : m_tools(std::move(tools))
        , m_flags(request.options, fs::path(request.source.path).parent_path())
        , m_tree(
              request.source, m_flags.includePaths,
              [this](const std::string &name) { return m_tools.toolkit.hasHeader(name); },
              request.options.readableFiles)
        , m_job(job)
    {
        m_built.toolkit = m_tools.toolkit;
    }

    Result<BuiltProgram> build(const std::vector<std::string> &paths)
    {
        if (architectureNumber(m_flags.architecture) == 0)
            return fail("\"{}\" is not an architecture, such as sm_90.", m_flags.architecture);
        for (const std::string &path : paths)
            KP_TRY(addSource(path));
        // Each round learns something that the sources did not show: that they need a flag, or each other.
        while (KP_TRY(compileAndLink())) {}
        describe();
        return std::move(m_built);
    }

private:
    Result<> addSource(const std::string &path)
    {
        if (!hasSource(path))
            m_flags.addNeedsOf(m_sources.emplace_back(KP_TRY(m_tree.filesOf(path, m_flags.includedFirst))));
        m_flags.includePaths = m_tree.includePaths();
        return {};
    }

    bool hasSource(const std::string &path) const
    {
        return std::ranges::any_of(m_sources, [&](const SourceFiles &files) { return files.texts.contains(path); });
    }

    Result<> compileAll()
    {
        m_objects.clear();
        const std::size_t atOnce = std::max(std::thread::hardware_concurrency() / 2, 1U);
        for (std::size_t first = 0; first < m_sources.size(); first += atOnce) {
            m_job.report({"Building " + fs::path(m_sources[first].path).filename().string()});
            std::vector<std::future<Result<Step>>> running;
            for (std::size_t index = first; index < std::min(first + atOnce, m_sources.size()); ++index)
                running.push_back(std::async(std::launch::async, [this, index] {
                    return compileStep(m_tools, m_flags, m_sources[index], index == 0, {m_job.stop});
                }));
            for (auto &step : running)
                m_objects.push_back(KP_TRY(step.get()));
        }
        return {};
    }

    // Whether another round may do better.
    Result<bool> compileAndLink()
    {
        m_link.reset();
        KP_TRY(compileAll());
        if (std::ranges::any_of(m_objects, [this](const Step &object) { return m_flags.addNeedsShownBy(object.log); }))
            return true;
        if (!std::ranges::all_of(m_objects, &Step::succeeded))
            return false;
        m_link = KP_TRY(linkStep(m_tools, m_flags, m_objects, m_job));
        return !m_link->succeeded && KP_TRY(addCompanions(undefinedNames(m_link->log)));
    }

    Result<bool> addCompanions(const std::vector<std::string> &missing)
    {
        const std::size_t before = m_sources.size();
        std::vector<std::pair<std::string, std::string>> candidates;
        for (const SourceFiles &files : m_sources)
            for (const std::string &path : m_tree.companionsOf(files))
                candidates.emplace_back(path, m_tree.read(path).value_or(""));
        for (std::string name : std::set(missing.begin(), missing.end())) {
            const auto defines = [&](const auto &candidate) { return definesName(candidate.second, name); };
            const auto isDefined = [&](const SourceFiles &files) {
                return definesName(files.texts.at(files.path), name);
            };
            if (std::ranges::none_of(candidates, defines)) // the qualifier may be a namespace that the source is using
                name.erase(0, name.rfind(':') + 1);
            if (const auto found = std::ranges::find_if(candidates, defines);
                found != candidates.end() && std::none_of(m_sources.begin() + before, m_sources.end(), isDefined))
                KP_TRY(addSource(found->first));
        }
        for (std::size_t index = before; index < m_sources.size(); ++index)
            m_companions.push_back(m_sources[index].path);
        return m_sources.size() > before;
    }

    void describe()
    {
        Program &messages = m_built.messages;
        std::vector<Diagnostic> &diagnostics = messages.diagnostics;
        messages.compiled = m_link && m_link->succeeded;
        messages.architecture = m_flags.architecture;
        messages.flags = nvccFlagsOf(m_flags);
        for (std::size_t index = 0; index < m_objects.size(); ++index) {
            const SourceFiles &files = m_sources[index];
            messages.log += m_objects[index].log;
            std::ranges::move(
                compilerMessages(m_objects[index].log,
                                 requestOf({files.path, files.texts, m_flags.defines, m_flags.includePaths})),
                std::back_inserter(diagnostics));
            m_built.records.push_back(m_objects[index].folder / "record");
            std::ranges::move(literalsOf(files), std::back_inserter(m_built.literals));
        }
        if (messages.compiled) {
            m_built.executable = m_link->folder / "program";
        } else if (m_link) {
            messages.log += m_link->log;
            std::map<std::string, std::string> texts;
            for (const SourceFiles &files : m_sources)
                texts.insert(files.texts.begin(), files.texts.end());
            const auto errors = linkerMessages(m_link->log, m_tools.device == DeviceKind::Cpu, texts);
            diagnostics.insert(diagnostics.begin(), errors.begin(), errors.end());
        }
        if (!messages.compiled && !std::ranges::contains(diagnostics, Severity::Error, &Diagnostic::severity))
            diagnostics.push_back(
                {Severity::Error, {}, fmt::format("The build failed. {:.2000}", trimmed(messages.log))});
        std::ranges::copy(m_flags.warnings, std::back_inserter(diagnostics));

        const fs::path folder = fs::path(m_sources[0].path).parent_path();
        for (const fs::path path : m_tree.foundHeaders())
            if (path.parent_path() != folder)
                diagnostics.push_back(
                    {Severity::Note,
                     {},
                     fmt::format("The header {} was found and used.", path.lexically_relative(folder).string())});
        for (const fs::path path : m_companions)
            diagnostics.push_back({Severity::Note,
                                   {},
                                   fmt::format("{} was built too, since the program needs it.",
                                               path.lexically_relative(folder).string())});
    }

    Tools m_tools;
    BuildFlags m_flags;
    SourceTree m_tree;
    const Job &m_job;
    std::vector<SourceFiles> m_sources;
    std::vector<std::string> m_companions;
    std::vector<Step> m_objects; // of m_sources
    std::optional<Step> m_link;
    BuiltProgram m_built;
};

std::vector<std::string> sourcePathsOf(const Project &project)
{
    std::vector paths{sourceOf(project).path};
    for (const std::string &path : project.program->sources)
        paths.push_back((fs::path(project.folder) / path).lexically_normal());
    return paths;
}

} // namespace

Result<> checkConfinement()
{
    if (canConfine())
        return {};
    return std::unexpected(Error{ErrorKind::Unsupported,
                                 "This machine's kernel cannot confine a program: it needs Linux 5.13 or later, with "
                                 "Landlock switched on. Unconfined, the program could use the network and read or "
                                 "change all of your files.",
                                 std::string(cannotConfine)});
}

Result<BuiltProgram> buildProgram(const Project &project, const DeviceInfo &device, const Job &job)
{
    const auto start = std::chrono::steady_clock::now();
    if (!project.program->unconfined)
        KP_TRY(checkConfinement());
    const CompileRequest request = KP_TRY(compileRequestFor(project, device.architecture));
    if (request.source.kind != SourceKind::Cuda)
        return fail("A [program] needs a CUDA source, not PTX or a cubin.");
    BuiltProgram built = KP_TRY(
        ProgramBuilder({KP_TRY(findToolkit()), device.kind, canConfine()}, request, job).build(sourcePathsOf(project)));
    built.messages.compileMilliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return built;
}

Program programOf(const BuiltProgram &built)
{
    Program program;
    for (const fs::path &record : built.records) {
        if (!built.messages.compiled || !program.kernels.empty())
            break;
        if (auto unit = readFile(record, UINT32_MAX).and_then(decodeUnit))
            program = programOf(*std::move(unit));
    }
    program.compiled = built.messages.compiled;
    program.log = built.messages.log;
    program.diagnostics = built.messages.diagnostics;
    program.flags = built.messages.flags;
    program.architecture = built.messages.architecture;
    program.compileMilliseconds = built.messages.compileMilliseconds;
    return program;
}

Result<std::vector<std::string>> filesNeededBy(Project &project, bool withLikely)
{
    const CompileRequest request = KP_TRY(compileRequestFor(project, ""));
    const fs::path folder = fs::path(request.source.path).parent_path();
    const BuildFlags flags(request.options, folder);
    const Toolkit toolkit = findToolkit().value_or(Toolkit());
    SourceTree tree(
        request.source, flags.includePaths, [&](const std::string &name) { return toolkit.hasHeader(name); },
        request.options.readableFiles);
    std::vector<std::string> sources = sourcePathsOf(project);
    if (withLikely)
        std::ranges::copy(tree.companionsOf(KP_TRY(tree.filesOf(sources[0]))), std::back_inserter(sources));

    std::set<std::string> paths;
    std::vector<std::string> names = project.program->arguments;
    for (const std::string &source : sources) {
        const SourceFiles files = KP_TRY(tree.filesOf(source, flags.includedFirst));
        for (const auto &[path, text] : files.texts)
            if (!fileStamp(path).empty())
                paths.insert(path);
        std::ranges::move(literalsOf(files), std::back_inserter(names));
    }
    const auto &only = request.options.readableFiles;
    const OwnFolders own(only ? fs::path(project.folder) : folder, only);
    std::ranges::move(withLikely ? likelyDataFiles(own, names, project.program->input) : namedDataFiles(own, names),
                      std::inserter(paths, paths.end()));
    std::ranges::copy_if(project.program->readable, std::inserter(paths, paths.end()),
                         [](const std::string &path) { return openRegularFile(path).has_value(); });
    for (const std::string &given : project.program->readable)
        if (own.holdsData(given))
            std::ranges::move(filesBelow(given, own), std::inserter(paths, paths.end()));
    project.compile.includePaths = tree.includePaths();
    return std::vector(paths.begin(), paths.end());
}

} // namespace kernelpad::program
