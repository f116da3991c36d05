#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>

namespace kernelpad::cpu::native {

void Emitter::emitComparison()
{
    const LaneForm left = info(source(0)).form;
    const LaneForm right = info(source(1)).form;
    const unsigned length = std::min(left.runLength, right.runLength);
    const Reg64 to = freshScalar();
    if (left.isFlat() && right.isFlat())
        compareFlat(to, length);
    else if (length == 0 || !isInteger(step().meaning.type) || (left.stride != 0 && right.stride != 0))
        compareVectors(to);
    else
        compareAffine(to, length);
    definePredicateInMode(to);
}

void Emitter::definePredicateInMode(const Reg64 &to)
{
    if (step().instruction->mode != 0)
        not_(to.cvt32());
    definePredicate(result(), to);
}

void Emitter::compareFirstCells(bool isDouble, const Ymm &first, const Ymm &second)
{
    isDouble ? vucomisd(Xmm(first.getIdx()), Xmm(second.getIdx()))
             : vucomiss(Xmm(first.getIdx()), Xmm(second.getIdx()));
}

Emitter::Flag Emitter::compareScalars(const Meaning &comparison, Value left, Value right, unsigned lane)
{
    const Operation operation = comparison.operation;
    if (!isInteger(comparison.type) && operation != Operation::Equal && operation != Operation::Ordered) {
        const Ymm first = vector(left, lane, vec14);
        compareFirstCells(isWide(left), vector(right, lane, vec15), first); // a NaN sets the carry and zero flags
        return operation == Operation::Less   ? Flag::Above
            : operation == Operation::Unequal ? Flag::NotZero
                                              : Flag::NotBelow;
    }
    if (!isInteger(comparison.type)) {
        compareVector(comparison, left, right, lane);
        testCondition(isWide(left));
        return Flag::NotZero;
    }
    const bool swaps = info(left).constant.has_value();
    if (swaps)
        std::swap(left, right);
    const Reg first = sized(scalar(left, lane, rax), isWide(left));
    withScalar(right, lane, rcx, [&](const auto &second) { cmp(first, second); });
    if (operation == Operation::Equal)
        return Flag::Zero;
    if (isSignedInteger(comparison.type))
        return swaps ? Flag::Greater : Flag::Less;
    return swaps ? Flag::Above : Flag::Below;
}

void Emitter::jumpIf(Flag flag, bool holds, const Label &label)
{
    switch (flag) {
    case Flag::Zero: return holds ? jz(label) : jnz(label);
    case Flag::NotZero: return holds ? jnz(label) : jz(label);
    case Flag::Less: return holds ? jl(label) : jge(label);
    case Flag::Greater: return holds ? jg(label) : jle(label);
    case Flag::Below: return holds ? jb(label) : jae(label);
    case Flag::Above: return holds ? ja(label) : jbe(label);
    case Flag::NotBelow: return holds ? jae(label) : jb(label);
    }
}

void Emitter::jumpUnless(const Reg64 &value, const Label &label)
{
    test(value, value);
    jz(label);
}

void Emitter::moveIf(Flag flag, const Reg &to, const Reg &from)
{
    switch (flag) {
    case Flag::Zero: return cmovz(to, from);
    case Flag::NotZero: return cmovnz(to, from);
    case Flag::Less: return cmovl(to, from);
    case Flag::Greater: return cmovg(to, from);
    case Flag::Below: return cmovb(to, from);
    case Flag::Above: return cmova(to, from);
    case Flag::NotBelow: return cmovae(to, from);
    }
}

void Emitter::compareFlat(const Reg64 &to, unsigned length)
{
    xor_(to.cvt32(), to.cvt32());
    for (unsigned lane = 0; lane < m_lanes; lane += length) {
        unpinVectors();
        const Flag flag = compareScalars(step().meaning, source(0), source(1), lane);
        lea(eax, ptr[to + static_cast<std::size_t>(static_cast<std::int32_t>(lowLanes(length) << lane))]);
        moveIf(flag, to.cvt32(), eax);
    }
}

// A guard such as i < n mostly holds for a whole run or for none of it, which its two ends show.
void Emitter::compareAffine(const Reg64 &to, unsigned length)
{
    const Label &mixed = detour([this] {
        const Reg64 again = freshScalar();
        compareVectors(again);
        definePredicateInMode(again);
    });
    const bool isAffineLeft = info(source(0)).form.stride != 0;
    const Value affine = source(isAffineLeft ? 0 : 1);
    const bool wide = isWide(affine);
    const bool isSigned = isSignedInteger(step().meaning.type);
    const unsigned lanes = std::min(length, m_program.threads);
    const std::int64_t stride = info(affine).form.stride;
    xor_(to.cvt32(), to.cvt32());
    for (unsigned lane = 0; lane < m_lanes; lane += length) {
        const Reg first = sized(scalar(affine, lane, rax), wide);
        const Reg bound = sized(scalar(source(isAffineLeft ? 1 : 0), lane, rcx), wide);
        const Reg other = sized(rdx, wide);
        if (step().operation() == Operation::Equal) {
            mov(other, stride > 0 ? bound : first);
            sub(other, stride > 0 ? first : bound);
            cmp(other, static_cast<std::uint32_t>(std::abs(stride) * (lanes - 1)));
            jbe(mixed);
            continue;
        }
        jumpIfRunWraps(rdx, affine, lane, lanes, isSigned, mixed);
        const auto compare = [&](const Reg &end) { isAffineLeft ? cmp(end, bound) : cmp(bound, end); };
        const bool isLastLikeliest = (stride > 0) != isAffineLeft;
        Label done;
        compare(isLastLikeliest ? other : first);
        isSigned ? jge(done) : jae(done);
        compare(isLastLikeliest ? first : other);
        isSigned ? jge(mixed) : jae(mixed);
        or_(to.cvt32(), lowLanes(length) << lane);
        L(done);
    }
}

void Emitter::compareVector(const Meaning &comparison, Value left, Value right, unsigned lane)
{
    // Equal, Less, LessOrEqual, Unequal and Ordered, none of which signals.
    constexpr std::array<std::uint8_t, 5> floatRelations{0x00, 0x11, 0x12, 0x0c, 0x07};
    const bool wide = isWide(left);
    const Ymm first = vector(left, lane, vec14);
    if (!isInteger(comparison.type)) {
        const std::uint8_t relation =
            floatRelations[std::to_underlying(comparison.operation) - std::to_underlying(Operation::Equal)];
        compareFloats(wide, relation, first, vectorOrMemory(right, lane, vec15));
    } else if (comparison.operation == Operation::Equal) {
        compareEqual(wide, first, vectorOrMemory(right, lane, vec15));
    } else {
        compareLess(wide, isSignedInteger(comparison.type), first, vector(right, lane, vec15));
    }
}

void Emitter::compareVectors(const Reg64 &to)
{
    for (unsigned lane = 0; lane < m_lanes; lane += lanesInVector(source(0))) {
        unpinVectors();
        compareVector(step().meaning, source(0), source(1), lane);
        conditionBits(isWide(source(0)), lane == 0 ? to.cvt32() : eax);
        if (lane != 0) {
            shl(eax, static_cast<int>(lane));
            or_(to.cvt32(), eax);
        }
    }
}

} // namespace kernelpad::cpu::native
