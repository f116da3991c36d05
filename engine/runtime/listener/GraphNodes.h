#pragma once

#include <cuda.h>
#include <vector>

namespace kernelpad::listener {

struct GraphNode {
    CUgraph graph = nullptr; // that holds it directly
    CUgraphNode handle = nullptr;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
};

// In the order in which the CPU device runs them, so that launches have the same numbers on both devices: each after
// those that it depends on, and otherwise in the order of adding. A child graph's nodes follow the node that holds it.
std::vector<GraphNode> nodesOf(CUgraph graph);

CUgraph childGraphOf(CUgraphNode node);

} // namespace kernelpad::listener
