// Stores, once their group has been located. Where lanes store to the same place, the highest wins.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>

namespace kernelpad::cpu::native {

using Xbyak::RegExp;

// A store's values in memory, with a row for each element.
struct Emitter::StoredRows {
    std::vector<RegExp> rows;
    unsigned bytes; // of an element

    int cellBytes() const { return bytes == 8 ? 8 : 4; }
    bool fills(std::int64_t stride) const { return rows.size() == 1 && stride == bytes; }
};

void Emitter::emitStore()
{
    const Access access = checkedAccess();
    if (access.group.form.isVarying())
        return scatter(access);
    const auto isUniform = [&](Value value) { return info(value).form.isUniform(); };
    if (access.stride == 0 && std::ranges::all_of(step().sources, isUniform)) {
        const Reg64 pointer = scalar(access.group.pointer, 0, rax);
        for (unsigned element = 0; element < access.mode.count; ++element) {
            const Address address = ptr[access.addressOf(pointer, 0, element)];
            if (access.bytes() < 4 || !(info(source(element)).isMadeAsVector || isInVector(source(element)))) {
                mov(address, scalar(source(element), 0, rcx).changeBit(8 * static_cast<int>(access.bytes())));
                continue;
            }
            const Xmm value(vector(source(element), 0, vec15).getIdx());
            access.bytes() == 8 ? vmovsd(address, value) : vmovss(address, value);
        }
        return;
    }
    if (isAvx512() && access.isContiguous())
        return storeMasked(access);
    if (!m_segment->isWhole) {
        cmp(r15d, wholeMask());
        jne(detour([this, access] { storeSomeLanes(access); }));
    }
    storeAllLanes(access);
}

// Elements that fit in one cell together, as those of a uchar4 do, become one.
Emitter::StoredRows Emitter::storedRows(const Access &access)
{
    const unsigned bits = 8 * access.bytes();
    if (access.mode.count == 1 || access.mode.width() > 4) {
        StoredRows stored{.bytes = access.bytes()};
        for (unsigned element = 0; element < access.mode.count; ++element)
            stored.rows.push_back(rowInMemory(source(element), element));
        return stored;
    }
    for (unsigned lane = 0; lane < m_lanes; lane += cellsInVector(false)) {
        for (unsigned element = 0; element < access.mode.count; ++element) {
            const Ymm &to = element == 0 ? vec13 : vec14;
            andBits(to, vector(source(element), lane, to), repeated(false, (1U << bits) - 1));
            if (element != 0) {
                vpslld(to, to, static_cast<std::uint8_t>(element * bits));
                orBits(vec13, vec13, to);
            }
        }
        storeInParts(stagingRow(0) + 4 * lane, vec13);
        unpinVectors();
    }
    return {{stagingRow(0)}, access.mode.width()};
}

// From 16 or 32 bytes of cells.
void Emitter::storeNeighbours(unsigned bytes, const RegExp &address, const Xmm &cells)
{
    if (bytes >= 4)
        return vmovups(ptr[address], cells);
    // Each 16 bytes gather their cells' low bytes at their start.
    vpshufb(cells.isYMM() ? ymm15 : xmm15, cells, repeated(true, bytes == 2 ? 0x0d0c090805040100 : 0x0c080400));
    if (cells.isYMM()) {
        vextracti128(xmm14, ymm15, 1);
        bytes == 2 ? vpunpcklqdq(xmm15, xmm15, xmm14) : vpunpckldq(xmm15, xmm15, xmm14);
    }
    const unsigned length = bytes * cells.getBit() / 32;
    length == 16 ? vmovups(ptr[address], xmm15) : length == 8 ? vmovq(ptr[address], xmm15) : vmovd(ptr[address], xmm15);
}

// Where the cache misses, two stores of 32 bytes are quicker than one of 64.
void Emitter::storeMasked(const Access &access)
{
    const unsigned bytes = access.bytes();
    const bool isMasked = !m_segment->isWhole;
    for (unsigned lane = 0; lane < m_lanes; lane += lanesInVector(source(0))) {
        unpin();
        const RegExp address = access.addressOf(scalar(access.group.pointer, lane, rax), lane);
        if (isMasked)
            spreadPredicate(activeLanes, lane, bytes == 8);
        const Ymm cells = vector(source(0), lane, vec15);
        const auto storeAtOnce = [=, this] {
            const Address to = isMasked ? ptr[address] | k1 : ptr[address];
            switch (bytes) {
            case 1: return vpmovdb(to, cells);
            case 2: return vpmovdw(to, cells);
            case 4: return vmovups(to, cells);
            default: return vmovupd(to, cells);
            }
        };
        const auto storeIfAllActive = [&](const Label &otherwise) {
            bytes == 8 ? kortestb(k1, k1) : kortestw(k1, k1);
            jnc(otherwise);
            storeInParts(address, cells);
        };
        if (bytes < 4 || access.mode.space == Space::Shared)
            storeAtOnce();
        else
            isMasked ? asideAndBack(storeIfAllActive, storeAtOnce) : storeInParts(address, cells);
    }
}

void Emitter::storeLane(const StoredRows &stored, const RegExp &cell, const RegExp &address)
{
    for (std::size_t element = 0; element < stored.rows.size(); ++element) {
        mov(sized(rsi, stored.bytes == 8), ptr[stored.rows[element] + cell]);
        mov(ptr[address + element * stored.bytes], rsi.changeBit(8 * static_cast<int>(stored.bytes)));
    }
}

void Emitter::storeFourNeighbours(const StoredRows &stored, const RegExp &cell, const RegExp &address)
{
    const Xmm &cells = stored.bytes == 8 ? ymm15 : xmm15;
    vmovups(cells, ptr[stored.rows[0] + cell]);
    storeNeighbours(stored.bytes, address, cells);
}

// Two or four words are transposed, so that each lane has one store.
void Emitter::storeFourLanes(const StoredRows &stored, const RegExp &cell,
                             const std::function<RegExp(unsigned)> &addressOf)
{
    if (stored.bytes != 4 || stored.rows.size() == 1) {
        for (unsigned lane = 0; lane < 4; ++lane)
            storeLane(stored, cell + lane * stored.cellBytes(), addressOf(lane));
        return;
    }
    for (const unsigned lane : {0U, 2U}) {
        for (std::size_t row = 0; row < stored.rows.size(); row += 2) {
            const Xmm &pairs = row == 0 ? xmm13 : xmm14;
            const Address second = ptr[stored.rows[row + 1] + cell];
            vmovups(pairs, ptr[stored.rows[row] + cell]);
            lane == 0 ? vunpcklps(pairs, pairs, second) : vunpckhps(pairs, pairs, second);
        }
        if (stored.rows.size() == 2) {
            vmovlps(ptr[addressOf(lane)], xmm13);
            vmovhps(ptr[addressOf(lane + 1)], xmm13);
        } else {
            vunpcklpd(xmm15, xmm13, xmm14);
            vmovups(ptr[addressOf(lane)], xmm15);
            vunpckhpd(xmm15, xmm13, xmm14);
            vmovups(ptr[addressOf(lane + 1)], xmm15);
        }
    }
}

void Emitter::eachLaneInEdx(const std::function<void()> &withLaneInRcx)
{
    Label again;
    Label done;
    test(edx, edx);
    jz(done);
    L(again);
    tzcnt(ecx, edx);
    withLaneInRcx();
    blsr(edx, edx);
    jnz(again);
    L(done);
}

void Emitter::storeAllLanes(const Access &access)
{
    const Value pointer = access.group.pointer;
    const unsigned threads = m_segment->streamLanes != 0 ? m_lanes : m_program.threads;
    const unsigned perVector = lanesInVector(source(0));
    unsigned lane = 0;
    for (; access.isContiguous() && lane + perVector <= threads; lane += perVector) {
        unpin();
        const RegExp address = access.addressOf(scalar(pointer, lane, rax), lane);
        storeNeighbours(access.bytes(), address, vector(source(0), lane, vec15));
    }
    if (lane == threads)
        return;
    const StoredRows stored = storedRows(access);
    const unsigned length = access.group.form.runLength;
    while (lane < threads) {
        const unsigned end = std::min((lane / length + 1) * length, threads);
        const Reg64 start = scalar(pointer, lane, rax);
        const auto cell = [&] { return RegExp(lane * stored.cellBytes()); };
        for (lane = access.stride == 0 ? end - 1 : lane; lane + 4 <= end; lane += 4) {
            if (stored.fills(access.stride))
                storeFourNeighbours(stored, cell(), access.addressOf(start, lane));
            else
                storeFourLanes(stored, cell(), [&](unsigned next) { return access.addressOf(start, lane + next); });
        }
        for (; lane < end; ++lane)
            storeLane(stored, cell(), access.addressOf(start, lane));
    }
}

void Emitter::storeSomeLanes(const Access &access)
{
    const Value pointer = access.group.pointer;
    // No other core writes the block's shared memory, so the inactive lanes' cells may be written again.
    if (access.isContiguous() && access.bytes() >= 4 && access.mode.space == Space::Shared) {
        for (unsigned lane = 0; lane < m_lanes; lane += lanesInVector(source(0))) {
            unpin();
            const Address address = ptr[access.addressOf(scalar(pointer, lane, rax), lane)];
            spreadPredicate(activeLanes, lane, access.bytes() == 8);
            const Ymm cells = vector(source(0), lane, vec15);
            vmovups(vec13, address);
            choose(access.bytes() == 8, vec13, vec13, cells);
            vmovups(address, vec13);
        }
        return;
    }
    const StoredRows stored = storedRows(access);
    const Reg64 start = freshScalar();
    const bool isDense = stored.fills(access.stride);
    const unsigned length = isDense ? 8 : runLengthOf(access.group.form);
    const int cellBytes = stored.cellBytes();
    for (unsigned first = 0; first < m_lanes; first += length) {
        Label partial;
        Label done;
        lea(start, ptr[access.addressOf(scalar(pointer, first, start), first)]);
        rorx(edx, r15d, static_cast<std::uint8_t>(first));
        and_(edx, lowLanes(length));
        if (isDense) {
            cmp(edx, lowLanes(length));
            jne(partial);
            for (const unsigned lane : {0U, 4U})
                storeFourNeighbours(stored, RegExp((first + lane) * cellBytes), start + lane * stored.bytes);
            jmp(done);
        }
        L(partial);
        eachLaneInEdx([&] {
            imul(rax, rcx, static_cast<int>(access.stride));
            storeLane(stored, rcx * cellBytes + first * cellBytes, start + rax);
        });
        L(done);
    }
}

void Emitter::scatter(const Access &access)
{
    const AccessGroup &group = access.group;
    const StoredRows stored = storedRows(access);
    const Reg64 pointer = scalar(group.pointer, 0, freshScalar());
    const Reg64 areNeighbours = scalar(group.areNeighbours, 0, rdx); // before any jump, since it may be cached
    // Of the lane that is `more` after the one in rcx.
    const auto addressOf = [&](unsigned more) {
        mov(eax, ptr[offsetsOf(group) + rcx * 4 + 4 * more]);
        return access.addressOf(pointer, 0) + rax * static_cast<int>(group.offsetScale());
    };
    const RegExp cell = rcx * stored.cellBytes();
    Label scattered;
    Label partial;
    Label done;
    const auto eachFourLanes = [&](const auto &store) {
        Label again;
        L(again);
        store();
        add(ecx, 4);
        cmp(ecx, m_lanes);
        jb(again);
        jmp(done);
    };
    cmp(r15d, lowLanes(m_lanes));
    jne(partial);
    xor_(ecx, ecx);
    if (stored.rows.size() == 1) {
        jumpUnless(areNeighbours, scattered);
        eachFourLanes([&] { storeFourNeighbours(stored, cell, addressOf(0)); });
    }
    L(scattered);
    eachFourLanes([&] { storeFourLanes(stored, cell, addressOf); });
    L(partial);
    mov(edx, r15d);
    eachLaneInEdx([&] { storeLane(stored, cell, addressOf(0)); });
    L(done);
}

} // namespace kernelpad::cpu::native
