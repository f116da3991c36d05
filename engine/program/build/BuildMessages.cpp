#include "engine/program/build/BuildMessages.h"

#include "engine/base/Text.h"
#include "engine/compiler/Flags.h"
#include "engine/compiler/Names.h"
#include "engine/compiler/messages/Explanations.h"
#include "engine/compiler/messages/Log.h"
#include "engine/program/build/HostAdvice.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace kernelpad::program {
namespace {

using source::matchesPattern;
using Parts = std::vector<std::string>;

// "file:12:5: error: text", as g++ prints it.
std::optional<Diagnostic> hostCompilerMessage(std::string_view line)
{
    constexpr std::pair<std::string_view, Severity> labels[]{
        {": fatal error: ", Severity::Error}, {": error: ", Severity::Error}, {": warning: ", Severity::Warning}};
    for (const auto &[label, severity] : labels) {
        const std::size_t at = line.find(label);
        Parts place;
        if (at == std::string_view::npos || !matchesPattern("*:*", line.substr(0, at), &place) || line[at - 1] == ')')
            continue;
        Diagnostic diagnostic{severity, {place[0]}, std::string(line.substr(at + label.size()))};
        std::sscanf(place[1].c_str(), "%d:%d", &diagnostic.location.line, &diagnostic.location.column);
        if (Parts name; matchesPattern("*: No such file or directory", diagnostic.message, &name)
            || matchesPattern("*: Permission denied", diagnostic.message, &name))
            diagnostic.message = fmt::format("cannot open source file \"{}\"", name[0]);
        else if (matchesPattern("extended character * is not valid*", diagnostic.message))
            diagnostic.message = "unrecognized token";
        return diagnostic;
    }
    return std::nullopt;
}

class MessageReader {
public:
    explicit MessageReader(const CompileRequest &request)
        : m_request(request)
    {
    }

    std::vector<Diagnostic> read(std::string_view log)
    {
        std::vector<Diagnostic> diagnostics;
        std::string ownLog; // of NVIDIA's tools
        bool isHosts = false;
        const std::vector<std::string_view> lines = split(log, '\n');
        for (std::size_t index = 0; index < lines.size(); ++index) {
            const std::string_view line = lines[index];
            if (auto message = hostCompilerMessage(line)) {
                diagnostics.push_back(*std::move(message));
                isHosts = true;
            } else if (trimmed(line) == "^" && !isHosts && index > 0) {
                ownLog += std::string(columnIn(lines[index - 1], line.find('^')) + 1, ' ') + "^\n";
            } else if (!line.starts_with(' ') || !isHosts) {
                isHosts = !notePlace(line) && isHosts;
                ownLog += isHosts ? "" : fmt::format("{}\n", line.starts_with("nvcc ") ? line.substr(5) : line);
            }
        }
        const source::SourceFile main{m_request.source.path, m_request.source.text};
        std::ranges::move(parseLog(ownLog, main.locate(trimmed(main.text).size())).diagnostics,
                          std::back_inserter(diagnostics));
        for (Diagnostic &diagnostic : diagnostics)
            place(diagnostic);
        return diagnostics;
    }

private:
    // Whether the line begins a message of NVIDIA's tools.
    bool notePlace(std::string_view line)
    {
        const std::size_t close = line.find("): ");
        const std::size_t open = line.rfind('(', close);
        if (close == std::string_view::npos || open == std::string_view::npos || line.starts_with(' '))
            return line.starts_with("ptxas") || line.starts_with("nvcc");
        m_place = {std::string(line.substr(0, open)), std::atoi(line.data() + open + 1)};
        return m_place.line > 0;
    }

    std::optional<std::string_view> lineAt(const SourceLocation &location) const
    {
        const auto header = m_request.source.openFiles.find(location.file);
        if (location.file != m_request.source.path && header == m_request.source.openFiles.end())
            return std::nullopt;
        const auto lines =
            split(withoutByteOrderMark(location.file == m_request.source.path ? m_request.source.text : header->second),
                  '\n');
        return location.line > 0 && location.line <= std::ssize(lines) ? lines[location.line - 1] : "";
    }

    // The column of the nth token with this text, or else that of the line's first token.
    int columnOf(const SourceLocation &location, std::string_view text, std::ptrdiff_t earlier) const
    {
        const std::vector<source::Token> tokens = source::tokenize(lineAt(location).value_or(""));
        for (const source::Token &token : tokens)
            if (token == text && earlier-- == 0)
                return static_cast<int>(token.begin) + 1;
        return tokens.empty() ? 1 : static_cast<int>(tokens[0].begin) + 1;
    }

    // nvcc shows a line after preprocessing, with macros expanded and spaces squeezed.
    int columnIn(std::string_view shown, std::size_t caret) const
    {
        const std::vector<source::Token> tokens = source::tokenize(shown);
        const auto marked = std::ranges::upper_bound(tokens, caret, {}, &source::Token::end);
        if (marked == tokens.end())
            return 1;
        return columnOf(m_place, marked->text,
                        std::ranges::count(tokens.begin(), marked, marked->text, &source::Token::text));
    }

    // A mistake inside a library's template is shown where the user's code leads to it.
    void place(Diagnostic &diagnostic) const
    {
        if (Parts name; diagnostic.location.column == 0 && diagnostic.location.line > 0
            && matchesPattern("*\"*\"*", diagnostic.message, &name))
            diagnostic.location.column = columnOf(diagnostic.location, baseName(name[1]), 0);
        const auto isUsers = [this](const DiagnosticNote &note) { return lineAt(note.location).has_value(); };
        if (const auto note = std::ranges::find_if(diagnostic.notes, isUsers);
            note != diagnostic.notes.end() && !lineAt(diagnostic.location))
            std::swap(diagnostic.location, note->location);
    }

    const CompileRequest &m_request;
    SourceLocation m_place; // of the message that is being read
};

source::PreparedSource preparedFor(CompileRequest request, bool strict)
{
    request.options.strict = strict;
    source::PreparedSource prepared =
        source::prepareSource(request, preprocessorSettings(translateOptions(request.options)));
    prepared.missingHeaders.clear();
    prepared.refusedExtensions.clear();
    return prepared;
}

// nvcc reports the use of host code twice. Its second message is NVRTC's, whose explanation and fix are known.
std::vector<Diagnostic> takeUsesOfHostCode(std::vector<Diagnostic> &diagnostics, const CompileRequest &request)
{
    std::vector<Diagnostic> uses;
    for (const Diagnostic &diagnostic : diagnostics)
        if (matchesPattern("identifier * is undefined in device code", diagnostic.message))
            uses.emplace_back(diagnostic).message = replaced(diagnostic.message, " in device code", "");
    if (!uses.empty())
        explain(uses, preparedFor(request, false));
    std::erase_if(uses, [](const Diagnostic &use) { return use.message.starts_with("identifier"); });
    std::erase_if(diagnostics, [&](const Diagnostic &each) {
        return std::ranges::contains(uses, each.location, &Diagnostic::location);
    });
    return uses;
}

Diagnostic undefinedReference(const SourceLocation &location, const std::string &name, bool isForCpuDevice,
                              const std::map<std::string, std::string> &texts)
{
    const auto isLibrarys = [&](std::string_view prefix) { return name.starts_with(prefix); };
    if (name == "main")
        return {Severity::Error, {}, "the program has no main()", 0, {}, "Write one, or run a kernel alone."};
    if (isForCpuDevice && isIdentifier(name)
        && std::ranges::any_of(std::array{"cuda",     "cublas",  "curand",  "cufft",       "cusparse", "cusolver",
                                          "nvrtc",    "cuMem",   "cuCtx",   "cuDevice",    "cuModule", "cuGraph",
                                          "cuStream", "cuLink",  "cuArray", "cuMipmapped", "cuTex",    "cuSurf",
                                          "cuIpc",    "cuEvent", "cuFunc",  "cuLaunch",    "cudnn"},
                               isLibrarys))
        return {Severity::Error,
                location,
                fmt::format("{} is not supported on the CPU device", name),
                0,
                {},
                "Kernelpad's runtime lacks this call. Run the program on a GPU."};
    Diagnostic diagnostic{Severity::Error, location, fmt::format("undefined reference to \"{}\"", name)};
    explainUndefined(diagnostic, name, texts);
    return diagnostic;
}

Diagnostic definedTwice(const SourceLocation &location, const std::string &name,
                        const std::map<std::string, std::string> &texts)
{
    Diagnostic diagnostic{Severity::Error, location, fmt::format("\"{}\" is defined more than once", name)};
    explainDefinedTwice(diagnostic, name, texts);
    return diagnostic;
}

} // namespace

std::vector<Diagnostic> compilerMessages(std::string_view log, const CompileRequest &request)
{
    std::vector<Diagnostic> diagnostics = MessageReader(request).read(log);
    if (diagnostics.empty())
        return diagnostics;
    const std::vector<Diagnostic> uses = takeUsesOfHostCode(diagnostics, request);
    // g++'s messages are explained in nvcc's words, and then get their own back.
    std::map<std::pair<SourceLocation, std::string>, std::string> originals;
    for (Diagnostic &diagnostic : diagnostics)
        if (std::string words = inNvccsWords(diagnostic.message); !words.empty())
            originals[{diagnostic.location, words}] = std::exchange(diagnostic.message, words);
    explain(diagnostics, preparedFor(request, true));
    for (Diagnostic &diagnostic : diagnostics) {
        const auto header = request.source.openFiles.find(diagnostic.location.file);
        if (header != request.source.openFiles.end())
            addHostAdvice(diagnostic, header->second);
        else if (diagnostic.location.file == request.source.path)
            addHostAdvice(diagnostic, request.source.text);
        if (const auto original = originals.find({diagnostic.location, diagnostic.message});
            original != originals.end())
            diagnostic.message = original->second;
    }
    diagnostics.insert(diagnostics.begin(), uses.begin(), uses.end());
    return diagnostics;
}

std::vector<Diagnostic> linkerMessages(std::string_view log, bool isForCpuDevice,
                                       const std::map<std::string, std::string> &texts)
{
    std::vector<Diagnostic> diagnostics;
    for (std::string_view line : split(log, '\n')) {
        if (const std::size_t linker = line.find("ld: "); linker != std::string_view::npos)
            line.remove_prefix(linker + 4);
        SourceLocation location;
        if (Parts place; matchesPattern("/*:*", line, &place) && isIdentifierCharacter(place[1][0]))
            location = {std::filesystem::path("/" + place[0]).lexically_normal(), std::atoi(place[1].c_str())};
        Parts parts;
        Diagnostic diagnostic;
        if (matchesPattern("*undefined reference to `*'", line, &parts) && !line.contains("more undefined"))
            diagnostic = undefinedReference(location, parts[1], isForCpuDevice, texts);
        else if (matchesPattern("*Undefined reference to '*' in *", line, &parts))
            diagnostic = undefinedReference({}, demangled(parts[1]), false, texts);
        else if (matchesPattern("*multiple definition of `*'*", line, &parts))
            diagnostic = definedTwice(location, parts[1], texts);
        else if (matchesPattern("cannot find -l*", line, &parts))
            diagnostic = {Severity::Error, {}, fmt::format("the library {} is not installed", split(parts[0], ':')[0])};
        if (!diagnostic.message.empty()
            && !std::ranges::contains(diagnostics, diagnostic.message, &Diagnostic::message))
            diagnostics.push_back(std::move(diagnostic));
    }
    return diagnostics;
}

std::vector<std::string> undefinedNames(std::string_view log)
{
    std::vector<std::string> names;
    for (const std::string_view line : split(log, '\n')) {
        Parts parts;
        if (!matchesPattern("*undefined reference to `*'", line, &parts)
            && !matchesPattern("*Undefined reference to '*' in *", line, &parts))
            continue;
        // "void ns::f<float>(int)", "Matrix<float>::size() const", "f[abi:cxx11]()", "Test<float>::operator()()"
        const std::string whole = demangled(parts[1]);
        const std::size_t operatorStart = mentions(whole, "operator") ? whole.find("operator") : whole.size();
        std::string name;
        int depth = 0;
        for (const char character : whole.substr(0, operatorStart)) {
            if (character == '(' && depth == 0)
                break;
            depth += character == '<' || character == '[';
            name += depth == 0 ? std::string(1, character) : "";
            depth -= character == '>' || character == ']';
        }
        name.erase(0, name.find_last_of(" *") + 1);
        if (const std::size_t last = name.rfind("::"); last != std::string::npos && last > 0)
            name.erase(0, name.rfind(':', last - 1) + 1);
        if (depth == 0 && operatorStart < whole.find('('))
            name +=
                whole.substr(operatorStart, whole.find('(', operatorStart + std::strlen("operator(")) - operatorStart);
        names.push_back(std::move(name));
    }
    return names;
}

} // namespace kernelpad::program
