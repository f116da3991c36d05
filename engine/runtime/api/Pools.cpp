// Stream-ordered allocation. A pool keeps no memory of its own here, only its attributes and its figures.

#include "engine/runtime/api/Checks.h"
#include "engine/runtime/process/Allocations.h"
#include "engine/runtime/process/Call.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

struct Pool {
    std::map<cudaMemPoolAttr, std::uint64_t> attributes{{cudaMemPoolReuseFollowEventDependencies, 1},
                                                        {cudaMemPoolReuseAllowOpportunistic, 1},
                                                        {cudaMemPoolReuseAllowInternalDependencies, 1}};

    void count(std::uint64_t change)
    {
        const std::uint64_t used = attributes[cudaMemPoolAttrUsedMemCurrent] += change;
        attributes[cudaMemPoolAttrReservedMemCurrent] = used;
        for (const cudaMemPoolAttr high : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemHigh})
            attributes[high] = std::max(attributes[high], used);
    }
};

struct Pools {
    Handles<cudaMemPool_t, Pool> pools{"memory pool", cudaErrorInvalidValue};
    cudaMemPool_t standard = pools.add(std::make_shared<Pool>());
    cudaMemPool_t current = standard;
    std::map<DeviceAddress, std::pair<std::shared_ptr<Pool>, std::uint64_t>> allocations; // with their sizes
};

bool isFlag(cudaMemPoolAttr attribute)
{
    return attribute < cudaMemPoolAttrReleaseThreshold;
}

Status<> allocateInStream(Process &process, void **pointer, std::uint64_t bytes, cudaMemPool_t handle,
                          cudaStream_t stream)
{
    auto &pools = process.part<Pools>();
    const std::shared_ptr<Pool> pool = KP_TRY(pools.pools.find(handle));
    Stream &target = *KP_TRY(process.streamForWork(stream));
    Block *block = KP_TRY(allocateFor(process, pointer, MemoryKind::Device, bytes));
    if (!block)
        return {};
    if (target.capturing) {
        block->belongsToGraph = true;
        return process.capture(target, MemoryNode{block->address});
    }
    process.allocateInStream(target, *block);
    pool->count(bytes);
    pools.allocations[block->address] = {pool, bytes};
    return {};
}

template <class Body>
cudaError_t withPool(const char *name, cudaMemPool_t pool, Body body)
{
    return call(name,
                [&](Process &process) -> Status<> { return body(*KP_TRY(process.part<Pools>().pools.find(pool))); });
}

} // namespace

extern "C" {

cudaError_t cudaMallocAsync(void **pointer, std::size_t bytes, cudaStream_t stream)
{
    return call(__func__, [&](Process &process) {
        return allocateInStream(process, pointer, bytes, process.part<Pools>().current, stream);
    });
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream)
{
    return call(__func__, [&](Process &process) { return allocateInStream(process, pointer, bytes, pool, stream); });
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return call(__func__, [&](Process &process) -> Status<> {
        Stream &target = *KP_TRY(process.streamForWork(stream));
        if (pointer)
            KP_TRY(process.freeInStream(target, addressOf(pointer)));
        if (const auto freed = process.part<Pools>().allocations.extract(addressOf(pointer)))
            freed.mapped().first->count(-freed.mapped().second);
        return {};
    });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        return give(pool, process.part<Pools>().standard);
    });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        return give(pool, process.part<Pools>().current);
    });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        KP_TRY(process.part<Pools>().pools.find(pool));
        return give(&process.part<Pools>().current, pool);
    });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties)
{
    return call(__func__, [&](Process &process) -> Status<> {
        if (!properties)
            return invalid("its properties are null");
        if (properties->location.type != cudaMemLocationTypeDevice || properties->handleTypes != cudaMemHandleTypeNone)
            return unsupported("a pool on the host or for other processes");
        KP_TRY(checkDevice(properties->location.id));
        return give(pool, process.part<Pools>().pools.add(std::make_shared<Pool>()));
    });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return call(__func__, [&](Process &process) -> Status<> {
        auto &pools = process.part<Pools>();
        if (pool == pools.standard)
            return invalid("the default pool cannot be destroyed");
        if (pool == pools.current)
            pools.current = pools.standard;
        return pools.pools.remove(pool);
    });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void *value)
{
    return withPool(__func__, handle, [&](Pool &pool) -> Status<> {
        if (!value || attribute == cudaMemPoolAttrUsedMemCurrent || attribute == cudaMemPoolAttrReservedMemCurrent)
            return invalid("that attribute cannot be set, or its value is null");
        pool.attributes[attribute] =
            isFlag(attribute) ? *static_cast<unsigned *>(value) : *static_cast<std::uint64_t *>(value);
        pool.count(0);
        return {};
    });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void *value)
{
    return withPool(__func__, handle, [&](Pool &pool) {
        return isFlag(attribute) ? give(static_cast<int *>(value), pool.attributes[attribute])
                                 : give(static_cast<std::uint64_t *>(value), pool.attributes[attribute]);
    });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t handle, std::size_t)
{
    return withPool(__func__, handle, [](Pool &) { return Status<>(); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        const auto &[used, mostUsed, reserved, mostReserved] = process.memory.graphBytes;
        if (attribute > cudaGraphMemAttrReservedMemHigh)
            return invalid("there is no such attribute");
        return give(static_cast<std::uint64_t *>(value), std::array{used, mostUsed, reserved, mostReserved}[attribute]);
    });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        auto &[used, mostUsed, reserved, mostReserved] = process.memory.graphBytes;
        if ((attribute != cudaGraphMemAttrUsedMemHigh && attribute != cudaGraphMemAttrReservedMemHigh) || !value
            || *static_cast<std::uint64_t *>(value) != 0)
            return invalid("only a high watermark can be set, and only to 0");
        return attribute == cudaGraphMemAttrUsedMemHigh ? give(&mostUsed, used) : give(&mostReserved, reserved);
    });
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    return call(__func__, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(device));
        return give(&process.memory.graphBytes.reserved, process.memory.graphBytes.used);
    });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc *accesses, std::size_t count)
{
    return withPool(__func__, handle,
                    [&](Pool &) { return checkDevice(accesses && count > 0 ? accesses[count - 1].location.id : 0); });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *flags, cudaMemPool_t handle, cudaMemLocation *)
{
    return withPool(__func__, handle, [&](Pool &) { return give(flags, cudaMemAccessFlagsProtReadWrite); });
}
}

} // namespace kernelpad::runtime
