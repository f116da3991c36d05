#include "engine/analysis/values/BitFlow.h"

#include "engine/ptx/BitOperands.h"

#include <algorithm>
#include <map>

namespace kernelpad::analysis {
namespace {

using FlowKind = BitFlow::Kind;

std::uint8_t widthOf(ptx::ValueType type)
{
    return static_cast<std::uint8_t>(std::max(8 * ptx::bytesOf(type), 1U));
}

// Those that can come out as 0 and as 1.
Bits undefinedByTable(unsigned table, const BitFlow::Sources &undefined, const BitFlow::Sources &values)
{
    std::array<Bits, 2> canBe{};
    for (unsigned row = 0; row < 8; ++row) {
        Bits possible = allBits;
        for (unsigned source = 0; source < 3; ++source)
            possible &= undefined[source] | ((row >> (2 - source) & 1) != 0 ? values[source] : ~values[source]);
        canBe[table >> row & 1] |= possible;
    }
    return canBe[0] & canBe[1];
}

Bits permuted(Bits bytes, Bits selector, Bits undefinedSelector)
{
    Bits result = 0;
    for (unsigned place = 0; place < 4; ++place) {
        const Bits choice = selector >> 4 * place & 15;
        const Bits byte = bytes >> 8 * (choice & 7) & 0xff;
        const bool isUnknown = (undefinedSelector >> 4 * place & 15) != 0;
        result |= (isUnknown ? 0xff : choice < 8 ? byte : (byte >> 7) * 0xff) << 8 * place;
    }
    return result;
}

Bits reversed(Bits bits, unsigned width)
{
    Bits result = 0;
    for (unsigned bit = 0; bit < width; ++bit)
        result = result << 1 | (bits >> bit & 1);
    return result;
}

Bits unmaskedResult(const BitFlow &flow, const BitFlow::Sources &undefined, const BitFlow::Sources &values)
{
    const unsigned width = flow.sourceBits;
    const Bits a = undefined[0] & lowBits(width);
    const Bits b = undefined[1] & lowBits(width);
    const Bits any = a | b | (undefined[2] & lowBits(flow.resultBits));
    const auto pair = [half = flow.resultBits / 2U](Bits low, Bits high) {
        return (low != 0 ? lowBits(half) : 0) | (high != 0 ? ~lowBits(half) : 0);
    };
    const auto shiftedRight = [&](Bits distance) {
        const Bits wide = extendedBits(a, width, flow.isSigned);
        return distance >= 64 ? (flow.isSigned ? -(wide >> 63) : 0)
                              : extendedBits(wide >> distance, 64 - static_cast<unsigned>(distance), flow.isSigned);
    };
    const Bits funnel = flow.clamps ? std::min<Bits>(values[2], 32) : values[2] % 32;
    switch (flow.kind) {
    case FlowKind::Copy: return extendedBits(a, width, flow.isSigned);
    case FlowKind::Sum: return any | -any;
    case FlowKind::Product: return (a == 0 && values[0] == 0) || (b == 0 && values[1] == 0) ? 0 : any | -any;
    case FlowKind::Logic: return undefinedByTable(flow.table, undefined, values);
    case FlowKind::ShiftLeft: return undefined[1] != 0 ? allBits : values[1] >= 64 ? 0 : a << values[1];
    case FlowKind::ShiftRight: return undefined[1] != 0 ? allBits : shiftedRight(values[1]);
    case FlowKind::FunnelLeft: return undefined[2] != 0 ? allBits : (b << 32 | a) << funnel >> 32;
    case FlowKind::FunnelRight: return undefined[2] != 0 ? allBits : (b << 32 | a) >> funnel;
    case FlowKind::Extract:
        if (((undefined[1] | undefined[2]) & 0xff) != 0)
            return allBits;
        return extendedBits(shiftedRight(values[1] & 0xff), std::min<unsigned>(values[2] & 0xff, 64), flow.isSigned);
    case FlowKind::Insert: {
        if (((undefined[2] | undefined[3]) & 0xff) != 0)
            return allBits;
        const Bits first = values[2] & 0xff;
        return first >= 64 ? b : (b & ~(lowBits(values[3] & 0xff) << first)) | (a & lowBits(values[3] & 0xff)) << first;
    }
    case FlowKind::Permute: return permuted(b << 32 | a, values[2], undefined[2]);
    case FlowKind::Reverse: return reversed(a, width);
    case FlowKind::Select: return undefined[2] != 0 ? allBits : values[2] != 0 ? a : b;
    case FlowKind::Halves: return pair(any & lowBits(width / 2), any >> width / 2);
    case FlowKind::PackedPair: return pair(b, a);
    }
    return allBits;
}

std::optional<BitFlow> flowOfConversion(const ptx::Statement &statement, BitFlow flow, bool isFromInteger)
{
    const auto &modifiers = statement.modifiers;
    const std::string_view target = modifiers.size() < 2 ? "" : modifiers[modifiers.size() - 2];
    const auto to = ptx::valueTypeNamed(target);
    if (!to)
        return std::nullopt;
    flow.resultBits = widthOf(*to);
    if (target.ends_with("x2"))
        flow.kind = statement.arguments.size() == 3 ? FlowKind::PackedPair : FlowKind::Halves;
    else if (!isFromInteger || !ptx::isInteger(*to) || modifiers.size() != 2)
        return std::nullopt;
    return flow;
}

} // namespace

Bits BitFlow::undefinedResult(const Sources &undefined, const Sources &values) const
{
    return unmaskedResult(*this, undefined, values) & lowBits(resultBits);
}

std::optional<BitFlow> bitFlowOf(const ptx::Statement &statement)
{
    const std::string_view opcode = statement.opcode;
    const auto has = [&](std::string_view modifier) { return std::ranges::contains(statement.modifiers, modifier); };
    const auto type = statement.modifiers.empty() ? std::nullopt : ptx::valueTypeNamed(statement.modifiers.back());
    if (!type || ptx::bytesOf(*type) > sizeof(Bits) || statement.arguments.size() > 5
        || std::ranges::contains(statement.arguments, ptx::Argument::Kind::List, &ptx::Argument::kind))
        return std::nullopt;
    BitFlow flow{.sourceBits = widthOf(*type),
                 .resultBits = widthOf(*type),
                 .isSigned = ptx::isSignedInteger(*type),
                 .clamps = has("clamp")};
    if (opcode == "cvt")
        return flowOfConversion(statement, flow, ptx::isInteger(*type));

    static const std::map<std::string_view, std::uint8_t> tables{
        {"and", 0xc0}, {"or", 0xfc}, {"xor", 0x3c}, {"not", 0x0f}};
    static const std::map<std::string_view, FlowKind> moves{{"mov", FlowKind::Copy},       {"shl", FlowKind::ShiftLeft},
                                                            {"shr", FlowKind::ShiftRight}, {"bfe", FlowKind::Extract},
                                                            {"bfi", FlowKind::Insert},     {"prmt", FlowKind::Permute},
                                                            {"brev", FlowKind::Reverse},   {"selp", FlowKind::Select}};
    const bool isSum = opcode == "add" || opcode == "sub" || opcode == "neg" || opcode == "mul" || opcode == "mad";
    if (const auto move = moves.find(opcode); move != moves.end()) {
        flow.kind = move->second;
    } else if (tables.contains(opcode) || (opcode == "lop3" && statement.arguments.size() == 5)) {
        flow.kind = FlowKind::Logic;
        flow.table = opcode == "lop3" ? static_cast<std::uint8_t>(statement.arguments[4].bits) : tables.at(opcode);
    } else if (opcode == "shf") {
        flow.kind = has("l") ? FlowKind::FunnelLeft : FlowKind::FunnelRight;
    } else if (statement.modifiers.back().ends_with("x2") && opcode != "setp") {
        flow.kind = FlowKind::Halves;
    } else if (isSum && ptx::isInteger(*type) && !has("hi") && !has("sat")) {
        flow.kind = ptx::multipliesRegisters(statement) ? FlowKind::Product : FlowKind::Sum;
        flow.resultBits *= has("wide") ? 2 : 1;
    } else {
        return std::nullopt;
    }
    return flow;
}

} // namespace kernelpad::analysis
