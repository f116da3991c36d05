#pragma once

#include "engine/ptx/Syntax.h"

namespace kernelpad::ptx {

// The `tile[y]` of `tile[y][x]`.
struct IndexedRow {
    enum class Basis : std::uint8_t {
        Code,
        Spelling, // of the line, so it is often another array's
        Pointer, // likewise; it decayed, so a first row may stand for the whole table
        Declaration, // of a pointer to rows, which holds whatever the memory's type is
    };

    std::string_view address; // the register that holds it
    std::uint64_t rowBytes = 0; // what the index before was multiplied by
    std::uint64_t elementBytes = 0; // and the index after; 0 when that is a constant
    Basis basis = Basis::Code;
    std::string_view table{}; // the pointer's name, with Declaration
};

// For a load or a store of a -G build, which adds each subscript to the address in a step of its own. Only rows that
// are chosen by a variable, on the line of the access, are told from a flat pointer. The store of an argument
// stands for an access through it.
std::vector<IndexedRow> rowsIndexedBy(const Function &function, const Statement &access);

// A variable subscript. Only the source tells whether it is one of an array or of a pointer.
struct Subscript {
    std::string_view array; // the register that it is added to
    std::uint64_t elementBytes = 0;
    std::optional<std::uint64_t> offset; // the constant that was added before, on the same line
};

std::vector<Subscript> subscriptsOf(const Function &function, const Statement &access);

// Of an `add address, base, offset`; 0 when the offset is a constant.
std::uint64_t strideOf(const Function &function, const Statement &sum);
// Whether it is an `add` whose address outlives its line, or goes into another sum or a call.
bool mayMakeRowPointer(const Function &function, const Statement &statement);

} // namespace kernelpad::ptx
