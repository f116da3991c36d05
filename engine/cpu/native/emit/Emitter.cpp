#include "engine/cpu/native/emit/Emitter.h"

#include "engine/cpu/probes/ProbeInstructions.h"

#include "engine/base/Assert.h"
#include "engine/cpu/native/emit/Generate.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

namespace kernelpad::cpu::native {

std::unique_ptr<Code> generate(Program program)
{
    auto code = std::make_unique<Code>(std::move(program));
    try {
        Emitter(*code).emitProgram();
    } catch (const Xbyak::Error &error) {
        if (error != Xbyak::ERR_CANT_ALLOC && error != Xbyak::ERR_CANT_PROTECT)
            assertionFailed(error.what(), __FILE_NAME__, __LINE__);
        return nullptr;
    }
    return code;
}

Emitter::Emitter(Code &code)
    : RegisterCache(code.program)
    , m_code(code)
    , m_segmentLabels(code.program.segments.size())
    , m_scalarLoopLabels(code.program.scalarLoops.size())
    , m_streamLabels(code.program.streamLoops.size())
    , m_entryContents(code.program.segments.size())
{
}

void Emitter::emitProgram()
{
    emitEntry();
    L(addStop(Stop::Exit, nullptr));
    emitNextWarp();
    Label prologue;
    Label nextBlock;
    L(nextBlock);
    emitNextBlock(prologue);
    L(prologue);
    enter(m_program.prologue);
    emitSteps(m_program.prologue);
    flush();
    L(addStop(Stop::Start, m_program.segments.front().start()));
    mov(warpField(offsetof(WarpState, live)), r15d);
    for (std::uint32_t index = 0; index < m_program.segments.size(); ++index)
        emitSegment(index);
    for (std::size_t loop = 0; auto &[entry, nextLane] : m_scalarLoopLabels) {
        L(entry);
        enter(m_program.segments[m_program.scalarLoops[loop].start]);
        enterScalarLoop(m_program.scalarLoops[loop++], nextLane);
    }
    for (std::size_t loop = 0; Label &start : m_streamLabels) {
        L(start);
        emitStreamLoop(m_program.streamLoops[loop++]);
    }
    emitSlowPaths();
    emitDetours();
    emitPool();
    ready(PROTECT_RW);

    // The code refers to itself only by distances, so it may move to memory that outlives this.
    const std::size_t bytes = getSize();
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw Xbyak::Error(Xbyak::ERR_CANT_ALLOC);
    m_code.memory.reset(memory, [bytes](void *start) { munmap(start, bytes); });
    auto *start = static_cast<std::uint8_t *>(std::memcpy(memory, getCode(), bytes));
    if (!protect(start, bytes, PROTECT_RE))
        throw Xbyak::Error(Xbyak::ERR_CANT_PROTECT);
    const auto addressOf = [&](const Label &label) { return start + (label.getAddress() - getCode()); };
    m_code.runRound = reinterpret_cast<decltype(m_code.runRound)>(start);
    m_code.prologue = addressOf(prologue);
    m_code.endRound = addressOf(nextBlock);
    for (std::size_t stop = 0; stop < m_stopLabels.size(); ++stop)
        m_code.stops[stop].resume = addressOf(m_stopLabels[stop]);
    m_code.skipWarp = m_code.stops[Stop::Exit].resume;
}

void Emitter::enter(const Segment &segment)
{
    m_segment = &segment;
    m_lanes = segment.streamLanes != 0 ? segment.streamLanes : m_program.lanes;
    useAvx512(segment.usesAvx512);
}

void Emitter::emitSegment(std::uint32_t index)
{
    const Segment &segment = m_program.segments[index];
    enter(segment);
    L(m_segmentLabels[index]);
    if (m_entryContents[index])
        takeOver(*m_entryContents[index], segment);
    if (segment.waiters) {
        or_(r15d, waitersAt(index));
        mov(waitersAt(index), 0);
    }
    if (segment.scalarLoop != ptx::none && !segment.isScalar)
        jumpIfFewLanes(m_program.scalarLoops[segment.scalarLoop], m_scalarLoopLabels[segment.scalarLoop].front());
    if (!segment.carried.empty()) {
        carry(segment.carried);
        m_carried = contents();
        if (segment.isScalar) // a short loop then takes fewer fetches
            nop(-getSize() % 32);
        L(m_loopStart.emplace());
    }
    emitSteps(segment);
}

void Emitter::emitSteps(const Segment &segment)
{
    const auto isPlain = [](const Step &step) { return step.isLanewise || step.group != ptx::none; };
    const bool hasSlowPath = segment.isScalar && std::all_of(segment.steps.begin(), segment.steps.end() - 1, isPlain);
    m_slowPath = hasSlowPath ? &m_slowPaths.emplace_back(&segment) : nullptr;
    for (m_steps = segment.steps; !m_steps.empty(); m_steps = m_steps.subspan(1)) {
        if (hasSlowPath && m_steps.size() == 1) {
            L(m_slowPaths.back().end);
            m_slowPaths.back().after = contents();
            m_slowPath = nullptr;
        }
        emitStepAndRejoin([this] { emitStep(); });
    }
}

void Emitter::emitStepAndRejoin(const std::function<void()> &emit)
{
    const std::size_t firstDetour = m_detours.size();
    beginStep(step());
    emit();
    endStep(step());
    for (std::size_t index = firstDetour; index < m_detours.size(); ++index) {
        L(m_detours[index].end);
        m_detours[index].after = contents();
    }
}

void Emitter::emitStep()
{
    using enum Operation;
    const Operation operation = step().operation();
    const auto group = [&]() -> const AccessGroup & { return m_program.groups[step().group]; };
    switch (operation) {
    case Load: return emitLoad();
    case Preload: return loadTransposed(checkedAccess());
    case Store: return step().isSwap && m_segment->isScalar ? emitSwap() : step().update ? emitUpdate() : emitStore();
    case Locate: return group().form.isVarying() ? locateLanes(group()) : locateRuns(group());
    case SkipMark: return emitSkipMark();
    case WholeWarp: return gatherLiveLanes(true);
    case Barrier: return emitBarrier();
    case Jump:
        if (m_segment->isScalar && m_segment->successors[0] > indexOfSegment())
            return emitScalarEdge(m_segment->successors[0]);
        flush();
        return emitEdge(m_segment->successors[0], m_segment->waiting, true);
    case Branch: return emitBranch();
    case Exit: return emitExit();
    case Call: return emitCall();
    case Enter: return emitEnter();
    case Return: return emitReturn();
    case FirstLane: return emitFirstLane();
    case LeaveLoop: return leaveScalarLoop();
    case Interpreted: return callService(interpretFromHere);
    case Unknown:
        if (probesWholeWarp(*step().instruction)) {
            cmp(r15d, -1);
            return jne(detourTo(callHandler));
        }
        return callService(probesMemory(*step().instruction) ? callProbe : callHandler);
    default: break;
    }
    if (operation == Collective || isShuffle(operation)) {
        gatherLiveLanes(false);
        if (!emitShuffle())
            callService(callHandler);
    } else if (isComparison(operation)) {
        emitComparison();
    } else if (step().meaning.type == ValueType::Pred) {
        emitPredicateLogic();
    } else if (step().isFloating()) {
        emitFloats();
    } else if (!emitScalar() && !emitIntegers()) {
        callService(callHandler);
    }
}

const Label &Emitter::detour(std::function<void()> work)
{
    Detour &added = m_detours.emplace_back();
    added.before = contents();
    added.segment = m_segment;
    added.steps = m_steps;
    added.work = std::move(work);
    return added.start;
}

const Label &Emitter::detourTo(Service service)
{
    if (service == callHandler)
        m_slowPath = nullptr;
    return detour([this, service] { callService(service); });
}

const Label &Emitter::aside(std::function<void()> work)
{
    const auto inSegment = [this, segment = m_segment, steps = m_steps, work = std::move(work)] {
        enter(*segment);
        m_steps = steps;
        work();
    };
    return m_laterCode.emplace_back(Label(), inSegment).first;
}

void Emitter::asideAndBack(const std::function<void(const Label &)> &jump, const std::function<void()> &work)
{
    const auto back = std::make_shared<Label>();
    jump(aside([this, back, work] {
        work();
        jmp(*back);
    }));
    L(*back);
}

void Emitter::emitSlowPaths()
{
    for (SlowPath &path : m_slowPaths) {
        if (path.entries.empty())
            continue;
        enter(*path.segment);
        const Step *last = &path.segment->steps.back();
        for (m_steps = {path.entries.begin()->first, last + 1}; &step() != last; m_steps = m_steps.subspan(1)) {
            if (const auto entry = path.entries.find(&step()); entry != path.entries.end())
                L(entry->second);
            if (step().operation() != Operation::Locate)
                emitStepAndRejoin([this] { step().isAccess() ? callService(callHandler) : emitStep(); });
            flush();
        }
        reload(path.after);
        jmp(path.end);
    }
}

void Emitter::emitDetours()
{
    for (Detour &each : m_detours) {
        enter(*each.segment);
        m_steps = each.steps;
        L(each.start);
        writeBack(each.before);
        beginStep(step());
        each.work();
        endStep(step());
        flush();
        reload(each.after);
        jmp(each.end);
    }
    for (auto &[label, work] : m_laterCode) {
        L(label);
        work();
    }
}

void Emitter::callService(Service service)
{
    for (const Value value : step().sources)
        if (info(value).isRow())
            rowInMemory(value, 0); // in parts, as handlers read it
    flush();
    const Call &made = m_code.calls.emplace_back(makeCall(m_program, *m_segment, m_steps));
    m_slowPath = nullptr;
    mov(rdi, ptr[rbx + offsetof(SharedState, runner)]);
    mov(rsi, rbp);
    mov(edx, r15d);
    mov(rcx, reinterpret_cast<std::uintptr_t>(&made));
    mov(rax, reinterpret_cast<std::uintptr_t>(service));
    vzeroupper();
    call(rax);
    test(al, al);
    jnz(m_endRound);
}

void Emitter::eachVector(Value result, const std::function<void(unsigned, const Ymm &)> &compute)
{
    const unsigned length = info(result).isRow() ? lanesInVector(result) : info(result).form.runLength;
    for (unsigned lane = 0; lane < m_lanes; lane += length) {
        unpinVectors();
        const Ymm to = freshVector();
        compute(lane, to);
        defineVector(result, lane, to);
        if (step().isLanewise)
            releaseSources(step(), lane + length);
    }
}

void Emitter::defineVector(Value value, unsigned lane, const Ymm &fresh)
{
    if (m_segment->kept.contains(value)) {
        spreadPredicate(activeLanes, lane, isWide(value));
        choose(isWide(value), fresh, vector(value, lane, vec15), fresh);
    }
    setVector(value, lane, fresh);
}

void Emitter::definePredicate(Value value, const Reg64 &fresh)
{
    if (m_segment->kept.contains(value)) {
        andn(eax, r15d, scalar(value, 0, rax).cvt32());
        and_(fresh.cvt32(), r15d);
        or_(fresh.cvt32(), eax);
    }
    setScalar(value, 0, fresh);
}

} // namespace kernelpad::cpu::native
