#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>
#include <map>
#include <vector>

namespace kernelpad::cpu::native {

using Xbyak::Address, Xbyak::Label, Xbyak::Reg, Xbyak::Reg32, Xbyak::Reg64, Xbyak::Xmm, Xbyak::Ymm;

// What differs between AVX2 and AVX-512. A Ymm stands for a vector of either width, and an Xmm for half of one.
// vec13 to vec15 are spare. The condition has a truth value for each cell: in the top bits of vec14's cells, or in k1.
class VectorCode : public Xbyak::CodeGenerator {
protected:
    using Words = std::vector<std::uint32_t>;
    enum FloatRelation : std::uint8_t { Unordered = 0x03, AtLeast = 0x1d };

    VectorCode();

    void useAvx512(bool isUsed);
    bool isAvx512() const { return m_isAvx512; }
    unsigned cellsInVector(bool isWide) const { return (m_isAvx512 ? 16 : 8) / (isWide ? 2 : 1); }
    Ymm vectorRegister(int number) const { return m_isAvx512 ? Ymm(Xbyak::Zmm(number)) : Ymm(number); }
    Xmm lowerHalf(const Xmm &whole) const { return m_isAvx512 ? Xmm(Ymm(whole.getIdx())) : Xmm(whole.getIdx()); }

    // Vectors in the pool of constants. Too few words are repeated. Cell n of a ramp holds first + n * step.
    Address pooled(Words words);
    Address ramp(bool isWide, std::uint64_t first, std::int64_t step);
    Address repeated(bool isWide, std::uint64_t cell) { return ramp(isWide, cell, 0); }
    void emitPool();

    void andBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right);
    void clearBits(const Xmm &to, const Xmm &cleared, const Xbyak::Operand &from);
    void orBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right);
    void xorBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right);
    void testBits(const Ymm &left, const Xbyak::Operand &right); // sets the zero flag
    void roundCells(bool isWide, const Ymm &to, const Xbyak::Operand &from, std::uint8_t mode);

    // Of 32 bytes. A narrower load from the upper half of a 64-byte store would have to wait for it.
    void storeInParts(const Xbyak::RegExp &to, const Ymm &from);
    void copyUpperHalf(const Xmm &to, const Ymm &from);
    void setUpperHalf(const Ymm &to, const Xmm &from);
    // Takes one half of each wide cell of two vectors.
    void packHalves(const Ymm &to, const Ymm &first, const Ymm &second, bool takesUpper);
    // Of narrow cells, which are chosen by a bit each. It may change the condition and rsi.
    void takeCells(const Ymm &to, const Ymm &from, std::uint32_t chosen);

    // These set the condition. compareLess() may change vec15 too.
    void compareFloats(bool isWide, std::uint8_t relation, const Ymm &left, const Xbyak::Operand &right);
    void compareEqual(bool isWide, const Ymm &left, const Xbyak::Operand &right);
    void compareLess(bool isWide, bool isSigned, Ymm left, Ymm right);
    // These read it.
    void choose(bool isWide, const Ymm &to, const Ymm &otherwise, const Xbyak::Operand &ifHolds);
    void clearUnlessHolds(const Ymm &narrow);
    void conditionBits(bool isWide, const Reg32 &to);
    void testCondition(bool isWide); // sets the zero flag

    Ymm vec13;
    Ymm vec14;
    Ymm vec15;

private:
    bool m_isAvx512 = false;
    std::map<Words, Label> m_pool;
};

} // namespace kernelpad::cpu::native
