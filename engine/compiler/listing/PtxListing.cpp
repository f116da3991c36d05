#include "engine/base/Text.h"
#include "engine/compiler/Listing.h"
#include "engine/compiler/listing/ListingText.h"

#include <algorithm>
#include <array>

namespace kernelpad {
namespace {

bool isDirective(std::string_view statement, std::string_view name)
{
    return statement.starts_with(name)
        && (statement.size() == name.size() || !isIdentifierCharacter(statement[name.size()]));
}

std::string_view withoutPtxComment(std::string_view line)
{
    return trimmed(line.contains('"') ? line : line.substr(0, line.find("//")));
}

// "name" of ".visible .entry name(" or ".func (.param .b32 result) name(".
std::string_view functionNamedIn(std::string_view statement)
{
    const std::size_t keyword = std::min(statement.find(".entry"), statement.find(".func"));
    if (keyword == std::string_view::npos || !statement.starts_with('.'))
        return {};
    std::string_view rest = statement.substr(keyword);
    rest = trimmed(rest.substr(std::min(rest.find_first_of(" \t("), rest.size())));
    if (rest.starts_with('('))
        rest = trimmed(rest.substr(rest.find(')') + 1));
    return rest.substr(0, rest.find_first_of(" \t("));
}

// Follows the .loc directives.
class PtxLineTable {
public:
    PtxLineTable(const ModuleImage &image, std::span<const std::string_view> lines)
        : m_image(image)
    {
        for (const std::string_view line : lines) {
            if (std::string_view statement = trimmed(line); isDirective(statement, ".file"))
                m_files[listing::takeNumber(statement)] = listing::quoted(line);
        }
    }

    // ".loc 2 10 3, function_name $L__info_string0, inlined_at 1 8 5"; the caller's .loc has come before.
    SourceLocation follow(std::string_view directive)
    {
        const Place place = placeIn(directive);
        SourceLocation source = listing::inUserFile(m_image, m_files[place[0]], place[1]);
        if (const std::size_t inlined = directive.find("inlined_at"); source.line == 0 && inlined != directive.npos)
            source = m_sources[placeIn(directive.substr(inlined))];
        return m_sources[place] = source;
    }

private:
    using Place = std::array<int, 3>; // file, line, column

    static Place placeIn(std::string_view text)
    {
        return {listing::takeNumber(text), listing::takeNumber(text), listing::takeNumber(text)};
    }

    const ModuleImage &m_image;
    std::map<int, std::string_view> m_files;
    std::map<Place, SourceLocation> m_sources;
};

Listing completePtx(const ModuleImage &image)
{
    std::vector<std::string_view> lines = split(image.ptx, '\n');
    if (!lines.empty() && trimmed(lines.back()).empty())
        lines.pop_back();
    const bool isItsOwnSource = !image.userFiles.empty() && lowercase(image.userFiles.front()).ends_with(".ptx");
    PtxLineTable table(image, lines);

    Listing listing;
    SourceLocation source;
    std::size_t header = 0; // the line that last named a function, which may turn out to be only declared
    std::string_view function;
    std::ptrdiff_t depth = 0;
    for (const std::string_view line : lines) {
        const std::string_view statement = withoutPtxComment(line);
        if (const std::string_view named = depth == 0 ? functionNamedIn(statement) : ""; !named.empty()) {
            function = named;
            header = listing.size();
        }
        if (isDirective(statement, ".loc"))
            source = table.follow(statement);
        depth += std::ranges::count(statement, '{') - std::ranges::count(statement, '}');
        if (depth == 0)
            source = {};
        if (isItsOwnSource)
            source = {image.userFiles.front(), static_cast<int>(listing.size()) + 1};

        const bool isLabel = statement.ends_with(':');
        listing.push_back({replaced(line, "\r", ""), statement.empty() || isLabel ? SourceLocation() : source});
        if (depth > 0 && !function.empty())
            listing[header].startsFunction = function;
        if (depth > 0 || statement.ends_with(';'))
            function = {};
    }
    return listing;
}

bool isPtxNoise(std::string_view statement)
{
    constexpr std::array<std::string_view, 6> directives{".loc",     ".file",   ".reg",
                                                         ".version", ".target", ".address_size"};
    return statement.empty()
        || std::ranges::any_of(directives, [&](std::string_view name) { return isDirective(statement, name); });
}

Listing filteredPtx(const Listing &complete)
{
    Listing listing;
    bool inSection = false;
    bool unfinished = false; // a call or a declaration goes on over several lines
    for (const ListingLine &line : complete) {
        const std::string_view statement = withoutPtxComment(line.text);
        if (inSection || isDirective(statement, ".section")) {
            inSection = !statement.contains('}');
            continue;
        }
        // A .reg can share its line with an instruction in inline assembly.
        if (isPtxNoise(statement) && std::ranges::count(statement, ';') < 2)
            continue;

        const std::string text = listing::readable(statement);
        if (unfinished) {
            listing.back().text += (listing.back().text.ends_with(',') ? " " : "") + text;
        } else {
            if (!line.startsFunction.empty() && !listing.empty())
                listing.emplace_back();
            const bool indented = (line.text.starts_with('\t') || line.text.starts_with(' ')) && !text.ends_with(':');
            listing.push_back({(indented ? "  " : "") + text, line.source, line.startsFunction});
        }
        unfinished = (unfinished || text.starts_with("call") || text.starts_with(".extern")) && !text.ends_with(';');
    }
    return listing;
}

} // namespace

Listing ptxListing(const ModuleImage &image, ListingDetail detail)
{
    const Listing complete = completePtx(image);
    return detail == ListingDetail::Complete ? complete : filteredPtx(complete);
}

} // namespace kernelpad
