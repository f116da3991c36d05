#pragma once

#include "engine/data/cells/Rows.h"

namespace kernelpad {

// How one table is written.
struct Dialect {
    char separator = ',';
    bool decimalComma = false;
    std::uint64_t firstLine = 1; // of the numbers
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
