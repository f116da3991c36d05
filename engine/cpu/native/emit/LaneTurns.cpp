// The way into a ScalarLoop and out of it, for each lane in turn; and through a StreamLoop.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>
#include <bit>

namespace kernelpad::cpu::native {

void Emitter::jumpIfFewLanes(const ScalarLoop &loop, const Label &label)
{
    if (loop.mostLanes == 0)
        return;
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

void Emitter::askRunner(Service service, Home answer, Flag flag, const Label &label)
{
    sub(dword[at(m_segment->counted->delay)], 1);
    asideAndBack([this](const Label &due) { js(due); },
                 [=, this, &label, carried = m_carried] {
                     writeBack(carried);
                     callService(service);
                     cmp(dword[at(answer)], 0);
                     jumpIf(flag, true, label);
                     reload(carried);
                 });
}

void Emitter::emitStreamLoop(const StreamLoop &loop)
{
    constexpr std::size_t bytesAhead = 1024; // so that the next lane's chunk arrives while the Runner checks it
    Label again;
    enter(loop.body);
    carry(loop.body.carried);
    const Contents carried = contents();
    L(again);
    emitSteps(loop.body);
    for (const StreamLoop::Stream &stream : loop.streams)
        prefetcht0(ptr[scalar(m_program.groups[stream.group].pointer, 0, rax) + bytesAhead]);
    arrange(carried);
    for (const StreamLoop::Stream &stream : loop.streams) {
        const AccessGroup &group = m_program.groups[stream.group];
        addInPlace(group.pointer, static_cast<std::int32_t>(m_lanes * group.mode.width()));
    }
    addInPlace(loop.rounds, -1);
    jnz(again);
    if (!loop.reductions.empty())
        writeBack(carried);
    restore({});
    for (const StreamLoop::Reduction &reduction : loop.reductions)
        combineParts(reduction);
    jmp(m_segmentLabels[loop.loop]);
}

void Emitter::combineParts(const StreamLoop::Reduction &reduction)
{
    const ValueInfo &parts = info(reduction.parts);
    const Reg total = sized(rax, isWide(reduction.total));
    const Reg part = sized(rcx, isWide(reduction.total));
    mov(total, ptr[at(parts.home)]);
    for (std::size_t lane = 1; lane < m_lanes; ++lane) {
        mov(part, ptr[at(parts.home) + lane * parts.cellBytes()]);
        switch (reduction.operation) {
        case Operation::Add: add(total, part); break;
        case Operation::And: and_(total, part); break;
        case Operation::Or: or_(total, part); break;
        case Operation::Xor: xor_(total, part); break;
        default:
            reduction.operation == Operation::Minimum ? cmp(part, total) : cmp(total, part);
            moveIf(reduction.isSigned ? Flag::Less : Flag::Below, total, part);
        }
    }
    mov(ptr[at(info(reduction.total).home)], total);
}

void Emitter::enterScalarLoop(const ScalarLoop &loop, Label &nextLane)
{
    const Address queued = warpField(offsetof(WarpState, queued));
    mov(warpField(offsetof(WarpState, scalarLoop)), static_cast<std::uint32_t>(&loop - m_program.scalarLoops.data()));
    mov(queued, r15d);
    for (const auto &[original, before] : loop.snapshots) {
        mov(rax, ptr[at(info(original).home)]);
        mov(ptr[at(info(before).home)], rax);
    }
    L(nextLane);
    blsi(r15d, queued);
    xor_(queued, r15d);
    tzcnt(ecx, r15d);
    if (localStride() != 0) {
        imul(eax, ecx, static_cast<int>(localStride()));
        add(rax, ptr[rbp + offsetof(WarpState, local)]);
        mov(ptr[rbp + offsetof(WarpState, laneLocal)], rax);
    }
    for (const Value input : loop.inputs) {
        const auto snapshot = std::ranges::find(loop.snapshots, info(input).original, &ScalarLoop::Snapshot::original);
        takeLane(input, info(snapshot == loop.snapshots.end() ? info(input).original : snapshot->before));
    }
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
void Emitter::takeLane(Value copy, const ValueInfo &original)
{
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

// No other lane needs an original that is not varying, or it has a Snapshot.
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
