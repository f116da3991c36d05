#include "engine/runtime/process/HostHeap.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Operation.h"
#include "engine/runtime/memory/Marker.h"
#include "engine/runtime/memory/Memory.h"

#include <cwchar>

namespace kernelpad::runtime {

constinit HostHeap hostHeap{};
constinit thread_local ObjectSizes objectSizes;

extern "C" void kernelpadNoteObjectSizes(std::size_t to, std::size_t from)
{
    objectSizes = {to, from};
}

void *HostHeap::add(void *block, std::uint64_t bytes, void *caller)
{
    Entry &entry = entryOf(block);
    entry.block.store(block, std::memory_order_relaxed);
    entry.bytes.store(bytes, std::memory_order_relaxed);
    entry.caller.store(caller, std::memory_order_relaxed);
    return block;
}

void HostHeap::mark(void *start, std::uint64_t bytes)
{
    if (program::settings().search != program::Search::Off)
        std::wmemset(static_cast<wchar_t *>(start), static_cast<wchar_t>(unwrittenMarker), bytes / wordBytes);
}

void *HostHeap::addArray(void *block, std::uint64_t bytes, void *caller)
{
    // Filling takes time, so after so many bytes only an array's two ends get markers.
    constexpr std::uint64_t mostBytes = 256 << 20;
    constexpr std::uint64_t endBytes = 4096;
    if (block && bytes >= smallestArrayBytes) {
        if (bytes <= 2 * endBytes || (m_markedBytes += bytes) <= mostBytes) {
            mark(block, bytes);
        } else {
            mark(block, endBytes);
            mark(static_cast<char *>(block) + bytes / wordBytes * wordBytes - endBytes, endBytes);
        }
    }
    return add(block, bytes, caller);
}

std::optional<HostHeap::HeapBlock> HostHeap::startingAt(DeviceAddress start)
{
    const auto *block = reinterpret_cast<const std::uint64_t *>(start);
    const Entry &entry = entryOf(block);
    if (!block || entry.block != block)
        return std::nullopt;
    // Libraries free and allocate unseen, so glibc's own record, in the word before the block, has to agree.
    constexpr std::uint64_t flags = 7;
    constexpr std::uint64_t isMapped = 2;
    const std::uint64_t header = block[-1];
    const std::uint64_t bytes = entry.bytes;
    const std::uint64_t slack = (header & isMapped) != 0 ? 4096 + 32 : 48;
    return (header & ~flags) - bytes <= slack ? std::optional(HeapBlock{start, bytes, entry.caller}) : std::nullopt;
}

std::optional<HostHeap::HeapBlock> HostHeap::holding(DeviceAddress address)
{
    const auto holds = [&](const Entry &entry) {
        const DeviceAddress start = addressOf(entry.block.load(std::memory_order_relaxed));
        return start != 0 && address - start < entry.bytes.load(std::memory_order_relaxed) && isMappedOnHost(start - 1)
            && startingAt(start);
    };
    const Entry *found = &entryOf(reinterpret_cast<const void *>(m_lastFound.load()));
    if (!holds(*found))
        found = std::ranges::find_if(m_entries, holds);
    return found == m_entries.end() ? std::nullopt : startingAt(m_lastFound = addressOf(found->block.load()));
}

void HostHeap::releaseSoon(void *block, void (*release)(void *), void *caller)
{
    constexpr std::uint64_t largestKept = 32 << 20;
    const std::optional<HeapBlock> known = startingAt(addressOf(block));
    Freed due{{addressOf(block)}, release};
    if (known && known->bytes >= smallestArrayBytes && known->bytes <= largestKept) {
        const std::scoped_lock lock(m_mutex);
        const auto isSame = [&](const Freed &freed) { return freed.block.start == known->start; };
        // The C library is to see a second free at once.
        if (const auto first = std::ranges::find_if(m_freed, isSame); first != m_freed.end())
            std::exchange(*first, {}).release(block);
        else
            due =
                std::exchange(m_freed[m_releases++ % m_freed.size()], {{known->start, known->bytes, caller}, release});
    }
    if (due.release) {
        remove(reinterpret_cast<void *>(due.block.start));
        due.release(reinterpret_cast<void *>(due.block.start));
    }
}

std::optional<HostHeap::HeapBlock> HostHeap::freedAt(DeviceAddress address)
{
    const std::scoped_lock lock(m_mutex);
    for (const Freed &freed : m_freed)
        if (address - freed.block.start < freed.block.bytes)
            return freed.block;
    return std::nullopt;
}

} // namespace kernelpad::runtime
