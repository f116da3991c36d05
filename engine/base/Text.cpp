#include "engine/base/Text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <numeric>
#include <ranges>
#include <utility>
#include <xxhash.h>

namespace kernelpad {
namespace {

std::size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char character : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j)
            diagonal =
                std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (character != to[j - 1])}));
    }
    return row.back();
}

} // namespace

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string lowercase(std::string_view text)
{
    std::string result(text);
    for (char &character : result)
        if (character >= 'A' && character <= 'Z')
            character += 'a' - 'A';
    return result;
}

std::string withoutSpaces(std::string_view text)
{
    std::string tight(text);
    std::erase_if(tight, [](unsigned char character) { return std::isspace(character); });
    return tight;
}

std::string_view withoutByteOrderMark(std::string_view text)
{
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(text, separator))
        parts.emplace_back(part.begin(), part.end());
    return parts;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to)
{
    std::string result;
    for (std::size_t at; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

bool isIdentifierCharacter(char character)
{
    return character == '_' || (character >= '0' && character <= '9') || (character >= 'a' && character <= 'z')
        || (character >= 'A' && character <= 'Z');
}

bool isIdentifier(std::string_view text)
{
    return !text.empty() && (text[0] < '0' || text[0] > '9') && std::ranges::all_of(text, isIdentifierCharacter);
}

bool mentions(std::string_view text, std::string_view word)
{
    for (std::size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string_view::npos; ++at) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !isIdentifierCharacter(text[at - 1]))
            && (end == text.size() || !isIdentifierCharacter(text[end])))
            return true;
    }
    return false;
}

std::string grouped(std::uint64_t number)
{
    return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun)
{
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string byteCount(std::uint64_t bytes)
{
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return counted(bytes, "byte");
    double amount = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit)
        amount /= 1024;
    return fmt::format("{:.4g} {}", amount, units[unit]);
}

std::optional<std::string> closestName(std::string_view name, std::span<const std::string> candidates)
{
    constexpr std::size_t longestWorthComparing = 256;
    std::optional<std::string> best;
    std::size_t bestDistance = name.size() / 3 + 1;
    for (const std::string &candidate : candidates) {
        if (std::max(name.size(), candidate.size()) > longestWorthComparing)
            continue;
        if (const auto distance = editDistance(lowercase(name), lowercase(candidate)); distance < bestDistance) {
            bestDistance = distance;
            best = candidate;
        }
    }
    return best;
}

std::string didYouMean(std::string_view name, std::span<const std::string> candidates)
{
    const auto closest = closestName(name, candidates);
    return closest ? fmt::format(" Did you mean {}?", *closest) : "";
}

std::string contentKey(std::string_view bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace kernelpad
