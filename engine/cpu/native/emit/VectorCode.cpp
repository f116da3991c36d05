#include "engine/cpu/native/emit/VectorCode.h"

#include <utility>

namespace kernelpad::cpu::native {

VectorCode::VectorCode()
    : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE * 4, Xbyak::AutoGrow)
{
    setDefaultJmpNEAR(true);
    useAvx512(false);
}

void VectorCode::useAvx512(bool isUsed)
{
    m_isAvx512 = isUsed;
    vec13 = vectorRegister(13);
    vec14 = vectorRegister(14);
    vec15 = vectorRegister(15);
}

Address VectorCode::pooled(Words words)
{
    for (std::size_t first = 0; words.size() < cellsInVector(false); ++first)
        words.push_back(words[first]);
    return ptr[rip + m_pool[std::move(words)]];
}

Address VectorCode::ramp(bool isWide, std::uint64_t first, std::int64_t step)
{
    Words words(cellsInVector(false));
    for (std::size_t word = 0; word < words.size(); ++word)
        words[word] =
            static_cast<std::uint32_t>(isWide ? (first + word / 2 * step) >> word % 2 * 32 : first + word * step);
    return pooled(std::move(words));
}

void VectorCode::emitPool()
{
    for (auto &[words, label] : m_pool) {
        while (getSize() % (4 * words.size()) != 0)
            int3();
        L(label);
        for (const std::uint32_t word : words)
            dd(word);
    }
}

void VectorCode::andBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right)
{
    m_isAvx512 ? vpandd(to, left, right) : vpand(to, left, right);
}

void VectorCode::clearBits(const Xmm &to, const Xmm &cleared, const Xbyak::Operand &from)
{
    m_isAvx512 ? vpandnd(to, cleared, from) : vpandn(to, cleared, from);
}

void VectorCode::orBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right)
{
    m_isAvx512 ? vpord(to, left, right) : vpor(to, left, right);
}

void VectorCode::xorBits(const Xmm &to, const Xmm &left, const Xbyak::Operand &right)
{
    m_isAvx512 ? vpxord(to, left, right) : vpxor(to, left, right);
}

void VectorCode::testBits(const Ymm &left, const Xbyak::Operand &right)
{
    if (!m_isAvx512)
        return vptest(left, right);
    vptestmd(k2, left, right);
    kortestw(k2, k2);
}

void VectorCode::roundCells(bool isWide, const Ymm &to, const Xbyak::Operand &from, std::uint8_t mode)
{
    if (m_isAvx512)
        isWide ? vrndscalepd(to, from, mode) : vrndscaleps(to, from, mode);
    else
        isWide ? vroundpd(to, from, mode) : vroundps(to, from, mode);
}

void VectorCode::storeInParts(const Xbyak::RegExp &to, const Ymm &from)
{
    vmovups(ptr[to], Ymm(from.getIdx()));
    if (m_isAvx512)
        vextracti64x4(ptr[to + 32], Xbyak::Zmm(from.getIdx()), 1);
}

void VectorCode::copyUpperHalf(const Xmm &to, const Ymm &from)
{
    m_isAvx512 ? vextracti64x4(to, Xbyak::Zmm(from.getIdx()), 1) : vextracti128(to, from, 1);
}

void VectorCode::setUpperHalf(const Ymm &to, const Xmm &from)
{
    const Xbyak::Zmm whole(to.getIdx());
    m_isAvx512 ? vinserti64x4(whole, whole, from, 1) : vinserti128(to, to, from, 1);
}

void VectorCode::packHalves(const Ymm &to, const Ymm &first, const Ymm &second, bool takesUpper)
{
    if (m_isAvx512) {
        vmovups(zmm31, ramp(false, takesUpper ? 1 : 0, 2));
        vpermi2d(zmm31, first, second);
        vmovaps(to, zmm31);
    } else {
        vshufps(to, first, second, takesUpper ? 0xdd : 0x88);
        vpermq(to, to, 0xd8);
    }
}

void VectorCode::takeCells(const Ymm &to, const Ymm &from, std::uint32_t chosen)
{
    if (!m_isAvx512)
        return vpblendd(to, to, from, static_cast<std::uint8_t>(chosen));
    mov(esi, chosen);
    kmovw(k1, esi);
    choose(false, to, to, from);
}

void VectorCode::compareFloats(bool isWide, std::uint8_t relation, const Ymm &left, const Xbyak::Operand &right)
{
    if (m_isAvx512)
        isWide ? vcmppd(k1, left, right, relation) : vcmpps(k1, left, right, relation);
    else
        isWide ? vcmppd(vec14, left, right, relation) : vcmpps(vec14, left, right, relation);
}

void VectorCode::compareEqual(bool isWide, const Ymm &left, const Xbyak::Operand &right)
{
    if (m_isAvx512)
        isWide ? vpcmpeqq(k1, left, right) : vpcmpeqd(k1, left, right);
    else
        isWide ? vpcmpeqq(vec14, left, right) : vpcmpeqd(vec14, left, right);
}

void VectorCode::compareLess(bool isWide, bool isSigned, Ymm left, Ymm right)
{
    constexpr std::uint8_t less = 1;
    if (m_isAvx512 && isSigned)
        return isWide ? vpcmpq(k1, left, right, less) : vpcmpd(k1, left, right, less);
    if (m_isAvx512)
        return isWide ? vpcmpuq(k1, left, right, less) : vpcmpud(k1, left, right, less);
    if (!isSigned) {
        const Address sign = repeated(isWide, std::uint64_t{1} << (isWide ? 63 : 31));
        vpxor(vec14, std::exchange(left, vec14), sign);
        vpxor(vec15, std::exchange(right, vec15), sign);
    }
    isWide ? vpcmpgtq(vec14, right, left) : vpcmpgtd(vec14, right, left);
}

void VectorCode::choose(bool isWide, const Ymm &to, const Ymm &otherwise, const Xbyak::Operand &ifHolds)
{
    if (m_isAvx512)
        isWide ? vblendmpd(to | k1, otherwise, ifHolds) : vblendmps(to | k1, otherwise, ifHolds);
    else
        isWide ? vblendvpd(to, otherwise, ifHolds, vec14) : vblendvps(to, otherwise, ifHolds, vec14);
}

void VectorCode::clearUnlessHolds(const Ymm &narrow)
{
    if (m_isAvx512)
        return vmovdqa32(narrow | k1 | T_z, narrow);
    vpsrad(vec14, vec14, 31);
    vpand(narrow, narrow, vec14);
}

void VectorCode::conditionBits(bool isWide, const Reg32 &to)
{
    if (m_isAvx512)
        isWide ? kmovb(to, k1) : kmovw(to, k1);
    else
        isWide ? vmovmskpd(to, vec14) : vmovmskps(to, vec14);
}

void VectorCode::testCondition(bool isWide)
{
    if (m_isAvx512)
        isWide ? kortestb(k1, k1) : kortestw(k1, k1);
    else
        isWide ? vtestpd(vec14, vec14) : vtestps(vec14, vec14);
}

} // namespace kernelpad::cpu::native
