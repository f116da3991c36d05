#include "engine/ptx/RowAccess.h"

#include <algorithm>

namespace kernelpad::ptx {
namespace {

// Null unless the register was written earlier on the same line.
const Statement *writerOnLine(const Function &function, const Statement &reader, std::string_view name)
{
    constexpr std::ptrdiff_t farthest = 256;
    const Statement *first = &reader - std::min(&reader - function.statements.data(), farthest);
    for (const Statement *at = &reader; at != first && at[-1].place == reader.place;) {
        --at;
        if (!at->arguments.empty() && at->arguments[0].kind == Argument::Kind::Name && at->arguments[0].name == name)
            return at;
    }
    return nullptr;
}

// The additions that make the address of a load or a store, the last one first.
std::vector<const Statement *> sumsBehind(const Function &function, const Statement &access)
{
    const auto address = std::ranges::find(access.arguments, Argument::Kind::Address, &Argument::kind);
    if ((access.opcode != "ld" && access.opcode != "st") || address == access.arguments.end())
        return {};
    const bool isArgument = access.opcode == "st" && std::ranges::contains(access.modifiers, "param");
    const Statement *sum = writerOnLine(function, access, isArgument ? access.arguments.back().name : address->name);
    while (isArgument && sum && sum->opcode == "mov" && sum->arguments.size() == 2)
        sum = writerOnLine(function, *sum, sum->arguments[1].name);
    std::vector<const Statement *> sums;
    for (; sum && sum->opcode == "add" && sum->arguments.size() == 3;
         sum = writerOnLine(function, *sum, sum->arguments[1].name))
        sums.push_back(sum);
    return sums;
}

} // namespace

std::uint64_t strideOf(const Function &function, const Statement &sum)
{
    if (sum.arguments[2].kind != Argument::Kind::Name)
        return 0;
    const Statement *scale = writerOnLine(function, sum, sum.arguments[2].name);
    if (!scale || scale->arguments.size() != 3 || scale->arguments[2].kind != Argument::Kind::Integer)
        return 1;
    const std::uint64_t factor = scale->arguments[2].bits;
    return scale->opcode == "shl" ? std::uint64_t{1} << factor % 64 : scale->opcode == "mul" ? factor : 1;
}

bool mayMakeRowPointer(const Function &function, const Statement &statement)
{
    if (statement.opcode != "add" || statement.arguments.size() != 3
        || !std::ranges::contains(statement.modifiers, "s64"))
        return false;
    const Statement *end = function.statements.data() + function.statements.size();
    for (const Statement *at = &statement + 1; at != end && at->place == statement.place; ++at)
        for (const Argument &argument : at->arguments)
            if (argument.name == statement.arguments[0].name)
                return argument.kind != Argument::Kind::Address || argument.bits != 0;
    return true;
}

std::vector<IndexedRow> rowsIndexedBy(const Function &function, const Statement &access)
{
    const auto address = std::ranges::find(access.arguments, Argument::Kind::Address, &Argument::kind);
    std::vector<IndexedRow> rows;
    std::uint64_t elementBytes = 0;
    for (const Statement *sum : sumsBehind(function, access)) {
        const std::uint64_t stride = strideOf(function, *sum);
        if (stride > elementBytes && (elementBytes != 0 || address->bits != 0))
            rows.push_back({sum->arguments[0].name, stride, elementBytes});
        elementBytes = stride;
    }
    return rows;
}

std::vector<Subscript> subscriptsOf(const Function &function, const Statement &access)
{
    std::vector<Subscript> subscripts;
    bool followsSubscript = false;
    for (const Statement *sum : sumsBehind(function, access)) {
        const std::uint64_t stride = strideOf(function, *sum);
        if (stride != 0)
            subscripts.push_back({sum->arguments[1].name, stride});
        else if (followsSubscript && !sum->arguments[1].name.starts_with("%SP"))
            subscripts.back().offset = sum->arguments[2].bits;
        followsSubscript = stride != 0;
    }
    return subscripts;
}

} // namespace kernelpad::ptx
