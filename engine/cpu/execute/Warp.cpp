#include "engine/cpu/execute/Warp.h"

#include "engine/cpu/execute/Core.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::int64_t quantum = 32 * 1024 * sizeof(Instruction);
constexpr std::int64_t costOfCall = 64 * sizeof(Instruction);
constexpr std::int64_t watchedQuantum = 64 * quantum; // a wait may back off by computing
constexpr unsigned stalePollsOfSpin = 4;
// A path that waits on a plain load does not look like a spin, so even a busy one yields now and then.
constexpr unsigned pausesBeforeYielding = 512;
constexpr std::uintptr_t noLimit = ~std::uintptr_t{0};

constexpr std::uint32_t deepestCall = 2000;
constexpr std::uint64_t mostFrameBytes = std::uint64_t{1} << 30; // on one core

bool runsBefore(const Path &first, const Path &second)
{
    return first.frame == second.frame ? first.at < second.at : first.frame->serial > second.frame->serial;
}

bool isInProgress(const FunctionCode &function, const Frame *frame)
{
    while (frame && frame->function != &function)
        frame = frame->caller;
    return frame != nullptr;
}

// The driver adds to the stack what the compiler can foresee, which is all but recursion.
std::uint64_t recursionBytesOf(const FunctionCode &callee, const Frame &caller)
{
    const bool recurses = caller.recursionBytes != 0 || (callee.gpuFrameBytes != 0 && isInProgress(callee, &caller));
    return recurses ? caller.recursionBytes + callee.gpuFrameBytes : 0;
}

LaneMask threadsOfWarp(std::uint64_t threadsInBlock, unsigned warp)
{
    return allLanes >> (warpSize - std::min<std::uint64_t>(threadsInBlock - warp * warpSize, warpSize));
}

} // namespace

Warp::Warp(Core &core, Block &block, unsigned index)
    : m_budget(quantum)
    , m_globalExtents(core.grid().memory().extents())
    , m_sharedExtents(block.sharedExtents())
    , m_observers(core.grid().observers())
    , m_core(core)
    , m_block(block)
    , m_index(index)
    , m_threads(threadsOfWarp(core.grid().launch().shape.block.volume(), index))
    , m_kernelFrame(core.frames().take(*core.grid().code().kernel))
    , m_invariants(core.grid().code().bankBytes[std::to_underlying(Bank::Warp)])
{
    const auto setBank = [&](Bank bank, const std::byte *start) {
        banks[std::to_underlying(bank)] = reinterpret_cast<std::uintptr_t>(start) - std::to_underlying(bank);
    };
    setBank(Bank::Scratch, core.scratchBank());
    setBank(Bank::Launch, core.launchBank());
    setBank(Bank::Block, block.bank());
    setBank(Bank::Warp, m_invariants.data());
    m_kernelFrame.stackBytes = m_kernelFrame.function->local.size;
}

void Warp::runPrologue(Bank bank)
{
    active = allLanes;
    const Instruction *next = m_core.grid().code().prologues[std::to_underlying(bank)].instructions.data();
    while (next)
        next = next->execute(*next, *this);
}

void Warp::start()
{
    active = m_live = m_threads;
    enter(m_kernelFrame);
    m_limit = noLimit;
    m_resumeAt = m_kernelFrame.function->body.instructions.data();
    m_stalePolls = m_pauses = 0;
    if (std::exchange(m_watchedBudget, 0) > 0)
        m_budget = quantum;
    awaitedPhase.reset();
    completeMmaGroups = ++committedMmaGroups;
    m_lastPoll = nullptr;
    if (std::exchange(m_pollCount, 0) != 0) // what the last block saw is no sign of a spin
        m_lastPolls = {};
    for (Observer *observer : m_observers)
        observer->entered(WarpView(*this));
}

void Warp::takeOver(std::span<const Path> paths)
{
    enter(m_kernelFrame);
    m_resumeAt = nullptr;
    m_live = 0;
    for (const Path &path : paths) {
        makeReady(path);
        m_live |= path.lanes;
    }
    if (m_live != m_threads)
        m_block.noteExit(*this);
    if (m_live == 0)
        m_block.retire(*this);
}

const Instruction *Warp::wake()
{
    for (auto waiter = m_waiters.begin(); waiter != m_waiters.end();) {
        const bool yielded = waiter->reason == Wait::Yielded;
        if (yielded)
            makeReady(waiter->path);
        waiter = yielded ? m_waiters.erase(waiter) : waiter + 1;
    }
    return nextPath();
}

void Warp::enter(Frame &frame)
{
    m_frame = &frame;
    banks[std::to_underlying(Bank::Frame)] = reinterpret_cast<std::uintptr_t>(frame.registers());
}

void Warp::switchTo(const Path &path)
{
    active = path.lanes;
    enter(*path.frame);
}

void Warp::makeReady(const Path &path)
{
    auto place = m_ready.end();
    while (place != m_ready.begin() && runsBefore(place[-1], path))
        --place;
    if (place != m_ready.begin() && place[-1].at == path.at && place[-1].frame == path.frame)
        place[-1].lanes |= path.lanes;
    else if (place == m_ready.end())
        m_ready.push_back(path);
    else
        m_ready.insert(place, path);
}

const Instruction *Warp::nextPath()
{
    if (m_ready.empty()) {
        if (std::ranges::contains(m_waiters, Wait::Yielded, &Waiter::reason)) {
            m_status = Status::Spinning;
            return nullptr;
        }
        if (!releaseDeadlockedLanes()) {
            m_block.suspend(*this);
            return nullptr;
        }
    }
    const Path path = m_ready.back();
    m_ready.pop_back();
    switchTo(path);
    const bool hasRival = !m_ready.empty() && m_ready.back().frame == path.frame;
    m_limit = hasRival ? reinterpret_cast<std::uintptr_t>(m_ready.back().at) : noLimit;
    if (m_watchedBudget > 0) [[unlikely]] {
        m_watch.noteBlock(*path.frame->function, path.at, path.lanes);
        m_limit = 0;
    }
    return path.at;
}

const Instruction *Warp::rejoin(const Instruction *next)
{
    makeReady({next, m_frame, active});
    return nextPath();
}

void Warp::split(LaneMask lanes, const Instruction *next)
{
    active &= ~lanes;
    makeReady({next, m_frame, lanes});
    m_limit = 0;
}

const Instruction *Warp::diverge(const Instruction &from, LaneMask taken)
{
    const bool takenIsBehind = from.targets[0] < from.targets[1];
    const LaneMask ahead = takenIsBehind ? active & ~taken : taken;
    const Instruction *later = targetOf(from, from.targets[takenIsBehind ? 1 : 0]);
    active &= ~ahead;
    makeReady({later, m_frame, ahead});
    m_limit = std::min(m_limit, reinterpret_cast<std::uintptr_t>(later));
    return jump(from, from.targets[takenIsBehind ? 0 : 1]);
}

const Instruction *Warp::pause(const Instruction *next)
{
    const bool spins = m_stalePolls >= stalePollsOfSpin;
    if (m_watchedBudget == 0)
        m_watch.noteGap();
    else if ((m_watchedBudget += std::exchange(m_budget, 0)) > 0 && !spins)
        return rejoin(next);
    m_watchedBudget = std::exchange(m_stalePolls, 0) > 0 ? watchedQuantum : 0;
    m_budget = m_watchedBudget > 0 ? 0 : quantum;
    if (spins || (++m_pauses % pausesBeforeYielding == 0 && !m_ready.empty())) {
        m_waiters.push_back({{next, m_frame, active}, Wait::Yielded});
        return nextPath();
    }
    makeReady({next, m_frame, active});
    m_status = Status::Preempted;
    return nullptr;
}

void Warp::polled(const Instruction &instruction, std::uint64_t seen)
{
    if (siteOf(instruction).statement->opcode != "nanosleep")
        m_lastPoll = &instruction;
    seen = seen * 31 + instruction.site;
    if (!std::ranges::contains(m_lastPolls, seen)) {
        m_lastPolls[m_pollCount++ % m_lastPolls.size()] = seen;
        m_watchedBudget = std::min(m_watchedBudget, quantum);
    } else if (++m_stalePolls >= stalePollsOfSpin) {
        m_budget = 0;
    }
}

const Instruction *Warp::call(const Instruction &instruction, const FunctionCode &callee)
{
    const std::uint64_t stackBytes = m_frame->stackBytes + callee.local.size;
    if (m_frame->depth == deepestCall || stackBytes > addresses::largestLocalFrame
        || m_core.frames().bytes() > mostFrameBytes)
        return m_block.fail(*this, instruction,
                            cause::StackOverflow{sourceNameOf(callee.syntax->name), m_frame->depth + 1, stackBytes});

    const std::uint64_t recursionBytes = recursionBytesOf(callee, *m_frame);
    if (const std::uint64_t limit = m_core.grid().launch().limits.stackBytes; recursionBytes > limit)
        return m_block.fail(
            *this, instruction,
            cause::StackOverflow{sourceNameOf(callee.syntax->name), m_frame->depth + 1, recursionBytes, limit});

    const Lanes caller{banks};
    const Frame &frame = pushFrame(instruction, callee);
    const Operand *argument = instruction.allOperands + callee.results.size();
    for (const Row &parameter : callee.parameters)
        copyRow(frame.place<void>(parameter.operand), caller.place(*argument++), parameter.kind, allLanes);

    for (Observer *observer : m_observers)
        observer->entered(WarpView(*this));
    m_limit = m_watchedBudget > 0 ? 0 : noLimit;
    const Instruction *entry = callee.body.instructions.data();
    return (m_budget -= costOfCall) < 0 ? pause(entry) : entry;
}

Frame &Warp::pushFrame(const Instruction &instruction, const FunctionCode &callee)
{
    Frame &frame = m_core.frames().take(callee);
    frame.recursionBytes = recursionBytesOf(callee, *m_frame);
    frame.caller = m_frame;
    frame.call = &instruction;
    frame.depth = m_frame->depth + 1;
    frame.lanes = active;
    frame.serial = ++m_callCount;
    frame.stackBytes = m_frame->stackBytes + callee.local.size;
    enter(frame);
    return frame;
}

void Warp::popFrame()
{
    m_core.frames().giveBack(*m_frame);
    enter(*m_frame->caller);
}

void Warp::leave(Frame &frame)
{
    frame.lanes &= ~active;
    if (frame.lanes == 0)
        m_core.frames().giveBack(frame);
}

const Instruction *Warp::returnToCaller()
{
    for (Observer *observer : m_observers)
        observer->returning(WarpView(*this));
    Frame &frame = *m_frame;
    const Operand *result = frame.call->allOperands;
    for (const Row &row : frame.function->results)
        copyRow(frame.caller->place<void>(*result++), place(row.operand), row.kind, active);
    leave(frame);
    enter(*frame.caller);
    return m_ready.empty() ? frame.call + 1 : rejoin(frame.call + 1);
}

const Instruction *Warp::exit()
{
    for (Observer *observer : m_observers)
        observer->exited(WarpView(*this), active);
    for (Frame *frame = m_frame; frame->caller; frame = frame->caller)
        leave(*frame);
    m_live &= ~active;
    m_block.noteExit(*this);
    if (m_live == 0) {
        m_block.retire(*this);
        return nullptr;
    }
    return m_waiters.empty() ? nextPath() : releaseWaiters();
}

Extent Warp::windowExtentAt(DeviceAddress address) const
{
    const auto narrow = static_cast<std::uint32_t>(address);
    if (address - narrow == addresses::windowOf(Space::Shared))
        return sharedExtentAt(narrow);
    if (address - narrow != addresses::windowOf(Space::Local))
        return m_core.grid().memory().find(address);

    const std::uint32_t depth = narrow >> addresses::localSlotBits;
    const Frame *frame = m_frame;
    if (depth > frame->depth)
        return {};
    while (frame->depth > depth)
        frame = frame->caller;
    const Region &local = frame->function->local;
    const DeviceAddress start = addresses::toGeneric(Space::Local, addresses::startOfLocal(depth));
    return {frame->local(), local.size, local.size, &local, start, frame->function->localStride};
}

void Warp::reach(DeviceAddress address, std::uint64_t bytes, bool isWrite) const
{
    if (const auto &reaching = m_core.grid().reaching())
        reaching(address, bytes, isWrite);
}

const Site &Warp::siteOf(const Instruction &instruction) const
{
    return m_core.grid().code().sites[instruction.site];
}

const Site &Warp::userSite(const Site &site, const Frame *frame) const
{
    const Site *found = &site;
    while (found && found->line == 0)
        found = callOf(m_core.grid().code(), *found, frame);
    return found ? *found : site;
}

Finding Warp::findingAt(const Site &site, const Frame *frame, unsigned lane, FindingCause cause) const
{
    const Site &user = userSite(site, frame);
    return {.kind = kindOf(cause),
            .location = user.location(),
            .thread = m_core.grid().threadId(m_block.index(), m_index * warpSize + lane),
            .cause = std::move(cause),
            .stack = m_core.grid().callStack(site, frame),
            .ptxLine = user.statement->ptxLine};
}

std::vector<Warp::Position> Warp::positions() const
{
    std::vector<Position> all;
    const bool isAtBarrier = m_block.isAtBarrier(*this);
    const auto addRunnable = [&](Path path) {
        path.at -= isAtBarrier ? 1 : 0;
        all.push_back({path, isAtBarrier ? Activity::AtBarrier : Activity::Running});
    };
    if (m_resumeAt)
        addRunnable({m_resumeAt, m_frame, active});
    std::ranges::for_each(m_ready, addRunnable);
    for (const Waiter &waiter : m_waiters) {
        all.push_back({waiter.path,
                       waiter.reason == Wait::Yielded       ? Activity::Spinning
                           : waiter.reason == Wait::Barrier ? Activity::AtBarrier
                                                            : Activity::WaitingForLanes});
    }
    return all;
}

std::uint64_t Warp::fingerprint()
{
    std::uint64_t hash = m_watch.endPeriod();
    for (const auto &[path, activity] : positions()) {
        hash = hash * 31 + reinterpret_cast<std::uintptr_t>(path.at) + path.lanes;
        for (const Frame *frame = path.frame; frame; frame = frame->caller)
            hash = hash * 31 + m_watch.hashOf(*frame);
    }
    return hash;
}

} // namespace kernelpad::cpu
