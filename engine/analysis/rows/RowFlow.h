#pragma once

#include <cstdint>

namespace kernelpad::analysis {

// What a statement does with a pointer to a row or a member array that is kept: in memory, in an argument or a result,
// or past a branch. Memory knows the row of each aligned 8 bytes, however they are moved.
struct RowFlow {
    std::uint64_t madeBytes = 0; // its result is the start of a row of this size
    bool passes = false; // its results take the row of its first source; a load or a store moves rows with its values
    bool isHeld = false; // its access must stay in the row of its address
};

constexpr std::uint64_t rowSlotBytes = 8;

} // namespace kernelpad::analysis
