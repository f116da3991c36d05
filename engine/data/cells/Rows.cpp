#include "engine/data/cells/Dialect.h"

#include "engine/base/Text.h"

#include <algorithm>
#include <utility>

namespace kernelpad {
namespace {

// The length of the mark between two groups of digits that starts `text`, or 0.
std::size_t groupMarkLength(std::string_view text, bool decimalComma)
{
    if (text.starts_with(decimalComma ? '.' : ','))
        return 1;
    for (const std::string_view mark : {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"})
        if (text.starts_with(mark))
            return mark.size();
    return 0;
}

std::string_view withoutSpace(std::string_view cell)
{
    constexpr std::string_view noBreakSpace = "\u00A0";
    if (!cell.empty() && cell.front() > ' ' && cell.back() > ' ')
        return cell;
    for (cell = trimmed(cell); cell.starts_with(noBreakSpace);)
        cell = trimmed(cell.substr(noBreakSpace.size()));
    while (cell.ends_with(noBreakSpace))
        cell = trimmed(cell.substr(0, cell.size() - noBreakSpace.size()));
    return cell;
}

// #DIV/0!, #NAME?, and #N/A in any language.
bool isSpreadsheetError(std::string_view cell)
{
    constexpr std::size_t longestWithSlash = 6;
    return cell.starts_with('#') && !cell.contains(' ')
        && (cell.ends_with('!') || cell.ends_with('?') || cell == "#NV"
            || (cell.contains('/') && cell.size() <= longestWithSlash));
}

} // namespace

Rows::Rows(std::string_view text, char separator)
    : m_rest(text)
    , m_separator(separator)
{
}

bool Rows::isComment() const
{
    const std::string_view first = m_cells[0];
    return (first.starts_with('#') && !isSpreadsheetError(first)) || first.starts_with("```");
}

bool Rows::endsCell(std::size_t at) const
{
    return at >= m_rest.size() || m_rest[at] == m_separator || m_rest[at] == '\n' || m_rest[at] == '\r'
        || (m_separator == ' ' && m_rest[at] == '\t');
}

void Rows::skipSpace()
{
    while (!m_rest.empty() && (m_rest[0] == ' ' || (m_rest[0] == '\t' && m_separator != '\t')))
        m_rest.remove_prefix(1);
}

// A quote that is not closed at the end of a cell is only a character.
std::optional<std::string_view> Rows::takeQuotedCell()
{
    std::size_t close = m_rest.find('"', 1);
    while (close != std::string_view::npos && m_rest.substr(close).starts_with("\"\""))
        close = m_rest.find('"', close + 2);
    if (close == std::string_view::npos)
        return std::nullopt;
    std::size_t end = close + 1;
    while (!endsCell(end) && m_rest[end] == ' ')
        ++end;
    if (!endsCell(end))
        return std::nullopt;
    const std::string_view cell = m_rest.substr(1, close - 1);
    m_nextLine += std::ranges::count(cell, '\n');
    m_rest.remove_prefix(end);
    return withoutSpace(cell);
}

std::string_view Rows::takeCell()
{
    skipSpace();
    // Excel keeps leading zeros by writing ="007".
    m_rest.remove_prefix(m_rest.starts_with("=\""));
    if (m_rest.starts_with('"'))
        if (const auto cell = takeQuotedCell())
            return *cell;
    std::size_t end = 0;
    while (!endsCell(end))
        ++end;
    return withoutSpace(std::exchange(m_rest, m_rest.substr(end)).substr(0, end));
}

bool Rows::next()
{
    m_cells.clear();
    m_blankLine = m_emptyCellsLine = 0;
    while (m_cells.empty() && !m_rest.empty()) {
        m_line = m_nextLine;
        const std::string_view rest = m_rest;
        for (char ending = 0; ending != '\n' && ending != '\r' && !m_rest.empty();) {
            m_cells.push_back(takeCell());
            ending = m_rest.empty() ? '\n' : m_rest[0];
            m_rest.remove_prefix(m_rest.starts_with("\r\r\n") ? 3 : m_rest.starts_with("\r\n") ? 2 : !m_rest.empty());
        }
        ++m_nextLine;
        while (!m_cells.empty() && m_cells.back().empty())
            m_cells.pop_back();
        if (m_cells.empty()) {
            const bool isWrittenOut = !trimmed(rest.substr(0, rest.size() - m_rest.size())).empty();
            std::uint64_t &first = isWrittenOut ? m_emptyCellsLine : m_blankLine;
            first = first == 0 ? m_line : first;
        }
    }
    return !m_cells.empty();
}

bool saysMissing(std::string_view cell)
{
    constexpr std::array words{"n/a",     "na", "<na>", "n.a.",   "n.d.",   "null", "none", "nil",
                               "missing", "-",  "--",   "\u2013", "\u2014", "?",    ".",    "\\n"};
    return (cell.size() <= 8 && std::ranges::contains(words, lowercase(cell))) || isSpreadsheetError(cell);
}

std::optional<Number> parseCellNumber(std::string_view cell, bool decimalComma, bool single)
{
    if (!decimalComma || !cell.contains('.'))
        if (const auto number = parseNumber(cell, single))
            return number;
    constexpr std::size_t longestNumber = 400;
    if (cell.size() > longestNumber)
        return std::nullopt;

    const auto digitsAt = [&](std::size_t at) {
        return std::min(cell.size(), cell.find_first_not_of("0123456789", at)) - at;
    };
    const std::size_t start = std::min(cell.size(), cell.find_first_of("0123456789,."));
    std::size_t at = start + digitsAt(start);
    std::string plain(cell.substr(0, at));
    const bool canGroup = at > start && at - start <= 3 && cell[start] != '0';
    for (std::size_t mark;
         canGroup && (mark = groupMarkLength(cell.substr(at), decimalComma)) > 0 && digitsAt(at + mark) == 3;
         at += mark + 3)
        plain += cell.substr(at + mark, 3);
    const std::string_view fraction = cell.substr(at);
    if (decimalComma && fraction.contains('.'))
        return std::nullopt;
    plain += fraction;
    if (decimalComma)
        std::ranges::replace(plain, ',', '.');
    return parseNumber(plain, single);
}

} // namespace kernelpad
