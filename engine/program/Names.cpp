#include "engine/program/Names.h"

#include "engine/base/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad::program {
namespace {

std::string_view withoutScopes(std::string_view name)
{
    return name.substr(name.rfind(':') + 1);
}

} // namespace

bool isLibraryName(std::string_view name)
{
    return std::ranges::any_of(std::array{"thrust::", "cub::", "cuda::", "cooperative_groups::"},
                               [&](const char *start) { return name.starts_with(start); });
}

std::string shortKernelName(std::string_view name, std::size_t longest)
{
    if (name.size() <= longest)
        return std::string(name);
    const std::string_view function = name.substr(0, name.find('<'));
    const std::string_view arguments = function.size() < name.size() ? "<…>" : "";
    if (function.size() <= longest || !function.contains("::"))
        return fmt::format("{:.{}}{}", function, longest, function.size() > longest ? "…" : arguments);
    return fmt::format("{}::{:.{}}{}", function.substr(0, function.find(':')), withoutScopes(function), longest,
                       arguments);
}

bool isUsersArray(const CapturedArray &array, const LaunchCapture &capture)
{
    const std::string &name = array.label.name;
    if (isLibraryName(name))
        return false;
    if (array.kind == CapturedArray::Kind::Buffer)
        return true;
    // The headers' tables are all constants. A macro may have made the name of another variable.
    const std::vector<VariableInfo> &variables = capture.program->variables;
    const auto variable = std::ranges::find(variables, array.symbol, &VariableInfo::symbol);
    const auto declares = [&](const std::string &text) { return mentions(text, withoutScopes(name)); };
    return array.label.element.size > 0
        && (variable == variables.end() || !variable->hasInitialiser || declares(capture.source->source.text)
            || std::ranges::any_of(capture.source->source.openFiles | std::views::values, declares));
}

void makeNamesUsable(std::vector<CapturedArray> &arrays)
{
    std::map<std::string, int> uses;
    for (CapturedArray &array : arrays) {
        std::string &name = array.label.name;
        if (array.kind != CapturedArray::Kind::Buffer && array.label.element.size == 0)
            continue;
        if (!isIdentifier(replaced(name, "::", "_"))) {
            name = replaced(replaced(name, "->", "_"), "]", "");
            std::ranges::replace_if(name, std::not_fn(isIdentifierCharacter), '_');
            name.insert(0, isIdentifier(name) ? "" : "array");
        }
        for (const std::string stem = name; uses[name]++ > 0;)
            name = fmt::format("{}_{}", stem, name == stem ? uses[stem] : ++uses[stem]);
    }
}

} // namespace kernelpad::program
