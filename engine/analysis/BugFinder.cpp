#include "engine/analysis/BugFinder.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

// Which lane moves which element of a matrix is the hardware's affair, so the warp acts as one.
bool movesMatrix(const cpu::Site &site)
{
    const std::string_view opcode = site.statement->opcode;
    return opcode == "wmma" || opcode == "ldmatrix" || opcode == "stmatrix";
}

bool isSameLine(const SourceLocation &a, const SourceLocation &b)
{
    return a.line == b.line && a.file == b.file;
}

// A read that races with its write finds nothing there when it happens to run first. The race is the mistake.
bool explains(const Finding &race, const Finding &read)
{
    const bool isAtomicFirst = std::get<cause::Race>(race.cause).role == cause::Role::Atomic;
    return race.element->array == read.element->array && !isSameLine(race.location, race.otherLocation)
        && (isSameLine(race.otherLocation, read.location)
            || (isAtomicFirst && isSameLine(race.location, read.location)));
}

} // namespace

BugFinder::SourceChecks::SourceChecks(cpu::LaunchView launch, const BugFinder &finder)
    : pointers(launch)
    , localPointers(launch, pointers, finder.m_debugInfo)
    , locals(localPointers)
    , rows(launch, {finder.m_tokens, finder.m_debugInfo, finder.m_names, pointers}, finder.m_names, pointers,
           localPointers)
    , restricted(launch, finder.m_tokens, finder.m_debugInfo, finder.m_names, pointers)
    , values(launch, finder.m_tokens, finder.m_debugInfo, finder.m_names)
    , barriers(launch, finder.m_tokens)
{
}

BugFinder::BugFinder(const debug::DebugInfo &debugInfo, const ArrayNames &names, SourceTokens &tokens,
                     WatchedArrays &watched)
    : m_debugInfo(debugInfo)
    , m_names(names)
    , m_tokens(tokens)
    , m_watched(watched)
    , m_initialisation(names, tokens.capture().memory)
{
}

void BugFinder::stop()
{
    m_isStopped = true;
    if (m_launch)
        m_launch->stop();
}

cpu::Interests BugFinder::interests() const
{
    return {.sequences = isDebugBuild(), .childLaunches = true, .operands = isDebugBuild()};
}

void BugFinder::freed(const cpu::Region &region)
{
    m_initialisation.forget(region);
    if (m_races)
        m_races->forget(region);
    if (m_children)
        m_children->forget(region);
}

void BugFinder::launchBegan(cpu::LaunchView launch)
{
    m_launch.emplace(launch);
    m_races.emplace(launch, m_names, m_watched);
    m_readOnlyLoads.emplace(launch, m_names);
    if (isDebugBuild())
        m_source.emplace(launch, *this);
    if (!m_children && ChildRaces::isNeededBy(launch))
        m_children.emplace(launch, m_names);
    if (m_isStopped)
        launch.stop();
}

void BugFinder::launchEnded(cpu::LaunchView, LaunchOutcome &outcome)
{
    std::vector<Finding> &findings = outcome.findings;
    const auto add = [&](const std::vector<Finding> &more) {
        findings.insert(findings.end(), more.begin(), more.end());
    };
    for (Finding &overrun : m_source ? m_source->locals.findings() : std::vector<Finding>()) {
        std::erase_if(findings, [&](const Finding &nameless) {
            return nameless.kind == FindingKind::OutOfBounds && !nameless.element
                && isSameLine(nameless.location, overrun.location);
        });
        findings.push_back(std::move(overrun));
    }
    if (m_source) {
        std::ranges::copy_if(m_source->rows.findings(), std::back_inserter(findings), [&](const Finding &row) {
            return std::ranges::none_of(findings, [&](const Finding &other) {
                return other.kind == row.kind && isSameLine(other.location, row.location);
            });
        });
        if (!std::ranges::contains(findings, FindingKind::BarrierDivergence, &Finding::kind))
            add(m_source->barriers.findings());
    }
    // After a wrong mask, a shuffle's missing lanes are the same mistake.
    const bool hasWrongMask = std::ranges::contains(findings, FindingKind::InvalidWarpMask, &Finding::kind);

    for (const Finding &late : m_races->mistimed())
        if (std::ranges::none_of(findings, [&](const Finding &other) {
                return other.kind == late.kind && isSameLine(other.location, late.location);
            }))
            findings.push_back(late);
    const std::vector<Finding> races = m_races->findings();
    add(races);
    for (Finding &read : m_initialisation.takeFindings()) {
        if (std::ranges::none_of(races, [&](const Finding &race) { return explains(race, read); }))
            findings.push_back(std::move(read));
    }
    add(m_readOnlyLoads->findings());
    if (m_children)
        add(m_children->endGrid());
    if (m_source) {
        add(m_source->restricted.findings());
        std::ranges::copy_if(m_source->values.findings(), std::back_inserter(findings), [&](const Finding &use) {
            return !hasWrongMask
                || std::get<cause::UndefinedValue>(use.cause).origin != cause::UndefinedValue::Origin::AbsentLane;
        });
    }
    m_source.reset();
    m_races.reset();
    m_launch.reset();
}

void BugFinder::blockBegan(cpu::BlockView block)
{
    m_races->beginBlock(block.index());
    m_initialisation.beginBlock(*m_launch, block.index());
    if (m_source) {
        m_source->values.beginBlock(block.index());
        m_source->barriers.beginBlock(block.index());
    }
}

void BugFinder::blockEnded(cpu::BlockView block)
{
    m_races->endBlock(block.index());
    m_initialisation.endBlock(block.index());
    if (m_source) {
        m_source->values.endBlock(block.index());
        m_source->barriers.endBlock(block.index());
    }
}

void BugFinder::entered(cpu::WarpView warp)
{
    if (m_source) {
        m_source->values.enter(warp);
        m_source->rows.kept().enter(warp);
        m_source->restricted.enter(warp);
    }
}

void BugFinder::returning(cpu::WarpView warp)
{
    if (m_source) {
        m_source->values.leave(warp);
        m_source->rows.kept().leave(warp);
        m_source->localPointers.leave(warp);
    }
}

void BugFinder::executingSequence(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    if (m_source) {
        m_source->values.run(warp, event);
        m_source->rows.kept().run(warp, event);
        m_source->restricted.run(warp, event);
        m_source->barriers.run(warp, event);
    }
}

void BugFinder::shuffled(cpu::WarpView warp, const cpu::ShuffleEvent &event)
{
    if (m_source)
        m_source->values.shuffle(warp, event);
}

void BugFinder::dividedByZero(cpu::WarpView warp, const cpu::Site &site, LaneMask lanes)
{
    if (m_source)
        m_source->values.divideByZero(warp, site, lanes);
}

void BugFinder::accessed(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    if (m_source) {
        m_source->values.beginAccess(warp, event);
        const cpu::Region *first = event.targets.regions.empty() ? nullptr : event.targets.regions.front().region;
        if (first && first->space == cpu::Space::Local)
            m_source->locals.access(warp, event);
    }
    const bool isCollective = movesMatrix(event.site);
    if (isCollective)
        orderOf(warp).synchroniseLanes(warp.index(), cpu::allLanes);
    forEachRegionAccess(warp, event, [this](const RegionAccess &request) { check(request); });
    if (isCollective)
        orderOf(warp).synchroniseLanes(warp.index(), cpu::allLanes);
}

void BugFinder::check(const RegionAccess &request)
{
    const bool isGlobal = request.region.space == cpu::Space::Global;
    const UnwrittenRead *unwritten = nullptr;
    if (isGlobal || request.isShared()) {
        unwritten = m_initialisation.access(request);
        m_races->access(request);
    }
    if (isGlobal)
        m_readOnlyLoads->access(request);
    if (m_children)
        m_children->access(request);
    if (!m_source) {
        if (unwritten && !unwritten->mayBePadding)
            *unwritten->isUsed = true;
        return;
    }
    m_source->values.access(request, unwritten);
    m_source->rows.access(request);
    m_source->restricted.access(request);
    if ((isGlobal || request.isShared()) && request.event.kind != cpu::AccessKind::Load)
        m_source->barriers.store(request);
}

void BugFinder::exited(cpu::WarpView warp, LaneMask lanes)
{
    orderOf(warp).exit(warp.index(), lanes);
    if (m_source)
        m_source->barriers.exit(warp, lanes);
}

void BugFinder::barrierReached(cpu::WarpView warp, const cpu::Site &site, unsigned barrier, bool waits)
{
    m_races->reachBarrier(warp, site, barrier, waits);
    if (m_source)
        m_source->barriers.reachBarrier(warp, site);
}

void BugFinder::barrierReleased(cpu::BlockView block, const cpu::Site &site, unsigned barrier, std::uint32_t)
{
    m_races->releaseBarrier(block.index(), site, barrier);
    if (m_children)
        m_children->noteBarrier(block.index());
    if (m_source)
        m_source->barriers.releaseBarrier(block.index(), site);
}

void BugFinder::warpSynchronised(cpu::WarpView warp, const cpu::Site &, LaneMask lanes, bool ordersMemory)
{
    if (m_children)
        m_children->noteWarpSynchronised(warp);
    if (ordersMemory)
        orderOf(warp).synchroniseLanes(warp.index(), lanes);
    else
        orderOf(warp).joinCollective(warp.index(), lanes);
}

void BugFinder::clusterBarrierReached(cpu::WarpView warp, bool releases)
{
    orderOf(warp).reachClusterBarrier(warp.index(), warp.active(), releases);
}

void BugFinder::clusterBarrierCompleted(cpu::BlockView block)
{
    m_races->orderOf(block.index()).completeClusterBarrier();
    if (m_children)
        m_children->noteOtherBarrier();
}

void BugFinder::clusterBarrierPassed(cpu::WarpView warp)
{
    orderOf(warp).passClusterBarrier(warp.index(), warp.active());
}

void BugFinder::fenced(cpu::WarpView warp, const cpu::Site &site, cpu::Scope scope)
{
    m_races->fence(warp, site, scope);
    if (m_children)
        m_children->noteFence();
}

void BugFinder::proxyFenced(cpu::WarpView warp, const cpu::Site &site)
{
    m_races->fenceProxy(warp, site);
}

void BugFinder::mbarrierUsed(cpu::WarpView warp, const cpu::MbarrierEvent &event)
{
    m_races->useMbarrier(warp, event);
    if (m_children)
        m_children->noteOtherBarrier();
}

void BugFinder::copiesCommitted(cpu::WarpView warp, cpu::AsyncGroup group)
{
    m_races->commitCopies(warp, group);
}

void BugFinder::copiesAwaited(cpu::WarpView warp, cpu::AsyncGroup group, unsigned groupsLeft)
{
    m_races->awaitCopies(warp, group, groupsLeft);
}

void BugFinder::childQueued(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child)
{
    m_children->queue(warp, lane, child);
}

void BugFinder::childStarts(const cpu::ChildLaunch &child)
{
    m_children->start(child);
}

void BugFinder::eventRecorded(std::uint64_t event, std::uint64_t stream)
{
    m_children->recordEvent(event, stream);
}

void BugFinder::eventAwaited(std::uint64_t event, std::uint64_t stream)
{
    m_children->awaitEvent(event, stream);
}

} // namespace kernelpad::analysis
