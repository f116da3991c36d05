#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/instructions/Meaning.h"
#include "engine/cpu/instructions/Shapes.h"

#include <functional>

namespace kernelpad::cpu {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;

template <class T>
using Doubled =
    std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
                       std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 4, int64_t, int32_t>,
                                          std::conditional_t<sizeof(T) == 4, uint64_t, uint32_t>>>;

// Arithmetic that may overflow is done on cells, which are unsigned and wrap.
// clang-format off
struct Add { template <class T> static T of(T a, T b) { return a + b; } };
struct Subtract { template <class T> static T of(T a, T b) { return a - b; } };
struct Negate { template <class T> static T of(T a) { return -a; } };
struct MultiplyLow { template <class T> static T of(T a, T b) { return a * b; } };
struct MultiplyAddLow { template <class T> static T of(T a, T b, T c) { return a * b + c; } };
struct And { template <class T> static T of(T a, T b) { return a & b; } };
struct Or { template <class T> static T of(T a, T b) { return a | b; } };
struct Xor { template <class T> static T of(T a, T b) { return a ^ b; } };
struct Not { template <class T> static T of(T a) { return ~a; } };
struct LogicalNot { template <class T> static T of(T a) { return a == 0; } };
struct Minimum { template <class T> static T of(T a, T b) { return a < b ? a : b; } };
struct Maximum { template <class T> static T of(T a, T b) { return a < b ? b : a; } };
struct Magnitude { template <class T> static T of(T a) { return static_cast<T>(a < 0 ? -toCell(a) : toCell(a)); } };
// clang-format on

struct MultiplyWide {
    template <class T>
    static Doubled<T> of(T a, T b)
    {
        return Doubled<T>{a} * b;
    }
};

struct MultiplyHigh {
    template <class T>
    static T of(T a, T b)
    {
        return static_cast<T>(MultiplyWide::of(a, b) >> 8 * sizeof(T));
    }
};

struct MultiplyAddHigh {
    template <class T>
    static T of(T a, T b, T c)
    {
        return static_cast<T>(toCell(MultiplyHigh::of(a, b)) + toCell(c));
    }
};

struct MultiplyAddWide {
    template <class T>
    static Doubled<T> of(T a, T b, Doubled<T> c)
    {
        return static_cast<Doubled<T>>(toCell(MultiplyWide::of(a, b)) + toCell(c));
    }
};

// A GPU gives all ones for a division by zero.
struct Divide {
    template <class T>
    static T of(T a, T b)
    {
        if constexpr (std::is_same_v<T, int32_t>) {
            // Exact, since a double holds both with room to spare; and unlike integer division it vectorises.
            const double quotient = static_cast<double>(a) / b;
            const auto whole = static_cast<int32_t>(quotient < 0x1p31 && quotient > -0x1p31 ? quotient : -0x1p31);
            return b == 0 ? -1 : whole;
        } else {
            if (b == 0)
                return static_cast<T>(-1);
            return static_cast<T>(std::is_signed_v<T> && b == static_cast<T>(-1) ? -toCell(a) : a / b);
        }
    }
};

struct Remainder {
    template <class T>
    static T of(T a, T b)
    {
        const auto rest = static_cast<T>(toCell(a) - toCell(Divide::of(a, b)) * toCell(b));
        return b == 0 ? static_cast<T>(-1) : rest;
    }
};

struct ShiftLeft {
    template <class T>
    static T of(T a, uint32_t places)
    {
        const Cell<T> distance = places;
        return static_cast<T>((toCell(a) << distance % (8 * sizeof distance)) & -Cell<T>{distance < 8 * sizeof(T)});
    }
};

struct ShiftRight {
    template <class T>
    static T of(T a, uint32_t places)
    {
        const Cell<T> distance = places;
        if constexpr (std::is_signed_v<T>)
            return static_cast<T>(a >> std::min<Cell<T>>(distance, 8 * sizeof(T) - 1));
        else
            return static_cast<T>((toCell(a) >> distance % (8 * sizeof distance)) & -Cell<T>{distance < 8 * sizeof(T)});
    }
};

// Only the widths that kernels spend their time in are worth a vector loop.
template <class Operation, class T>
Handler handlerFor()
{
    constexpr bool divides = std::is_same_v<Operation, Divide> || std::is_same_v<Operation, Remainder>;
    constexpr bool needs128Bits = std::is_same_v<Operation, MultiplyHigh> || std::is_same_v<Operation, MultiplyAddHigh>;
    if constexpr (sizeof(T) == 2 || (divides && !std::is_same_v<T, int32_t>) || (needs128Bits && sizeof(T) == 8))
        return lanewiseHandler<Operation::template of<T>>();
    else
        return vectorisedHandler<Operation::template of<T>>();
}

template <class Operation, class T>
bool emitFor(Decoder &decoder)
{
    return emitLanewise(decoder, handlerFor<Operation, T>(), LaneLoop<Operation::template of<T>>::types, 0);
}

template <class Function, class... Types>
void describeInteger(Meanings &all, Operation operation)
{
    all.insert(all.end(), {Meaning{handlerFor<Function, Types>(), operation, valueTypeOf<Types>()}...});
}

bool isPlainInteger(std::optional<ValueType> type)
{
    return type && isInteger(*type) && bytesOf(*type) > 1;
}

// For an operation whose low bits depend neither on the sign nor on the high bits.
template <class Operation>
bool decodeWrapping(Decoder &decoder)
{
    const auto type = decoder.takeType();
    if (!isPlainInteger(type))
        return false;
    if (bytesOf(*type) < 8)
        return emitFor<Operation, uint32_t>(decoder);
    emitFor<Operation, uint64_t>(decoder);
    if constexpr (std::is_same_v<Operation, Add> || std::is_same_v<Operation, MultiplyLow>)
        decoder.function().last().pattern = std::is_same_v<Operation, Add> ? Pattern::AddWide : Pattern::MultiplyWide;
    return true;
}

// As the operation on 32 bits, whose low half is the same, after extending the sources that have 16.
template <class Operation>
bool emitForShorts(Decoder &decoder, bool isSigned)
{
    using OnWords = std::conditional_t<std::is_same_v<Operation, MultiplyWide>, MultiplyLow, Operation>;
    constexpr std::size_t count = LaneLoop<OnWords::template of<uint32_t>>::types.size() - 1;
    Emission emission{isSigned && std::is_same_v<OnWords, Operation> ? handlerFor<Operation, int32_t>()
                                                                     : handlerFor<OnWords, uint32_t>(),
                      {decoder.destination(0, ValueType::U32)}};
    for (std::size_t index = 1; index <= count; ++index) {
        Operand source = decoder.source(index, ValueType::U32);
        if (index == 1 || !std::is_same_v<Operation, ShiftRight>) {
            const Node extension =
                extractNode({decoder.temporary(ValueType::U32)}, {source}, {.bits = 16, .isSigned = isSigned});
            source = decoder.function().add(extension).destinations[0];
        }
        emission.sources.push_back(source);
    }
    decoder.emit(emission);
    return true;
}

template <class Operation, bool has64Bits = true>
bool decodeTyped(Decoder &decoder)
{
    const auto type = decoder.takeType();
    if (!isPlainInteger(type))
        return false;
    const bool isSigned = isSignedInteger(*type);
    if (bytesOf(*type) == 2) {
        if constexpr (std::is_same_v<Operation, MultiplyHigh> || std::is_same_v<Operation, MultiplyAddHigh>
                      || std::is_same_v<Operation, MultiplyAddWide>)
            return isSigned ? emitFor<Operation, int16_t>(decoder) : emitFor<Operation, uint16_t>(decoder);
        else
            return emitForShorts<Operation>(decoder, isSigned);
    }
    if (bytesOf(*type) == 4)
        return isSigned ? emitFor<Operation, int32_t>(decoder) : emitFor<Operation, uint32_t>(decoder);
    if constexpr (has64Bits)
        return isSigned ? emitFor<Operation, int64_t>(decoder) : emitFor<Operation, uint64_t>(decoder);
    return false;
}

template <class Operation>
void combinePredicates(const Instruction &instruction, Lanes &lanes)
{
    lanes.setPredicate(
        instruction.operands[0],
        Operation::of(lanes.predicate(instruction.operands[1]), lanes.predicate(instruction.operands[2])));
}

template <class Operation>
bool decodeLogic(Decoder &decoder)
{
    constexpr std::array types{ValueType::Pred, ValueType::Pred, ValueType::Pred};
    if (decoder.take("pred"))
        return emitLanewise(decoder, handlerOf<combinePredicates<Operation>>, types, 0);
    return decodeWrapping<Operation>(decoder);
}

bool decodeNot(Decoder &decoder)
{
    if (!decoder.take("pred"))
        return decodeWrapping<Not>(decoder);
    decoder.function().add(invertNode(decoder.destination(0, ValueType::Pred), decoder.source(1, ValueType::Pred)));
    return true;
}

bool decodeIntegerMultiply(Decoder &decoder)
{
    if (decoder.take("lo"))
        return decodeWrapping<MultiplyLow>(decoder);
    if (decoder.take("hi"))
        return decodeTyped<MultiplyHigh>(decoder);
    const Pattern pattern = decoder.has("s32") ? Pattern::ExtendSigned
        : decoder.has("u32")                   ? Pattern::ExtendUnsigned
                                               : Pattern::Other;
    if (!decoder.take("wide") || !decodeTyped<MultiplyWide, false>(decoder))
        return false;
    decoder.function().last().pattern = pattern;
    return true;
}

bool decodeIntegerMultiplyAdd(Decoder &decoder)
{
    if (decoder.take("lo"))
        return decodeWrapping<MultiplyAddLow>(decoder);
    if (decoder.take("hi"))
        return decodeTyped<MultiplyAddHigh>(decoder);
    if (!decoder.take("wide"))
        return false;
    const auto narrow = decoder.takeOneOf({"s32", "u32"});
    if (!narrow)
        return decodeTyped<MultiplyAddWide, false>(decoder);

    // In two steps, since that is how an address is recognised.
    const bool isSigned = narrow == 0;
    const Operand product = decoder.temporary(ValueType::U64);
    decoder.emit({.handler = isSigned ? vectorisedHandler<MultiplyWide::of<int32_t>>()
                                      : vectorisedHandler<MultiplyWide::of<uint32_t>>(),
                  .destinations = {product},
                  .sources = {decoder.source(1, ValueType::U32), decoder.source(2, ValueType::U32)}});
    decoder.function().last().pattern = isSigned ? Pattern::ExtendSigned : Pattern::ExtendUnsigned;
    decoder.function().add(
        addWideNode(decoder.destination(0, ValueType::U64), decoder.source(3, ValueType::U64), product));
    return true;
}

bool decodeShiftLeft(Decoder &decoder)
{
    const auto width = decoder.takeOneOf({"b16", "b32", "b64"});
    if (width != 2)
        return width && emitFor<ShiftLeft, uint32_t>(decoder);
    emitFor<ShiftLeft, uint64_t>(decoder);
    decoder.function().last().pattern = Pattern::ShiftLeftWide;
    return true;
}

// By a constant distance, as in a rotation, it is three everyday operations. arithmetic/ has the other forms.
bool decodeConstantFunnel(Decoder &decoder)
{
    constexpr ValueType word = ValueType::B32;
    const auto distance = decoder.immediate(3);
    const auto direction = decoder.takeOneOf({"l", "r"});
    const auto limit = decoder.takeOneOf({"clamp", "wrap"});
    if (!distance || !direction || !limit || !decoder.take("b32"))
        return false;
    const uint32_t places = std::min(static_cast<uint32_t>(*distance) & (limit == 1 ? 31U : ~0U), 32U);
    const uint32_t left = direction == 0 ? places : 32 - places;
    const Operand high = decoder.temporary(word);
    const Operand low = decoder.temporary(word);
    decoder.emit({handlerFor<ShiftLeft, uint32_t>(), {high}, {decoder.source(2, word), decoder.constant(left, word)}});
    decoder.emit(
        {handlerFor<ShiftRight, uint32_t>(), {low}, {decoder.source(1, word), decoder.constant(32 - left, word)}});
    decoder.emit({handlerFor<Or, uint32_t>(), {decoder.destination(0, word)}, {high, low}});
    return true;
}

constexpr auto integerRows = std::to_array<Opcode>({
    {"add", decodeWrapping<Add>},
    {"sub", decodeWrapping<Subtract>},
    {"neg", decodeWrapping<Negate>},
    {"mul", decodeIntegerMultiply},
    {"mad", decodeIntegerMultiplyAdd},
    {"div", decodeTyped<Divide>},
    {"rem", decodeTyped<Remainder>},
    {"abs", decodeTyped<Magnitude>},
    {"min", decodeTyped<Minimum>},
    {"max", decodeTyped<Maximum>},
    {"and", decodeLogic<And>},
    {"or", decodeLogic<Or>},
    {"xor", decodeLogic<Xor>},
    {"not", decodeNot},
    {"cnot", decodeTyped<LogicalNot>},
    {"shl", decodeShiftLeft},
    {"shr", decodeTyped<ShiftRight>},
    {"shf", decodeConstantFunnel},
});

} // namespace

OpcodeTable integerOpcodes()
{
    return integerRows;
}

Node addWideNode(Operand sum, Operand left, Operand right)
{
    return {{.handler = vectorisedHandler<Add::of<uint64_t>>(), .destinations = {sum}, .sources = {left, right}},
            Flow::Straight,
            Pattern::AddWide};
}

void addIntegerMeanings(Meanings &all)
{
    describeInteger<Add, uint32_t, uint64_t>(all, Operation::Add);
    describeInteger<Subtract, uint32_t, uint64_t>(all, Operation::Subtract);
    describeInteger<Negate, uint32_t, uint64_t>(all, Operation::Negate);
    describeInteger<MultiplyLow, uint32_t, uint64_t>(all, Operation::Multiply);
    describeInteger<MultiplyAddLow, uint32_t, uint64_t>(all, Operation::MultiplyAdd);
    describeInteger<MultiplyHigh, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::MultiplyHigh);
    describeInteger<MultiplyWide, int32_t, uint32_t>(all, Operation::MultiplyWide);
    describeInteger<Divide, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::Divide);
    describeInteger<Remainder, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::Remainder);
    describeInteger<Minimum, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::Minimum);
    describeInteger<Maximum, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::Maximum);
    describeInteger<Magnitude, int32_t, int64_t>(all, Operation::Absolute);
    describeInteger<And, uint32_t, uint64_t>(all, Operation::And);
    describeInteger<Or, uint32_t, uint64_t>(all, Operation::Or);
    describeInteger<Xor, uint32_t, uint64_t>(all, Operation::Xor);
    describeInteger<Not, uint32_t, uint64_t>(all, Operation::Not);
    describeInteger<ShiftLeft, uint32_t, uint64_t>(all, Operation::ShiftLeft);
    describeInteger<ShiftRight, int32_t, uint32_t, int64_t, uint64_t>(all, Operation::ShiftRight);
    all.insert(all.end(),
               {{handlerOf<combinePredicates<And>>, Operation::And, ValueType::Pred},
                {handlerOf<combinePredicates<Or>>, Operation::Or, ValueType::Pred},
                {handlerOf<combinePredicates<Xor>>, Operation::Xor, ValueType::Pred}});
}

} // namespace kernelpad::cpu
