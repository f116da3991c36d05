#include "engine/source/Preprocessor.h"

#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/source/Cutlass.h"
#include "engine/source/Expression.h"
#include "engine/source/Macros.h"

#include <algorithm>

namespace kernelpad::source {
namespace {

namespace fs = std::filesystem;

bool mayConfigureLibrary(std::string_view macro)
{
    return std::ranges::any_of(std::array{"__CUDA", "_CG_", "_CCCL", "CCCL_", "_LIBCUDACXX", "LIBCUDACXX_", "CUB_",
                                          "THRUST_", "CUDA_NO_", "NDEBUG", "QUALIFIERS"},
                               [&](const char *prefix) { return macro.starts_with(prefix); });
}

// Every byte keeps its offset.
std::string withLineFeeds(std::string text)
{
    for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos; ++at)
        if (text[at + 1] != '\n')
            text[at] = '\n';
    return text;
}

class Preprocessor {
public:
    Preprocessor(const Source &source, const PreprocessorSettings &settings, Preprocessed &result)
        : m_source(source)
        , m_settings(settings)
        , m_result(result)
        , m_macros(result.madeText)
        , m_conditionMacros(result.madeText)
    {
        defineStandardMacros({});
        for (std::string text : settings.defines) {
            if (const std::size_t equals = text.find('='); equals != std::string::npos)
                text[equals] = ' ';
            else
                text += " 1";
            define(tokenize(result.madeText.emplace_back(std::move(text))));
        }
        std::ranges::remove_copy_if(settings.includeFolders, std::back_inserter(m_folders), isSystemFolder);
    }

    void readAll()
    {
        for (const std::string &name : m_settings.preIncludes) {
            if (const std::optional<std::uint32_t> file = findHeader(name, std::nullopt).file) {
                m_result.preIncluded.push_back(*file);
                read(*file, 1);
            } else {
                m_result.missingPreIncludes.push_back(name);
                defineStandardMacros(name);
            }
        }
        read(0, 0);
        std::erase_if(m_result.conditionals, [this](const Conditional &conditional) {
            return m_evaluations[{conditional.file, conditional.number}] > 1;
        });
    }

private:
    struct Branch {
        bool isActive = false;
        bool isSettled = false; // no later #elif or #else can be taken
        bool isReached = false; // the conditional stands in active text
        Conditional conditional;
    };

    // What is known of the file that is being read.
    struct Reading {
        int depth = 0;
        std::vector<Branch> branches;
        std::uint32_t conditionals = 0;

        bool isActive() const { return branches.empty() || branches.back().isActive; }
    };

    struct FoundHeader {
        std::optional<std::uint32_t> file;
        bool isRefused = false;
    };

    void read(std::uint32_t file, int depth)
    {
        if (m_settings.takesEveryBranch)
            m_readOnce.insert(file);
        const std::vector<Token> tokens = tokenize(m_result.files[file].text, file);
        Reading reading{depth};
        m_tokensRead += tokens.size();
        for (std::size_t start = 0, end = 0; start < tokens.size(); start = end) {
            const bool isDirective = tokens[start] == "#";
            const bool isMagic = isNotebookLine(tokens, start);
            for (end = start + 1; end < tokens.size(); ++end)
                if (tokens[end].startsLine
                    && (isDirective || isMagic || tokens[end] == "#" || isNotebookLine(tokens, end)))
                    break;
            const Tokens run = Tokens(tokens).subspan(start, end - start);
            if (isDirective)
                obey(run, reading);
            else if (isMagic)
                m_result.notebookLines.push_back(
                    {{}, TokenKind::Literal, true, file, run.front().begin, run.back().end});
            else if (reading.isActive() && !m_settings.takesEveryBranch)
                m_macros.expand(run, m_result.tokens);
        }
        m_result.complete &= !m_macros.exhausted();
    }

    static bool isNotebookLine(Tokens tokens, std::size_t index)
    {
        const Token &first = tokens[index];
        const Token &second = tokenAt(tokens, index + 1);
        return (first == "%" && second.isOneOf({"%", "load_ext"})) || (first == "`" && second == "`")
            || (first == "!" && second.isOneOf({"nvcc", "pip", "nvprof", "."}));
    }

    void defineStandardMacros(std::string_view header)
    {
        for (const StandardMacro &macro : m_settings.standardMacros) {
            if (header.empty() ? !macro.headers.empty() : !std::ranges::contains(macro.headers, header))
                continue;
            const std::vector<Token> definition = tokenize(macro.definition);
            if (!m_conditionMacros.isDefined(definition[0].text)) {
                m_conditionMacros.define(definition);
                m_standard.insert(definition[0].text);
            }
        }
    }

    void noteTestedMacros(Tokens condition)
    {
        std::set<std::string_view> seen;
        for (std::vector<Token> pending(condition.begin(), condition.end()); !pending.empty();) {
            const Token token = pending.back();
            pending.pop_back();
            if (!token.isIdentifier() || !seen.insert(token.text).second)
                continue;
            if (m_standard.contains(token.text))
                m_result.testedMacros.emplace(token.text);
            std::ranges::copy(m_conditionMacros.bodyOf(token.text), std::back_inserter(pending));
        }
    }

    void define(Tokens definition)
    {
        m_standard.erase(tokenAt(definition, 0).text);
        m_conditionMacros.define(definition);
        if (!m_settings.unexpanded.contains(tokenAt(definition, 0).text))
            m_macros.define(definition);
    }

    bool holds(Tokens condition)
    {
        std::vector<Token> resolved;
        for (std::size_t index = 0; index < condition.size(); ++index) {
            if (condition[index] != "defined") {
                resolved.push_back(condition[index]);
                continue;
            }
            const bool hasParentheses = tokenAt(condition, index + 1) == "(";
            const bool isDefined = m_conditionMacros.isDefined(tokenAt(condition, index + 1 + hasParentheses).text);
            resolved.push_back({isDefined ? "1" : "0", TokenKind::Number});
            index += hasParentheses ? 3 : 1;
        }
        std::vector<Token> expanded;
        m_conditionMacros.expand(resolved, expanded);
        const auto otherNames = [](const Expression &name) { return std::optional<std::int64_t>(name.text == "true"); };
        return evaluateInteger(parseExpression(expanded), otherNames).value_or(0) != 0;
    }

    void enterBranch(Branch &branch, const Token &keyword, Tokens condition, TextRange directive)
    {
        Conditional &conditional = branch.conditional;
        const std::size_t index = conditional.branches.size();
        conditional.branches.push_back({directive.end, directive.end});
        branch.isActive = m_settings.takesEveryBranch;
        if (branch.isActive || branch.isSettled)
            return;
        noteTestedMacros(condition);
        const auto choice = m_settings.choices.find({m_result.files[conditional.file].path, conditional.number});
        if (choice != m_settings.choices.end())
            branch.isActive = choice->second == index;
        else if (keyword.isOneOf({"ifdef", "ifndef"}))
            branch.isActive = m_conditionMacros.isDefined(tokenAt(condition, 0).text) == (keyword == "ifdef");
        else
            branch.isActive = keyword == "else" || holds(condition);
        branch.isSettled = branch.isActive;
        if (branch.isActive)
            conditional.taken = index;
    }

    void obey(Tokens line, Reading &reading)
    {
        std::vector<Branch> &branches = reading.branches;
        const Token &keyword = tokenAt(line, 1);
        const Tokens rest = line.subspan(std::min<std::size_t>(2, line.size()));
        const std::string_view name = tokenAt(rest, 0).text;
        const std::uint32_t file = line[0].file;
        const TextRange range{line.front().begin, line.back().end};
        const bool isActive = reading.isActive();
        const bool reachesFar = keyword != "pragma" || tokenAt(rest, 0).isOneOf({"pack", "push_macro", "pop_macro"});
        if (reachesFar && m_linesSeen.emplace(file, range.begin).second)
            m_result.files[file].directives.push_back(range);

        if (keyword.isOneOf({"if", "ifdef", "ifndef"})) {
            branches.push_back({false, !isActive, isActive, {file, reading.conditionals++}});
            m_evaluations[{file, branches.back().conditional.number}] += isActive;
            enterBranch(branches.back(), keyword, rest, range);
        } else if (keyword.isOneOf({"elif", "else", "endif"}) && !branches.empty()) {
            Branch &branch = branches.back();
            branch.conditional.branches.back().end = range.begin;
            if (keyword != "endif")
                return enterBranch(branch, keyword, rest, range);
            if (branch.isReached)
                m_result.conditionals.push_back(std::move(branch.conditional));
            branches.pop_back();
        } else if (!isActive || rest.empty()) {
            return;
        } else if (keyword == "define") {
            define(rest);
            m_configuresLibrary |= mayConfigureLibrary(name);
            if (tokenAt(rest, 1) != "(" || rest[1].begin != rest[0].end)
                m_result.definitions.push_back({name, {rest.begin() + 1, rest.end()}, file, range});
        } else if (keyword == "undef") {
            m_macros.undefine(name);
            m_conditionMacros.undefine(name);
        } else if (keyword == "pragma" && name == "once") {
            m_readOnce.insert(file);
        } else if (keyword == "include") {
            include(rest, range, reading.depth);
        }
    }

    void include(Tokens rest, TextRange directive, int depth)
    {
        constexpr int maxDepth = 100;
        constexpr std::size_t maxTokens = 8'000'000;
        const std::uint32_t file = rest[0].file;
        std::vector<Token> named; // by a macro
        if (rest[0].isIdentifier())
            m_conditionMacros.expand(rest, named);
        const std::string written = rest[0].isIdentifier()
            ? spelled(named)
            : m_result.files[file].text.substr(rest[0].begin, rest.back().end - rest[0].begin);
        const bool isQuoted = written.starts_with('"');
        const std::size_t close = written.find(isQuoted ? '"' : '>', 1);
        if ((!isQuoted && !written.starts_with('<')) || close == std::string::npos || close == 1)
            return;
        const TextRange quoted{rest[0].begin, named.empty() ? rest[0].begin + close + 1 : rest.back().end};
        const std::string name = written.substr(1, close - 1);
        // A list of all the files needs the library's too, and so does a compile that may read only some.
        const bool isLeftToCompiler =
            isCutlassHeader(name) && !m_settings.takesEveryBranch && !m_settings.readableFiles;
        for (const std::string_view macro : std::span(cutlassMacros).first(isLeftToCompiler ? cutlassMacros.size() : 0))
            define(tokenize(macro));
        const auto [found, isRefused] = isLeftToCompiler
            ? FoundHeader{}
            : findHeader(replaced(name, "\\", "/"), isQuoted ? std::optional(file) : std::nullopt);
        m_result.includes.push_back({name, file, directive, quoted, found, m_configuresLibrary, isRefused});
        if (!found)
            defineStandardMacros(name);
        m_result.complete &= depth < maxDepth && m_tokensRead < maxTokens;
        if (found && m_result.complete && !m_readOnce.contains(*found))
            read(*found, depth + 1);
    }

    bool isUnreadable(const fs::path &path) const
    {
        std::error_code ignored;
        return m_settings.readableFiles && fs::is_regular_file(path, ignored)
            && !m_settings.readableFiles->contains(fs::canonical(path, ignored));
    }

    FoundHeader findHeader(const std::string &name, std::optional<std::uint32_t> besideFile)
    {
        std::vector<fs::path> folders = name.starts_with('/') ? std::vector<fs::path>{"/"} : m_folders;
        if (besideFile)
            folders.insert(folders.begin(), fs::path(m_result.files[*besideFile].path).parent_path());
        for (const fs::path &folder : folders) {
            std::error_code ignored;
            const std::string path = fs::absolute(folder / name, ignored).lexically_normal();
            const auto known = std::ranges::find(m_result.files, path, &SourceFile::path);
            if (known != m_result.files.end())
                return {known - m_result.files.begin()};
            if (isUnreadable(path))
                return {.isRefused = true};
            if (auto text = readHeader(m_source, path)) {
                m_result.files.push_back({path, *std::move(text)});
                return {m_result.files.size() - 1};
            }
            m_result.absentFiles.insert(path);
        }
        // The compiler would also try the name from the toolkit's folders, and ".." leads out of them.
        const auto leadsToUnreadable = [&](const fs::path &folder) { return isUnreadable(folder / name); };
        return {.isRefused = name.contains("..") && std::ranges::any_of(m_settings.toolkitFolders, leadsToUnreadable)};
    }

    const Source &m_source;
    const PreprocessorSettings &m_settings;
    Preprocessed &m_result;
    Macros m_macros;
    Macros m_conditionMacros; // those too that the settings leave unexpanded
    std::vector<fs::path> m_folders;
    std::set<std::uint32_t> m_readOnce;
    std::set<std::string_view> m_standard; // the standard macros in force
    std::map<std::pair<std::uint32_t, std::uint32_t>, int> m_evaluations; // of each conditional
    std::set<std::pair<std::uint32_t, std::uint64_t>> m_linesSeen;
    std::size_t m_tokensRead = 0;
    bool m_configuresLibrary = false;
};

} // namespace

SourceLocation SourceFile::locate(std::uint64_t offset) const
{
    const std::string_view before = withoutByteOrderMark(std::string_view(text).substr(0, offset));
    const std::size_t lineStart = before.rfind('\n') + 1;
    return {path, static_cast<int>(std::ranges::count(before, '\n') + 1),
            static_cast<int>(before.size() - lineStart + 1)};
}

std::optional<std::size_t> SourceFile::offsetOf(int line, int column) const
{
    std::size_t offset = text.size() - withoutByteOrderMark(text).size();
    for (int passed = 1; passed < line; ++passed) {
        offset = text.find('\n', offset);
        if (offset++ == std::string::npos)
            return std::nullopt;
    }
    return line > 0 ? std::optional(std::min(offset + std::max(column, 1) - 1, text.size())) : std::nullopt;
}

bool isSystemFolder(const fs::path &folder)
{
    std::error_code ignored;
    return fs::exists(folder / "cuda_runtime.h", ignored) || fs::exists(folder / "stdio.h", ignored);
}

std::optional<std::string> readHeader(const Source &source, const std::string &path)
{
    if (const auto open = source.openFiles.find(path); open != source.openFiles.end())
        return withLineFeeds(open->second);
    auto text = readFile(path);
    return text ? std::optional(withLineFeeds(*std::move(text))) : std::nullopt;
}

Preprocessed preprocess(const Source &source, const PreprocessorSettings &settings)
{
    Preprocessed result;
    result.files.push_back({source.path, withLineFeeds(source.text)});
    Preprocessor(source, settings, result).readAll();
    return result;
}

} // namespace kernelpad::source
