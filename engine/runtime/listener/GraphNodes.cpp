#include "engine/runtime/listener/GraphNodes.h"

#include "engine/runtime/listener/Interposed.h"

#include <set>
#include <unordered_map>

namespace kernelpad::listener {
namespace {

std::vector<CUgraphNode> dependentsOf(CUgraphNode node)
{
    // Drivers before 12.3 have only the first form, which later ones refuse for an edge with data.
    const auto query = [&](CUgraphNode *nodes, CUgraphEdgeData *edges, std::size_t *count) {
        const auto withData = KP_NVIDIA(cuGraphNodeGetDependentNodes_v2);
        return withData ? withData(node, nodes, edges, count)
                        : KP_NVIDIA(cuGraphNodeGetDependentNodes)(node, nodes, count);
    };
    std::size_t count = 0;
    query(nullptr, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    std::vector<CUgraphEdgeData> edges(count);
    query(nodes.data(), edges.data(), &count);
    return nodes;
}

void appendNodesOf(CUgraph graph, std::vector<GraphNode> &ordered)
{
    std::size_t count = 0;
    KP_NVIDIA(cuGraphGetNodes)(graph, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    KP_NVIDIA(cuGraphGetNodes)(graph, nodes.data(), &count);

    struct Edges {
        std::size_t place = 0;
        std::size_t waitingFor = 0;
        std::vector<CUgraphNode> dependents;
    };
    std::unordered_map<CUgraphNode, Edges> edges;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        Edges &own = edges[nodes[place]];
        own.place = place;
        own.dependents = dependentsOf(nodes[place]);
        for (const CUgraphNode dependent : own.dependents)
            ++edges[dependent].waitingFor;
    }
    std::set<std::size_t> ready;
    for (const auto &[node, own] : edges)
        if (own.waitingFor == 0)
            ready.insert(own.place);
    while (!ready.empty()) {
        GraphNode node{graph, nodes[ready.extract(ready.begin()).value()]};
        KP_NVIDIA(cuGraphNodeGetType)(node.handle, &node.type);
        ordered.push_back(node);
        if (node.type == CU_GRAPH_NODE_TYPE_GRAPH)
            appendNodesOf(childGraphOf(node.handle), ordered);
        for (const CUgraphNode dependent : edges[node.handle].dependents)
            if (--edges[dependent].waitingFor == 0)
                ready.insert(edges[dependent].place);
    }
}

} // namespace

std::vector<GraphNode> nodesOf(CUgraph graph)
{
    std::vector<GraphNode> ordered;
    appendNodesOf(graph, ordered);
    return ordered;
}

CUgraph childGraphOf(CUgraphNode node)
{
    CUgraph child = nullptr;
    KP_NVIDIA(cuGraphChildGraphNodeGetGraph)(node, &child);
    return child;
}

} // namespace kernelpad::listener
