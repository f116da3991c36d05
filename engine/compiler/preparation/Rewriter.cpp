#include "engine/compiler/preparation/Rewriter.h"

#include "engine/base/Text.h"

#include <algorithm>
#include <utility>

namespace kernelpad::source {

Rewriter::Rewriter(const Preprocessed &source)
    : m_source(source)
    , m_hidden(source.tokens.size())
    , m_edits(source.files.size())
{
}

void Rewriter::hide(Tokens tokens)
{
    std::fill_n(m_hidden.begin() + indexOf(tokens.front()), tokens.size(), true);
    for (std::size_t index = 0; index + 3 < tokens.size(); ++index)
        if (tokens[index] == "_Pragma" && tokens[index + 2].text.starts_with("\"pack"))
            respell(tokens[index + 3], spelled(tokens.subspan(index, 4)));
}

bool Rewriter::isDirective(std::uint32_t file, std::uint64_t offset) const
{
    return std::ranges::any_of(m_source.files[file].directives,
                               [&](TextRange range) { return range.begin <= offset && offset < range.end; });
}

void Rewriter::replaceText(std::uint32_t file, TextRange range, std::string text)
{
    m_edits[file].push_back({range, std::move(text)});
}

// Tokens from one call of a macro share a place. When only some of them change, the call is written out.
void Rewriter::turnTokensIntoEdits()
{
    const std::vector<Token> &tokens = m_source.tokens;
    for (const auto &[index, prefix] : m_prefixes)
        m_spellings.try_emplace(index, tokens[index].text).first->second.insert(0, prefix);
    bool followsHidden = false;
    for (std::size_t start = 0, end = 0; start < tokens.size(); start = end) {
        const Token &first = tokens[start];
        bool anyChanged = false;
        std::string text;
        for (end = start; end < tokens.size() && tokens[end].file == first.file && tokens[end].begin == first.begin;
             ++end) {
            const auto spelling = m_spellings.find(end);
            const bool isRespelled = spelling != m_spellings.end();
            anyChanged |= m_hidden[end] || isRespelled;
            if (isRespelled || !m_hidden[end])
                text.append(text.empty() ? "" : " ").append(isRespelled ? spelling->second : tokens[end].text);
        }
        std::vector<Edit> &edits = m_edits[first.file];
        const bool hides = m_hidden[start] && m_hidden[end - 1];
        if (hides && text.empty() && followsHidden && tokens[start - 1].file == first.file
            && tokens[start - 1].begin < first.begin)
            edits.back().range.end = first.end;
        else if (anyChanged)
            edits.push_back({{first.begin, first.end}, std::move(text), true, hides});
        followsHidden = hides;
    }
}

std::string Rewriter::edited(std::uint32_t file)
{
    const SourceFile &original = m_source.files[file];
    std::vector<Edit> &edits = m_edits[file];
    std::ranges::stable_sort(edits, {}, [](const Edit &edit) { return edit.range.begin; });
    std::string text = original.text;
    const auto blank = [&](TextRange range) {
        std::replace_if(
            text.begin() + range.begin, text.begin() + range.end, [](char character) { return character != '\n'; },
            ' ');
    };
    for (const Edit &edit : edits)
        if (edit.sparesDirectives)
            blank(edit.range);
    for (const TextRange &directive : original.directives)
        text.replace(directive.begin, directive.end - directive.begin, original.text, directive.begin,
                     directive.end - directive.begin);
    for (const Edit &edit : edits)
        if (!edit.sparesDirectives)
            blank(edit.range);

    std::string result;
    std::size_t copied = text.size() - withoutByteOrderMark(text).size();
    std::uint64_t replacedUpTo = 0; // an edit inside text that another replaces is void
    for (const Edit &edit : edits) {
        if (edit.text.empty() || edit.range.begin < std::max(copied, replacedUpTo))
            continue;
        replacedUpTo = edit.sparesDirectives ? replacedUpTo : edit.range.end;
        result.append(text, copied, edit.range.begin - copied).append(edit.text);
        copied = std::min({edit.range.begin + edit.text.size(), edit.range.end, text.find('\n', edit.range.begin)});
    }
    result.append(text, copied);
    std::ranges::replace(result, '\0', ' ');
    return result;
}

Rewriter::Outcome Rewriter::finish() &&
{
    turnTokensIntoEdits();
    Outcome outcome;
    for (std::uint32_t file = 0; file < m_source.files.size(); ++file)
        outcome.texts.push_back(edited(file));
    std::map<std::uint64_t, std::uint64_t> hidden; // ends by beginnings
    const std::vector<TextRange> &directives = m_source.files[0].directives;
    for (const Edit &edit : m_edits[0]) {
        if (!edit.hides)
            continue;
        std::uint64_t from = edit.range.begin;
        auto inside = std::ranges::lower_bound(directives, from, {}, &TextRange::begin);
        for (; edit.sparesDirectives && inside != directives.end() && inside->begin < edit.range.end; ++inside)
            hidden[std::exchange(from, inside->end)] = inside->begin;
        hidden[from] = edit.range.end;
    }
    for (const auto [begin, end] : hidden)
        if (begin < end && (outcome.hidden.empty() || outcome.hidden.back().end <= begin))
            outcome.hidden.push_back({begin, end});
    return outcome;
}

} // namespace kernelpad::source
