#include "engine/cpu/execute/Block.h"

#include "engine/base/Text.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/Wording.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <utility>

namespace kernelpad::cpu {

Block::Block(Core &core, unsigned slot)
    : m_core(core)
    , m_slot(slot)
    , m_bank(core.grid().code().bankBytes[std::to_underlying(Bank::Block)])
    , m_shared(core.grid().sharedBytes())
{
    for (const Region &region : core.grid().sharedVariables())
        m_sharedExtents.push_back(
            {m_shared.data() + region.sharedOffset, region.size, region.size, &region, region.address});
    m_sharedExtents.emplace_back();

    const auto warpCount =
        static_cast<unsigned>(alignedUp(core.grid().launch().shape.block.volume(), warpSize) / warpSize);
    m_warps.reserve(warpCount);
    for (unsigned warp = 0; warp < warpCount; ++warp)
        m_warps.emplace_back(core, *this, warp);
    if (slot == 0)
        m_warps.front().runPrologue(Bank::Launch);
    for (Warp &warp : m_warps)
        warp.runPrologue(Bank::Warp);
}

void Block::start(std::uint64_t index)
{
    const Grid &grid = m_core.grid();
    m_index = index;
    m_position = positionIn(grid.launch().shape.grid, index);
    m_liveWarps = m_readyWarps = allLanes >> (warpSize - m_warps.size());
    m_passedMarks = 0;
    m_hasExits = false;
    for (const unsigned number : eachLane(std::exchange(m_pendingBarriers, 0)))
        m_barriers[number] = {};
    m_culprits.clear();
    std::fill_n(m_shared.data(), grid.sharedBytes(), std::byte{0});
    m_warps.front().runPrologue(Bank::Block);
    for (Warp &warp : m_warps)
        warp.start();
    for (Observer *observer : grid.observers())
        observer->blockBegan(BlockView(*this));
}

Block::Status Block::run()
{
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
    m_core.grid().fail(
        m_index,
        describeStandstill(FindingKind::Deadlock, "No thread can go on",
                           "A barrier waits for more threads than can reach it. Check its number and its "
                           "count of threads."));
    return Status::Abandoned;
}

void Block::retire(const Warp &warp)
{
    suspend(warp);
    m_liveWarps &= ~(1U << warp.index());
    for (const unsigned number : eachLane(m_pendingBarriers))
        releaseIfComplete(number);
}

std::uint64_t Block::fingerprint() const
{
    std::uint64_t hash = std::hash<std::string_view>()(asText({m_shared.data(), m_core.grid().sharedBytes()}));
    for (const Warp &warp : m_warps)
        hash = hash * 31 + warp.fingerprint();
    return hash;
}

void Block::report(const Warp &warp, const Path &culprits, FindingKind kind, std::string subject,
                   const std::function<void(Finding &)> &word)
{
    const Site &site = warp.userSite(warp.siteOf(*culprits.at), culprits.frame);
    FindingLog::Entry &entry = m_core.findings()[{site.line, site.file, kind, std::move(subject)}];
    LaneMask &counted = m_culprits[&entry][warp.index()];
    entry.threads += std::popcount(culprits.lanes & ~counted);
    counted |= culprits.lanes;

    const std::pair witness(m_index, warp.index() * warpSize + firstLane(culprits.lanes));
    if (witness >= entry.witness)
        return;
    entry.witness = witness;
    entry.finding = {
        .kind = kind, .location = site.location(), .thread = m_core.grid().threadId(m_index, witness.second)};
    word(entry.finding);
}

const Instruction *Block::abandon()
{
    m_isAbandoned = true;
    return nullptr;
}

const Instruction *Block::fail(const Warp &warp, const Instruction &instruction, FindingKind kind,
                               std::string_view what, std::string advice)
{
    const Site &site = warp.userSite(warp.siteOf(instruction), &warp.frame());
    const ThreadId thread = m_core.grid().threadId(m_index, warp.index() * warpSize + firstLane(warp.active));
    m_core.grid().fail(m_index,
                       {.kind = kind,
                        .message = fmt::format("{} {}, on {}", describe(thread), what, lineOf(site)),
                        .advice = std::move(advice),
                        .location = site.location(),
                        .thread = thread});
    return abandon();
}

const Instruction *Block::overflowStack(const Warp &warp, const Instruction &call, const FunctionCode &callee)
{
    return fail(
        warp, call, FindingKind::StackOverflow,
        fmt::format("ran out of stack when it called {}, {} deep with {} of local variables",
                    sourceNameOf(callee.syntax->name), counted(warp.frame().depth + 1, "call"),
                    byteCount(warp.frame().stackBytes + callee.local.size)),
        "Check that the recursion reaches its base case. A GPU thread's stack is far smaller than this, so deep "
        "recursion needs to become a loop.");
}

const Instruction *Block::refuse(const Warp &warp, const Instruction &instruction, std::string_view reason)
{
    const Site &site = warp.siteOf(instruction);
    m_core.grid().fail(refusalOf(site, warp.userSite(site, &warp.frame()), reason));
    return abandon();
}

Finding Block::describeStandstill(FindingKind kind, std::string_view cause, std::string advice) const
{
    const Whereabouts whereabouts = whereaboutsOf(*this);
    return {.kind = kind,
            .message = fmt::format("{}: in block {}, {}", cause, describe(m_position), whereabouts.text),
            .advice = std::move(advice),
            .location = whereabouts.location,
            .thread = m_core.grid().threadId(m_index, whereabouts.thread)};
}

} // namespace kernelpad::cpu
