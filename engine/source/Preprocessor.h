#pragma once

#include "engine/source/Source.h"
#include "engine/source/Tokens.h"

#include <deque>
#include <set>

namespace kernelpad::source {

struct SourceFile {
    std::string path; // the main source's as given; a header's is absolute
    std::string text;
    std::vector<TextRange> directives; // also in branches not taken; no #pragma but pack and those for macros

    SourceLocation locate(std::uint64_t offset) const;
    // Nothing for a line that the file does not have.
    std::optional<std::size_t> offsetOf(int line, int column) const;
};

struct Include {
    std::string name; // between the quotes or angle brackets
    std::uint32_t file = 0; // in which it stands
    TextRange directive;
    TextRange quotedName;
    std::optional<std::uint32_t> userFile; // what it names, when that is a file of the user's
    bool followsLibrarySetting = false; // after a #define that may configure a library, such as NDEBUG
    bool isRefused = false; // it leads to a file that is not among the readable ones
};

// One #if with its #elif and #else parts.
struct Conditional {
    std::uint32_t file = 0;
    std::uint32_t number = 0; // among the file's conditionals
    std::vector<TextRange> branches; // each from the end of its directive to the start of the next
    std::optional<std::size_t> taken;
};

// The branch that the compiler took, by a conditional's file and number.
using BranchChoices = std::map<std::pair<std::string, std::uint32_t>, std::size_t>;

// A macro of the host's compiler or C library.
struct StandardMacro {
    std::string_view definition; // what follows #define
    std::vector<std::string_view> headers; // that define it; none for one that every source sees
};

struct Definition {
    std::string_view name;
    std::vector<Token> body;
    std::uint32_t file = 0;
    TextRange directive;
};

// A source and the user's own headers, as NVRTC will see them. The toolkit's and the system's headers are not
// read. Tokens point into it, so it must be moved and never copied.
struct Preprocessed {
    std::deque<SourceFile> files; // the main source first
    std::vector<Token> tokens; // of the branches taken, with macros expanded
    std::vector<Include> includes;
    std::vector<std::uint32_t> preIncluded; // the files that -include names, in order
    std::vector<std::string> missingPreIncludes; // its other names
    std::vector<Conditional> conditionals; // those that were evaluated exactly once
    std::set<std::string> testedMacros; // standard ones on which a condition depends
    std::vector<Definition> definitions; // of macros without parameters
    std::vector<Token> notebookLines; // "%%writefile k.cu"
    std::set<std::string> absentFiles; // where a header was looked for in vain
    bool complete = true; // false when it was too large or too deeply nested to follow
    std::deque<std::string> madeText;

    SourceLocation locate(const Token &token) const { return files[token.file].locate(token.begin); }
};

struct PreprocessorSettings {
    std::vector<std::string> defines; // "TILE=16"
    std::vector<std::string> includeFolders;
    std::set<std::string, std::less<>> unexpanded; // macros that stay names, except in #if
    std::vector<std::string> preIncludes;
    std::span<const StandardMacro> standardMacros; // only conditions see them
    std::optional<std::set<std::string>> readableFiles; // with links resolved; by default, all
    std::vector<std::string> toolkitFolders; // only to keep to `readableFiles`
    BranchChoices choices; // in place of evaluating those conditions
    bool takesEveryBranch = false; // to find the headers of all branches; gives no tokens
};

// Never fails: mistakes are left for NVRTC to report.
Preprocessed preprocess(const Source &source, const PreprocessorSettings &settings);

// A toolkit's or the system's folder holds nobody's own headers, even when an -I names it.
bool isSystemFolder(const std::filesystem::path &folder);

// An unsaved text if there is one, or else the file's. As in a SourceFile, a lone carriage return becomes a line feed.
std::optional<std::string> readHeader(const Source &source, const std::string &path);

} // namespace kernelpad::source
