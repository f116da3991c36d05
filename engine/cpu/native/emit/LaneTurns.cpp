// The way into a ScalarLoop and out of it, for each lane in turn.

#include "engine/cpu/native/emit/Emitter.h"

#include <bit>

namespace kernelpad::cpu::native {

void Emitter::jumpIfFewLanes(const ScalarLoop &loop, const Label &label)
{
    popcnt(eax, r15d);
    cmp(eax, loop.mostLanes);
    jbe(label);
}

void Emitter::jumpIfLanesAgree(Value row, const Label &label)
{
    const Reg first = sized(rax, isWide(row));
    const Address cell = ptr[at(info(row).home) + rcx * static_cast<int>(info(row).cellBytes())];
    Label differ;
    tzcnt(ecx, r15d);
    mov(first, cell);
    mov(edx, r15d);
    eachLaneInEdx([&] {
        cmp(first, cell);
        jne(differ);
    });
    jmp(label);
    L(differ);
}

void Emitter::enterScalarLoop(const ScalarLoop &loop, Label &nextLane)
{
    const Address queued = warpField(offsetof(WarpState, queued));
    mov(warpField(offsetof(WarpState, scalarLoop)), static_cast<std::uint32_t>(&loop - m_program.scalarLoops.data()));
    mov(queued, r15d);
    L(nextLane);
    blsi(r15d, queued);
    xor_(queued, r15d);
    tzcnt(ecx, r15d);
    if (m_program.localStride != 0) {
        imul(eax, ecx, static_cast<int>(m_program.localStride));
        add(rax, ptr[rbp + offsetof(WarpState, local)]);
        mov(ptr[rbp + offsetof(WarpState, laneLocal)], rax);
    }
    for (const Value input : loop.inputs)
        takeLane(input);
    jmp(m_segmentLabels[loop.start]);
}

void Emitter::leaveScalarLoop()
{
    tzcnt(ecx, r15d);
    for (const Value output : step().sources)
        returnLane(output);
    or_(waitersAt(m_segment->loopExit), r15d);
    cmp(warpField(offsetof(WarpState, queued)), 0);
    jne(m_scalarLoopLabels[m_segment->scalarLoop].back());
    mov(warpField(offsetof(WarpState, scalarLoop)), ptx::none);
    runFirstOf(m_program.scalarLoops[m_segment->scalarLoop].places);
    ud2();
}

// The lane is in rcx, here and below.
void Emitter::takeLane(Value copy)
{
    const ValueInfo &original = info(info(copy).original);
    const Reg cell = sized(rax, isWide(copy));
    if (original.kind == RowKind::Predicate) {
        mov(eax, ptr[at(original.home)]);
        bt(eax, ecx);
        sbb(eax, eax);
    } else if (original.isRow()) {
        mov(cell, ptr[at(original.home) + rcx * static_cast<int>(original.cellBytes())]);
    } else {
        mov(edx, ecx);
        shr(edx, std::countr_zero(original.form.runLength));
        mov(eax, ecx);
        and_(eax, original.form.runLength - 1);
        imul(rax, rax, static_cast<int>(original.form.stride));
        add(cell, ptr[at(original.home) + rdx * 8]);
    }
    mov(ptr[at(info(copy).home)], cell);
}

// No other lane needs an original that is not varying.
void Emitter::returnLane(Value copy)
{
    const ValueInfo &original = info(info(copy).original);
    const Reg cell = sized(rax, isWide(copy));
    mov(cell, ptr[at(info(copy).home)]);
    if (original.isRow())
        return mov(ptr[at(original.home) + rcx * static_cast<int>(original.cellBytes())], cell);
    if (original.kind == RowKind::Predicate) {
        if (!original.form.isVarying())
            return mov(ptr[at(original.home)], eax);
        xor_(eax, ptr[at(original.home)]);
        and_(eax, r15d);
        return xor_(ptr[at(original.home)], eax);
    }
    mov(edx, ecx);
    and_(edx, original.form.runLength - 1);
    imul(rdx, rdx, static_cast<int>(original.form.stride));
    sub(rax, rdx);
    for (unsigned run = 0; run < warpSize / original.form.runLength; ++run)
        mov(ptr[at(original.home) + 8 * run], cell);
}

} // namespace kernelpad::cpu::native
