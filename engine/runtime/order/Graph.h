#pragma once

#include "engine/program/inside/HostCalls.h"
#include "engine/runtime/core/Handles.h"
#include "engine/runtime/core/Operation.h"

#include <any>
#include <map>
#include <optional>

namespace kernelpad::runtime {

struct Graph;

struct EventNode {
    cudaEvent_t event = nullptr;
    bool isWait = false;
};

// An allocation or its free. The memory is there from the moment that the node is made, and running it only counts it.
struct MemoryNode {
    DeviceAddress address = 0;
    bool isFree = false;
};

// A cudaGraphConditionalHandle is the address of a word on the device, which cudaGraphSetConditional() stores to.
struct Condition {
    DeviceAddress address = 0;
    std::optional<std::uint32_t> start; // its value at each launch
};

struct ConditionalNode {
    DeviceAddress condition = 0;
    cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
    std::vector<std::shared_ptr<Graph>> bodies;
    std::shared_ptr<std::vector<cudaGraph_t>> handles; // of the bodies: the program keeps a pointer to these
};

using NodeWork =
    std::variant<std::monostate, Operation, EventNode, MemoryNode, ConditionalNode, std::shared_ptr<Graph>>;

struct GraphNode {
    cudaGraphNode_t handle = nullptr;
    NodeWork work;
    std::vector<cudaGraphNode_t> dependencies;
    const program::HostSite *site = nullptr; // where it was added or captured
    std::any parameters; // as the program gave them, for when it asks again
    bool isEnabled = true;
    std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes; // of a kernel's node
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t original = nullptr; // in the graph that this one is a clone of
};

struct Graph {
    cudaGraph_t handle = nullptr;
    std::vector<std::shared_ptr<GraphNode>> nodes; // in the order of adding
    std::vector<Condition> conditions;
};

struct Graphs {
    Handles<cudaGraph_t, Graph> graphs{"graph", cudaErrorInvalidValue};
    Handles<cudaGraphNode_t, GraphNode> nodes{"graph node", cudaErrorInvalidValue};

    std::shared_ptr<Graph> create()
    {
        auto graph = std::make_shared<Graph>();
        graph->handle = graphs.add(graph);
        return graph;
    }

    cudaGraphNode_t add(Graph &graph, GraphNode node)
    {
        node.graph = graph.handle;
        const auto &added = graph.nodes.emplace_back(std::make_shared<GraphNode>(std::move(node)));
        return added->handle = nodes.add(added);
    }
};

} // namespace kernelpad::runtime
