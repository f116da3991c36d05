// Integer operations on rows.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>
#include <bit>

namespace kernelpad::cpu::native {

bool Emitter::emitIntegers()
{
    if (!hasVectorCode(m_program, step()))
        return false;
    eachVector(result(), [this](unsigned lane, const Ymm &to) { emitIntegerVector(lane, to); });
    return true;
}

void Emitter::emitIntegerVector(unsigned lane, const Ymm &to)
{
    using enum Operation;
    const Operation operation = step().operation();
    const bool isSigned = isSignedInteger(step().meaning.type);
    const auto operand = [&](std::size_t index) -> const Xbyak::Operand & {
        return vectorOrMemory(source(index), lane, vec15);
    };
    const auto extend = [&](const Ymm &into, std::size_t index) {
        const Xmm narrow = halfVector(source(index), lane, into);
        isSigned ? vpmovsxdq(into, narrow) : vpmovzxdq(into, narrow);
    };
    if ((operation == Minimum || operation == Maximum) && isWide(result()))
        return chooseWideExtreme(lane, to);
    switch (operation) {
    case Divide:
    case Remainder: return divideIntegers(lane, to);
    case Move: return copyVector(to, source(0), lane);
    case Negate: xorBits(to, to, to); return combineIntegers(Subtract, to, to, operand(0));
    case Not: return xorBits(to, vector(source(0), lane, to), repeated(false, ~0U));
    case Absolute: return vpabsd(to, operand(0));
    case Multiply: return multiplyIntegers(lane, to);
    case MultiplyAdd: multiplyIntegers(lane, to); return combineIntegers(Add, to, to, operand(2));
    case MultiplyHigh: return multiplyHigh(lane, to);
    case ShiftLeft:
    case ShiftRight: return shiftIntegers(lane, to);
    case Extend: return extend(to, 0);
    case MultiplyWide:
        extend(to, 0);
        if (const auto factor = info(source(1)).constant) {
            if (std::has_single_bit(*factor) && *factor < 1U << 31)
                return vpsllq(to, to, static_cast<std::uint8_t>(std::countr_zero(*factor)));
            vmovups(vec15, repeated(true, *factor));
        } else {
            extend(vec15, 1);
        }
        return isSigned ? vpmuldq(to, to, vec15) : vpmuludq(to, to, vec15);
    case Truncate: {
        const Ymm first = vector(source(0), lane, to);
        return packHalves(to, first, vector(source(0), lane + cellsInVector(true), vec15), false);
    }
    case Select: {
        if (step().comparison)
            compareVector(*step().comparison, source(2), source(3), lane);
        else
            spreadPredicate(source(2), lane, isWide(result()));
        const Ymm otherwise = vector(source(1), lane, to);
        return choose(isWide(result()), to, otherwise, operand(0));
    }
    case ExtractField: return extractField(lane, to);
    case InsertField: return insertField(lane, to);
    case CountOnes: return countOnes(lane, to);
    case CountLeadingZeros:
    case FindTopBit: return findTopBit(lane, to);
    case ReverseBits: return reverseBits(lane, to);
    case PermuteBytes: return permuteBytes(lane, to);
    default: {
        const Ymm left = vector(source(0), lane, to);
        return combineIntegers(operation, to, left, operand(1));
    }
    }
}

void Emitter::combineIntegers(Operation operation, const Ymm &to, const Ymm &left, const Xbyak::Operand &right)
{
    const bool isSigned = isSignedInteger(step().meaning.type);
    switch (operation) {
    case Operation::Add: return isWide(result()) ? vpaddq(to, left, right) : vpaddd(to, left, right);
    case Operation::Subtract: return isWide(result()) ? vpsubq(to, left, right) : vpsubd(to, left, right);
    case Operation::Minimum: return isSigned ? vpminsd(to, left, right) : vpminud(to, left, right);
    case Operation::Maximum: return isSigned ? vpmaxsd(to, left, right) : vpmaxud(to, left, right);
    case Operation::And: return andBits(to, left, right);
    case Operation::Or: return orBits(to, left, right);
    default: return xorBits(to, left, right);
    }
}

void Emitter::multiplyIntegers(unsigned lane, const Ymm &to)
{
    const Ymm left = vector(source(0), lane, to);
    if (!isWide(result()))
        return vpmulld(to, left, vectorOrMemory(source(1), lane, vec15));
    const Ymm right = vector(source(1), lane, vec15);
    const bool hasNarrowFactor = info(source(1)).constant.value_or(~std::uint64_t{0}) >> 32 == 0;
    if (isAvx512() && !hasNarrowFactor) {
        xorBits(vec13, vec13, vec13); // or some processors wait for its old value
        vpmullq(vec13, left, right);
        return vmovaps(to, vec13);
    }
    vpsrlq(vec13, left, 32);
    vpmuludq(vec13, vec13, right);
    if (!hasNarrowFactor) {
        vpsrlq(vec14, right, 32);
        vpmuludq(vec14, vec14, left);
        vpaddq(vec13, vec13, vec14);
    }
    vpsllq(vec13, vec13, 32);
    vpmuludq(to, left, right);
    vpaddq(to, to, vec13);
}

void Emitter::multiplyHigh(unsigned lane, const Ymm &to)
{
    const auto multiply = [&](const Ymm &into, const Ymm &left, const Ymm &right) {
        isSignedInteger(step().meaning.type) ? vpmuldq(into, left, right) : vpmuludq(into, left, right);
    };
    const Ymm left = vector(source(0), lane, to);
    const Ymm right = vector(source(1), lane, vec15);
    multiply(vec13, left, right);
    vmovshdup(to, left);
    vmovshdup(vec15, right);
    multiply(to, to, vec15);
    vmovshdup(vec13, vec13);
    takeCells(to, vec13, 0x5555);
}

// These instructions treat a large distance as PTX does.
void Emitter::shiftIntegers(unsigned lane, const Ymm &to)
{
    const bool isLeft = step().operation() == Operation::ShiftLeft;
    const bool isSigned = isSignedInteger(step().meaning.type);
    Ymm value = vector(source(0), lane, to);
    const bool keepsSign = !isLeft && isSigned;
    // AVX2 has no signed shift of 64 bits, so a negative number is inverted before and after.
    const bool inverts = keepsSign && isWide(result()) && !isAvx512();
    if (inverts) {
        vpxor(vec14, vec14, vec14);
        vpcmpgtq(vec14, vec14, value);
        vpxor(to, std::exchange(value, to), vec14);
    }
    const bool extends = keepsSign && !inverts;
    if (const auto constant = info(source(1)).constant) {
        const auto places = static_cast<std::uint8_t>(std::min<std::uint64_t>(*constant, 64));
        if (isWide(result()))
            isLeft ? vpsllq(to, value, places) : extends ? vpsraq(to, value, places) : vpsrlq(to, value, places);
        else
            isLeft ? vpslld(to, value, places) : extends ? vpsrad(to, value, places) : vpsrld(to, value, places);
    } else if (isWide(result())) {
        vpmovzxdq(vec15, halfVector(source(1), lane, vec15));
        isLeft ? vpsllvq(to, value, vec15) : extends ? vpsravq(to, value, vec15) : vpsrlvq(to, value, vec15);
    } else {
        const Xbyak::Operand &places = vectorOrMemory(source(1), lane, vec15);
        isLeft ? vpsllvd(to, value, places) : extends ? vpsravd(to, value, places) : vpsrlvd(to, value, places);
    }
    if (inverts)
        vpxor(to, to, vec14);
}

// In doubles, whose quotient has the same whole part. They convert only signed integers, so unsigned ones are biased.
void Emitter::divideIntegers(unsigned lane, const Ymm &to)
{
    const bool isSigned = isSignedInteger(step().meaning.type);
    const Address sign = repeated(false, 1U << 31);
    const Address bias = repeated(true, toCell(0x1p31));
    for (const unsigned half : {0U, cellsInVector(true)}) {
        for (std::size_t index = 0; const Ymm &number : {vec14, vec15}) {
            Xmm narrow = halfVector(source(index++), lane + half, number);
            if (!isSigned)
                xorBits(lowerHalf(number), std::exchange(narrow, lowerHalf(number)), sign);
            vcvtdq2pd(number, narrow);
            if (!isSigned)
                vaddpd(number, number, bias);
        }
        vdivpd(vec14, vec14, vec15);
        if (!isSigned) {
            roundCells(true, vec14, vec14, 3);
            vsubpd(vec14, vec14, bias);
        }
        vcvttpd2dq(lowerHalf(half == 0 ? to : vec14), vec14);
    }
    setUpperHalf(to, lowerHalf(vec14));
    if (!isSigned)
        xorBits(to, to, sign);
    const Ymm divisor = vector(source(1), lane, vec15);
    if (step().operation() == Operation::Remainder) {
        vpmulld(to, to, divisor);
        vpsubd(to, vector(source(0), lane, vec14), to);
    }
    compareEqual(false, divisor, repeated(false, 0));
    choose(false, to, to, repeated(false, ~0U));
}

void Emitter::chooseWideExtreme(unsigned lane, const Ymm &to)
{
    const std::size_t ifLess = step().operation() == Operation::Minimum ? 0 : 1;
    compareVector({.operation = Operation::Less, .type = step().meaning.type}, source(0), source(1), lane);
    const Ymm otherwise = vector(source(1 - ifLess), lane, to);
    choose(true, to, otherwise, vectorOrMemory(source(ifLess), lane, vec15));
}

} // namespace kernelpad::cpu::native
