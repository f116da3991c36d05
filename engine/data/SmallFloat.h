#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

// The floating-point formats that C++ lacks.

namespace kernelpad {

enum class Rounding : std::uint8_t { NearestEven, TowardZero, Down, Up, NearestAway };

// What becomes of a value beyond the largest finite one.
enum class Overflow : std::uint8_t {
    Ieee, // infinity where the rounding allows it; NaN in a format that has no infinity
    Saturate, // the largest finite value, also for an infinity
};

struct FloatFormat {
    int exponentBits = 0;
    int fractionBits = 0;
    bool hasInfinity = true; // without it, only the all-ones pattern is NaN

    constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
    constexpr std::uint64_t signBit() const { return std::uint64_t{1} << (exponentBits + fractionBits); }
    constexpr std::uint64_t smallestNormal() const { return std::uint64_t{1} << fractionBits; }
    constexpr std::uint64_t one() const { return smallestNormal() * static_cast<std::uint64_t>(bias()); }
    constexpr std::uint64_t nan() const { return signBit() - 1; } // the one that CUDA makes
    constexpr std::uint64_t infinity() const { return hasInfinity ? signBit() - smallestNormal() : nan(); }
    constexpr std::uint64_t largest() const { return infinity() - 1; }
    constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & (signBit() - 1); }
    constexpr bool isNan(std::uint64_t bits) const { return magnitude(bits) > (hasInfinity ? infinity() : largest()); }
    constexpr bool operator==(const FloatFormat &) const = default;
};

inline constexpr FloatFormat doubleFormat{11, 52};
inline constexpr FloatFormat floatFormat{8, 23};
inline constexpr FloatFormat halfFormat{5, 10};
inline constexpr FloatFormat bfloat16Format{8, 7};
inline constexpr FloatFormat tf32Format{8, 10}; // a register holds it as a float does: shifted left by tf32Padding
inline constexpr FloatFormat e4m3Format{4, 3, false};
inline constexpr FloatFormat e5m2Format{5, 2};
inline constexpr int tf32Padding = 13;

// The bits of significand * 2^exponent, rounded once. A caller that has dropped non-zero bits sets the lowest bit.
constexpr std::uint64_t encodeScaled(FloatFormat format, bool negative, std::uint64_t significand, int exponent,
                                     Rounding rounding, Overflow overflow = Overflow::Ieee)
{
    const std::uint64_t sign = negative ? format.signBit() : 0;
    if (significand == 0)
        return sign;
    const int leadingZeros = std::countl_zero(significand);
    significand <<= leadingZeros;
    const int biased = std::min(exponent + 63 - leadingZeros + format.bias(), 1 << format.exponentBits);
    const int dropped = 63 - format.fractionBits + std::max(1 - biased, 0);
    const std::uint64_t kept = dropped < 64 ? significand >> dropped : 0;
    const std::uint64_t rest = dropped <= 64 ? significand << (64 - dropped) : 1;

    constexpr std::uint64_t tie = std::uint64_t{1} << 63;
    const bool nearest = rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;
    const bool outward = rounding == (negative ? Rounding::Down : Rounding::Up);
    const bool increment =
        nearest ? rest > tie || (rest == tie && (rounding == Rounding::NearestAway || kept % 2)) : outward && rest;
    // The leading bit of `kept`, and any carry from the increment, add to the exponent field.
    const std::uint64_t magnitude = format.smallestNormal() * std::max(biased - 1, 0) + kept + increment;
    if (magnitude <= format.largest())
        return sign | magnitude;
    return sign | (overflow == Overflow::Ieee && (nearest || outward) ? format.infinity() : format.largest());
}

// Any NaN becomes format.nan().
constexpr std::uint64_t encodeFloat(FloatFormat format, double value, Rounding rounding = Rounding::NearestEven,
                                    Overflow overflow = Overflow::Ieee)
{
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const bool negative = bits & doubleFormat.signBit();
    const std::uint64_t magnitude = doubleFormat.magnitude(bits);
    if (doubleFormat.isNan(bits))
        return format.nan();
    if (magnitude == doubleFormat.infinity())
        return (negative ? format.signBit() : 0) | (overflow == Overflow::Ieee ? format.infinity() : format.largest());
    const int biased = std::max(static_cast<int>(magnitude >> doubleFormat.fractionBits), 1);
    const std::uint64_t significand = magnitude - doubleFormat.smallestNormal() * (biased - 1);
    const int exponent = biased - doubleFormat.bias() - doubleFormat.fractionBits;
    return encodeScaled(format, negative, significand, exponent, rounding, overflow);
}

// Exact. Bits above the sign are ignored.
constexpr double decodeFloat(FloatFormat format, std::uint64_t bits)
{
    if (format == doubleFormat)
        return std::bit_cast<double>(bits);
    if (format.isNan(bits))
        return std::numeric_limits<double>::quiet_NaN();
    const std::uint64_t magnitude = format.magnitude(bits);
    const int biased = std::max(static_cast<int>(magnitude >> format.fractionBits), 1);
    const auto significand = static_cast<std::int64_t>(magnitude - format.smallestNormal() * (biased - 1));
    const int exponent = biased - format.bias() - format.fractionBits;
    const auto scale = std::bit_cast<double>(doubleFormat.smallestNormal() * (exponent + doubleFormat.bias()));
    const double value = magnitude == format.infinity() ? std::numeric_limits<double>::infinity()
                                                        : static_cast<double>(significand) * scale;
    return bits & format.signBit() ? -value : value;
}

// The four below do the same for the commonest cases, in a form that loops can vectorise.

constexpr float halfToFloat(std::uint16_t bits)
{
    const std::uint32_t magnitude = bits & 0x7fffU;
    const std::uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    const auto tiny = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    const std::uint32_t isTiny = magnitude < 0x400 ? ~0U : 0;
    return std::bit_cast<float>((bits & 0x8000U) << 16 | (tiny & isTiny) | (normal & ~isTiny));
}

constexpr std::uint16_t floatToHalf(float value)
{
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    const std::uint32_t normal = std::min((magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00U);
    // The last place of 0.5 is a subnormal half's, so the addition does the rounding.
    const std::uint32_t tiny = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
    const std::uint32_t isTiny = magnitude < 113U << 23 ? ~0U : 0;
    const std::uint32_t result = (bits >> 16 & 0x8000) | (tiny & isTiny) | (normal & ~isTiny);
    const std::uint32_t isNan = magnitude > 0x7f800000 ? ~0U : 0;
    return static_cast<std::uint16_t>((0x7fff & isNan) | (result & ~isNan));
}

constexpr float bfloat16ToFloat(std::uint16_t bits)
{
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

constexpr std::uint16_t floatToBfloat16(float value)
{
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const bool isNan = (bits & 0x7fffffffU) > 0x7f800000;
    return static_cast<std::uint16_t>(isNan ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

} // namespace kernelpad
