#include "engine/proposal/LaunchProposer.h"

#include "engine/compiler/Names.h"
#include "engine/proposal/Naming.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <ranges>

namespace kernelpad::proposal {
namespace {

// A type parameter whose value the kernel calls wants one of the source's own function objects.
std::string functionObjectFor(const std::string &parameter, const Declaration &kernel, const SourceIndex &index)
{
    const auto isCalled = [&](Tokens declared) {
        const auto calls = [name = source::declaredName(declared)](const Token &first, const Token &second) {
            return first == name && second == "(";
        };
        return source::containsToken(declared, {parameter})
            && std::ranges::adjacent_find(kernel.body, calls) != kernel.body.end();
    };
    if (std::ranges::any_of(source::splitTemplateList(kernel.parameters), isCalled))
        for (const Declaration &type : index.declarations())
            if (std::ranges::contains(type.members, "operator()", &Declaration::name))
                return fmt::format("{}{}{}", type.scope, type.name(), type.isTemplate ? "<float>" : "");
    return {};
}

bool mentionsSecondAxis(Tokens body)
{
    for (std::size_t index = 2; index < body.size(); ++index)
        if (body[index - 2] == "threadIdx" && body[index] == "y")
            return true;
    return false;
}

// A number in the form that a parameter of type bool or of an enum takes.
std::string inParametersType(std::string argument, const std::string &parameter, const Declaration &kernel,
                             const SourceIndex &index)
{
    const std::size_t name = std::ranges::find(kernel.tokens, parameter, &Token::text) - kernel.tokens.begin();
    const std::string_view type = source::tokenAt(kernel.tokens, name - 1).text;
    if (type == "bool")
        return argument.empty() || argument == "0" || argument == "false" ? "false" : "true";
    for (const Declaration &declared : index.declarations()) {
        if (!source::containsToken(declared.head, {"enum"}) || declared.body.empty()
            || !std::ranges::contains(declared.names, type))
            continue;
        if (argument.empty())
            return fmt::format("{}{}::{}", declared.scope, type, declared.body[0].text);
        if (source::integerLiteral(argument))
            return fmt::format("{}{}({})", declared.scope, type, argument);
    }
    return argument;
}

} // namespace

std::string instanceOf(const KernelTemplate &kernel, const SourceIndex &index, const HostProgram &host)
{
    const Declaration *declaration = index.findKernel(baseName(kernel.name));
    const HostLaunch *launch = host.launchOf(kernel.name);
    std::vector<std::string> arguments;
    std::size_t needed = 0; // the rest have defaults
    for (const TemplateParameter &parameter : kernel.parameters) {
        const std::size_t position = arguments.size();
        std::string argument =
            launch && position < launch->templateArguments.size() ? launch->templateArguments[position] : "";
        if (!argument.empty() || parameter.defaultValue.empty())
            needed = position + 1;
        if (argument.empty())
            argument = parameter.defaultValue;
        if (argument.empty() && parameter.isType && declaration)
            argument = functionObjectFor(parameter.name, *declaration, index);
        if (declaration && !parameter.isType)
            argument = inParametersType(argument, parameter.name, *declaration, index);
        arguments.push_back(argument.empty()
                                ? usualTemplateArgument(parameter, declaration && mentionsSecondAxis(declaration->body))
                                : argument);
    }
    arguments.resize(needed);
    return fmt::format("{}<{}>", kernel.name, fmt::join(arguments, ", "));
}

} // namespace kernelpad::proposal
