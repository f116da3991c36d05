// The RaceDetector's part for fences, atomics and flags.

#include "engine/analysis/races/RaceDetector.h"
#include "engine/analysis/races/ResultUse.h"

#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

// A word of shared memory has a different address in each block of a cluster.
DeviceAddress baseOfWords(const RegionAccess &request)
{
    if (!request.isShared())
        return request.region.address;
    return (DeviceAddress{1} << 63) + request.owner() * cpu::addresses::sharedSpanOnGpu + request.region.sharedOffset;
}

std::span<const Signal> signalsOf(const BlockTrace *trace)
{
    return trace ? std::span<const Signal>(trace->latestSignals) : std::span<const Signal>();
}

} // namespace

void RaceDetector::fence(cpu::WarpView warp, const cpu::Site &site, cpu::Scope scope)
{
    BlockState &block = m_blocks[warp.block().index()];
    const auto has = [&](std::string_view name) { return std::ranges::contains(site.statement->modifiers, name); };
    block.order.fence(warp.index(), warp.active(), scope, !has("release"), !has("acquire"));
    if (scope != cpu::Scope::Block)
        block.fencedAt = block.order.step();
}

void RaceDetector::accessStrongly(const RegionAccess &request, BlockState &block, Role role, std::uint32_t route)
{
    const cpu::MemoryEvent &event = request.event;
    BlockOrder &order = block.order;
    const RouteTraits traits = m_log.routeTraits()[route];
    // Where a module has no line of the user's, its sites have the PTX's lines and no file.
    const bool isLibraryFlag = m_traits.isLibrary && (event.site.isLibrary || event.site.place == ptx::none);
    if (isLibraryFlag && role == Role::VolatileWrite)
        role = Role::Atomic;
    const StrongAccess access{request.warp,
                              request.lanes,
                              isLibraryFlag && event.kind != cpu::AccessKind::Atomic ? cpu::Ordering::AcquireRelease
                                                                                     : event.ordering,
                              std::min(traits.scope, request.isShared() ? cpu::Scope::Cluster : cpu::Scope::Device),
                              baseOfWords(request),
                              event.targets.offsets};
    const LaneMask flags = role == Role::VolatileWrite
        ? order.takeFlagStores(request.warp, request.lanes, request.site.line, request.isShared())
        : 0;

    // An atomic that changes nothing tells nobody anything.
    const LaneMask changing = event.kind == cpu::AccessKind::Atomic ? changingLanes(request)
        : writes(role)                                              ? request.lanes
                                                                    : 0;
    StrongAccess releasing = access;
    releasing.lanes = role == Role::VolatileWrite ? flags : changing != 0 ? request.lanes : 0;
    Clock released = releasing.lanes != 0 ? order.release(releasing) : Clock();

    if (traits.observes) {
        m_grid.hasObservers = true;
        if (order.acquire(access, role == Role::StrongRead)) {
            block.newsAt[request.warp] = &request.site;
            block.newsLine = request.site.line;
        }
        if (std::exchange(m_grid.hasWaitedForLaterBlock, false))
            m_log.passGridBarrier();
        const Poll poll{access.word(firstLane(request.lanes)), changing == 0};
        const auto known = std::ranges::find(block.polls.begin(), block.polls.end() - 1, poll.word, &Poll::word);
        std::shift_right(block.polls.begin(), known + 1, 1);
        block.polls[0] = poll;
        if (poll.waits)
            block.waitedAt[request.warp] = order.now();
    }

    if (flags != 0)
        record(request, block, Role::Flag, flags, route);
    if (flags != request.lanes)
        record(request, block, role, request.lanes & ~flags, route);

    if (changing != 0) {
        const unsigned lane = firstLane(changing);
        std::array<Signal, 2> &latestSignals = order.trace().latestSignals;
        latestSignals[0] = std::move(latestSignals[1]);
        latestSignals[1] = {m_format.pack(role, route, request.block, request.thread(lane), order.now()),
                            access.word(lane),
                            request.site.line,
                            order.floor(),
                            event.kind == cpu::AccessKind::Store
                                || std::ranges::contains(event.site.statement->modifiers, "exch"),
                            std::move(released)};
        order.step();
    }
}

// A flag that is read with no fence after it keeps a load from starting early only through a branch, and does not keep
// it from finding old bytes in the L1 cache.
void RaceDetector::checkStaleLoad(const RegionAccess &request, BlockState &block, RegionAccesses &accesses,
                                  Record laneZero)
{
    const BlockOrder &order = block.order;
    const bool isCached = !request.isShared() && m_traits.isCachedLoad[request.event.site.index];
    if (order.hasPolled(request.warp) && accesses.written.overlaps(request.span)) {
        bool isEarly = false;
        if (const cpu::Site *poll = block.newsAt[request.warp]) {
            const auto [entry, isNew] = m_mayOvertake.try_emplace({&request.site, poll});
            isEarly = entry->second = isNew ? mayOvertake(request.site, *poll) : entry->second;
        }
        const Moment now = order.moment(request.warp, request.lanes);
        for (const unsigned lane : eachLane(isEarly || isCached ? request.lanes : 0)) {
            const DeviceAddress address = request.region.address + request.offset(lane);
            const CachedLines::Load *load = isCached ? block.cached.find(address) : nullptr;
            load = isCached && !load ? m_inheritedLines.find(address) : load;
            if (!isEarly && (!load || load->moment.clocks == now.clocks))
                continue;
            const Record current = RecordFormat::inLane(laneZero, lane);
            unsigned writesLeft = 4;
            const auto check = [&](std::uint64_t offset, Member member) {
                const Record write = member.first();
                const bool isStale = load && m_format.distance(write, current) == Distance::OtherBlock
                    && m_grid.covered(load->moment, member.laneZero, laneBit(RecordFormat::lane(write))) == 0;
                if ((isStale || isEarly) && order.isOrdered(write, current) && order.lacksAcquire(write, current))
                    if (Diagnosis *diagnosis = m_log.add(request.region, request.event.width,
                                                         {Conflict::Kind::Race, offset, write, current}))
                        *diagnosis = {cause::Lack::ReaderFence, block.newsLine, isStale ? load->sourceLine : 0};
                return writesLeft != 0 && --writesLeft != 0;
            };
            m_history.forEachWrite(accesses, request.offset(lane), std::countr_zero(request.event.width), check);
        }
    }
    if (isCached)
        block.cached.add(request, order);
}

Diagnosis RaceDetector::diagnose(const RegionAccess &request, const BlockState &block, const Conflict &race) const
{
    const Record earlier = race.earlier;
    if (!conflicts(RecordFormat::role(earlier), RecordFormat::role(race.current), true))
        return {cause::Lack::Scope};
    const bool isInBlock = m_format.distance(earlier, race.current) != Distance::OtherBlock;
    if (isPending(RecordFormat::role(earlier)) || m_format.time(earlier) == m_format.pendingTime())
        return {.hasFlags = !isInBlock && m_traits.mayPassFlags && m_grid.hasObservers};
    if (block.order.lacksAcquire(earlier, race.current))
        return {cause::Lack::ReaderFence, block.newsLine};

    if (const Signal *signal = unfencedSignal(request, block, race))
        return {cause::Lack::WriterFence, signal->line};
    const Time floor = block.order.floor();
    if (isInBlock)
        return {.hasFlags = m_traits.mayPassFlags && block.waitedAt[request.warp] >= std::max<Time>(floor, 1)};
    Diagnosis diagnosis{.hasFlags = m_traits.mayPassFlags && m_grid.hasObservers};
    // Another thread has signalled for the block, with no barrier between that and the access.
    for (const Record access : {earlier, race.current}) {
        const Time time = m_format.time(access);
        for (const Signal &signal : signalsOf(m_grid.traceOf(m_format.block(access))))
            if (signal.released && signal.floor <= time && time < signal.nextFloor
                && m_format.distance(signal.record, access) != Distance::SameThread)
                diagnosis.flagLine = signal.line;
    }
    return diagnosis;
}

// One that the earlier access's block gave after that access without releasing it, and that the later one's has read. A
// counter that hands out places or work is no flag, so one that is added to must show that it is waited for.
const Signal *RaceDetector::unfencedSignal(const RegionAccess &request, const BlockState &block,
                                           const Conflict &race) const
{
    const Member earlier = Member::of(race.earlier);
    const Time time = m_format.time(race.earlier);
    const bool isInBlock = m_format.distance(race.earlier, race.current) != Distance::OtherBlock;
    const bool isOneLine = m_log.origin(race.earlier).location == m_log.origin(race.current).location;
    for (const Signal &signal : signalsOf(m_grid.traceOf(m_format.block(race.earlier)))) {
        const auto poll = std::ranges::find(block.polls, signal.word, &Poll::word);
        if (signal.record == 0 || m_format.time(signal.record) < time || poll == block.polls.end()
            || signal.word == baseOfWords(request) + race.offset
            || m_format.distance(signal.record, race.current) == Distance::SameThread)
            continue;
        const bool speaksForIt = m_format.distance(signal.record, race.earlier) == Distance::SameThread
            || time < signal.floor || (!isInBlock && (signal.isStore || signal.released));
        if (speaksForIt && (signal.isStore || poll->waits || !(isInBlock || isOneLine))
            && m_grid.covered(signal.released, earlier.laneZero, earlier.lanes) == 0)
            return &signal;
    }
    return nullptr;
}

} // namespace kernelpad::analysis
