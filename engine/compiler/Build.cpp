#include "engine/compiler/Build.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/compiler/messages/Log.h"
#include "engine/compiler/reflection/ModuleOutline.h"
#include "engine/data/Declaration.h"
#include "engine/source/Cutlass.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <future>

namespace kernelpad {
namespace {

using source::Declaration;

constexpr std::string_view probeName = "kernelpad_probe.h";

bool isOneLineOfCode(std::string_view spelling)
{
    return !trimmed(spelling).empty() && spelling.find_first_of("\n\r;{}#\"\\/") == std::string_view::npos;
}

// Only templates need asking for. A name that the source lacks is left for Program::findKernel to explain.
std::vector<std::string> nameExpressionsOf(const CompileRequest &request, const source::PreparedSource &prepared)
{
    std::vector<std::string> expressions;
    for (const std::string &name : request.kernels) {
        const auto isItsTemplate = [&](const Declaration *kernel) {
            return kernel->isKernel() && kernel->isTemplate && kernel->name() == baseName(name);
        };
        if (name.contains('<') && !name.contains('\n') && !std::ranges::contains(expressions, name)
            && std::ranges::any_of(prepared.kept, isItsTemplate))
            expressions.push_back(name);
    }
    return expressions;
}

void addDefinedType(const Declaration &type, std::vector<std::string> &spellings)
{
    const bool isNamed = type.nameToken || (source::containsToken(type.head, {"typedef"}) && !type.name().empty());
    if (type.kind != Declaration::Kind::Type || type.isTemplate || !type.hasBody || !isNamed)
        return;
    spellings.push_back(type.scope + std::string(type.name()));
    if (!source::containsToken(type.tokens, {"class", "private", "protected"}))
        for (const Declaration &member : type.members)
            addDefinedType(member, spellings);
}

std::vector<std::string> typesToProbe(const CompileRequest &request, const source::PreparedSource &prepared)
{
    constexpr std::size_t maxTypes = 250; // two pointers each must fit a kernel's 4 KiB of parameters
    std::vector<std::string> spellings;
    for (const std::string &spelling : request.types)
        if (!builtinType(spelling) && isOneLineOfCode(spelling))
            spellings.push_back(spelling);
    for (const Type &type : request.declaredStructs)
        spellings.push_back(type.name);
    for (const Declaration *declaration : prepared.kept)
        addDefinedType(*declaration, spellings);
    std::set<std::string> seen;
    std::erase_if(spellings, [&](const std::string &spelling) { return !seen.insert(spelling).second; });
    spellings.resize(std::min(spellings.size(), maxTypes));
    return spellings;
}

std::vector<Diagnostic> errorsOf(const NvrtcOutput &output)
{
    std::vector<Diagnostic> errors = output.compiled ? std::vector<Diagnostic>() : parseLog(output.log).diagnostics;
    std::erase_if(errors, [](const Diagnostic &diagnostic) { return diagnostic.severity != Severity::Error; });
    return errors;
}

class Builder {
public:
    Builder(Toolchain &toolchain, const CompileRequest &request, const Flags &flags,
            const source::PreparedSource &prepared)
        : m_toolchain(toolchain)
        , m_request(request)
        , m_flags(flags)
        , m_prepared(prepared)
        , m_nameExpressions(nameExpressionsOf(request, prepared))
        , m_turn(toolchain.earlyCompiles())
    {
        for (const Declaration *declaration : prepared.kept)
            if (declaration->isKernel() || declaration->kind == Declaration::Kind::Variable
                || declaration->isOnDevice())
                m_deviceNames.insert(declaration->names.begin(), declaration->names.end());
    }

    Result<Builds> run(const Job &job)
    {
        std::vector<Diagnostic> refused;
        while (true) {
            Builds builds = KP_TRY(runOnce(job));
            if (!dropRefusedKernels(builds.optimised, refused)) {
                builds.refusedKernels = std::move(refused);
                return builds;
            }
        }
    }

private:
    Result<Builds> runOnce(const Job &job)
    {
        if (!m_request.reflect)
            return runSideBySide(false, job);
        std::string key = reflectionKey();
        const bool maySkipDebug = !m_request.keepDebugBuild && m_request.assemble;
        std::optional<Reflection> known = maySkipDebug ? m_toolchain.reflections().find(key) : std::nullopt;
        Builds builds = KP_TRY(runSideBySide(!known, job));
        if (!builds.optimised.compiled)
            return builds;

        std::set<std::string> symbols = userSymbolsIn(builds.optimised.ptx);
        if (known && known->symbols == symbols) {
            builds.reflection = *std::move(known);
            return builds;
        }
        if (known)
            KP_TRY(runDebug(usesTwin() ? m_toolchain.twin() : m_toolchain.nvrtc(), job.stop, builds));
        builds.reflection.symbols = std::move(symbols);
        if (builds.debug->compiled)
            m_toolchain.reflections().add(std::move(key), builds.reflection);
        return builds;
    }

    std::string reflectionKey() const
    {
        std::string structs;
        for (const Type &type : m_request.declaredStructs)
            structs += declareAlone(type);
        return contentKey(fmt::format("{} {} {} {} {:?} {}", debugFlags(), m_request.options.strict, m_nameExpressions,
                                      m_request.types, structs, declarationsOf(m_prepared)));
    }

    bool isUsers(const std::string &symbol) const { return m_deviceNames.contains(baseName(sourceName(symbol))); }

    std::set<std::string> userSymbolsIn(std::string_view ptx) const
    {
        const ModuleOutline outline = outlineOfPtx(ptx);
        std::set<std::string> symbols;
        for (const KernelInfo &kernel : outline.kernels)
            symbols.insert(kernel.symbol);
        for (const VariableInfo &variable : outline.variables)
            symbols.insert(variable.symbol);
        std::erase_if(symbols, [this](const std::string &symbol) { return !isUsers(symbol); });
        return symbols;
    }

    bool usesTwin() const { return m_request.precompileHeaders && !m_prepared.slowIncludes.empty(); }

    // A cache folder can fill up at any moment, which is no fault of the source's. Nor is what --minimal leaves out.
    Result<NvrtcOutput> compile(const Nvrtc &nvrtc, NvrtcInput input, const std::stop_token &stop,
                                const std::function<void()> &onFrontEndDone = {}) const
    {
        NvrtcOutput output = KP_TRY(nvrtc.compile(input, stop, onFrontEndDone));
        const bool blamesCache = output.log.contains("PCH") || output.log.contains("mapped memory");
        if (output.compiled || (!blamesCache && !std::ranges::contains(input.flags, "--minimal"))
            || std::erase_if(input.flags,
                             [](const std::string &flag) { return flag.starts_with("--pch") || flag == "--minimal"; })
                == 0)
            return output;
        if (blamesCache)
            m_toolchain.precompiledHeaders().giveUp();
        return nvrtc.compile(input, stop, onFrontEndDone);
    }

    // Frees the front end in any case, and asks for the same for the next edit.
    std::optional<NvrtcOutput> finishEarlyCompile(const NvrtcInput &input, bool withDebug, const std::stop_token &stop)
    {
        const std::unique_ptr<EarlyCompile> waiting = std::move(m_turn.waiting);
        if (m_request.keepDebugBuild || !std::ranges::contains(input.flags, "--pch")
            || !EarlyCompile::suits(m_prepared))
            return std::nullopt;
        m_turn.startNext = [nvrtc = &m_toolchain.nvrtc(), input] {
            return std::make_unique<EarlyCompile>(*nvrtc, input);
        };
        return waiting && !withDebug ? waiting->finish(input, m_prepared.text, stop) : std::nullopt;
    }

    // The front end takes one source at a time. The shorter -G build waits for the optimised one to leave it, and
    // so ends first or is spared by a mistake. With slow headers the front end is most of the work, hence the twin.
    Result<Builds> runSideBySide(bool withDebug, const Job &job)
    {
        const NvrtcInput input = inputFor(optimisedFlags());
        Builds builds{input.flags};
        if (auto output = finishEarlyCompile(input, withDebug, job.stop)) {
            builds.optimised = *std::move(output);
            return builds;
        }
        std::atomic<bool> frontEndFree = false;
        const auto freeFrontEnd = [&] {
            frontEndFree = true;
            frontEndFree.notify_all();
        };
        std::stop_source stopDebug;
        const std::stop_callback forwardStop(job.stop, [&] { stopDebug.request_stop(); });
        // A precompiled header serves only the copy that made it; a sweep's variants have none, and spread out.
        const Nvrtc &nvrtc = m_request.precompileHeaders ? m_toolchain.nvrtc() : m_toolchain.nextInTurn();
        std::future<Result<>> debug;
        if (withDebug) {
            debug = std::async(std::launch::async, [&] {
                if (!usesTwin())
                    frontEndFree.wait(false);
                return runDebug(usesTwin() ? m_toolchain.twin() : nvrtc, stopDebug.get_token(), builds);
            });
        }
        Result<NvrtcOutput> optimised = compile(nvrtc, input, job.stop, freeFrontEnd);
        if (!optimised || !optimised->compiled)
            stopDebug.request_stop();
        freeFrontEnd();
        const Result<> debugOutcome = debug.valid() ? debug.get() : Result<>();
        builds.optimised = KP_TRY(std::move(optimised));
        if (builds.optimised.compiled)
            KP_TRY(debugOutcome);
        return builds;
    }

    std::vector<std::string> commonFlags(bool assembles) const
    {
        std::vector<std::string> flags{
            fmt::format("--gpu-architecture={}_{}", assembles ? "sm" : "compute", m_flags.architecture.substr(3))};
        flags.insert(flags.end(), m_flags.others.begin(), m_flags.others.end());
        if (m_prepared.wantsCxx20)
            source::raiseToCxx20(flags);
        for (const std::string &folder : m_toolchain.nvrtc().info().includeFolders)
            flags.push_back("-I" + folder);
        if (!m_request.options.strict
            && source::containsToken(m_prepared.preprocessed.tokens, {"__int128", "__int128_t", "__uint128_t"}))
            flags.emplace_back("--device-int128");
        if (std::ranges::any_of(m_prepared.preprocessed.includes, source::isCutlassHeader, &source::Include::name)
            && !std::ranges::contains(flags, "-default-device"))
            flags.emplace_back("-default-device");
        // NVRTC's own cache starts the driver, which takes longer than a compile, and loses the assembler's report.
        if (m_toolchain.nvrtc().isAtLeast(12, 9))
            flags.emplace_back("--no-cache");
        return flags;
    }

    std::vector<std::string> optimisedFlags() const
    {
        std::vector<std::string> flags = commonFlags(m_request.assemble);
        if (!std::ranges::contains(flags, "-G"))
            flags.emplace_back("--generate-line-info");
        if (m_request.assemble)
            flags.emplace_back("--ptxas-options=-v");
        return flags;
    }

    std::vector<std::string> debugFlags() const
    {
        // One of the two builds must be assembled, since some errors are found only by ptxas.
        std::vector<std::string> flags = commonFlags(!m_request.assemble);
        std::erase_if(flags, [](const std::string &flag) {
            return flag == "-G" || flag.starts_with("--dopt") || flag.starts_with("--ptxas-options")
                || flag.starts_with("--Ofast") || flag.starts_with("--maxrregcount");
        });
        flags.emplace_back("-G");
        return flags;
    }

    // Whether it can do without NVRTC's declarations of textures, surfaces and the runtime.
    bool isMinimal() const
    {
        const auto mayNeedThem = [](std::string_view word) {
            const std::string lower = lowercase(word);
            return lower.contains("cuda") || lower.starts_with("tex") || lower.starts_with("surf");
        };
        const source::Preprocessed &source = m_prepared.preprocessed;
        return m_prepared.slowIncludes.empty() && m_prepared.headers.empty() && source.includes.empty()
            && std::ranges::none_of(source.tokens, mayNeedThem, &source::Token::text)
            && std::ranges::none_of(source.testedMacros, mayNeedThem);
    }

    NvrtcInput inputFor(std::vector<std::string> flags) const
    {
        const std::string key =
            contentKey(fmt::format("{} {} {} {} {}", m_request.source.path, flags, m_prepared.slowIncludes,
                                   m_prepared.wantsLongInt64, isMinimal()));
        PrecompiledHeaders &headers = m_toolchain.precompiledHeaders();
        const bool precompiles = m_request.precompileHeaders && m_toolchain.nvrtc().isAtLeast(12, 8)
            && !m_request.options.readableFiles && (!m_prepared.slowIncludes.empty() || headers.recurs(key));
        std::string text = m_prepared.text;
        if (const auto folder = precompiles ? headers.folderFor(key) : std::nullopt) {
            // NVRTC's built-in declarations take a quarter of a small kernel's time.
            if (m_prepared.slowIncludes.empty()) {
                text = fmt::format("#pragma nv_hdrstop\n#line 1\n{}", withoutByteOrderMark(text));
                // Programs that start while an EarlyCompile waits would inherit the raised limit.
                flags.emplace_back("--modify-stack-limit=false");
            }
            if (isMinimal())
                flags.emplace_back("--minimal");
            // Warning 20283 says that nothing after our #line is precompiled, which is what we want.
            flags.insert(flags.end(),
                         {"--pch", "--pch-dir=" + folder->string(), "--pch-messages=false", "--diag-suppress=20283"});
        }
        NvrtcInput input{m_request.source.path, std::move(text), m_prepared.headers, std::move(flags),
                         m_nameExpressions};
        if (m_request.options.readableFiles) {
            // The user's own files are given as text.
            input.readableFolders = m_toolchain.nvrtc().info().includeFolders;
            for (const std::string &flag : m_flags.others)
                if (flag.starts_with("-I") && source::isSystemFolder(flag.substr(2)))
                    input.readableFolders->push_back(flag.substr(2));
        }
        return input;
    }

    // Tries again without the types that the probe was refused.
    Result<> runDebug(const Nvrtc &nvrtc, const std::stop_token &stop, Builds &builds) const
    {
        std::vector<std::string> types = typesToProbe(m_request, m_prepared);
        do {
            NvrtcInput input = inputFor(debugFlags());
            if (!types.empty()) {
                input.headers[std::string(probeName)] = debug::probeFor(types);
                input.text += fmt::format("\n\n#include \"{}\"\n", probeName);
            }
            builds.debug = KP_TRY(compile(nvrtc, input, stop));
        } while (!builds.debug->compiled && dropRefusedTypes(*builds.debug, types));

        const auto isWanted = [this](const std::string &symbol) { return isUsers(symbol); };
        builds.reflection.types =
            debug::readDeclaredTypes(builds.debug->ptx, types, isWanted).value_or(debug::DeclaredTypes());
        return {};
    }

    static bool dropRefusedTypes(const NvrtcOutput &output, std::vector<std::string> &types)
    {
        if (types.empty())
            return false;
        for (const Diagnostic &error : errorsOf(output))
            if (error.location.file.ends_with(probeName))
                types[debug::probedIndex(error.location.line, types.size())].clear();
        if (std::erase(types, "") == 0)
            types.clear();
        return true;
    }

    // Template arguments that do not fit are a mistake in a launch; the source's other kernels should still work.
    bool dropRefusedKernels(const NvrtcOutput &output, std::vector<Diagnostic> &refused)
    {
        const std::vector<Diagnostic> errors = errorsOf(output);
        const auto isInName = [](const Diagnostic &error) {
            return error.location.file.ends_with(nameExpressionsFile);
        };
        if (errors.empty() || m_nameExpressions.empty() || !std::ranges::all_of(errors, isInName))
            return false;
        const auto isEchoed = [&](const std::string &name) { return output.log.contains("nv_mangled_name " + name); };
        const auto culprit = std::find_if(m_nameExpressions.begin(), m_nameExpressions.end() - 1, isEchoed);
        refused.push_back({Severity::Warning,
                           {},
                           fmt::format("The template arguments in {} do not fit.", *culprit),
                           0,
                           {{{}, errors[0].message}}});
        m_nameExpressions.erase(culprit);
        return true;
    }

    Toolchain &m_toolchain;
    const CompileRequest &m_request;
    const Flags &m_flags;
    const source::PreparedSource &m_prepared;
    std::vector<std::string> m_nameExpressions;
    EarlyCompiles::Turn m_turn;
    std::set<std::string_view> m_deviceNames;
};

} // namespace

const Nvrtc &Toolchain::copy(std::size_t index)
{
    if (index == 0)
        return m_nvrtc;
    Copy &wanted = m_copies[index - 1];
    std::call_once(wanted.loaded, [&] { wanted.nvrtc = m_nvrtc.loadTwin(); });
    return wanted.nvrtc ? *wanted.nvrtc : m_nvrtc;
}

const Nvrtc &Toolchain::nextInTurn()
{
    constexpr unsigned coresPerCopy = 2; // what follows the front end runs in parallel anyway
    return copy(m_turn++
                % std::clamp<std::size_t>(std::thread::hardware_concurrency() / coresPerCopy, 1, m_copies.size() + 1));
}

Result<Builds> build(Toolchain &toolchain, const CompileRequest &request, const Flags &flags,
                     const source::PreparedSource &prepared, const Job &job)
{
    return Builder(toolchain, request, flags, prepared).run(job);
}

} // namespace kernelpad
