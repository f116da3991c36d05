// Branches, barriers, and the way from one warp to the next.

#include "engine/cpu/native/emit/Emitter.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu::native {

void Emitter::emitEntry()
{
    const std::array saved{rbx, rbp, r12, r13, r14, r15, rax}; // the last aligns the stack
    for (const Reg64 &reg : saved)
        push(reg);
    mov(rbx, rdi);
    mov(rbp, rsi);
    mov(r15d, warpField(offsetof(WarpState, active)));
    jmp(ptr[rbp + offsetof(WarpState, resume)]);

    L(m_endRound);
    for (const Reg64 &reg : saved | std::views::reverse)
        pop(reg);
    vzeroupper();
    ret();
}

// After the last warp. Each has exited, with its `active` and its `resume` as they were at the start.
void Emitter::emitNextBlock(const Label &prologue)
{
    sub(dword[rbx + offsetof(SharedState, followingBlocks)], 1);
    js(m_endRound);
    add(dword[rbx + offsetof(SharedState, blockIndex)], 1);
    Label ready;
    mov(rax, ptr[rbx + offsetof(SharedState, betweenBlocks)]);
    jumpUnless(rax, ready);
    mov(rdi, ptr[rbx + offsetof(SharedState, runner)]);
    vzeroupper();
    call(rax);
    L(ready);
    lea(rbp, ptr[rbx + m_program.sharedAreaBytes]);
    mov(r15d, warpField(offsetof(WarpState, active)));
    jmp(prologue);
}

void Emitter::emitNextWarp()
{
    add(rbp, m_program.warpAreaBytes);
    mov(r15d, warpField(offsetof(WarpState, active)));
    jmp(ptr[rbp + offsetof(WarpState, resume)]);
}

// Ends the warp's turn. The label is for where it goes on.
Label &Emitter::addStop(Stop::Kind kind, const Instruction *instruction)
{
    if (kind == Stop::Pause || (kind == Stop::Barrier && m_program.hasOneWarp))
        mov(dword[rbx + offsetof(SharedState, followingBlocks)], 0);
    if (kind == Stop::Barrier || kind == Stop::Pause) {
        mov(warpField(offsetof(WarpState, active)), r15d);
        mov(warpField(offsetof(WarpState, stop)), m_code.stops.size());
        emitNextWarp();
    }
    m_code.stops.push_back({kind, instruction});
    return m_stopLabels.emplace_back();
}

void Emitter::chargeBackEdge(std::uint32_t target)
{
    charge(step().instruction - m_program.segments[target].start());
}

void Emitter::charge(std::ptrdiff_t instructions)
{
    const auto cost = static_cast<std::int32_t>(instructions * sizeof(Instruction) + 1);
    addInPlace(m_program.budget, -cost);
}

// The active lanes go to `target`, and then whichever lanes are furthest behind run.
void Emitter::emitEdge(std::uint32_t target, const Indices &waiting, bool mayFallThrough)
{
    const std::uint32_t own = indexOfSegment();
    if (target <= own) {
        chargeBackEdge(target);
        jns(m_segmentLabels[target]);
        L(addStop(Stop::Pause, m_program.segments[target].start()));
    }
    for (const std::uint32_t earlier : waiting) {
        if (earlier >= target)
            break;
        cmp(waitersAt(earlier), 0);
        jne(aside([this, target, earlier] {
            or_(waitersAt(target), r15d);
            xor_(r15d, r15d);
            jmp(m_segmentLabels[earlier]);
        }));
    }
    if (!mayFallThrough || target != own + 1)
        jmp(m_segmentLabels[target]);
}

// Those that go to the earlier successor stay active.
void Emitter::splitLanes(std::optional<Flag> flag, std::uint32_t later, const Label &ifAllLater)
{
    const bool isLaterTaken = later == m_segment->successors[0];
    if (flag)
        return jumpIf(*flag, isLaterTaken, ifAllLater);
    isLaterTaken ? andn(eax, eax, r15d) : and_(eax, r15d);
    jz(ifAllLater);
    xor_(r15d, eax);
    or_(waitersAt(later), r15d);
    mov(r15d, eax);
}

void Emitter::repeatLoop(std::optional<Flag> flag, std::uint32_t head, std::uint32_t later)
{
    Label done;
    arrange(m_carried);
    splitLanes(flag, later, done);
    if (const std::uint32_t index = m_segment->scalarLoop; index != ptx::none) {
        const ScalarLoop &loop = m_program.scalarLoops[index];
        if (!flag && loop.expected != ptx::none) {
            writeBack(m_carried);
            jumpIfLanesAgree(loop.expected, m_scalarLoopLabels[index].front());
        } else if (!flag) {
            jumpIfFewLanes(loop, aside([this, index, carried = m_carried] {
                               writeBack(carried);
                               jmp(m_scalarLoopLabels[index].front());
                           }));
        }
        if (loop.mostChunks != 0)
            askRunner(testChunks, m_segment->counted->delay, Flag::Zero, m_scalarLoopLabels[index].front());
    }
    if (const std::uint32_t index = m_segment->streamLoop; index != ptx::none)
        askRunner(startStream, info(m_program.streamLoops[index].rounds).home, Flag::NotZero, m_streamLabels[index]);
    chargeBackEdge(head);
    jns(*m_loopStart);
    writeBack(m_carried);
    L(addStop(Stop::Pause, m_program.segments[head].start()));
    jmp(m_segmentLabels[head]);
    L(done);
    if (m_segment->isScalar)
        return emitScalarEdge(later);
    flush();
    emitEdge(later, m_segment->waiting, true);
}

// The first jump to a segment that takes registers decides which.
void Emitter::emitScalarEdge(std::uint32_t target)
{
    const Segment &next = m_program.segments[target];
    restore(contentsFor(next));
    if (next.takesRegisters && !m_entryContents[target])
        m_entryContents[target] = contents();
    arrange(m_entryContents[target].value_or(Contents()));
    restore({});
    if (target != indexOfSegment() + 1)
        jmp(m_segmentLabels[target]);
}

// Both ways lead forward.
void Emitter::emitScalarBranch(Flag flag)
{
    const auto [earlier, later] = std::minmax(m_segment->successors[0], m_segment->successors[1]);
    const Segment &next = m_program.segments[later];
    if (next.takesRegisters && !m_entryContents[later]) {
        m_entryContents[later] = contentsFor(next);
        splitLanes(flag, later, m_segmentLabels[later]);
    } else {
        splitLanes(flag, later, aside([this, target = later, held = contentsFor(next)] {
                       restore(held);
                       arrange(m_entryContents[target].value_or(Contents()));
                       restore({});
                       jmp(m_segmentLabels[target]);
                   }));
    }
    emitScalarEdge(earlier);
}

void Emitter::emitBranch()
{
    const auto [earlier, later] = std::minmax(m_segment->successors[0], m_segment->successors[1]);
    std::optional<Flag> flag;
    if (step().comparison) {
        flag = compareScalars(*step().comparison, source(0), source(1), 0);
    } else if (info(source(0)).form.isUniform()) {
        const Reg32 condition = scalar(source(0), 0, rax).cvt32();
        test(condition, condition);
        flag = Flag::NotZero;
    } else {
        copyScalar(rax, source(0), 0);
    }
    endStep(step());
    const std::uint32_t own = indexOfSegment();
    if (m_program.segments[earlier].latch == own)
        return repeatLoop(flag, earlier, later);
    if (m_segment->isScalar && earlier > own)
        return emitScalarBranch(*flag);
    const bool fallsThrough = (earlier == own + 1 || later == own + 1) && m_program.segments[own + 1].onlyFollows;
    fallsThrough ? flushBefore(m_program.segments[own + 1]) : flush();
    const Indices &waiting = m_segment->waiting;
    if (earlier == later)
        return emitEdge(later, waiting, true);

    const bool goesStraightToLater = later > own && (waiting.empty() || *waiting.begin() >= later);
    Label toLater;
    const Label &ifAllLater = goesStraightToLater ? m_segmentLabels[later] : toLater;
    splitLanes(flag, later, ifAllLater);
    emitEdge(earlier, waiting, goesStraightToLater);
    if (!goesStraightToLater) {
        L(toLater);
        emitEdge(later, waiting, true);
    }
}

void Emitter::runFirstOf(const Indices &places)
{
    xor_(r15d, r15d);
    for (const std::uint32_t place : places) {
        cmp(waitersAt(place), 0);
        jne(m_segmentLabels[place]);
    }
}

void Emitter::emitExit()
{
    flush();
    if (!m_segment->waiting.empty()) {
        xor_(warpField(offsetof(WarpState, live)), r15d);
        runFirstOf(m_segment->waiting);
    }
    mov(warpField(offsetof(WarpState, stop)), Stop::Exit);
    emitNextWarp();
}

// Lanes that only wait to exit do so now, if that leaves none but the active ones.
void Emitter::gatherLiveLanes(bool mustSucceed)
{
    if (m_segment->waiting.empty() && m_segment->function == 0)
        return;
    const auto exits = [&](std::uint32_t place) { return m_program.segments[place].onlyExits(); };
    Label done;
    mov(eax, r15d);
    for (const std::uint32_t place : m_segment->waiting | std::views::filter(exits))
        or_(eax, waitersAt(place));
    cmp(eax, warpField(offsetof(WarpState, live)));
    jne(mustSucceed ? detourTo(interpretFromHere) : done);
    if (std::ranges::any_of(m_segment->waiting, exits))
        mov(warpField(offsetof(WarpState, live)), r15d);
    for (const std::uint32_t place : m_segment->waiting | std::views::filter(exits))
        mov(waitersAt(place), 0);
    L(done);
}

void Emitter::emitBarrier()
{
    flush();
    gatherLiveLanes(true);
    Label done;
    if (m_program.hasOneWarp && !m_program.hasProbes) { // which count the barriers
        cmp(r15d, wholeMask());
        je(done);
    }
    L(addStop(Stop::Barrier, step().instruction));
    L(done);
}

void Emitter::emitSkipMark()
{
    const Address passed = ptr[rbx + offsetof(SharedState, passedMarks)];
    const Address next = qword[rbx + offsetof(SharedState, nextMark)];
    mov(rax, passed);
    mov(rcx, static_cast<std::uint64_t>(step().instruction->offset));
    andn(rax, rax, rcx);
    const auto note = [=, this, mark = step().instruction] {
        or_(passed, rcx);
        mov(rax, next);
        mov(rcx, reinterpret_cast<std::uintptr_t>(mark));
        mov(ptr[rax + offsetof(PassedMark, instruction)], rcx);
        mov(ptr[rax + offsetof(PassedMark, state)], rbp);
        mov(ptr[rax + offsetof(PassedMark, lanes)], r15d);
        add(next, sizeof(PassedMark));
    };
    asideAndBack([this](const Label &first) { jnz(first); }, note);
}

} // namespace kernelpad::cpu::native
