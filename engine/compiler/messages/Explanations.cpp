#include "engine/compiler/messages/Explanations.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/compiler/messages/KnownMessages.h"
#include "engine/compiler/messages/Spelling.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad {
namespace {

using source::matchesPattern;

bool matchesAny(std::initializer_list<std::string_view> patterns, std::string_view text)
{
    return std::ranges::any_of(patterns, [&](std::string_view pattern) { return matchesPattern(pattern, text); });
}

// NVRTC reports a character that it does not know once for each byte, and then stumbles over the rest of the line.
void dropEchoes(std::vector<Diagnostic> &diagnostics)
{
    std::set<std::pair<std::string, int>> garbledLines;
    std::set<std::pair<SourceLocation, std::string>> seen;
    std::erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
        const std::pair line(diagnostic.location.file, diagnostic.location.line);
        if (garbledLines.contains(line)
            || (diagnostic.notes.empty() && !seen.emplace(diagnostic.location, diagnostic.message).second))
            return true;
        if (diagnostic.message == "unrecognized token")
            garbledLines.insert(line);
        return false;
    });
}

// Once the parser has lost its way in a line, what else it says there only misleads. An unknown type among a kernel's
// parameters even makes it take the kernel for a variable.
void dropStumbles(std::vector<Diagnostic> &diagnostics)
{
    const auto lineOf = [](const Diagnostic &each) { return std::pair(each.location.file, each.location.line); };
    const auto isUndefined = [](const Diagnostic &each) {
        return matchesPattern("identifier * is undefined", each.message);
    };
    std::set<std::pair<std::string, int>> misreadKernels;
    std::map<std::pair<std::string, int>, int> firstUndefined; // its column
    for (const Diagnostic &diagnostic : diagnostics) {
        if (diagnostic.message == "attribute \"__global__\" does not apply here")
            misreadKernels.insert(lineOf(diagnostic));
        else if (isUndefined(diagnostic))
            firstUndefined.emplace(lineOf(diagnostic), diagnostic.location.column);
    }
    std::set<std::pair<std::string, int>> faultyLines;
    std::erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
        const auto cause = firstUndefined.find(lineOf(diagnostic));
        if (cause != firstUndefined.end() && misreadKernels.contains(cause->first))
            return !isUndefined(diagnostic) || diagnostic.location.column != cause->second;
        const bool isFirst = diagnostic.severity != Severity::Error || faultyLines.insert(lineOf(diagnostic)).second;
        return !isFirst && diagnostic.message == "expected a \";\"";
    });
}

// Names the extension in place of the first error that it causes, and drops the others of that line.
void nameRefusedExtensions(std::vector<Diagnostic> &diagnostics, const source::PreparedSource &prepared)
{
    for (const source::RefusedExtension &refused : prepared.refusedExtensions) {
        const auto isOnLine = [&](const Diagnostic &each) {
            return each.location.file == refused.location.file && each.location.line == refused.location.line;
        };
        const auto error = std::ranges::find_if(diagnostics, [&](const Diagnostic &each) {
            return isOnLine(each) && matchesPattern(refused.error, each.message);
        });
        if (error == diagnostics.end())
            continue;
        *error = {.location = refused.location,
                  .message = std::string(refused.message),
                  .explanation = std::string(refused.explanation)};
        diagnostics.erase(std::remove_if(error + 1, diagnostics.end(), isOnLine), diagnostics.end());
    }
}

// The name that a message says is not declared.
std::optional<std::string> unknownNameIn(std::string_view message)
{
    for (const char *pattern : {"identifier \"*\" is undefined", "* has no member \"*\"", "* is not a template"})
        if (std::vector<std::string> parts; matchesPattern(pattern, message, &parts))
            return parts.back();
    return std::nullopt;
}

class Explainer {
public:
    Explainer(const source::PreparedSource &prepared, std::span<const Diagnostic> diagnostics)
        : m_prepared(prepared)
    {
        for (const Diagnostic &diagnostic : diagnostics)
            if (auto name = unknownNameIn(diagnostic.message))
                m_unknownNames.insert(*std::move(name));
    }

    void explain(Diagnostic &diagnostic)
    {
        placeInUsersFiles(diagnostic);
        const source::SourceFile *file = fileNamed(diagnostic.location.file);
        const std::size_t offset =
            file ? file->offsetOf(diagnostic.location.line, diagnostic.location.column).value_or(file->text.size()) : 0;
        std::optional<FixSite> site;
        std::string_view rest;
        if (file) {
            const source::Tokens tokens = tokensOf(*file);
            site.emplace(m_prepared, *file, tokens,
                         std::ranges::upper_bound(tokens, offset, {}, &source::Token::end) - tokens.begin());
            rest = std::string_view(file->text).substr(offset, file->text.find('\n', offset) - offset);
            site->hostCode = blameHostCode(diagnostic, *site);
        }
        for (const KnownMessage &known : knownMessages()) {
            const auto fitsSource = [&](const std::string &pattern) { return matchesPattern(pattern, rest); };
            if (!known.sourcePatterns.empty() && std::ranges::none_of(known.sourcePatterns, fitsSource))
                continue;
            for (const std::string &pattern : known.patterns)
                if (std::vector<std::string> captures; matchesPattern(pattern, diagnostic.message, &captures)) {
                    apply(known, captures, site, diagnostic);
                    // An entry about one particular name already says what is wrong with it.
                    if (site && known.sourcePatterns.empty() && !captures.empty()
                        && captures.back() == site->token().text)
                        suggestSpelling(diagnostic, *site);
                    return;
                }
        }
        if (site)
            suggestSpelling(diagnostic, *site);
    }

    // A header that a whole program lacks is an error only when something that the kernels need is missing too.
    void addMissingHeaders(std::vector<Diagnostic> &diagnostics)
    {
        const bool isNeeded = std::ranges::any_of(diagnostics, [](const Diagnostic &diagnostic) {
            return diagnostic.severity == Severity::Error && diagnostic.fixes.empty()
                && matchesAny({"* is undefined", "* is not a template", "*must be a class or namespace name",
                               "*has no storage class*"},
                              diagnostic.message);
        });
        std::vector<Diagnostic> missing;
        for (const source::Include *include : m_prepared.missingHeaders) {
            Diagnostic &diagnostic =
                missing.emplace_back(isNeeded ? Severity::Error : Severity::Warning,
                                     m_prepared.preprocessed.files[include->file].locate(include->quotedName.begin),
                                     fmt::format("cannot open source file \"{}\"", include->name));
            if (isNeeded)
                explain(diagnostic);
            else
                diagnostic.explanation = "It was left out, since only the host code seems to need it. If it defines "
                                         "macros that the kernels test with #if, add its folder to the include paths.";
        }
        diagnostics.insert(diagnostics.begin(), missing.begin(), missing.end());
    }

private:
    void suggestSpelling(Diagnostic &diagnostic, const FixSite &site) const
    {
        if (unknownNameIn(diagnostic.message) != site.token().text)
            return;
        if (const auto name = intendedName(site, m_unknownNames))
            diagnostic.explanation = trimmed(fmt::format("Did you mean {}? {}", *name, diagnostic.explanation));
    }

    const source::SourceFile *fileNamed(const std::string &path) const
    {
        const auto &files = m_prepared.preprocessed.files;
        const auto found = std::ranges::find(files, path, &source::SourceFile::path);
        return found == files.end() ? nullptr : &*found;
    }

    source::Tokens tokensOf(const source::SourceFile &file)
    {
        const auto [entry, isNew] = m_tokens.try_emplace(&file);
        if (isNew)
            entry->second = source::tokenize(file.text);
        return entry->second;
    }

    // The assembler names a function and no line, and some of NVRTC's files exist only inside it.
    void placeInUsersFiles(Diagnostic &diagnostic) const
    {
        const auto forgetHiddenFile = [](SourceLocation &location) {
            if (matchesAny({"*__nv_name_map", "*__nv_nvrtc_builtin_header.h", "*kernelpad_prelude.h"}, location.file))
                location = {};
        };
        forgetHiddenFile(diagnostic.location);
        for (DiagnosticNote &note : diagnostic.notes) {
            forgetHiddenFile(note.location);
            if (diagnostic.location.file.empty() && fileNamed(note.location.file))
                diagnostic.location = note.location;
        }
        // A slow header is included ahead of the source, where the lines are not the user's.
        for (const source::Include &include : m_prepared.preprocessed.includes)
            if (m_prepared.slowIncludes.contains('<' + include.name + '>')
                && diagnostic.message.contains(fmt::format("open source file \"{}\"", include.name)))
                diagnostic.location = m_prepared.preprocessed.files[include.file].locate(include.quotedName.begin);
        std::vector<std::string> parts;
        if (!diagnostic.location.file.empty() || !matchesPattern("*'*'*", diagnostic.message, &parts))
            return;
        for (const source::Declaration *function : m_prepared.kept)
            if (function->nameToken
                && function->scope + std::string(function->name()) == parts[1].substr(0, parts[1].find('<')))
                diagnostic.location = m_prepared.preprocessed.locate(*function->nameToken);
    }

    // To NVRTC, host code that was set aside does not exist. Says instead why device code cannot use it.
    std::vector<const source::Declaration *> blameHostCode(Diagnostic &diagnostic, const FixSite &site) const
    {
        std::vector<std::string> quoted;
        std::string name;
        if (matchesPattern("no operator \"*\" matches*", diagnostic.message, &quoted))
            name = "operator" + quoted[0];
        else if (matchesAny({"identifier * is undefined", "* has no member *", "no instance of overloaded function *"},
                            diagnostic.message))
            name = site.token().text;
        else if (matchesPattern("*constructor*\" to \"*\"", diagnostic.message, &quoted))
            name = baseName(quoted.back());
        else if (matchesPattern("*constructor*\"*\"*", diagnostic.message, &quoted))
            name = baseName(quoted[2]);

        std::vector<const source::Declaration *> blamed;
        for (const source::Declaration *declaration : m_prepared.hostCode.setAside) {
            const bool isCode = declaration->kind == source::Declaration::Kind::Function
                || declaration->kind == source::Declaration::Kind::Variable;
            if (isCode && !name.empty() && std::ranges::contains(declaration->names, name)
                && isAbout(diagnostic, *declaration))
                blamed.push_back(declaration);
        }
        if (blamed.empty())
            return {};
        const bool isFunction = blamed[0]->kind == source::Declaration::Kind::Function;
        diagnostic.message = isFunction
            ? fmt::format("calling the host function \"{}\" from device code is not allowed: it lacks __device__", name)
            : fmt::format("the host variable \"{}\" cannot be used in device code: it lacks __device__ or __constant__",
                          name);
        for (const std::string_view kind : {"texture", "surface"})
            if (kind != name && source::containsToken(blamed[0]->head, {kind}))
                diagnostic.message = fmt::format("the {} reference \"{}\" cannot be used", kind, name);
        diagnostic.notes = {
            {m_prepared.preprocessed.locate(blamed.back()->tokens[0]), fmt::format("\"{}\" is declared here", name)}};
        return blamed;
    }

    // An operator of another type, such as one for printing, is not the one that is missing.
    static bool isAbout(const Diagnostic &diagnostic, const source::Declaration &declaration)
    {
        if (!declaration.name().starts_with("operator"))
            return true;
        const auto isOperand = [&](const source::Token &token) {
            return token.isIdentifier() && token != "const" && mentions(diagnostic.message, token.text);
        };
        return std::ranges::any_of(declaration.parameters, isOperand)
            || std::ranges::any_of(source::tokenize(declaration.scope), isOperand);
    }

    static void apply(const KnownMessage &known, const std::vector<std::string> &captures,
                      const std::optional<FixSite> &site, Diagnostic &diagnostic)
    {
        diagnostic.explanation = known.explanation;
        for (std::size_t index = 0; index < captures.size(); ++index)
            diagnostic.explanation =
                replaced(diagnostic.explanation, fmt::format("{{{}}}", index + 1), captures[index]);
        if (std::vector<TextEdit> edits = site ? editsOf(known.fixProcedure, *site) : std::vector<TextEdit>();
            !edits.empty())
            diagnostic.fixes.push_back(
                {replaced(known.fixTitle, "{new}", trimmed(edits[0].replacement)), std::move(edits)});
    }

    const source::PreparedSource &m_prepared;
    std::map<const source::SourceFile *, std::vector<source::Token>> m_tokens;
    std::set<std::string> m_unknownNames;
};

bool isInToolkit(const std::string &file, const source::PreparedSource &prepared)
{
    if (!file.starts_with('/') || std::ranges::contains(prepared.preprocessed.files, file, &source::SourceFile::path))
        return false;
    for (auto folder = std::filesystem::path(file).parent_path(); folder.has_relative_path();
         folder = folder.parent_path())
        if (source::isSystemFolder(folder))
            return true;
    return false;
}

} // namespace

void explain(std::vector<Diagnostic> &diagnostics, const source::PreparedSource &prepared)
{
    constexpr std::size_t maxExplained = 200;
    // The user cannot help the age of a GPU, and NVRTC 12.9 refuses the flag that is meant to silence this.
    std::erase_if(diagnostics,
                  [](const Diagnostic &each) { return each.message.starts_with("Architectures prior to"); });
    std::erase_if(diagnostics, [&](const Diagnostic &each) {
        return each.severity == Severity::Warning && isInToolkit(each.location.file, prepared);
    });
    nameRefusedExtensions(diagnostics, prepared);
    dropEchoes(diagnostics);
    dropStumbles(diagnostics);
    std::ranges::stable_sort(diagnostics, {}, &Diagnostic::severity);
    Explainer explainer(prepared, diagnostics);
    for (Diagnostic &diagnostic : diagnostics | std::views::take(maxExplained))
        explainer.explain(diagnostic);
    explainer.addMissingHeaders(diagnostics);
}

} // namespace kernelpad
