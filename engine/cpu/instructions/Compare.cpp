#include "engine/cpu/decode/CallNodes.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/execute/Warp.h"
#include "engine/cpu/instructions/Meaning.h"
#include "engine/cpu/instructions/Shapes.h"

#include <immintrin.h>

namespace kernelpad::cpu {
namespace {

// Every comparison is one of these, with its operands perhaps swapped and its result perhaps inverted.
enum class Relation : std::uint8_t { Equal, Less, LessOrEqual, Unequal, Ordered }; // all false for a NaN

struct Comparison {
    Relation relation;
    bool swaps = false;
    bool inverts = false;
};

// For scalars and for vectors, which Clang lets only AVX code return.
template <Relation relation, class V, class Answer>
[[gnu::always_inline]] inline void testRelation(const V &a, const V &b, Answer &holds)
{
    if constexpr (relation == Relation::Equal)
        holds = a == b;
    else if constexpr (relation == Relation::Less)
        holds = a < b;
    else if constexpr (relation == Relation::LessOrEqual)
        holds = a <= b;
    else if constexpr (relation == Relation::Unequal)
        holds = (a < b) | (b < a);
    else
        holds = (a == a) & (b == b);
}

// The mode is all ones to invert the result.
template <class T, Relation relation>
struct Comparer {
    static LaneMask scalar(const Lanes &lanes, Operand left, Operand right)
    {
        LaneMask result = 0;
        for (const unsigned lane : eachLane(lanes.active)) {
            bool holds = false;
            testRelation<relation>(lanes.get<T>(left, lane), lanes.get<T>(right, lane), holds);
            result |= LaneMask{holds} << lane;
        }
        return result;
    }

    [[KP_WIDE, gnu::always_inline]] static LaneMask wide(const Lanes &lanes, Operand left, Operand right)
    {
        using Vector [[gnu::vector_size(32), gnu::may_alias]] = T;
        constexpr unsigned step = sizeof(Vector) / sizeof(T);
        const auto *a = static_cast<const Vector *>(lanes.place(left));
        const auto *b = static_cast<const Vector *>(lanes.place(right));
        LaneMask result = 0;
#pragma GCC unroll 8
        for (unsigned part = 0; part < warpSize / step; ++part) {
            decltype(a[part] == b[part]) answers;
            testRelation<relation>(a[part], b[part], answers);
            const int bits = step == 8 ? _mm256_movemask_ps(reinterpret_cast<__m256>(answers))
                                       : _mm256_movemask_pd(reinterpret_cast<__m256d>(answers));
            result |= static_cast<LaneMask>(bits) << part * step;
        }
        return result;
    }

    static const Instruction *set(const Instruction &instruction, Lanes &lanes)
    {
        const auto &operands = instruction.operands;
        lanes.setPredicate(operands[0], scalar(lanes, operands[1], operands[2]) ^ instruction.mode);
        return proceed(instruction, lanes);
    }

    static const Instruction *branch(const Instruction &instruction, Lanes &lanes)
    {
        const auto &operands = instruction.operands;
        return warpOf(lanes).branch(instruction, scalar(lanes, operands[0], operands[1]) ^ instruction.mode);
    }

    [[KP_WIDE]] static const Instruction *setWide(const Instruction &instruction, Lanes &lanes)
    {
        const auto &operands = instruction.operands;
        lanes.setPredicate(operands[0], wide(lanes, operands[1], operands[2]) ^ instruction.mode);
        return proceed(instruction, lanes);
    }

    [[KP_WIDE]] static const Instruction *branchWide(const Instruction &instruction, Lanes &lanes)
    {
        const auto &operands = instruction.operands;
        return warpOf(lanes).branch(instruction, wide(lanes, operands[0], operands[1]) ^ instruction.mode);
    }

    static std::pair<Handler, Handler> handlers()
    {
        return hasWideVectors() ? std::pair(&setWide, &branchWide) : std::pair(&set, &branch);
    }
};

template <class T>
std::pair<Handler, Handler> comparersFor(Relation relation)
{
    if constexpr (std::is_floating_point_v<T>) {
        if (relation == Relation::LessOrEqual)
            return Comparer<T, Relation::LessOrEqual>::handlers();
        if (relation == Relation::Unequal)
            return Comparer<T, Relation::Unequal>::handlers();
        if (relation == Relation::Ordered)
            return Comparer<T, Relation::Ordered>::handlers();
    }
    return relation == Relation::Equal ? Comparer<T, Relation::Equal>::handlers()
                                       : Comparer<T, Relation::Less>::handlers();
}

std::pair<Handler, Handler> comparersFor(ValueType type, Relation relation)
{
    if (!isInteger(type))
        return type == ValueType::F32 ? comparersFor<float>(relation) : comparersFor<double>(relation);
    if (bytesOf(type) == 8)
        return isSignedInteger(type) ? comparersFor<std::int64_t>(relation) : comparersFor<std::uint64_t>(relation);
    return isSignedInteger(type) ? comparersFor<std::int32_t>(relation) : comparersFor<std::uint32_t>(relation);
}

std::optional<Comparison> takeComparison(Decoder &decoder, bool isFloating)
{
    using enum Relation;
    if (!isFloating) {
        constexpr auto each = std::to_array<Comparison>(
            {{Equal}, {Equal, false, true}, {Less}, {Less, true, true}, {Less, true}, {Less, false, true}});
        const auto found = decoder.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
        return found.transform([&](unsigned at) { return each[at < each.size() ? at : at - 4]; });
    }
    // The second seven hold for a NaN: each is the inverse of one of the first.
    constexpr auto each = std::to_array<Comparison>(
        {{Equal}, {Unequal}, {Less}, {LessOrEqual}, {Less, true}, {LessOrEqual, true}, {Ordered}});
    const auto found =
        decoder.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge", "num", "neu", "equ", "geu", "gtu", "leu", "ltu", "nan"});
    return found.transform([&](unsigned at) { return Comparison{each[at % 7].relation, each[at % 7].swaps, at >= 7}; });
}

std::uint32_t withoutSubnormal(std::uint32_t bits)
{
    return (bits & 0x7f800000) == 0 ? 0 : bits;
}

Operand comparand(Decoder &decoder, std::size_t index, ValueType type, bool flushes)
{
    const Operand written = decoder.source(index, type);
    if (!flushes && bytesOf(type) > 2)
        return written;
    const Operand prepared = decoder.temporary(type);
    if (flushes)
        decoder.emit({vectorisedHandler<withoutSubnormal>(), {prepared}, {written}});
    else
        decoder.function().add(extractNode({prepared}, {written}, {.bits = 16, .isSigned = isSignedInteger(type)}));
    return prepared;
}

// The mode is the place of the operation among and, or and xor.
void combineWithThird(const Instruction &instruction, Lanes &lanes)
{
    const LaneMask compared = lanes.predicate(instruction.operands[2]);
    const LaneMask third = lanes.predicate(instruction.operands[3]);
    for (const unsigned result : {0, 1}) {
        const LaneMask first = result == 0 ? compared : ~compared;
        lanes.setPredicate(instruction.operands[result],
                           std::array{first & third, first | third, first ^ third}[instruction.mode]);
    }
}

bool decodeSetPredicate(Decoder &decoder)
{
    constexpr ValueType pred = ValueType::Pred;
    const auto type = decoder.takeType();
    const bool isFloating = type == ValueType::F32 || type == ValueType::F64;
    if (!type || (!isFloating && (!isInteger(*type) || bytesOf(*type) == 1)))
        return false;
    const auto comparison = takeComparison(decoder, isFloating);
    const auto combination = decoder.takeOneOf({"and", "or", "xor"});
    const bool flushes = type == ValueType::F32 && decoder.take("ftz");
    if (!comparison)
        return false;

    const bool hasSecond = decoder.elementCount(0) == 2;
    const bool isPlain = !combination && !hasSecond;
    const Operand compared = isPlain ? decoder.destination(0, pred) : decoder.temporary(pred);
    std::vector sources{comparand(decoder, 1, *type, flushes), comparand(decoder, 2, *type, flushes)};
    if (comparison->swaps)
        std::swap(sources[0], sources[1]);
    const auto [set, branch] = comparersFor(*type, comparison->relation);
    decoder.function()
        .add({{set, {compared}, sources, comparison->inverts ? allLanes : 0}, Flow::Straight, Pattern::Compare})
        .branchingHandler = branch;
    if (!isPlain) {
        decoder.emit(
            {handlerOf<combineWithThird>,
             {decoder.destination(0, pred), hasSecond ? decoder.destination(0, pred, 1) : decoder.temporary(pred)},
             {compared, combination ? decoder.source(3, pred) : decoder.constant(1, pred)},
             combination.value_or(0)});
    }
    return true;
}

template <class C>
C selected(C a, C b, bool condition)
{
    return b ^ ((a ^ b) & -C{condition});
}

bool decodeSelect(Decoder &decoder)
{
    const auto type = decoder.takeType();
    if (!type || bytesOf(*type) < 2 || bytesOf(*type) > 8)
        return false;
    const Handler handler = bytesOf(*type) == 8 ? vectorisedHandler<selected<std::uint64_t>>()
                                                : vectorisedHandler<selected<std::uint32_t>>();
    return emitLanewise(decoder, handler, std::array{*type, *type, *type, ValueType::Pred}, 0);
}

constexpr auto compareRows = std::to_array<Opcode>({{"setp", decodeSetPredicate}, {"selp", decodeSelect}});

} // namespace

OpcodeTable compareOpcodes()
{
    return compareRows;
}

Node equalPointersNode(Operand predicate, Operand left, Operand right)
{
    const auto [set, branch] = comparersFor(ValueType::U64, Relation::Equal);
    Node node{{set, {predicate}, {left, right}}, Flow::Straight, Pattern::Compare};
    node.branchingHandler = branch;
    return node;
}

void addCompareMeanings(Meanings &all)
{
    using enum ValueType;
    constexpr std::array operations{Operation::Equal, Operation::Less, Operation::LessOrEqual, Operation::Unequal,
                                    Operation::Ordered};
    for (const ValueType type : {S32, U32, S64, U64, F32, F64}) {
        for (std::size_t relation = 0; relation < (isInteger(type) ? 2 : operations.size()); ++relation) {
            const auto [set, branch] = comparersFor(type, static_cast<Relation>(relation));
            all.insert(all.end(), {{set, operations[relation], type}, {branch, operations[relation], type}});
        }
    }
    all.insert(all.end(),
               {{vectorisedHandler<selected<std::uint32_t>>(), Operation::Select, U32},
                {vectorisedHandler<selected<std::uint64_t>>(), Operation::Select, U64}});
}

} // namespace kernelpad::cpu
