#include "engine/runtime/driver/DriverCall.h"
#include "engine/runtime/process/Copies.h"

namespace kernelpad::runtime {
namespace {

void **resultPointer(CUdeviceptr *address)
{
    return reinterpret_cast<void **>(address);
}

// `width` counts values.
template <class Value>
CUresult fillValues(const char *symbol, CUdeviceptr to, Value value, std::size_t width, std::size_t height,
                    std::size_t pitch, std::optional<CUstream> stream)
{
    return driverCall(symbol, [&](Process &process) -> Status<> {
        if (to % sizeof(Value) != 0)
            return invalid(fmt::format("the address is not a multiple of {}", sizeof(Value)));
        const std::uint64_t row = width * sizeof(Value);
        return fill(process, {{to, row, height, height == 1 ? row : pitch}, value, sizeof(Value)},
                    stream.value_or(nullptr), stream.has_value());
    });
}

// `box` has the size of the copy, and the address and the pitches that count unless the side is an array.
Status<Box> placeBox(Process &process, Box box, CUarray array, const cudaPos &position)
{
    if (array)
        return boxInArray(process, reinterpret_cast<cudaArray_t>(array), position, box);
    box.address += position.z * box.slicePitch + position.y * box.pitch + position.x;
    return box;
}

template <class Parameters>
Status<CopyWork> boxesOf(Process &process, const Parameters *given)
{
    if (!given)
        return invalid("the description of the copy is null");
    Box to{given->dstMemoryType == CU_MEMORYTYPE_HOST ? addressOf(given->dstHost) : given->dstDevice,
           given->WidthInBytes, given->Height, given->dstPitch};
    Box from{given->srcMemoryType == CU_MEMORYTYPE_HOST ? addressOf(given->srcHost) : given->srcDevice,
             given->WidthInBytes, given->Height, given->srcPitch};
    cudaPos toPosition{given->dstXInBytes, given->dstY};
    cudaPos fromPosition{given->srcXInBytes, given->srcY};
    if constexpr (std::is_same_v<Parameters, CUDA_MEMCPY3D>) {
        to.depth = from.depth = given->Depth;
        to.slicePitch = given->dstHeight * given->dstPitch;
        from.slicePitch = given->srcHeight * given->srcPitch;
        toPosition.z = given->dstZ;
        fromPosition.z = given->srcZ;
    }
    to = KP_TRY(
        placeBox(process, to, given->dstMemoryType == CU_MEMORYTYPE_ARRAY ? given->dstArray : nullptr, toPosition));
    from = KP_TRY(
        placeBox(process, from, given->srcMemoryType == CU_MEMORYTYPE_ARRAY ? given->srcArray : nullptr, fromPosition));
    return CopyWork{to, from};
}

template <class Parameters>
CUresult copyBoxes(const char *symbol, const Parameters *given, std::optional<CUstream> stream)
{
    return driverCall(symbol, [&](Process &process) -> Status<> {
        return copy(process, KP_TRY(boxesOf(process, given)), cudaMemcpyDefault, stream.value_or(nullptr),
                    stream.has_value());
    });
}

} // namespace

Status<CopyWork> copyOf(Process &process, const CUDA_MEMCPY3D *given)
{
    return boxesOf(process, given);
}

KP_AS_RUNTIME(cuMemGetInfo, (std::size_t *free, std::size_t *total), cudaMemGetInfo(free, total))
KP_AS_RUNTIME(cuMemAlloc, (CUdeviceptr * address, std::size_t bytes),
              bytes == 0 ? cudaErrorInvalidValue : cudaMalloc(resultPointer(address), bytes))
KP_AS_RUNTIME(cuMemAllocPitch,
              (CUdeviceptr * address, std::size_t *pitch, std::size_t width, std::size_t height, unsigned),
              cudaMallocPitch(resultPointer(address), pitch, width, height))
KP_AS_RUNTIME(cuMemAllocManaged, (CUdeviceptr * address, std::size_t bytes, unsigned flags),
              cudaMallocManaged(resultPointer(address), bytes, flags))
KP_AS_RUNTIME(cuMemAllocAsync, (CUdeviceptr * address, std::size_t bytes, CUstream stream),
              cudaMallocAsync(resultPointer(address), bytes, stream))
KP_AS_RUNTIME(cuMemFree, (CUdeviceptr address), cudaFree(pointerTo(address)))
KP_AS_RUNTIME(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), cudaFreeAsync(pointerTo(address), stream))
KP_AS_RUNTIME(cuMemAllocHost, (void **pointer, std::size_t bytes), cudaMallocHost(pointer, bytes))
KP_AS_RUNTIME(cuMemHostAlloc, (void **pointer, std::size_t bytes, unsigned flags), cudaHostAlloc(pointer, bytes, flags))
KP_AS_RUNTIME(cuMemFreeHost, (void *pointer), cudaFreeHost(pointer))
KP_AS_RUNTIME(cuMemHostRegister, (void *pointer, std::size_t bytes, unsigned flags),
              cudaHostRegister(pointer, bytes, flags))
KP_AS_RUNTIME(cuMemHostUnregister, (void *pointer), cudaHostUnregister(pointer))
KP_AS_RUNTIME(cuMemHostGetDevicePointer, (CUdeviceptr * address, void *pointer, unsigned flags),
              cudaHostGetDevicePointer(resultPointer(address), pointer, flags))
KP_AS_RUNTIME(cuMemPrefetchAsync, (CUdeviceptr address, std::size_t bytes, CUdevice device, CUstream stream),
              cudaMemPrefetchAsync(pointerTo(address), bytes, device, stream))

KP_AS_RUNTIME(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes),
              cudaMemcpy(pointerTo(to), pointerTo(from), bytes, cudaMemcpyDefault))
KP_AS_RUNTIME(cuMemcpyHtoD, (CUdeviceptr to, const void *from, std::size_t bytes),
              cudaMemcpy(pointerTo(to), from, bytes, cudaMemcpyHostToDevice))
KP_AS_RUNTIME(cuMemcpyDtoH, (void *to, CUdeviceptr from, std::size_t bytes),
              cudaMemcpy(to, pointerTo(from), bytes, cudaMemcpyDeviceToHost))
KP_AS_RUNTIME(cuMemcpyDtoD, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes),
              cudaMemcpy(pointerTo(to), pointerTo(from), bytes, cudaMemcpyDeviceToDevice))
KP_AS_RUNTIME(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
              cudaMemcpyAsync(pointerTo(to), pointerTo(from), bytes, cudaMemcpyDefault, stream))
KP_AS_RUNTIME(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, std::size_t bytes, CUstream stream),
              cudaMemcpyAsync(pointerTo(to), from, bytes, cudaMemcpyHostToDevice, stream))
KP_AS_RUNTIME(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, std::size_t bytes, CUstream stream),
              cudaMemcpyAsync(to, pointerTo(from), bytes, cudaMemcpyDeviceToHost, stream))
KP_AS_RUNTIME(cuMemcpyDtoDAsync, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
              cudaMemcpyAsync(pointerTo(to), pointerTo(from), bytes, cudaMemcpyDeviceToDevice, stream))

#define KP_DRIVER_FILLS(bits, Value)                                                                                   \
    CUresult cuMemsetD##bits(CUdeviceptr to, Value value, std::size_t count)                                           \
    {                                                                                                                  \
        return fillValues(__func__, to, value, count, 1, 0, std::nullopt);                                             \
    }                                                                                                                  \
    CUresult cuMemsetD##bits##Async(CUdeviceptr to, Value value, std::size_t count, CUstream stream)                   \
    {                                                                                                                  \
        return fillValues(__func__, to, value, count, 1, 0, stream);                                                   \
    }                                                                                                                  \
    CUresult cuMemsetD2D##bits(CUdeviceptr to, std::size_t pitch, Value value, std::size_t width, std::size_t height)  \
    {                                                                                                                  \
        return fillValues(__func__, to, value, width, height, pitch, std::nullopt);                                    \
    }                                                                                                                  \
    CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, std::size_t pitch, Value value, std::size_t width,               \
                                      std::size_t height, CUstream stream)                                             \
    {                                                                                                                  \
        return fillValues(__func__, to, value, width, height, pitch, stream);                                          \
    }

extern "C" {

KP_DRIVER_FILLS(8, unsigned char)
KP_DRIVER_FILLS(16, unsigned short)
KP_DRIVER_FILLS(32, unsigned)
#undef KP_DRIVER_FILLS

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *given)
{
    return copyBoxes(__func__, given, std::nullopt);
}
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *given)
{
    return copyBoxes(__func__, given, std::nullopt);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *given, CUstream stream)
{
    return copyBoxes(__func__, given, stream);
}
CUresult cuMemcpy3D(const CUDA_MEMCPY3D *given)
{
    return copyBoxes(__func__, given, std::nullopt);
}
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *given, CUstream stream)
{
    return copyBoxes(__func__, given, stream);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        const Block *block = process.memory.find(address);
        if (!block || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !block->isOnHost()))
            return invalid("the address is not in such memory");
        const bool isManaged = block->kind == MemoryKind::Managed;
        auto *narrow = static_cast<unsigned *>(value);
        auto *wide = static_cast<std::uint64_t *>(value);
        switch (attribute) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            return give(narrow, block->isOnHost() && !isManaged ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(narrow, isManaged);
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(narrow, 0);
        case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        case CU_POINTER_ATTRIBUTE_HOST_POINTER: return give(wide, address);
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(wide, block->address);
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(wide, block->size);
        default: return unsupported("that attribute");
        }
    });
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, std::size_t *bytes, CUdeviceptr address)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        const Block *block = process.memory.find(address);
        if (!block)
            return refuseDriver(CUDA_ERROR_NOT_FOUND, "the address is in no allocation");
        if (start)
            *start = block->address;
        if (bytes)
            *bytes = block->size;
        return {};
    });
}

} // extern "C"
} // namespace kernelpad::runtime
