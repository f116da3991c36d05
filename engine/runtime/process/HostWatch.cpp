#include "engine/runtime/process/HostWatch.h"

#include "engine/program/inside/Channel.h"

#include "engine/runtime/core/Reports.h"
#include "engine/runtime/memory/Marker.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/HostHeap.h"

#include <utility>

namespace kernelpad::runtime {
namespace {

// How far ahead to look for the next unwritten byte.
constexpr std::uint64_t lookAhead = 1 << 16;

// The host's accesses this far past a managed or pinned array are seen. Small blocks would slow down their neighbours.
constexpr std::uint64_t watchedPastEnd = 128;
constexpr std::uint64_t smallestWatchedToEnd = 1024;

HostWatch::Range overlapOf(HostWatch::Range a, HostWatch::Range b)
{
    const DeviceAddress begin = std::max(a.first, b.first);
    return {begin, std::max(begin, std::min(a.second, b.second))};
}

HostWatch::Range unitsTouching(DeviceAddress address, std::uint64_t bytes, std::uint64_t unit)
{
    return {address / unit * unit, (address + bytes + unit - 1) / unit * unit};
}

HostWatch::Range wordsInside(HostWatch::Range range)
{
    const DeviceAddress begin = (range.first + wordBytes - 1) / wordBytes * wordBytes;
    return {begin, std::max(begin, range.second / wordBytes * wordBytes)};
}

// The runs that have at least so many bytes.
std::vector<HostWatch::Range> markersIn(HostWatch::Range words, std::uint64_t leastBytes)
{
    std::vector<HostWatch::Range> runs;
    for (DeviceAddress word = words.first; word < words.second; word += leastBytes) {
        if (wordAt(word) != unwrittenMarker)
            continue;
        const HostWatch::Range run = markersAround(word, words.first, words.second);
        if (run.second - run.first >= leastBytes)
            runs.push_back(run);
        word = run.second - wordBytes;
    }
    return runs;
}

bool isElementUnwritten(const Block &block, std::uint64_t offset, std::uint64_t bytes)
{
    const auto [begin, end] = unitsTouching(offset, bytes, std::max<std::uint64_t>(block.element.size, 1));
    return !block.written.hasAny(begin, std::min(end, block.size) - begin);
}

} // namespace

constinit WatchedPages watchedPages{};

HostWatch::HostWatch(Memory &memory, Hazards &hazards, PageGuard &guard)
    : m_memory(memory)
    , m_hazards(hazards)
    , m_guard(guard)
{
    memory.onHostBlockChanged = hazards.onHostBlockChanged = [this](DeviceAddress block) { refresh(block); };
}

void HostWatch::count(Range range, bool isWrite, int change)
{
    for (DeviceAddress page = range.first / hostPageBytes * hostPageBytes; page < range.second; page += hostPageBytes)
        watchedPages.countOf(page, isWrite) += change;
}

void HostWatch::refresh(DeviceAddress address)
{
    const Block *block = m_memory.findNear(address);
    if (block && block->address != address)
        block = nullptr;
    if (block && !block->freedAt)
        m_guard.refresh(*block);
    else
        m_guard.remove(address);
    Watched &watched = m_watched[address];
    watched.bytes = block ? block->size : watched.bytes;
    for (const bool isWrite : {false, true}) {
        const bool isWanted =
            block && (block->freedAt || !block->written.isComplete() || m_hazards.endangers(*block, isWrite));
        if (std::exchange(watched.kinds[isWrite], isWanted) != isWanted)
            count({address, address + watched.bytes}, isWrite, isWanted ? 1 : -1);
    }
    const bool hasEnd = block && !block->freedAt && block->hostMemory && block->size >= smallestWatchedToEnd;
    if (std::exchange(watched.isEndWatched, hasEnd) != hasEnd)
        for (const bool isWrite : {false, true})
            count({address + watched.bytes, address + watched.bytes + watchedPastEnd}, isWrite, hasEnd ? 1 : -1);
    if (!block)
        m_watched.erase(address);
    ++watchedPages.epoch;
}

std::optional<Finding> HostWatch::unreachable(const HostUse &use, const char *function)
{
    const Block *block = m_memory.findNear(use.address);
    if (!block || (block->isOnHost() && !block->freedAt))
        return std::nullopt;
    const program::HostSite &site = program::currentHostSite();
    if ((!function || std::string_view(function).starts_with("mem")) && program::isMentionedAt(site, "thrust"))
        function = "Thrust";
    const std::uint64_t offset = use.address - block->address;
    const bool isElement = block->element.size == 0 && use.usesValue && !function && offset < block->size;
    return hostFinding(cause::HostAccess{use.isWrite ? cause::AccessKind::Store : cause::AccessKind::Load,
                                         isElement ? fmt::format("{}[{}]", block->name, offset / use.bytes)
                                                   : block->nameAt(use.address),
                                         function ? function : "", block->isOnHost()},
                       site, block->isOnHost() ? block->freedAt : block->site);
}

HostWatch::Range HostWatch::check(const HostUse &use)
{
    if (Block *block = m_memory.find(use.address))
        return checkBlock(*block, use);
    Range quiet = m_memory.gapAround(use.address);
    quiet = overlapOf(quiet, checkPastBlock(quiet.first, use));
    for (UnwrittenCopy &copy : m_copies)
        quiet = overlapOf(quiet, checkCopy(copy, use));
    dropCompleteCopies();
    return quiet;
}

HostWatch::Range HostWatch::checkPastBlock(DeviceAddress end, const HostUse &use)
{
    const Block *block = m_memory.find(end - 1);
    if (!block || !block->hostMemory)
        return {0, ~DeviceAddress{0}};
    if (use.address - end >= watchedPastEnd)
        return {end + watchedPastEnd, ~DeviceAddress{0}};
    if (m_overrun.insert(block->address).second)
        program::send(hostFinding(cause::HostOverrun{use.isWrite ? cause::AccessKind::Store : cause::AccessKind::Load,
                                                     {},
                                                     block->name,
                                                     use.address + use.bytes - block->address,
                                                     block->size},
                                  program::currentHostSite(), block->site));
    // Further on it would damage the heap, which the runtime shares.
    if (use.isWrite && use.address + use.bytes - end >= watchedPastEnd)
        endProgram();
    return {};
}

void HostWatch::checkHeap(DeviceAddress word, bool isReported, const char *function)
{
    const std::optional<HostHeap::HeapBlock> block = hostHeap.holding(word);
    if (!block)
        return;
    const auto runs = markersIn(wordsInside({block->start, block->start + block->bytes}), 2 * wordBytes);
    // A copy that is missing or short leaves one run, or two in a huge array; many are the unset members of structs. An
    // array that is as large as none of the device's is the host's own affair.
    if (isReported && runs.size() <= 2 && m_memory.hasHadBlockOf(block->bytes)) {
        const program::HostSite &site = program::hostSiteOf({&block->caller, 1});
        std::string array = program::hostArrayNameAt(site);
        if (array.empty())
            array = site.location.line == 0 ? "an array" : fmt::format("the array from line {}", site.location.line);
        program::send(hostFinding(cause::UnwrittenOnHost{fmt::format("byte {} of {}", word - block->start, array),
                                                         function ? function : "", true},
                                  program::currentHostSite()));
    }
    for (const auto &[begin, end] : runs)
        clearMarkers(begin, end);
}

HostWatch::Range HostWatch::checkBlock(Block &block, const HostUse &use)
{
    const std::uint64_t offset = use.address - block.address;
    const std::uint64_t bytes = std::min(use.bytes, block.size - offset);
    Range quiet{use.address, m_hazards.checkHost(block, use.address, use.address + bytes, use.isWrite)};
    if (!use.isWrite && !block.written.hasAll(offset, bytes))
        m_memory.removeMarkers(block);
    if (block.written.isComplete())
        return m_hazards.endangers(block, use.isWrite, host::knownWaits())
            ? quiet
            : Range{block.address, block.address + block.size};

    if (use.isWrite && !block.written.hasAll(offset, bytes))
        m_memory.clearMarkersIn(block, offset, bytes);
    // A loop's wrong bound shows at an array's ends.
    const auto [pagesBegin, pagesEnd] = unitsTouching(offset, bytes, hostPageBytes);
    if (use.isWrite && pagesBegin > 0 && pagesEnd < block.size && !block.written.hasAll(offset, bytes)
        && isPastExactStores()) {
        m_memory.markWritten(block, pagesBegin, pagesEnd - pagesBegin);
    } else if (use.isWrite) {
        m_memory.markWritten(block, offset, bytes);
    } else if (use.usesValue && isElementUnwritten(block, offset, bytes)) {
        m_memory.noticeUnseenWrites(block);
        if (!block.written.isComplete())
            program::send(hostFinding(cause::UnwrittenOnHost{block.nameAt(use.address)}, program::currentHostSite()));
        m_memory.setWritten(block, nullptr);
    }
    const std::uint64_t unwritten = block.written.next(offset, std::min(block.size, offset + lookAhead), false);
    return overlapOf(quiet, {use.address, block.address + unwritten});
}

HostWatch::Range HostWatch::checkCopy(UnwrittenCopy &copy, const HostUse &use)
{
    const auto [begin, end] = copy.range;
    if (use.address >= end)
        return {end, ~DeviceAddress{0}};
    if (use.address + use.bytes <= begin)
        return {0, begin};

    const bool takesPage = (use.isWrite || copy.isReported) && isPastExactStores();
    const Range touched =
        overlapOf(copy.range, unitsTouching(use.address, use.bytes, takesPage ? hostPageBytes : wordBytes));
    std::uint64_t markedBytes = 0;
    DeviceAddress firstMarked = 0;
    copy.written.forEachGap(
        touched.first - begin, touched.second - touched.first, [&](std::uint64_t offset, std::uint64_t bytes) {
            for (DeviceAddress word = begin + offset; word < begin + offset + bytes; word += wordBytes)
                if (wordAt(word) == unwrittenMarker) {
                    clearMarkers(word, word + wordBytes);
                    firstMarked = markedBytes == 0 ? word : firstMarked;
                    markedBytes += wordBytes;
                }
        });
    copy.written.mark(touched.first - begin, touched.second - touched.first);
    const std::uint64_t valueBytes = std::min(use.bytes, sizeof(double));
    if (!use.isWrite && use.usesValue && markedBytes >= valueBytes && !std::exchange(copy.isReported, true)) {
        const std::uint64_t index = (std::max(use.address, firstMarked) - copy.start)
            / (copy.elementBytes != 0 ? copy.elementBytes : valueBytes);
        program::send(
            hostFinding(cause::UnwrittenOnHost{fmt::format("element {} of its copy of {}", index, copy.source)},
                        program::currentHostSite(), copy.site));
    }
    const std::uint64_t from = touched.second - begin;
    return {touched.first, begin + copy.written.next(from, std::min(end - begin, from + lookAhead), false)};
}

void HostWatch::addUnwritten(DeviceAddress start, std::span<const Range> gaps, const Block &source,
                             const program::HostSite &site)
{
    constexpr std::size_t mostCopies = 64;
    const Range range = wordsInside({gaps.front().first, gaps.back().second});
    UnwrittenCopy copy{
        .start = start, .range = range, .source = source.name, .elementBytes = source.element.size, .site = &site};
    for (const Range &gap : gaps) {
        // The compiler copies a struct field by field, so the load of one that is never set shows nothing.
        if (gap.second - gap.first < source.element.size)
            continue;
        const auto [begin, end] = wordsInside(gap);
        for (DeviceAddress word = begin; word < end; word += wordBytes)
            wordAt(word) = unwrittenMarker;
        if (begin < end)
            copy.written.unmark(begin - range.first, end - begin, range.second - range.first);
    }
    if (copy.written.isComplete())
        return;
    if (m_copies.size() == mostCopies)
        m_copies.front().written = {};
    for (const bool isWrite : {false, true})
        count(range, isWrite, 1);
    m_copies.push_back(std::move(copy));
    dropCompleteCopies();
    ++watchedPages.epoch;
}

std::vector<HostWatch::Range> HostWatch::unwrittenIn(DeviceAddress address, std::uint64_t bytes) const
{
    // A kernel may copy a struct whose members are not all set.
    std::vector<Range> gaps =
        markersIn(wordsInside({address, address + bytes}),
                  std::clamp(bytes / wordBytes * wordBytes, smallestArrayBytes, 2 * smallestArrayBytes));
    for (const UnwrittenCopy &copy : m_copies) {
        const DeviceAddress begin = copy.range.first;
        const Range common = wordsInside(overlapOf(copy.range, {address, address + bytes}));
        copy.written.forEachGap(
            common.first - begin, common.second - common.first, [&](std::uint64_t offset, std::uint64_t size) {
                for (DeviceAddress word = begin + offset; word < begin + offset + size; word += wordBytes) {
                    if (wordAt(word) != unwrittenMarker)
                        continue;
                    if (gaps.empty() || gaps.back().second != word)
                        gaps.emplace_back(word, word);
                    gaps.back().second += wordBytes;
                }
            });
    }
    return gaps;
}

void HostWatch::forgetUnwritten(DeviceAddress address, std::uint64_t bytes)
{
    for (UnwrittenCopy &copy : m_copies)
        if (const auto [begin, end] = overlapOf(copy.range, unitsTouching(address, bytes, wordBytes)); begin < end)
            copy.written.mark(begin - copy.range.first, end - begin);
    dropCompleteCopies();
}

void HostWatch::dropCompleteCopies()
{
    std::erase_if(m_copies, [&](const UnwrittenCopy &copy) {
        if (copy.written.isComplete())
            for (const bool isWrite : {false, true})
                count(copy.range, isWrite, -1);
        return copy.written.isComplete();
    });
}

} // namespace kernelpad::runtime
