// Fields, counts and permutations of bits, on vectors.

#include "engine/cpu/native/emit/Emitter.h"

#include "engine/cpu/decode/InstructionSet.h"

#include <bit>
#include <utility>

namespace kernelpad::cpu::native {

void Emitter::extractField(unsigned lane, const Ymm &to)
{
    const auto field = std::bit_cast<BitField>(step().instruction->mode);
    const bool widens = isWide(result());
    const Xmm own = widens ? lowerHalf(to) : Xmm(to);
    Xmm cells = widens ? halfVector(source(0), lane, to) : Xmm(vector(source(0), lane, to));
    if (isWide(source(0))) { // a field lies within one half
        const Ymm second = vector(source(0), lane + cellsInVector(true), vec15);
        packHalves(to, vectorRegister(std::exchange(cells, own).getIdx()), second, field.first >= 32);
    }
    if (field.first % 32 == 0 && !field.isSigned) {
        andBits(own, cells, repeated(false, field.mask()));
    } else {
        vpslld(own, cells, 32 - field.bits - field.first % 32);
        field.isSigned ? vpsrad(own, own, 32 - field.bits) : vpsrld(own, own, 32 - field.bits);
    }
    if (widens)
        field.isSigned ? vpmovsxdq(to, own) : vpmovzxdq(to, own);
}

void Emitter::insertField(unsigned lane, const Ymm &to)
{
    const auto field = std::bit_cast<BitField>(step().instruction->mode);
    const bool wide = isWide(source(0));
    if (wide)
        vpmovzxdq(vec14, halfVector(source(1), lane, vec14));
    andBits(vec14, wide ? vec14 : vector(source(1), lane, vec14), repeated(wide, field.mask()));
    wide ? vpsllq(vec14, vec14, field.first) : vpslld(vec14, vec14, field.first);
    andBits(to, vector(source(0), lane, to), repeated(wide, ~(field.mask() << field.first)));
    orBits(to, to, vec14);
}

// Adds up what the two tables of 16 bytes give for each byte's halves. It changes vec14 and vec15.
void Emitter::lookUpNibbles(const Ymm &to, const Ymm &bytes, const Words &forLow, const Words &forHigh)
{
    const Address nibbles = repeated(false, 0x0f0f0f0f);
    vpsrld(vec14, bytes, 4);
    andBits(to, bytes, nibbles);
    andBits(vec14, vec14, nibbles);
    vmovups(vec15, pooled(forLow));
    vpshufb(to, vec15, to);
    if (forHigh != forLow)
        vmovups(vec15, pooled(forHigh));
    vpshufb(vec14, vec15, vec14);
    vpaddb(to, to, vec14);
}

Address Emitter::withinCells(std::uint32_t selectors)
{
    return pooled({selectors, selectors + 0x04040404, selectors + 0x08080808, selectors + 0x0c0c0c0c});
}

void Emitter::countOnes(unsigned lane, const Ymm &to)
{
    const Words ones{0x02010100, 0x03020201, 0x03020201, 0x04030302};
    lookUpNibbles(to, vector(source(0), lane, to), ones, ones);
    if (!isWide(source(0))) {
        vpmaddubsw(to, to, repeated(false, 0x01010101));
        return vpmaddwd(to, to, repeated(false, 0x00010001));
    }
    lookUpNibbles(vec13, vector(source(0), lane + cellsInVector(true), vec13), ones, ones);
    for (const Ymm &half : {to, vec13})
        vpsadbw(half, half, repeated(false, 0));
    packHalves(to, to, vec13, false);
}

// By a float's exponent. Clearing the bit that is 8 below the top one keeps the rounding from reaching that.
void Emitter::findTopBit(unsigned lane, const Ymm &to)
{
    const Ymm value = vector(source(0), lane, vec15);
    vpsrld(to, value, 8);
    clearBits(to, to, value);
    vcvtdq2ps(to, to);
    vpsrld(to, to, 23);
    vmovups(vec14, repeated(false, 127 + 31));
    vpsubusw(to, vec14, to);
    vpminud(to, to, repeated(false, 32));
    if (step().operation() == Operation::CountLeadingZeros)
        return;
    if (step().instruction->mode == 0)
        xorBits(to, to, repeated(false, 31));
    compareEqual(false, value, repeated(false, 0));
    choose(false, to, to, repeated(false, ~0U));
}

void Emitter::reverseBits(unsigned lane, const Ymm &to)
{
    lookUpNibbles(to, vector(source(0), lane, to), {0xc0408000, 0xe060a020, 0xd0509010, 0xf070b030},
                  {0x0c040800, 0x0e060a02, 0x0d050901, 0x0f070b03});
    vpshufb(to, to, withinCells(0x00010203));
}

void Emitter::permuteBytes(unsigned lane, const Ymm &to)
{
    constexpr std::uint32_t none = 0x80;
    for (std::uint32_t part = 0; const Ymm &into : {to, vec14}) {
        std::uint32_t selectors = 0;
        for (unsigned place = 0; place < 4; ++place) {
            const auto chosen = static_cast<std::uint32_t>(*info(source(2)).constant >> 4 * place & 7);
            selectors |= (chosen / 4 == part ? chosen % 4 : none) << 8 * place;
        }
        vpshufb(into, vector(source(part++), lane, into), withinCells(selectors));
    }
    orBits(to, to, vec14);
}

} // namespace kernelpad::cpu::native
