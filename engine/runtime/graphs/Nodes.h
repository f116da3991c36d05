#pragma once

#include "engine/runtime/process/Copies.h"

namespace kernelpad::runtime {

// The work of a node from the program's description of it, which the node keeps too. A pointer may be null.
Status<GraphNode> nodeFor(Process &process, const cudaKernelNodeParams *parameters);
Status<GraphNode> nodeFor(Process &process, const cudaMemcpy3DParms *parameters);
Status<GraphNode> nodeFor(Process &process, const cudaMemsetParams *parameters);
Status<GraphNode> nodeFor(Process &process, const cudaHostNodeParams *parameters);
Status<GraphNode> nodeFor(Process &process, cudaGraphNodeParams *parameters);
Status<GraphNode> nodeFor(Process &process, cudaMemAllocNodeParams *parameters); // allocates
Status<GraphNode> nodeFor(Process &process, const SymbolCopy &request);
Status<GraphNode> nodeFor(Process &process, const EventNode &event);
Status<GraphNode> nodeFor(Process &process, cudaGraph_t child);
Status<GraphNode> nodeFor(Process &process, std::monostate);

struct PlainCopy {
    void *to;
    const void *from;
    std::size_t bytes;
    cudaMemcpyKind kind;
};

struct FreeRequest {
    void *pointer;
};

Status<GraphNode> nodeFor(Process &process, const PlainCopy &request);
Status<GraphNode> nodeFor(Process &process, FreeRequest request);

cudaGraphNodeType typeOf(const GraphNode &node);
// Gives `node` the work of `replacement`, which must be of its type.
Status<> replaceWork(GraphNode &node, GraphNode replacement);

Status<> checkNodesOf(const Graphs &graphs, const Graph &graph, std::span<const cudaGraphNode_t> nodes);
// Its child graph, or its bodies.
std::span<const std::shared_ptr<Graph>> graphsIn(const GraphNode &node);
// A copy with handles of its own. Each node remembers its original.
Status<std::shared_ptr<Graph>> cloneGraph(Graphs &graphs, const Graph &graph);

} // namespace kernelpad::runtime
