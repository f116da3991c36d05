#include "engine/cpu/memory/HostMemory.h"

#include <atomic>
#include <cstdlib>
#include <sys/mman.h>

namespace kernelpad::cpu {

void HostMemory::Free::operator()(void *block) const noexcept
{
    std::free(block);
}

HostMemory::HostMemory(std::size_t bytes)
{
    constexpr std::size_t cacheLine = 64;
    constexpr std::size_t page = 4096;
    constexpr std::size_t hugePage = 2 << 20;
    const std::size_t alignment = bytes >= 2 * hugePage ? hugePage : cacheLine;
    // A kernel walks its arrays in step, and equal offsets in their pages would put them in the same sets of the cache.
    static std::atomic<std::size_t> largeBlocks;
    const std::size_t skipped = bytes >= 16 * page ? largeBlocks++ * 5 * cacheLine % page : 0;
    std::size_t room = bytes + skipped + alignment;
    m_block.reset(std::calloc(room, 1));
    void *start = m_block.get();
    if (!start)
        throw std::bad_alloc();
    m_data = static_cast<std::byte *>(std::align(alignment, bytes + skipped, start, room)) + skipped;
    if (alignment == hugePage)
        madvise(start, bytes + skipped, MADV_HUGEPAGE);
}

} // namespace kernelpad::cpu
