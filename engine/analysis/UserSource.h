#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/source/Preprocessor.h"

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
        source::Tokens statementAt(int line) const; // the line, and the rest of its last statement
    };

    explicit SourceTokens(const LaunchCapture &capture)
        : m_capture(capture)
    {
    }

    const LaunchCapture &capture() const { return m_capture; }
    const File &file(std::string_view path);
    const File &
    expanded(std::string_view path); // as the compiler sees it; a macro's tokens are on the line of its call

    bool isRestrictParameter(const SourceLocation &from, std::string_view name);
    bool hasSubscriptingMacro(source::Tokens tokens);
    bool maySpellNan(); // in any file
    // The lines that have a return, a goto or a macro that holds one. Nothing when the file's text is not known.
    std::optional<std::set<int>> returningLines(std::string_view path);

private:
    std::vector<const File *> allFiles();

    const LaunchCapture &m_capture;
    std::map<std::string, File, std::less<>> m_files;
    std::optional<source::Preprocessed> m_preprocessed;
    std::map<std::string, File, std::less<>> m_expandedFiles;
    std::optional<bool> m_maySpellNan;
    std::optional<std::set<std::string_view>> m_restrictWords;
    std::optional<std::set<std::string_view>> m_subscriptingMacros;
};

} // namespace kernelpad::analysis
