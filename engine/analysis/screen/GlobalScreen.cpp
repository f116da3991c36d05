#include "engine/analysis/screen/GlobalScreen.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

using cpu::ProbeKind;

constexpr std::size_t mostWaitingSpans = 128;
constexpr std::size_t mostPages = 512;

// The lanes whose bytes come right after those of the lane before.
[[KP_VECTORISED]] LaneMask followingLanes(const Cells &offsets, std::uint32_t bytes)
{
    if (stepsBy(offsets, bytes))
        return cpu::allLanes;
    Cells before;
    std::memcpy(&before[1], offsets.data(), sizeof before - sizeof before[0]);
    before[0] = 0;
    LaneMask following = 0;
    for (std::uint32_t lane = 0; lane < warpSize; ++lane)
        following |= laneBit(lane) & -LaneMask{offsets[lane] - before[lane] == bytes};
    return following;
}

[[KP_VECTORISED]] ByteSpan spanOfOffsets(const Cells &offsets)
{
    std::uint32_t lowest = ~0U;
    std::uint32_t highest = 0;
    for (const std::uint32_t offset : offsets) {
        lowest = std::min(lowest, offset);
        highest = std::max(highest, offset);
    }
    return {lowest, std::uint64_t{highest} + 1};
}

// As areSame() reads it.
[[gnu::always_inline]] inline void keep(const cpu::Probe &probe, cpu::Probe &copy)
{
    constexpr std::size_t bytesWithRuns = offsetof(cpu::Probe, offsets) + 4 * sizeof(std::uint32_t);
    std::memcpy(&copy, &probe, bytesWithRuns);
    if (probe.runLength == 0)
        copy.offsets = probe.offsets;
}

// Calls visit(span) for all of a probe's bytes, and gives whether each call gave true.
template <class Visit>
[[gnu::always_inline]] inline bool allSpansOf(const cpu::Probe &probe, Visit visit)
{
    const bool isDense = probe.stride == probe.width;
    const std::uint32_t bytes = probe.width * (isDense ? probe.count : 1U);
    bool holds = true;
    if (probe.runLength != 0 && probe.step == bytes && (isDense || probe.count == 1)) {
        const LaneMask firstLanes = probe.runLength == 32 ? 1 : probe.runLength == 16 ? 0x10001 : 0x1010101;
        forEachRun(probe.lanes, ~firstLanes, [&](unsigned first, unsigned last) {
            const std::uint32_t start =
                probe.offsets[first >> std::countr_zero(probe.runLength)] + (first & (probe.runLength - 1)) * bytes;
            holds &= visit(ByteSpan{start, start + (last - first + 1) * std::uint64_t{bytes}});
        });
        return holds;
    }
    const Cells offsets = probe.runLength != 0 ? withoutRuns(probe).offsets : probe.offsets;
    const LaneMask following = (probe.lanes & probe.lanes << 1) == 0 ? 0 : followingLanes(offsets, bytes);
    for (std::uint64_t access = 0; access < (isDense ? 1U : probe.count); ++access)
        forEachRun(probe.lanes, following, [&](unsigned first, unsigned last) {
            const std::uint64_t start = access * probe.stride;
            holds &= visit(ByteSpan{start + offsets[first], start + offsets[last] + bytes});
        });
    return holds;
}

// Calls visit(span) for each run of a page's cells.
template <class Visit>
bool allSpansOf(std::uint64_t firstCell, std::uint32_t cells, unsigned cellBytes, Visit visit)
{
    bool holds = true;
    forEachRun(cells, cpu::allLanes, [&](unsigned first, unsigned last) {
        holds &= visit(ByteSpan{(firstCell + first) * cellBytes, (firstCell + last + 1) * cellBytes});
    });
    return holds;
}

// The lanes that are in one page of 32 cells.
struct PageLanes {
    LaneMask lanes = 0;
    std::uint32_t cellBits = 0;
    Cells cells;
};

[[KP_VECTORISED]] void findPageLanes(const Cells &__restrict offsets, std::uint32_t start, unsigned shift,
                                     LaneMask among, PageLanes &__restrict found)
{
    const std::uint32_t first = (offsets[firstLane(among)] + start) >> shift;
    LaneMask lanes = 0;
    std::uint32_t bits = 0;
    for (std::uint32_t lane = 0; lane < warpSize; ++lane) {
        const std::uint32_t cell = (offsets[lane] + start) >> shift;
        const std::uint32_t isInside = among >> lane & std::uint32_t{(cell ^ first) < 32};
        lanes |= isInside << lane;
        bits |= isInside << cell % 32;
        found.cells[lane] = (isInside != 0 ? cell : first) % 32;
    }
    found.lanes = lanes;
    found.cellBits = bits;
}

} // namespace

[[gnu::flatten]] void cover(PartialCopy &copy, const cpu::Probe &probe)
{
    const std::uint64_t reach = (probe.count - 1) * std::uint64_t{probe.stride} + probe.width;
    // Lanes that are near each other need not be taken apart.
    if (const ByteSpan all = probe.runLength == 0 ? spanOfOffsets(probe.offsets) : ByteSpan();
        !all.empty() && all.end - all.begin + reach <= PartialCopy::pageBytes)
        return copy.cover({all.begin, all.end - 1 + reach});
    allSpansOf(probe, [&](ByteSpan span) {
        copy.cover(span);
        return true;
    });
}

auto GlobalScreen::allTags()
{
    return [this](auto visit) {
        for (Page &page : m_pages)
            visit(page.tags);
    };
}

void GlobalScreen::synchronise(unsigned warp)
{
    m_clock.synchronise(warp, allTags());
}

void GlobalScreen::passBarrier()
{
    m_clock.passBarrier(allTags());
    m_isAcquiredByAll = m_acquirer.has_value();
    if (m_hasPending)
        for (Array &array : m_byRegion | std::views::values)
            array.pending.passBarrier();
}

GlobalScreen::Array &GlobalScreen::arrayOf(const cpu::Region &region, ProbeKind kind)
{
    auto &[recent, found] = m_recent[region.id % m_recent.size()];
    if (recent != &region) [[unlikely]] {
        found = &m_byRegion[recent = &region];
        found->screened = found->screened ? found->screened : m_arrays.find(region, kind);
    }
    return *found;
}

// The array, with the probe's bytes in place.
[[gnu::always_inline]] inline GlobalScreen::Array &GlobalScreen::reach(const cpu::Region &region,
                                                                       const cpu::Probe &probe)
{
    Array &array = arrayOf(region, probe.kind);
    if (PartialCopy *copy = array.screened ? array.screened->copy : nullptr; copy && !copy->isComplete())
        cover(*copy, probe);
    return array;
}

void GlobalScreen::skip(const cpu::Region &region, const cpu::Probe &probe)
{
    reach(region, probe);
}

bool GlobalScreen::add(const cpu::Region &region, const cpu::Probe &probe, bool isLastBlock)
{
    Array &array = reach(region, probe);
    if (!array.screened)
        return false;
    const Sharing sharing = array.screened->plan.sharing;
    if (sharing > Sharing::Once)
        return addInOrder(array, region, probe, isLastBlock);
    return sharing == Sharing::Once && probe.kind != ProbeKind::Atomic ? addOnce(array, probe) : addTo(array, probe);
}

bool GlobalScreen::addTicket(const cpu::Region &region, const cpu::Probe &probe, bool isLastBlock)
{
    if (!canRelease(region, probe))
        return add(region, probe, isLastBlock);
    Array &array = reach(region, probe);
    return array.screened && addTo(array, probe) && takeTicket(probe, isLastBlock);
}

// It is being read until a wait, so nothing may write the array.
bool GlobalScreen::addCopySource(const cpu::Region &region, cpu::Probe probe)
{
    probe.kind = ProbeKind::Load;
    Array &array = reach(region, probe);
    return array.screened && array.screened->plan.sharing == Sharing::ReadOnly && addTo(array, probe);
}

[[gnu::noinline]] bool GlobalScreen::addInOrder(Array &array, const cpu::Region &region, const cpu::Probe &given,
                                                bool isLastBlock)
{
    const cpu::Probe probe = withoutRuns(given);
    if (array.screened->isHandedOver && !isAcquired(array, region, probe))
        return false;
    // Until its next barrier no other thread may come here, so the loads of the one that took over need no Tags.
    if (const ScreenedArray &screened = *array.screened; screened.isHandedOver && !m_isAcquiredByAll
        && probe.kind == ProbeKind::Load && allSpansOf(given, [&](ByteSpan span) { return screened.isWritten(span); }))
        return true;
    array.wasLoadedBeforeTicket |= isLastBlock && !m_acquirer && loads(probe.kind) && probe.kind != ProbeKind::Atomic;
    if (m_followsTickets) {
        array.pending.access(probe.warp, probe.lanes);
        m_hasPending = true;
    }
    return addTo(array, probe);
}

bool GlobalScreen::addTo(Array &here, const cpu::Probe &probe)
{
    const ScreenedArray &array = *here.screened;
    const Sharing sharing = array.plan.sharing;
    if (sharing > Sharing::Once && !array.comparesValues())
        return addToPages(here, probe, probe.kind);
    if (array.comparesValues() && probe.kind == ProbeKind::Atomic)
        return m_arrays.revise(array, {.sharing = Sharing::Nearby, .values = StoredValues::Differ});
    if (sharing > Sharing::Once)
        return (!loads(probe.kind) || addToPages(here, probe, stores(probe.kind) ? ProbeKind::Load : probe.kind))
            && (!stores(probe.kind) || addToPages(here, probe, ProbeKind::Flag));
    if (sharing == Sharing::OneValue)
        return probe.kind == ProbeKind::Store || m_arrays.revise(array, {Sharing::Nearby});
    if (sharing == Sharing::Once ? probe.kind == ProbeKind::Atomic : sharing != sharingFor(probe.kind))
        return m_arrays.revise(array, {Sharing::Nearby});
    if (sharing == Sharing::Once)
        return addOnce(here, probe);
    return !array.captured->written || allSpansOf(probe, [&](ByteSpan span) { return array.wasWritten(span); });
}

[[gnu::flatten]] bool GlobalScreen::addOnce(Array &array, const cpu::Probe &probe)
{
    const ScreenedArray &screened = *array.screened;
    endStreak(array);
    // A sum that a loop keeps in memory.
    if (probe.kind == ProbeKind::Load || probe.kind == ProbeKind::Update) {
        if (std::exchange(array.latestBlock, m_block) == m_block && areSame(array.latest, probe)) {
            array.hasRepeats = true;
            return !screened.plan.dropsStores || m_arrays.keepStores(screened);
        }
        keep(probe, array.latest);
    }
    if (loads(probe.kind) && screened.captured->written
        && !allSpansOf(probe, [&](ByteSpan span) { return screened.wasWritten(span); }))
        return m_arrays.revise(screened, {Sharing::Nearby});
    const std::size_t spans = array.waiting.size();
    if (!allSpansOf(probe, [&](ByteSpan span) { return own(array, span); }))
        return false;
    if (array.waiting.size() == spans && spans != 0)
        beginStreak(array);
    return true;
}

void GlobalScreen::beginStreak(Array &array)
{
    if (!array.streak && m_usedStreaks == m_streaks.size())
        return;
    array.streak = array.streak ? array.streak : &m_streaks[m_usedStreaks++];
    const CapturedArray &captured = *array.screened->captured;
    const std::uint64_t next = array.waiting.back().end;
    const PartialCopy *copy = array.screened->copy;
    *array.streak = {captured.address + next,
                     captured.address + (copy ? copy->endOfCovered(next - 1) : captured.contents.bytes.size()),
                     !captured.written && !array.hasRepeats};
}

void GlobalScreen::endStreak(Array &array)
{
    if (array.streak && array.streak->next != 0)
        array.waiting.back().end = std::exchange(*array.streak, {}).next - array.screened->captured->address;
}

bool GlobalScreen::own(Array &array, ByteSpan span)
{
    constexpr std::uint64_t longSpan = 4096; // what still waits at the end is entered on one core
    if (!array.waiting.empty()) {
        ByteSpan &last = array.waiting.back();
        if (last.end == span.begin) {
            last.end = span.end;
            return true;
        }
        if ((array.waiting.size() == mostWaitingSpans || last.end - last.begin >= longSpan) && !enterWaiting(array))
            return false;
    }
    array.waiting.push_back(span);
    array.screened->owned.prefetch(span.begin);
    return true;
}

[[gnu::noinline]] bool GlobalScreen::enterWaiting(Array &array)
{
    ScreenedArray &screened = *array.screened;
    const bool mayBeRead = screened.plan.sharing > Sharing::Once;
    bool clashes = false;
    for (const ByteSpan span : array.waiting) {
        clashes |= screened.owned.set(span, m_isConcurrent) || (mayBeRead && screened.read.hasAny(span));
        array.ownedBytes += span.end - span.begin;
    }
    array.waiting.clear();
    return !clashes || m_arrays.noteClash(screened);
}

GlobalScreen::Page &GlobalScreen::pageOf(Array &array, std::uint32_t index)
{
    const auto [entry, isNew] = m_pageIndices.try_emplace({&array, index}, static_cast<std::uint32_t>(m_pages.size()));
    return isNew ? m_pages.emplace_back(&array, index) : m_pages[entry->second];
}

bool GlobalScreen::addToPages(Array &array, const cpu::Probe &probe, ProbeKind kind)
{
    const ScreenedArray &screened = *array.screened;
    if (array.cellBytes == 0)
        array.cellBytes = std::min<unsigned>(screened.plan.cellBytes, probe.width);
    if (probe.width < array.cellBytes)
        return m_arrays.revise(screened, {Sharing::Nearby, probe.width});
    const auto shift = static_cast<unsigned>(std::countr_zero(array.cellBytes));
    const TagUpdate update = m_clock.updateFor(kind, probe.warp);
    for (std::uint32_t access = 0; access < probe.count; ++access) {
        for (std::uint32_t part = 0; part < probe.width; part += array.cellBytes) {
            const std::uint32_t start = access * probe.stride + part;
            PageLanes found;
            for (LaneMask rest = probe.lanes; rest != 0; rest &= ~found.lanes) {
                findPageLanes(probe.offsets, start, shift, rest, found);
                Page &page = pageOf(array, ((probe.offsets[firstLane(rest)] + start) >> shift) / pageCells);
                const bool isOrdered = std::has_single_bit(found.lanes)
                    ? update.apply(page.tags[found.cells[0]], firstLane(rest))
                    : update.apply(page.tags.data(), found.cells, found.lanes);
                if (!isOrdered && kind == ProbeKind::Store && screened.plan.values == StoredValues::Untried)
                    return m_arrays.revise(screened, {.values = StoredValues::Compared});
                if (!isOrdered || !addToPage(page, kind, found.cellBits))
                    return false;
            }
        }
    }
    return m_pages.size() < 2 * m_keptPages + mostPages || enterOldPages();
}

bool GlobalScreen::addToPage(Page &page, ProbeKind kind, std::uint32_t cells)
{
    const ScreenedArray &screened = *page.array->screened;
    const auto isWritten = [&](ByteSpan span) { return screened.isWritten(span); };
    if (loads(kind) && screened.captured->written
        && !allSpansOf(std::uint64_t{page.index} * pageCells, cells & ~page.stored & ~page.flagged,
                       page.array->cellBytes, isWritten))
        return screened.wasEnteredEarly && m_arrays.noteClash(screened);
    if (kind == ProbeKind::ReadOnlyLoad && (cells & (page.stored | page.updated)) != 0)
        return false;
    (isShareableWrite(kind) ? page.updated : stores(kind) ? page.stored : page.read) |= cells;
    page.flagged |= kind == ProbeKind::Flag ? cells : 0;
    return !m_arrays.defersAtomics || (page.updated & ~page.flagged & (page.read | page.stored)) == 0;
}

bool GlobalScreen::enter(const Page &page)
{
    ScreenedArray &screened = *page.array->screened;
    const auto holdsFor = [&](std::uint32_t cells, auto visit) {
        return allSpansOf(std::uint64_t{page.index} * pageCells, cells, page.array->cellBytes, visit);
    };
    const auto share = [&](ByteBits &bits, ByteSpan span) {
        bits.set(span, m_isConcurrent);
        return !screened.owned.hasAny(span) || m_arrays.noteClash(screened);
    };
    if (screened.isHandedOver)
        return holdsFor(page.stored, [&](ByteSpan span) {
            screened.owned.set(span, false);
            return true;
        });
    const std::uint32_t owned = page.stored | (page.read & page.updated);
    return holdsFor(owned, [&](ByteSpan span) { return own(*page.array, span); })
        && holdsFor(page.read & ~owned, [&](ByteSpan span) { return share(screened.read, span); })
        && holdsFor(page.updated & ~owned, [&](ByteSpan span) { return share(screened.updated, span); });
}

// As if another block had made those accesses, which can only show more races.
bool GlobalScreen::enterOldPages()
{
    const std::size_t old = m_pages.size() - mostPages / 2;
    std::size_t kept = 0;
    bool isClean = true;
    m_pageIndices.clear();
    for (std::size_t index = 0; index < m_pages.size(); ++index) {
        const Page &page = m_pages[index];
        if (ScreenedArray &screened = *page.array->screened;
            index < old && screened.plan.sharing == Sharing::Nearby && !screened.isHandedOver) {
            if (!screened.wasEnteredEarly)
                screened.wasEnteredEarly = true;
            isClean &= enter(page);
        } else {
            m_pageIndices[{page.array, page.index}] = static_cast<std::uint32_t>(kept);
            m_pages[kept++] = page;
        }
    }
    m_pages.resize(kept);
    m_keptPages = kept - mostPages / 2;
    return isClean;
}

bool GlobalScreen::endBlock()
{
    const bool isClean = std::ranges::all_of(m_pages, [this](const Page &page) { return enter(page); });
    dropBlock();
    return isClean;
}

void GlobalScreen::dropBlock()
{
    ++m_block;
    m_hasFenced = false;
    if (std::exchange(m_hasPending, false))
        for (Array &array : m_byRegion | std::views::values)
            if (!std::exchange(array.pending, {}).isEmpty() && !array.screened->hasUnreleased)
                array.screened->hasUnreleased = true;
    if (m_pages.empty())
        return;
    m_pages.clear();
    m_pageIndices.clear();
    m_keptPages = 0;
}

bool GlobalScreen::finish()
{
    bool isClean = true;
    for (Array &array : m_byRegion | std::views::values) {
        if (!array.screened)
            continue;
        endStreak(array);
        isClean &= enterWaiting(array);
        array.screened->ownedBytes += std::exchange(array.ownedBytes, 0);
    }
    return isClean;
}

} // namespace kernelpad::analysis
