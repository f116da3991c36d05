#include "engine/analysis/races/RaceDetector.h"

#include <bit>

namespace kernelpad::analysis {
namespace {

Role roleOf(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    const bool isWeak = event.ordering == cpu::Ordering::Weak;
    if (event.isAsync && event.kind != cpu::AccessKind::Load)
        return event.kind == cpu::AccessKind::Store ? Role::PendingCopy : Role::Atomic;
    if (event.isAsync && request.isShared() && asyncKindOf(event) != Async::BulkLoad)
        return Role::PendingRead;
    if (event.kind == cpu::AccessKind::Load)
        return isWeak ? Role::Read : Role::StrongRead;
    if (event.ordering == cpu::Ordering::Volatile)
        return Role::VolatileWrite;
    return isWeak ? Role::Write : Role::Atomic;
}

} // namespace

RaceDetector::RaceDetector(cpu::LaunchView launch, const ArrayNames &names, WatchedArrays &watched)
    : m_launch(launch)
    , m_watched(watched)
    , m_isRerun(!watched.empty())
    , m_traits(launch)
    , m_grid(launch.launch().shape, launch.cluster())
    , m_format(m_grid.format())
    , m_log(launch, m_format, names)
    , m_history(m_grid, m_log.routeTraits(), {m_traits.hasNarrowScopes, m_traits.usesAsyncProxy})
{
}

void RaceDetector::beginBlock(std::uint64_t block)
{
    BlockState &state = m_blocks.begin(block);
    state.order.begin(block, m_grid);
    state.pending = {};
    state.arrivals = {};
    state.mbarrierInits.clear();
    state.tiles.clear();
    state.cached.clear();
    state.hasReductions = false;
    state.fencedAt = 0;
    state.waitedAt = {};
    state.polls = {};
    state.newsAt = {};
    for (RegionAccesses &accesses : state.shared)
        accesses.resetAtBarrier({});
    for (const cpu::Region &variable : m_launch.sharedVariables().subspan(state.shared.size()))
        state.shared.emplace_back(Shadow(variable.size, true, true));
    m_log.endPhase();
}

void RaceDetector::endBlock(std::uint64_t block)
{
    BlockState &state = m_blocks[block];
    m_log.endPhase();
    state.fromPeers.check(m_launch, m_format, state.order, m_mistimed);
    m_inheritedLines.inherit(state.cached, state.fencedAt, m_format);
    for (RegionAccesses &accesses : state.shared)
        m_history.memory().release(accesses.shadow);
    m_blocks.end(block);
    m_grid.endBlock(block);
    m_history.memory().endBlock();
}

void RaceDetector::reachBarrier(cpu::WarpView warp, const cpu::Site &site, unsigned barrier, bool waits)
{
    const std::uint64_t block = warp.block().index();
    BlockState &state = m_blocks[block];
    if (m_traits.hasPartialBarriers && barrier < cpu::firstWarpgroupBarrier
        && state.arrivals.arrive(state.order, barrier, warp.index(), waits,
                                 m_format.pack(Role::Read, 0, block, warp.index() * warpSize, state.order.now()))
        && !std::ranges::contains(m_mistimed, warp.userSite(site).location(), &Finding::location))
        m_mistimed.push_back(withText(warp.findingAt(site, firstLane(warp.live()), cause::InvalidBarrier{barrier})));
    state.order.reachBarrier(warp.index(), barrier, waits);
}

void RaceDetector::releaseBarrier(std::uint64_t block, const cpu::Site &site, unsigned barrier)
{
    BlockState &state = m_blocks[block];
    state.arrivals.release(barrier);
    const ptx::Argument *count = threadCountOf(*site.statement);
    const bool isForAll = barrier < cpu::firstWarpgroupBarrier && (!count || count->bits >= m_grid.threadsPerBlock());
    if (!state.order.releaseBarrier(barrier, isForAll))
        return;
    for (std::uint64_t region = 0; !m_grid.hasClusters() && region < state.shared.size(); ++region)
        state.shared[region].resetAtBarrier(state.pending.sharedWrites(region));
    m_log.passBarrier(site);
}

// A second run forgets nothing, so that no third is needed.
RegionAccesses &RaceDetector::accessesOf(const RegionAccess &request, BlockState &block)
{
    const cpu::Region &region = request.region;
    if (request.isShared())
        return (region.peer ? m_blocks[request.owner()] : block).shared[region.id];
    if (const auto found = m_globals.find(region.id); found != m_globals.end()) [[likely]]
        return found->second;
    RegionAccesses accesses{.shadow = Shadow(region.size, false, m_isRerun || region.isDynamic),
                            .savesReads = !region.isDynamic && !m_watched.contains(region.label.name)};
    return m_globals.emplace(region.id, std::move(accesses)).first->second;
}

void RaceDetector::forget(const cpu::Region &region)
{
    if (const auto found = m_globals.find(region.id); found != m_globals.end()) {
        m_history.memory().release(found->second.shadow);
        m_globals.erase(found);
    }
}

void RaceDetector::access(const RegionAccess &request)
{
    BlockState &block = m_blocks[request.block];
    const Role role = roleOf(request);
    const std::uint32_t route = m_log.enter(request, block.order.now());
    if (synchronises(role) || role == Role::VolatileWrite)
        accessStrongly(request, block, role, route);
    else if (m_traits.isLibrary)
        recordInLibrary(request, block, role, route);
    else
        record(request, block, role, request.lanes, route);
}

void RaceDetector::recordInLibrary(const RegionAccess &request, BlockState &block, Role role, std::uint32_t route)
{
    if (request.event.isAsync && asyncKindOf(request.event) == Async::BulkLoad && block.tiles.noteCopy(request))
        return;
    if (role == Role::Read && request.isShared())
        block.tiles.visitSource(request,
                                [&](const RegionAccess &source) { record(source, block, role, source.lanes, route); });
    const bool needsChange = role == Role::Write && m_traits.compactsInPlace && !request.isShared();
    if (const LaneMask lanes = needsChange ? changingLanes(request) : request.lanes)
        record(request, block, role, lanes, route);
}

void RaceDetector::record(const RegionAccess &request, BlockState &block, Role role, LaneMask lanes,
                          std::uint32_t route)
{
    const cpu::MemoryEvent &event = request.event;
    RegionAccesses &accesses = accessesOf(request, block);
    // The source of a copy is being read until the wait, which matters only in an array that the launch also writes.
    // A copy for a cluster may complete in other blocks alone.
    if (event.isAsync && role == Role::Read && !request.isShared()
        && (!m_grid.hasClusters() || asyncKindOf(event) == Async::Copy)) {
        if (accesses.savesReads && !accesses.written.overlaps(request.span))
            accesses.dropReads();
        else
            role = Role::PendingRead;
    }
    // A bulk reduction goes with other atomics, and until its wait it is ordered before nothing else.
    const bool reduces = role == Role::Atomic && !request.isShared() && event.site.statement->opcode == "cp";
    const Record laneZero = m_format.pack(role, route, request.block, request.thread(0),
                                          reduces ? m_format.pendingTime() : block.order.now());
    if (request.region.peer && (role == Role::Read || role == Role::Write))
        m_blocks[request.owner()].fromPeers.note(request, laneZero);
    if (event.isAsync && m_log.origin(laneZero).async > Async::Copy)
        checkProxyFence(request, block.order, accesses, laneZero);
    if (m_traits.mayPassFlags && role == Role::Read)
        checkStaleLoad(request, block, accesses, laneZero);
    block.hasReductions |= reduces;
    if (block.hasReductions && !request.isShared() && !synchronises(role))
        checkOwnReductions(request, block, laneZero);
    if (isPending(role) || reduces)
        addPending(request, lanes, laneZero);

    // Only a block's own barriers tell that nothing in a region can race any more.
    const WarpRequest entered{.laneZero = laneZero,
                              .lanes = lanes,
                              .following = event.targets.following,
                              .repeating = event.targets.repeating,
                              .widthBits = static_cast<unsigned>(std::countr_zero(event.width)),
                              .span = request.span,
                              .offsets = event.targets.offsets.data(),
                              .values = event.values,
                              .previous = event.previous,
                              .deadBefore = request.isShared() && !m_grid.hasClusters() ? block.order.floor() : 0};
    const bool wasWatched = accesses.needsWatching;
    for (const Conflict &conflict : m_history.record(accesses, entered, block.order))
        log(request, block, conflict);
    if (accesses.needsWatching != wasWatched)
        m_watched.insert(request.region.label.name);
}

void RaceDetector::log(const RegionAccess &request, const BlockState &block, const Conflict &conflict)
{
    if (conflict.kind == Conflict::Kind::FirstGuess)
        m_log.noteFirstGuess(request.region, conflict.earlier);
    else if (conflict.kind == Conflict::Kind::UnorderedWrites)
        m_log.noteUnorderedWrites(request.region, conflict.earlier, conflict.current);
    else if (Diagnosis *diagnosis = m_log.add(request.region, request.event.width, conflict))
        *diagnosis = diagnose(request, block, conflict);
}

std::vector<Finding> RaceDetector::findings() const
{
    return m_log.findings(m_traits.hasPartialBarriers);
}

} // namespace kernelpad::analysis
