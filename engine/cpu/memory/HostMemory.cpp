#include "engine/cpu/memory/HostMemory.h"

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
    constexpr std::size_t hugePage = 2 << 20;
    const std::size_t alignment = bytes >= 2 * hugePage ? hugePage : cacheLine;
    std::size_t room = bytes + alignment;
    m_block.reset(std::calloc(room, 1));
    void *start = m_block.get();
    if (!start)
        throw std::bad_alloc();
    m_data = static_cast<std::byte *>(std::align(alignment, bytes, start, room));
    if (alignment == hugePage)
        madvise(m_data, bytes, MADV_HUGEPAGE);
}

} // namespace kernelpad::cpu
