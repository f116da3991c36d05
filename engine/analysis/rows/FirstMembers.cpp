#include "engine/analysis/rows/FirstMembers.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

// Whether the variable is named only for its data members, and once for this one with no subscript.
bool decaysMember(source::Tokens statement, std::string_view variable, std::optional<std::string_view> member)
{
    bool decays = false;
    for (std::size_t at = 0; at < statement.size(); ++at) {
        if (statement[at] != variable)
            continue;
        const source::Token &after = source::tokenAt(statement, at + 3);
        if (source::tokenAt(statement, at + 1) != "." || after.isOneOf({"(", "<"}))
            return false;
        decays |= (!member || source::tokenAt(statement, at + 2) == *member) && after.isOneOf({",", ")", ";"});
    }
    return decays;
}

std::uint64_t bytesOfDecayed(source::Tokens statement, std::string_view variable, const Type &type)
{
    if (type.kind != TypeKind::Struct || type.fields.empty())
        return 0;
    const Field &first = type.fields.front();
    const bool isArray = first.offset == 0 && first.type.kind == TypeKind::Array && first.type.count > 1;
    return isArray && decaysMember(statement, variable, first.name) ? first.type.size : 0;
}

// A variable's generic address is made by a mov of its symbol, for shared memory a cvt, and a cvta.
std::string_view symbolBehind(const ptx::Function &function, const ptx::Statement &cvta)
{
    for (const ptx::Statement &each : std::span(function.statements.data(), &cvta) | std::views::reverse)
        if (each.opcode != "cvt")
            return each.opcode == "mov" ? each.arguments.back().name : std::string_view();
    return {};
}

} // namespace

bool isSymbolOf(std::string_view symbol, std::string_view name)
{
    return symbol == name || symbol.contains(std::to_string(name.size()).append(name));
}

std::uint64_t bytesOfFirstMember(const cpu::Site &copy, source::Tokens statement, const PointerSources &pointers,
                                 const debug::Function &function, const ArrayNames &names)
{
    const auto made = pointers.definitionsOf(copy.statement->arguments[1].name);
    if (made.size() != 1)
        return 0;
    // A local pointer to the whole struct shares its register.
    for (std::size_t at = 0; at < statement.size(); ++at)
        for (const debug::LocalVariable &variable : function.variables)
            if (statement[at] == variable.name && variable.type.kind == TypeKind::Pointer
                && (!variable.isParameter || !variable.inlinedFunction.empty())
                && source::tokenAt(statement, at + 1) != "=")
                return 0;
    std::uint64_t bytes = 0;
    if (makesFrameAddress(*made[0])) {
        for (const debug::LocalVariable &variable : function.variables)
            if (variable.frameOffset == made[0]->arguments[2].bits)
                bytes = std::max(bytes, bytesOfDecayed(statement, variable.name, variable.type));
    } else if (made[0]->opcode == "cvta") {
        // The types of shared variables may take a compile.
        const std::string_view symbol = symbolBehind(*copy.function, *made[0]);
        for (const source::Token &name : statement)
            if (name.isIdentifier() && isSymbolOf(symbol, name.text) && decaysMember(statement, name.text, {}))
                if (const auto type = names.variableTypes().find(std::string(symbol));
                    type != names.variableTypes().end())
                    bytes = bytesOfDecayed(statement, name.text, type->second);
    }
    return bytes;
}

} // namespace kernelpad::analysis
