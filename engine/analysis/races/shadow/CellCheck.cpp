#include "engine/analysis/races/shadow/CellCheck.h"

#include <optional>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

void dropEmptyMembers(Crowd::List &list)
{
    auto &members = list.members;
    const auto first = std::ranges::find(members, 0U, &Member::lanes);
    list.cleared = std::min(list.cleared, static_cast<std::uint32_t>(first - members.begin()));
    members.erase(std::ranges::remove(first, members.end(), 0U, &Member::lanes).begin(), members.end());
}

bool isUpdateOf(Record earlier, Record current)
{
    return isPlainWrite(RecordFormat::role(current)) && RecordFormat::role(earlier) == Role::Read
        && (earlier ^ current) < RecordFormat::nextLane;
}

} // namespace

CellCheck::CellCheck(const GridOrder &grid, const std::vector<RouteTraits> &routes, Crowds &crowds, Setting setting)
    : m_grid(grid)
    , m_format(grid.format())
    , m_routes(routes)
    , m_crowds(crowds)
    , m_setting(setting)
{
}

bool CellCheck::mayConflict(Record earlier, Record current) const
{
    const Role earlierRole = RecordFormat::role(earlier);
    const Role role = RecordFormat::role(current);
    return analysis::conflicts(earlierRole, role, true)
        || (m_setting.hasNarrowScopes && analysis::conflicts(earlierRole, role, false)
            && std::min(traitsOf(earlier).scope, traitsOf(current).scope) < m_grid.scopeOf(earlier, current));
}

// Whatever would race with an earlier access that is ordered before this one races with this one too.
bool CellCheck::supersedes(Record current, Record earlier) const
{
    const Role role = RecordFormat::role(current);
    const Role earlierRole = RecordFormat::role(earlier);
    if (!synchronises(role))
        return writes(role) || earlierRole == Role::Read;
    const Distance distance = m_format.distance(earlier, current);
    const RouteTraits &ours = traitsOf(current);
    const RouteTraits &theirs = traitsOf(earlier);
    return role == earlierRole && ours.scope <= theirs.scope && ours.observes >= theirs.observes
        && (distance != Distance::OtherBlock || !m_setting.hasNarrowScopes);
}

bool CellCheck::isDead(Record earlier, const Visit &visit) const
{
    const Role role = RecordFormat::role(earlier);
    return m_format.time(earlier) < visit.deadBefore && !isPending(role) && !(m_setting.keepsStores && writes(role));
}

void CellCheck::visit(Record &cell, const Visit &given)
{
    Visit visit = given;
    const Role role = RecordFormat::role(visit.current);
    if (!Crowds::isCrowd(cell)
        && (cell == 0 || isDead(cell, visit)
            || (visit.order && role != Role::StrongRead && supersedes(visit.current, cell)
                && visit.order->isOrdered(cell, visit.current)))) {
        cell = visit.current | (isUpdateOf(cell, visit.current) ? RecordFormat::updateBit : 0);
        return;
    }
    Crowd &crowd = m_crowds.of(cell);
    if (crowd.floor < visit.deadBefore)
        dropDead(crowd, visit);
    if (visit.order)
        compare(crowd, visit);
    if (crowd.size() == 0) {
        m_crowds.clear(cell);
        cell = visit.current;
        return;
    }
    Crowd::List &own = crowd.listFor(role);
    if (own.members.size() >= std::max(own.pruneAt, 4U))
        prune(own, visit);
    crowd.add(Member::of(visit.current));
}

bool CellCheck::tryAddReaders(Record &cell, Member readers, const Visit &visit)
{
    Crowd &crowd = m_crowds.of(cell);
    const auto isKnown = [&](const Crowd::List &list) {
        return !visit.order
            || std::ranges::all_of(std::span(list.members.data(), list.members.size())
                                       .subspan(list.clearedFor == clearanceOf(visit.current) ? list.cleared : 0),
                                   [&](const Member &member) {
                                       return visit.order->isKnownToWarp(member.laneZero, member.lanes, visit.current);
                                   });
    };
    if (!isKnown(crowd.stores) || !isKnown(crowd.strong))
        return false;
    crowd.add(readers);
    return true;
}

void CellCheck::compare(Crowd &crowd, Visit &visit)
{
    const Role role = RecordFormat::role(visit.current);
    if (role == Role::Atomic && traitsOf(visit.current).isCompareAndSwap)
        noteFirstGuess(crowd.reads, visit);
    if (visit.repeatsValue && repeatsUnorderedStore(crowd, visit))
        return;
    if (!crowd.stores.members.empty())
        compare(crowd.stores, false, visit);
    if (!crowd.reads.members.empty() && writes(role))
        compare(crowd.reads, false, visit);
    if (!crowd.strong.members.empty() && (!synchronises(role) || m_setting.hasNarrowScopes))
        compare(crowd.strong, true, visit);
}

// What List::clearedFor holds for an access.
Record CellCheck::clearanceOf(Record access) const
{
    return m_format.pack(RecordFormat::role(access), std::to_underlying(traitsOf(access).scope), m_format.block(access),
                         0, 1);
}

// A plain store drops all that is ordered before it. Others only note how much their whole block is ordered after.
void CellCheck::compare(Crowd::List &list, bool isStrong, Visit &visit)
{
    constexpr unsigned mostRaces = 3;
    const BlockOrder &order = *visit.order;
    const Role role = RecordFormat::role(visit.current);
    const bool drops = writes(role) && !synchronises(role);
    const Record clearance = clearanceOf(visit.current);
    if (std::exchange(list.clearedFor, clearance) != clearance || drops)
        list.cleared = 0;

    auto &members = list.members;
    std::optional<std::pair<std::size_t, LaneMask>> observer;
    unsigned races = 0;
    bool hasDropped = false;
    for (std::size_t index = list.cleared; index < members.size(); ++index) {
        if (races >= mostRaces)
            index = members.size() - 1;
        Member &member = members[index];
        const bool conflicts = mayConflict(member.laneZero, visit.current);
        if (!drops && (!conflicts || (index == list.cleared && order.isKnownToAll(member.laneZero, member.lanes)))) {
            list.cleared += index == list.cleared;
            continue;
        }
        LaneMask unordered = order.unordered(member.laneZero, member.lanes, visit.current);
        if (unordered != 0 && isStrong && writes(member.role()) && !synchronises(role)) {
            const auto [latest, before] = observer ? *observer : observer.emplace(latestObserver(list, visit));
            unordered &= index < latest ? 0 : index == latest ? ~before : cpu::allLanes;
        }
        if (unordered != 0 && conflicts) {
            if (races++ == 0 && !isStrong && !writes(role) && readsCommonValue(list, visit))
                return;
            report(visit, RecordFormat::inLane(member.laneZero, firstLane(unordered)));
        }
        if (drops) {
            const unsigned lane = RecordFormat::lane(visit.current);
            if (!visit.repeatsValue && hasLane(member.lanes, lane)
                && isUpdateOf(RecordFormat::inLane(member.laneZero, lane), visit.current))
                visit.current |= RecordFormat::updateBit;
            member.lanes = unordered;
            hasDropped |= unordered == 0;
        }
    }
    if (hasDropped)
        dropEmptyMembers(list);
}

void CellCheck::report(const Visit &visit, Record earlier)
{
    if (RecordFormat::role(earlier) >= Role::Flag && RecordFormat::role(visit.current) >= Role::Flag)
        conflicts.push_back({Conflict::Kind::UnorderedWrites, visit.offset, earlier, visit.current});
    conflicts.push_back({Conflict::Kind::Race, visit.offset, earlier, visit.current});
}

// Threads may all store one value, unless one of them has looked at what was there before.
bool CellCheck::repeatsUnorderedStore(const Crowd &crowd, const Visit &visit)
{
    const bool isFlag = RecordFormat::role(visit.current) == Role::Flag;
    const auto &stores = crowd.stores.members;
    if (!stores.empty() && (stores.front().laneZero & RecordFormat::updateBit) != 0
        && visit.order->unordered(stores.front().laneZero, stores.front().lanes, visit.current) != 0)
        return false;
    for (const Crowd::List *list : {&crowd.stores, &crowd.strong}) {
        for (const Member &member : list->members | std::views::reverse) {
            if (list == &crowd.strong && (isFlag || member.role() == Role::Atomic))
                break;
            const LaneMask unordered =
                member.role() >= Role::Flag ? visit.order->unordered(member.laneZero, member.lanes, visit.current) : 0;
            if (unordered != 0) {
                conflicts.push_back({Conflict::Kind::UnorderedWrites, visit.offset,
                                     RecordFormat::inLane(member.laneZero, firstLane(unordered)), visit.current});
                return true;
            }
        }
    }
    return false;
}

// Each of the threads that store one value may read it back. Had they stored different ones, that was a race.
bool CellCheck::readsCommonValue(const Crowd::List &stores, const Visit &visit) const
{
    bool followsOne = false;
    for (const Member &member : stores.members | std::views::reverse) {
        if (isPending(member.role()))
            return false;
        followsOne = visit.order->unordered(member.laneZero, member.lanes, visit.current) != member.lanes;
        if (followsOne)
            break;
    }
    return followsOne;
}

// The place of the latest access that saw what the atomics and flags before it had left, and that is ordered before
// this one; and the lanes there that ran before it. The last thread to increment a counter may reset it, but an atomic
// add does not show that a sum is complete.
std::pair<std::size_t, LaneMask> CellCheck::latestObserver(const Crowd::List &strong, const Visit &visit) const
{
    for (std::size_t index = strong.members.size(); m_grid.hasObservers && index-- > 0;) {
        const Member &member = strong.members[index];
        if (!traitsOf(member.laneZero).observes
            || (writes(member.role()) && !writes(RecordFormat::role(visit.current))))
            continue;
        if (const LaneMask ordered =
                member.lanes & ~visit.order->unordered(member.laneZero, member.lanes, visit.current))
            return {index, std::bit_floor(ordered) - 1};
    }
    return {0, 0};
}

void CellCheck::noteFirstGuess(const Crowd::List &reads, const Visit &visit)
{
    for (const Member &member : reads.members | std::views::reverse | std::views::take(2 * warpsPerBlock)) {
        if (member.role() == Role::Read && m_format.distance(member.laneZero, visit.current) <= Distance::SameWarp) {
            conflicts.push_back({Conflict::Kind::FirstGuess, visit.offset, member.first(), visit.current});
            return;
        }
    }
}

void CellCheck::dropDead(Crowd &crowd, const Visit &visit) const
{
    crowd.floor = visit.deadBefore;
    for (Crowd::List *list : crowd.lists()) {
        for (Member &member : list->members)
            member.lanes = isDead(member.laneZero, visit) ? 0 : member.lanes;
        dropEmptyMembers(*list);
        list->pruneAt = 0;
    }
}

// Of sealed accesses, one stands for all that took its route. Of a thread's accesses, the latest does.
void CellCheck::prune(Crowd::List &list, const Visit &visit) const
{
    boost::container::small_vector<Record, 8> sealedRoutes;
    std::array<LaneMask, warpsPerBlock> seen{};
    const Role role = RecordFormat::role(visit.current);
    for (Member &member : list.members | std::views::reverse) {
        if (isPending(member.role()))
            continue;
        const bool isOwnBlock = m_format.distance(member.laneZero, visit.current) != Distance::OtherBlock;
        const Record route = member.laneZero % RecordFormat::nextLane;
        if (!isOwnBlock && m_grid.isSealed(member.laneZero)) {
            if (std::ranges::contains(sealedRoutes, route))
                member.lanes = 0;
            else
                sealedRoutes.push_back(route);
            continue;
        }
        if (isOwnBlock && member.role() == role && traitsOf(member.laneZero) == traitsOf(visit.current)) {
            LaneMask &later = seen[m_format.warp(member.laneZero)];
            member.lanes &= ~std::exchange(later, later | member.lanes);
        }
        if (visit.order && member.lanes != 0 && supersedes(visit.current, member.laneZero))
            member.lanes = visit.order->unordered(member.laneZero, member.lanes, visit.current);
    }
    dropEmptyMembers(list);
    list.pruneAt = 2 * static_cast<std::uint32_t>(list.members.size()) + 4;
}

void CellCheck::replace(Record &cell, Record pending, Record done)
{
    if (!Crowds::isCrowd(cell)) {
        cell = cell == pending ? done : cell;
        return;
    }
    Crowd &crowd = m_crowds[cell];
    Crowd::List &list = crowd.listFor(RecordFormat::role(pending));
    const Member wanted = Member::of(pending);
    bool isFound = false;
    for (Member &member : list.members) {
        if (member.laneZero == wanted.laneZero && (member.lanes & wanted.lanes) != 0) {
            member.lanes &= ~wanted.lanes;
            isFound = true;
        }
    }
    if (isFound) {
        dropEmptyMembers(list);
        crowd.add(Member::of(done));
    }
}

} // namespace kernelpad::analysis
