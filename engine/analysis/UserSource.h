#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/source/Tokens.h"

#include <map>
#include <set>

// What only the source tells, since the compiler keeps it in neither the PTX nor its debug sections.
namespace kernelpad::analysis {

// Whether tokens may spell a NaN, by a name, by its bits or as a division by zero.
bool spellsNan(source::Tokens tokens);

// The tokens of the user's files, each read when it is first needed.
class SourceTokens {
public:
    struct File {
        std::string_view path;
        std::vector<source::Token> tokens; // none when its text is not known
        std::vector<int> lines; // of each token

        int lineOf(const source::Token &token) const { return lines[static_cast<std::size_t>(&token - tokens.data())]; }
        source::Tokens onLines(int first, int last) const;
    };

    explicit SourceTokens(const LaunchCapture &capture)
        : m_capture(capture)
    {
    }

    const LaunchCapture &capture() const { return m_capture; }
    const File &file(std::string_view path);
    source::Tokens statementAt(std::string_view path, int line); // the line, and the rest of its last statement

    bool isRestrictParameter(const SourceLocation &from, std::string_view name);
    bool maySpellNan(); // in any file
    bool mayMacroName(std::string_view name); // other than as one of its parameters
    // The lines that have a return, a goto or a macro that holds one. Nothing when the file's text is not known.
    std::optional<std::set<int>> returningLines(std::string_view path);

private:
    std::vector<const File *> allFiles();

    const LaunchCapture &m_capture;
    std::map<std::string, File, std::less<>> m_files;
    std::optional<bool> m_maySpellNan;
    std::optional<std::set<std::string_view>> m_restrictWords;
    std::optional<std::set<std::string_view>> m_namesInMacros;
};

} // namespace kernelpad::analysis
