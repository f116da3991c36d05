// The calls whose arguments CUDA 13 changed under the same names. A program that is built with its headers is linked
// with --wrap for these; see program/build/RuntimeFlags.cpp.

#include "engine/runtime/process/Call.h"

#include <algorithm>
#include <cstring>
#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

// An edge's data only lets a kernel start early, which never happens here. So all edges are of the default kind.
cudaError_t withDefaultEdges(cudaError_t status, cudaGraphEdgeData *edges, const std::size_t *count)
{
    if (status == cudaSuccess && edges)
        std::fill_n(edges, *count, cudaGraphEdgeData());
    return status;
}

} // namespace

extern "C" {

cudaError_t __wrap_cudaGetDeviceProperties(std::byte *properties, int device)
{
    constexpr std::size_t bytesInCuda13 = 1008;
    cudaDeviceProp older{};
    const cudaError_t status = cudaGetDeviceProperties(properties ? &older : nullptr, device);
    if (status == cudaSuccess) {
        std::memset(properties, 0, bytesInCuda13);
        // The fields that it kept, and where they are now.
#define KP_FIELDS(first, last, offset)                                                                                 \
    std::memcpy(properties + (offset), reinterpret_cast<const std::byte *>(&older) + offsetof(cudaDeviceProp, first),  \
                offsetof(cudaDeviceProp, last) + sizeof older.last - offsetof(cudaDeviceProp, first))
        KP_FIELDS(name, texturePitchAlignment, 0);
        KP_FIELDS(multiProcessorCount, multiProcessorCount, 384);
        KP_FIELDS(integrated, canMapHostMemory, 388);
        KP_FIELDS(maxTexture1D, maxTexture1DMipmap, 396);
        KP_FIELDS(maxTexture2D, unifiedAddressing, 404);
        KP_FIELDS(memoryBusWidth, localL1CacheSupported, 592);
        KP_FIELDS(sharedMemPerMultiprocessor, hostNativeAtomicSupported, 624);
        KP_FIELDS(pageableMemoryAccess, cooperativeLaunch, 652);
        KP_FIELDS(sharedMemPerBlockOptin, unifiedFunctionPointers, 672);
#undef KP_FIELDS
    }
    return status;
}

cudaError_t __wrap_cudaRuntimeGetVersion(int *version)
{
    constexpr int cuda13 = 13000;
    return query("cudaRuntimeGetVersion", [&](Process &) { return give(version, cuda13); });
}

cudaError_t __wrap_cudaDriverGetVersion(int *version)
{
    return __wrap_cudaRuntimeGetVersion(version);
}

cudaError_t __wrap_cudaMemPrefetchAsync(const void *start, std::size_t bytes, cudaMemLocation location, unsigned flags,
                                        cudaStream_t stream)
{
    return cudaMemPrefetchAsync_v2(start, bytes, location, flags, stream);
}

cudaError_t __wrap_cudaMemAdvise(const void *start, std::size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation location)
{
    return cudaMemAdvise_v2(start, bytes, advice, location);
}

cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus *status, unsigned long long *id,
                                        cudaGraph_t *graph, const cudaGraphNode_t **nodes,
                                        const cudaGraphEdgeData **edges, std::size_t *count)
{
    thread_local std::vector<cudaGraphEdgeData> defaults;
    const cudaError_t result = cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, count);
    if (result == cudaSuccess && edges && count && *status != cudaStreamCaptureStatusNone) {
        defaults.resize(*count);
        *edges = defaults.data();
    }
    return result;
}

cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t stream, cudaGraphNode_t *nodes,
                                                   const cudaGraphEdgeData *, std::size_t count, unsigned flags)
{
    return cudaStreamUpdateCaptureDependencies(stream, nodes, count, flags);
}

cudaError_t cudaGraphGetEdges_v2(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                 cudaGraphEdgeData *edges, std::size_t *count)
{
    return withDefaultEdges(cudaGraphGetEdges(graph, from, to, count), edges, count);
}

cudaError_t cudaGraphNodeGetDependencies_v2(cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges,
                                            std::size_t *count)
{
    return withDefaultEdges(cudaGraphNodeGetDependencies(node, nodes, count), edges, count);
}

cudaError_t cudaGraphNodeGetDependentNodes_v2(cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges,
                                              std::size_t *count)
{
    return withDefaultEdges(cudaGraphNodeGetDependentNodes(node, nodes, count), edges, count);
}

cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                        const cudaGraphEdgeData *, std::size_t count)
{
    return cudaGraphAddDependencies(graph, from, to, count);
}

cudaError_t cudaGraphRemoveDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                           const cudaGraphEdgeData *, std::size_t count)
{
    return cudaGraphRemoveDependencies(graph, from, to, count);
}

cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                const cudaGraphEdgeData *, std::size_t count, cudaGraphNodeParams *parameters)
{
    return cudaGraphAddNode(node, graph, after, count, parameters);
}

// CUDA 12 has these forms too, under names of their own.
#define KP_SINCE_13(name, suffix) [[gnu::alias(#name #suffix)]] decltype(name##suffix) __wrap_##name;
KP_SINCE_13(cudaGraphGetEdges, _v2)
KP_SINCE_13(cudaGraphNodeGetDependencies, _v2)
KP_SINCE_13(cudaGraphNodeGetDependentNodes, _v2)
KP_SINCE_13(cudaGraphAddDependencies, _v2)
KP_SINCE_13(cudaGraphRemoveDependencies, _v2)
KP_SINCE_13(cudaGraphAddNode, _v2)
KP_SINCE_13(cudaStreamUpdateCaptureDependencies, _v2)
KP_SINCE_13(cudaStreamGetCaptureInfo, _v3)
#undef KP_SINCE_13

} // extern "C"
} // namespace kernelpad::runtime
