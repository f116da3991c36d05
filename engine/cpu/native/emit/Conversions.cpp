// Between integers and floating-point numbers. Each gives the bits of the handler that has its Meaning.

#include "engine/cpu/native/emit/Emitter.h"

namespace kernelpad::cpu::native {

void Emitter::convertToFloats(unsigned lane, const Ymm &to)
{
    using enum ValueType;
    const Ymm value = vector(source(0), lane, vec15);
    switch (step().meaning.type) {
    case U16: andBits(to, value, repeated(false, 0xffff)); return vcvtdq2ps(to, to);
    case S16:
        vpslld(to, value, 16);
        vpsrad(to, to, 16);
        return vcvtdq2ps(to, to);
    case S32: return vcvtdq2ps(to, value);
    case U32:
        if (isAvx512())
            return vcvtudq2ps(to, value);
        vpsrld(vec14, value, 16); // both halves convert exactly, so the sum rounds once
        vpand(to, value, repeated(false, 0xffff));
        vcvtdq2ps(vec14, vec14);
        vcvtdq2ps(to, to);
        return vfmadd231ps(to, vec14, repeated(false, toCell(65536.0F)));
    case BF16: return vpslld(to, value, 16);
    case F16:
        if (isAvx512()) {
            vpmovdw(lowerHalf(to), value);
        } else {
            vpshufb(to, value, repeated(true, 0x0d0c090805040100));
            vpermq(to, to, 0x08);
        }
        return vcvtph2ps(to, lowerHalf(to));
    default:
        vcvtpd2ps(lowerHalf(to), value);
        vcvtpd2ps(lowerHalf(vec14), vector(source(0), lane + cellsInVector(true), vec14));
        return setUpperHalf(to, lowerHalf(vec14));
    }
}

// The bits of 2^52 or 2^84, with a word in their lower half, are that power plus the word or 2^32 times the word.
void Emitter::convertToDoubles(unsigned lane, const Ymm &to)
{
    const ValueType from = step().meaning.type;
    if (!isWide(source(0))) {
        const Xmm narrow = halfVector(source(0), lane, to);
        if (from != ValueType::U32)
            return from == ValueType::F32 ? vcvtps2pd(to, narrow) : vcvtdq2pd(to, narrow);
        vpmovzxdq(to, narrow);
        orBits(to, to, repeated(true, toCell(0x1p52)));
        return vsubpd(to, to, repeated(true, toCell(0x1p52)));
    }
    const bool isSigned = from == ValueType::S64;
    const Ymm value = vector(source(0), lane, to);
    if (isAvx512())
        return isSigned ? vcvtqq2pd(to, value) : vcvtuqq2pd(to, value);
    const double bias = 0x1p84 + (isSigned ? 0x1p63 : 0);
    vpsrlq(vec14, value, 32);
    vpxor(vec14, vec14, repeated(true, toCell(bias)));
    vpblendd(to, value, repeated(true, toCell(0x1p52)), 0xaa);
    vsubpd(vec14, vec14, repeated(true, toCell(bias + 0x1p52)));
    vaddpd(to, to, vec14);
}

// x86 gives the lowest signed integer for whatever does not fit; and of a minimum, the second operand for a NaN.
void Emitter::convertToIntegers(unsigned lane, const Ymm &to)
{
    if (isWide(source(0))) {
        vmovups(vec13, repeated(true, toCell(0x1p31 - 1)));
        for (const Ymm &half : {to, vec14}) {
            vminpd(half, vec13, vectorOrMemory(source(0), lane, vec15));
            vcvttpd2dq(lowerHalf(half), half);
            lane += cellsInVector(true);
        }
        return setUpperHalf(to, lowerHalf(vec14));
    }
    const Ymm value = vector(source(0), lane, vec15);
    if (step().operation() == Operation::ToSigned) {
        vcvttps2dq(to, value);
        compareFloats(false, AtLeast, value, repeated(false, toCell(0x1p31F)));
        choose(false, to, to, repeated(false, 0x7fffffff));
        compareFloats(false, Unordered, value, value);
        return choose(false, to, to, repeated(false, 0));
    }
    vmaxps(vec15, value, repeated(false, 0));
    if (isAvx512())
        return vcvttps2udq(to, vec15);
    vcvttps2dq(to, vec15);
    vsubps(vec13, vec15, repeated(false, toCell(0x1p31F)));
    vcvttps2dq(vec13, vec13);
    vpor(vec13, vec13, to);
    vblendvps(to, to, vec13, to);
    vcmpgeps(vec14, vec15, repeated(false, toCell(0x1p32F)));
    vpor(to, to, vec14);
}

void Emitter::convertToHalves(unsigned lane, const Ymm &to)
{
    copyVector(to, source(0), lane);
    replaceNan(to, to, false);
    vcvtps2ph(lowerHalf(to), to, 0);
    vpmovzxwd(to, lowerHalf(to));
}

} // namespace kernelpad::cpu::native
