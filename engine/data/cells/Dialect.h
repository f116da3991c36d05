#pragma once

#include "engine/data/Number.h"

namespace kernelpad {

// Splits text into rows of cells, without their quotes and surrounding space. A space as the separator stands for
// any run of spaces and tabs. Blank rows are passed over, and so are blank cells at the end of a row.
class Rows {
public:
    Rows(std::string_view text, char separator);

    bool next();
    std::span<const std::string_view> cells() const { return m_cells; }
    bool isComment() const;
    std::uint64_t line() const { return m_line; }
    // Of the blank rows just before this one: the first line, and the first that is written out as "" or ,, . Else 0.
    std::uint64_t blankLine() const { return m_blankLine; }
    std::uint64_t emptyCellsLine() const { return m_emptyCellsLine; }

private:
    std::string_view takeCell();
    std::optional<std::string_view> takeQuotedCell();
    bool endsCell(std::size_t at) const;
    void skipSpace();

    std::string_view m_rest;
    char m_separator;
    std::vector<std::string_view> m_cells;
    std::uint64_t m_line = 0;
    std::uint64_t m_blankLine = 0;
    std::uint64_t m_emptyCellsLine = 0;
    std::uint64_t m_nextLine = 1;
};

// A number as people write them: "1,234.5" or, with a decimal comma, "1.234,5" and "1 234,5".
std::optional<Number> parseCellNumber(std::string_view cell, bool decimalComma, bool single = false);

// "NA", "null", "-": how tables say that a number is missing.
bool saysMissing(std::string_view cell);

// How one table is written.
struct Dialect {
    char separator = ',';
    bool decimalComma = false;
    std::uint64_t firstLine = 1; // of the numbers
    std::string_view doubtOfFirstRow; // why the first row of numbers may name the columns, as 0,1,2 or 2024,2025 may
    std::uint64_t headerLine = 0; // of the last row of words above the numbers, if it is as wide as they are
    std::vector<std::string> header; // by column; empty when there is none
    std::size_t width = 0; // of a usual row
    std::vector<std::size_t> columns; // those that hold numbers, leaving out labels and empty ones
    std::vector<std::size_t> labelColumns;
    std::vector<std::string> warnings;
};

// `leaves` are those of the wanted element, if it is known: its enumerators count as numbers, and whether it is
// whole settles what "1,234" means. Without a separator, the likeliest is taken.
Result<Dialect> detectDialect(std::string_view text, std::span<const Leaf> leaves, std::optional<char> separator = {});

} // namespace kernelpad
