#include "engine/runtime/process/Allocations.h"
#include "engine/runtime/api/Checks.h"
#include "engine/runtime/process/Call.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

Status<> allocatePitched(Process &process, void **pointer, std::size_t *pitch, std::uint64_t width, std::uint64_t rows)
{
    constexpr std::uint64_t rowAlignment = 512;
    KP_TRY(process.checkNoCapture());
    const std::uint64_t rowBytes = saturatingProduct(width / rowAlignment + (width % rowAlignment != 0), rowAlignment);
    KP_TRY(give(pitch, rowBytes));
    if (Block *block = KP_TRY(allocateFor(process, pointer, MemoryKind::Device, saturatingProduct(rowBytes, rows))))
        block->pitch = rowBytes;
    return {};
}

Status<> allocateWithFlags(Process &process, void **pointer, MemoryKind kind, std::uint64_t bytes, unsigned flags)
{
    KP_TRY(process.checkNoCapture());
    if (Block *block = KP_TRY(allocateFor(process, pointer, kind, bytes)))
        block->flags = flags;
    return {};
}

Status<Block *> pinnedBlockAt(Process &process, const void *pointer)
{
    Block *block = process.memory.find(addressOf(pointer));
    if (!block || !block->isOnHost())
        return invalid("its pointer is not to pinned memory",
                       "Allocate it with cudaHostAlloc(), or pin it with cudaHostRegister().");
    return block;
}

// Prefetches and advice change no result, so checking them is all that there is to do.
Status<> checkManagedHint(Process &process, const void *start, std::uint64_t bytes, int device)
{
    KP_TRY(checkDevice(device == cudaCpuDeviceId ? 0 : device));
    if (const Block &block = *KP_TRY(process.memory.holding(addressOf(start), bytes, "its memory"));
        block.kind != MemoryKind::Managed)
        return invalid(fmt::format("{} is not managed memory", block.name), "Allocate it with cudaMallocManaged().");
    return {};
}

int deviceAt(cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

bool ignoresDevice(cudaMemoryAdvise advice)
{
    return advice == cudaMemAdviseSetReadMostly || advice == cudaMemAdviseUnsetReadMostly
        || advice == cudaMemAdviseUnsetPreferredLocation;
}

} // namespace

extern "C" {

cudaError_t cudaMalloc(void **pointer, std::size_t bytes)
{
    return call(__func__,
                [&](Process &process) { return allocateWithFlags(process, pointer, MemoryKind::Device, bytes, 0); });
}

cudaError_t cudaMallocManaged(void **pointer, std::size_t bytes, unsigned flags)
{
    return call(__func__, [&](Process &process) -> Status<> {
        if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)
            return invalid("its flags are neither cudaMemAttachGlobal nor cudaMemAttachHost");
        return allocateWithFlags(process, pointer, MemoryKind::Managed, bytes, flags);
    });
}

cudaError_t cudaMallocHost(void **pointer, std::size_t bytes)
{
    return call(__func__,
                [&](Process &process) { return allocateWithFlags(process, pointer, MemoryKind::Pinned, bytes, 0); });
}

cudaError_t cudaHostAlloc(void **pointer, std::size_t bytes, unsigned flags)
{
    return call(__func__, [&](Process &process) {
        return allocateWithFlags(process, pointer, MemoryKind::Pinned, bytes, flags);
    });
}

cudaError_t cudaMallocPitch(void **pointer, std::size_t *pitch, std::size_t width, std::size_t height)
{
    return call(__func__, [&](Process &process) { return allocatePitched(process, pointer, pitch, width, height); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *pitched, cudaExtent extent)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(give(pitched, cudaPitchedPtr{.xsize = extent.width, .ysize = extent.height}));
        return allocatePitched(process, &pitched->ptr, &pitched->pitch, extent.width,
                               saturatingProduct(extent.height, extent.depth));
    });
}

cudaError_t cudaFree(void *pointer)
{
    return call(__func__, [&](Process &process) { return process.free(addressOf(pointer), MemoryKind::Device); });
}

cudaError_t cudaFreeHost(void *pointer)
{
    return call(__func__, [&](Process &process) { return process.free(addressOf(pointer), MemoryKind::Pinned); });
}

cudaError_t cudaHostRegister(void *start, std::size_t bytes, unsigned flags)
{
    return call(__func__, [&](Process &process) -> Status<> {
        Block &block = *KP_TRY(process.registerHost(start, bytes));
        block.flags = flags;
        process.addToTimeline({.kind = program::EntryKind::Allocate, .detail = block.name, .bytes = bytes});
        return {};
    });
}

cudaError_t cudaHostUnregister(void *start)
{
    return call(__func__, [&](Process &process) { return process.free(addressOf(start), MemoryKind::Registered); });
}

cudaError_t cudaHostGetDevicePointer(void **onDevice, void *onHost, unsigned)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(pinnedBlockAt(process, onHost));
        return give(onDevice, onHost);
    });
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *onHost)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return give(flags, KP_TRY(pinnedBlockAt(process, onHost))->flags | cudaHostAllocMapped);
    });
}

cudaError_t cudaMemGetInfo(std::size_t *free, std::size_t *total)
{
    return call(__func__, [&](Process &process) -> Status<> {
        const Memory &memory = process.memory;
        if (free)
            *free = memory.capacity() - std::min(memory.usedBytes(), memory.capacity());
        if (total)
            *total = memory.capacity();
        return {};
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer)
{
    return call(__func__, [&](Process &process) {
        void *address = const_cast<void *>(pointer);
        const Block *block = process.memory.find(addressOf(pointer));
        if (!block)
            return give(attributes,
                        cudaPointerAttributes{cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address});
        const cudaMemoryType type = block->kind == MemoryKind::Managed ? cudaMemoryTypeManaged
            : block->isOnHost()                                        ? cudaMemoryTypeHost
                                                                       : cudaMemoryTypeDevice;
        return give(attributes, cudaPointerAttributes{type, 0, address, block->isOnHost() ? address : nullptr});
    });
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return give(pointer, reinterpret_cast<void *>(KP_TRY(process.modules.variable(symbol)).address));
    });
}

cudaError_t cudaGetSymbolSize(std::size_t *bytes, const void *symbol)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return give(bytes, KP_TRY(process.modules.variable(symbol)).size);
    });
}

cudaError_t cudaMemPrefetchAsync(const void *start, std::size_t bytes, int device, cudaStream_t stream)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(process.stream(stream));
        return checkManagedHint(process, start, bytes, device);
    });
}

cudaError_t cudaMemPrefetchAsync_v2(const void *start, std::size_t bytes, cudaMemLocation location, unsigned,
                                    cudaStream_t stream)
{
    return cudaMemPrefetchAsync(start, bytes, deviceAt(location), stream);
}

cudaError_t cudaMemAdvise(const void *start, std::size_t bytes, cudaMemoryAdvise advice, int device)
{
    return call(__func__, [&](Process &process) {
        return checkManagedHint(process, start, bytes, ignoresDevice(advice) ? 0 : device);
    });
}

cudaError_t cudaMemAdvise_v2(const void *start, std::size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location)
{
    return cudaMemAdvise(start, bytes, advice, deviceAt(location));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *start, std::size_t bytes, unsigned)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(process.stream(stream));
        return checkManagedHint(process, start, bytes, 0);
    });
}
}

} // namespace kernelpad::runtime
