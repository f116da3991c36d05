// The bounds check of an AccessGroup.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelpad::cpu::native {

// The group's only access comes next, in scalar code, and has no detour.
bool Emitter::mayLeaveIndex(const AccessGroup &group) const
{
    const Step &access = m_steps[1];
    return m_slowPath && group.keyIsIndex && group.mode.scale == group.offsetScale() && !access.update && !access.isSwap
        && !access.mayPoll
        && std::ranges::find(access.nextUses, group.pointer, &NextUse::value)->step == NextUse::never;
}

const Label &Emitter::detourToFindArray(const AccessGroup &group)
{
    const Label *slowPath = m_slowPath ? &m_slowPath->entries[&m_steps[1]] : nullptr;
    return detour([this, &group, slowPath] {
        callService(findArray);
        if (slowPath) {
            cmp(qword[at(info(group.pointer).home)], 0);
            je(*slowPath);
            xor_(eax, eax); // the pointer has the index in it
        }
    });
}

void Emitter::locateRuns(const AccessGroup &group)
{
    const unsigned length = group.form.runLength;
    std::vector<Reg64> pointers;
    for (unsigned lane = 0; lane < m_lanes; lane += length)
        pointers.push_back(freshScalar());
    const Label &elsewhere = detourToFindArray(group);
    m_leftIndex = mayLeaveIndex(group);
    const Xbyak::RegExp cache = at(group.cache);
    for (unsigned lane = 0; const Reg64 &to : pointers) {
        if (group.keyIsIndex) {
            copyScalar(rax, group.index, std::exchange(lane, lane + length));
            sub(eax, ptr[cache + offsetof(ArrayCache, origin)]);
            cmp(rax, ptr[cache + offsetof(ArrayCache, places)]);
            jae(elsewhere);
            if (const unsigned factor = group.mode.scale / group.offsetScale(); factor != 1)
                imul(rax, rax, static_cast<int>(factor));
            mov(to, ptr[cache + offsetof(ArrayCache, data)]);
            if (!m_leftIndex)
                lea(to, ptr[to + rax * static_cast<int>(group.offsetScale())]);
            continue;
        }
        const Reg key = sized(to, !group.hasNarrowAddress());
        if (group.mode.form == AddressForm::Row) {
            copyScalar(to, group.base, lane);
        } else {
            const bool isSigned = group.mode.form == AddressForm::SignedIndex;
            if (!group.hasNarrowAddress() && group.form.stride != 0)
                jumpIfRunWraps(rax, group.index, lane, runLengthOf(group.form), isSigned, elsewhere);
            const Reg32 index = scalar(group.index, lane, to).cvt32();
            isSigned ? movsxd(to, index) : mov(to.cvt32(), index);
            if (const unsigned scale = group.mode.scale; scale != 1)
                std::has_single_bit(scale) ? shl(to, std::countr_zero(scale)) : imul(to, to, static_cast<int>(scale));
            if (group.keyHasBase)
                add(to, scalar(group.base, 0, rax));
        }
        sub(key, ptr[cache + offsetof(ArrayCache, origin)]);
        if (group.mode.space == Space::Local && m_segment->function != 0)
            sub(key, warpField(offsetof(WarpState, localOrigin)));
        // A misaligned offset's low bits rotate to the top, so one comparison checks both.
        rorx(rax, to, static_cast<std::uint8_t>(std::countr_zero(group.unit())));
        cmp(rax, ptr[cache + offsetof(ArrayCache, places)]);
        if (group.mayOverhang() && !m_segment->isWhole)
            asideAndBack([this](const Label &rare) { jae(rare); },
                         [this, &group, lane, to, &elsewhere] { checkActiveLanes(group, lane, to, elsewhere); });
        else
            jae(elsewhere);
        add(to, ptr[cache + offsetof(ArrayCache, data)]);
        if (group.mode.space == Space::Local) {
            add(to, ptr[rbp + (group.isScalar ? offsetof(WarpState, laneLocal) : offsetof(WarpState, local))]);
            if (lane != 0)
                add(to, lane * localStride());
        }
        lane += length;
    }
    for (unsigned lane = 0; const Reg64 &pointer : pointers)
        setScalar(group.pointer, std::exchange(lane, lane + length), pointer);
}

// Of the run that starts at `lane`. Its key has 32 bits, and may turn out to be negative. With no active lane it is 0.
void Emitter::checkActiveLanes(const AccessGroup &group, unsigned lane, const Reg64 &key, const Label &ifOutside)
{
    Label hasLanes;
    rorx(edx, r15d, static_cast<std::uint8_t>(lane));
    and_(edx, lowLanes(runLengthOf(group.form)));
    jnz(hasLanes);
    xor_(key, key);
    inc(edx);
    L(hasLanes);
    movsxd(key, key.cvt32());
    for (const bool isLast : {false, true}) {
        isLast ? bsr(eax, edx) : tzcnt(eax, edx);
        imul(eax, eax, static_cast<int>(group.form.stride));
        add(rax, key);
        rorx(rax, rax, static_cast<std::uint8_t>(std::countr_zero(group.unit())));
        cmp(rax, ptr[at(group.cache) + offsetof(ArrayCache, lanePlaces)]);
        jae(ifOutside);
    }
}

// A vector of keys less the origin. One that does not fit in 32 bits becomes negative.
void Emitter::emitKeys(const AccessGroup &group, unsigned lane, const Ymm &to, const Ymm &origin)
{
    const unsigned scale = group.mode.scale;
    const bool isRow = group.mode.form == AddressForm::Row;
    if (!isRow && (group.keyIsIndex || group.hasNarrowAddress())) {
        const Ymm index = vector(group.index, lane, to);
        if (group.keyIsIndex || scale == 1)
            return vpsubd(to, index, origin);
        vpmulld(to, index, repeated(false, scale));
        return vpsubd(to, to, origin);
    }
    for (const Ymm &half : {vec14, vec15}) {
        if (isRow) {
            vpsubq(half, vector(group.base, lane, half), origin);
        } else {
            const Xmm index = halfVector(group.index, lane, half);
            vpmovzxdq(half, index);
            const Address factor = repeated(true, scale);
            group.mode.form == AddressForm::SignedIndex ? vpmuldq(half, half, factor) : vpmuludq(half, half, factor);
            vpsubq(half, half, origin);
        }
        lane += cellsInVector(true);
    }
    packHalves(to, vec14, vec15, false);
    if (group.hasNarrowAddress())
        return;
    packHalves(vec14, vec14, vec15, true);
    vpminud(vec14, vec14, repeated(false, 1));
    vpslld(vec14, vec14, 31);
    orBits(to, to, vec14);
}

void Emitter::locateLanes(const AccessGroup &group)
{
    const bool isRow = group.mode.form == AddressForm::Row;
    const Value varying = isRow ? group.base : group.index;
    if (!info(varying).isRow()) // so that the loop evicts nothing
        for (unsigned lane = 0; lane < m_lanes; lane += info(varying).form.runLength)
            broadcastOf(varying, lane);
    if (!m_segment->isWhole && !isAvx512())
        broadcastOf(activeLanes, 0);
    const Ymm origin = freshVector();
    const Ymm last = freshVector();
    const Ymm faults = freshVector();
    const Ymm gaps = freshVector();
    const Reg64 pointer = freshScalar();
    const Reg64 areNeighbours = freshScalar();

    const Xbyak::RegExp cache = at(group.cache);
    mov(rax, ptr[cache + offsetof(ArrayCache, origin)]);
    if (!isRow && group.keyHasBase)
        sub(rax, scalar(group.base, 0, rcx));
    if (group.mode.space == Space::Local) // only the lower half matters
        add(eax, warpField(offsetof(WarpState, localOrigin)));
    vmovq(xmm15, rax);
    isRow || (!group.keyIsIndex && !group.hasNarrowAddress()) ? vpbroadcastq(origin, xmm15)
                                                              : vpbroadcastd(origin, xmm15);
    imul(eax, ptr[cache + offsetof(ArrayCache, places)], static_cast<int>(group.unit()));
    sub(eax, group.unit());
    vmovd(xmm15, eax);
    vpbroadcastd(last, xmm15);
    xorBits(faults, faults, faults);
    xorBits(gaps, gaps, gaps);

    const bool isLocal = group.mode.space == Space::Local;
    const unsigned factor = group.keyIsIndex ? group.mode.scale / group.offsetScale() : 1;
    const unsigned distance = group.mode.width() / group.offsetScale(); // between neighbours
    for (unsigned lane = 0; lane < m_lanes; lane += cellsInVector(false)) {
        emitKeys(group, lane, vec13, origin);
        if (!m_segment->isWhole) { // the other lanes read the array's start
            spreadPredicate(activeLanes, lane, false);
            clearUnlessHolds(vec13);
        }
        vpsubd(vec14, last, vec13);
        orBits(vec14, vec14, vec13);
        orBits(faults, faults, vec14);
        if (factor != 1)
            vpmulld(vec13, vec13, repeated(false, factor));
        if (isLocal)
            vpaddd(vec13, vec13, ramp(false, lane * localStride(), localStride()));
        storeInParts(offsetsOf(group) + 4 * lane, vec13);
        vpshufd(vec14, vec13, 0);
        vpaddd(vec14, vec14, pooled({0, distance, 2 * distance, 3 * distance}));
        xorBits(vec14, vec14, vec13);
        orBits(gaps, gaps, vec14);
    }
    testBits(faults, repeated(false, 1U << 31 | (group.unit() - 1)));
    jnz(detourTo(findArray));
    if (group.copies) {
        sub(dword[at(*group.copies) + offsetof(SectionCopies, delay)], 1);
        js(detour([this, &group] { locateInCopies(group); }));
    }
    mov(pointer, ptr[cache + offsetof(ArrayCache, data)]);
    if (isLocal)
        add(pointer, ptr[rbp + offsetof(WarpState, local)]);
    xor_(areNeighbours.cvt32(), areNeighbours.cvt32());
    if (distance != 0) {
        testBits(gaps, gaps);
        setz(areNeighbours.cvt8());
    }
    setScalar(group.pointer, 0, pointer);
    setScalar(group.areNeighbours, 0, areNeighbours);
}

// The offsets have passed their check. Only AVX2 is used, whatever the segment's width.
void Emitter::locateInCopies(const AccessGroup &group)
{
    constexpr unsigned cells = 8;
    const Xbyak::RegExp copies = at(*group.copies);
    const Address delay = dword[copies + offsetof(SectionCopies, delay)];
    const std::uint32_t pitch = SectionCopies::bytesOfLane / group.offsetScale();
    const auto findDistances = [&](std::size_t lane) { // in ymm13, and in ymm14 no more than a copy holds
        vmovups(ymm13, ptr[offsetsOf(group) + 4 * lane]);
        vpsubd(ymm13, ymm13, ptr[copies + offsetof(SectionCopies, starts) + 4 * lane]);
        vpminud(ymm14, ymm13, pooled({group.copiedOffsets()}));
    };
    Label fits;
    Label done;
    for (unsigned lane = 0; lane < warpSize; lane += cells) {
        findDistances(lane);
        vpcmpeqd(ymm13, ymm13, ymm14);
        vmovmskps(lane == 0 ? eax : ecx, ymm13);
        if (lane != 0) {
            shl(ecx, static_cast<int>(lane));
            or_(eax, ecx);
        }
    }
    andn(eax, eax, r15d);
    jz(fits);
    callService(copySections);
    mov(rax, ptr[at(group.cache) + offsetof(ArrayCache, data)]);
    cmp(delay, 0);
    jg(done);

    L(fits);
    mov(delay, 0);
    add(dword[copies + offsetof(SectionCopies, credit)], 1);
    for (unsigned lane = 0; lane < warpSize; lane += cells) {
        Words places;
        for (unsigned cell = 0; cell < cells; ++cell)
            places.push_back((lane + cell) * pitch);
        findDistances(lane);
        vpaddd(ymm14, ymm14, pooled(places));
        vmovups(ptr[offsetsOf(group) + 4 * lane], ymm14);
    }
    lea(rax, ptr[copies + offsetof(SectionCopies, bytes) + static_cast<std::size_t>(-group.lowest)]);
    L(done);
    mov(ptr[at(info(group.pointer).home)], rax);
    mov(dword[at(info(group.areNeighbours).home)], 0);
}

// Leaves the access to its handler if the group's check failed. Only a handler notices a spin, so it also gets a few
// polls in a row now and then; and it gets the atomics that have no code for a launch on several cores.
Access Emitter::checkedAccess()
{
    const AccessGroup &group = m_program.groups[step().group];
    const bool mayContend = step().update && group.mode.space != Space::Shared && !(step().isSwap && group.isScalar)
        && !step().pendingSum && !mayUpdateWithLock();
    if ((!m_slowPath && m_segment->streamLanes == 0) || step().mayPoll || mayContend) {
        const Reg64 pointer = scalar(group.pointer, 0, rax);
        const Label &otherwise = step().operation() == Operation::Preload ? detour([] {}) : detourTo(callHandler);
        jumpUnless(pointer, otherwise);
        if (step().mayPoll) {
            constexpr std::uint32_t unsampled = 0x3f0; // which leaves 16 in each 1,024
            const Address polls = dword[rbx + offsetof(SharedState, polls)];
            add(polls, 1);
            test(polls, unsampled);
            jz(otherwise);
        }
        if (mayContend) {
            cmp(byte[rbx + offsetof(SharedState, isConcurrent)], 0);
            jne(otherwise);
        }
    }
    const bool hasCopies = group.mode.space == Space::Local && !group.isScalar;
    return {group, std::bit_cast<AccessMode>(step().instruction->mode), step().instruction->offset - group.offset,
            group.form.stride + (hasCopies ? localStride() : 0), std::exchange(m_leftIndex, false)};
}

} // namespace kernelpad::cpu::native
