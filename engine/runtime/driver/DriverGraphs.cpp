// Graphs, whose handles are the runtime API's.
#include "engine/runtime/driver/DriverCall.h"
#include "engine/runtime/process/Copies.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

// A temporary that lasts to the end of the call.
template <class Parameters>
const Parameters *inCall(const std::optional<Parameters> &parameters)
{
    return parameters ? &*parameters : nullptr;
}

std::optional<cudaKernelNodeParams> runtimeForm(const CUDA_KERNEL_NODE_PARAMS *given)
{
    if (!given)
        return std::nullopt;
    return cudaKernelNodeParams{given->func ? static_cast<void *>(given->func) : given->kern,
                                {given->gridDimX, given->gridDimY, given->gridDimZ},
                                {given->blockDimX, given->blockDimY, given->blockDimZ},
                                given->sharedMemBytes,
                                given->kernelParams,
                                given->extra};
}

std::optional<cudaMemsetParams> runtimeForm(const CUDA_MEMSET_NODE_PARAMS *given)
{
    if (!given)
        return std::nullopt;
    return cudaMemsetParams{pointerTo(given->dst), given->pitch, given->value,
                            given->elementSize,    given->width, given->height};
}

std::optional<cudaHostNodeParams> runtimeForm(const CUDA_HOST_NODE_PARAMS *given)
{
    return given ? std::optional(cudaHostNodeParams{given->fn, given->userData}) : std::nullopt;
}

} // namespace

KP_AS_RUNTIME(cuGraphCreate, (CUgraph * graph, unsigned flags), cudaGraphCreate(graph, flags))
KP_AS_RUNTIME(cuGraphAddKernelNode,
              (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, std::size_t count,
               const CUDA_KERNEL_NODE_PARAMS *given),
              cudaGraphAddKernelNode(node, graph, after, count, inCall(runtimeForm(given))))
KP_AS_RUNTIME(cuGraphAddMemsetNode,
              (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, std::size_t count,
               const CUDA_MEMSET_NODE_PARAMS *given, CUcontext),
              cudaGraphAddMemsetNode(node, graph, after, count, inCall(runtimeForm(given))))
KP_AS_RUNTIME(cuGraphAddHostNode,
              (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, std::size_t count,
               const CUDA_HOST_NODE_PARAMS *given),
              cudaGraphAddHostNode(node, graph, after, count, inCall(runtimeForm(given))))
KP_AS_RUNTIME(cuGraphAddEmptyNode, (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, std::size_t count),
              cudaGraphAddEmptyNode(node, graph, after, count))
KP_AS_RUNTIME(cuGraphAddDependencies,
              (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, std::size_t count),
              cudaGraphAddDependencies(graph, from, to, count))
KP_AS_RUNTIME(cuGraphGetNodes, (CUgraph graph, CUgraphNode *nodes, std::size_t *count),
              cudaGraphGetNodes(graph, nodes, count))
KP_AS_RUNTIME(cuGraphExecKernelNodeSetParams,
              (CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *given),
              cudaGraphExecKernelNodeSetParams(instance, node, inCall(runtimeForm(given))))
KP_AS_RUNTIME(cuGraphInstantiateWithFlags, (CUgraphExec * instance, CUgraph graph, unsigned long long flags),
              cudaGraphInstantiateWithFlags(instance, graph, flags))
KP_AS_RUNTIME(cuGraphLaunch, (CUgraphExec instance, CUstream stream), cudaGraphLaunch(instance, stream))
KP_AS_RUNTIME(cuGraphExecDestroy, (CUgraphExec instance), cudaGraphExecDestroy(instance))
KP_AS_RUNTIME(cuGraphDestroy, (CUgraph graph), cudaGraphDestroy(graph))

extern "C" CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, std::size_t count,
                                         const CUDA_MEMCPY3D *given, CUcontext)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        const CopyWork work = KP_TRY(copyOf(process, given));
        const cudaMemcpy3DParms parameters = parametersOf(work);
        return statusOfRuntime(process, cudaGraphAddMemcpyNode(node, graph, after, count, &parameters));
    });
}

} // namespace kernelpad::runtime
