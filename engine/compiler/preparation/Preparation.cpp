#include "engine/compiler/preparation/Preparation.h"

#include "engine/base/Text.h"
#include "engine/compiler/Nvrtc.h"
#include "engine/compiler/preparation/Branches.h"
#include "engine/compiler/preparation/NvccMeaning.h"
#include "engine/compiler/preparation/Rewriter.h"
#include "engine/compiler/preparation/StandIns.h"
#include "engine/data/Declaration.h"
#include "engine/source/Expression.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::source {
namespace {

constexpr std::string_view preludeName = "kernelpad_prelude.h";
constexpr std::string_view assertName = "kernelpad_assert.h";

struct NameUse {
    std::set<std::string> used; // "uint32_t", "std::min"
    std::set<std::string> declared;
    std::set<std::string> pointers; // `float *data` asks for no std::data
    std::set<std::string> called;
    std::set<std::string> openNamespaces; // after `using namespace`

    void note(Tokens tokens, std::size_t index)
    {
        const Token &token = tokens[index];
        const Token &previous = tokenAt(tokens, index - 1);
        const Token &qualifier = tokenAt(tokens, index - 2);
        if (!token.isIdentifier() || previous.isOneOf({".", "->"}))
            return;
        if (previous == "::" && qualifier.isIdentifier() && qualifier != "using") {
            if (tokenAt(tokens, index - 4) != "cuda")
                used.insert(fmt::format("{}::{}", qualifier.text, token.text));
        } else if (isTypeKeyword(previous) && !previous.isOneOf({"const", "volatile", "struct"})) {
            declared.emplace(token.text);
        } else {
            used.emplace(token.text);
            if (tokenAt(tokens, index + 1).isOneOf({"(", "<"}))
                called.emplace(token.text);
            else if (previous == "__restrict__" || (previous == "*" && isTypeKeyword(qualifier)))
                pointers.emplace(token.text);
        }
        if (previous == "namespace" && qualifier == "using")
            openNamespaces.emplace(token.text);
    }

    void noteText(std::string_view text)
    {
        const std::vector<Token> tokens = tokenize(text);
        for (std::size_t index = 0; index < tokens.size(); ++index)
            note(tokens, index);
    }

    void qualifyByOpenNamespaces()
    {
        std::set<std::string> qualified;
        for (const std::string &name : used) {
            if (declared.contains(name) || (pointers.contains(name) && !called.contains(name)))
                continue;
            for (const std::string &space : openNamespaces)
                if (const std::string full = fmt::format("{}::{}", space, name); hasStandIn(full, true))
                    qualified.insert(full);
        }
        used.merge(qualified);
    }
};

class Preparer {
public:
    Preparer(const CompileRequest &request, PreparedSource &prepared)
        : m_request(request)
        , m_prepared(prepared)
        , m_source(prepared.preprocessed)
        , m_rewriter(prepared.preprocessed)
        , m_helps(!request.options.strict && prepared.preprocessed.complete)
    {
    }

    void run(bool guardsBranches)
    {
        for (const auto *spellings : {&m_request.kernels, &m_request.types})
            for (const std::string &spelling : *spellings)
                m_names.noteText(spelling);
        if (guardsBranches)
            guardSkippedBranches(m_source, m_rewriter);
        if (m_helps) {
            setHostCodeAside();
            moveTypeAttributes(m_source, m_rewriter);
            respellGnuAttributes(m_source, m_rewriter);
            answerHeaderTests(m_source, m_rewriter);
            promotePowers(m_source, m_prepared.outline, m_rewriter, m_names.used);
            m_prepared.refusedExtensions = rewriteGnuExtensions(m_source, m_rewriter, m_names.used);
            m_prepared.wantsCxx20 = borrowsFromCxx20(m_source, m_rewriter);
        }
        for (const Declaration &declaration : m_prepared.outline.declarations)
            if (!m_rewriter.isHidden(declaration.tokens[0]))
                m_prepared.kept.push_back(&declaration);
        for (const Include &include : m_source.includes)
            handle(include);
        std::string preIncludes;
        for (const std::string &name : m_source.missingPreIncludes) {
            m_names.used.insert(name);
            if (!m_helps || useOfHeader(name) != HeaderUse::Host)
                preIncludes += fmt::format("#include <{}>\n", name);
        }
        for (const std::uint32_t file : m_source.preIncluded)
            preIncludes += fmt::format("#include \"{}\"\n", includeNameOf(file));
        const std::string prelude = writePrelude();

        Rewriter::Outcome rewritten = std::move(m_rewriter).finish();
        m_prepared.setAside = std::move(rewritten.hidden);
        for (std::size_t file = 1; file < m_source.files.size(); ++file)
            m_prepared.headers[includeNameOf(file)] = std::move(rewritten.texts[file]);
        m_prepared.text = preamble(prelude, preIncludes) + rewritten.texts[0];
    }

private:
    void setHostCodeAside()
    {
        std::set<std::string> wanted;
        for (const std::string &name : m_names.used)
            wanted.insert(name.substr(name.rfind(':') + 1));
        const HostCode &host = m_prepared.hostCode = findHostCode(m_prepared.outline, wanted);
        for (const Declaration *declaration : host.setAside)
            m_rewriter.hide(declaration->tokens);
        for (const auto &[token, text] : host.respelled)
            m_rewriter.respell(*token, text);
        for (const Token *keyword : host.constexprKeywords)
            m_rewriter.respell(*keyword, std::string(deviceConstexpr));
        foldDependentConstants();
        // C++17 took the keyword away, but nvcc still accepts it.
        for (const Token &token : m_source.tokens)
            if (token == "register" && !m_rewriter.isHidden(token))
                m_rewriter.respell(token, " ");
        for (const Token &line : m_source.notebookLines)
            m_rewriter.hideText(line.file, {line.begin, line.end});
    }

    // In `const float b = a * a`, NVRTC works b out only if both are constexpr.
    void foldDependentConstants()
    {
        std::map<std::string_view, const Token *> keywords; // the `const` of each constant so far
        for (const Declaration &variable : m_prepared.outline.declarations) {
            const auto keyword = std::ranges::find(variable.head, "const", &Token::text);
            if (variable.kind != Declaration::Kind::Variable || keyword == variable.head.end()
                || m_rewriter.isHidden(*keyword)
                || containsToken(variable.head, {"*", "[", "extern", "constexpr", "int", "unsigned", "size_t", "long"})
                || variable.isOnDevice())
                continue;
            for (const Token &token : variable.tokens) {
                if (const auto earlier = keywords.find(token.text); earlier != keywords.end()) {
                    m_rewriter.respell(*earlier->second, "constexpr");
                    m_rewriter.respell(*keyword, "constexpr");
                } else if (std::ranges::contains(variable.names, token.text)) {
                    keywords[token.text] = &*keyword;
                }
            }
        }
    }

    std::string includeNameOf(std::size_t file) const { return spellablePath(m_source.files[file].path); }

    void handle(const Include &include)
    {
        if (include.userFile) {
            // NVRTC finds a header that is given to it as text by the very name in the directive.
            m_rewriter.replaceText(include.file, include.quotedName, '"' + includeNameOf(*include.userFile) + '"');
            return;
        }
        m_names.used.insert(include.name);
        const HeaderUse use = useOfHeader(include.name);
        m_mayHoist &= !include.followsLibrarySetting || use != HeaderUse::SlowDevice;
        if (use == HeaderUse::SlowDevice)
            addSlowHeader(include.name);
        const bool isMissing = use == HeaderUse::Unknown && m_prepared.hostCode.isWholeProgram;
        if (isMissing)
            m_prepared.missingHeaders.push_back(&include);
        if (m_helps && (include.name == "assert.h" || include.name == "cassert")
            && std::ranges::any_of(m_source.files,
                                   [](const SourceFile &file) { return file.text.contains("NDEBUG"); })) {
            // NVRTC has defined assert() before the source begins.
            m_prepared.headers[std::string(assertName)] =
                "#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n";
            m_rewriter.replaceText(include.file, include.quotedName, fmt::format("\"{}\"", assertName));
        } else if (m_helps && (isMissing || use == HeaderUse::Host)) {
            m_rewriter.hideText(include.file, include.directive);
        }
    }

    void addSlowHeader(const std::string &name)
    {
        if (!std::ranges::contains(m_slowHeaders, name))
            m_slowHeaders.push_back(name);
    }

    const Declaration *definitionOf(const std::string &typeName) const
    {
        const auto found = std::ranges::find_if(m_prepared.kept, [&](const Declaration *declaration) {
            const bool isDefinition = declaration->hasBody || declaration->kind == Declaration::Kind::Alias;
            return isDefinition && declaration->scope.empty() && std::ranges::contains(declaration->names, typeName);
        });
        return found == m_prepared.kept.end() ? nullptr : *found;
    }

    // Returns those that go ahead of the source. One with fields of the source's types follows the last of these, on
    // the same line.
    std::string declareTableStructs()
    {
        std::string text;
        std::map<const Token *, std::string> following;
        for (const Type &type : m_request.declaredStructs) {
            std::set<const Declaration *> needs;
            for (const std::string &name : namesNeededBy(type))
                needs.insert(definitionOf(name));
            if (definitionOf(type.name) || needs.contains(nullptr))
                continue;
            for (const std::string &header : headersFor(type))
                text += fmt::format("#include <{}>\n", header);
            if (needs.empty())
                text += declareAlone(type) + "\n";
            else
                following[&(*needs.rbegin())->tokens.back()] += replaced(declareAlone(type), "\n", " ");
            m_names.declared.insert(type.name);
        }
        for (const auto &[end, declarations] : following)
            m_rewriter.respell(*end, fmt::format("{} {}", end->text, declarations));
        return text;
    }

    std::string writePrelude()
    {
        const std::string structs = declareTableStructs();
        if (!m_helps)
            return structs;
        for (std::size_t index = 0; index < m_source.tokens.size(); ++index)
            if (!m_rewriter.isHidden(m_source.tokens[index]))
                m_names.note(m_source.tokens, index);
        for (const Declaration *declaration : m_prepared.kept) {
            const bool onlyImports = declaration->tokens[0] == "using" && !containsToken(declaration->tokens, {"="});
            if (declaration->scope.empty() && !onlyImports)
                m_names.declared.insert(declaration->names.begin(), declaration->names.end());
        }
        // Directives test these, and leave no token behind.
        for (const SourceFile &file : m_source.files)
            if (file.text.contains("CUDA_VERSION"))
                m_names.used.insert("CUDA_VERSION");
        m_names.used.insert(m_source.testedMacros.begin(), m_source.testedMacros.end());
        // libcu++ would take these to mean that it has a host compiler's headers.
        if (!m_mayHoist && !m_slowHeaders.empty())
            m_names.declared.insert({"__GNUC__", "__NVCC__"});
        m_names.qualifyByOpenNamespaces();

        const StandIns standIns = standInsFor(m_names.used, m_names.declared);
        std::string text;
        for (const std::string &header : standIns.headers) {
            if (useOfHeader(header) == HeaderUse::SlowDevice)
                addSlowHeader(header);
            text += fmt::format("#include <{}>\n", header);
        }
        if (!m_prepared.hostCode.constexprKeywords.empty())
            text += fmt::format("#define {} __device__ constexpr\n", deviceConstexpr);
        m_prepared.wantsLongInt64 =
            std::ranges::any_of(std::array{"64_t;", "intptr_t;", "intmax_t;", "fast16_t;", "fast32_t;"},
                                [&](const char *end) { return standIns.text.contains(end); })
            && !m_names.declared.contains("int64_t") && !m_names.declared.contains("uint64_t");
        return text + shieldedFromDefines(standIns.text) + structs;
    }

    // A project's -DN=1024 must not reach a stand-in's own N.
    std::string shieldedFromDefines(std::string text) const
    {
        for (const std::string_view define : m_request.options.defines) {
            const std::size_t equals = define.find('=');
            const std::string_view name = trimmed(define.substr(0, equals));
            if (isIdentifier(name) && mentions(text, name) && !hasStandIn(name) && !define.contains('\n'))
                text = fmt::format("#undef {0}\n{1}#define {0} {2}\n", name, text,
                                   equals == std::string_view::npos ? "1" : define.substr(equals + 1));
        }
        return text;
    }

    // Slow headers come first and alone, so that no edit to the source makes their precompiled form stale.
    std::string preamble(const std::string &prelude, const std::string &preIncludes)
    {
        if (m_helps && m_mayHoist)
            for (const std::string &header : m_slowHeaders)
                m_prepared.slowIncludes += fmt::format("#include <{}>\n", header);
        std::string text = m_prepared.slowIncludes;
        if (!text.empty())
            text += "#pragma nv_hdrstop\n";
        if (!prelude.empty()) {
            m_prepared.headers[std::string(preludeName)] = prelude;
            text += fmt::format("#include \"{}\"\n", preludeName);
        }
        text += preIncludes;
        return text.empty() ? text : text + "#line 1\n";
    }

    const CompileRequest &m_request;
    PreparedSource &m_prepared;
    const Preprocessed &m_source;
    Rewriter m_rewriter;
    bool m_helps;
    bool m_mayHoist = true;
    NameUse m_names;
    std::vector<std::string> m_slowHeaders;
};

} // namespace

PreparedSource prepareSource(const CompileRequest &request, const PreprocessorSettings &settings, bool guardsBranches)
{
    PreparedSource prepared{preprocess(request.source, settings)};
    prepared.outline = outlineOf(prepared.preprocessed.tokens);
    Preparer(request, prepared).run(guardsBranches);
    return prepared;
}

} // namespace kernelpad::source
