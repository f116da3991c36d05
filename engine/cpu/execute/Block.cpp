#include "engine/cpu/execute/Block.h"

#include "engine/base/Assert.h"
#include "engine/base/Text.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/SharedMargin.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace kernelpad::cpu {

Block::Block(Core &core, unsigned slot)
    : m_core(core)
    , m_slot(slot)
    , m_position{0, 0, 0}
    , m_bank(core.grid().code().bankBytes[std::to_underlying(Bank::Block)])
    , m_shared(core.grid().sharedBytes() + 2 * sharedMarginBytes)
{
    for (const Region &region : core.grid().sharedVariables())
        m_sharedExtents.push_back({m_shared.data() + sharedMarginBytes + region.sharedOffset, region.size, region.size,
                                   &region, region.address});
    for (const Region &region : core.grid().peerVariables())
        m_sharedExtents.push_back({.region = &region, .start = region.address});
    m_sharedExtents.emplace_back();

    const auto warpCount =
        static_cast<unsigned>(alignedUp(core.grid().launch().shape.block.volume(), warpSize) / warpSize);
    KP_ASSERT(warpCount >= 1 && warpCount <= warpSize); // a mask has one bit for each
    m_warps.reserve(warpCount);
    for (unsigned warp = 0; warp < warpCount; ++warp)
        m_warps.emplace_back(core, *this, warp);
    if (slot == 0)
        m_warps.front().runPrologue(Bank::Launch);
    for (Warp &warp : m_warps)
        warp.runPrologue(Bank::Warp);
    if (const auto &native = core.grid().code().native; native && slot == 0 && !core.grid().isClustered())
        m_native = native->attach(*this);
}

void Block::start(std::uint64_t index)
{
    const Grid &grid = m_core.grid();
    if (std::exchange(m_index, index) + 1 == index && m_position.x + 1 < grid.launch().shape.grid.x)
        ++m_position.x;
    else
        m_position = positionIn(grid.launch().shape.grid, index);
    // Generated code that finishes a block retires no warp, and clears what it has written.
    if (m_liveWarps == 0)
        std::fill_n(m_shared.data() + sharedMarginBytes, grid.sharedBytes(), std::byte{0});
    m_liveWarps = m_readyWarps = allLanes >> (warpSize - m_warps.size());
    m_passedMarks = 0;
    m_releasedBarriers = 0;
    m_progressRounds = 0;
    m_hasExits = false;
    for (const unsigned number : eachLane(std::exchange(m_pendingBarriers, 0)))
        m_barriers[number] = {};
    if (!m_countedLanes.empty()) {
        m_countedLanes.clear();
        m_badAccesses = 0;
    }
    // Generated code keeps the core until the block ends or spins, so no other block may be waiting for its turn.
    m_startsNatively = m_native && m_core.runningBlocks() == 1;
    if (m_startsNatively)
        return;
    m_warps.front().runPrologue(Bank::Block);
    for (Warp &warp : m_warps)
        warp.start();
    for (Observer *observer : grid.observers())
        observer->blockBegan(BlockView(*this));
}

void Block::moveOn(std::uint32_t blocks)
{
    m_index += blocks;
    m_position.x += blocks;
    m_core.noteFinishedAhead(blocks);
}

Block::Status Block::run()
{
    if (std::exchange(m_startsNatively, false) && m_native->run())
        return Status::Finished;
    if (m_isAbandoned)
        return Status::Abandoned;
    while (m_readyWarps != 0) {
        bool isBusy = false;
        bool spins = false;
        for (const unsigned warp : eachLane(m_readyWarps)) {
            const Warp::Status status = m_warps[warp].run();
            if (m_isAbandoned) [[unlikely]]
                return Status::Abandoned;
            if (status == Warp::Status::Blocked) [[likely]]
                continue;
            (status == Warp::Status::Spinning ? spins : isBusy) = true;
            if (!m_core.grid().mayRun(m_index))
                return Status::Busy;
        }
        if (isBusy || spins)
            return isBusy ? Status::Busy : Status::Spinning;
    }
    if (m_liveWarps == 0)
        return Status::Finished;
    if (waitsForRunningPeer())
        return Status::Spinning;
    failUnfinished(cause::Deadlock{});
    return Status::Abandoned;
}

void Block::retire(const Warp &warp)
{
    suspend(warp);
    m_liveWarps &= ~(1U << warp.index());
    for (const unsigned number : eachLane(m_pendingBarriers))
        releaseIfComplete(number);
}

std::uint64_t Block::fingerprint(bool withRegisters)
{
    std::uint64_t hash =
        std::hash<std::string_view>()(asText({m_shared.data() + sharedMarginBytes, m_core.grid().sharedBytes()}));
    for (Warp &warp : m_warps)
        hash = hash * 31 + (withRegisters ? warp.fingerprint() : warp.live());
    return hash;
}

Finding *Block::report(const Warp &warp, const Path &path, FindingCause cause, std::string subject)
{
    KP_ASSERT(path.lanes != 0);
    if (m_badAccesses == mostBadAccesses)
        return nullptr;
    const Site &site = warp.userSite(warp.siteOf(*path.at), path.frame);
    // A GPU has long ended the kernel, and a loop that looks for something beyond its array may never end.
    if (kindOf(cause) == FindingKind::OutOfBounds && ++m_badAccesses == mostBadAccesses)
        m_core.grid().fail(m_index, std::nullopt);
    FindingLog::Entry &entry = m_core.findings()[{site.line, site.file, kindOf(cause), std::move(subject)}];
    LaneMask &counted = m_countedLanes[&entry][warp.index()];
    if (const LaneMask fresh = path.lanes & ~counted)
        entry.count(m_index, static_cast<unsigned>(std::popcount(fresh)));
    counted |= path.lanes;

    const std::pair firstThread(m_index, warp.index() * warpSize + firstLane(path.lanes));
    if (firstThread >= entry.firstThread)
        return nullptr;
    entry.firstThread = firstThread;
    entry.finding = warp.findingAt(warp.siteOf(*path.at), path.frame, firstLane(path.lanes), std::move(cause));
    return &entry.finding;
}

const Instruction *Block::abandon()
{
    m_isAbandoned = true;
    return nullptr;
}

const Instruction *Block::fail(const Warp &warp, const Instruction &instruction, FindingCause cause)
{
    if (m_core.probes())
        return abandon();
    m_core.grid().fail(
        m_index, warp.findingAt(warp.siteOf(instruction), &warp.frame(), firstLane(warp.active), std::move(cause)));
    return abandon();
}

const Instruction *Block::refuse(const Warp &warp, const Instruction &instruction, std::string_view reason)
{
    const Site &site = warp.siteOf(instruction);
    m_core.grid().fail(refusalOf(site, warp.userSite(site, &warp.frame()), reason));
    return abandon();
}

void Block::failUnfinished(FindingCause cause) const
{
    std::map<std::pair<Warp::Activity, int>, std::map<std::uint32_t, Path>> threadsByLine;
    for (const Warp &warp : m_warps) {
        for (const auto &[path, activity] : warp.positions()) {
            auto &threads = threadsByLine[{activity, warp.userSite(warp.siteOf(*path.at), path.frame).line}];
            for (const unsigned lane : eachLane(path.lanes))
                threads[warp.index() * warpSize + lane] = path;
        }
    }

    auto *timeout = std::get_if<cause::Timeout>(&cause);
    auto *crowded = std::get_if<cause::BlocksNotResident>(&cause);
    auto &groups = timeout ? timeout->groups : crowded ? crowded->groups : std::get<cause::Deadlock>(cause).groups;
    if (auto *deadlock = std::get_if<cause::Deadlock>(&cause))
        for (const Warp &warp : m_warps)
            if (warp.live() != 0 && warp.awaitedPhase && (!deadlock->phase || warp.awaitedPhase->bytes != 0))
                deadlock->phase = warp.awaitedPhase;
    const Warp &any = m_warps.front();
    for (const auto &[key, threads] : threadsByLine) {
        const Path &path = threads.begin()->second;
        const auto numbers = std::views::keys(threads);
        groups.push_back(
            {key.first, any.userSite(any.siteOf(*path.at), path.frame).lines(), {numbers.begin(), numbers.end()}});
    }
    if (groups.empty())
        return m_core.grid().fail(m_index, Finding{.kind = kindOf(cause), .cause = std::move(cause)});
    // The first group holds up the others.
    const auto &[thread, path] = *threadsByLine.begin()->second.begin();
    m_core.grid().fail(
        m_index,
        m_warps[thread / warpSize].findingAt(any.siteOf(*path.at), path.frame, thread % warpSize, std::move(cause)));
}

} // namespace kernelpad::cpu
