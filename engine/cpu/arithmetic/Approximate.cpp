// The .approx and .full instructions. The hardware interpolates in tables of its own; these are series, which stay
// within the manual's bounds, vectorise, and give the same bits on every processor.

#include "engine/cpu/arithmetic/FloatControl.h"
#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/instructions/Meaning.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace kernelpad::cpu {
namespace {

// Horner's rule over term(0), term(1), ... term(count - 1).
template <unsigned count, auto term, unsigned power = 0>
[[gnu::always_inline]] inline float powerSeries(float x)
{
    constexpr auto coefficient = static_cast<float>(term(power));
    if constexpr (power + 1 == count)
        return coefficient;
    else
        return coefficient + x * powerSeries<count, term, power + 1>(x);
}

// scale^power / power!
constexpr double taylorTerm(double scale, unsigned power)
{
    return power == 0 ? 1 : taylorTerm(scale, power - 1) * scale / power;
}

constexpr auto exp2Term = [](unsigned power) { return taylorTerm(std::numbers::ln2, power); };
constexpr auto log2Term = [](unsigned power) { return 2 / std::numbers::ln2 / (2 * power + 1); };
constexpr auto sineTerm = [](unsigned power) {
    return (power % 2 ? -1 : 1) * taylorTerm(2 * std::numbers::pi, 2 * power + 1);
};

float twoToThe(std::int32_t exponent)
{
    return std::bit_cast<float>(static_cast<std::uint32_t>(exponent + 127) << 23);
}

float approximateExp2(float x)
{
    const float bounded = x > -160 ? (x < 160 ? x : 160) : -160;
    const float whole = std::rint(bounded);
    const auto exponent = static_cast<std::int32_t>(whole);
    // Two factors, so that each is a normal number even when the result is not.
    const float result =
        powerSeries<8, exp2Term>(bounded - whole) * twoToThe(exponent >> 1) * twoToThe(exponent - (exponent >> 1));
    return withDeviceNan(x != x ? x : result);
}

float approximateLog2(float x)
{
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const bool isSubnormal = x < std::numeric_limits<float>::min();
    const auto bits = std::bit_cast<std::uint32_t>(x * (isSubnormal ? 0x1p24F : 1));
    // The fraction lies between the roots of a half and of two.
    const auto exponent =
        static_cast<std::int32_t>(bits - std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
    const auto fraction = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23));
    const float ratio = (fraction - 1) / (fraction + 1);
    const float result =
        static_cast<float>(exponent) - (isSubnormal ? 24.0F : 0.0F) + ratio * powerSeries<5, log2Term>(ratio * ratio);
    const float special = x == 0 ? -infinity : x == infinity ? infinity : std::bit_cast<float>(0x7fffffffU);
    return (x > 0) & (x < infinity) ? result : special;
}

// From -0.5 to 0.5. The hardware's product is a truncated float, so a large angle loses its digits as it does there.
float fractionOfTurn(float angle)
{
    constexpr auto turnsPerRadian = static_cast<float>(std::numbers::inv_pi / 2);
    const auto product = std::bit_cast<std::uint64_t>(double{angle} * turnsPerRadian);
    const auto turns = static_cast<float>(std::bit_cast<double>(product >> 29 << 29));
    return turns == 0 ? turns : turns - std::rint(turns); // -0 keeps its sign
}

// For up to a quarter of a turn either way.
float sineOfTurns(float turns)
{
    const float magnitude = std::abs(turns) * powerSeries<7, sineTerm>(turns * turns);
    return withDeviceNan(std::copysign(magnitude > 1 ? 1 : magnitude, turns));
}

float approximateSine(float angle)
{
    const float turns = fractionOfTurn(angle);
    return sineOfTurns(std::abs(turns) > 0.25F ? std::copysign(0.5F, turns) - turns : turns);
}

float approximateCosine(float angle)
{
    return sineOfTurns(0.25F - std::abs(fractionOfTurn(angle)));
}

float approximateTanh(float x)
{
    constexpr auto term = [](unsigned power) { return std::array{1.0, -1.0 / 3, 2.0 / 15, -17.0 / 315}[power]; };
    const float size = std::abs(x);
    const float large = 1 - 2 / (approximateExp2(size * (2 * std::numbers::log2e_v<float>)) + 1);
    return withDeviceNan(std::copysign(size < 0.2F ? size * powerSeries<4, term>(size * size) : large, x));
}

// The hardware multiplies by the reciprocal, which it flushes when the divisor is huge.
float approximateQuotient(float a, float b)
{
    return withDeviceNan(a / (std::abs(b) > 0x1p126F ? b * std::numeric_limits<float>::infinity() : b));
}

constexpr auto fullQuotient = [](float a, float b) { return withDeviceNan(a / b); };
constexpr auto approximateReciprocal = [](float x) { return withDeviceNan(1 / x); };
constexpr auto approximateRoot = [](float x) { return withDeviceNan(std::sqrt(x)); };
constexpr auto approximateReciprocalRoot = [](float x) { return withDeviceNan(1 / std::sqrt(x)); };
constexpr auto preciseReciprocal = [](double x) { return 1 / x; };
constexpr auto preciseReciprocalRoot = [](double x) {
    return static_cast<double>(1 / std::sqrt(static_cast<long double>(x)));
};

// .approx.ftz.f64 reads and writes only the upper word.
template <auto operation>
std::uint64_t onUpperWord(std::uint64_t bits)
{
    const double result = operation(std::bit_cast<double>(flushedBits(doubleFormat, bits >> 32 << 32)));
    const std::uint64_t resultBits = std::isnan(result) ? doubleFormat.nan() : std::bit_cast<std::uint64_t>(result);
    return flushedBits(doubleFormat, resultBits) >> 32 << 32;
}

template <auto operation>
std::uint32_t onHalves(std::uint32_t source, Mode mode)
{
    const auto type = static_cast<ValueType>(mode.bits);
    const FloatFormat format = formatOf(type);
    const auto apply = [&](std::uint32_t bits) {
        const std::uint64_t result = encodeFloat(format, operation(static_cast<float>(decodeFloat(format, bits))));
        const bool flush = format == bfloat16Format && operation == approximateExp2;
        return flush ? flushedBits(format, result) : result;
    };
    return onElements(type, apply, source);
}

template <auto operation>
bool emitApproximateFloat(Decoder &decoder)
{
    return decoder.take("f32")
        && emitLanewise(decoder, controlledHandler<operation>(), LaneLoop<operation>::types,
                        floatControl(Rounding::NearestEven, decoder.take("ftz")));
}

template <auto operation>
bool decodeApproximateFloat(Decoder &decoder)
{
    return decoder.take("approx") && emitApproximateFloat<operation>(decoder);
}

template <auto operation>
bool decodeApproximateHalf(Decoder &decoder)
{
    const auto type = takeHalfType(decoder);
    decoder.take("ftz");
    return type && decoder.take("approx")
        && emitLanewise(decoder, lanewiseHandler<onHalves<operation>>(), std::array{*type, *type},
                        static_cast<std::uint32_t>(*type));
}

template <auto operation>
bool decodeApproximateDouble(Decoder &decoder)
{
    if (!decoder.take("approx") || !decoder.take("f64"))
        return false;
    const Handler handler =
        decoder.take("ftz") ? lanewiseHandler<onUpperWord<operation>>() : lanewiseHandler<operation>();
    return emitLanewise(decoder, handler, LaneLoop<operation>::types, 0);
}

constexpr auto approximateRows = std::to_array<Opcode>({
    {"div", decodeApproximateFloat<approximateQuotient>},
    {"div", [](Decoder &decoder) { return decoder.take("full") && emitApproximateFloat<fullQuotient>(decoder); }},
    {"rcp", decodeApproximateFloat<approximateReciprocal>},
    {"rcp", decodeApproximateDouble<preciseReciprocal>},
    {"sqrt", decodeApproximateFloat<approximateRoot>},
    {"rsqrt", decodeApproximateFloat<approximateReciprocalRoot>},
    {"rsqrt", decodeApproximateDouble<preciseReciprocalRoot>},
    {"sin", decodeApproximateFloat<approximateSine>},
    {"cos", decodeApproximateFloat<approximateCosine>},
    {"lg2", decodeApproximateFloat<approximateLog2>},
    {"ex2", decodeApproximateFloat<approximateExp2>},
    {"ex2", decodeApproximateHalf<approximateExp2>},
    {"tanh", decodeApproximateFloat<approximateTanh>},
    {"tanh", decodeApproximateHalf<approximateTanh>},
});

} // namespace

OpcodeTable approximateOpcodes()
{
    return approximateRows;
}

std::array<float, 8> exp2Coefficients()
{
    std::array<float, 8> all{};
    for (unsigned power = 0; power < all.size(); ++power)
        all[power] = static_cast<float>(exp2Term(power));
    return all;
}

void addApproximateMeanings(Meanings &all)
{
    constexpr ValueType type = ValueType::F32;
    all.insert(all.end(),
               {{controlledHandler<approximateExp2>(), Operation::Exp2, type},
                {controlledHandler<fullQuotient>(), Operation::Divide, type, true, true},
                {controlledHandler<approximateReciprocal>(), Operation::Reciprocal, type, true, true},
                {controlledHandler<approximateRoot>(), Operation::SquareRoot, type, true, true},
                {controlledHandler<approximateReciprocalRoot>(), Operation::ReciprocalRoot, type, true, true}});
}

} // namespace kernelpad::cpu
