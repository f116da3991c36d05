#include "engine/analysis/screen/PartialCopy.h"

#include "engine/cpu/memory/HostMemory.h"

#include <algorithm>
#include <sys/mman.h>

namespace kernelpad::analysis {
namespace {

// Unlike a block from malloc(), these pages are sure to be untouched.
std::shared_ptr<cpu::HostMemory> mapPages(std::size_t bytes, std::size_t alignment)
{
    const std::size_t mapped = bytes + 2 * alignment;
    void *const block =
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED)
        throw std::bad_alloc();
    madvise(block, mapped, MADV_NOHUGEPAGE);
    void *start = block;
    std::size_t room = mapped;
    return {new cpu::HostMemory(static_cast<std::byte *>(std::align(alignment, bytes, start, room))),
            [block, mapped](const cpu::HostMemory *memory) {
                delete memory;
                munmap(block, mapped);
            }};
}

} // namespace

PartialCopy::PartialCopy(CpuDevice &device, const CapturedArray &array)
    : m_device(device)
    , m_address(array.address)
    , m_original(array.contents.bytes)
    , m_copy(mapPages(m_original.size(), partPages * pageBytes))
    , m_displaced(device.replaceBytes(m_address, m_copy))
    , m_otherOwner(m_displaced ? nullptr : array.contents.owner)
    , m_hasPage((m_original.size() + pageBytes - 1) / pageBytes)
    , m_parts((m_hasPage.size() + partPages - 1) / partPages)
    , m_missingParts(m_parts.size())
{
    for (std::uint64_t part = 0; part < m_parts.size(); ++part)
        m_parts[part].missingPages = pagesIn(part);
}

void PartialCopy::copyPages(std::uint64_t first, std::uint64_t count)
{
    Part &part = m_parts[first / partPages];
    const std::uint64_t missing = part.missingPages;
    for (std::uint64_t page = first; page < first + count; ++page) {
        std::uint64_t end = page;
        while (end < first + count && !m_hasPage[end].load(std::memory_order_relaxed))
            ++end;
        if (end > page)
            std::ranges::copy(m_original.first(std::min(end * pageBytes, m_original.size())).subspan(page * pageBytes),
                              m_copy->data() + page * pageBytes);
        for (part.missingPages -= end - page; page < end; ++page)
            m_hasPage[page].store(true, std::memory_order_release);
    }
    if (part.missingPages == missing)
        return;
    m_begunParts += missing == pagesIn(first / partPages);
    m_copiedPages += missing - part.missingPages;
    m_missingParts -= part.missingPages == 0;
}

void PartialCopy::fetch(std::uint64_t page)
{
    const std::uint64_t part = page / partPages;
    std::unique_lock lock(m_parts[part].mutex, std::try_to_lock);
    if (!lock) {
        fetchAhead(part);
        lock.lock();
    }
    if (m_isDense)
        return copyPages(part * partPages, pagesIn(part));
    copyPages(page, 1);
    if (2 * m_copiedPages >= m_begunParts * partPages && !m_isDense.exchange(true))
        madvise(m_copy->data(), m_original.size(), MADV_HUGEPAGE);
}

// The cores tend to reach a part together. Those that would only wait each take one of the next.
void PartialCopy::fetchAhead(std::uint64_t part)
{
    const std::uint64_t end = std::min<std::uint64_t>(part + 2 + m_copiedPages / partPages, m_parts.size());
    for (std::uint64_t next = part + 1; m_isDense && next < end; ++next)
        if (const std::unique_lock lock(m_parts[next].mutex, std::try_to_lock); lock && m_parts[next].missingPages != 0)
            return copyPages(next * partPages, pagesIn(next));
}

std::uint64_t PartialCopy::endOfCovered(std::uint64_t offset) const
{
    constexpr std::uint64_t mostPages = 16;
    std::uint64_t page = offset / pageBytes + 1;
    for (const std::uint64_t end = std::min<std::uint64_t>(page + mostPages, m_hasPage.size());
         page < end && m_hasPage[page].load(std::memory_order_acquire);)
        ++page;
    return std::min(page * pageBytes, m_original.size());
}

void PartialCopy::finish()
{
    if (m_displaced.use_count() != 1 || 2 * m_copiedPages > m_hasPage.size()) {
        m_isDense = true;
        madvise(m_copy->data(), m_original.size(), MADV_HUGEPAGE);
        return cover({0, m_original.size()});
    }
    for (std::uint64_t page = 0; page < m_hasPage.size(); ++page)
        if (const std::uint64_t start = page * pageBytes; m_hasPage[page])
            std::copy_n(m_copy->data() + start, std::min(pageBytes, m_original.size() - start),
                        m_displaced->data() + start);
    m_device.replaceBytes(m_address, m_displaced);
}

} // namespace kernelpad::analysis
