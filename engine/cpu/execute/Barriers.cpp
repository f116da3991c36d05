// A block's barriers, and the threads that skip them.

#include "engine/cpu/execute/Core.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelpad::cpu {
namespace {

bool isSamePlace(const Path &one, const Path &other)
{
    const Frame *first = one.frame;
    const Frame *second = other.frame;
    while (first->call && first->call == second->call) {
        first = first->caller;
        second = second->caller;
    }
    return one.at == other.at && first->call == second->call;
}

} // namespace

void Block::arrive(Warp &warp, std::span<const Path> paths, std::uint32_t number, std::uint32_t threads)
{
    const Instruction &instruction = *paths.front().at;
    if (number >= firstWarpgroupBarrier || threads % warpSize != 0) [[unlikely]] {
        if ((instruction.mode & BarrierIsImplied) == 0) {
            fail(warp, instruction, cause::InvalidBarrier{number, threads});
            return;
        }
        if (number == clusterBarrier)
            return waitInCluster(warp);
    }
    Barrier &barrier = m_barriers[number];
    const std::uint32_t bit = 1U << warp.index();
    if (barrier.warps == 0) {
        barrier.first = {paths.front(), &warp};
        barrier.threads = threads;
        m_pendingBarriers |= 1U << number;
    }
    if ((instruction.mode & BarrierIsAligned) != 0 && barrier.threads == 0)
        for (const Path &path : paths)
            if (!barrier.elsewhere.warp && !isSamePlace(path, barrier.first.path))
                barrier.elsewhere = {path, &warp};
    barrier.repeats += (barrier.warps & bit) != 0 ? 1 : 0;
    barrier.warps |= bit;
    barrier.hasVotes |= (instruction.mode & BarrierVotes) != 0;
    const bool waits = (instruction.mode & BarrierWaits) != 0;
    if (waits) {
        barrier.waitingWarps |= bit;
        m_readyWarps &= ~bit;
    }
    for (Observer *observer : warp.observers())
        observer->barrierReached(WarpView(warp), warp.siteOf(instruction), number, waits);
    if (barrier.threads != 0 || (m_liveWarps & ~barrier.warps) == 0)
        releaseIfComplete(number);
}

bool Block::isAtBarrier(const Warp &warp) const
{
    return hasLane(m_clusterWaiters, warp.index()) || std::ranges::any_of(m_barriers, [&](const Barrier &each) {
               return hasLane(each.waitingWarps, warp.index());
           });
}

void Block::releaseIfComplete(std::uint32_t number)
{
    Barrier &barrier = m_barriers[number];
    // Threads that have exited count as arrived only where the barrier is for the whole block.
    const bool isForAll = barrier.threads == 0 || barrier.threads == m_warps.size() * warpSize;
    const bool hasItsCount =
        barrier.threads != 0 && (std::popcount(barrier.warps) + barrier.repeats) * warpSize >= barrier.threads;
    if (!hasItsCount && (!isForAll || (m_liveWarps & ~barrier.warps) != 0))
        return;
    if (barrier.elsewhere.warp || (m_hasExits && m_passedMarks != 0 && barrier.threads == 0)) [[unlikely]]
        checkDivergence(barrier);
    if (barrier.hasVotes)
        countVotes(barrier);
    const Warp &first = *barrier.first.warp;
    for (Observer *observer : first.observers())
        observer->barrierReleased(BlockView(*this), first.siteOf(*barrier.first.path.at), number, barrier.warps);
    noteRelease();
    m_readyWarps |= barrier.waitingWarps;
    m_pendingBarriers &= ~(1U << number);
    barrier = {};
}

void Block::countVotes(const Barrier &barrier)
{
    std::uint32_t votesFor = 0;
    std::uint32_t voters = 0;
    for (const unsigned warp : eachLane(barrier.warps)) {
        votesFor += std::popcount(std::exchange(m_warps[warp].barrierVotes, 0));
        voters += std::popcount(m_warps[warp].live());
    }
    for (const unsigned warp : eachLane(barrier.warps)) {
        m_warps[warp].votesFor = votesFor;
        m_warps[warp].voters = voters;
    }
}

void Block::noteMark(const Warp &warp, const Instruction &mark, std::uint64_t barriers)
{
    const Mark passed{&warp.userSite(warp.siteOf(mark), &warp.frame()),
                      warp.index() * warpSize + firstLane(warp.active)};
    for (std::uint64_t fresh = barriers & ~m_passedMarks; fresh != 0; fresh &= fresh - 1)
        m_marks[std::countr_zero(fresh)] = passed;
    m_passedMarks |= barriers;
}

// The marks that a thread has passed, and that lie after the barrier where `path` waits.
std::uint64_t Block::marksAfter(const Path &path) const
{
    const auto &bits = m_core.grid().code().barrierBits;
    std::uint64_t marks = 0;
    const Instruction *at = path.at;
    for (const Frame *frame = path.frame; frame; at = frame->call, frame = frame->caller) {
        if (const auto found = bits.find(at->site); found != bits.end())
            marks |= found->second;
    }
    return marks & m_passedMarks;
}

void Block::checkDivergence(const Barrier &barrier)
{
    for (const Arrival &arrival : {barrier.first, barrier.elsewhere}) {
        if (const std::uint64_t marks = arrival.warp ? marksAfter(arrival.path) : 0) {
            const Mark &mark = m_marks[std::countr_zero(marks)];
            return reportSkipped(arrival, mark.thread, {mark.userSite->lines()});
        }
    }
    if (!barrier.elsewhere.warp)
        return;
    const auto siteOf = [](const Arrival &arrival) -> const Site & {
        return arrival.warp->userSite(arrival.warp->siteOf(*arrival.path.at), arrival.path.frame);
    };
    const bool isFirstEarlier = siteOf(barrier.first).line <= siteOf(barrier.elsewhere).line;
    const Arrival &later = isFirstEarlier ? barrier.elsewhere : barrier.first;
    reportSkipped(isFirstEarlier ? barrier.first : barrier.elsewhere,
                  later.warp->index() * warpSize + firstLane(later.path.lanes), {siteOf(later).lines(), true});
}

void Block::reportSkipped(const Arrival &waiting, std::uint32_t skipper, cause::SkippedBarrier cause)
{
    for (const Warp &warp : m_warps)
        for (const auto &[path, activity] : warp.positions())
            if (activity == Warp::Activity::AtBarrier && isSamePlace(path, waiting.path))
                if (Finding *finding = report(warp, path, cause))
                    finding->otherThread = m_core.grid().threadId(m_index, skipper);
}

} // namespace kernelpad::cpu
