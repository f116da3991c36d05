// The calls that make and change graphs. The two APIs share their handles, and order these arguments alike.

#include "engine/base/Text.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

namespace kernelpad::listener {
namespace {

bool replaceChild(GpuGraphs &graphs, CUgraphNode node, CUgraph child)
{
    CUgraphNodeParams parameters{.type = CU_GRAPH_NODE_TYPE_GRAPH};
    parameters.graph.graph = child;
    const auto setParameters = KP_NVIDIA(cuGraphNodeSetParams);
    graphs.forgetNodesOf(childGraphOf(node));
    if (!setParameters || setParameters(node, &parameters) != CUDA_SUCCESS)
        return false;
    graphs.noteClone(childGraphOf(node), child);
    return true;
}

// Each function that changes a node of an instance has a twin for a graph's node: its name has no "Exec", and its
// arguments no instance.
bool repeatOnNode(HeardCall &call, CUgraphNode node)
{
    using Word = std::uint64_t;
    using Twin = int(CUgraphNode, Word, Word, Word, Word, Word);
    auto *twin = reinterpret_cast<Twin *>(nvidiaFunction(replaced(call.function().symbol, "Exec", "").c_str()));
    return twin && twin(node, call.word(2), call.word(3), call.word(4), call.word(5), call.word(6)) == 0;
}

void changeStep(HeardCall &call, GpuGraphs &graphs, GraphInstance &instance, std::size_t place)
{
    if (call.name().ends_with("SetEnabled")) {
        if (call.argument<unsigned>(2) == 0)
            instance.disabled.insert(place);
        else
            instance.hasChanged |= instance.disabled.erase(place) > 0;
        return;
    }
    // The program may still use a borrowed graph, so that changes only in a run that ends at a launch.
    const bool mayChange = !instance.isBorrowed || program::settings().captureLaunch;
    const CUgraphNode node = instance.steps[place].node.handle;
    instance.isExact &= mayChange
        && (call.name().contains("ChildGraph") ? replaceChild(graphs, node, call.argument<CUgraph>(2))
                                               : repeatOnNode(call, node));
    if (mayChange)
        graphs.reread(instance, place);
}

} // namespace

void hearNodeAdded(HeardCall &call)
{
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    const CUgraphNode node = *call.argument<CUgraphNode *>(0);
    listener->graphs.noteAdded(node, call.site());
    if (call.name().contains("ChildGraph"))
        listener->graphs.noteClone(childGraphOf(node), call.argument<CUgraph>(4));
}

void hearGraphClone(HeardCall &call)
{
    if (call.forward())
        Listener::lock()->graphs.noteClone(*call.argument<CUgraph *>(0), call.argument<CUgraph>(1));
}

void hearGraphDestruction(HeardCall &call)
{
    if (call.name().ends_with("Node"))
        Listener::lock()->graphs.forget(call.argument<CUgraphNode>(0));
    else if (call.name().contains("Exec"))
        Listener::lock()->graphs.remove(call.argument<CUgraphExec>(0));
    else if (call.word(0) != 0 && !Listener::lock()->graphs.release(call.argument<CUgraph>(0)))
        return;
    call.forward();
}

void hearInstantiation(HeardCall &call)
{
    if (call.forward())
        Listener::lock()->graphs.assign(*call.argument<CUgraphExec *>(0), call.argument<CUgraph>(1));
}

void hearInstanceChange(HeardCall &call)
{
    if (!call.forward())
        return;
    const auto listener = Listener::lock();
    GraphInstance *instance = listener->graphs.find(call.argument<CUgraphExec>(0));
    if (!instance)
        return;
    if (call.name().ends_with("Update"))
        listener->graphs.assign(call.argument<CUgraphExec>(0), call.argument<CUgraph>(1));
    else if (const auto place = instance->places.find(call.argument<CUgraphNode>(1));
             place != instance->places.end() && place->second < instance->steps.size())
        changeStep(call, listener->graphs, *instance, place->second);
    else
        instance->isExact = false;
}

} // namespace kernelpad::listener
