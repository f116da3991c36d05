#include "engine/analysis/values/Redeclarations.h"

#include "engine/analysis/memory/PointerSources.h"
#include "engine/ptx/Loops.h"

#include <algorithm>
#include <set>

namespace kernelpad::analysis {
namespace {

using ptx::Statement;

bool copiesRegister(const Statement &statement)
{
    return statement.opcode == "mov" && statement.arguments.size() == 2 && statement.arguments[1].name.starts_with('%');
}

// A copy before the variable's scope, of a register that only the end of a turn sets.
const Statement *carrierOf(const debug::LocalVariable &variable, const debug::Function &function,
                           const PointerSources &sources)
{
    const auto isOfOuterVariable = [&](std::string_view name) {
        return std::ranges::any_of(function.variables, [&](const debug::LocalVariable &other) {
            return other.scope.begin < variable.scope.begin
                && std::ranges::contains(other.assignments, name, &debug::Assignment::registerName);
        });
    };
    std::set<std::string_view> seen;
    std::vector<std::string_view> open;
    for (const debug::Assignment &assignment : variable.assignments)
        open.push_back(assignment.registerName);
    while (!open.empty()) {
        const std::string_view name = open.back();
        open.pop_back();
        if (!seen.insert(name).second)
            continue;
        for (const Statement *copy : sources.definitionsOf(name)) {
            if (!copiesRegister(*copy))
                continue;
            const std::string_view from = copy->arguments[1].name;
            if (copy->ptxLine >= variable.scope.begin) {
                open.push_back(from);
                continue;
            }
            const auto isOwnLater = [&](const Statement *end) {
                return end > copy && copiesRegister(*end) && !isOfOuterVariable(end->arguments[1].name);
            };
            const auto ends = sources.definitionsOf(from);
            if (!ends.empty() && std::ranges::all_of(ends, isOwnLater) && !isOfOuterVariable(name))
                return copy;
        }
    }
    return nullptr;
}

std::vector<const Statement *> waysInto(const Statement &first, const ptx::Function &function)
{
    std::set<std::string_view> names;
    for (const ptx::Label &label : function.labels)
        if (label.statement == &first - function.statements.data())
            names.insert(label.name);
    std::vector<const Statement *> ways;
    for (const Statement &statement : function.statements)
        if (statement.opcode == "bra" ? names.contains(statement.arguments.at(0).name) : &statement + 1 == &first)
            ways.push_back(&statement);
    return ways;
}

} // namespace

std::vector<Redeclaration> redeclarationsIn(const ptx::Function &function, const debug::Function *described)
{
    const std::vector<ptx::Loop> loops = described ? ptx::loopsOf(function) : std::vector<ptx::Loop>();
    if (loops.empty())
        return {};
    const PointerSources sources(function);
    std::vector<Redeclaration> found;
    for (const debug::LocalVariable &variable : described->variables) {
        const auto first = std::ranges::lower_bound(function.statements, variable.scope.begin, {}, &Statement::ptxLine);
        if (variable.isParameter || first == function.statements.begin() || first == function.statements.end()
            || std::ranges::none_of(
                loops, [&](ptx::Loop loop) { return loop.contains(first[variable.frameOffset ? 0 : -1]); }))
            continue;
        if (variable.frameOffset) {
            for (const Statement *entry : waysInto(*first, function))
                found.push_back({entry, &variable});
        } else if (const Statement *carrier = carrierOf(variable, *described, sources)) {
            found.push_back({carrier, &variable});
        }
    }
    return found;
}

} // namespace kernelpad::analysis
