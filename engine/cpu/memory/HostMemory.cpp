#include "engine/cpu/memory/HostMemory.h"

#include <cstdlib>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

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

std::uint64_t machineMemoryBytes()
{
    const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::uint64_t limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(physical, limit) : physical;
}

} // namespace kernelpad::cpu
