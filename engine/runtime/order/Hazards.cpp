#include "engine/runtime/order/Hazards.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/order/HostOrder.h"

#include <map>
#include <ranges>

namespace kernelpad::runtime {
namespace {

using cause::AccessKind;

constexpr std::size_t mostRanges = 1 << 14;
constexpr std::size_t mostPendingInBlock = 128;

bool conflicts(AccessKind a, AccessKind b)
{
    return a != b || a == AccessKind::Store;
}

cause::Party partyOf(const Actor &actor, const Access &access)
{
    return {actor.name, actor.stream, access.kind, actor.site->location.line};
}

} // namespace

ByteRanges::ByteRanges(const Box &box)
{
    box.forEachRow([&](std::uint64_t offset) { add(box.address + offset, box.address + offset + box.width); });
    sort();
}

void ByteRanges::add(DeviceAddress begin, DeviceAddress end)
{
    if (!m_ranges.empty() && begin >= m_ranges.back().first && begin <= m_ranges.back().second) {
        m_ranges.back().second = std::max(m_ranges.back().second, end);
        return;
    }
    if (m_sorted >= mostRanges) {
        m_leftOut = {m_leftOut.first == 0 ? begin : std::min(m_leftOut.first, begin), std::max(m_leftOut.second, end)};
        return;
    }
    m_ranges.emplace_back(begin, end);
    if (m_ranges.size() > 2 * m_sorted + 256)
        sort();
}

void ByteRanges::sort()
{
    std::ranges::sort(m_ranges);
    m_sorted = 0;
    for (const auto &range : m_ranges) {
        if (m_sorted > 0 && range.first <= m_ranges[m_sorted - 1].second)
            m_ranges[m_sorted - 1].second = std::max(m_ranges[m_sorted - 1].second, range.second);
        else
            m_ranges[m_sorted++] = range;
    }
    m_ranges.resize(m_sorted);
}

std::optional<DeviceAddress> ByteRanges::firstIn(DeviceAddress begin, DeviceAddress end) const
{
    const auto found = std::ranges::partition_point(m_ranges, [&](const auto &range) { return range.second <= begin; });
    const bool meets = found != m_ranges.end() && found->first < end && begin < end;
    return meets ? std::optional(std::max(begin, found->first)) : std::nullopt;
}

DeviceAddress ByteRanges::endOfRangeAt(DeviceAddress address) const
{
    return std::ranges::partition_point(m_ranges, [&](const auto &range) { return range.second <= address; })->second;
}

std::optional<DeviceAddress> ByteRanges::firstIn(const ByteRanges &other) const
{
    if (other.m_ranges.size() > m_ranges.size())
        return other.firstIn(*this);
    for (const auto &[begin, end] : other.m_ranges)
        if (const auto address = firstIn(begin, end))
            return address;
    return std::nullopt;
}

void Hazards::check(const Block &block, const Actor &actor, const Clock &after, const Access &access)
{
    const auto found = m_pending.find(block.address);
    if (found == m_pending.end())
        return;
    Clock signallers;
    for (const Pending &earlier : found->second) {
        const bool isSignal = earlier.access.isSignal || access.isSignal;
        const bool interacts =
            conflicts(earlier.access.kind, access.kind) || (isSignal && access.kind == AccessKind::Atomic);
        const auto address =
            interacts && !earlier.isCoveredBy(after) ? earlier.access.ranges.firstIn(access.ranges) : std::nullopt;
        if (address && isSignal)
            signallers.add(earlier.actor.moment);
        else if (address)
            report(block, *address, earlier, actor, access);
    }
    excuse(signallers);
}

bool Hazards::Pending::isCoveredBy(const Clock &clock) const
{
    return clock.covers(actor.moment)
        || std::ranges::any_of(waits.moments(), [&](Moment wait) { return clock.covers(wait); });
}

// The older half gives way to one access to the whole block for each stream.
void Hazards::makeRoom(const Block &block, std::vector<Pending> &pending)
{
    const auto half = pending.begin() + mostPendingInBlock / 2;
    std::map<std::uint64_t, Pending> latest;
    for (Pending &older : std::span(pending.begin(), half))
        latest[older.actor.moment.sequence] = older;
    pending.erase(pending.begin(), half);
    if (latest.size() > mostPendingInBlock / 4)
        return doubt();
    for (auto &[sequence, older] : latest) {
        older.access = {AccessKind::Store, ByteRanges({block.address, block.size}), {}, true};
        pending.insert(pending.begin(), std::move(older));
    }
}

void Hazards::doubt()
{
    if (!std::exchange(m_hasDoubted, true))
        program::send(program::SearchCut{});
}

void Hazards::excuse(const Clock &signallers)
{
    if (signallers.empty())
        return;
    doubt();
    dropCoveredBy(signallers);
}

void Hazards::add(const Block &block, const Actor &actor, Access access)
{
    std::vector<Pending> &pending = m_pending[block.address];
    // Whatever races with the earlier of two equal accesses in one stream, races with the later.
    std::erase_if(pending, [&](const Pending &earlier) {
        return earlier.actor.moment.sequence == actor.moment.sequence && earlier.access.kind == access.kind
            && earlier.access.isSignal == access.isSignal && earlier.access.ranges == access.ranges;
    });
    if (pending.size() == mostPendingInBlock)
        makeRoom(block, pending);
    pending.push_back({actor, std::move(access)});
    if (block.isOnHost())
        onHostBlockChanged(block.address);
}

DeviceAddress Hazards::checkHost(const Block &block, DeviceAddress begin, DeviceAddress end, bool isWrite)
{
    DeviceAddress nextRace = block.address + block.size;
    const auto found = m_pending.find(block.address);
    if (found == m_pending.end())
        return nextRace;
    const AccessKind kind = isWrite ? AccessKind::Store : AccessKind::Load;
    const Clock waits = host::knownWaits();
    Clock signallers;
    bool hasRaced = false;
    for (Pending &earlier : found->second) {
        if (earlier.hasRacedWithHost || !conflicts(earlier.access.kind, kind) || earlier.isCoveredBy(waits))
            continue;
        const auto address = earlier.access.ranges.firstIn(begin, block.address + block.size);
        if (address && *address < end && earlier.access.isSignal) {
            signallers.add(earlier.actor.moment);
        } else if (address && *address < end) {
            earlier.hasRacedWithHost = hasRaced = true;
            report(block, *address, earlier, {.site = &program::currentHostSite()}, {.kind = kind});
        } else if (address) {
            nextRace = std::min(nextRace, *address);
        }
    }
    if (hasRaced)
        onHostBlockChanged(block.address);
    excuse(signallers);
    return nextRace;
}

bool Hazards::endangers(const Block &block, bool isWrite, const Clock &waits) const
{
    const auto found = m_pending.find(block.address);
    return found != m_pending.end() && std::ranges::any_of(found->second, [&](const Pending &pending) {
               return (isWrite || pending.access.kind != AccessKind::Load) && !pending.isCoveredBy(waits);
           });
}

std::vector<Hazards::Pages> Hazards::pagesInUse(const Block &block) const
{
    // These bound the time that protecting them takes at each launch or copy.
    constexpr std::size_t mostAccesses = 16;
    constexpr std::size_t mostRunsOfOne = 4;
    const auto found = m_pending.find(block.address);
    if (found == m_pending.end())
        return {};
    const auto isUnknownToHost = [](const Pending &pending) {
        return !pending.hasRacedWithHost && !pending.access.isSignal && pending.waits.empty();
    };
    std::vector<Pages> all;
    for (const Pending &pending :
         found->second | std::views::reverse | std::views::filter(isUnknownToHost) | std::views::take(mostAccesses)) {
        const std::size_t first = all.size();
        DeviceAddress from = block.address;
        while (const auto address = pending.access.ranges.firstIn(from, block.address + block.size)) {
            const DeviceAddress page = *address / hostPageBytes * hostPageBytes;
            if (all.size() == first || (page != from && all.size() - first < mostRunsOfOne))
                all.push_back({page, 0, pending.access.kind != AccessKind::Load});
            all.back().end = from = roundedUp(pending.access.ranges.endOfRangeAt(*address), hostPageBytes);
        }
    }
    std::ranges::sort(all, {}, [](const Pages &pages) { return std::pair(pages.racesWithLoads, pages.begin); });
    std::vector<Pages> joined;
    for (const Pages &pages : all) {
        if (joined.empty() || joined.back().racesWithLoads != pages.racesWithLoads || joined.back().end < pages.begin)
            joined.push_back(pages);
        joined.back().end = std::max(joined.back().end, pages.end);
    }
    return joined;
}

void Hazards::addWait(const Clock &finished, Moment wait)
{
    for (auto &[block, accesses] : m_pending) {
        bool isFirstWait = false;
        for (Pending &pending : accesses) {
            if (!pending.waits.covers({wait.sequence, 0}) && pending.isCoveredBy(finished)) {
                isFirstWait = isFirstWait || pending.waits.empty();
                pending.waits.add(wait);
            }
        }
        if (isFirstWait && !isDeviceAddress(block))
            onHostBlockChanged(block);
    }
}

void Hazards::dropCoveredBy(const Clock &finished)
{
    for (auto next = m_pending.begin(); next != m_pending.end();) {
        const DeviceAddress block = next->first;
        const std::size_t dropped =
            std::erase_if(next->second, [&](const Pending &pending) { return pending.isCoveredBy(finished); });
        next = next->second.empty() ? m_pending.erase(next) : std::next(next);
        if (dropped > 0 && !isDeviceAddress(block))
            onHostBlockChanged(block);
    }
}

void Hazards::report(const Block &block, DeviceAddress address, const Pending &earlier, const Actor &actor,
                     const Access &access)
{
    if (!earlier.waits.empty() && host::hasUnseenOrder())
        return doubt();
    if (!m_reported.emplace(earlier.actor.site, actor.site).second)
        return;
    Finding finding = hostFinding(
        cause::MissingWait{partyOf(earlier.actor, earlier.access), partyOf(actor, access), block.nameAt(address)},
        *actor.site, earlier.actor.site);
    if (access.location.line != 0)
        finding.location = access.location;
    if (earlier.access.location.line != 0)
        finding.otherLocation = earlier.access.location;
    if (block.element.size != 0)
        finding.element = {block.name, static_cast<std::int64_t>((address - block.address) / block.element.size)};
    finding.launch = static_cast<std::uint32_t>(std::max(actor.launch, earlier.actor.launch));
    program::send(std::move(finding));
}

} // namespace kernelpad::runtime
