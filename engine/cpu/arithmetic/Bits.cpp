// Counting, finding, extracting and permuting bits.

#include "engine/cpu/arithmetic/Steps.h"
#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/instructions/Meaning.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::uint32_t noSuchBit = ~0U;

template <class T>
constexpr std::uint32_t bitsIn = 8 * sizeof(T);

// Defined for any count.
template <class T>
constexpr T lowBits(std::uint32_t count)
{
    return count < bitsIn<T> ? (T{1} << count) - 1 : ~T{0};
}

template <class T>
std::uint32_t countOnes(T bits)
{
    return static_cast<std::uint32_t>(std::popcount(bits));
}

template <class T>
std::uint32_t countLeadingZeros(T bits)
{
    return static_cast<std::uint32_t>(std::countl_zero(bits));
}

template <class T>
T reverseBits(T bits)
{
    // Dividing all ones by 3, 5 and 17 gives 0x55..., 0x33... and 0x0f...
    for (const unsigned width : {1, 2, 4}) {
        const T mask = ~T{0} / ((1U << width) + 1);
        bits = (bits >> width & mask) | (bits & mask) << width;
    }
    return std::byteswap(bits);
}

template <class T>
std::uint32_t findTopBit(T value, Mode asShift)
{
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(value, 0) ? ~value : value);
    if (bits == 0)
        return noSuchBit;
    return asShift.bits ? countLeadingZeros(bits) : bitsIn<T> - 1 - countLeadingZeros(bits);
}

std::uint32_t findNthBit(std::uint32_t mask, std::uint32_t base, std::int32_t offset)
{
    if (offset == 0)
        return base < 32 && mask >> base & 1 ? base : noSuchBit;
    const std::int32_t direction = offset > 0 ? 1 : -1;
    for (std::uint32_t position = base; position < 32; position += direction) {
        if (mask >> position & 1 && (offset -= direction) == 0)
            return position;
    }
    return noSuchBit;
}

// Only the lowest byte of a position or a length counts; but the GPU takes all of it for 64 bits, unlike the manual.
template <class T>
constexpr std::uint32_t fieldAmount(std::uint32_t operand)
{
    return sizeof(T) == 8 ? operand : operand & 0xff;
}

template <class T>
T extractField(T value, std::uint32_t start, std::uint32_t count)
{
    const std::uint32_t position = std::min(fieldAmount<T>(start), bitsIn<T>);
    const std::uint32_t length = fieldAmount<T>(count);
    if (length == 0)
        return 0;
    const auto shifted = static_cast<std::uint64_t>(value >> position / 2 >> (position - position / 2));
    return static_cast<T>(bitField(shifted, 0, std::min(length, bitsIn<T>), std::is_signed_v<T>));
}

template <class T>
T insertField(T field, T into, std::uint32_t start, std::uint32_t count)
{
    const std::uint32_t position = fieldAmount<T>(start);
    if (position >= bitsIn<T>)
        return into;
    const T mask = lowBits<T>(fieldAmount<T>(count)) << position;
    return (into & ~mask) | (field << position & mask);
}

std::uint32_t boundedAmount(std::uint32_t amount, Mode wrap)
{
    return std::min(amount & (wrap.bits ? 31U : ~0U), 32U);
}

template <class T>
T extendFrom(T value, std::uint32_t count, Mode wrap)
{
    return extractField(value, 0, boundedAmount(count, wrap));
}

std::uint32_t fieldMask(std::uint32_t start, std::uint32_t count, Mode wrap)
{
    return static_cast<std::uint32_t>(lowBits<std::uint64_t>(boundedAmount(count, wrap)) << boundedAmount(start, wrap));
}

std::uint32_t funnelRight(std::uint32_t low, std::uint32_t high, std::uint32_t count, Mode wrap)
{
    return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> boundedAmount(count, wrap));
}

std::uint32_t funnelLeft(std::uint32_t low, std::uint32_t high, std::uint32_t count, Mode wrap)
{
    return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) << boundedAmount(count, wrap) >> 32);
}

std::uint32_t permuteBytes(std::uint32_t low, std::uint32_t high, std::uint32_t selectors)
{
    const auto chosen = [&](std::uint32_t selector) {
        const std::uint32_t byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
        return selector & 8 ? (byte >> 7) * 0xff : byte;
    };
    return chosen(selectors) | chosen(selectors >> 4) << 8 | chosen(selectors >> 8) << 16
        | chosen(selectors >> 12) << 24;
}

std::uint32_t permuteByPattern(std::uint32_t low, std::uint32_t high, std::uint32_t selector, Mode pattern)
{
    static constexpr std::uint16_t selectors[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, // f4e
        {0x5670, 0x6701, 0x7012, 0x0123}, // b4e
        {0x0000, 0x1111, 0x2222, 0x3333}, // rc8
        {0x3210, 0x3211, 0x3222, 0x3333}, // ecl
        {0x0000, 0x1110, 0x2210, 0x3210}, // ecr
        {0x1010, 0x3232, 0x1010, 0x3232}, // rc16
    };
    return permuteBytes(low, high, selectors[pattern.bits][selector & 3]);
}

std::uint32_t lookUpBits(std::uint32_t a, std::uint32_t b, std::uint32_t c, Mode table)
{
    const auto entry = [&](unsigned index) { return -(table.bits >> index & 1); };
    const auto choose = [](std::uint32_t by, std::uint32_t one, std::uint32_t zero) {
        return (by & one) | (~by & zero);
    };
    const auto byC = [&](unsigned index) { return choose(c, entry(index + 1), entry(index)); };
    return choose(a, choose(b, byC(6), byC(4)), choose(b, byC(2), byC(0)));
}

bool anyBitWith(std::uint32_t bits, bool predicate, Mode needsBoth)
{
    return needsBoth.bits ? bits != 0 && predicate : bits != 0 || predicate;
}

bool decodeLookUp(Decoder &decoder)
{
    const auto table = decoder.immediate(4);
    if (!table || !decoder.take("b32"))
        return false;
    const Operand result = decoder.destination(0, ValueType::B32);
    decoder.emit({.handler = vectorisedHandler<lookUpBits>(),
                  .destinations = {result},
                  .sources = sourcesOf(decoder, ValueType::B32, 3),
                  .mode = static_cast<std::uint32_t>(*table)});
    if (const auto logic = decoder.takeOneOf({"or", "and"})) {
        decoder.emit({.handler = lanewiseHandler<anyBitWith>(),
                      .destinations = {decoder.destination(0, ValueType::Pred, 1)},
                      .sources = {result, decoder.source(5, ValueType::Pred)},
                      .mode = *logic});
    }
    return true;
}

bool decodePermute(Decoder &decoder)
{
    const auto pattern = decoder.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
    return decoder.take("b32")
        && (pattern ? lanewise<permuteByPattern>(decoder, *pattern) : vectorised<permuteBytes>(decoder));
}

std::uint32_t takeWrapping(Decoder &decoder)
{
    const auto choice = decoder.takeOneOf({"clamp", "wrap"});
    return choice ? *choice : decoder.reject("expected .clamp or .wrap");
}

bool decodeFunnelShift(Decoder &decoder)
{
    const std::uint32_t wrap = takeWrapping(decoder);
    if (!decoder.take("b32"))
        return false;
    return decoder.take("l") ? vectorised<funnelLeft>(decoder, wrap)
                             : decoder.take("r") && vectorised<funnelRight>(decoder, wrap);
}

bool decodeExtend(Decoder &decoder)
{
    const std::uint32_t wrap = takeWrapping(decoder);
    return takeSignedness(decoder) ? lanewise<extendFrom<std::int32_t>>(decoder, wrap)
                                   : lanewise<extendFrom<std::uint32_t>>(decoder, wrap);
}

template <auto for32, auto for64>
bool decodeByWidth(Decoder &decoder)
{
    return decoder.take("b32") ? vectorised<for32>(decoder) : decoder.take("b64") && lanewise<for64>(decoder);
}

// Gives `decode` a value of the statement's type.
template <class Decode>
bool withWordType(Decoder &decoder, Decode decode)
{
    switch (decoder.takeType().value_or(ValueType::Pred)) {
    case ValueType::U32: return decode(std::uint32_t{});
    case ValueType::S32: return decode(std::int32_t{});
    case ValueType::U64: return decode(std::uint64_t{});
    case ValueType::S64: return decode(std::int64_t{});
    default: return false;
    }
}

bool decodeFindTopBit(Decoder &decoder)
{
    return withWordType(decoder,
                        [&]<class T>(T) { return lanewise<findTopBit<T>>(decoder, decoder.take("shiftamt")); });
}

bool decodeExtractField(Decoder &decoder)
{
    return withWordType(decoder, [&]<class T>(T) { return lanewise<extractField<T>>(decoder); });
}

constexpr auto bitRows = std::to_array<Opcode>({
    {"popc", decodeByWidth<countOnes<std::uint32_t>, countOnes<std::uint64_t>>},
    {"clz", decodeByWidth<countLeadingZeros<std::uint32_t>, countLeadingZeros<std::uint64_t>>},
    {"brev", decodeByWidth<reverseBits<std::uint32_t>, reverseBits<std::uint64_t>>},
    {"bfi", decodeByWidth<insertField<std::uint32_t>, insertField<std::uint64_t>>},
    {"bfe", decodeExtractField},
    {"bfind", decodeFindTopBit},
    {"fns", [](Decoder &decoder) { return decoder.take("b32") && lanewise<findNthBit>(decoder); }},
    {"bmsk",
     [](Decoder &decoder) { return decoder.take("b32") && lanewise<fieldMask>(decoder, takeWrapping(decoder)); }},
    {"szext", decodeExtend},
    {"shf", decodeFunnelShift},
    {"prmt", decodePermute},
    {"lop3", decodeLookUp},
});

} // namespace

OpcodeTable bitOpcodes()
{
    return bitRows;
}

void addBitMeanings(Meanings &all)
{
    all.insert(all.end(),
               {{vectorisedHandler<countOnes<std::uint32_t>>(), Operation::CountOnes},
                {lanewiseHandler<countOnes<std::uint64_t>>(), Operation::CountOnes, ValueType::U64},
                {vectorisedHandler<countLeadingZeros<std::uint32_t>>(), Operation::CountLeadingZeros},
                {lanewiseHandler<findTopBit<std::uint32_t>>(), Operation::FindTopBit},
                {vectorisedHandler<reverseBits<std::uint32_t>>(), Operation::ReverseBits},
                {vectorisedHandler<permuteBytes>(), Operation::PermuteBytes}});
}

} // namespace kernelpad::cpu
