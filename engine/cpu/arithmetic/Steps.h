#pragma once

#include "engine/cpu/instructions/Shapes.h"

#include <cstring>

// Modifiers multiply: rather than a lane loop for each combination, a statement becomes a few simple steps, and
// the rarer steps read their settings at run time.

namespace kernelpad::cpu {

// The first step reads the statement's sources, and each later one the result of the step before.
struct Step {
    Handler handler = nullptr;
    ValueType result = ValueType::B32;
    std::uint32_t mode = 0;
};

// The last step writes the statement's first operand. Returns true.
bool emitSteps(Decoder &decoder, std::vector<Operand> sources, const std::vector<Step> &steps);

// The `count` operands after the destination.
std::vector<Operand> sourcesOf(Decoder &decoder, ValueType type, std::size_t count);

// Takes the leftmost type, if it is one of these.
std::optional<ValueType> takeTypeAmong(Decoder &decoder, std::initializer_list<ValueType> types);

// Takes .u32 or .s32, and says whether it was the signed one.
bool takeSignedness(Decoder &decoder);

template <class Settings>
std::uint32_t packSettings(const Settings &settings)
{
    static_assert(sizeof settings <= sizeof(std::uint32_t));
    std::uint32_t bits = 0;
    std::memcpy(&bits, &settings, sizeof settings);
    return bits;
}

template <class Settings>
Settings unpackSettings(std::uint32_t bits)
{
    Settings settings;
    std::memcpy(static_cast<void *>(&settings), &bits, sizeof settings);
    return settings;
}

// `width` bits from `position` up, extended. The width is from 1 to 64.
constexpr std::int64_t bitField(std::uint64_t bits, unsigned position, unsigned width, bool isSigned)
{
    const std::uint64_t atTop = bits >> position << (64 - width);
    return isSigned ? static_cast<std::int64_t>(atTop) >> (64 - width)
                    : static_cast<std::int64_t>(atTop >> (64 - width));
}

// The nearest value that an integer of up to 32 bits can hold.
constexpr std::int64_t saturatedTo(std::int64_t value, unsigned width, bool isSigned)
{
    const std::int64_t limit = std::int64_t{1} << (width - isSigned);
    const std::int64_t lowest = isSigned ? -limit : 0;
    return value < lowest ? lowest : value >= limit ? limit - 1 : value;
}

} // namespace kernelpad::cpu
