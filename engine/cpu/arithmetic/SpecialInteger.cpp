// Integer arithmetic with carries, saturation, 24-bit factors or packed operands.

#include "engine/cpu/arithmetic/Steps.h"
#include "engine/cpu/arithmetic/Tables.h"

#include <algorithm>

namespace kernelpad::cpu {
namespace {

// Operands: sum, carry out, a, b, carry in. As on the hardware, a subtraction adds the complement of b, so the flag
// that it leaves is set when there was no borrow.
template <class T>
void addWithCarry(const Instruction &instruction, Lanes &lanes)
{
    const auto &[sum, carryOut, a, b, carryIn, unused] = instruction.operands;
    const T complement = instruction.mode ? ~T{0} : 0;
    for (const unsigned lane : eachLane(lanes.active)) {
        const auto total = static_cast<unsigned __int128>(lanes.get<T>(a, lane)) + (lanes.get<T>(b, lane) ^ complement)
            + lanes.get<std::uint32_t>(carryIn, lane);
        lanes.set(sum, lane, static_cast<T>(total));
        lanes.set(carryOut, lane, static_cast<std::uint32_t>(total >> 8 * sizeof(T)));
    }
}

template <class T>
T halfOfProduct(T a, T b, Mode high)
{
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    return static_cast<T>(Wide{a} * b >> (high.bits ? 8 * sizeof(T) : 0));
}

Handler halfOfProductHandler(ValueType type)
{
    switch (type) {
    case ValueType::U32: return lanewiseHandler<halfOfProduct<std::uint32_t>>();
    case ValueType::S32: return lanewiseHandler<halfOfProduct<std::int32_t>>();
    case ValueType::U64: return lanewiseHandler<halfOfProduct<std::uint64_t>>();
    default: return lanewiseHandler<halfOfProduct<std::int64_t>>();
    }
}

bool decodeCarryChain(Decoder &decoder)
{
    using enum ValueType;
    const auto type = takeTypeAmong(decoder, {U32, S32, U64, S64});
    const bool readsCarry = decoder.opcode().ends_with('c');
    const bool writesCarry = decoder.take("cc");
    if (!type || (!readsCarry && !writesCarry))
        return false;
    const bool subtracts = decoder.opcode().starts_with("sub");
    std::vector<Operand> sources = sourcesOf(decoder, *type, 2);
    if (decoder.opcode().starts_with("mad")) {
        const auto half = decoder.takeOneOf({"lo", "hi"});
        if (!half)
            return false;
        const Operand product = decoder.temporary(*type);
        decoder.emit({halfOfProductHandler(*type), {product}, sources, *half});
        sources = {product, decoder.source(3, *type)};
    }
    sources.push_back(readsCarry ? decoder.carryFlag() : decoder.constant(subtracts, U32));
    const Operand carryOut = writesCarry ? decoder.carryFlag() : decoder.temporary(U32);
    const Handler handler =
        bytesOf(*type) == 8 ? handlerOf<addWithCarry<std::uint64_t>> : handlerOf<addWithCarry<std::uint32_t>>;
    decoder.emit({handler, {decoder.destination(0, *type), carryOut}, sources, subtracts});
    return true;
}

std::int32_t saturatedWord(std::int64_t value)
{
    return static_cast<std::int32_t>(saturatedTo(value, 32, true));
}

constexpr auto saturatedSum = [](std::int32_t a, std::int32_t b) { return saturatedWord(std::int64_t{a} + b); };
constexpr auto saturatedDifference = [](std::int32_t a, std::int32_t b) { return saturatedWord(std::int64_t{a} - b); };
constexpr auto saturatedHighProduct = [](std::int32_t a, std::int32_t b, std::int32_t c) {
    return saturatedWord((std::int64_t{a} * b >> 32) + c);
};

template <auto operation>
bool decodeSaturated(Decoder &decoder)
{
    return decoder.take("sat") && decoder.take("s32") && lanewise<operation>(decoder);
}

struct Product24Settings {
    bool isSigned;
    bool high;
    bool saturate;
};

std::uint32_t product24(std::uint32_t a, std::uint32_t b, std::int32_t addend, Mode mode)
{
    const auto settings = unpackSettings<Product24Settings>(mode.bits);
    const std::int64_t product = bitField(a, 0, 24, settings.isSigned) * bitField(b, 0, 24, settings.isSigned);
    const std::int64_t sum = (product >> (settings.high ? 16 : 0)) + addend;
    return static_cast<std::uint32_t>(settings.saturate ? saturatedWord(sum) : sum);
}

bool decodeProduct24(Decoder &decoder)
{
    const auto half = decoder.takeOneOf({"lo", "hi"});
    const Product24Settings settings{takeSignedness(decoder), half == 1U, decoder.take("sat")};
    std::vector<Operand> sources = sourcesOf(decoder, ValueType::B32, decoder.opcode() == "mad24" ? 3 : 2);
    if (sources.size() == 2)
        sources.push_back(decoder.constant(0, ValueType::B32));
    return half
        && emitSteps(decoder, sources, {{lanewiseHandler<product24>(), ValueType::B32, packSettings(settings)}});
}

template <class T>
T distancePlus(T a, T b, T c)
{
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Unsigned>(std::max(a, b)) - static_cast<Unsigned>(std::min(a, b))
                          + static_cast<Unsigned>(c));
}

bool decodeDistance(Decoder &decoder)
{
    switch (decoder.takeType().value_or(ValueType::Pred)) {
    case ValueType::U16: return lanewise<distancePlus<std::uint16_t>>(decoder);
    case ValueType::S16: return lanewise<distancePlus<std::int16_t>>(decoder);
    case ValueType::U32: return lanewise<distancePlus<std::uint32_t>>(decoder);
    case ValueType::S32: return lanewise<distancePlus<std::int32_t>>(decoder);
    case ValueType::U64: return lanewise<distancePlus<std::uint64_t>>(decoder);
    case ValueType::S64: return lanewise<distancePlus<std::int64_t>>(decoder);
    default: return false;
    }
}

struct DotSettings {
    bool isFirstSigned;
    bool isSecondSigned;
    bool high; // dp2a takes the upper two bytes of b
};

template <unsigned count>
std::uint32_t packedDot(std::uint32_t a, std::uint32_t b, std::uint32_t sum, Mode mode)
{
    const auto settings = unpackSettings<DotSettings>(mode.bits);
    const auto part = [](std::uint32_t word, unsigned first, unsigned bits, std::uint32_t isSigned) {
        const std::uint32_t sign = isSigned << (bits - 1);
        return ((word >> first & ((1U << bits) - 1)) ^ sign) - sign;
    };
#pragma GCC unroll 4
    for (unsigned index = 0; index < count; ++index) {
        sum += part(a, 32 / count * index, 32 / count, settings.isFirstSigned)
            * part(b >> 16 * settings.high, 8 * index, 8, settings.isSecondSigned);
    }
    return sum;
}

template <unsigned count>
bool decodePackedDot(Decoder &decoder)
{
    const auto half = count == 2 ? decoder.takeOneOf({"lo", "hi"}) : 0;
    const DotSettings settings{takeSignedness(decoder), takeSignedness(decoder), half == 1U};
    return half && vectorised<packedDot<count>>(decoder, packSettings(settings));
}

enum class PackedOperation : std::uint8_t { Add, Min, Max };

struct PackedSettings {
    PackedOperation operation;
    std::uint8_t width;
    bool isSigned;
    bool relu;
};

std::uint32_t onPackedIntegers(std::uint32_t first, std::uint32_t second, Mode mode)
{
    const auto settings = unpackSettings<PackedSettings>(mode.bits);
    std::uint32_t packed = 0;
    for (unsigned position = 0; position < 32; position += settings.width) {
        const std::int64_t a = bitField(first, position, settings.width, settings.isSigned);
        const std::int64_t b = bitField(second, position, settings.width, settings.isSigned);
        const std::int64_t result = settings.operation == PackedOperation::Add ? a + b
            : settings.operation == PackedOperation::Min                       ? std::min(a, b)
                                                                               : std::max(a, b);
        if (result > 0 || !settings.relu)
            packed |= static_cast<std::uint32_t>(bitField(result, 0, settings.width, false)) << position;
    }
    return packed;
}

template <PackedOperation operation>
bool decodePackedIntegers(Decoder &decoder)
{
    using enum ValueType;
    const auto type = takeTypeAmong(decoder, {U16x2, S16x2, S32});
    const PackedSettings settings{operation, static_cast<std::uint8_t>(type == S32 ? 32 : 16), type != U16x2,
                                  operation != PackedOperation::Add && decoder.take("relu")};
    return type && lanewise<onPackedIntegers>(decoder, packSettings(settings));
}

constexpr auto specialIntegerRows = std::to_array<Opcode>({
    {"add", decodeCarryChain},
    {"sub", decodeCarryChain},
    {"mad", decodeCarryChain},
    {"addc", decodeCarryChain},
    {"subc", decodeCarryChain},
    {"madc", decodeCarryChain},
    {"add", decodeSaturated<saturatedSum>},
    {"sub", decodeSaturated<saturatedDifference>},
    {"mad", [](Decoder &decoder) { return decoder.take("hi") && decodeSaturated<saturatedHighProduct>(decoder); }},
    {"add", decodePackedIntegers<PackedOperation::Add>},
    {"min", decodePackedIntegers<PackedOperation::Min>},
    {"max", decodePackedIntegers<PackedOperation::Max>},
    {"mul24", decodeProduct24},
    {"mad24", decodeProduct24},
    {"sad", decodeDistance},
    {"dp4a", decodePackedDot<4>},
    {"dp2a", decodePackedDot<2>},
});

} // namespace

OpcodeTable specialIntegerOpcodes()
{
    return specialIntegerRows;
}

} // namespace kernelpad::cpu
