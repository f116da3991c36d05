#include "engine/cpu/decode/WatchedOperands.h"

#include "engine/cpu/decode/InstructionSet.h"
#include "engine/ptx/BitOperands.h"
#include "engine/ptx/RowAccess.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu {
namespace {

// As when a struct's first member is passed.
bool copiesAddressOfVariable(const ptx::Function &function, const ptx::Statement &copy)
{
    const bool isCopy = copy.opcode == "mov" || (copy.opcode == "st" && std::ranges::contains(copy.modifiers, "param"));
    if (!isCopy || copy.arguments.size() != 2 || copy.arguments[0].name.empty() || copy.arguments[1].name.empty()
        || !std::ranges::contains(copy.modifiers, "b64"))
        return false;
    for (const ptx::Statement &made : std::span(function.statements.data(), &copy) | std::views::reverse)
        if (made.arguments.size() >= 2 && made.arguments[0].kind == ptx::Argument::Kind::Name
            && made.arguments[0].name == copy.arguments[1].name)
            return made.opcode == "cvta" || made.arguments[1].name == "%SP";
    return false;
}

} // namespace

void watchOperands(FunctionBuilder &function, FunctionCode &code, const ptx::Statement &statement)
{
    if ((statement.opcode == "div" || statement.opcode == "rem") && statement.arguments.size() == 3) {
        Decoder decoder(function, statement);
        if (const auto type = decoder.takeType(); type && isInteger(*type) && decoder.immediate(2).value_or(0) == 0)
            function.add(divisorWatchNode(decoder.source(2, *type), rowKindOf(*type)));
    }
    const auto keep = [&](std::string_view name) {
        const Symbol *symbol = function.findSymbol(name);
        if (!symbol || symbol->rows.size() != 1)
            return;
        function.kernel().registers()[symbol->rows[0].code].isPinned = true;
        code.namedRegisters.try_emplace(name, symbol->rows[0], function.kindOf(symbol->rows[0]));
    };
    for (const ptx::IndexedRow &row : ptx::rowsIndexedBy(function.syntax(), statement))
        keep(row.address);
    for (const ptx::Subscript &subscript : ptx::subscriptsOf(function.syntax(), statement))
        keep(subscript.array);
    if (ptx::mayMakeRowPointer(function.syntax(), statement))
        keep(statement.arguments[0].name);
    if (copiesAddressOfVariable(function.syntax(), statement))
        keep(statement.arguments[statement.opcode == "st" ? 1 : 0].name);
    for (const ptx::Argument *operand : ptx::decidingOperandsOf(function.syntax(), statement))
        if (!operand->name.empty())
            keep(operand->name);
}

} // namespace kernelpad::cpu
