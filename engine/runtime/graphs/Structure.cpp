#include "engine/runtime/graphs/Nodes.h"
#include "engine/runtime/process/Call.h"

#include <cuda_runtime_api.h>
#include <fstream>
#include <magic_enum/magic_enum.hpp>

namespace kernelpad::runtime {
namespace {

using NodeList = std::vector<cudaGraphNode_t>;

// With no array the program asks for the number; otherwise `count` is the array's size, and then what was filled.
Status<> giveList(const NodeList &list, cudaGraphNode_t *to, std::size_t *count)
{
    if (!to || !count)
        return give(count, list.size());
    for (std::size_t index = 0; index < *count; ++index)
        to[index] = index < list.size() ? list[index] : nullptr;
    return give(count, std::min(*count, list.size()));
}

template <class Test>
NodeList nodesWhere(const Graph &graph, Test test)
{
    NodeList list;
    for (const auto &node : graph.nodes)
        if (test(*node))
            list.push_back(node->handle);
    return list;
}

template <class Body>
cudaError_t withGraph(const char *name, cudaGraph_t graph, Body body)
{
    return call(name, [&](Process &process) -> Status<> {
        return body(process.graphs, *KP_TRY(process.graphs.graphs.find(graph)));
    });
}

cudaError_t changeEdges(const char *name, cudaGraph_t handle, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                        std::size_t count, bool adds)
{
    return withGraph(name, handle, [&](Graphs &graphs, Graph &graph) -> Status<> {
        KP_TRY(checkNodesOf(graphs, graph, {from, count}));
        KP_TRY(checkNodesOf(graphs, graph, {to, count}));
        for (std::size_t index = 0; index < count; ++index) {
            NodeList &dependencies = KP_TRY(graphs.nodes.find(to[index]))->dependencies;
            if (std::ranges::contains(dependencies, from[index]) == adds)
                return invalid(adds ? "an edge is there already" : "an edge is not there");
            if (adds)
                dependencies.push_back(from[index]);
            else
                std::erase(dependencies, from[index]);
        }
        return {};
    });
}

Status<> destroyGraph(Graphs &graphs, cudaGraph_t handle)
{
    for (const auto graph = KP_TRY(graphs.graphs.find(handle)); const auto &node : graph->nodes) {
        for (const auto &inner : graphsIn(*node))
            std::ignore = destroyGraph(graphs, inner->handle);
        std::ignore = graphs.nodes.remove(node->handle);
    }
    return graphs.graphs.remove(handle);
}

} // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned)
{
    return call(__func__, [&](Process &process) { return give(graph, process.graphs.create()->handle); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return call(__func__, [&](Process &process) { return destroyGraph(process.graphs, graph); });
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t handle)
{
    return withGraph(__func__, handle, [&](Graphs &graphs, Graph &graph) -> Status<> {
        return give(clone, KP_TRY(cloneGraph(graphs, graph))->handle);
    });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph, unsigned start,
                                             unsigned flags)
{
    return call(__func__, [&](Process &process) -> Status<> {
        Graph &owner = *KP_TRY(process.graphs.graphs.find(graph));
        if (flags > cudaGraphCondAssignDefault)
            return invalid("it has unknown flags");
        Block &word = *KP_TRY(process.memory.allocate(MemoryKind::Device, sizeof start));
        process.memory.setWritten(word, nullptr);
        owner.conditions.push_back({word.address, flags != 0 ? std::optional(start) : std::nullopt});
        return give(handle, word.address);
    });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t original, cudaGraph_t clone)
{
    return withGraph(__func__, clone, [&](Graphs &, Graph &graph) -> Status<> {
        const NodeList copies = nodesWhere(graph, [&](const GraphNode &node) { return node.original == original; });
        if (copies.empty())
            return invalid("the graph has no clone of that node");
        return give(found, copies.front());
    });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, std::size_t *count)
{
    return withGraph(__func__, handle, [&](Graphs &, Graph &graph) {
        return giveList(nodesWhere(graph, [](const GraphNode &) { return true; }), nodes, count);
    });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, std::size_t *count)
{
    return withGraph(__func__, handle, [&](Graphs &, Graph &graph) {
        return giveList(nodesWhere(graph, [](const GraphNode &node) { return node.dependencies.empty(); }), nodes,
                        count);
    });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t handle, cudaGraphNode_t *from, cudaGraphNode_t *to, std::size_t *count)
{
    return withGraph(__func__, handle, [&](Graphs &, Graph &graph) -> Status<> {
        NodeList starts;
        NodeList ends;
        for (const auto &node : graph.nodes) {
            starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
            ends.resize(starts.size(), node->handle);
        }
        std::size_t room = count ? *count : 0;
        KP_TRY(giveList(starts, from, &room));
        return giveList(ends, to, count);
    });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, std::size_t *count)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return giveList(KP_TRY(process.graphs.nodes.find(node))->dependencies, nodes, count);
    });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t *nodes, std::size_t *count)
{
    return call(__func__, [&](Process &process) -> Status<> {
        const Graph &graph = *KP_TRY(process.graphs.graphs.find(KP_TRY(process.graphs.nodes.find(handle))->graph));
        return giveList(
            nodesWhere(graph, [&](const GraphNode &node) { return std::ranges::contains(node.dependencies, handle); }),
            nodes, count);
    });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                     std::size_t count)
{
    return changeEdges(__func__, graph, from, to, count, true);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                        std::size_t count)
{
    return changeEdges(__func__, graph, from, to, count, false);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t handle, const char *path, unsigned)
{
    return withGraph(__func__, handle, [&](Graphs &, Graph &graph) -> Status<> {
        std::string text = "digraph dot {\n";
        for (const auto &node : graph.nodes) {
            const auto *launch = std::get_if<KernelWork>(std::get_if<Operation>(&node->work));
            text += fmt::format("{} [label=\"{}\"];\n", addressOf(node->handle),
                                launch ? launch->kernel->symbol : magic_enum::enum_name(typeOf(*node)));
            for (const cudaGraphNode_t dependency : node->dependencies)
                text += fmt::format("{} -> {};\n", addressOf(dependency), addressOf(node->handle));
        }
        if (!path || !(std::ofstream(path) << text << "}" << std::endl))
            return refuse(cudaErrorOperatingSystem, "the file cannot be written");
        return {};
    });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle)
{
    return call(__func__, [&](Process &process) -> Status<> {
        Graph &graph = *KP_TRY(process.graphs.graphs.find(KP_TRY(process.graphs.nodes.find(handle))->graph));
        std::erase_if(graph.nodes, [&](const auto &node) { return node->handle == handle; });
        for (const auto &node : graph.nodes)
            std::erase(node->dependencies, handle);
        return process.graphs.nodes.remove(handle);
    });
}
}

} // namespace kernelpad::runtime
