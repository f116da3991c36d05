// Calls of functions that are not inlined. Each warp has a stack of CallRecords, and none uses the host's.

#include "engine/cpu/native/emit/Emitter.h"

namespace kernelpad::cpu::native {
namespace {

constexpr std::uint32_t oneCallDeeper = 1U << addresses::localSlotBits;
constexpr std::ptrdiff_t instructionsOfCall = 64; // as the interpreter counts

} // namespace

void Emitter::copyBytes(const Xbyak::RegExp &to, const Xbyak::RegExp &from, std::uint32_t bytes)
{
    if (bytes <= 8) {
        mov(sized(rax, bytes == 8), ptr[from]);
        return mov(ptr[to], sized(rax, bytes == 8));
    }
    for (std::uint32_t done = 0; done < bytes; done += 4 * cellsInVector(false)) {
        vmovups(vec15, ptr[from + done]);
        vmovups(ptr[to + done], vec15);
    }
}

// The record is in rsi before the call and after it.
void Emitter::emitCall()
{
    const CallSite &site = m_program.calls[step().call];
    const Function &callee = m_program.functions[site.callee];
    const Address origin = warpField(offsetof(WarpState, localOrigin));
    const Address nextRecord = qword[rbp + offsetof(WarpState, nextRecord)];
    Label back;
    flush();
    mov(eax, origin);
    cmp(eax, ptr[rbx + offsetof(SharedState, lastLocalOrigin)]);
    jae(detourTo(interpretFromHere));
    add(origin, oneCallDeeper);
    mov(rsi, nextRecord);
    add(nextRecord, m_program.recordBytes);

    lea(rax, ptr[rip + back]);
    mov(ptr[rsi + offsetof(CallRecord, resume)], rax);
    mov(rax, reinterpret_cast<std::uintptr_t>(&step()));
    mov(ptr[rsi + offsetof(CallRecord, step)], rax);
    mov(qword[rsi + offsetof(CallRecord, frame)], 0);
    mov(ptr[rsi + offsetof(CallRecord, active)], r15d);
    copyBytes(rsi + offsetof(CallRecord, local), rbp + offsetof(WarpState, local), sizeof(void *));
    for (const CallSite::Saved &saved : site.saved) {
        copyBytes(rsi + saved.offset, at(saved.home), saved.bytes);
        if (saved.isWaiters)
            mov(dword[at(saved.home)], 0);
    }
    jmp(m_segmentLabels[callee.entry]);

    L(back);
    mov(r15d, ptr[rsi + offsetof(CallRecord, active)]);
    if (callee.code->local.size != 0)
        for (const std::size_t field : {offsetof(WarpState, local), offsetof(WarpState, laneLocal)})
            copyBytes(rbp + field, rsi + offsetof(CallRecord, local), sizeof(void *));
    for (const CallSite::Saved &saved : site.saved)
        copyBytes(at(saved.home), rsi + saved.offset, saved.bytes);
}

void Emitter::emitEnter()
{
    Label done;
    flush();
    if (localStride() != 0)
        callService(openFrame);
    charge(instructionsOfCall);
    jns(done);
    L(addStop(Stop::Pause, step().instruction));
    L(done);
}

void Emitter::emitReturn()
{
    flush();
    sub(warpField(offsetof(WarpState, localOrigin)), oneCallDeeper);
    mov(rsi, ptr[rbp + offsetof(WarpState, nextRecord)]);
    sub(rsi, m_program.recordBytes);
    mov(ptr[rbp + offsetof(WarpState, nextRecord)], rsi);
    jmp(ptr[rsi + offsetof(CallRecord, resume)]);
}

// Of a pointer.
void Emitter::emitFirstLane()
{
    const Reg64 to = freshScalar();
    if (info(source(0)).form.isUniform()) {
        copyScalar(to, source(0), 0);
    } else {
        const Xbyak::RegExp row = rowInMemory(source(0), 0);
        tzcnt(ecx, r15d);
        mov(to, ptr[row + rcx * 8]);
    }
    setScalar(result(), 0, to);
}

} // namespace kernelpad::cpu::native
