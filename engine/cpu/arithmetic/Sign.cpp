// Floating-point instructions that round nothing: abs, neg, copysign, min, max and testp.

#include "engine/cpu/arithmetic/FloatBits.h"
#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/instructions/Meaning.h"

#include <cmath>

namespace kernelpad::cpu {
namespace {

struct SignSettings {
    bool flush : 1;
    bool isSecondOpcode : 1; // neg rather than abs, max rather than min
    bool keepNan : 1;
    bool xorSign : 1;
};

template <ValueType type>
std::uint32_t withSignChanged(std::uint32_t source, Mode mode)
{
    static constexpr FloatFormat format = formatOf(type);
    const auto settings = unpackSettings<SignSettings>(mode.bits);
    const auto change = [&](std::uint64_t bits) {
        const std::uint64_t value = settings.flush ? flushedBits(format, bits) : bits;
        if (format.isNan(value))
            return format.nan();
        return settings.isSecondOpcode ? value ^ format.signBit() : format.magnitude(value);
    };
    return onElements(type, change, source);
}

template <ValueType type>
std::uint32_t extremeOf(std::uint32_t first, std::uint32_t second, Mode mode)
{
    static constexpr FloatFormat format = formatOf(type);
    const auto settings = unpackSettings<SignSettings>(mode.bits);
    const auto prepared = [&](std::uint64_t bits) {
        const std::uint64_t value = settings.flush ? flushedBits(format, bits) : bits;
        return settings.xorSign ? format.magnitude(value) : value;
    };
    // Puts -0 below +0.
    const auto rank = [](std::uint64_t bits) {
        const auto magnitude = static_cast<std::int64_t>(format.magnitude(bits));
        return bits & format.signBit() ? ~magnitude : magnitude;
    };
    const auto choose = [&](std::uint64_t a, std::uint64_t b) {
        const std::uint64_t sign = settings.xorSign ? (a ^ b) & format.signBit() : 0;
        if (settings.keepNan ? format.isNan(a) || format.isNan(b) : format.isNan(a) && format.isNan(b))
            return format.nan();
        a = prepared(a);
        b = prepared(b);
        const bool takeB = format.isNan(a) || (!format.isNan(b) && (rank(a) < rank(b)) == settings.isSecondOpcode);
        return (takeB ? b : a) | sign;
    };
    return onElements(type, choose, first, second);
}

// Gives `decode` the statement's type as a template argument.
template <class Decode>
bool withNarrowFloatType(Decoder &decoder, Decode decode)
{
    using enum ValueType;
    switch (decoder.takeType().value_or(Pred)) {
    case F16: return decode.template operator()<F16>();
    case F16x2: return decode.template operator()<F16x2>();
    case BF16: return decode.template operator()<BF16>();
    case BF16x2: return decode.template operator()<BF16x2>();
    case F32: return decode.template operator()<F32>();
    default: return false;
    }
}

bool decodeSignChange(Decoder &decoder)
{
    const std::uint32_t mode = packSettings(SignSettings{decoder.take("ftz"), decoder.opcode() == "neg"});
    return withNarrowFloatType(decoder, [&]<ValueType type> {
        return emitLanewise(decoder, lanewiseHandler<withSignChanged<type>>(), std::array{type, type}, mode);
    });
}

bool decodeFloatExtreme(Decoder &decoder)
{
    const std::uint32_t mode =
        packSettings(SignSettings{decoder.take("ftz"), decoder.opcode() == "max", decoder.take("NaN"),
                                  decoder.take("xorsign") && decoder.take("abs")});
    return withNarrowFloatType(decoder, [&]<ValueType type> {
        return emitLanewise(decoder, lanewiseHandler<extremeOf<type>>(), std::array{type, type, type}, mode);
    });
}

template <class T>
T withSignOf(T sign, T magnitude)
{
    return std::copysign(magnitude, sign);
}

bool decodeCopySign(Decoder &decoder)
{
    if (decoder.take("f32"))
        return vectorised<withSignOf<float>>(decoder);
    return decoder.take("f64") && vectorised<withSignOf<double>>(decoder);
}

enum class FloatClass : std::uint8_t { Finite, Infinite, Number, NotANumber, Normal, Subnormal };

template <class T>
bool isOfClass(T value, Mode mode)
{
    switch (static_cast<FloatClass>(mode.bits)) {
    case FloatClass::Finite: return std::isfinite(value);
    case FloatClass::Infinite: return std::isinf(value);
    case FloatClass::Number: return !std::isnan(value);
    case FloatClass::NotANumber: return std::isnan(value);
    case FloatClass::Normal: return std::isnormal(value) || value == 0;
    default: return std::fpclassify(value) == FP_SUBNORMAL;
    }
}

bool decodeClassTest(Decoder &decoder)
{
    const auto wanted = decoder.takeOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    if (!wanted)
        return false;
    if (decoder.take("f32"))
        return lanewise<isOfClass<float>>(decoder, *wanted);
    return decoder.take("f64") && lanewise<isOfClass<double>>(decoder, *wanted);
}

constexpr auto signRows = std::to_array<Opcode>({
    {"abs", decodeSignChange},
    {"neg", decodeSignChange},
    {"min", decodeFloatExtreme},
    {"max", decodeFloatExtreme},
    {"copysign", decodeCopySign},
    {"testp", decodeClassTest},
});

} // namespace

OpcodeTable signOpcodes()
{
    return signRows;
}

void addSignMeanings(Meanings &all)
{
    all.insert(all.end(),
               {{vectorisedHandler<withSignOf<float>>(), Operation::CopySign, ValueType::F32},
                {vectorisedHandler<withSignOf<double>>(), Operation::CopySign, ValueType::F64}});
}

} // namespace kernelpad::cpu
