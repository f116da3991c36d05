// Half and bfloat16 arithmetic. As on the hardware, a sum or a product is a fused multiply-add with a constant.

#include "engine/cpu/arithmetic/FloatBits.h"
#include "engine/cpu/arithmetic/Tables.h"

#include <bit>
#include <cmath>

namespace kernelpad::cpu {
namespace {

struct HalfSettings {
    ValueType type;
    bool flush : 1;
    bool saturate : 1;
    bool relu : 1;
    bool zeroOutOfBounds : 1;
};

// The NaN that the tensor copy engine puts in place of an element outside its tensor.
constexpr std::uint32_t outOfBoundsNan = 0x7ff7;

// a * b + c, with its last bit set if it is inexact. Rounding that to a narrower format is then a single rounding.
float fusedToOdd(float a, float b, float c)
{
    const double product = double{a} * b;
    const double sum = product + c;
    const double addend = sum - product;
    const double lostInSum = (product - (sum - addend)) + (c - addend);
    const auto nearest = static_cast<float>(sum);
    const double lost = (sum - nearest) + lostInSum;
    // Scaled so that no remainder, however small, becomes a zero float.
    const auto outward = static_cast<float>(lost * 0x1p200) * std::copysign(1.0F, nearest);
    const std::uint32_t isBeyond = outward < 0;
    const std::uint32_t isShort = outward > 0;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - isBeyond) | isBeyond | isShort);
}

template <auto widen, auto narrow>
std::uint16_t fusedHalf(std::uint16_t a, std::uint16_t b, std::uint16_t c)
{
    return narrow(fusedToOdd(widen(a), widen(b), widen(c)));
}

template <auto widen, auto narrow>
std::uint32_t fusedHalfPair(std::uint32_t a, std::uint32_t b, std::uint32_t c)
{
    constexpr auto fused = fusedHalf<widen, narrow>;
    return fused(a, b, c) | std::uint32_t{fused(a >> 16, b >> 16, c >> 16)} << 16;
}

std::uint32_t fusedHalfWithSettings(std::uint32_t first, std::uint32_t second, std::uint32_t third, Mode mode)
{
    const auto settings = unpackSettings<HalfSettings>(mode.bits);
    const FloatFormat format = formatOf(settings.type);
    const auto widen = [&](std::uint64_t bits) {
        return static_cast<float>(decodeFloat(format, settings.flush ? flushedBits(format, bits) : bits));
    };
    const auto fused = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) -> std::uint64_t {
        if (settings.zeroOutOfBounds
            && (format.magnitude(a) == outOfBoundsNan || format.magnitude(b) == outOfBoundsNan))
            return 0;
        const float value = fusedToOdd(widen(a), widen(b), widen(c));
        // Whether a result is flushed is decided after rounding it to full precision, as doubling it shows.
        const bool isTiny = format.magnitude(encodeFloat(format, 2.0 * value)) < 2 * format.smallestNormal();
        std::uint64_t result = encodeFloat(format, value);
        if (settings.flush && isTiny)
            result &= format.signBit();
        if (settings.saturate)
            result = unitClampedBits(format, result);
        return settings.relu ? rectifiedBits(format, result) : result;
    };
    return onElements(settings.type, fused, first, second, third);
}

Handler plainHalfHandler(ValueType type)
{
    switch (type) {
    case ValueType::F16: return vectorisedHandler<fusedHalf<halfToFloat, floatToHalf>>();
    case ValueType::F16x2: return vectorisedHandler<fusedHalfPair<halfToFloat, floatToHalf>>();
    case ValueType::BF16: return vectorisedHandler<fusedHalf<bfloat16ToFloat, floatToBfloat16>>();
    default: return vectorisedHandler<fusedHalfPair<bfloat16ToFloat, floatToBfloat16>>();
    }
}

std::vector<Operand> fusedHalfSources(Decoder &decoder, ValueType type)
{
    const FloatFormat format = formatOf(type);
    const auto constant = [&](std::uint64_t bits) {
        return decoder.constant(isPair(type) ? bits * 0x10001 : bits, type);
    };
    const Operand a = decoder.source(1, type);
    const Operand b = decoder.source(2, type);
    if (decoder.opcode() == "add")
        return {a, constant(format.one()), b};
    if (decoder.opcode() == "sub")
        return {b, constant(format.signBit() | format.one()), a};
    return {a, b, decoder.opcode() == "mul" ? constant(format.signBit()) : decoder.source(3, type)};
}

bool decodeHalfArithmetic(Decoder &decoder)
{
    const auto type = takeHalfType(decoder);
    if (!type)
        return false;
    decoder.take("rn");
    const HalfSettings settings{*type, decoder.take("ftz"), decoder.take("sat"), decoder.take("relu"),
                                decoder.take("oob")};
    const bool isPlain = !settings.flush && !settings.saturate && !settings.relu && !settings.zeroOutOfBounds;
    const Handler handler = isPlain ? plainHalfHandler(*type) : lanewiseHandler<fusedHalfWithSettings>();
    return emitSteps(decoder, fusedHalfSources(decoder, *type), {{handler, *type, packSettings(settings)}});
}

constexpr auto halfRows = std::to_array<Opcode>({
    {"add", decodeHalfArithmetic},
    {"sub", decodeHalfArithmetic},
    {"mul", decodeHalfArithmetic},
    {"fma", decodeHalfArithmetic},
});

} // namespace

OpcodeTable halfOpcodes()
{
    return halfRows;
}

} // namespace kernelpad::cpu
