#pragma once

#include "engine/cpu/decode/Node.h"

namespace kernelpad::cpu {

struct alignas(4) BitField {
    std::uint8_t first = 0;
    std::uint8_t bits = 32;
    std::uint8_t isSigned = 0;
    std::uint8_t unused = 0;

    [[gnu::always_inline]] std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - bits); }

    [[gnu::always_inline]] std::uint64_t extractedFrom(std::uint64_t whole) const
    {
        const std::uint64_t sign = std::uint64_t{isSigned} << (bits - 1);
        return ((whole >> first & mask()) ^ sign) - sign;
    }
};

// Gives every lane the instruction's offset.
Handler fillHandler(RowKind kind);

Node moveNode(Operand to, Operand from, RowKind kind);
Node truncateNode(Operand to, Operand from); // 64 to 32 bits
Node extendNode(Operand to, Operand from, bool isSigned); // 32 to 64 bits
Node extractNode(Row to, Row from, BitField field);
Node insertNode(Row into, Row from, BitField field);
Node invertNode(Operand to, Operand predicate);
Node addWideNode(Operand sum, Operand left, Operand right);
Node localAddressNode(Operand to, std::uint64_t offset); // in the current frame

} // namespace kernelpad::cpu
