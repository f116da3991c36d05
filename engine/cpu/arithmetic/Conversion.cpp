// cvt between any two types, with any modifiers.

#include "engine/cpu/arithmetic/Conversion.h"

#include "engine/cpu/arithmetic/Tables.h"

#include <algorithm>
#include <cmath>

namespace kernelpad::cpu {
namespace {

std::uint64_t extendedAs(ValueType type, std::uint64_t bits)
{
    return static_cast<std::uint64_t>(bitField(bits, 0, 8 * bytesOf(type), isSignedInteger(type)));
}

std::uint64_t clampedToType(ValueType type, __int128 value)
{
    const __int128 limit = __int128{1} << (8 * bytesOf(type) - isSignedInteger(type));
    return static_cast<std::uint64_t>(std::clamp<__int128>(value, isSignedInteger(type) ? -limit : 0, limit - 1));
}

double wholeNumber(double value, Rounding rounding)
{
    switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::rint(value);
    }
}

std::uint64_t convertInteger(const Conversion &conversion, std::uint64_t bits)
{
    const std::uint64_t value = extendedAs(conversion.from, bits);
    const bool negative = isSignedInteger(conversion.from) && static_cast<std::int64_t>(value) < 0;
    const std::uint64_t magnitude = negative ? -value : value;
    if (isInteger(conversion.to)) {
        const __int128 exact = negative ? -__int128{magnitude} : __int128{magnitude};
        return conversion.saturate ? clampedToType(conversion.to, exact) : extendedAs(conversion.to, value);
    }
    const FloatFormat format = formatOf(conversion.to);
    const std::uint64_t result = encodeScaled(format, negative, magnitude, 0, conversion.rounding);
    return conversion.saturate ? unitClampedBits(format, result) : result;
}

std::uint64_t convertToInteger(const Conversion &conversion, double value)
{
    if (!std::isnan(value))
        return clampedToType(conversion.to, static_cast<__int128>(std::clamp(value, -0x1p65, 0x1p65)));
    const bool involves64Bits = conversion.from == ValueType::F64 || bytesOf(conversion.to) == 8;
    return involves64Bits ? extendedAs(conversion.to, std::uint64_t{1} << (8 * bytesOf(conversion.to) - 1)) : 0;
}

// A NaN keeps its sign and the top of its payload only on its way to or from a double.
std::uint64_t convertNan(FloatFormat to, FloatFormat from, std::uint64_t bits)
{
    if (to != doubleFormat && from != doubleFormat)
        return to.nan();
    const std::uint64_t payload = bits << (64 - from.fractionBits) >> (64 - to.fractionBits);
    return (bits & from.signBit() ? to.signBit() : 0) | to.infinity() | to.smallestNormal() / 2 | payload;
}

std::uint64_t convertFloat(const Conversion &conversion, std::uint64_t bits)
{
    const FloatFormat from = formatOf(conversion.from);
    if (conversion.flush && from == floatFormat)
        bits = from.isNan(bits) ? from.nan() : flushedBits(from, bits);
    const double exact = decodeFloat(from, bits);
    const double value = conversion.toWhole ? wholeNumber(exact, conversion.rounding) : exact;
    if (isInteger(conversion.to))
        return convertToInteger(conversion, value);

    const FloatFormat to = formatOf(conversion.to);
    const Overflow overflow = conversion.finite ? Overflow::Saturate : Overflow::Ieee;
    std::uint64_t result =
        from.isNan(bits) ? convertNan(to, from, bits) : encodeFloat(to, value, conversion.rounding, overflow);
    if (conversion.flush && to == floatFormat)
        result = flushedBits(to, result);
    if (conversion.saturate)
        result = unitClampedBits(to, result);
    if (conversion.relu)
        result = rectifiedBits(to, result);
    return to == tf32Format ? result << tf32Padding : result;
}

template <class To, class From>
To convertAny(From bits, Mode mode)
{
    const auto conversion = unpackSettings<Conversion>(mode.bits);
    return static_cast<To>(isInteger(conversion.from) ? convertInteger(conversion, bits)
                                                      : convertFloat(conversion, bits));
}

std::uint32_t convertTwo(std::uint32_t high, std::uint32_t low, Mode mode)
{
    const auto conversion = unpackSettings<Conversion>(mode.bits);
    const unsigned width = widthOf(formatOf(conversion.to));
    return static_cast<std::uint32_t>(convertFloat(conversion, high) << width | convertFloat(conversion, low));
}

std::uint32_t convertPair(std::uint32_t pair, Mode mode)
{
    return convertTwo(pair >> widthOf(formatOf(unpackSettings<Conversion>(mode.bits).from)), pair, mode);
}

// The hardware has no .rna: the assembler adds half of the last place and cuts, which mangles a NaN.
std::uint32_t roundAwayToTf32(std::uint32_t bits, Mode saturate)
{
    constexpr std::uint32_t lastPlace = 1U << tf32Padding;
    const auto isFinite = [](std::uint32_t value) { return floatFormat.magnitude(value) < floatFormat.infinity(); };
    const std::uint32_t rounded = (isFinite(bits) ? bits + lastPlace / 2 : bits) & -lastPlace;
    return saturate.bits && !isFinite(rounded) ? rounded - lastPlace : rounded;
}

Handler generalConversionHandler(const Conversion &conversion)
{
    using std::uint32_t, std::uint64_t;
    if (isPair(conversion.to))
        return isPair(conversion.from) ? lanewiseHandler<convertPair>() : lanewiseHandler<convertTwo>();
    if (bytesOf(conversion.to) == 8) {
        return bytesOf(conversion.from) == 8 ? lanewiseHandler<convertAny<uint64_t, uint64_t>>()
                                             : lanewiseHandler<convertAny<uint64_t, uint32_t>>();
    }
    return bytesOf(conversion.from) == 8 ? lanewiseHandler<convertAny<uint32_t, uint64_t>>()
                                         : lanewiseHandler<convertAny<uint32_t, uint32_t>>();
}

bool isConvertible(ValueType to, ValueType from)
{
    using enum ValueType;
    const auto isScalar = [](ValueType type) {
        return isInteger(type) || type == F16 || type == BF16 || type == F32 || type == F64;
    };
    if (isPair(to))
        return from == F32 || isPair(from);
    return to == TF32 ? from == F32 : isScalar(to) && isScalar(from);
}

bool decodeConversion(Decoder &decoder)
{
    const auto to = decoder.takeType();
    const auto from = decoder.takeType();
    if (decoder.has("pack") || !to || !from || !isConvertible(*to, *from))
        return false;
    if (to == ValueType::TF32 && decoder.take("rna"))
        return vectorised<roundAwayToTf32>(decoder, decoder.take("satfinite"));
    const auto whole = decoder.takeOneOf({"rni", "rzi", "rmi", "rpi"});
    if (!whole && isInteger(*to) && !isInteger(*from))
        return decoder.reject("a conversion to an integer needs .rni, .rzi, .rmi or .rpi");
    const Conversion conversion{
        .to = *to,
        .from = *from,
        .rounding = whole ? static_cast<Rounding>(*whole) : takeRounding(decoder).value_or(Rounding::NearestEven),
        .toWhole = whole.has_value(),
        .flush = decoder.take("ftz") && to != ValueType::F16, // the GPU ignores it there
        .saturate = decoder.take("sat"),
        .relu = decoder.take("relu"),
        .finite = decoder.take("satfinite"),
    };
    std::vector<Step> steps = fastConversionSteps(conversion);
    if (steps.empty())
        steps = {{generalConversionHandler(conversion), *to, packSettings(conversion)}};
    return emitSteps(decoder, sourcesOf(decoder, *from, isPair(*to) && !isPair(*from) ? 2 : 1), steps);
}

struct PackSettings {
    std::uint8_t width;
    bool isSigned;
};

std::uint32_t packSaturated(std::int32_t high, std::int32_t low, std::uint32_t rest, Mode mode)
{
    const auto settings = unpackSettings<PackSettings>(mode.bits);
    const auto field = [&](std::int32_t value) {
        return bitField(saturatedTo(value, settings.width, settings.isSigned), 0, settings.width, false);
    };
    return static_cast<std::uint32_t>((std::uint64_t{rest} << settings.width | field(high)) << settings.width
                                      | field(low));
}

bool decodePackingConversion(Decoder &decoder)
{
    const auto type = decoder.takeOneOf({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
    if (!type || !decoder.take("pack") || !decoder.take("sat") || !decoder.take("s32"))
        return false;
    const PackSettings settings{static_cast<std::uint8_t>(2 << *type / 2), *type % 2 == 1};
    std::vector<Operand> sources = sourcesOf(decoder, ValueType::S32, 2);
    sources.push_back(decoder.take("b32") ? decoder.source(3, ValueType::B32) : decoder.constant(0, ValueType::B32));
    return emitSteps(decoder, sources, {{lanewiseHandler<packSaturated>(), ValueType::B32, packSettings(settings)}});
}

constexpr auto conversionRows = std::to_array<Opcode>({{"cvt", decodeConversion}, {"cvt", decodePackingConversion}});

} // namespace

OpcodeTable conversionOpcodes()
{
    return conversionRows;
}

} // namespace kernelpad::cpu
