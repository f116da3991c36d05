// The RaceDetector's part for asynchronous copies, mbarriers and proxy fences.

#include "engine/analysis/races/RaceDetector.h"
#include "engine/analysis/races/ResultUse.h"

#include <ranges>

namespace kernelpad::analysis {
namespace {

// A block also keeps the copies that other blocks make into its shared memory, as those of further threads.
unsigned copierIn(std::uint64_t owner, std::uint64_t block, unsigned thread)
{
    return thread + static_cast<unsigned>(block - owner) * warpsPerBlock * warpSize;
}

// A copy's arrival vouches for the copy alone, and not for what its thread did before.
bool arrivalReleases(const ptx::Statement &statement)
{
    const auto has = [&](std::string_view name) { return std::ranges::contains(statement.modifiers, name); };
    return statement.opcode == "cp" ? has("reduce") : statement.opcode != "mbarrier" || !has("relaxed");
}

// cuda::memcpy_async() asks for no proxy fence, and it is the library that chooses a bulk copy.
bool isMemcpyAsync(const RegionAccess &request)
{
    CallPath path;
    findCallPath(path, request.view, request.event.site);
    return std::ranges::any_of(
        path, [](const cpu::Site *site) { return site->function->name.contains("__cp_async_bulk_shared_global"); });
}

} // namespace

void RaceDetector::addPending(const RegionAccess &request, LaneMask lanes, Record laneZero)
{
    const std::uint64_t owner = request.owner();
    const auto widthBits = static_cast<unsigned>(std::countr_zero(request.event.width));
    for (const unsigned lane : eachLane(lanes))
        m_blocks[owner].pending.add(copierIn(owner, request.block, request.thread(lane)),
                                    {request.isShared(), request.region.id, spanOf(request.event, lane, lane),
                                     widthBits, RecordFormat::inLane(laneZero, lane), m_log.origin(laneZero).async});
}

// The history takes a thread's own atomics to be ordered before all that it does next.
void RaceDetector::checkOwnReductions(const RegionAccess &request, const BlockState &block, Record laneZero)
{
    for (const unsigned lane : eachLane(request.lanes))
        for (const PendingAccess &access : block.pending.ofThread(request.thread(lane)))
            if (RecordFormat::role(access.record) == Role::Atomic && access.region == request.region.id
                && access.span.overlaps(spanOf(request.event, lane, lane)))
                log(request, block,
                    {Conflict::Kind::Race, request.offset(lane), access.record, RecordFormat::inLane(laneZero, lane)});
}

void RaceDetector::commitCopies(cpu::WarpView warp, cpu::AsyncGroup group)
{
    BlockState &state = m_blocks[warp.block().index()];
    for (const unsigned lane : eachLane(warp.active()))
        state.pending.commit(warp.index() * warpSize + lane, group);
    state.order.step();
}

void RaceDetector::awaitCopies(cpu::WarpView warp, cpu::AsyncGroup group, unsigned groupsLeft)
{
    const std::uint64_t block = warp.block().index();
    BlockState &state = m_blocks[block];
    for (const unsigned lane : eachLane(warp.active())) {
        const unsigned thread = warp.index() * warpSize + lane;
        complete(state.pending.awaitGroups(thread, group, groupsLeft), block, thread, state.order.now());
    }
}

void RaceDetector::useMbarrier(cpu::WarpView warp, const cpu::MbarrierEvent &event)
{
    using enum cpu::MbarrierEvent::Kind;
    const std::uint64_t block = warp.block().index();
    const unsigned thread = warp.index() * warpSize + event.lane;
    const std::uint64_t owner = event.region.peer ? warp.block().indexOfRank(*event.region.peer) : block;
    const DeviceAddress address =
        (event.region.peer ? m_launch.sharedVariables()[event.region.id] : event.region).address
        + static_cast<std::uint64_t>(event.offset);
    BlockState &state = m_blocks[owner];
    checkInitialisation(warp, event, state, address);
    if (event.kind == Attached) {
        const bool isBulk = std::ranges::contains(event.site.statement->modifiers, "bulk");
        state.pending.attach(copierIn(owner, block, thread), isBulk ? Async::BulkLoad : Async::Copy, address);
    } else if (event.kind == Arrived) {
        orderOf(block).arrive(warp.index(), event.lane, arrivalReleases(*event.site.statement), state.order, address);
    } else if (event.kind == PhaseCompleted) {
        state.pending.completePhase(address);
        state.order.completePhase(address);
    } else if (event.kind == WaitSucceeded && owner == block && isWaitHeeded(warp, event.site)) {
        // The first thread to see the phase takes its copies, and all who wait after it come to know of them.
        if (const std::vector<PendingAccess> landed = state.pending.awaitPhase(address); !landed.empty())
            complete(landed, block, thread, state.order.landCopies(address));
        state.order.passWait(warp.index(), event.lane, address);
    }
}

// On a GPU, a try_wait can give up before the phase is complete, so one whose result is dropped orders nothing.
bool RaceDetector::isWaitHeeded(cpu::WarpView warp, const cpu::Site &site)
{
    findCallPath(m_waitPath, warp, site);
    const auto [known, isNew] = m_heededWaits.try_emplace(m_waitPath);
    if (isNew)
        known->second = isResultUsed(m_waitPath);
    return known->second;
}

// It is kept as a read, since a cluster's relaxed arrival after fence.mbarrier_init orders it too.
void RaceDetector::checkInitialisation(cpu::WarpView warp, const cpu::MbarrierEvent &event, BlockState &owner,
                                       DeviceAddress address)
{
    const std::uint64_t block = warp.block().index();
    const BlockOrder &order = orderOf(block);
    const auto recordAs = [&](Role role, std::uint32_t route) {
        return m_format.pack(role, route, block, warp.index() * warpSize + event.lane, order.now());
    };
    if (event.kind == cpu::MbarrierEvent::Kind::Initialised) {
        owner.mbarrierInits[address] = recordAs(Role::Read, m_log.enter(warp, event.site));
        return;
    }
    const auto init = owner.mbarrierInits.find(address);
    if (init == owner.mbarrierInits.end() || order.isOrdered(init->second, recordAs(Role::Read, 0)))
        return;
    const Conflict race{Conflict::Kind::Race, static_cast<std::uint64_t>(event.offset),
                        RecordFormat::withRole(init->second, Role::Write),
                        recordAs(Role::Read, m_log.enter(warp, event.site))};
    if (Diagnosis *diagnosis = m_log.add(event.region, sizeof(std::uint64_t), race))
        diagnosis->lack = cause::Lack::BarrierInit;
}

void RaceDetector::complete(std::span<const PendingAccess> accesses, std::uint64_t block, unsigned thread, Time time)
{
    BlockState &state = m_blocks[block];
    for (const PendingAccess &access : accesses) {
        const auto global = access.isShared ? m_globals.end() : m_globals.find(access.region);
        if (!access.isShared && global == m_globals.end())
            continue; // it was freed
        const Role role = RecordFormat::role(access.record);
        const Record done = m_format.pack(!isPending(role)   ? role
                                              : writes(role) ? Role::Write
                                                             : Role::Read,
                                          RecordFormat::route(access.record), block, thread, time);
        m_history.complete(access.isShared ? state.shared[access.region] : global->second, access.span,
                           access.widthBits, access.record, done);
    }
}

void RaceDetector::fenceProxy(cpu::WarpView warp, const cpu::Site &site)
{
    BlockOrder &order = orderOf(warp.block().index());
    const std::string_view text = site.statement->text;
    order.step();
    order.trace().proxyFences.push_back({order.moment(warp.index(), warp.active()), warp.active(),
                                         !text.contains(".global"), !text.contains("shared::")});
}

// A bulk copy or a wgmma is not ordered after a plain store until a proxy fence has come between them.
void RaceDetector::checkProxyFence(const RegionAccess &request, const BlockOrder &order, RegionAccesses &accesses,
                                   Record laneZero)
{
    if (!request.isShared() && !accesses.written.overlaps(request.span))
        return;
    if (request.isShared() && request.event.kind == cpu::AccessKind::Store && isMemcpyAsync(request))
        return;
    for (const unsigned lane : eachLane(request.lanes)) {
        const Record current = RecordFormat::inLane(laneZero, lane);
        const auto check = [&](std::uint64_t offset, Member stores) {
            if (m_log.origin(stores.laneZero).async > Async::Copy)
                return false;
            stores.lanes &= ~order.unordered(stores.laneZero, stores.lanes, current);
            stores.lanes = lanesWithoutProxyFence(order, stores, current, request.isShared());
            if (stores.lanes != 0)
                if (Diagnosis *diagnosis = m_log.add(request.region, request.event.width,
                                                     {Conflict::Kind::Race, offset, stores.first(), current}))
                    diagnosis->lack = cause::Lack::ProxyFence;
            return stores.lanes == 0;
        };
        m_history.forEachWrite(accesses, request.offset(lane), std::countr_zero(request.event.width), check);
    }
}

// The fence may be any thread's of either block, if it is ordered after the store and before the access.
LaneMask RaceDetector::lanesWithoutProxyFence(const BlockOrder &order, Member stores, Record current,
                                              bool isShared) const
{
    LaneMask lanes = stores.lanes;
    for (const Record side : {stores.laneZero, current}) {
        const bool isStoresBlock = m_format.block(side) == m_format.block(stores.laneZero);
        const BlockTrace *trace = lanes != 0 ? m_grid.traceOf(m_format.block(side)) : nullptr;
        if (!trace)
            continue;
        std::span<const ProxyFence> fences = trace->proxyFences;
        const auto isEarlier = [&](const ProxyFence &fence) {
            return isStoresBlock && m_format.time(fence.moment.laneZero) <= m_format.time(stores.laneZero);
        };
        for (const ProxyFence &fence : std::span(std::ranges::partition_point(fences, isEarlier), fences.end())) {
            const Record fencing = fence.moment.laneZero;
            const LaneMask before = (isShared ? fence.coversShared : fence.coversGlobal)
                ? fence.lanes & ~order.unordered(fencing, fence.lanes, current)
                : 0;
            if (before != 0)
                lanes &= ~m_grid.covered(fence.moment, stores.laneZero, lanes);
            if (m_format.distance(fencing, stores.laneZero) == Distance::SameThread)
                lanes &= ~before;
            if (lanes == 0)
                return 0;
        }
    }
    return lanes;
}

} // namespace kernelpad::analysis
