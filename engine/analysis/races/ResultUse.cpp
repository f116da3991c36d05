#include "engine/analysis/races/ResultUse.h"

#include <algorithm>
#include <array>
#include <set>

namespace kernelpad::analysis {
namespace {

using RegisterNames = std::set<std::string_view>;

void addNamesOf(const ptx::Argument &argument, RegisterNames &names)
{
    if (!argument.name.empty())
        names.insert(argument.name);
    for (const ptx::Argument &element : argument.elements)
        addNamesOf(element, names);
}

bool namesAnyOf(const ptx::Argument &argument, const RegisterNames &names)
{
    return names.contains(argument.name)
        || std::ranges::any_of(argument.elements, [&](const ptx::Argument &each) { return namesAnyOf(each, names); });
}

// The first operand is a result, unless it is an address or a branch's index.
bool readsAnyOf(const ptx::Statement &statement, const RegisterNames &names)
{
    const auto isNamed = [&](const ptx::Argument &argument) { return namesAnyOf(argument, names); };
    if (statement.guard && isNamed(*statement.guard))
        return true;
    if (statement.arguments.empty())
        return false;
    const bool readsFirst = statement.arguments[0].kind == ptx::Argument::Kind::Address || statement.opcode == "brx";
    return std::any_of(statement.arguments.begin() + (readsFirst ? 0 : 1), statement.arguments.end(), isNamed);
}

// What the compiler makes of a conversion, also between a predicate, a bool and an integer.
bool onlyComputes(const ptx::Statement &statement)
{
    constexpr auto opcodes = std::to_array<std::string_view>({"mov", "cvt", "selp", "setp", "and"});
    return std::ranges::contains(opcodes, statement.opcode);
}

std::span<const ptx::Statement> statementsAfter(const cpu::Site &site)
{
    return {site.statement + 1, site.function->statements.data() + site.function->statements.size()};
}

// The registers that a statement writes. A call's result is a .param, whose name the next call has too.
RegisterNames registersSetBy(const cpu::Site &site)
{
    RegisterNames names;
    if (site.statement->opcode == "red" || site.statement->arguments.empty())
        return names;
    addNamesOf(site.statement->arguments[0], names);
    if (site.statement->opcode != "call")
        return names;
    RegisterNames loaded;
    for (const ptx::Statement &statement : statementsAfter(site)) {
        if (statement.opcode != "ld" || !readsAnyOf(statement, names))
            break;
        addNamesOf(statement.arguments[0], loaded);
    }
    return loaded;
}

bool isInScope(const ptx::Function &function, const ptx::Statement &statement, std::uint32_t outer)
{
    std::uint32_t scope = statement.scope;
    while (scope != outer && scope != ptx::none)
        scope = function.enclosingScopes[scope];
    return scope == outer;
}

// Inline PTX declares its registers in braces, and outside them the same names are other registers.
RegisterNames outsideScopeOf(const cpu::Site &site, RegisterNames names)
{
    for (const ptx::Variable &variable : site.function->variables)
        if (variable.scope == site.statement->scope)
            names.erase(variable.name);
    return names;
}

} // namespace

bool isResultUsed(const CallPath &path)
{
    for (const cpu::Site *site : path) {
        RegisterNames names = registersSetBy(*site);
        bool isReturned = false;
        for (std::size_t known = 0; known != names.size();) {
            known = names.size();
            const RegisterNames outside = outsideScopeOf(*site, names);
            for (const ptx::Statement &statement : site->function->statements) {
                const bool isInside = isInScope(*site->function, statement, site->statement->scope);
                if (&statement == site->statement || !readsAnyOf(statement, isInside ? names : outside))
                    continue;
                if (onlyComputes(statement))
                    addNamesOf(statement.arguments[0], names);
                else if (statement.opcode == "st" && statement.arguments[0].name.starts_with("func_retval"))
                    isReturned = true;
                else
                    return true;
            }
        }
        if (!isReturned)
            return false;
    }
    return true;
}

bool mayOvertake(const cpu::Site &load, const cpu::Site &poll)
{
    if (load.function != poll.function || load.statement <= poll.statement)
        return false;
    RegisterNames dependent = registersSetBy(poll);
    for (const ptx::Statement &statement : statementsAfter(poll)) {
        const bool depends = readsAnyOf(statement, dependent);
        if (&statement == load.statement)
            return !depends;
        for (const std::string_view opcode : {"bra", "brx", "call", "ret", "exit", "bar", "barrier"})
            if (statement.opcode == opcode)
                return false;
        if (depends && statement.opcode == "st")
            return false;
        if (depends && !statement.arguments.empty())
            addNamesOf(statement.arguments[0], dependent);
    }
    return false;
}

} // namespace kernelpad::analysis
