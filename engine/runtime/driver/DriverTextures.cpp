// Arrays, textures and surfaces, whose handles are the runtime API's.
#include "engine/runtime/driver/DriverCall.h"
#include "engine/runtime/textures/Arrays.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

struct ArrayFormat {
    CUarray_format format;
    int bits;
    cudaChannelFormatKind kind;
};

constexpr ArrayFormat arrayFormats[]{
    {CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
    {CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat},
};

cudaArray_t runtimeArray(CUarray array)
{
    return reinterpret_cast<cudaArray_t>(array);
}

Status<cudaChannelFormatDesc> channelsOf(CUarray_format format, unsigned count)
{
    const ArrayFormat *found = std::ranges::find(arrayFormats, format, &ArrayFormat::format);
    if (found == std::end(arrayFormats))
        return unsupported("normalized, compressed and video channel formats");
    if (count != 1 && count != 2 && count != 4)
        return invalid(fmt::format("a texel has 1, 2 or 4 channels, and not {}", count));
    const auto bits = [&](unsigned channel) { return channel < count ? found->bits : 0; };
    return cudaChannelFormatDesc{bits(0), bits(1), bits(2), bits(3), found->kind};
}

// With `levels` it is a mipmap. Both APIs have the same flags.
Status<> createArray(Process &process, void *handle, const CUDA_ARRAY3D_DESCRIPTOR *given,
                     std::optional<unsigned> levels = {})
{
    if (!given)
        return invalid("its descriptor is null");
    const cudaChannelFormatDesc channels = KP_TRY(channelsOf(given->Format, given->NumChannels));
    const cudaExtent size{given->Width, given->Height, given->Depth};
    return statusOfRuntime(process,
                           levels
                               ? cudaMallocMipmappedArray(static_cast<cudaMipmappedArray_t *>(handle), &channels, size,
                                                          *levels, given->Flags)
                               : cudaMalloc3DArray(static_cast<cudaArray_t *>(handle), &channels, size, given->Flags));
}

Status<CUDA_ARRAY3D_DESCRIPTOR> descriptorOf(Process &process, CUarray handle)
{
    const Array array = KP_TRY(findArray(process, runtimeArray(handle)));
    const ArrayFormat *found = std::ranges::find_if(arrayFormats, [&](const ArrayFormat &each) {
        return each.bits == array.channels.x && each.kind == array.channels.f;
    });
    const auto count = static_cast<unsigned>(array.format.bytes() * 8 / static_cast<unsigned>(found->bits));
    return CUDA_ARRAY3D_DESCRIPTOR{array.extent.width, array.extent.height, array.extent.depth, found->format, count,
                                   array.flags};
}

struct Resource {
    cudaResourceDesc description{};
    cudaChannelFormatDesc channels{};
};

Status<Resource> resourceOf(Process &process, const CUDA_RESOURCE_DESC *given)
{
    if (!given)
        return invalid("its resource is null");
    Resource resource{{.resType = static_cast<cudaResourceType>(given->resType)}};
    auto &to = resource.description.res;
    if (const auto &linear = given->res.linear; given->resType == CU_RESOURCE_TYPE_LINEAR) {
        resource.channels = KP_TRY(channelsOf(linear.format, linear.numChannels));
        to.linear = {pointerTo(linear.devPtr), resource.channels, linear.sizeInBytes};
    } else if (const auto &rows = given->res.pitch2D; given->resType == CU_RESOURCE_TYPE_PITCH2D) {
        resource.channels = KP_TRY(channelsOf(rows.format, rows.numChannels));
        to.pitch2D = {pointerTo(rows.devPtr), resource.channels, rows.width, rows.height, rows.pitchInBytes};
    } else if (given->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        to.mipmap = {reinterpret_cast<cudaMipmappedArray_t>(given->res.mipmap.hMipmappedArray)};
        const auto levels = KP_TRY(process.part<Arrays>().mipmaps.find(to.mipmap.mipmap));
        resource.channels = KP_TRY(findArray(process, levels->front())).channels;
    } else {
        to.array = {runtimeArray(given->res.array.hArray)};
        resource.channels = KP_TRY(findArray(process, to.array.array)).channels;
    }
    return resource;
}

// Unlike the runtime, the driver reads narrow integers as fractions unless it is told not to.
cudaTextureDesc samplingOf(const CUDA_TEXTURE_DESC &given, const cudaChannelFormatDesc &channels)
{
    const auto has = [&](unsigned flag) { return (given.flags & flag) != 0; };
    const bool readsFractions =
        !has(CU_TRSF_READ_AS_INTEGER) && channels.f != cudaChannelFormatKindFloat && channels.x < 32;
    cudaTextureDesc sampling{.filterMode = static_cast<cudaTextureFilterMode>(given.filterMode),
                             .readMode = readsFractions ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                             .sRGB = has(CU_TRSF_SRGB),
                             .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
                             .maxAnisotropy = given.maxAnisotropy,
                             .mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode),
                             .mipmapLevelBias = given.mipmapLevelBias,
                             .minMipmapLevelClamp = given.minMipmapLevelClamp,
                             .maxMipmapLevelClamp = given.maxMipmapLevelClamp,
                             .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
    std::ranges::transform(given.addressMode, sampling.addressMode,
                           [](CUaddress_mode mode) { return static_cast<cudaTextureAddressMode>(mode); });
    std::ranges::copy(given.borderColor, sampling.borderColor);
    return sampling;
}

} // namespace

KP_AS_RUNTIME(cuArrayDestroy, (CUarray array), cudaFreeArray(runtimeArray(array)))
KP_AS_RUNTIME(cuMipmappedArrayDestroy, (CUmipmappedArray mipmap),
              cudaFreeMipmappedArray(reinterpret_cast<cudaMipmappedArray_t>(mipmap)))
KP_AS_RUNTIME(cuMipmappedArrayGetLevel, (CUarray * array, CUmipmappedArray mipmap, unsigned level),
              cudaGetMipmappedArrayLevel(reinterpret_cast<cudaArray_t *>(array),
                                         reinterpret_cast<cudaMipmappedArray_t>(mipmap), level))
KP_AS_RUNTIME(cuMemcpyHtoA, (CUarray to, std::size_t x, const void *from, std::size_t bytes),
              cudaMemcpy2DToArray(runtimeArray(to), x, 0, from, bytes, bytes, 1, cudaMemcpyHostToDevice))
KP_AS_RUNTIME(cuMemcpyDtoA, (CUarray to, std::size_t x, CUdeviceptr from, std::size_t bytes),
              cudaMemcpy2DToArray(runtimeArray(to), x, 0, pointerTo(from), bytes, bytes, 1, cudaMemcpyDeviceToDevice))
KP_AS_RUNTIME(cuMemcpyAtoH, (void *to, CUarray from, std::size_t x, std::size_t bytes),
              cudaMemcpy2DFromArray(to, bytes, runtimeArray(from), x, 0, bytes, 1, cudaMemcpyDeviceToHost))
KP_AS_RUNTIME(cuMemcpyAtoD, (CUdeviceptr to, CUarray from, std::size_t x, std::size_t bytes),
              cudaMemcpy2DFromArray(pointerTo(to), bytes, runtimeArray(from), x, 0, bytes, 1, cudaMemcpyDeviceToDevice))
KP_AS_RUNTIME(cuTexObjectDestroy, (CUtexObject texture), cudaDestroyTextureObject(texture))
KP_AS_RUNTIME(cuSurfObjectDestroy, (CUsurfObject surface), cudaDestroySurfaceObject(surface))

extern "C" {

CUresult cuArrayCreate(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *given)
{
    return driverCall(__func__, [&](Process &process) {
        const CUDA_ARRAY_DESCRIPTOR flat = given ? *given : CUDA_ARRAY_DESCRIPTOR();
        const CUDA_ARRAY3D_DESCRIPTOR descriptor{flat.Width, flat.Height, 0, flat.Format, flat.NumChannels};
        return createArray(process, array, given ? &descriptor : nullptr);
    });
}

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *given)
{
    return driverCall(__func__, [&](Process &process) { return createArray(process, array, given); });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *mipmap, const CUDA_ARRAY3D_DESCRIPTOR *given, unsigned levels)
{
    return driverCall(__func__, [&](Process &process) { return createArray(process, mipmap, given, levels); });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR *descriptor, CUarray array)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        const CUDA_ARRAY3D_DESCRIPTOR whole = KP_TRY(descriptorOf(process, array));
        return give(descriptor, CUDA_ARRAY_DESCRIPTOR{whole.Width, whole.Height, whole.Format, whole.NumChannels});
    });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray array)
{
    return driverCall(
        __func__, [&](Process &process) -> Status<> { return give(descriptor, KP_TRY(descriptorOf(process, array))); });
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *given, const CUDA_TEXTURE_DESC *description,
                           const CUDA_RESOURCE_VIEW_DESC *view)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        if (view)
            return unsupported("resource views");
        if (!description)
            return invalid("its texture description is null");
        const Resource resource = KP_TRY(resourceOf(process, given));
        const cudaTextureDesc sampling = samplingOf(*description, resource.channels);
        return statusOfRuntime(process, cudaCreateTextureObject(texture, &resource.description, &sampling, nullptr));
    });
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *given)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        const Resource resource = KP_TRY(resourceOf(process, given));
        return statusOfRuntime(process, cudaCreateSurfaceObject(surface, &resource.description));
    });
}

} // extern "C"

} // namespace kernelpad::runtime
