#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Cells.h"
#include "engine/data/Layout.h"
#include "engine/data/cells/Dialect.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <iconv.h>
#include <map>

namespace kernelpad {
namespace {

// Excel's "Unicode Text".
Result<std::string> fromUtf16(std::string_view text)
{
    const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
    std::string result(text.size() * 2, '\0');
    char *from = const_cast<char *>(text.data());
    char *to = result.data();
    std::size_t unread = text.size();
    std::size_t room = result.size();
    if (iconv(converter.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1))
        return fail("it is not valid UTF-16 at byte {}.", text.size() - unread);
    result.resize(result.size() - room);
    return result;
}

// "Pos X", "pos.x" and "pos_x (m)" are one name, and so are "id[0]" and "id0".
std::string columnKey(std::string_view name)
{
    std::string key = lowercase(name.substr(0, std::min(name.find(" ["), name.find('('))));
    std::erase_if(key, [](char character) { return character == '_' || !isIdentifierCharacter(character); });
    return key;
}

// Reads the numbers of one table into elements of one type.
class TableReader {
public:
    TableReader(std::string_view text, Dialect dialect, const Type &type, std::span<const Leaf> leaves)
        : m_text(text)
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

    Result<> readRows(const std::optional<Shape> &shape, const Job &job)
    {
        // Lines of a list of numbers may be of any length; rows of a matrix or of records may not.
        const bool list = m_type.kind == TypeKind::Scalar && m_dialect.header.empty()
            && m_dialect.columns.size() == m_dialect.width && shape && shape->size() == 1;
        for (Rows rows(m_text, m_dialect.separator); !m_dialect.columns.empty() && rows.next();) {
            if (rows.line() < m_dialect.firstLine || rows.isComment())
                continue;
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
            }
        }
        return {};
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
        if (number)
            return writeScalarChecked(leaf.scalar, *number,
                                      m_bytes.data() + m_bytes.size() - m_type.size + leaf.offset);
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
    Dialect m_dialect;
    const Type &m_type;
    std::span<const Leaf> m_leaves;
    std::vector<std::byte> m_bytes;
    std::uint64_t m_numbers = 0;
    std::uint64_t m_rows = 0;
    std::size_t m_nextLeaf = 0;
    bool m_byName = false;
    bool m_ragged = false;
};

// "1,5" on every line is two columns or one, and only the buffer's size or a line without a comma can tell.
bool mayBeOneColumnOfDecimals(const Dialect &dialect)
{
    return dialect.separator == ',' && dialect.width <= 2 && dialect.header.size() < 2;
}

Result<LoadedArray> readTable(std::string_view text, std::optional<char> separator, const Type &type,
                              const std::optional<Shape> &shape, const Job &job)
{
    const std::vector<Leaf> leaves = leavesOf(withoutOverlaps(type));
    if (leaves.empty())
        return fail("{} has no fields to read.", type.name);
    const Dialect dialect = KP_TRY(detectDialect(text, leaves, separator));
    Result<LoadedArray> loaded = TableReader(text, dialect, type, leaves).read(shape, job);
    if (loaded || separator || !mayBeOneColumnOfDecimals(dialect) || loaded.error().kind != ErrorKind::Input)
        return loaded;
    const Result<Dialect> single = detectDialect(text, leaves, ';');
    Result<LoadedArray> decimals =
        single && single->decimalComma ? TableReader(text, *single, type, leaves).read(shape, job) : loaded;
    if (!decimals)
        return loaded;
    decimals->warnings.emplace_back("it was read as one column of numbers with decimal commas, which alone fits.");
    return decimals;
}

} // namespace

Result<LoadedArray> parseCells(std::string_view text, const std::optional<Type> &type,
                               const std::optional<Shape> &shape, const Job &job)
try {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        return parseCells(KP_TRY(fromUtf16(text)), type, shape, job);
    text = withoutByteOrderMark(text);
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
        return fail("it is not UTF-8 text: byte {} is zero.", zero);
    text.remove_suffix(text.ends_with('\x1A'));
    std::optional<char> separator;
    if (text.size() > 5 && lowercase(text.substr(0, 4)) == "sep=")
        separator = text[4];

    if (type)
        return readTable(text, separator, *type, shape, job);
    for (const Scalar whole : {Scalar::I32, Scalar::I64})
        if (auto loaded = readTable(text, separator, scalarType(whole), shape, job))
            return loaded;
    return readTable(text, separator, scalarType(Scalar::F32), shape, job);
} catch (const std::bad_alloc &) {
    return fail(ErrorKind::OutOfMemory, "it needs more memory than is free.");
}

} // namespace kernelpad
