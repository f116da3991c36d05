#include "engine/cpu/decode/WatchedOperands.h"

#include "engine/cpu/decode/InstructionSet.h"
#include "engine/ptx/BitOperands.h"
#include "engine/ptx/RowAccess.h"

namespace kernelpad::cpu {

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
    for (const ptx::Argument *operand : ptx::decidingOperandsOf(function.syntax(), statement))
        if (!operand->name.empty())
            keep(operand->name);
}

} // namespace kernelpad::cpu
