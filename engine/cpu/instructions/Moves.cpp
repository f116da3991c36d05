#include "engine/cpu/decode/InstructionSet.h"

#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/execute/Warp.h"
#include "engine/cpu/instructions/Meaning.h"
#include "engine/cpu/instructions/Shapes.h"

#include <algorithm>
#include <bit>

namespace kernelpad::cpu {
namespace {

using std::uint32_t, std::uint64_t;

template <class To, class From>
To converted(From value)
{
    return static_cast<To>(value);
}

template <class To, class From>
To extractedField(From whole, Mode mode)
{
    return static_cast<To>(std::bit_cast<BitField>(mode.bits).extractedFrom(whole));
}

uint32_t extractedNarrowField(uint32_t whole, Mode mode)
{
    const auto field = std::bit_cast<BitField>(mode.bits);
    const uint32_t sign = uint32_t{field.isSigned} << (field.bits - 1);
    const uint32_t above = 32 - field.bits;
    return (whole << (above - field.first) >> above ^ sign) - sign;
}

template <class Whole>
Whole insertedField(Whole whole, uint32_t part, Mode mode)
{
    const auto field = std::bit_cast<BitField>(mode.bits);
    const auto mask = static_cast<Whole>(field.mask());
    return (whole & ~(mask << field.first)) | (part & mask) << field.first;
}

template <class C>
void fillRow(const Instruction &instruction, Lanes &lanes)
{
    std::fill_n(lanes.row<C>(instruction.operands[0]), warpSize, static_cast<C>(instruction.offset));
}

void fillPredicate(const Instruction &instruction, Lanes &lanes)
{
    lanes.predicate(instruction.operands[0]) = static_cast<LaneMask>(instruction.offset);
}

// The mode is all ones to invert it.
void copyPredicate(const Instruction &instruction, Lanes &lanes)
{
    lanes.setPredicate(instruction.operands[0], lanes.predicate(instruction.operands[1]) ^ instruction.mode);
}

void findLocalAddress(const Instruction &instruction, Lanes &lanes)
{
    const uint64_t address = addresses::startOfLocal(warpOf(lanes).frame().depth) + instruction.offset;
    for (const unsigned lane : eachLane(lanes.active))
        lanes.set(instruction.operands[0], lane, address);
}

Node unaryNode(Handler handler, Operand to, Operand from, Pattern pattern = Pattern::Other, uint32_t mode = 0)
{
    return {{.handler = handler, .destinations = {to}, .sources = {from}, .mode = mode}, Flow::Straight, pattern};
}

// mov.b64 d, {a, b} and mov.b64 {a, b}, d
bool decodePacking(Decoder &decoder, ValueType type, bool packs)
{
    const std::size_t count = decoder.elementCount(packs ? 1 : 0);
    if ((count != 2 && count != 4) || bytesOf(type) < count)
        return decoder.reject("its parts do not make up its size");
    const auto partBits = static_cast<std::uint8_t>(8 * bytesOf(type) / count);
    const ValueType partType = partBits == 32 ? ValueType::B32 : ValueType::B16;
    const RowKind kind = rowKindOf(type);
    FunctionBuilder &function = decoder.function();
    const Row whole{decoder.temporary(type), kind};
    if (!packs)
        function.add(moveNode(whole.operand, decoder.source(1, type), kind));
    for (std::uint8_t part = 0; part < count; ++part) {
        const BitField field{static_cast<std::uint8_t>(part * partBits), partBits};
        if (!packs)
            function.add(extractNode({decoder.destination(0, partType, part)}, whole, field));
        else if (part == 0)
            function.add(extractNode(whole, {decoder.source(1, partType, part)}, field));
        else
            function.add(insertNode(whole, {decoder.source(1, partType, part)}, field));
    }
    if (packs)
        function.add(moveNode(decoder.destination(0, type), whole.operand, kind));
    return true;
}

bool decodeMove(Decoder &decoder)
{
    const auto vector = decoder.takeOneOf({"v2", "v4"});
    auto type = decoder.takeType();
    if (!type)
        return false;
    const std::size_t count = vector ? 2 << *vector : type == ValueType::B128 ? 2 : 1;
    type = type == ValueType::B128 ? ValueType::B64 : *type;
    if (count == 1 && decoder.elementCount(0) != decoder.elementCount(1))
        return decodePacking(decoder, *type, decoder.elementCount(1) > 1);

    const RowKind kind = rowKindOf(*type);
    std::vector<Operand> values = decoder.sources(1, *type, count);
    if (count > 1) // since the two vectors may overlap
        for (Operand &value : values)
            value = decoder.function().add(moveNode(decoder.temporary(*type), value, kind)).destinations[0];
    for (std::size_t element = 0; element < count; ++element)
        decoder.function().add(moveNode(decoder.destination(0, *type, element), values[element], kind));
    return true;
}

bool decodeIntegerConversion(Decoder &decoder)
{
    const auto to = decoder.takeType();
    const auto from = decoder.takeType();
    if (!to || !from || !isInteger(*to) || !isInteger(*from))
        return false;
    const auto fieldOf = [](ValueType type) {
        return BitField{.bits = static_cast<std::uint8_t>(8 * bytesOf(type)), .isSigned = isSignedInteger(type)};
    };
    Row value{decoder.source(1, *from), rowKindOf(*from)};
    // The result is extended by its own type to fill its register, so a widened value may need cutting again.
    if (bytesOf(*to) == 2 && bytesOf(*from) == 1) {
        const Row widened{decoder.temporary(*to)};
        decoder.function().add(extractNode(widened, value, fieldOf(*from)));
        value = widened;
    }
    const bool widens = bytesOf(*to) > bytesOf(*from) && bytesOf(*to) > 2;
    decoder.function().add(
        extractNode({decoder.destination(0, *to), rowKindOf(*to)}, value, fieldOf(widens ? *from : *to)));
    return true;
}

bool decodeAddressConversion(Decoder &decoder)
{
    const bool fromGeneric = decoder.take("to");
    const Space space = decoder.takeSpace();
    const auto type = decoder.takeType();
    if (space == Space::Generic || (type != ValueType::U64 && type != ValueType::U32))
        return false;
    const Operand to = decoder.destination(0, *type);
    const Operand from = decoder.source(1, *type);
    const DeviceAddress window = addresses::toGeneric(space, 0);
    if (window == 0 || type == ValueType::U32)
        decoder.function().add(moveNode(to, from, rowKindOf(*type)));
    else
        decoder.function().add(addWideNode(to, from, decoder.constant(fromGeneric ? -window : window, *type)));
    return true;
}

// A field of constant place and width. arithmetic/ has the other forms of bfe.
bool decodeConstantField(Decoder &decoder)
{
    const auto type = decoder.takeOneOf({"u32", "s32"});
    const auto first = decoder.immediate(2);
    const auto bits = decoder.immediate(3);
    if (!type || !first || !bits || *first >= 32 || *bits == 0 || *bits > 32 - *first)
        return false;
    const BitField field{static_cast<std::uint8_t>(*first), static_cast<std::uint8_t>(*bits), type == 1};
    decoder.function().add(
        extractNode({decoder.destination(0, ValueType::U32)}, {decoder.source(1, ValueType::U32)}, field));
    return true;
}

// The same for bfi.
bool decodeConstantInsertion(Decoder &decoder)
{
    const auto width = decoder.takeOneOf({"b32", "b64"});
    const auto first = decoder.immediate(3);
    const auto bits = decoder.immediate(4);
    if (!width || !first || !bits || *first >= 64 || *bits == 0 || *bits > 32 || *first + *bits > 32U << *width)
        return false;
    const ValueType type = width == 0 ? ValueType::B32 : ValueType::B64;
    FunctionBuilder &function = decoder.function();
    const Row whole{decoder.temporary(type), rowKindOf(type)};
    const Row part{decoder.temporary(ValueType::B32)};
    function.add(extractNode(part, {decoder.source(1, type), whole.kind}, {}));
    function.add(moveNode(whole.operand, decoder.source(2, type), whole.kind));
    function.add(insertNode(whole, part, {static_cast<std::uint8_t>(*first), static_cast<std::uint8_t>(*bits)}));
    function.add(moveNode(decoder.destination(0, type), whole.operand, whole.kind));
    return true;
}

constexpr auto moveRows = std::to_array<Opcode>({
    {"mov", decodeMove},
    {"cvt", decodeIntegerConversion},
    {"cvta", decodeAddressConversion},
    {"bfe", decodeConstantField},
    {"bfi", decodeConstantInsertion},
});

} // namespace

OpcodeTable moveOpcodes()
{
    return moveRows;
}

Handler fillHandler(RowKind kind)
{
    if (kind == RowKind::Predicate)
        return handlerOf<fillPredicate>;
    return kind == RowKind::Wide ? handlerOf<fillRow<uint64_t>> : handlerOf<fillRow<uint32_t>>;
}

Node moveNode(Operand to, Operand from, RowKind kind)
{
    const Handler handler = kind == RowKind::Predicate ? handlerOf<copyPredicate>
        : kind == RowKind::Wide                        ? vectorisedHandler<converted<uint64_t, uint64_t>>()
                                                       : vectorisedHandler<converted<uint32_t, uint32_t>>();
    return unaryNode(handler, to, from, Pattern::Move);
}

Node truncateNode(Operand to, Operand from)
{
    return unaryNode(vectorisedHandler<converted<uint32_t, uint64_t>>(), to, from);
}

Node extendNode(Operand to, Operand from, bool isSigned)
{
    if (isSigned)
        return unaryNode(vectorisedHandler<converted<uint64_t, std::int32_t>>(), to, from, Pattern::ExtendSigned);
    return unaryNode(vectorisedHandler<converted<uint64_t, uint32_t>>(), to, from, Pattern::ExtendUnsigned);
}

Node extractNode(Row to, Row from, BitField field)
{
    const bool isToWide = to.kind == RowKind::Wide;
    const bool isFromWide = from.kind == RowKind::Wide;
    if (field.bits == 64 || (field.bits == 32 && !isToWide && !isFromWide))
        return moveNode(to.operand, from.operand, to.kind);
    if (field.bits == 32 && field.first == 0 && isToWide != isFromWide)
        return isToWide ? extendNode(to.operand, from.operand, field.isSigned) : truncateNode(to.operand, from.operand);
    const Handler handler = isFromWide ? vectorisedHandler<extractedField<uint32_t, uint64_t>>()
        : isToWide                     ? vectorisedHandler<extractedField<uint64_t, uint32_t>>()
                                       : vectorisedHandler<extractedNarrowField>();
    return unaryNode(handler, to.operand, from.operand, Pattern::Other, std::bit_cast<uint32_t>(field));
}

Node insertNode(Row into, Row from, BitField field)
{
    if (field.bits >= 32 && into.kind == from.kind)
        return moveNode(into.operand, from.operand, into.kind);
    return {{.handler = into.kind == RowKind::Wide ? vectorisedHandler<insertedField<uint64_t>>()
                                                   : vectorisedHandler<insertedField<uint32_t>>(),
             .destinations = {into.operand},
             .sources = {into.operand, from.operand},
             .mode = std::bit_cast<uint32_t>(field)}};
}

Node invertNode(Operand to, Operand predicate)
{
    return unaryNode(handlerOf<copyPredicate>, to, predicate, Pattern::Invert, allLanes);
}

Node localAddressNode(Operand to, uint64_t offset)
{
    return {{.handler = handlerOf<findLocalAddress>,
             .destinations = {to},
             .offset = static_cast<std::int64_t>(offset),
             .effect = Effect::Reads}};
}

void addMoveMeanings(Meanings &all)
{
    using enum ValueType;
    all.insert(all.end(),
               {{moveNode({}, {}, RowKind::Predicate).handler, Operation::Move, Pred},
                {moveNode({}, {}, RowKind::Narrow).handler, Operation::Move, U32},
                {moveNode({}, {}, RowKind::Wide).handler, Operation::Move, U64},
                {handlerOf<findLocalAddress>, Operation::LocalAddress, U64},
                {truncateNode({}, {}).handler, Operation::Truncate, U64},
                {extendNode({}, {}, true).handler, Operation::Extend, S32},
                {extendNode({}, {}, false).handler, Operation::Extend, U32},
                {vectorisedHandler<extractedNarrowField>(), Operation::ExtractField, U32},
                {vectorisedHandler<extractedField<uint32_t, uint64_t>>(), Operation::ExtractField, U64},
                {vectorisedHandler<extractedField<uint64_t, uint32_t>>(), Operation::ExtractField, U32},
                {vectorisedHandler<insertedField<uint32_t>>(), Operation::InsertField, U32},
                {vectorisedHandler<insertedField<uint64_t>>(), Operation::InsertField, U64}});
}

} // namespace kernelpad::cpu
