#include "engine/runtime/core/TensorMapSpecs.h"
#include "engine/runtime/process/Call.h"

#include <cstring>
#include <cuda.h>
#include <functional>

namespace kernelpad::runtime {
namespace {

Status<> giveTensorMap(CUtensorMap *map, const TensorMapSpec &spec)
{
    if (!map)
        return invalid("tensorMap is null");
    const Result<TensorMapBytes> bytes = encodeTensorMap(spec);
    if (!bytes)
        return invalid("the driver would refuse this tensor map", bytes.error().message);
    std::memcpy(map, bytes->data(), bytes->size());
    return {};
}

// Encoding needs no context, and has only one way to fail.
CUresult encodingCall(const char *name, const std::function<Status<>()> &body)
{
    const Call scope(name);
    const Status<> status = body();
    if (!status)
        scope.failed(status.error(), "CUDA_ERROR_INVALID_VALUE");
    return status ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *elementStrides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill)
{
    return encodingCall(__func__, [&]() -> Status<> {
        return giveTensorMap(map,
                             KP_TRY(tiledMapSpec(type, rank, address, sizes, strides, box, elementStrides, interleave,
                                                 swizzle, promotion, fill)));
    });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                 const cuuint64_t *sizes, const cuuint64_t *strides, const int *lowerCorner,
                                 const int *upperCorner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t *elementStrides, CUtensorMapInterleave interleave,
                                 CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                 CUtensorMapFloatOOBfill fill)
{
    return encodingCall(__func__, [&]() -> Status<> {
        return giveTensorMap(
            map,
            KP_TRY(im2colMapSpec(type, rank, address, sizes, strides, lowerCorner, upperCorner, channels, pixels,
                                 elementStrides, interleave, swizzle, promotion, fill)));
    });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    return encodingCall(__func__, [&]() -> Status<> {
        if (!map || reinterpret_cast<std::uintptr_t>(address) % 16 != 0)
            return invalid("it needs a tensor map, and an address that is a multiple of 16 bytes");
        std::memcpy(reinterpret_cast<std::byte *>(map) + offsetof(TensorMap, address), &address, sizeof address);
        return {};
    });
}

} // extern "C"
} // namespace kernelpad::runtime
