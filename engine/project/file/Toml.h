#pragma once

#include "engine/base/Error.h"
#include "engine/data/Value.h"

namespace kernelpad {

// Where a key of the top level or of a section is written. A section's own heading has no key.
struct TomlEntry {
    std::string section;
    std::size_t index = 0; // among the [[sections]] of that name
    std::string key;
    int firstLine = 0;
    int lastLine = 0;
    int endColumn = 0;
};

struct TomlDocument {
    Value::Table root;
    std::vector<TomlEntry> entries;
};

// An error has a line and a column, but no file.
Result<TomlDocument> parseToml(std::string_view text);

std::string formatToml(const Value &value); // inline; an empty Value is ""
std::string formatTomlKey(std::string_view key);
std::string formatTomlText(std::string_view text); // over several lines, where the text has several

// `text` with the comments of `earlier`, and with its way of writing every value that has not changed.
std::string keepingCommentsOf(std::string_view earlier, const std::string &text);

} // namespace kernelpad
