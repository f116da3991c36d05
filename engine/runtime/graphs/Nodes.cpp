#include "engine/runtime/graphs/Nodes.h"

#include "engine/runtime/process/Allocations.h"
#include "engine/runtime/process/Launches.h"

namespace kernelpad::runtime {
namespace {

std::unexpected<Failure> refuseNullParameters()
{
    return invalid("its parameters are null");
}

Status<GraphNode> copyNode(Process &process, const CopyWork &work, cudaMemcpyKind kind)
{
    KP_TRY(checkCopy(process, work, kind));
    return GraphNode{.work = Operation(work)};
}

Status<GraphNode> conditionalNode(Process &process, cudaConditionalNodeParams &parameters)
{
    const auto ownsHandle = [&](const auto &entry) {
        return std::ranges::contains(entry.second->conditions, parameters.handle, &Condition::address);
    };
    if (std::ranges::none_of(process.graphs.graphs.all(), ownsHandle))
        return invalid("its handle is not one from cudaGraphConditionalHandleCreate()");
    constexpr unsigned mostCases = 1 << 16;
    const unsigned most = parameters.type == cudaGraphCondTypeIf ? 2
        : parameters.type == cudaGraphCondTypeWhile              ? 1
                                                                 : mostCases;
    if (parameters.type > cudaGraphCondTypeSwitch || parameters.size == 0 || parameters.size > most)
        return invalid(fmt::format("a conditional node of its type cannot have {} bodies", parameters.size),
                       "An if has 1 or 2, a while has 1, and a switch has at least 1.");
    ConditionalNode node{parameters.handle, parameters.type, {}, std::make_shared<std::vector<cudaGraph_t>>()};
    while (node.bodies.size() < parameters.size)
        node.handles->push_back(node.bodies.emplace_back(process.graphs.create())->handle);
    parameters.phGraph_out = node.handles->data();
    return GraphNode{.work = std::move(node)};
}

} // namespace

Status<GraphNode> nodeFor(Process &process, const cudaKernelNodeParams *parameters)
{
    if (!parameters)
        return refuseNullParameters();
    if (parameters->extra)
        return unsupported("arguments packed in `extra`");
    Kernel &kernel = *KP_TRY(process.modules.kernel(parameters->func));
    const LaunchShape shape{dim3Of(parameters->gridDim), dim3Of(parameters->blockDim), parameters->sharedMemBytes};
    return GraphNode{.work = Operation(KP_TRY(prepareLaunch(process, kernel, shape, parameters->kernelParams)))};
}

Status<GraphNode> nodeFor(Process &process, const cudaMemcpy3DParms *parameters)
{
    if (!parameters)
        return refuseNullParameters();
    GraphNode node = KP_TRY(copyNode(process, KP_TRY(copyOf(process, *parameters)), parameters->kind));
    node.parameters = *parameters;
    return node;
}

Status<GraphNode> nodeFor(Process &process, const PlainCopy &request)
{
    return copyNode(process, {{addressOf(request.to), request.bytes}, {addressOf(request.from), request.bytes}},
                    request.kind);
}

Status<GraphNode> nodeFor(Process &process, const SymbolCopy &request)
{
    return copyNode(process, KP_TRY(copyOf(process, request)), request.kind);
}

Status<GraphNode> nodeFor(Process &process, const cudaMemsetParams *parameters)
{
    if (!parameters)
        return refuseNullParameters();
    const unsigned size = parameters->elementSize;
    if (size != 1 && size != 2 && size != 4)
        return invalid("its elementSize is not 1, 2 or 4");
    const FillWork work{{addressOf(parameters->dst), parameters->width * size, parameters->height, parameters->pitch},
                        parameters->value,
                        size};
    KP_TRY(checkFill(process, work));
    return GraphNode{.work = Operation(work)};
}

Status<GraphNode> nodeFor(Process &, const cudaHostNodeParams *parameters)
{
    if (!parameters || !parameters->fn)
        return refuseNullParameters();
    return GraphNode{.work = Operation(HostWork{[kept = *parameters] { kept.fn(kept.userData); }}),
                     .parameters = *parameters};
}

Status<GraphNode> nodeFor(Process &process, cudaMemAllocNodeParams *parameters)
{
    if (!parameters)
        return refuseNullParameters();
    if (Block *block = KP_TRY(allocateFor(process, &parameters->dptr, MemoryKind::Device, parameters->bytesize)))
        block->belongsToGraph = true;
    return GraphNode{.work = MemoryNode{addressOf(parameters->dptr)}, .parameters = *parameters};
}

Status<GraphNode> nodeFor(Process &process, FreeRequest request)
{
    if (const Block &block = *KP_TRY(process.memory.blockToFree(addressOf(request.pointer), MemoryKind::Device));
        !block.belongsToGraph)
        return invalid(fmt::format("{} was not allocated by a graph", block.name));
    return GraphNode{.work = MemoryNode{addressOf(request.pointer), true}, .parameters = request.pointer};
}

Status<GraphNode> nodeFor(Process &process, const EventNode &event)
{
    KP_TRY(process.streams.events.find(event.event));
    return GraphNode{.work = event, .parameters = event.event};
}

Status<GraphNode> nodeFor(Process &process, cudaGraph_t child)
{
    const std::shared_ptr<Graph> original = KP_TRY(process.graphs.graphs.find(child));
    const std::shared_ptr<Graph> clone = KP_TRY(cloneGraph(process.graphs, *original));
    return GraphNode{.work = clone, .parameters = clone->handle};
}

Status<GraphNode> nodeFor(Process &, std::monostate)
{
    return GraphNode();
}

Status<GraphNode> nodeFor(Process &process, cudaGraphNodeParams *parameters)
{
    if (!parameters)
        return refuseNullParameters();
    switch (parameters->type) {
    case cudaGraphNodeTypeKernel: {
        const auto &[function, grid, block, sharedBytes, arguments, extra] = parameters->kernel;
        const cudaKernelNodeParams kernel{function, grid, block, sharedBytes, arguments, extra};
        return nodeFor(process, &kernel);
    }
    case cudaGraphNodeTypeMemset: {
        const auto &[to, pitch, value, size, width, height] = parameters->memset;
        const cudaMemsetParams fill{to, pitch, value, size, width, height};
        return nodeFor(process, &fill);
    }
    case cudaGraphNodeTypeHost: {
        const cudaHostNodeParams host{parameters->host.fn, parameters->host.userData};
        return nodeFor(process, &host);
    }
    case cudaGraphNodeTypeMemAlloc: {
        cudaMemAllocNodeParams allocation{.poolProps = parameters->alloc.poolProps,
                                          .bytesize = parameters->alloc.bytesize};
        Status<GraphNode> node = nodeFor(process, &allocation);
        parameters->alloc.dptr = allocation.dptr;
        return node;
    }
    case cudaGraphNodeTypeMemFree: return nodeFor(process, FreeRequest{parameters->free.dptr});
    case cudaGraphNodeTypeMemcpy: return nodeFor(process, &parameters->memcpy.copyParams);
    case cudaGraphNodeTypeGraph: return nodeFor(process, parameters->graph.graph);
    case cudaGraphNodeTypeEmpty: return GraphNode();
    case cudaGraphNodeTypeWaitEvent: return nodeFor(process, EventNode{parameters->eventWait.event, true});
    case cudaGraphNodeTypeEventRecord: return nodeFor(process, EventNode{parameters->eventRecord.event});
    case cudaGraphNodeTypeConditional: return conditionalNode(process, parameters->conditional);
    default: return unsupported("an external semaphore's node");
    }
}

cudaGraphNodeType typeOf(const GraphNode &node)
{
    if (const auto *operation = std::get_if<Operation>(&node.work))
        return std::holds_alternative<CopyWork>(*operation) ? cudaGraphNodeTypeMemcpy
            : std::holds_alternative<FillWork>(*operation)  ? cudaGraphNodeTypeMemset
            : std::holds_alternative<HostWork>(*operation)  ? cudaGraphNodeTypeHost
                                                            : cudaGraphNodeTypeKernel;
    if (const auto *event = std::get_if<EventNode>(&node.work))
        return event->isWait ? cudaGraphNodeTypeWaitEvent : cudaGraphNodeTypeEventRecord;
    if (const auto *memory = std::get_if<MemoryNode>(&node.work))
        return memory->isFree ? cudaGraphNodeTypeMemFree : cudaGraphNodeTypeMemAlloc;
    if (std::holds_alternative<ConditionalNode>(node.work))
        return cudaGraphNodeTypeConditional;
    return std::holds_alternative<std::monostate>(node.work) ? cudaGraphNodeTypeEmpty : cudaGraphNodeTypeGraph;
}

Status<> replaceWork(GraphNode &node, GraphNode replacement)
{
    if (typeOf(node) != typeOf(replacement))
        return invalid("the node is of another type");
    node.work = std::move(replacement.work);
    node.parameters = std::move(replacement.parameters);
    return {};
}

Status<> checkNodesOf(const Graphs &graphs, const Graph &graph, std::span<const cudaGraphNode_t> nodes)
{
    if (!nodes.empty() && !nodes.data())
        return invalid("its list of nodes is null");
    for (const cudaGraphNode_t node : nodes)
        if (KP_TRY(graphs.nodes.find(node))->graph != graph.handle)
            return invalid("a node belongs to another graph");
    return {};
}

std::span<const std::shared_ptr<Graph>> graphsIn(const GraphNode &node)
{
    if (const auto *conditional = std::get_if<ConditionalNode>(&node.work))
        return conditional->bodies;
    const auto *child = std::get_if<std::shared_ptr<Graph>>(&node.work);
    return {child, child ? 1UZ : 0UZ};
}

Status<std::shared_ptr<Graph>> cloneGraph(Graphs &graphs, const Graph &graph)
{
    if (std::ranges::contains(graph.nodes, cudaGraphNodeTypeConditional,
                              [](const auto &node) { return typeOf(*node); }))
        return refuse(cudaErrorNotSupported, "a graph with a conditional node cannot be cloned, or be another's child");
    std::shared_ptr<Graph> clone = graphs.create();
    std::unordered_map<cudaGraphNode_t, cudaGraphNode_t> copies;
    for (const auto &node : graph.nodes) {
        GraphNode copy = *node;
        copy.original = node->handle;
        if (auto *child = std::get_if<std::shared_ptr<Graph>>(&copy.work)) {
            *child = KP_TRY(cloneGraph(graphs, **child));
            copy.parameters = (*child)->handle;
        }
        copies[node->handle] = graphs.add(*clone, std::move(copy));
    }
    for (const auto &node : clone->nodes)
        for (cudaGraphNode_t &dependency : node->dependencies)
            dependency = copies.at(dependency);
    return clone;
}

} // namespace kernelpad::runtime
