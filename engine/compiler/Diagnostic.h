#pragma once

#include "engine/base/Error.h"

#include <vector>

namespace kernelpad {

enum class Severity : std::uint8_t { Error, Warning, Note };

// Replaces `length` bytes at a place. Columns count bytes of UTF-8.
struct TextEdit {
    SourceLocation at;
    int length = 0;
    std::string replacement;
};

struct Fix {
    std::string title; // "Add __device__"
    std::vector<TextEdit> edits;
};

struct DiagnosticNote {
    SourceLocation location;
    std::string message;
};

struct Diagnostic {
    Severity severity = Severity::Error;
    SourceLocation location;
    std::string message;
    int number = 0; // the compiler's number for a warning
    std::vector<DiagnosticNote> notes; // candidates and instantiation chains
    std::string explanation; // in plain words; empty for a message that we do not know
    std::vector<Fix> fixes;
};

} // namespace kernelpad
