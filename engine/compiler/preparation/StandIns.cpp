#include "engine/compiler/preparation/StandIns.h"

#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/source/Tokens.h"

#include <algorithm>

namespace kernelpad::source {
namespace {

// Lines that start with "//:" list names or patterns; the lines up to the next such list are what they get.
struct StandInSection {
    std::vector<std::string_view> patterns;
    std::string text;

    bool covers(std::string_view name, bool exactly) const
    {
        return std::ranges::any_of(patterns, [&](std::string_view pattern) {
            if (!pattern.contains('*'))
                return pattern == name;
            return !(exactly && pattern.ends_with("::*")) && matchesPattern(pattern, name);
        });
    }
};

std::vector<StandInSection> sectionsOf(std::string_view file)
{
    std::vector<StandInSection> sections;
    for (const std::string_view line : split(embeddedFile(file), '\n')) {
        if (line.starts_with("//: ")) {
            if (sections.empty() || !sections.back().text.empty())
                sections.emplace_back();
            std::ranges::copy(split(line.substr(4), ' '), std::back_inserter(sections.back().patterns));
        } else if (!sections.empty() && !line.empty() && !line.starts_with("//")) {
            sections.back().text.append(line).append("\n");
        }
    }
    return sections;
}

std::vector<StandInSection> loadStandIns()
{
    std::vector<StandInSection> sections;
    for (const std::string_view line : split(embeddedFile("headers/everyday_names.h"), '\n')) {
        const std::vector<std::string_view> words = split(line, ' ');
        if (line.starts_with("#define "))
            sections.push_back(
                {{words[1].substr(0, words[1].find('('))}, "#ifndef $\n" + std::string(line) + "\n#endif\n"});
        else if (line.starts_with("typedef "))
            sections.push_back({{words.back().substr(0, words.back().size() - 1)}, std::string(line) + "\n"});
    }
    for (const char *file : {"headers/library_names.h", "headers/pytorch_names.h", "headers/thrust_names.h"})
        std::ranges::move(sectionsOf(file), std::back_inserter(sections));
    return sections;
}

std::vector<StandardMacro> loadStandardMacros()
{
    std::vector<StandardMacro> macros;
    std::vector<std::string_view> headers;
    for (const std::string_view line : split(embeddedFile("headers/everyday_names.h"), '\n')) {
        if (line.starts_with("//: "))
            headers = split(line.substr(4), ' ');
        else if (line.starts_with("#define "))
            macros.push_back({line.substr(8), headers});
    }
    return macros;
}

const StandInSection *sectionFor(std::string_view name, bool exactly)
{
    static const std::vector<StandInSection> sections = loadStandIns();
    const auto found =
        std::ranges::find_if(sections, [&](const StandInSection &section) { return section.covers(name, exactly); });
    return found == sections.end() ? nullptr : &*found;
}

std::string_view kindOfHeader(std::string_view name)
{
    static const std::vector<StandInSection> sections = sectionsOf("headers/known_headers.txt");
    for (const StandInSection &section : sections)
        if (section.covers(name, false))
            return trimmed(section.text);
    return {};
}

class StandInWriter {
public:
    explicit StandInWriter(const std::set<std::string> &declared)
        : m_done(declared)
    {
    }

    void add(const std::string &name)
    {
        const StandInSection *section = m_done.insert(name).second ? sectionFor(name, false) : nullptr;
        if (!section)
            return;
        const std::string text = replaced(section->text, "$", name.substr(name.rfind(':') + 1));
        if (!m_done.insert(text).second)
            return;
        const std::vector<Token> tokens = tokenize(text);
        for (std::size_t index = 0; index < tokens.size(); ++index) {
            const bool isGlobal = tokenAt(tokens, index - 1) != "::" || tokenAt(tokens, index - 2) == "using";
            if (tokens[index].isIdentifier() && isGlobal)
                add(std::string(tokens[index].text));
        }
        for (const std::string_view line : split(text, '\n')) {
            std::vector<std::string> header;
            if (matchesPattern("#include <*>", line, &header))
                result.headers.push_back(header[0]);
            else if (!line.empty())
                result.text.append(line).append("\n");
        }
    }

    StandIns result;

private:
    std::set<std::string> m_done; // names, and texts
};

} // namespace

HeaderUse useOfHeader(std::string_view name)
{
    const std::string_view kind = kindOfHeader(name);
    return kind == "host" || kind == "optional" ? HeaderUse::Host
        : kind == "slow"                        ? HeaderUse::SlowDevice
        : kind == "device"                      ? HeaderUse::Device
                                                : HeaderUse::Unknown;
}

bool isInstalledWithNvcc(std::string_view name)
{
    return kindOfHeader(name) == "host";
}

std::span<const StandardMacro> standardMacros()
{
    static const std::vector<StandardMacro> macros = loadStandardMacros();
    return macros;
}

bool hasStandIn(std::string_view name, bool exactly)
{
    return sectionFor(name, exactly) != nullptr;
}

StandIns standInsFor(const std::set<std::string> &used, const std::set<std::string> &declared)
{
    StandInWriter writer(declared);
    for (const std::string &name : used)
        writer.add(name);
    return std::move(writer.result);
}

} // namespace kernelpad::source
