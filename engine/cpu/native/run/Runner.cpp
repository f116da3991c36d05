#include "engine/cpu/native/run/Runner.h"

#include "engine/cpu/native/run/Rows.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::int32_t quantum = 32 * 1024 * sizeof(Instruction);
// Lanes that wait on a plain load for others of their warp do not look like a spin. The interpreter lets those run.
constexpr unsigned mostPausesInDivergence = 4096;
constexpr std::uint64_t blocksToTry = 16;

} // namespace

Runner::Runner(const Code &code, Block &block)
    : m_code(code)
    , m_program(code.program)
    , m_block(block)
    , m_grid(block.warps().front().core().grid())
    , m_memory(m_program.sharedAreaBytes + block.warps().size() * m_program.warpAreaBytes + areaHeaderBytes)
    , m_mayRunAhead(!m_grid.probes() && (m_program.hasOneWarp || !m_program.hasBarrier))
    , m_unshareCount(m_grid.memory().unshareCount())
    , m_openBytes(m_grid.sharedVariables().size())
{
    new (m_memory.data()) SharedState{this};
    if (m_grid.sharedBytes() != 0 || !m_grid.code().barrierBits.empty()) {
        sharedState().betweenBlocks = [](Runner &runner) {
            runner.forgetMarks();
            runner.clearShared();
        };
    }
    std::byte *next = m_memory.data() + m_program.sharedAreaBytes;
    for (Warp &warp : block.warps()) {
        m_states.push_back(new (next) WarpState{.warp = &warp});
        counterAt(m_program.values[m_program.budget].home, *m_states.back()) = quantum;
        next += m_program.warpAreaBytes;
        warp.start();
        m_states.back()->local = m_states.back()->laneLocal = warp.frame().local();
        for (const Value number : m_program.warpValues) {
            const ValueInfo &value = m_program.values[number];
            contract(value, warp.place(*value.place), warp.threads(), at(value.home, *m_states.back()));
        }
    }
    new (next) WarpState{code.endRound};
    makeRoomForCalls();
    for (const Segment &segment : m_program.segments)
        if (segment.onlyExits())
            m_exitWaiters = segment.waiters;
    for (const ValueInfo &value : m_program.values)
        if (value.bank == Bank::Launch && !value.constant)
            contract(value, block.warps().front().place(*value.place), allLanes, at(value.home, *m_states.front()));
}

bool Runner::run()
{
    m_startedWarps = m_pauses = 0;
    m_interruption = {};
    m_hasOtherStores = m_program.hasProbes;
    forgetMarks();
    const void *start = m_code.stops[Stop::Start].resume;
    for (WarpState *state : m_states) {
        state->resume = start;
        state->active = state->live = state->warp->threads();
        state->stop = Stop::Start;
    }
    // Moving a block costs about as much as interpreting its code once.
    const bool isWorthTrying = m_interpretedBlocks < blocksToTry + m_finishedBlocks;
    if (isWorthTrying && runRounds()) {
        ++m_finishedBlocks;
        releaseFrames();
        clearShared();
        return true;
    }
    ++m_interpretedBlocks;
    if (m_exception)
        std::rethrow_exception(m_exception);
    if (!m_block.isAbandoned())
        handOver();
    return false;
}

void Runner::forgetMarks()
{
    sharedState().passedMarks = 0;
    sharedState().nextMark = m_marks.data();
}

bool Runner::runRounds()
{
    checkArrays();
    dropCopies();
    // One by one, since a wider load would wait for the store that has just changed x.
    for (std::size_t axis = 0; const std::uint32_t Dim3::*along : {&Dim3::x, &Dim3::y, &Dim3::z})
        std::atomic_ref(sharedState().blockIndex[axis++]).store(m_block.position().*along, std::memory_order_relaxed);
    if (m_mayRunAhead)
        sharedState().followingBlocks = static_cast<std::int32_t>(std::min<std::uint64_t>(
            m_block.warps().front().core().followingBlocks(), m_grid.launch().shape.grid.x - 1 - m_block.position().x));
    m_states.front()->resume = m_code.prologue;
    for (;;) {
        sharedState().isConcurrent = m_grid.isConcurrent();
        m_code.runRound(&sharedState(), m_states.front());
        addPendingSums();
        stayInBlock(m_interruption.state);
        if (m_interruption.state)
            return false;
        const std::uint32_t stop = m_states.front()->stop;
        const void *resume = m_code.stops[stop].resume;
        std::uint32_t differences = 0;
        for (WarpState *state : m_states) {
            differences |= state->stop ^ stop;
            state->resume = resume;
        }
        if (differences == 0 && stop == Stop::Exit)
            return true;
        if (differences == 0 && m_code.stops[stop].kind == Stop::Barrier && !mayHaveSkippedBarrier())
            m_block.noteRelease();
        else if (!resumeAfterRound())
            return false;
    }
}

void Runner::addPendingSums()
{
    for (const auto &[home, kind] : m_program.pendingSums) {
        const auto [cell, sum] = std::exchange(*reinterpret_cast<PendingSum *>(at(home, *m_states.front())), {});
        if (cell && kind == RowKind::Wide)
            std::atomic_ref(*static_cast<std::uint64_t *>(cell)) += sum;
        else if (cell)
            std::atomic_ref(*static_cast<std::uint32_t *>(cell)) += static_cast<std::uint32_t>(sum);
    }
}

// Tells the Block which one generated code has got to, and keeps the code there.
void Runner::stayInBlock(const WarpState *running)
{
    sharedState().followingBlocks = 0;
    const std::uint32_t ahead = sharedState().blockIndex[0] - m_block.position().x;
    if (ahead == 0)
        return;
    m_block.moveOn(ahead);
    m_finishedBlocks += ahead;
    releaseFrames();
    m_startedWarps = 0;
    for (WarpState *state : m_states)
        if (running && state >= running)
            state->stop = Stop::Start;
}

bool Runner::mayHaveSkippedBarrier() const
{
    return sharedState().passedMarks != 0 && std::ranges::any_of(m_states, [](const WarpState *state) {
               return state->stop == Stop::Exit || state->live != state->warp->threads();
           });
}

// Some warps have paused or exited. False if the interpreter must go on.
bool Runner::resumeAfterRound()
{
    bool hasPaused = false;
    bool isSameBarrier = true;
    std::uint32_t barrier = Stop::Exit;
    for (WarpState *state : m_states) {
        const Stop::Kind kind = m_code.stops[state->stop].kind;
        state->resume = m_code.skipWarp;
        hasPaused |= kind == Stop::Pause;
        if (kind == Stop::Barrier) {
            isSameBarrier &= barrier == Stop::Exit || barrier == state->stop;
            barrier = state->stop;
        }
    }
    if (hasPaused)
        return resumePaused();
    if (!isSameBarrier || mayHaveSkippedBarrier())
        return false;
    m_block.noteRelease();
    for (WarpState *state : m_states)
        state->resume = m_code.stops[state->stop].resume;
    return true;
}

bool Runner::resumePaused()
{
    bool isDivergent = false;
    for (WarpState *state : m_states) {
        if (const Stop &stop = m_code.stops[state->stop]; stop.kind == Stop::Pause) {
            state->resume = stop.resume;
            counterAt(m_program.values[m_program.budget].home, *state) = quantum;
            LaneMask others = state->live & ~state->active;
            if (m_exitWaiters)
                others &= ~*reinterpret_cast<const LaneMask *>(at(*m_exitWaiters, *state));
            const bool isCounted =
                state->scalarLoop != ptx::none && m_program.scalarLoops[state->scalarLoop].mostChunks != 0;
            isDivergent |= others != 0 && !isCounted;
        }
    }
    m_pauses = isDivergent ? m_pauses + 1 : 0;
    if (m_pauses == mostPausesInDivergence || !m_grid.mayRun(m_block.index()))
        return false;
    checkArrays();
    dropCopies();
    return true;
}

bool Runner::interpretFrom(WarpState &state, LaneMask active, std::span<const Step> steps,
                           const Instruction *instruction)
{
    state.active = active;
    m_interruption = {&state, instruction, steps};
    return true;
}

bool Runner::stopOnException(WarpState &state, LaneMask active, const Call &call)
{
    m_exception = std::current_exception();
    return interpretFrom(state, active, call.steps, call.step().instruction);
}

void Runner::handOver()
{
    m_block.warps().front().runPrologue(Bank::Block);
    for (const auto &[mark, state, lanes] : std::span(m_marks.data(), sharedState().nextMark)) {
        Warp &warp = startedWarp(*state);
        warp.active = lanes;
        m_block.passMark(warp, *mark, static_cast<std::uint64_t>(mark->offset));
    }
    WarpState *interrupted = m_interruption.state;
    for (WarpState *state : m_states)
        handOver(*state, !interrupted || state < interrupted || state->resume == m_code.skipWarp);
    if (!interrupted)
        return;

    // The warps share the temporaries, so the one that has some must be the next to compute. The round ends here.
    Indices written;
    for (const Step &step : m_interruption.steps) {
        for (const Value source : step.sources) {
            const ValueInfo &value = m_program.values[source];
            if (value.bank == Bank::Scratch && value.place && !written.contains(source))
                expand(value, at(value.home, *interrupted), interrupted->warp->place(*value.place));
        }
        written.insert(step.results.begin(), step.results.end());
    }
    for (WarpState *state : m_states) {
        const Stop::Kind kind = m_code.stops[state->stop].kind;
        const bool isDue = state < interrupted ? kind == Stop::Barrier : kind != Stop::Exit;
        if (isDue && !m_block.isAbandoned())
            state->warp->run();
    }
}

// A warp that waits at a barrier is put just before it, and arrives again.
void Runner::handOver(WarpState &state, bool hasRun)
{
    Warp &warp = startedWarp(state);
    const Stop &stop = m_code.stops[state.stop];
    const bool isInterrupted = &state == m_interruption.state;
    if (!isInterrupted && stop.kind == Stop::Start)
        return;
    if (!isInterrupted && stop.kind == Stop::Exit)
        return warp.takeOver({});

    const Instruction *next =
        isInterrupted ? m_interruption.instruction : stop.instruction + (stop.kind == Stop::Barrier && !hasRun ? 1 : 0);
    std::vector<Path> paths{{next, &warp.frame(), state.active}};
    const unsigned depth = depthOf(state);
    handOverFrame(state, depth == 0 ? 0 : m_program.calls[recordOf(state, depth).step->call].callee, warp.frame(),
                  paths);
    if (state.scalarLoop != ptx::none)
        handOverScalarLoop(state, paths);
    handOverCalls(state, paths);
    warp.takeOver(paths);
}

void Runner::handOverFrame(WarpState &state, std::uint32_t function, Frame &frame, std::vector<Path> &paths)
{
    for (const ValueInfo &value : m_program.values)
        if (value.bank == Bank::Frame && value.place && value.original == ptx::none && value.function == function)
            expand(value, at(value.home, state), frame.place<void>(*value.place));
    for (const Segment &segment : m_program.segments)
        if (segment.waiters && segment.function == function)
            if (const LaneMask lanes = std::exchange(*reinterpret_cast<LaneMask *>(at(*segment.waiters, state)), 0))
                paths.push_back({segment.start(), &frame, lanes});
}

void Runner::handOverScalarLoop(WarpState &state, std::vector<Path> &paths)
{
    const ScalarLoop &loop = m_program.scalarLoops[std::exchange(state.scalarLoop, ptx::none)];
    Frame &frame = state.warp->frame();
    const auto give = [&](const ValueInfo &value, std::optional<Operand> place, LaneMask lanes) {
        if (!place)
            return;
        std::array<std::uint64_t, warpSize> row{};
        expand(value, at(value.home, state), row.data());
        copyRow(frame.place<void>(*place), row.data(), value.kind, lanes);
    };
    for (const Value number : loop.changed)
        give(m_program.values[number], m_program.values[number].place, state.active);
    for (const auto &[original, before] : loop.snapshots)
        give(m_program.values[before], m_program.values[original].place, state.queued);
    if (state.queued != 0)
        paths.push_back({m_program.segments[loop.head].start(), &frame, state.queued});
}

Warp &Runner::startedWarp(const WarpState &state)
{
    if (const std::uint32_t bit = 1U << state.warp->index(); (m_startedWarps & bit) == 0) {
        m_startedWarps |= bit;
        state.warp->start();
    }
    if (m_records)
        makeFrames(state);
    return *state.warp;
}

bool interpretFromHere(Runner &runner, WarpState &state, LaneMask active, const Call &call)
{
    return runner.interpretFrom(state, active, call.steps, call.step().instruction);
}

} // namespace kernelpad::cpu::native
