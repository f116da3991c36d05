#include "engine/runtime/listener/Snapshots.h"

#include "engine/runtime/listener/Interposed.h"

#include <cuda.h>
#include <sys/mman.h>
#include <utility>

namespace kernelpad::listener {

// Chunks stay pinned until the process ends, since unpinning waits for the device.
SharedBytes Snapshots::take(std::uint64_t bytes)
{
    constexpr std::uint64_t alignment = 256;
    constexpr std::uint64_t smallestChunk = 4 << 20;
    const std::uint64_t padded = bytes + alignment - bytes % alignment;
    if (padded > m_free.size()) {
        const std::uint64_t size = std::max(padded, smallestChunk);
        void *chunk = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (chunk == MAP_FAILED)
            return {};
        if (KP_NVIDIA(cuMemHostRegister)(chunk, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)
            != CUDA_SUCCESS) {
            ::munmap(chunk, size);
            return {};
        }
        m_free = {static_cast<std::byte *>(chunk), size};
    }
    return {std::exchange(m_free, m_free.subspan(padded)).first(bytes)};
}

Snapshots::Marker Snapshots::takeMarker()
{
    return {reinterpret_cast<const std::uint32_t *>(take(sizeof(std::uint32_t)).bytes.data())};
}

} // namespace kernelpad::listener
