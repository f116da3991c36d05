#include "engine/cpu/arithmetic/Conversion.h"

#include "engine/cpu/arithmetic/FloatControl.h"
#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/instructions/Meaning.h"

#include <cmath>
#include <immintrin.h>
#include <limits>

namespace kernelpad::cpu {
namespace {

template <class To, class From>
To castNumber(From value)
{
    return static_cast<To>(value);
}

template <class To, class From>
To truncateToInteger(From value)
{
    using Limits = std::numeric_limits<To>;
    constexpr auto lowest = static_cast<From>(Limits::min());
    constexpr From beyond = 2 * static_cast<From>((Limits::max() >> 1) + 1);
    constexpr auto ofNan = static_cast<To>(sizeof(To) == 8 || sizeof(From) == 8 ? 1ULL << (8 * sizeof(To) - 1) : 0);
    const auto inRange = static_cast<To>((value > lowest) & (value < beyond) ? value : lowest);
    return value != value ? ofNan : value >= beyond ? Limits::max() : inRange;
}

template <class T, Rounding rounding>
T roundToWhole(T value)
{
    const T whole = rounding == Rounding::TowardZero ? std::trunc(value)
        : rounding == Rounding::Down                 ? std::floor(value)
        : rounding == Rounding::Up                   ? std::ceil(value)
                                                     : std::rint(value);
    // The sum quietens a NaN, which not every library's floor does.
    return withDeviceNan(value != value ? value + value : whole);
}

template <class T>
Handler roundToWholeHandler(Rounding rounding)
{
    switch (rounding) {
    case Rounding::TowardZero: return vectorisedHandler<roundToWhole<T, Rounding::TowardZero>>();
    case Rounding::Down: return vectorisedHandler<roundToWhole<T, Rounding::Down>>();
    case Rounding::Up: return vectorisedHandler<roundToWhole<T, Rounding::Up>>();
    default: return vectorisedHandler<roundToWhole<T, Rounding::NearestEven>>();
    }
}

template <class From>
Handler truncationHandler(ValueType to)
{
    switch (to) {
    case ValueType::S32: return vectorisedHandler<truncateToInteger<std::int32_t, From>>();
    case ValueType::U32: return vectorisedHandler<truncateToInteger<std::uint32_t, From>>();
    case ValueType::S64: return lanewiseHandler<truncateToInteger<std::int64_t, From>>();
    case ValueType::U64: return lanewiseHandler<truncateToInteger<std::uint64_t, From>>();
    default: return nullptr;
    }
}

template <class To>
Handler nearestHandler(ValueType from)
{
    switch (from) {
    case ValueType::S16: return vectorisedHandler<castNumber<To, std::int16_t>>();
    case ValueType::U16: return vectorisedHandler<castNumber<To, std::uint16_t>>();
    case ValueType::S32: return vectorisedHandler<castNumber<To, std::int32_t>>();
    case ValueType::U32: return vectorisedHandler<castNumber<To, std::uint32_t>>();
    case ValueType::S64: return lanewiseHandler<castNumber<To, std::int64_t>>();
    case ValueType::U64: return lanewiseHandler<castNumber<To, std::uint64_t>>();
    case ValueType::F32: return vectorisedHandler<castNumber<To, float>>();
    default: return nullptr;
    }
}

template <auto narrow>
std::uint32_t narrowTwo(float high, float low)
{
    return std::uint32_t{narrow(high)} << 16 | narrow(low);
}

// The processor keeps a NaN's payload, and the device sets all of it.
[[gnu::target("avx2,f16c")]] __m128i eightHalvesOf(const void *floats, unsigned first)
{
    const __m256 values = _mm256_loadu_ps(static_cast<const float *>(floats) + first);
    const __m256 deviceNan = _mm256_castsi256_ps(_mm256_set1_epi32(0x7fffffff));
    return _mm256_cvtps_ph(_mm256_blendv_ps(values, deviceNan, _mm256_cmp_ps(values, values, _CMP_UNORD_Q)),
                           _MM_FROUND_TO_NEAREST_INT);
}

[[gnu::target("avx2,f16c"), gnu::flatten]] const Instruction *narrowTwoHalves(const Instruction &instruction,
                                                                              Lanes &lanes)
{
    if (!lanes.mayWriteAllLanes(instruction.operands[0]))
        return LaneLoop<narrowTwo<floatToHalf>>::masked(instruction, lanes);
    auto *pairs = static_cast<__m128i *>(lanes.place(instruction.operands[0]));
    for (unsigned first = 0; first < warpSize; first += 8) {
        const __m128i high = eightHalvesOf(lanes.place(instruction.operands[1]), first);
        const __m128i low = eightHalvesOf(lanes.place(instruction.operands[2]), first);
        _mm_storeu_si128(pairs++, _mm_unpacklo_epi16(low, high));
        _mm_storeu_si128(pairs++, _mm_unpackhi_epi16(low, high));
    }
    return proceed(instruction, lanes);
}

float widenHalf(std::uint16_t bits)
{
    return withDeviceNan(halfToFloat(bits));
}

Handler nearestHandler(ValueType to, ValueType from)
{
    using enum ValueType;
    if (to == F32 && from == F16)
        return vectorisedHandler<widenHalf>();
    if (to == F32 && from == BF16)
        return vectorisedHandler<bfloat16ToFloat>();
    if (to == F32 || to == F64)
        return to == F32 ? nearestHandler<float>(from) : nearestHandler<double>(from);
    switch (from == F32 ? to : Pred) {
    case F16: return vectorisedHandler<floatToHalf>();
    case BF16: return vectorisedHandler<floatToBfloat16>();
    case F16x2: return hasWideVectors() ? narrowTwoHalves : LaneLoop<narrowTwo<floatToHalf>>::scalar;
    case BF16x2: return vectorisedHandler<narrowTwo<floatToBfloat16>>();
    default: return nullptr;
    }
}

// Without .sat, or .ftz of the source. A step that has no handler means that there is no fast way.
std::vector<Step> unmodifiedSteps(const Conversion &conversion)
{
    const ValueType to = conversion.to;
    const ValueType from = conversion.from;
    if (to == ValueType::F32 && from == ValueType::F64)
        return {
            {controlledHandler<castNumber<float, double>>(), to, floatControl(conversion.rounding, conversion.flush)}};
    if (to == ValueType::F64 && from == to && !conversion.toWhole)
        return {{lanewiseHandler<castNumber<std::uint64_t, std::uint64_t>>(), to}};
    const bool isExact = to == ValueType::F32 && from == ValueType::BF16;
    if (!conversion.toWhole)
        return {{conversion.rounding == Rounding::NearestEven || isExact ? nearestHandler(to, from) : nullptr, to}};
    if (from != ValueType::F32 && from != ValueType::F64)
        return {{}};
    const bool isFloat = from == ValueType::F32;
    const Step round{isFloat ? roundToWholeHandler<float>(conversion.rounding)
                             : roundToWholeHandler<double>(conversion.rounding),
                     from};
    if (to == from)
        return {round};
    const Step truncate{isFloat ? truncationHandler<float>(to) : truncationHandler<double>(to), to};
    return conversion.rounding == Rounding::TowardZero ? std::vector{truncate} : std::vector{round, truncate};
}

} // namespace

std::vector<Step> fastConversionSteps(const Conversion &conversion)
{
    const bool toFloat = conversion.to == ValueType::F32;
    const bool needsClamp = conversion.saturate && !isInteger(conversion.to);
    std::vector<Step> steps = unmodifiedSteps(conversion);
    if (!steps.back().handler || conversion.relu || conversion.finite || (needsClamp && !toFloat))
        return {};
    if (conversion.flush && conversion.from == ValueType::F32) {
        if (isPair(conversion.to))
            return {};
        steps.insert(steps.begin(), flushFloatStep());
    } else if (conversion.flush && toFloat && conversion.from != ValueType::F64) {
        steps.push_back(flushFloatStep());
    }
    if (needsClamp)
        steps.push_back(clampFloatStep());
    return steps;
}

void addConversionMeanings(Meanings &all)
{
    using enum ValueType;
    all.insert(all.end(),
               {{nearestHandler<float>(F32), Operation::Move, U32},
                {controlledHandler<castNumber<float, double>>(), Operation::ToFloat, F64, false, true},
                {nearestHandler(F32, F16), Operation::ToFloat, F16, true},
                {nearestHandler(F16, F32), Operation::ToHalf, F32},
                {truncationHandler<float>(S32), Operation::ToSigned, F32},
                {truncationHandler<double>(S32), Operation::ToSigned, F64},
                {truncationHandler<float>(U32), Operation::ToUnsigned, F32}});
    for (const ValueType from : {S16, U16, S32, U32, BF16})
        all.push_back({nearestHandler(F32, from), Operation::ToFloat, from});
    for (const ValueType from : {S32, U32, S64, U64, F32})
        all.push_back({nearestHandler(F64, from), Operation::ToDouble, from});
    for (const auto &[rounding, operation] : {std::pair(Rounding::NearestEven, Operation::RoundToNearest),
                                              {Rounding::Down, Operation::RoundDown},
                                              {Rounding::Up, Operation::RoundUp},
                                              {Rounding::TowardZero, Operation::RoundToZero}}) {
        all.insert(all.end(),
                   {{roundToWholeHandler<float>(rounding), operation, F32, true},
                    {roundToWholeHandler<double>(rounding), operation, F64}});
    }
}

} // namespace kernelpad::cpu
