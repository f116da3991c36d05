// set, slct, and setp on halves.

#include "engine/cpu/arithmetic/Relation.h"

#include "engine/cpu/arithmetic/FloatBits.h"
#include "engine/cpu/arithmetic/Tables.h"

#include <utility>

namespace kernelpad::cpu {
namespace {

struct RelationSettings {
    ValueType type;
    Outcomes outcomes;
    bool flush;
};

// Bit 0 says whether the relation holds; for a pair, bit 16 says so for the upper halves.
template <class Bits>
std::uint32_t relationVerdicts(Bits first, Bits second, Mode mode)
{
    const auto settings = unpackSettings<RelationSettings>(mode.bits);
    if (isInteger(settings.type)) {
        const unsigned width = 8 * bytesOf(settings.type);
        const std::int64_t a = bitField(first, 0, width, true);
        const std::int64_t b = bitField(second, 0, width, true);
        const auto asUnsigned = static_cast<std::uint64_t>(a) <=> static_cast<std::uint64_t>(b);
        return isAmong(isSignedInteger(settings.type) ? a <=> b : asUnsigned, settings.outcomes);
    }
    const FloatFormat format = formatOf(settings.type);
    const auto value = [&](std::uint64_t bits) {
        return decodeFloat(format, settings.flush ? flushedBits(format, bits) : bits);
    };
    const auto holds = [&](std::uint64_t a, std::uint64_t b) {
        return isAmong(value(a) <=> value(b), settings.outcomes);
    };
    return settings.type == ValueType::F64 ? holds(first, second) : onElements(settings.type, holds, first, second);
}

Operand emitVerdicts(Decoder &decoder, RelationSettings settings, Operand first, Operand second)
{
    const Operand verdicts = decoder.temporary(ValueType::B32);
    decoder.emit({.handler = bytesOf(settings.type) == 8 ? lanewiseHandler<relationVerdicts<std::uint64_t>>()
                                                         : lanewiseHandler<relationVerdicts<std::uint32_t>>(),
                  .destinations = {verdicts},
                  .sources = {first, second},
                  .mode = packSettings(settings)});
    return verdicts;
}

enum class VerdictLogic : std::uint8_t { And, Or, Xor };

std::uint32_t combineVerdicts(std::uint32_t verdicts, bool predicate, Mode mode)
{
    const std::uint32_t both = predicate ? 0x10001 : 0;
    switch (static_cast<VerdictLogic>(mode.bits)) {
    case VerdictLogic::And: return verdicts & both;
    case VerdictLogic::Or: return verdicts | both;
    default: return verdicts ^ both;
    }
}

// Compares operands 1 and 2, and combines that with operand 3 if the statement says how.
std::optional<Operand> emitRelation(Decoder &decoder, ValueType type)
{
    const auto outcomes = takeOutcomes(decoder);
    if (!outcomes)
        return std::nullopt;
    const Operand verdicts =
        emitVerdicts(decoder, {type, *outcomes, decoder.take("ftz")}, decoder.source(1, type), decoder.source(2, type));
    const auto logic = decoder.takeOneOf({"and", "or", "xor"});
    if (!logic)
        return verdicts;
    const Operand combined = decoder.temporary(ValueType::B32);
    decoder.emit({.handler = lanewiseHandler<combineVerdicts>(),
                  .destinations = {combined},
                  .sources = {verdicts, decoder.source(3, ValueType::Pred)},
                  .mode = *logic});
    return combined;
}

bool verdictAt(std::uint32_t verdicts, Mode position)
{
    return (verdicts >> position.bits & 1) != 0;
}

bool decodeHalfSetPredicate(Decoder &decoder)
{
    const auto type = takeHalfType(decoder);
    const auto verdicts = type ? emitRelation(decoder, *type) : std::nullopt;
    if (!verdicts)
        return false;
    for (std::uint32_t element = 0; element < (isPair(*type) ? 2 : 1); ++element) {
        decoder.emit({.handler = lanewiseHandler<verdictAt>(),
                      .destinations = {decoder.destination(0, ValueType::Pred, element)},
                      .sources = {*verdicts},
                      .mode = 16 * element});
    }
    return true;
}

constexpr auto oneVerdictAs = [](std::uint32_t verdicts, Mode truth) { return (verdicts & 1) * truth.bits; };
constexpr auto bothVerdictsAs = [](std::uint32_t verdicts, Mode truth) { return verdicts * (truth.bits & 0xffff); };

bool decodeSetValue(Decoder &decoder)
{
    using enum ValueType;
    const auto result = takeTypeAmong(decoder, {U16, S16, U32, S32, F16, BF16, F16x2, BF16x2, F32});
    const auto type =
        takeTypeAmong(decoder, {B16, B32, B64, U16, U32, U64, S16, S32, S64, F16, BF16, F16x2, BF16x2, F32, F64});
    const auto verdicts = result && type ? emitRelation(decoder, *type) : std::nullopt;
    if (!verdicts)
        return false;
    const auto truth = static_cast<std::uint32_t>(result == U16            ? 0xffff
                                                      : isInteger(*result) ? ~0U
                                                                           : formatOf(*result).one());
    const Handler handler = isPair(*type) ? lanewiseHandler<bothVerdictsAs>() : lanewiseHandler<oneVerdictAs>();
    return emitSteps(decoder, {*verdicts}, {{handler, *result, truth}});
}

template <class Bits>
Bits selectByVerdict(Bits a, Bits b, std::uint32_t verdict)
{
    return verdict ? a : b;
}

bool decodeSelectBySign(Decoder &decoder)
{
    using enum ValueType;
    const auto result = takeTypeAmong(decoder, {B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64});
    const auto type = takeTypeAmong(decoder, {S32, F32});
    if (!result || !type)
        return false;
    constexpr auto notBelow =
        static_cast<Outcomes>(std::to_underlying(Outcomes::Equal) | std::to_underlying(Outcomes::Greater));
    std::vector<Operand> sources = sourcesOf(decoder, *result, 2);
    sources.push_back(emitVerdicts(decoder, {*type, notBelow, decoder.take("ftz")}, decoder.source(3, *type),
                                   decoder.constant(0, *type)));
    const Handler handler = bytesOf(*result) == 8 ? lanewiseHandler<selectByVerdict<std::uint64_t>>()
                                                  : lanewiseHandler<selectByVerdict<std::uint32_t>>();
    return emitSteps(decoder, sources, {{handler, *result}});
}

constexpr auto relationRows = std::to_array<Opcode>({
    {"setp", decodeHalfSetPredicate},
    {"set", decodeSetValue},
    {"slct", decodeSelectBySign},
});

} // namespace

OpcodeTable relationOpcodes()
{
    return relationRows;
}

} // namespace kernelpad::cpu
