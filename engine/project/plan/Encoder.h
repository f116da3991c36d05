#pragma once

#include "engine/project/plan/Expression.h"

namespace kernelpad {

// Turns what a person wrote into the bytes of a type.
class Encoder {
public:
    Encoder(const Scope &scope, BufferAddresses addresses, std::optional<std::int64_t> pass = {});

    // `to` has the type's size and is all zeros.
    Result<> encode(const Value &value, const Type &type, std::byte *to) const;

private:
    Result<Operand> operandOf(const Value &value, const Type &type) const;
    Result<> encodeMembers(const Value::Table &table, const Type &type, std::byte *to) const;
    Result<> encodeItems(const Value::List &items, const Type &type, std::byte *to) const;
    Result<> encodePointer(const Operand &pointer, const Type &type, std::byte *to) const;
    Result<> encodeOpaque(const Value &value, const Type &type, std::byte *to) const;

    const Scope &m_scope;
    BufferAddresses m_addresses;
    std::optional<std::int64_t> m_pass;
};

} // namespace kernelpad
