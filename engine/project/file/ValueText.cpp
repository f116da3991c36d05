#include "engine/base/Text.h"
#include "engine/data/Number.h"
#include "engine/project/ProjectFile.h"
#include "engine/project/file/Toml.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kernelpad {
namespace {

constexpr int maxValueNesting = 32;

// The parts between the commas that no bracket or quote encloses. Nothing when the brackets do not match.
std::optional<std::vector<std::string_view>> splitAtCommas(std::string_view text)
{
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    int depth = 0;
    char quote = 0;
    for (std::size_t at = 0; at < text.size() && depth >= 0; ++at) {
        const char character = text[at];
        if (quote) {
            at += character == '\\';
            quote = character == quote ? '\0' : quote;
        } else if (character == '"' || character == '\'') {
            quote = character;
        } else if (character == ',' && depth == 0) {
            parts.push_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        } else {
            depth += std::string_view("([{").contains(character) - std::string_view(")]}").contains(character);
        }
    }
    if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
        parts.push_back(last);
    return depth == 0 && !quote ? std::optional(parts) : std::nullopt;
}

std::optional<Value> parsePlainNumber(std::string_view text)
{
    const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+'));
    const bool hexadecimal = digits.starts_with("0x");
    // Suffixes and octal belong to C, so they stay expressions.
    const bool suffixed = digits.find_first_of(hexadecimal ? "uUlL" : "fFuUlLnN") != std::string_view::npos;
    const bool octal = digits.size() > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9';
    const auto number = (suffixed || octal) && digits != "inf" && digits != "nan" ? std::nullopt : parseNumber(text);
    if (!number || digits == "True" || digits == "TRUE")
        return std::nullopt;
    if (const auto *whole = std::get_if<std::int64_t>(&*number))
        return Value{*whole};
    const bool fractional = digits.find_first_not_of("0123456789") != std::string_view::npos || digits == "0";
    return std::holds_alternative<double>(*number) && fractional ? std::optional(Value{toDouble(*number)})
                                                                 : std::nullopt;
}

Value parseNested(std::string_view text, int depth);

std::optional<Value> parseBracketed(std::string_view text, int depth)
{
    const bool braces = text.starts_with('{') && text.ends_with('}');
    if (depth >= maxValueNesting || !(braces || (text.starts_with('[') && text.ends_with(']'))))
        return std::nullopt;
    const auto parts = splitAtCommas(text.substr(1, text.size() - 2));
    if (!parts
        || (braces && !parts->empty() && (parts->back().ends_with(';') || parts->back().ends_with('}'))
            && mentions(text, "return") && !text.contains('"')))
        return std::nullopt;
    Value::Table members;
    Value::List items;
    for (std::string_view part : *parts) {
        const std::size_t equals = part.find('=');
        std::string_view name = trimmed(part.substr(0, equals));
        name.remove_prefix(name.starts_with('.'));
        if (braces && equals != std::string_view::npos && isIdentifier(name) && !part.substr(equals).starts_with("=="))
            members.push_back({std::string(name), parseNested(part.substr(equals + 1), depth + 1)});
        else
            items.push_back(parseNested(part, depth + 1));
    }
    if (braces && items.empty())
        return Value{std::move(members)};
    return members.empty() ? std::optional(Value{std::move(items)}) : std::nullopt;
}

Value parseNested(std::string_view text, int depth)
{
    text = trimmed(text);
    if (text.empty())
        return {};
    if (text == "true" || text == "false")
        return {text == "true"};
    if (auto number = parsePlainNumber(text))
        return std::move(*number);
    if (auto bracketed = parseBracketed(text, depth))
        return std::move(*bracketed);
    if (text.starts_with('"') && text.ends_with('"'))
        if (auto document = parseToml(fmt::format("text = {}", text)); document && document->root.size() == 1)
            return std::move(document->root[0].value);
    return {std::string(text)};
}

std::string formatNested(const Value &value, bool enclosed)
{
    std::vector<std::string> parts;
    if (const auto *list = value.as<Value::List>()) {
        for (const Value &item : *list)
            parts.push_back(formatNested(item, true));
        return fmt::format("[{}]", fmt::join(parts, ", "));
    }
    if (const auto *table = value.as<Value::Table>(); table && !table->empty()) {
        for (const Member &member : *table)
            parts.push_back(fmt::format("{} = {}", member.name, formatNested(member.value, true)));
        return fmt::format("{{ {} }}", fmt::join(parts, ", "));
    }
    if (const auto *text = value.as<std::string>()) {
        const auto pieces = splitAtCommas(*text);
        const bool standsAlone =
            !enclosed || (pieces && pieces->size() == 1 && !text->ends_with(',') && !mentions(*text, "return"));
        // Space round an expression means nothing, and a body's last line break should not force quotes on it.
        if (standsAlone && parseValue(*text).as<std::string>() && !trimmed(*text).starts_with('"'))
            return *text;
    }
    return value.empty() ? std::string() : formatToml(value);
}

} // namespace

std::string formatValue(const Value &value)
{
    return formatNested(value, false);
}

Value parseValue(std::string_view text)
{
    return parseNested(text, 0);
}

} // namespace kernelpad
