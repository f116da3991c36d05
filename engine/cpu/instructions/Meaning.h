#pragma once

#include "engine/cpu/Instruction.h"

#include <vector>

// What the everyday handlers compute, so that native/ can generate the same. It calls every other handler.
namespace kernelpad::cpu {

enum class Operation : std::uint8_t {
    Unknown,
    Move, // of a predicate, the mode is all ones to invert it
    Add,
    Subtract,
    Negate,
    Multiply,
    MultiplyAdd,
    MultiplyHigh,
    MultiplyWide,
    Divide,
    Remainder,
    Minimum,
    Maximum,
    Absolute,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    Select,
    Extend, // 32 to 64 bits
    Truncate,
    ExtractField, // of at most 32 bits; the mode of these two is a BitField
    InsertField,
    CountOnes,
    CountLeadingZeros,
    FindTopBit, // the mode is 1 to count from the top
    ReverseBits,
    PermuteBytes,

    Reciprocal,
    SquareRoot,
    ReciprocalRoot,
    Exp2, // ex2.approx: its mode is a value for the SSE control register
    Saturate,
    CopySign, // of the first source
    ToHalf,
    ToFloat,
    ToDouble,
    ToSigned, // these two give 32 bits, and round toward zero
    ToUnsigned,
    RoundToNearest, // these four are in the order of x86's rounding modes
    RoundDown,
    RoundUp,
    RoundToZero,

    Equal, // the mode of these five is all ones to invert the result
    Less,
    LessOrEqual,
    Unequal,
    Ordered,

    Load,
    Store,
    Locate, // no handler: the bounds check of a group of accesses
    Preload, // no handler: four neighbouring words for each lane, which later loads use
    BlockIndex, // the offset is the axis
    LocalAddress, // the offset is from the start of the current call's local memory
    FirstLane, // gives every lane the value of the first active one
    SkipMark,
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    Collective,
    WholeWarp,
    Barrier, // a kernel's own __syncthreads()
    Call, // the mode is the callee's place in the module
    Enter, // no handler: the start of a function, once it has its arguments
    Return,
    Jump,
    Branch,
    Exit,
    LeaveLoop, // no handler: a lane goes back from a ScalarLoop to its warp
    Interpreted, // the interpreter must schedule it
};

constexpr bool isComparison(Operation operation)
{
    return operation >= Operation::Equal && operation <= Operation::Ordered;
}

constexpr bool isShuffle(Operation operation)
{
    return operation >= Operation::ShuffleUp && operation <= Operation::ShuffleIndex;
}

struct Meaning {
    Handler handler = nullptr;
    Operation operation = Operation::Unknown;
    ValueType type = ValueType::U32; // of the first source
    bool hasOneNan = false; // a NaN result has the bits 0x7fffffff
    bool isControlled = false; // the mode is a value for the SSE control register
};

using Meanings = std::vector<Meaning>;

void addIntegerMeanings(Meanings &all);
void addFloatMeanings(Meanings &all);
void addCompareMeanings(Meanings &all); // also of the handlers that compare and branch
void addMoveMeanings(Meanings &all);
void addControlMeanings(Meanings &all);
void addCollectiveMeanings(Meanings &all);
void addArithmeticMeanings(Meanings &all);

// Of the power series that Exp2 sums, from the constant on.
std::array<float, 8> exp2Coefficients();

// In a launch whose clusters are single blocks.
bool readsBlockIndex(const Instruction &instruction);

} // namespace kernelpad::cpu
