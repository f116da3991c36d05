#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/source/Tokens.h"

#include <functional>
#include <map>
#include <set>

// What only the source tells, since the compiler keeps it in neither the PTX nor its debug sections.
namespace kernelpad::analysis {

// The text of one of the user's files; null when it is not known.
const std::string *textOfFile(const LaunchCapture &capture, std::string_view file);
// Until `visit` gives false.
void forEachToken(std::string_view text, const std::function<bool(const source::Token &, int line)> &visit);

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

private:
    std::vector<const File *> allFiles();

    const LaunchCapture &m_capture;
    std::map<std::string, File, std::less<>> m_files;
    std::optional<bool> m_maySpellNan;
    std::optional<std::set<std::string_view>> m_restrictWords;
    std::optional<std::set<std::string_view>> m_namesInMacros;
};

// The lines of one of the user's files that have a return, a goto or a macro that holds one. Nothing when the file's
// text is not known.
std::optional<std::set<int>> returningLines(const LaunchCapture &capture, std::string_view file);

} // namespace kernelpad::analysis
