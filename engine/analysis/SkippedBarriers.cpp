#include "engine/analysis/SkippedBarriers.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

// __syncthreads() and its like: for the whole block, and the same statement in every thread.
bool holdsWholeBlock(const cpu::Site &site)
{
    const ptx::Statement &statement = *site.statement;
    const auto has = [&](std::string_view modifier) { return std::ranges::contains(statement.modifiers, modifier); };
    const bool isAligned =
        statement.opcode == "bar" || (statement.opcode == "barrier" && (has("aligned") || site.isLibrary));
    return isAligned && !has("warp") && statement.arguments.size() == (has("red") ? 3 : 1);
}

} // namespace

SkippedBarriers::SkippedBarriers(cpu::LaunchView launch, SourceTokens &source)
    : m_launch(launch)
{
    const std::span<const cpu::Site> sites = launch.sites();
    const auto first = std::ranges::find_if(sites, [](const cpu::Site &site) { return site.line != 0; });
    if (first == sites.end() || std::ranges::none_of(sites, holdsWholeBlock))
        return;
    const auto lines = source.returningLines(first->file);
    for (const cpu::Site &site : lines ? sites : sites.first(0)) {
        const bool isReturn = site.file == first->file && lines->contains(site.line);
        const bool isJump = site.statement->opcode == "bra" || site.statement->opcode == "ret";
        m_returns.push_back(site.statement->opcode == "exit" || (isJump && isReturn));
    }
}

void SkippedBarriers::store(const RegionAccess &request)
{
    BlockState &state = m_blocks[request.block];
    state.stored[request.warp] |= request.lanes;
    state.latestStore[request.warp] = &request.site;
}

void SkippedBarriers::run(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    if (!m_returns.empty() && m_returns[event.sites.back().index])
        m_blocks[warp.block().index()].stored[warp.index()] &= ~event.active;
}

void SkippedBarriers::exit(cpu::WarpView warp, LaneMask lanes)
{
    BlockState &state = m_blocks[warp.block().index()];
    if (const LaneMask stored = lanes & state.stored[warp.index()]; stored != 0 && !state.skipper)
        state.skipper = warp.index() * warpSize + firstLane(stored);
}

void SkippedBarriers::reachBarrier(cpu::WarpView warp, const cpu::Site &site)
{
    if (m_returns.empty() || !holdsWholeBlock(site))
        return;
    BlockState &state = m_blocks[warp.block().index()];
    state.barrier = &warp.userSite(site);
    state.waiting[warp.index()] = warp.live();
}

void SkippedBarriers::releaseBarrier(std::uint64_t block, const cpu::Site &site)
{
    BlockState &state = m_blocks[block];
    if (!state.barrier || !holdsWholeBlock(site))
        return;
    for (unsigned warp = 0; state.skipper && warp < warpsPerBlock; ++warp) {
        if (state.waiting[warp] == 0)
            continue;
        const auto [entry, isNew] = m_skipped.try_emplace(state.barrier);
        if (isNew) {
            entry->second.first = {.location = state.barrier->location(),
                                   .thread = m_launch.threadId(block, warp * warpSize + firstLane(state.waiting[warp])),
                                   .otherThread = m_launch.threadId(block, *state.skipper),
                                   .cause =
                                       cause::SkippedBarrier{state.latestStore[*state.skipper / warpSize]->lines()},
                                   .stack = m_launch.callStack(*state.barrier)};
        }
        entry->second.threads.add(block, warp, state.waiting[warp]);
    }
    state = {};
}

} // namespace kernelpad::analysis
