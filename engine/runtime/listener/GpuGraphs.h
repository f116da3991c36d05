#pragma once

#include "engine/runtime/listener/GpuKernels.h"
#include "engine/runtime/listener/GraphNodes.h"

#include <set>

namespace kernelpad::listener {

// The call that added or captured a node.
struct NodeOrigin {
    const program::HostSite *site = nullptr; // null for a node that we did not hear of
    std::string libraryCall; // "cublasSgemm", in the last of its nodes
    std::string operands; // of that call
};

// What a node does when its graph is launched.
struct GraphStep {
    GraphNode node;
    NodeOrigin origin;
    const GpuKernel *kernel = nullptr; // null for a library's
    Launch launch;
    DeviceAddress to = 0; // also what is filled, allocated or freed
    DeviceAddress from = 0;
    std::uint64_t bytes = 0;
    bool isContiguous = true;
};

// A graph that is ready to launch. CUDA cannot be asked what it holds, so we keep a graph that says the same.
struct GraphInstance {
    CUgraph graph = nullptr; // a clone, which gets every update too
    bool isBorrowed = false; // the program's own graph, since CUDA clones none with memory or conditional nodes
    bool isExact = true; // until an update cannot be repeated on `graph`
    bool hasChanged = true; // since its last launch
    std::vector<GraphStep> steps; // in the order of nodesOf()
    std::unordered_map<CUgraphNode, std::size_t> places; // of the steps, by the nodes that the program knows
    std::set<std::size_t> disabled;
    CUevent finished = nullptr; // recorded after each launch
    bool wasReplaced = false; // at its last launch, by a graph that also copies memory
};

// The program's graphs on a GPU.
class GpuGraphs {
public:
    explicit GpuGraphs(GpuKernels &kernels)
        : m_kernels(kernels)
    {
    }

    void noteAdded(CUgraphNode node, const program::HostSite &site);
    // For the node that the stream's capture has just got.
    void noteCaptured(CUstream stream, NodeOrigin origin);
    void noteClone(CUgraph clone, CUgraph original);
    // Before nodes are destroyed, since CUDA gives their handles out again.
    void forget(CUgraphNode node) { m_origins.erase(node); }
    void forgetNodesOf(CUgraph graph);
    // False when an instance has borrowed the graph. It is then destroyed with that instance.
    bool release(CUgraph graph);

    // Gives a new or an updated instance the work of this graph.
    void assign(CUgraphExec handle, CUgraph graph);
    GraphInstance *find(CUgraphExec handle);
    // After a change of that step's node.
    void reread(GraphInstance &instance, std::size_t place);
    void remove(CUgraphExec handle);
    // The context is gone, and with it all graphs.
    void reset();

private:
    GraphStep stepOf(const GraphNode &node);
    void readSteps(GraphInstance &instance);
    void readKernel(GraphStep &step);
    void dropGraphOf(GraphInstance &instance);

    GpuKernels &m_kernels;
    std::unordered_map<CUgraphNode, NodeOrigin> m_origins;
    std::unordered_map<CUgraphExec, GraphInstance> m_instances;
    std::set<CUgraph> m_released; // by the program, while borrowed
};

} // namespace kernelpad::listener
