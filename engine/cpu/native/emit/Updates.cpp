// Atomics, lane after lane.

#include "engine/cpu/native/emit/Emitter.h"

namespace kernelpad::cpu::native {

// For one lane. A swap that is bound to fail takes no lock.
void Emitter::emitSwap()
{
    const Access access = checkedAccess();
    const bool wide = isWide(result());
    const Reg64 to = freshScalar();
    const Address address = ptr[access.addressOf(scalar(access.group.pointer, 0, rdx), 0)];
    const Reg value = sized(scalar(source(1), 0, rcx), wide);
    Label done;
    copyScalar(rax, source(0), 0);
    mov(sized(to, wide), address);
    cmp(to, rax);
    jne(done);
    if (access.mode.space != Space::Shared)
        lock();
    cmpxchg(address, value);
    mov(to, rax);
    L(done);
    setScalar(result(), 0, to);
}

// These seldom change memory, and so seldom need the lock.
bool Emitter::mayUpdateWithLock() const
{
    const auto [operation, type] = *step().update;
    return !m_segment->isScalar && step().accessMode().space != Space::Shared && isInteger(type)
        && (operation == AtomicMin || operation == AtomicMax || operation == AtomicAnd || operation == AtomicOr);
}

void Emitter::turnToPendingSum(const Reg64 &cell)
{
    cmp(byte[rbx + offsetof(SharedState, isConcurrent)], 0);
    asideAndBack([this](const Label &shared) { jne(shared); },
                 [this, cell] {
                     const Address known = qword[at(*step().pendingSum) + offsetof(PendingSum, cell)];
                     const Address sum = qword[at(*step().pendingSum) + offsetof(PendingSum, sum)];
                     Label done;
                     mov(rax, known);
                     cmp(rax, cell);
                     je(done);
                     mov(known, cell);
                     jumpUnless(rax, done);
                     mov(rsi, sum);
                     mov(sum, 0);
                     lock();
                     add(ptr[rax], sized(rsi, isWide(result())));
                     L(done);
                     lea(cell, sum);
                 });
}

void Emitter::emitUpdate()
{
    const Access access = checkedAccess();
    const AccessGroup &group = access.group;
    const bool wide = isWide(result());
    const Reg64 old = freshScalar();
    if (m_segment->isScalar) {
        Xbyak::RegExp cell = access.addressOf(scalar(group.pointer, 0, rdx), 0);
        if (step().pendingSum) {
            lea(rdx, ptr[cell]);
            turnToPendingSum(rdx);
            cell = rdx;
        }
        copyScalar(rsi, source(0), 0);
        updateCell(ptr[cell], sized(old, wide), rsi);
        return setScalar(result(), 0, old);
    }

    const Xbyak::RegExp values = rowInMemory(source(0), 0);
    const Xbyak::RegExp seconds = step().isSwap ? rowInMemory(source(1), 1) : values;
    const Xbyak::RegExp results = stagingRow(2);
    const bool needsResult = step().nextUses[0].step != NextUse::never;
    const Reg64 start = freshScalar();
    const Reg64 offset = freshScalar();
    const int cellBytes = wide ? 8 : 4;
    const unsigned length = group.form.isVarying() ? m_lanes : runLengthOf(group.form);
    for (unsigned first = 0; first < m_lanes; first += length) {
        lea(start, ptr[access.addressOf(scalar(group.pointer, first, start), first)]);
        if (step().pendingSum)
            turnToPendingSum(start);
        rorx(edx, r15d, static_cast<std::uint8_t>(first));
        and_(edx, lowLanes(length));
        const auto updateLane = [&](bool locks) {
            const Xbyak::RegExp own = rcx * cellBytes + first * cellBytes;
            Xbyak::RegExp cell = start;
            if (group.form.isVarying()) {
                mov(offset.cvt32(), ptr[offsetsOf(group) + rcx * 4]);
                cell = start + offset * static_cast<int>(group.offsetScale());
            } else if (access.stride != 0) {
                imul(offset, rcx, static_cast<int>(access.stride));
                cell = start + offset;
            }
            Label retry;
            L(retry);
            mov(sized(rsi, wide), ptr[values + own]);
            updateCell(ptr[cell], sized(old, wide), ptr[seconds + own], locks ? &retry : nullptr);
            if (needsResult)
                mov(ptr[results + own], sized(old, wide));
        };
        Label done;
        if (mayUpdateWithLock()) {
            Label alone;
            cmp(byte[rbx + offsetof(SharedState, isConcurrent)], 0);
            je(alone);
            eachLaneInEdx([&] { updateLane(true); });
            jmp(done);
            L(alone);
        }
        eachLaneInEdx([&] { updateLane(false); });
        L(done);
    }
    if (needsResult)
        eachVector(result(), [&](unsigned lane, const Ymm &to) { vmovups(to, ptr[results + lane * cellBytes]); });
}

void Emitter::updateCell(const Address &cell, const Reg &old, const Xbyak::Operand &second, const Label *retry)
{
    const auto [operation, type] = *step().update;
    const Reg value = sized(rsi, old.isREG(64));
    const Flag less = isSignedInteger(type) ? Flag::Less : Flag::Below;
    mov(old, cell);
    if (!isInteger(type))
        return type == ValueType::F32 ? addToFloat(cell, old) : addToDouble(cell, old);
    switch (operation) {
    case AtomicAdd: add(value, old); break;
    case AtomicMin:
    case AtomicMax:
        operation == AtomicMin ? cmp(old, value) : cmp(value, old);
        moveIf(less, value, old);
        break;
    case AtomicAnd: and_(value, old); break;
    case AtomicOr: or_(value, old); break;
    case AtomicXor: xor_(value, old); break;
    case AtomicExchange: break;
    case AtomicSwap:
        cmp(old, value);
        mov(value, second);
        cmovne(value, old);
        break;
    case AtomicUp:
        xor_(eax, eax);
        cmp(old, value);
        lea(value, ptr[old.cvt64() + 1]);
        cmovae(value, eax);
        break;
    case AtomicDown:
        lea(eax, ptr[old.cvt64() - 1]);
        cmp(eax, value);
        cmovb(value, eax);
        break;
    }
    if (!retry)
        return mov(cell, value);
    Label done;
    cmp(value, old);
    je(done);
    mov(sized(rax, old.isREG(64)), old);
    lock();
    cmpxchg(cell, value);
    jne(*retry);
    L(done);
}

// Global memory flushes subnormals, which cannot change a sum of 2^-95 or more.
void Emitter::addToFloat(const Address &cell, const Reg &old)
{
    constexpr std::uint32_t least = 32U << 24; // without the sign
    constexpr std::uint32_t infinity = 255U << 24;
    vmovd(xmm15, esi);
    vaddss(xmm13, xmm15, cell);
    vmovd(eax, xmm13);
    add(eax, eax);
    sub(eax, least);
    cmp(eax, infinity - least);
    asideAndBack([this](const Label &rare) { jae(rare); },
                 [this, old] {
                     const auto flushed = [this](const Xmm &to, const Reg32 &bits) {
                         Label isNormal;
                         test(bits, 0x7f800000);
                         jnz(isNormal);
                         and_(bits, 0x80000000);
                         L(isNormal);
                         vmovd(to, bits);
                     };
                     if (step().accessMode().space != Space::Shared) {
                         mov(eax, old);
                         flushed(xmm13, eax);
                         flushed(xmm15, esi);
                         vaddss(xmm13, xmm13, xmm15);
                         vmovd(eax, xmm13);
                         flushed(xmm13, eax);
                     }
                     replaceNan(vec13, vec13, false);
                 });
    vmovss(cell, xmm13);
}

// Global memory hands on a NaN as it is, and the value's before its own.
void Emitter::addToDouble(const Address &cell, const Reg &old)
{
    vmovq(xmm15, rsi);
    vaddsd(xmm13, xmm15, cell);
    vucomisd(xmm13, xmm13);
    asideAndBack([this](const Label &rare) { jp(rare); },
                 [this, old] {
                     vmovq(xmm14, old.cvt64());
                     for (const Xmm &term : {xmm14, xmm15}) {
                         Label isNumber;
                         vucomisd(term, term);
                         jnp(isNumber);
                         vmovaps(xmm13, term);
                         L(isNumber);
                     }
                 });
    vmovsd(cell, xmm13);
}

} // namespace kernelpad::cpu::native
