#include "engine/ptx/BitOperands.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::ptx {
namespace {

// Whether a wgmma adds to its accumulators. Inline assembly makes that predicate, whose name is not unique, just
// before.
const Argument *accumulatesOperandOf(const Function &function, const Statement &product)
{
    const bool isSparse = std::ranges::contains(product.modifiers, "sp");
    const std::size_t place = isSparse ? 5 : 3;
    if (place >= product.arguments.size())
        return nullptr;
    const Argument &operand = product.arguments[place];
    const Statement &before = (&product)[&product == function.statements.data() ? 0 : -1];
    const bool isMadeBefore = before.opcode == "setp" && before.arguments.size() == 3
        && std::ranges::contains(before.modifiers, "ne") && before.arguments[0].name == operand.name
        && before.arguments[2].name.empty() && before.arguments[2].bits == 0;
    return isMadeBefore ? &before.arguments[1] : &operand;
}

} // namespace

bool multipliesRegisters(const Statement &statement)
{
    return statement.opcode == "mul" && statement.arguments.size() == 3 && !statement.arguments[2].name.empty()
        && std::ranges::contains(statement.modifiers, "lo");
}

std::vector<const Argument *> decidingOperandsOf(const Function &function, const Statement &statement)
{
    const std::string_view opcode = statement.opcode;
    const std::vector<Argument> &arguments = statement.arguments;
    if (opcode == "wgmma") {
        const Argument *accumulates = accumulatesOperandOf(function, statement);
        return accumulates ? std::vector{accumulates} : std::vector<const Argument *>();
    }
    if ((opcode == "vote" || opcode == "match" || opcode == "redux") && arguments.size() == 3)
        return {&arguments[2]};
    const std::size_t operand = opcode == "atom" ? 2 : 1;
    if ((opcode == "atom" || opcode == "red") && operand < arguments.size()
        && (std::ranges::contains(statement.modifiers, "and") || std::ranges::contains(statement.modifiers, "or")))
        return {&arguments[operand]};
    const bool isMask = opcode == "and" || opcode == "or";
    if (isMask && arguments.size() == 3 && arguments[2].name.empty())
        return {&arguments[2]};
    const std::size_t first = isMask || opcode == "lop3" || multipliesRegisters(statement) ? 1
        : opcode == "shl" || opcode == "shr" || opcode == "bfe"                            ? 2
        : opcode == "selp" || opcode == "prmt" || opcode == "shf" || opcode == "bfi"       ? 3
                                                                                           : arguments.size();
    return arguments | std::views::drop(first) | std::views::transform([](const Argument &each) { return &each; })
        | std::ranges::to<std::vector>();
}

} // namespace kernelpad::ptx
