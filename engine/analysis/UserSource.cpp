#include "engine/analysis/UserSource.h"

#include "engine/base/Text.h"
#include "engine/compiler/Flags.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

// Those that hold one of the words.
void addMacrosWith(source::Tokens tokens, std::set<std::string_view> &words)
{
    std::string_view macro;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at].startsLine)
            macro = tokens[at] == "#" && source::tokenAt(tokens, at + 1) == "define"
                ? source::tokenAt(tokens, at + 2).text
                : "";
        if (!macro.empty() && words.contains(tokens[at].text))
            words.insert(macro);
    }
}

// Macros and aliases that end in one of the words.
void addRestrictWords(source::Tokens tokens, std::set<std::string_view> &words)
{
    std::string_view defined;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const source::Token &next = source::tokenAt(tokens, at + 1);
        if (tokens[at] == "define" || tokens[at] == "using" || tokens[at] == "typedef")
            defined = tokens[at] == "typedef" ? tokens[at].text : next.text;
        else if (tokens[at].startsLine || tokens[at] == ";")
            defined = {};
        else if (defined == "typedef" && words.contains(tokens[at].text) && source::tokenAt(tokens, at + 2) == ";")
            words.insert(next.text);
        else if (!defined.empty() && words.contains(tokens[at].text)
                 && (next == ";" || next.startsLine || next.text.empty()))
            words.insert(defined == "typedef" ? tokens[at].text : defined);
    }
}

std::vector<int> linesOf(source::Tokens tokens, std::string_view text)
{
    std::vector<int> lines;
    int line = 1;
    for (std::size_t counted = 0; const source::Token &token : tokens) {
        line += static_cast<int>(std::ranges::count(text.substr(counted, token.begin - counted), '\n'));
        counted = token.begin;
        lines.push_back(line);
    }
    return lines;
}

// Null when it is not known.
const std::string *textOfFile(const LaunchCapture &capture, std::string_view file)
{
    if (!capture.source || capture.source->source.kind != SourceKind::Cuda)
        return nullptr;
    const Source &source = capture.source->source;
    const auto header = source.openFiles.find(std::string(file));
    return file == source.path ? &source.text : header == source.openFiles.end() ? nullptr : &header->second;
}

} // namespace

bool spellsNan(source::Tokens tokens)
{
    const auto isNan = [](const source::Token &before, const source::Token &token) {
        const std::string word = lowercase(token.text);
        return word.contains("nan") || word.starts_with("0x7f")
            || (before == "/" && word.find_first_not_of("0.f") == std::string::npos);
    };
    return std::ranges::adjacent_find(tokens, isNan) != tokens.end();
}

source::Tokens SourceTokens::File::onLines(int first, int last) const
{
    return {tokens.begin() + (std::ranges::lower_bound(lines, first) - lines.begin()),
            tokens.begin() + (std::ranges::upper_bound(lines, last) - lines.begin())};
}

const SourceTokens::File &SourceTokens::file(std::string_view path)
{
    if (const auto known = m_files.find(path); known != m_files.end())
        return known->second;
    auto &[name, file] = *m_files.try_emplace(std::string(path)).first;
    file.path = name;
    if (const std::string *text = textOfFile(m_capture, path)) {
        file.tokens = source::tokenize(*text);
        file.lines = linesOf(file.tokens, *text);
    }
    return file;
}

const SourceTokens::File &SourceTokens::expanded(std::string_view path)
{
    const auto [entry, isNew] = m_expandedFiles.try_emplace(std::string(path));
    File &file = entry->second;
    file.path = entry->first;
    if (!isNew || !textOfFile(m_capture, path))
        return file;
    if (!m_preprocessed)
        m_preprocessed = preprocess(m_capture.source->source, m_capture.source->options);
    const auto found = std::ranges::find(m_preprocessed->files, path, &source::SourceFile::path);
    if (found == m_preprocessed->files.end() || !m_preprocessed->complete)
        return file;
    // Of a header that is included twice, only the first time.
    for (const source::Token &token : m_preprocessed->tokens)
        if (&m_preprocessed->files[token.file] == &*found
            && (file.tokens.empty() || token.begin >= file.tokens.back().begin))
            file.tokens.push_back(token);
    file.lines = linesOf(file.tokens, found->text);
    return file;
}

std::vector<const SourceTokens::File *> SourceTokens::allFiles()
{
    if (!m_capture.source || m_capture.source->source.kind != SourceKind::Cuda)
        return {};
    std::vector files{&file(m_capture.source->source.path)};
    for (const auto &[path, text] : m_capture.source->source.openFiles)
        files.push_back(&file(path));
    return files;
}

source::Tokens SourceTokens::File::statementAt(int line) const
{
    const source::Tokens own = onLines(line, line);
    if (own.empty())
        return own;
    const auto ends = [](const source::Token &token) { return token.isOneOf({";", "{", "}"}); };
    return {own.data(), std::find_if(&own.back(), tokens.data() + tokens.size(), ends)};
}

bool SourceTokens::isRestrictParameter(const SourceLocation &from, std::string_view name)
{
    if (!m_restrictWords) {
        m_restrictWords.emplace(std::set<std::string_view>{"__restrict__", "__restrict"});
        for (int pass = 0; pass < 2; ++pass) // a header may come after the file that uses it
            for (const File *each : allFiles())
                addRestrictWords(each->tokens, *m_restrictWords);
    }
    bool isQualified = false;
    for (const source::Token &token : file(from.file).onLines(from.line, std::numeric_limits<int>::max())) {
        if (token == "{" || (isQualified && token == name))
            return token != "{";
        isQualified = m_restrictWords->contains(token.text) || (isQualified && token == "const");
    }
    return false;
}

bool SourceTokens::hasSubscriptingMacro(source::Tokens tokens)
{
    if (!m_subscriptingMacros) {
        m_subscriptingMacros.emplace(std::set<std::string_view>{"["});
        for (const File *each : allFiles())
            addMacrosWith(each->tokens, *m_subscriptingMacros);
    }
    return std::ranges::any_of(tokens, [&](const source::Token &token) {
        return token.isIdentifier() && m_subscriptingMacros->contains(token.text);
    });
}

bool SourceTokens::maySpellNan()
{
    if (!m_maySpellNan) {
        const std::vector<const File *> files = allFiles();
        m_maySpellNan = files.empty() || std::ranges::any_of(files, spellsNan, &File::tokens);
    }
    return *m_maySpellNan;
}

std::optional<std::set<int>> SourceTokens::returningLines(std::string_view path)
{
    if (!textOfFile(m_capture, path))
        return std::nullopt;
    std::set<std::string_view> words{"return", "goto"};
    for (const auto &[name, header] : m_capture.source->source.openFiles)
        addMacrosWith(file(name).tokens, words);
    const File &own = file(path);
    addMacrosWith(own.tokens, words);
    std::set<int> lines;
    for (const source::Token &token : own.tokens)
        if (words.contains(token.text))
            lines.insert(own.lineOf(token));
    return lines;
}

} // namespace kernelpad::analysis
