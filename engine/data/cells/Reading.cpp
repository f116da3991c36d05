#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Cells.h"
#include "engine/data/Layout.h"
#include "engine/data/cells/Dialect.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/ranges.h>
#include <map>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace kernelpad {
namespace {

bool namesTotal(std::string_view label)
{
    constexpr std::array words{"total",
                               "totals",
                               "subtotal",
                               "grand",
                               "sum",
                               "summe",
                               "gesamt",
                               "totale",
                               "totaal",
                               "somme",
                               "suma",
                               "mean",
                               "average",
                               "avg",
                               "mittelwert",
                               "all",
                               "insgesamt",
                               "overall",
                               "moyenne",
                               "promedio",
                               "median",
                               "std",
                               "stdev",
                               "stddev",
                               "variance",
                               "\u03A3",
                               "\u2211",
                               "\u5408\u8BA1",
                               "\u603B\u8BA1",
                               "\u5408\u8A08",
                               "\u0418\u0442\u043E\u0433\u043E"};
    return std::ranges::contains(words, lowercase(label.substr(0, label.find_first_of(" :("))));
}

// A float is enough for a number when it gives back every digit that was written.
bool needsDouble(double value)
{
    const auto single = static_cast<float>(value);
    if (single == value || std::isnan(value))
        return false;
    std::array<char, 32> written{};
    const char *end = std::to_chars(written.begin(), written.end(), std::abs(value), std::chars_format::scientific).ptr;
    const std::string_view text(written.data(), end);
    return text
        != fmt::format("{:.{}e}", std::abs(static_cast<double>(single)),
                       std::max<int>(static_cast<int>(text.find('e')) - 2, 0));
}

// "Pos X", "pos.x" and "pos_x (m)" are one name, and so are "id[0]" and "id0".
std::string columnKey(std::string_view name)
{
    std::string key = lowercase(name.substr(0, std::min(name.find(" ["), name.find('('))));
    std::erase_if(key, [](char character) { return character == '_' || !isIdentifierCharacter(character); });
    return key;
}

// What to do with a row that may or may not be data. The buffer's shape settles it, where there is one.
enum class DoubtfulRows : std::uint8_t { Refuse, LeaveOut, Keep };

// Reads the numbers of one table into elements of one type.
class TableReader {
public:
    TableReader(std::string_view text, Dialect dialect, const Type &type, std::span<const Leaf> leaves,
                DoubtfulRows doubtful)
        : m_text(text)
        , m_doubtful(doubtful)
        , m_dialect(std::move(dialect))
        , m_type(type)
        , m_leaves(leaves)
    {
    }

    Result<LoadedArray> read(const std::optional<Shape> &shape, const Job &job)
    {
        KP_TRY(matchHeader());
        KP_TRY(readRows(shape, job));
        const Shape found = foundShape();
        if (m_numbers % m_leaves.size() != 0
            || (shape && m_numbers != saturatingProduct(elementCount(*shape), m_leaves.size())))
            return wrongCount(shape);
        LoadedArray loaded{{m_type, shape.value_or(found), SharedBytes::from(std::move(m_bytes))},
                           std::move(m_dialect.warnings)};
        if (shape && shape->size() == 2 && found.size() == 2 && found != *shape && std::ranges::min(*shape) > 1)
            loaded.warnings.push_back(
                fmt::format("it is {} and the buffer is {}. Its values were taken in order, not transposed.",
                            formatShape(found), formatShape(*shape)));
        if (!shape && startsWithItsSize())
            loaded.warnings.push_back(fmt::format(
                "line {} may state the size of what follows, and was read as data. If it is none, delete it.",
                m_dialect.firstLine));
        if (!m_byName && !m_dialect.labelColumns.empty())
            loaded.warnings.push_back(
                fmt::format("{} holds text and was left out.", describeColumn(m_dialect.labelColumns[0])));
        return loaded;
    }

private:
    std::string describeColumn(std::size_t column) const
    {
        const bool named = column < m_dialect.header.size() && !m_dialect.header[column].empty();
        return fmt::format("column {}{}", column + 1,
                           named ? fmt::format(" ({})", m_dialect.header[column].substr(0, 40)) : "");
    }

    // Programs often write "1000" or "1000 2" above that many rows.
    bool startsWithItsSize() const
    {
        Rows rows(m_text, m_dialect.separator);
        while (rows.next() && rows.line() < m_dialect.firstLine) {}
        const std::span<const std::string_view> cells = rows.cells();
        return m_rows > 3 && m_dialect.headerLine == 0 && !cells.empty() && cells[0] == std::to_string(m_rows - 1)
            && (m_dialect.width == 1 || (m_dialect.width == 2 && cells.back() == "2"));
    }

    Result<> matchHeader()
    {
        if (m_type.kind == TypeKind::Scalar || m_dialect.header.empty())
            return {};
        std::multimap<std::string, std::size_t> named;
        for (std::size_t column = 0; column < m_dialect.header.size(); ++column)
            named.emplace(columnKey(m_dialect.header[column]), column);
        std::vector<std::size_t> columns;
        const Leaf *missing = nullptr;
        for (const Leaf &leaf : m_leaves) {
            auto [first, last] = named.equal_range(columnKey(leaf.path));
            const auto exact = std::find_if(
                first, last, [&](const auto &entry) { return m_dialect.header[entry.second] == leaf.path; });
            if (exact == last && std::distance(first, last) > 1)
                return fail("{} and {} could both be the field {}.", describeColumn(first->second),
                            describeColumn(std::next(first)->second), leaf.path);
            if (first != last)
                columns.push_back((exact != last ? exact : first)->second);
            else if (!missing)
                missing = &leaf;
        }
        if (missing && !columns.empty())
            return fail("its header has no column for the field {} of {}. It has {}.", missing->path, m_type.name,
                        fmt::join(m_dialect.header, ", "));
        if (missing && m_type.kind == TypeKind::Struct)
            m_dialect.warnings.push_back(
                fmt::format("its header names no field of {}, so the columns were taken in order.", m_type.name));
        m_byName = !missing;
        if (m_byName)
            m_dialect.columns = std::move(columns);
        return {};
    }

    // True for a row that is left out.
    Result<bool> settle(std::uint64_t line, std::string_view doubt)
    {
        if (m_doubtful == DoubtfulRows::Refuse)
            return fail("line {} {}. If it is no data, delete it; either way, the buffer's type and shape settle it.",
                        line, doubt);
        if (m_doubtful == DoubtfulRows::LeaveOut && m_leftOut++ < 5)
            m_dialect.warnings.push_back(fmt::format("line {} {}, and was left out.", line, doubt));
        return m_doubtful == DoubtfulRows::LeaveOut;
    }

    // In a table of one column, a blank line is how a spreadsheet saves an empty cell.
    Result<> checkGapBefore(const Rows &rows, bool isDoubleSpaced)
    {
        const bool isInside = m_rows > 0 || (m_dialect.headerLine > 0 && rows.emptyCellsLine() > m_dialect.headerLine);
        const std::uint64_t blank = m_dialect.width == 1 && m_rows > 0 && !isDoubleSpaced ? rows.blankLine() : 0;
        const std::uint64_t line = rows.emptyCellsLine() > 0 ? rows.emptyCellsLine() : blank;
        if (line > 0 && isInside
            && !KP_TRY(settle(line, "is empty, so its numbers may be missing (write nan for those)")))
            return fail("line {}: the cell is empty. Write 0 or nan in it.", line);
        return {};
    }

    // A comment that may be a row: its label starts with #, or a spreadsheet shows a number that does not fit as ####.
    bool mayBeRow(const Rows &comment) const
    {
        const std::span<const std::string_view> cells = comment.cells();
        if (cells.size() != m_dialect.width || cells[0].size() < 2 || cells[0][1] == ' ')
            return false;
        const bool isHashes = cells[0].find_first_not_of('#') == std::string_view::npos;
        if (cells.size() == 1)
            return isHashes && m_rows > 0;
        return (isHashes || std::ranges::contains(m_dialect.labelColumns, 0U))
            && parseCellNumber(cells[m_dialect.columns.back()], m_dialect.decimalComma);
    }

    Result<bool> isLeftOut(const Rows &rows)
    {
        const std::span<const std::string_view> cells = rows.cells();
        if (rows.isComment())
            return mayBeRow(rows) ? settle(rows.line(), "starts with #, as a comment does") : true;
        if (rows.line() == m_dialect.firstLine && !m_dialect.doubtOfFirstRow.empty())
            return settle(rows.line(), m_dialect.doubtOfFirstRow);
        for (std::size_t column = 0; column < cells.size(); ++column)
            if ((column < m_dialect.columns.front() || std::ranges::binary_search(m_dialect.labelColumns, column))
                && namesTotal(cells[column]))
                return settle(
                    rows.line(),
                    fmt::format("is labelled \"{}\", as a summary of other rows is", cells[column].substr(0, 40)));
        return false;
    }

    void addToSums(std::size_t column, double value, std::size_t &matches)
    {
        m_sums.resize(std::max(m_sums.size(), column + 1));
        matches += value != 0 && std::abs(value - m_sums[column]) <= 1e-6 * std::abs(value);
        m_sums[column] += value;
    }

    Result<> readRows(const std::optional<Shape> &shape, const Job &job)
    {
        // Lines of a list of numbers may be of any length; rows of a matrix or of records may not.
        const bool list = m_type.kind == TypeKind::Scalar && m_dialect.header.empty()
            && m_dialect.columns.size() == m_dialect.width && shape && shape->size() == 1;
        const bool isDoubleSpaced = m_dialect.width == 1 && hasBlankAfterEachRow();
        Rows rows(m_text, m_dialect.separator);
        while (!m_dialect.columns.empty() && rows.next()) {
            if (rows.line() < m_dialect.firstLine && (!rows.isComment() || rows.line() < m_dialect.headerLine))
                continue;
            if (!rows.isComment())
                KP_TRY(checkGapBefore(rows, isDoubleSpaced));
            if (KP_TRY(isLeftOut(rows)))
                continue;
            std::size_t summedColumns = 0;
            if (++m_rows % 65536 == 0) {
                KP_TRY(job.checkStop());
                job.report({"Reading a table",
                            static_cast<double>(rows.cells().back().data() - m_text.data())
                                / static_cast<double>(m_text.size())});
            }
            const std::span<const std::string_view> cells = rows.cells();
            if (cells.size() > m_dialect.width && !list && !m_byName)
                return fail("line {} has {}, and the others have {}.", rows.line(), counted(cells.size(), "cell"),
                            m_dialect.width);
            m_ragged = m_ragged || cells.size() != m_dialect.width;
            for (std::size_t i = 0; i < (list ? cells.size() : m_dialect.columns.size()); ++i) {
                const std::size_t column = list ? i : m_dialect.columns[i];
                if (Result<> stored = store(column < cells.size() ? cells[column] : ""); !stored)
                    return within(fmt::format("line {}, {}", rows.line(), describeColumn(column)), std::move(stored));
                addToSums(i, m_latest, summedColumns);
            }
            const bool isUnlabelled = m_dialect.labelColumns.empty() || m_dialect.labelColumns[0] >= cells.size()
                || cells[m_dialect.labelColumns[0]].empty();
            const bool isBeyondChance = isUnlabelled ? m_dialect.headerLine > 0 : m_rows > 3 || summedColumns > 1;
            m_sumsLine =
                m_rows > 2 && summedColumns == m_sums.size() && isBeyondChance && m_dialect.width > 1 ? rows.line() : 0;
        }
        if (m_dialect.width == 1 && rows.emptyCellsLine() > 0)
            KP_TRY(checkGapBefore(rows, true));
        if (m_sumsLine > 0)
            m_dialect.warnings.push_back(
                fmt::format("line {} holds the sums of the rows above it, and was read as data.", m_sumsLine));
        return {};
    }

    bool hasBlankAfterEachRow() const
    {
        std::uint64_t gaps = 0;
        for (Rows rows(m_text, m_dialect.separator); rows.next(); gaps += rows.line() > m_dialect.firstLine)
            if (rows.line() > m_dialect.firstLine && rows.blankLine() == 0)
                return false;
        return gaps > 1;
    }

    Result<> store(std::string_view cell)
    {
        if (m_nextLeaf == 0)
            m_bytes.resize(m_bytes.size() + m_type.size);
        const Leaf &leaf = m_leaves[m_nextLeaf];
        m_nextLeaf = m_nextLeaf + 1 == m_leaves.size() ? 0 : m_nextLeaf + 1;
        ++m_numbers;
        std::optional<Number> number = parseCellNumber(cell, m_dialect.decimalComma, leaf.scalar == Scalar::F32);
        for (const Enumerator &enumerator : leaf.enumerators)
            if (enumerator.name == cell)
                number = enumerator.value;
        if (leaf.isPointer && cell == "nullptr")
            return {};
        m_latest = number ? toDouble(*number) : 0;
        if (number)
            return writeLeafChecked(leaf, *number, m_bytes.data() + m_bytes.size() - m_type.size);
        if (cell.empty())
            return fail("the cell is empty. Write 0 or nan in it.");
        const bool otherMark = parseCellNumber(cell, !m_dialect.decimalComma).has_value();
        return fail("\"{}\" is not a number{}.", cell.substr(0, 40),
                    !otherMark                   ? ""
                        : m_dialect.decimalComma ? " in a table that uses decimal commas"
                                                 : " in a table that uses decimal points");
    }

    Shape foundShape() const
    {
        const std::uint64_t count = m_numbers / m_leaves.size();
        const bool matrix = m_rows > 1 && count > m_rows && count % m_rows == 0
            && (!m_ragged || m_numbers == m_rows * m_dialect.columns.size());
        return matrix ? Shape{m_rows, count / m_rows} : Shape{count};
    }

    std::unexpected<Error> wrongCount(const std::optional<Shape> &shape) const
    {
        const std::string have = m_numbers == 0
            ? "it has no numbers"
            : fmt::format("it has {} in {} from line {}", counted(m_numbers, "number"), counted(m_rows, "row"),
                          m_dialect.firstLine);
        if (!shape)
            return fail("{}, and each {} needs {}.", have, m_type.name, m_leaves.size());
        return fail("{}, and {} of {} needs {}.", have, formatShape(*shape), m_type.name,
                    grouped(saturatingProduct(elementCount(*shape), m_leaves.size())));
    }

    std::string_view m_text;
    DoubtfulRows m_doubtful;
    Dialect m_dialect;
    const Type &m_type;
    std::span<const Leaf> m_leaves;
    std::vector<std::byte> m_bytes;
    std::uint64_t m_numbers = 0;
    std::uint64_t m_rows = 0;
    std::size_t m_nextLeaf = 0;
    bool m_byName = false;
    bool m_ragged = false;
    double m_latest = 0; // number
    std::vector<double> m_sums; // of each column
    std::uint64_t m_sumsLine = 0; // the latest row, if it holds the sums of those above
    std::uint64_t m_leftOut = 0; // rows
};

// "1,5" on every line is two columns or one, and only the buffer's size or a line without a comma can tell.
bool mayBeOneColumnOfDecimals(const Dialect &dialect)
{
    return dialect.separator == ',' && dialect.width <= 2 && dialect.header.size() < 2;
}

Result<LoadedArray> readInDialect(std::string_view text, const Dialect &dialect, const Type &type,
                                  std::span<const Leaf> leaves, const std::optional<Shape> &shape, const Job &job)
{
    const auto read = [&](DoubtfulRows doubtful) {
        return TableReader(text, dialect, type, leaves, doubtful).read(shape, job);
    };
    Result<LoadedArray> loaded = read(shape ? DoubtfulRows::LeaveOut : DoubtfulRows::Refuse);
    if (loaded || !shape || loaded.error().kind != ErrorKind::Input)
        return loaded;
    return read(DoubtfulRows::Keep);
}

// What says that rows like "1,5" are one column, when no shape does: a fraction's leading zero, or a lone heading.
enum class CommaEvidence : std::uint8_t { None, Heading, LeadingZero };

CommaEvidence evidenceOfDecimals(std::string_view text, const Dialect &twoColumns, const Dialect &oneColumn)
{
    for (Rows rows(text, ','); rows.next();)
        if (const std::string_view second = rows.cells().back(); rows.line() >= twoColumns.firstLine
            && rows.cells().size() == 2 && second.size() > 1 && second.starts_with('0'))
            return CommaEvidence::LeadingZero;
    return oneColumn.headerLine > 0 && oneColumn.headerLine + 1 == oneColumn.firstLine ? CommaEvidence::Heading
                                                                                       : CommaEvidence::None;
}

// Without a type, `type` is only a guess.
Result<LoadedArray> readTable(std::string_view text, std::optional<char> separator, const Type &type, bool isGuess,
                              const std::optional<Shape> &shape, const Job &job)
{
    const std::vector<Leaf> leaves = leavesOf(withoutOverlaps(type));
    if (leaves.empty())
        return fail("{} has no fields to read.", type.name);
    const Dialect dialect = KP_TRY(detectDialect(text, leaves, separator));
    Result<LoadedArray> loaded = readInDialect(text, dialect, type, leaves, shape, job);
    const bool isSettled = loaded
        ? shape || type.kind != TypeKind::Scalar || !(isGuess || isFloating(type.scalar)) || dialect.width < 2
        : loaded.error().kind != ErrorKind::Input;
    if (isSettled || separator || !mayBeOneColumnOfDecimals(dialect))
        return loaded;
    const Result<Dialect> single = detectDialect(text, leaves, ';');
    if (!single || !single->decimalComma || single->width != 1 || single->firstLine > dialect.firstLine)
        return loaded;
    Result<LoadedArray> decimals = readInDialect(text, *single, type, leaves, shape, job);
    if (loaded) {
        const Type real = scalarType(Scalar::F64);
        const bool couldBeDecimals = decimals || readInDialect(text, *single, real, leavesOf(real), shape, job);
        const CommaEvidence evidence =
            couldBeDecimals ? evidenceOfDecimals(text, dialect, *single) : CommaEvidence::None;
        if (evidence == CommaEvidence::Heading)
            return fail("line {} has one heading, over what may be two columns or one with decimal commas. The "
                        "buffer's type and shape settle it.",
                        single->headerLine);
        if (evidence == CommaEvidence::None)
            return loaded;
    } else if (!decimals) {
        return loaded;
    }
    if (decimals)
        decimals->warnings.emplace_back("it was read as one column of numbers with decimal commas, which alone fits.");
    return decimals;
}

} // namespace

Result<LoadedArray> parseCells(std::string_view text, const std::optional<Type> &type,
                               const std::optional<Shape> &shape, const Job &job)
try {
    // Excel's "Unicode Text" is UTF-16.
    std::string decoded;
    UErrorCode status = U_ZERO_ERROR;
    if (const auto size = static_cast<std::int32_t>(text.size()); std::cmp_equal(size, text.size()))
        if (const char *encoding = ucnv_detectUnicodeSignature(text.data(), size, nullptr, &status))
            text = icu::UnicodeString(text.data(), size, encoding).toUTF8String(decoded);
    text = withoutByteOrderMark(text);
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
        return fail("it is not UTF-8 text: byte {} is zero.", zero);
    text.remove_suffix(text.ends_with('\x1A'));
    std::optional<char> separator;
    if (text.size() > 5 && lowercase(text.substr(0, 4)) == "sep=")
        separator = text[4];

    if (type)
        return readTable(text, separator, *type, false, shape, job);
    for (const Scalar whole : {Scalar::I32, Scalar::I64})
        if (auto loaded = readTable(text, separator, scalarType(whole), true, shape, job))
            return loaded;
    LoadedArray doubles = KP_TRY(readTable(text, separator, scalarType(Scalar::F64), true, shape, job));
    for (std::uint64_t index = 0; index < doubles.array.count(); ++index)
        if (needsDouble(toDouble(readScalar(Scalar::F64, doubles.array.element(index)))))
            return doubles;
    return readTable(text, separator, scalarType(Scalar::F32), true, shape, job);
} catch (const std::bad_alloc &) {
    return fail(ErrorKind::OutOfMemory, "it needs more memory than is free.");
}

} // namespace kernelpad
