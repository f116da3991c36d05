#pragma once

#include "engine/cpu/arithmetic/Steps.h"
#include "engine/data/SmallFloat.h"

#include <bit>

// What the floating-point modifiers do to a value of any format.

namespace kernelpad::cpu {

// Of one element, for a packed type.
constexpr FloatFormat formatOf(ValueType type)
{
    using enum ValueType;
    switch (type) {
    case F16:
    case F16x2: return halfFormat;
    case BF16:
    case BF16x2: return bfloat16Format;
    case E4M3x2: return e4m3Format;
    case E5M2x2: return e5m2Format;
    case TF32: return tf32Format;
    case F64: return doubleFormat;
    default: return floatFormat;
    }
}

constexpr unsigned widthOf(FloatFormat format)
{
    return static_cast<unsigned>(1 + format.exponentBits + format.fractionBits);
}

constexpr bool isPair(ValueType type)
{
    using enum ValueType;
    return type == F16x2 || type == BF16x2 || type == E4M3x2 || type == E5M2x2;
}

inline std::optional<ValueType> takeHalfType(Decoder &decoder)
{
    return takeTypeAmong(decoder, {ValueType::F16, ValueType::F16x2, ValueType::BF16, ValueType::BF16x2});
}

inline std::optional<Rounding> takeRounding(Decoder &decoder)
{
    const auto choice = decoder.takeOneOf({"rn", "rz", "rm", "rp"});
    return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

// Applies `operation` to the one element of each source, or to both halves of a pair.
template <class Operation, class... Sources>
constexpr std::uint32_t onElements(ValueType type, Operation operation, Sources... sources)
{
    if (type == ValueType::F32)
        return static_cast<std::uint32_t>(operation(sources...));
    const auto low = static_cast<std::uint32_t>(operation((sources & 0xffffU)...));
    return isPair(type) ? low | static_cast<std::uint32_t>(operation((sources >> 16)...)) << 16 : low;
}

// .ftz
constexpr std::uint64_t flushedBits(FloatFormat format, std::uint64_t bits)
{
    return format.magnitude(bits) < format.smallestNormal() ? bits & format.signBit() : bits;
}

// .sat
constexpr std::uint64_t unitClampedBits(FloatFormat format, std::uint64_t bits)
{
    return format.isNan(bits) || bits & format.signBit() ? 0 : std::min(bits, format.one());
}

// .relu
constexpr std::uint64_t rectifiedBits(FloatFormat format, std::uint64_t bits)
{
    return format.isNan(bits) ? format.nan() : bits & format.signBit() ? 0 : bits;
}

// Single-precision arithmetic has one NaN, whatever went in.
constexpr float withDeviceNan(float value)
{
    return value != value ? std::bit_cast<float>(0x7fffffffU) : value;
}

// Double-precision arithmetic hands on a NaN operand, and makes the same NaN of its own as x86 does.
constexpr double withDeviceNan(double value)
{
    return value;
}

Step flushFloatStep(); // .ftz on a float
Step clampFloatStep(); // .sat on a float

} // namespace kernelpad::cpu
