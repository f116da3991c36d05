#include "engine/runtime/graphs/Instance.h"
#include "engine/runtime/graphs/Nodes.h"
#include "engine/runtime/process/Call.h"

#include <cuda_runtime_api.h>

namespace kernelpad::runtime {
namespace {

template <class Description>
cudaError_t setNode(const char *name, cudaGraphNode_t handle, const Description &description)
{
    return call(name, [&](Process &process) -> Status<> {
        GraphNode &node = *KP_TRY(process.graphs.nodes.find(handle));
        return replaceWork(node, KP_TRY(nodeFor(process, description)));
    });
}

template <class Description>
cudaError_t setInstanceNode(const char *name, cudaGraphExec_t graph, cudaGraphNode_t handle,
                            const Description &description)
{
    return call(name, [&](Process &process) -> Status<> {
        Instance &instance = *KP_TRY(process.part<Instances>().all.find(graph));
        return instance.replace(process, handle, KP_TRY(nodeFor(process, description)));
    });
}

template <class Work>
Status<Work *> workOf(GraphNode &node)
{
    if (Work *work = std::get_if<Work>(std::get_if<Operation>(&node.work)))
        return work;
    return invalid("the node is of another type");
}

template <class Body>
cudaError_t withNode(const char *name, cudaGraphNode_t node, Body body)
{
    return call(name, [&](Process &process) -> Status<> { return body(*KP_TRY(process.graphs.nodes.find(node))); });
}

template <class Parameters>
cudaError_t giveKept(const char *name, cudaGraphNode_t handle, Parameters *to)
{
    return withNode(name, handle, [&](GraphNode &node) -> Status<> {
        if (const auto *kept = std::any_cast<Parameters>(&node.parameters))
            return give(to, *kept);
        return unsupported("a node of another type, or one that was captured,");
    });
}

} // namespace

extern "C" {

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t handle, cudaGraphNodeType *type)
{
    return withNode(__func__, handle, [&](GraphNode &node) { return give(type, typeOf(node)); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams *parameters)
{
    return withNode(__func__, handle, [&](GraphNode &node) -> Status<> {
        KernelWork &work = *KP_TRY(workOf<KernelWork>(node));
        auto &arguments = node.parameters.emplace<std::vector<void *>>();
        for (ArgumentBytes &argument : work.launch.arguments)
            arguments.push_back(argument.data());
        const LaunchShape &shape = work.launch.shape;
        return give(parameters,
                    cudaKernelNodeParams{const_cast<void *>(work.kernel->function),
                                         {shape.grid.x, shape.grid.y, shape.grid.z},
                                         {shape.block.x, shape.block.y, shape.block.z},
                                         static_cast<unsigned>(shape.sharedBytes),
                                         arguments.data()});
    });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t handle, cudaMemcpy3DParms *parameters)
{
    return withNode(__func__, handle, [&](GraphNode &node) -> Status<> {
        const CopyWork &work = *KP_TRY(workOf<CopyWork>(node));
        const auto *kept = std::any_cast<cudaMemcpy3DParms>(&node.parameters);
        return give(parameters, kept ? *kept : parametersOf(work));
    });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t handle, cudaMemsetParams *parameters)
{
    return withNode(__func__, handle, [&](GraphNode &node) -> Status<> {
        const auto &[to, value, size] = *KP_TRY(workOf<FillWork>(node));
        return give(parameters,
                    cudaMemsetParams{reinterpret_cast<void *>(to.address), to.pitch, static_cast<unsigned>(value), size,
                                     to.width / size, to.height});
    });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams *parameters)
{
    return giveKept(__func__, node, parameters);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams *parameters)
{
    return giveKept(__func__, node, parameters);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer)
{
    return giveKept(__func__, node, static_cast<void **>(pointer));
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID attribute,
                                            cudaLaunchAttributeValue *value)
{
    return withNode(__func__, handle, [&](GraphNode &node) { return give(value, node.attributes[attribute]); });
}

// The other attributes are hints.
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID attribute,
                                            const cudaLaunchAttributeValue *value)
{
    return withNode(__func__, handle, [&](GraphNode &node) -> Status<> {
        Launch &launch = KP_TRY(workOf<KernelWork>(node))->launch;
        if (!value)
            return invalid("its value is null");
        if (attribute == cudaLaunchAttributeCooperative)
            launch.cooperative = value->cooperative != 0;
        else if (attribute == cudaLaunchAttributeClusterDimension)
            launch.shape.cluster = std::bit_cast<Dim3>(value->clusterDim);
        return give(&node.attributes[attribute], *value);
    });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    return giveKept(__func__, node, child);
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return giveKept(__func__, node, event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return giveKept(__func__, node, event);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *parameters)
{
    return setNode(__func__, node, parameters);
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms *parameters)
{
    return setNode(__func__, node, parameters);
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from, std::size_t bytes,
                                           cudaMemcpyKind kind)
{
    return setNode(__func__, node, PlainCopy{to, from, bytes, kind});
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void *symbol, const void *from,
                                                 std::size_t bytes, std::size_t offset, cudaMemcpyKind kind)
{
    return setNode(__func__, node, SymbolCopy{symbol, from, bytes, offset, kind, true});
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void *to, const void *symbol,
                                                   std::size_t bytes, std::size_t offset, cudaMemcpyKind kind)
{
    return setNode(__func__, node, SymbolCopy{symbol, to, bytes, offset, kind, false});
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams *parameters)
{
    return setNode(__func__, node, parameters);
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams *parameters)
{
    return setNode(__func__, node, parameters);
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams *parameters)
{
    return setNode(__func__, node, parameters);
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event)
{
    return setNode(__func__, node, EventNode{event});
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event)
{
    return setNode(__func__, node, EventNode{event, true});
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *parameters)
{
    return setInstanceNode(__func__, graph, node, parameters);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms *parameters)
{
    return setInstanceNode(__func__, graph, node, parameters);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t graph, cudaGraphNode_t node, void *to, const void *from,
                                               std::size_t bytes, cudaMemcpyKind kind)
{
    return setInstanceNode(__func__, graph, node, PlainCopy{to, from, bytes, kind});
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t graph, cudaGraphNode_t node, const void *symbol,
                                                     const void *from, std::size_t bytes, std::size_t offset,
                                                     cudaMemcpyKind kind)
{
    return setInstanceNode(__func__, graph, node, SymbolCopy{symbol, from, bytes, offset, kind, true});
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t graph, cudaGraphNode_t node, void *to,
                                                       const void *symbol, std::size_t bytes, std::size_t offset,
                                                       cudaMemcpyKind kind)
{
    return setInstanceNode(__func__, graph, node, SymbolCopy{symbol, to, bytes, offset, kind, false});
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaMemsetParams *parameters)
{
    return setInstanceNode(__func__, graph, node, parameters);
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                           const cudaHostNodeParams *parameters)
{
    return setInstanceNode(__func__, graph, node, parameters);
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node, cudaGraphNodeParams *parameters)
{
    return setInstanceNode(__func__, graph, node, parameters);
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t graph, cudaGraphNode_t node, cudaEvent_t event)
{
    return setInstanceNode(__func__, graph, node, EventNode{event});
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t graph, cudaGraphNode_t node, cudaEvent_t event)
{
    return setInstanceNode(__func__, graph, node, EventNode{event, true});
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node, cudaGraph_t child)
{
    return setInstanceNode(__func__, graph, node, child);
}
}

} // namespace kernelpad::runtime
