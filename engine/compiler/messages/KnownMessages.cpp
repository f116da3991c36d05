#include "engine/compiler/messages/KnownMessages.h"

#include "engine/base/Installation.h"
#include "engine/base/TomlLibrary.h"

namespace kernelpad {
namespace {

std::vector<std::string> stringsOf(const toml::array *array)
{
    std::vector<std::string> strings;
    for (std::size_t index = 0; array && index < array->size(); ++index)
        strings.emplace_back((*array)[index].value_or(""));
    return strings;
}

std::vector<KnownMessage> readKnownMessages()
{
    const toml::table file = toml::parse(embeddedFile("messages/explanations.toml"));
    std::vector<KnownMessage> messages;
    for (const toml::node &node : *file["message"].as_array()) {
        const toml::table &entry = *node.as_table();
        messages.push_back({stringsOf(entry["match"].as_array()), stringsOf(entry["at"].as_array()),
                            entry["explanation"].value_or(""), entry["fix"]["title"].value_or(""),
                            entry["fix"]["procedure"].value_or(""), entry["example"].value_or(""),
                            entry["strict"].value_or(false)});
    }
    return messages;
}

} // namespace

std::span<const KnownMessage> knownMessages()
{
    static const std::vector<KnownMessage> messages = readKnownMessages();
    return messages;
}

} // namespace kernelpad
