// How fences, atomics and flags order accesses.

#include "engine/analysis/races/order/BlockOrder.h"

#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr unsigned deviceLevel = std::to_underlying(cpu::Scope::Device);

} // namespace

// A block that is launched alone is its own cluster.
unsigned BlockOrder::levelOf(cpu::Scope scope) const
{
    if (scope == cpu::Scope::Cluster && !m_grid->hasClusters())
        return 0;
    return std::min<unsigned>(std::to_underlying(scope), deviceLevel);
}

Releases &BlockOrder::releasesAt(unsigned level)
{
    return level == 0 ? m_releases : level == deviceLevel ? m_grid->releases : m_cluster->releases;
}

void BlockOrder::markFenced(unsigned warp, LaneMask lanes, bool forDevice)
{
    Warp &state = m_warps[warp];
    state.fencedForBlock |= lanes;
    state.fencedForDevice |= forDevice ? lanes : 0;
    for (const unsigned lane : eachLane(lanes))
        state.flagLines[lane] = 0;
}

void BlockOrder::fence(unsigned warp, LaneMask lanes, cpu::Scope scope, bool acquires, bool releases)
{
    const unsigned widest = levelOf(scope);
    Warp &state = m_warps[warp];
    for (const unsigned lane : eachLane(acquires ? lanes : 0)) {
        View &view = viewOf(warp, lane);
        for (unsigned level = 0; level <= widest; ++level) {
            for (const Clock &seen : {std::exchange(view.unacquired[level], {}), m_common.unacquired[level]}) {
                state.hasUnsharedPolls |= static_cast<bool>(seen);
                join(view.polled, seen);
                join(view.acquired, seen);
            }
        }
    }
    if (!releases)
        return;
    const Time time = tick();
    const Clock common = knownToWarp(warp, true);
    state.fencedAt.resize(scopeCount);
    for (const unsigned lane : eachLane(lanes)) {
        View &view = viewOf(warp, lane);
        Clock fenced = common;
        join(fenced, view.known);
        join(fenced, view.polled);
        for (unsigned level = 0; level <= widest; ++level) {
            view.fenced[level] = fenced;
            state.fencedAt[level][lane] = time;
        }
    }
    markFenced(warp, lanes, widest != 0);
}

LaneMask BlockOrder::takeFlagStores(unsigned warp, LaneMask lanes, int line, bool isShared)
{
    Warp &state = m_warps[warp];
    LaneMask flags = lanes & state.fencedForBlock;
    // What a thread stores for its own block does not use up a fence that was meant for the grid.
    if (isShared && (flags & state.fencedForDevice) != 0)
        return flags;
    for (const unsigned lane : eachLane(flags)) {
        int &flagLine = state.flagLines[lane];
        if (flagLine != 0 && flagLine != line)
            flags &= ~laneBit(lane);
        flagLine = line;
    }
    const LaneMask spent = lanes & ~flags;
    state.fencedForBlock &= ~spent;
    state.fencedForDevice &= ~spent;
    return flags;
}

Clock BlockOrder::release(const StrongAccess &access)
{
    const bool isRelease =
        access.ordering == cpu::Ordering::Release || access.ordering == cpu::Ordering::AcquireRelease;
    if (!isRelease && m_warps[access.warp].views.empty() && !m_common.fenced[0])
        return {};

    const unsigned widest = levelOf(access.scope);
    Clock ofFirst;
    for (LaneMask rest = access.lanes, lanes = 0; rest != 0; rest &= ~lanes) {
        const DeviceAddress word = access.word(firstLane(rest));
        lanes = 0;
        for (const unsigned lane : eachLane(rest))
            lanes |= LaneMask{access.word(lane) == word} << lane;
        View view = pooledView(access.warp, lanes);
        if (isRelease) {
            view.known.join(ownAccesses(access.warp, lanes));
            view.known.join(knownToWarp(access.warp, true));
            view.known.join(view.polled);
            view.fenced.fill(view.known);
        }
        for (unsigned level = 0; level <= widest; level += level == 0 && !m_grid->hasClusters() ? 2 : 1) {
            Clock released = view.fenced[level];
            join(released, m_common.fenced[level]);
            if (rest == access.lanes)
                ofFirst = released;
            if (!released)
                continue;
            Release &entry = releasesAt(level)[word];
            join(entry.clock, released);
            entry.lastBlock = std::max(entry.lastBlock, m_block);
            m_trace->exposedAt = level == 0 ? m_trace->exposedAt : m_now;
            m_cluster->releasedToDevice |= level == deviceLevel;
        }
    }
    return ofFirst;
}

// The older atomics and volatile loads order what follows them without a fence, as in NVIDIA's own samples. A load that
// is spelled relaxed does not.
bool BlockOrder::acquire(const StrongAccess &access, bool isLoad)
{
    const bool isAcquire =
        access.ordering == cpu::Ordering::Acquire || access.ordering == cpu::Ordering::AcquireRelease;
    const bool orders = !isLoad || access.ordering != cpu::Ordering::Relaxed;
    bool hasLearnt = false;
    for (unsigned level = 0; level <= levelOf(access.scope); ++level) {
        const Releases &releases = releasesAt(level);
        const Release *entry = nullptr;
        DeviceAddress word = 0;
        for (const unsigned lane : eachLane(releases.empty() ? 0 : access.lanes)) {
            if (std::exchange(word, access.word(lane)) != access.word(lane)) {
                const auto found = releases.find(word);
                entry = found == releases.end() ? nullptr : &found->second;
            }
            if (!entry)
                continue;
            View &view = viewOf(access.warp, lane);
            Clock &learnt = isAcquire ? view.acquired : view.unacquired[level];
            const Clock before = learnt;
            join(learnt, entry->clock);
            hasLearnt |= learnt != before;
            if (orders)
                join(view.polled, entry->clock);
            m_grid->hasWaitedForLaterBlock |= level == deviceLevel && entry->lastBlock > m_block;
        }
    }
    m_warps[access.warp].hasUnsharedPolls |= hasLearnt;
    return hasLearnt && !isAcquire;
}

bool BlockOrder::lacksAcquire(Record earlier, Record current) const
{
    const Record laneZero = RecordFormat::inLaneZero(earlier);
    const auto covers = [&](const Clock &clock) {
        return m_grid->covered(clock, laneZero, laneBit(RecordFormat::lane(earlier))) != 0;
    };
    const Warp &warp = m_warps[m_format->warp(current)];
    const Distance distance = m_format->distance(earlier, current);
    const Time floor = distance == Distance::OtherBlock ? 0
        : distance == Distance::SameBlock               ? m_floor
                                                        : std::max(m_floor, warp.floor);
    if (distance == Distance::SameThread || m_format->time(earlier) < floor)
        return false;
    bool isSeen = false;
    for (const View *view : {&m_common, warp.views.empty() ? &m_common : &warp.views[RecordFormat::lane(current)]}) {
        if (covers(view->known) || covers(view->acquired))
            return false;
        isSeen = isSeen || std::ranges::any_of(view->unacquired, covers);
    }
    return isSeen;
}

} // namespace kernelpad::analysis
