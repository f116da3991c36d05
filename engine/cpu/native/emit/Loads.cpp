// Loads, once their group has been located. They read for inactive lanes too. None is a gather instruction, which is
// slow on many processors.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>

namespace kernelpad::cpu::native {

using Xbyak::RegExp;

void Emitter::emitLoad()
{
    const Access access = checkedAccess();
    const AccessGroup &group = access.group;
    if (step().preloaded != ptx::none)
        return eachVector(result(), [this](unsigned lane, const Ymm &to) { copyVector(to, step().preloaded, lane); });
    if (access.bytes() == 4 && access.mode.count == 4 && (group.form.isVarying() || access.stride != 0))
        return loadTransposed(access);
    for (unsigned element = 0; element < access.mode.count; ++element) {
        const Value value = step().results[element];
        if (step().nextUses[element].step == NextUse::never)
            continue;
        unpin();
        if (info(value).isRow()
            || (access.bytes() >= 4 && (info(value).isReadAsVector || info(value).isMadeAsVector))) {
            eachVector(value, [&](unsigned lane, const Ymm &to) { loadCells(access, to, lane, element); });
            continue;
        }
        for (unsigned lane = 0; lane < m_lanes; lane += info(value).form.runLength) {
            unpin();
            const Reg64 to = freshScalar();
            loadScalarCell(access, to, access.addressOf(scalar(group.pointer, lane, rax), lane, element));
            setScalar(value, lane, to);
        }
    }
}

void Emitter::loadCells(const Access &access, const Ymm &to, unsigned lane, unsigned element)
{
    const AccessGroup &group = access.group;
    const Reg64 pointer = scalar(group.pointer, lane, rax);
    const RegExp first = access.addressOf(pointer, lane, element);
    if (access.isContiguous())
        return loadNeighbours(access, to, ptr[first]);
    if (!group.form.isVarying() && access.stride == 0) {
        if (access.bytes() >= 4)
            return access.bytes() == 8 ? vbroadcastsd(to, ptr[first]) : vbroadcastss(to, ptr[first]);
        loadScalarCell(access, rcx, first);
        vmovd(xmm15, ecx);
        return vpbroadcastd(to, xmm15);
    }

    Label scattered;
    Label done;
    if (group.form.isVarying() && access.mode.count == 1) {
        jumpUnless(scalar(group.areNeighbours, 0, rdx), scattered);
        inParts(access, to, lane, [&](const Ymm &part, unsigned from) { loadFours(access, part, pointer, from); });
        jmp(done);
    }
    L(scattered);
    inParts(access, to, lane, [&](const Ymm &part, unsigned from) {
        if (group.form.isVarying() || !loadNearby(access, part, access.addressOf(pointer, from, element)))
            loadEach(access, part, pointer, from, element);
    });
    L(done);
}

// Gives `load` each 32 bytes of `to`, and their first lane.
void Emitter::inParts(const Access &access, const Ymm &to, unsigned lane,
                      const std::function<void(const Ymm &, unsigned)> &load)
{
    if (!isAvx512())
        return load(to, lane);
    load(ymm13, lane);
    load(ymm14, lane + cellsInVector(access.bytes() == 8) / 2);
    vinserti64x4(Xbyak::Zmm(to.getIdx()), zmm13, ymm14, 1);
}

// It may change rcx, which the address then has in it.
RegExp Emitter::addressOfLane(const Access &access, const Reg64 &pointer, unsigned lane)
{
    const RegExp address = access.addressOf(pointer, lane);
    if (!access.group.form.isVarying())
        return address;
    mov(ecx, ptr[offsetsOf(access.group) + 4 * lane]);
    return address + rcx * static_cast<int>(access.group.offsetScale());
}

void Emitter::loadScalarCell(const Access &access, const Reg64 &to, const RegExp &address)
{
    if (access.bytes() >= 4)
        return mov(sized(to, access.bytes() == 8), ptr[address]);
    const Address small = (access.bytes() == 1 ? byte : word)[address];
    access.mode.isSigned ? movsx(to.cvt32(), small) : movzx(to.cvt32(), small);
}

void Emitter::loadNeighbours(const Access &access, const Ymm &to, const Xbyak::Operand &from)
{
    if (access.bytes() >= 4)
        vmovups(to, from);
    else if (access.bytes() == 2)
        access.mode.isSigned ? vpmovsxwd(to, from) : vpmovzxwd(to, from);
    else
        access.mode.isSigned ? vpmovsxbd(to, from) : vpmovzxbd(to, from);
}

// Where each four lanes are neighbours.
void Emitter::loadFours(const Access &access, const Ymm &to, const Reg64 &pointer, unsigned lane)
{
    const auto four = [&](unsigned first) { return ptr[addressOfLane(access, pointer, lane + first)]; };
    switch (access.bytes()) {
    case 8: return vmovups(to, four(0));
    case 4: vmovups(xmm15, four(0)); return vinsertf128(to, ymm15, four(4), 1);
    case 2:
        vmovq(xmm15, four(0));
        vpinsrq(xmm15, xmm15, four(4), 1);
        break;
    default: vmovd(xmm15, four(0)); vpinsrd(xmm15, xmm15, four(4), 1);
    }
    loadNeighbours(access, to, xmm15);
}

// For a small stride, it reads all from the lowest lane's bytes to the highest's, and picks theirs out.
bool Emitter::loadNearby(const Access &access, const Ymm &to, const RegExp &first)
{
    const auto bytes = static_cast<std::int64_t>(access.bytes());
    const std::int64_t stride = access.stride;
    const std::int64_t cells = bytes == 8 ? 4 : 8;
    const std::int64_t lowest = std::min<std::int64_t>(stride, 0) * (cells - 1);
    const std::int64_t span = std::abs(stride) * (cells - 1) + bytes;
    const auto from = [&](std::int64_t offset) { return ptr[first + static_cast<std::size_t>(lowest + offset)]; };
    if (bytes >= 4) {
        if (span > (bytes == 8 ? 64 : 96))
            return false;
        for (std::int64_t done = 0; done < span; done += 32) {
            const std::int64_t start = std::min(done, span - 32);
            Words places(8);
            std::uint8_t takers = 0;
            for (std::int64_t word = 0; word < 8; ++word) {
                const std::int64_t place = 4 * word / bytes * stride + 4 * word % bytes - lowest;
                places[word] = static_cast<std::uint32_t>((place - start) / 4);
                takers |= (place / 32 == done / 32 ? 1 : 0) << word;
            }
            vmovups(ymm15, pooled(places));
            vpermd(done == 0 ? to : ymm15, ymm15, from(start));
            if (done != 0)
                vpblendd(to, to, ymm15, takers);
        }
        return true;
    }
    if (stride < 0 || stride > 4)
        return false;
    // Each half of the vector picks from its own copy, into the top of its cells.
    const std::int64_t part = span >= 16 ? 16 : 8;
    Words places(8);
    for (std::int64_t cell = 0; cell < cells; ++cell) {
        const auto place = static_cast<std::uint32_t>(cell * stride - (cell < 4 ? 0 : span - part));
        places[cell] = bytes == 1 ? place << 24 : place << 16 | (place + 1) << 24;
    }
    part == 16 ? vmovups(xmm15, from(0)) : vmovq(xmm15, from(0));
    part == 16 ? vbroadcastf128(to, from(span - part)) : vbroadcastsd(to, from(span - part));
    vpblendd(to, to, ymm15, 0x0f);
    vpshufb(to, to, pooled(places));
    const auto above = static_cast<std::uint8_t>(32 - 8 * bytes);
    access.mode.isSigned ? vpsrad(to, to, above) : vpsrld(to, to, above);
    return true;
}

void Emitter::loadEach(const Access &access, const Ymm &to, const Reg64 &pointer, unsigned lane, unsigned element)
{
    const unsigned bytes = access.bytes();
    if (bytes < 4)
        vpxor(xmm15, xmm15, xmm15);
    for (unsigned cell = 0; cell < (bytes == 8 ? 4 : 8); ++cell) {
        RegExp address = access.addressOf(pointer, lane + cell, element);
        if (access.group.form.isVarying()) {
            if (cell % 2 == 0) { // loads are what limits it, so one reads two offsets
                mov(rsi, ptr[offsetsOf(access.group) + 4 * (lane + cell)]);
                mov(ecx, esi);
            } else {
                shr(rsi, 32);
            }
            address = address + (cell % 2 == 0 ? rcx : rsi) * static_cast<int>(access.group.offsetScale());
        }
        if (bytes < 4) {
            bytes == 1 ? vpinsrb(xmm15, xmm15, ptr[address], cell) : vpinsrw(xmm15, xmm15, ptr[address], cell);
            continue;
        }
        const Ymm into = cell == 0 ? to : ymm15;
        bytes == 8 ? vbroadcastsd(into, ptr[address]) : vbroadcastss(into, ptr[address]);
        if (cell != 0)
            vblendps(to, to, into, bytes == 8 ? 3 << 2 * cell : 1 << cell);
    }
    if (bytes < 4)
        loadNeighbours(access, to, xmm15);
}

// Four words for each lane, as of a float4 or a Preload.
void Emitter::loadTransposed(const Access &access)
{
    for (unsigned lane = 0; lane < m_lanes; lane += cellsInVector(false)) {
        unpin();
        const std::array own{freshVector(), freshVector(), freshVector(), freshVector()};
        const Reg64 pointer = scalar(access.group.pointer, lane, rax);
        Label scattered;
        Label done;
        if (access.group.form.isVarying() && access.mode.count == 1) {
            jumpUnless(scalar(access.group.areNeighbours, 0, rdx), scattered);
            for (Access next = access; const Ymm &to : own) {
                inParts(next, to, lane, [&](const Ymm &part, unsigned from) { loadFours(next, part, pointer, from); });
                next.offset += 4;
            }
            jmp(done);
        }
        L(scattered);
        for (unsigned cell = 0; cell < cellsInVector(false); ++cell) {
            const Ymm &to = own[cell % 4];
            const Address from = ptr[addressOfLane(access, pointer, lane + cell)];
            const auto part = static_cast<std::uint8_t>(cell / 4);
            if (part == 0)
                vmovups(Xmm(to.getIdx()), from);
            else
                isAvx512() ? vinsertf32x4(to, to, from, part) : vinsertf128(to, to, from, part);
        }
        vunpcklps(vec13, own[0], own[1]);
        vunpcklps(vec14, own[2], own[3]);
        vunpckhps(vec15, own[0], own[1]);
        vunpckhps(own[3], own[2], own[3]);
        vunpcklpd(own[0], vec13, vec14);
        vunpckhpd(own[1], vec13, vec14);
        vunpcklpd(own[2], vec15, own[3]);
        vunpckhpd(own[3], vec15, own[3]);
        L(done);
        for (unsigned element = 0; element < own.size(); ++element)
            if (step().nextUses[element].step != NextUse::never)
                defineVector(step().results[element], lane, own[element]);
    }
}

} // namespace kernelpad::cpu::native
