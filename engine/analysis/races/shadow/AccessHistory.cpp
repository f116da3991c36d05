#include "engine/analysis/races/shadow/AccessHistory.h"

#include "engine/analysis/races/shadow/ShadowFastPath.h"

namespace kernelpad::analysis {
namespace {

constexpr std::size_t maxSavedReads = 2048; // at most 700 kB

bool storesSameValue(const WarpRequest &request, unsigned lane, std::uint64_t from, std::uint64_t bytes)
{
    const std::uint64_t start = (std::uint64_t{lane} << request.widthBits) + from;
    return RecordFormat::role(request.laneZero) >= Role::Flag
        && areSameBytes(request.values + start, request.previous + start, bytes);
}

// How many lanes in a row after `lane` are in the mask.
unsigned lanesAfter(LaneMask mask, unsigned lane)
{
    return static_cast<unsigned>(std::countr_one(std::uint64_t{mask} >> (lane + 1)));
}

} // namespace

AccessHistory::AccessHistory(const GridOrder &grid, const std::vector<RouteTraits> &routes, CellCheck::Setting setting,
                             std::size_t spareBytes)
    : m_format(grid.format())
    , m_memory(grid, routes, spareBytes)
    , m_check(grid, routes, m_memory.crowds(), setting)
{
}

std::span<const Conflict> AccessHistory::record(RegionAccesses &region, const WarpRequest &request,
                                                const BlockOrder &order)
{
    const Role role = RecordFormat::role(request.laneZero);
    if (role == Role::Read && postpone(region, request))
        return {};
    if (writes(role)) {
        region.written.include(request.span);
        if (region.savedSpan.overlaps(request.span))
            enterSavedReads(region);
    }
    m_check.conflicts.clear();
    enter(region, request, &order);
    return m_check.conflicts;
}

bool AccessHistory::postpone(RegionAccesses &region, const WarpRequest &request)
{
    if (!region.savesReads || region.written.overlaps(request.span))
        return false;
    if (region.savedReads.size() == maxSavedReads) {
        if (region.shadow.isShared()) {
            enterSavedReads(region);
            return false;
        }
        region.dropReads();
    }
    region.savedSpan.include(request.span);
    if (!region.droppedReads) {
        const bool isRun = request.following == cpu::allLanes << 1 && request.lanes == cpu::allLanes;
        region.savedReads.push_back({request, isRun});
        region.savedOffsets.insert(region.savedOffsets.end(), request.offsets,
                                   request.offsets + (isRun ? 1 : warpSize));
    }
    return true;
}

void AccessHistory::enterSavedReads(RegionAccesses &region)
{
    region.needsWatching |= region.droppedReads;
    const std::int64_t *saved = region.savedOffsets.data();
    for (auto [request, isRun] : region.savedReads) {
        std::array<std::int64_t, warpSize> run;
        for (unsigned lane = 0; isRun && lane < warpSize; ++lane)
            run[lane] = *saved + (lane << request.widthBits);
        request.offsets = isRun ? run.data() : saved;
        saved += isRun ? 1 : warpSize;
        enter(region, request, nullptr);
    }
    region.savedReads.clear();
    region.savedOffsets.clear();
    region.savedSpan = {};
    region.savesReads = false;
}

void AccessHistory::enter(RegionAccesses &region, const WarpRequest &request, const BlockOrder *order)
{
    Shadow &shadow = region.shadow;
    const ShadowFastPath succession(m_format, RecordFormat::role(request.laneZero), request.deadBefore,
                                    m_check.setting().keepsStores && shadow.isShared());
    for (std::uint64_t rest = request.lanes; rest != 0;) {
        unsigned lane = firstLane(static_cast<LaneMask>(rest));
        const std::uint64_t offset = request.offset(lane);
        const auto room = static_cast<unsigned>(shadowPageBytes - offset % shadowPageBytes) >> request.widthBits;
        const unsigned end = lane + std::min(1 + lanesAfter(request.following & request.lanes, lane), room);
        if (!shadow.isShared() && enterPacked(region, request, lane, end - lane)) {
            lane = end;
        } else if (end - lane > 1) {
            if (const ShadowPage &page = m_memory.withCells(shadow, offset, request.widthBits);
                page.cellBits == request.widthBits)
                lane +=
                    succession.takeRun({&page.cell(offset), end - lane}, RecordFormat::inLane(request.laneZero, lane));
        }
        while (lane < end)
            lane += 1 + enterLane(shadow, request, lane, order, succession);
        rest &= ~std::uint64_t{0} << lane;
    }
    if (!shadow.isShared())
        m_memory.trim(static_cast<unsigned>(std::popcount(request.lanes)));
}

bool AccessHistory::enterPacked(RegionAccesses &region, const WarpRequest &request, unsigned first, unsigned count)
{
    ShadowPage &page = region.shadow.page(request.offset(first));
    const AccessRun run{.first = RecordFormat::inLane(request.laneZero, first),
                        .step = RecordFormat::nextLane,
                        .begin = static_cast<std::uint32_t>(request.offset(first) % shadowPageBytes),
                        .count = count,
                        .stride = 1U << request.widthBits,
                        .widthBits = request.widthBits};
    const AccessKinds kind = m_memory.kindOf(run.first);
    const auto mayRace = [&](unsigned index, unsigned accesses) {
        return page.packed->mayRaceWithForgotten(run.offset(index), run.offset(index + accesses), kind);
    };
    if (page.packed && !region.needsWatching && mayRace(0, count)) {
        for (unsigned index = 0; index < count; ++index)
            region.needsWatching |= mayRace(index, 1)
                && !(page.packed->hasForgottenOnlyStores() && storesSameValue(request, first + index, 0, run.stride));
    }
    return !page.cells && !isPending(RecordFormat::role(run.first)) && m_memory.tryAddPacked(page, run, kind);
}

unsigned AccessHistory::enterLane(Shadow &shadow, const WarpRequest &request, unsigned lane, const BlockOrder *order,
                                  const ShadowFastPath &succession)
{
    const Record current = RecordFormat::inLane(request.laneZero, lane);
    const unsigned repeats =
        RecordFormat::role(current) == Role::Read ? lanesAfter(request.repeating & request.lanes, lane) : 0;
    const Member others{request.laneZero, static_cast<LaneMask>(((std::uint64_t{1} << repeats) - 1) << (lane + 1))};
    bool hasAddedOthers = repeats != 0;
    forEachCell(shadow, request.offset(lane), request.widthBits,
                [&](Record &cell, std::uint64_t offset, unsigned bytes) {
                    CellCheck::Visit visit{order, offset, current, request.deadBefore, false};
                    if (!succession.take(cell, current)) {
                        visit.repeatsValue = storesSameValue(request, lane, offset - request.offset(lane), bytes);
                        m_check.visit(cell, visit);
                    }
                    hasAddedOthers = hasAddedOthers && m_check.tryAddReaders(cell, others, visit);
                });
    return hasAddedOthers ? repeats : 0;
}

void AccessHistory::complete(RegionAccesses &region, ByteSpan span, unsigned widthBits, Record pending, Record done)
{
    for (std::uint64_t at = span.begin; at < span.end; at += std::uint64_t{1} << widthBits)
        forEachCell(region.shadow, at, widthBits,
                    [&](Record &cell, std::uint64_t, unsigned) { m_check.replace(cell, pending, done); });
}

} // namespace kernelpad::analysis
