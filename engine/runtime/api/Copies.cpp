#include "engine/runtime/process/Copies.h"

#include "engine/runtime/api/Checks.h"
#include "engine/runtime/process/Call.h"
#include "engine/runtime/process/HostHeap.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

// The stream of a call that ends in Async; nothing for the others.
using AsyncStream = std::optional<cudaStream_t>;

cudaError_t copyBoxes(const char *name, const Box &to, const Box &from, cudaMemcpyKind kind, AsyncStream stream = {})
{
    return call(name, [&](Process &process) {
        return copy(process, {to, from}, kind, stream.value_or(nullptr), stream.has_value());
    });
}

cudaError_t copyWithSymbol(const char *name, const SymbolCopy &request, AsyncStream stream = {})
{
    return call(name, [&](Process &process) -> Status<> {
        return copy(process, KP_TRY(copyOf(process, request)), request.kind, stream.value_or(nullptr),
                    stream.has_value());
    });
}

cudaError_t copyVolume(const char *name, const cudaMemcpy3DParms *parameters, AsyncStream stream = {})
{
    return call(name, [&](Process &process) -> Status<> {
        if (!parameters)
            return invalid("its parameters are null");
        return copy(process, KP_TRY(copyOf(process, *parameters)), parameters->kind, stream.value_or(nullptr),
                    stream.has_value());
    });
}

cudaError_t copyBetweenDevices(const char *name, const CopyWork &work, int devices, AsyncStream stream = {})
{
    return call(name, [&](Process &process) -> Status<> {
        KP_TRY(checkDevice(devices));
        return copy(process, work, cudaMemcpyDeviceToDevice, stream.value_or(nullptr), stream.has_value());
    });
}

cudaError_t fillBox(const char *name, const Box &to, int value, AsyncStream stream = {})
{
    return call(name, [&](Process &process) {
        return fill(process, {to, static_cast<std::uint8_t>(value)}, stream.value_or(nullptr), stream.has_value());
    });
}

Box volumeOf(const cudaPitchedPtr &pointer, const cudaExtent &extent)
{
    return {addressOf(pointer.ptr), extent.width, extent.height,
            pointer.pitch,          extent.depth, pointer.pitch * pointer.ysize};
}

} // namespace

extern "C" {

cudaError_t cudaMemcpy(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind)
{
    const cudaError_t result = copyBoxes(__func__, {addressOf(to), bytes}, {addressOf(from), bytes}, kind);
    objectSizes = {}; // after a fault nothing has taken them
    return result;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    return copyBoxes(__func__, {addressOf(to), bytes}, {addressOf(from), bytes}, kind, stream);
}

cudaError_t cudaMemcpy2D(void *to, std::size_t toPitch, const void *from, std::size_t fromPitch, std::size_t width,
                         std::size_t height, cudaMemcpyKind kind)
{
    return copyBoxes(__func__, {addressOf(to), width, height, toPitch}, {addressOf(from), width, height, fromPitch},
                     kind);
}

cudaError_t cudaMemcpy2DAsync(void *to, std::size_t toPitch, const void *from, std::size_t fromPitch, std::size_t width,
                              std::size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    return copyBoxes(__func__, {addressOf(to), width, height, toPitch}, {addressOf(from), width, height, fromPitch},
                     kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *parameters)
{
    return copyVolume(__func__, parameters);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *parameters, cudaStream_t stream)
{
    return copyVolume(__func__, parameters, stream);
}

cudaError_t cudaMemcpyPeer(void *to, int toDevice, const void *from, int fromDevice, std::size_t bytes)
{
    return copyBetweenDevices(__func__, {{addressOf(to), bytes}, {addressOf(from), bytes}}, toDevice | fromDevice);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int toDevice, const void *from, int fromDevice, std::size_t bytes,
                                cudaStream_t stream)
{
    return copyBetweenDevices(__func__, {{addressOf(to), bytes}, {addressOf(from), bytes}}, toDevice | fromDevice,
                              stream);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind)
{
    return copyWithSymbol(__func__, {symbol, from, bytes, offset, kind, true});
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream)
{
    return copyWithSymbol(__func__, {symbol, from, bytes, offset, kind, true}, stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind)
{
    return copyWithSymbol(__func__, {symbol, to, bytes, offset, kind, false});
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream)
{
    return copyWithSymbol(__func__, {symbol, to, bytes, offset, kind, false}, stream);
}

cudaError_t cudaMemset(void *to, int value, std::size_t bytes)
{
    return fillBox(__func__, {addressOf(to), bytes}, value);
}

cudaError_t cudaMemsetAsync(void *to, int value, std::size_t bytes, cudaStream_t stream)
{
    return fillBox(__func__, {addressOf(to), bytes}, value, stream);
}

cudaError_t cudaMemset2D(void *to, std::size_t pitch, int value, std::size_t width, std::size_t height)
{
    return fillBox(__func__, {addressOf(to), width, height, pitch}, value);
}

cudaError_t cudaMemset2DAsync(void *to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                              cudaStream_t stream)
{
    return fillBox(__func__, {addressOf(to), width, height, pitch}, value, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent)
{
    return fillBox(__func__, volumeOf(to, extent), value);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream)
{
    return fillBox(__func__, volumeOf(to, extent), value, stream);
}
}

} // namespace kernelpad::runtime
