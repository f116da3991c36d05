#include "engine/data/cells/Dialect.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <utility>

namespace kernelpad {
namespace {

constexpr std::size_t sampledRows = 200;
constexpr std::size_t sampledCells = 200'000;

enum class CellKind : std::uint8_t { Empty, Number, Text };

struct SampledRow {
    std::uint64_t line = 0;
    bool isComment = false;
    std::vector<std::string_view> cells;
    std::vector<CellKind> kinds;
    std::array<std::size_t, 3> counts{}; // of each kind

    CellKind kind(std::size_t column) const { return column < kinds.size() ? kinds[column] : CellKind::Empty; }
    std::size_t count(CellKind wanted) const { return isComment ? 0 : counts[std::to_underlying(wanted)]; }
};

using Sample = std::vector<SampledRow>;

CellKind kindOfCell(std::string_view cell, std::span<const Leaf> leaves)
{
    if (cell.empty())
        return CellKind::Empty;
    const auto names = [&](const Leaf &leaf) {
        return std::ranges::contains(leaf.enumerators, cell, &Enumerator::name)
            || (leaf.isPointer && cell == "nullptr");
    };
    return parseCellNumber(cell, false) || parseCellNumber(cell, true) || std::ranges::any_of(leaves, names)
        ? CellKind::Number
        : CellKind::Text;
}

Sample sampleOf(std::string_view text, char separator, std::span<const Leaf> leaves)
{
    Sample sample;
    std::size_t cells = 0;
    std::size_t comments = 0;
    for (Rows rows(text, separator);
         sample.size() - comments < sampledRows && (cells < sampledCells || sample.size() < 4) && rows.next();) {
        SampledRow row{rows.line(), rows.isComment(), {rows.cells().begin(), rows.cells().end()}};
        for (const std::string_view cell : row.cells)
            ++row.counts[std::to_underlying(row.kinds.emplace_back(kindOfCell(cell, leaves)))];
        cells += row.cells.size();
        comments += row.isComment;
        sample.push_back(std::move(row));
    }
    return sample;
}

// The separator that leaves the most digits in cells that are numbers. Among equals, the first is the least likely
// to be part of a number.
char likeliestSeparator(std::string_view text, std::span<const Leaf> leaves)
{
    const std::string_view start = text.substr(0, 1 << 16);
    char best = ',';
    std::ptrdiff_t bestScore = -1;
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        if (separator != ',' && !start.contains(separator))
            continue;
        std::ptrdiff_t digits = 0;
        bool splits = false;
        for (const SampledRow &row : sampleOf(start, separator, leaves)) {
            splits = splits || (row.cells.size() > 1 && row.count(CellKind::Number) > 0);
            // "100 200" is two numbers, unless a separator shows that its space marks thousands.
            for (std::size_t i = 0; i < row.cells.size() && !row.isComment; ++i)
                if (row.kinds[i] == CellKind::Number && (row.cells.size() > 1 || !row.cells[i].contains(' ')))
                    digits += std::ranges::count_if(row.cells[i], [](char c) { return c >= '0' && c <= '9'; });
        }
        // A semicolon in the title alone must not turn the rows "1,5" into one column.
        const bool trailing = trimmed(start).ends_with(separator);
        const std::ptrdiff_t score = 2 * digits + (splits || trailing ? 1 : 0);
        if (score > bestScore && (separator != ' ' || score > bestScore + bestScore / 8 + 1))
            std::tie(best, bestScore) = std::pair(separator, score);
    }
    return best;
}

// The width that most rows with numbers have. The greater wins a tie, since titles and last rows are short.
std::size_t usualWidth(const Sample &sample)
{
    std::map<std::size_t, std::size_t> votes{{0, 0}};
    for (const SampledRow &row : sample)
        if (row.count(CellKind::Number) > 0)
            votes[row.cells.size()] += row.count(CellKind::Text) == 0 ? 3 : 1;
    return std::ranges::max_element(votes, {}, [](const auto &vote) { return std::array{vote.second, vote.first}; })
        ->first;
}

void findColumns(const Sample &sample, Dialect &dialect)
{
    for (std::size_t column = 0; column < dialect.width; ++column) {
        std::size_t numbers = 0;
        std::size_t texts = 0;
        for (const SampledRow &row : sample) {
            if (row.count(CellKind::Number) > 0
                && (row.cells.size() == dialect.width || row.count(CellKind::Text) == 0)) {
                numbers += row.kind(column) == CellKind::Number;
                texts += row.kind(column) == CellKind::Text && (numbers == 0 || !saysMissing(row.cells[column]));
            }
        }
        // Text among numbers is a mistake to report; a few numbers among text are labels too.
        if (numbers > 0 && numbers * 4 >= texts)
            dialect.columns.push_back(column);
        else if (texts > 0)
            dialect.labelColumns.push_back(column);
    }
}

// pandas writes ",0,1,2" over the columns of a plain matrix.
bool numbersItsColumns(const SampledRow &row)
{
    for (std::size_t i = 1; i < row.cells.size(); ++i)
        if (row.cells[i] != std::to_string(i - 1))
            return false;
    return row.cells.size() > 1 && row.cells[0].empty();
}

// "1O.5", "12%", "$5", "3.5.1": a number but for a character or two.
bool resemblesNumber(std::string_view cell)
{
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    const auto isStray = [&](char c) {
        return !isDigit(c) && !std::string_view("+-.,Oo ").contains(c) && (c & 0xC0) != 0x80;
    };
    const bool startsAsName = !cell.empty() && std::isalpha(static_cast<unsigned char>(cell[0]))
        && !std::string_view("OolI").contains(cell[0]);
    return std::ranges::any_of(cell, isDigit) && std::ranges::count_if(cell, isStray) <= 1 && !startsAsName;
}

// A row above the first good one may be a bad row of numbers, which must be reported and not passed over. Names such
// as 1h,2h resemble numbers too, so several of them count only below a header.
bool isSpoiltRow(const SampledRow &row, const Dialect &dialect, bool isBelowHeader)
{
    bool hasCell = false;
    for (const std::size_t column : dialect.columns) {
        if (row.kind(column) == CellKind::Empty)
            continue;
        hasCell = true;
        const std::string_view cell = row.cells[column];
        if (row.kind(column) == CellKind::Text && !saysMissing(cell)
            && !(resemblesNumber(cell) && (isBelowHeader || dialect.width == 1)))
            return false;
    }
    return row.cells.size() <= dialect.width && (hasCell || isBelowHeader) && !numbersItsColumns(row);
}

bool couldBeHeader(const SampledRow &row, const Dialect &dialect)
{
    return !row.isComment && row.cells.size() == dialect.width && !isSpoiltRow(row, dialect, false);
}

bool hasOnlyFractions(std::span<const SampledRow> rows, const Dialect &dialect)
{
    return std::ranges::all_of(rows, [&](const SampledRow &row) {
        return row.isComment || std::ranges::all_of(dialect.columns, [&](std::size_t column) {
                   return column >= row.cells.size() || row.cells[column].find_first_of(".,") != std::string_view::npos;
               });
    });
}

// Doses or sizes over the columns of a table with labelled rows: the corner is empty, or they alone are whole and rise.
bool mayHeadLabelledRows(std::span<const SampledRow> rows, const Dialect &dialect)
{
    if (rows.size() < 2 || !std::ranges::contains(dialect.labelColumns, 0U))
        return false;
    if (rows[0].kind(0) == CellKind::Empty)
        return rows[1].kind(0) != CellKind::Empty;
    std::optional<std::int64_t> latest;
    const auto rises = [&](std::size_t column) {
        const auto number = column < rows[0].cells.size() ? parseNumber(rows[0].cells[column]) : std::nullopt;
        const auto *whole = number ? std::get_if<std::int64_t>(&*number) : nullptr;
        return whole && std::exchange(latest, *whole) < *whole;
    };
    return dialect.columns.size() > 1 && std::ranges::all_of(dialect.columns, rises)
        && hasOnlyFractions(rows.subspan(1), dialect);
}

// pandas numbers the columns of a plain matrix, and a spreadsheet may head them with years.
bool mayNumberColumns(std::span<const SampledRow> rows, const Dialect &dialect)
{
    const std::vector<std::size_t> &columns = dialect.columns;
    const auto countsFrom = [&](const SampledRow &row, std::int64_t first) {
        return std::ranges::all_of(columns, [&](std::size_t column) {
            return column < row.cells.size() && row.cells[column] == std::to_string(first++);
        });
    };
    const auto number = rows.size() > 1 && rows[0].kind(columns[0]) == CellKind::Number
        ? parseNumber(rows[0].cells[columns[0]])
        : std::nullopt;
    const auto *first = number ? std::get_if<std::int64_t>(&*number) : nullptr;
    if (!first || *first < 0 || *first > 2100 || !countsFrom(rows[0], *first)
        || countsFrom(rows[1], *first + std::ssize(columns)))
        return false;
    if (*first >= 1900)
        return columns.size() > 1 && !countsFrom(rows[1], *first + 1);
    if (hasOnlyFractions(rows.subspan(1), dialect))
        return *first == 0 || (*first == 1 && columns.size() > 2);
    return *first == 0 && columns.size() > 2 && dialect.separator == ',' && !countsFrom(rows[1], 1);
}

bool comesBeforeTheNumbers(const SampledRow &row, const Dialect &dialect)
{
    const bool anyNumber =
        std::ranges::any_of(dialect.columns, [&](std::size_t column) { return row.kind(column) == CellKind::Number; });
    const bool labelledNote = row.kind(dialect.columns[0]) == CellKind::Text && row.cells.size() != dialect.width;
    return row.isComment || !anyNumber || labelledNote;
}

// "New York 1 2" above "Paris 3 4" is no title.
bool hasSplitLabel(const SampledRow &row, const Dialect &dialect)
{
    return !dialect.labelColumns.empty() && row.cells.size() > dialect.width
        && row.count(CellKind::Number) >= dialect.columns.size();
}

// "12.5ms", "<0.01", "$5"
bool startsAsNumber(std::string_view cell)
{
    return cell.find_first_of("0123456789") <= 1 && !cell.empty() && !std::isalpha(static_cast<unsigned char>(cell[0]));
}

// Of the rows from the header on, only names, units and rules are surely no data.
void warnOfRowsAbove(std::span<const SampledRow> rows, Dialect &dialect)
{
    const auto isUnitOrRule = [](std::string_view cell) {
        return cell.starts_with('(') || cell.starts_with('[')
            || cell.find_first_not_of("-=:+") == std::string_view::npos;
    };
    for (const SampledRow &row : rows) {
        const auto isNearlyNumber = [&](std::size_t column) {
            return column < row.cells.size() && row.kind(column) == CellKind::Text && startsAsNumber(row.cells[column]);
        };
        if (row.isComment)
            continue;
        const std::string_view shown = row.cells.back().substr(0, 40);
        if (&row != rows.data() && row.line == dialect.headerLine + 1 && !std::ranges::all_of(row.cells, isUnitOrRule))
            dialect.warnings.push_back(
                fmt::format("line {} ({}) holds no number, and was taken for a part of the header.", row.line, shown));
        else if (&row == rows.data() && std::ranges::all_of(dialect.columns, isNearlyNumber))
            dialect.warnings.push_back(
                fmt::format("line {} ({}) holds no plain number, and was taken for the header.", row.line, shown));
        dialect.headerLine = couldBeHeader(row, dialect) ? row.line : dialect.headerLine;
    }
}

void findHeader(const Sample &sample, Dialect &dialect)
{
    auto first =
        std::ranges::find_if_not(sample, [&](const SampledRow &row) { return comesBeforeTheNumbers(row, dialect); });
    if (first != sample.end() && first + 1 != sample.end() && first[1].kind(0) != CellKind::Empty
        && numbersItsColumns(*first))
        ++first;
    const auto header =
        std::ranges::find_if(sample.begin(), first, [&](const SampledRow &row) { return couldBeHeader(row, dialect); });
    for (auto row = first; row != sample.begin()
         && ((--row)->isComment || isSpoiltRow(*row, dialect, header < row) || hasSplitLabel(*row, dialect));)
        first = row->isComment ? first : row;
    dialect.firstLine = first == sample.end() ? sample.back().line : first->line;
    if (header < first)
        warnOfRowsAbove({header, first}, dialect);
    else if (mayNumberColumns({first, sample.end()}, dialect))
        dialect.doubtOfFirstRow = "counts up, as the header that pandas or a spreadsheet puts over columns does";
    else if (mayHeadLabelledRows({first, sample.end()}, dialect))
        dialect.doubtOfFirstRow = "is unlike the rows below it, as a header of numbers is";

    // A row of units may lie between the names and the numbers, so of two full rows the upper is the header.
    for (auto row = std::make_reverse_iterator(first); row != sample.rend(); ++row) {
        std::vector<std::string> names(row->cells.begin(), row->cells.end());
        if (row->isComment)
            names[0] = trimmed(std::string_view(names[0]).substr(1));
        if (row->isComment && names[0].empty() && names.size() > dialect.width)
            names.erase(names.begin());
        // R's write.table() quotes the rows' numbers, and gives their column no name.
        if (names.size() + 1 == dialect.width && row.base() == first && first != sample.end() && !row->isComment
            && first->cells[0] == "1" && *(first->cells[0].data() - 1) == '"')
            names.emplace(names.begin());
        const bool aboveUnits = dialect.width > 1 && row->line + 2 == dialect.firstLine
            && row->count(CellKind::Text) >= dialect.columns.size();
        if (names.size() == dialect.width && (dialect.header.empty() || aboveUnits))
            dialect.header = std::move(names);
    }
    // The unnamed first column of pandas and R numbers the rows.
    if (dialect.header.size() > 1 && dialect.header[0].empty() && dialect.columns.size() > 1 && dialect.columns[0] == 0)
        dialect.columns.erase(dialect.columns.begin());
}

Result<> findDecimalMark(std::string_view text, std::span<const Leaf> leaves, Dialect &dialect)
{
    if (dialect.separator == ',' ? !text.contains('"') : !text.contains(',') && dialect.separator != ';')
        return {};
    std::string_view doubtful;
    std::uint64_t doubtfulLine = 0;
    for (Rows rows(text, dialect.separator); rows.next();) {
        for (const std::size_t column : dialect.columns) {
            const std::string_view cell =
                column < rows.cells().size() && rows.line() >= dialect.firstLine && !rows.isComment()
                ? rows.cells()[column]
                : "";
            if (cell.find_first_of(",.") == std::string_view::npos)
                continue;
            const bool withPoint = parseCellNumber(cell, false).has_value();
            const bool withComma = parseCellNumber(cell, true).has_value();
            if (withPoint != withComma) {
                dialect.decimalComma = withComma;
                return {};
            }
            if (withPoint && doubtful.empty())
                std::tie(doubtful, doubtfulLine) = std::pair(cell, rows.line());
        }
    }
    // Every number that has a mark looks like 1,234 or 1.234.
    const bool whole =
        !leaves.empty() && std::ranges::none_of(leaves, [](const Leaf &leaf) { return isFloating(leaf.scalar); });
    const bool comma = doubtful.contains(',');
    if (doubtful.empty() || (dialect.separator != ';' && (!comma || whole)))
        return {};
    if (comma && dialect.separator == ';') {
        dialect.decimalComma = true;
        return {};
    }
    if (!comma && !whole) {
        dialect.warnings.push_back(
            fmt::format("the point in {} on line {} was read as a decimal point, not as marking thousands.", doubtful,
                        doubtfulLine));
        return {};
    }
    return fail("line {}: {} is ambiguous, since its {} could be a decimal mark or mark thousands. Save the numbers "
                "with a decimal point and no thousands marks.",
                doubtfulLine, doubtful, comma ? "comma" : "point");
}

} // namespace

Result<Dialect> detectDialect(std::string_view text, std::span<const Leaf> leaves, std::optional<char> separator)
{
    std::vector<Leaf> named;
    std::ranges::copy_if(leaves, std::back_inserter(named),
                         [](const Leaf &leaf) { return leaf.isPointer || !leaf.enumerators.empty(); });
    Dialect dialect{separator ? *separator : likeliestSeparator(text, named)};
    const Sample sample = sampleOf(text, dialect.separator, named);
    dialect.width = usualWidth(sample);
    findColumns(sample, dialect);
    if (dialect.columns.empty())
        return dialect;
    findHeader(sample, dialect);
    KP_TRY(findDecimalMark(text, leaves, dialect));
    return dialect;
}

} // namespace kernelpad
