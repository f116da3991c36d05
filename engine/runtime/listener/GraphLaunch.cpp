// A graph's launch. Its nodes go on the timeline, and its kernels get numbers. If some are to be captured, another
// graph runs in its place: the same nodes one after another, with copies of memory around those kernels.

#include "engine/program/inside/Channel.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::listener {
namespace {

using GraphCaptures = std::map<std::size_t, GpuCapture>; // by the step

// Changes the graph. Null if CUDA refuses.
CUgraphExec instantiateCapturing(CUgraph graph, const GraphInstance &instance, const GraphCaptures &captures,
                                 cuuint64_t flags)
{
    const std::vector<GraphNode> nodes = nodesOf(graph);
    bool isWhole = nodes.size() == instance.steps.size();
    std::map<CUgraph, CopyQueue> chains;
    for (std::size_t place = 0; isWhole && place < nodes.size(); ++place) {
        const GraphNode &node = nodes[place];
        CopyQueue &chain = chains.try_emplace(node.graph, node.graph).first->second;
        const auto captured = captures.find(place);
        isWhole &= captured == captures.end() || copyBefore(captured->second, chain);
        chain.append(node.handle);
        isWhole &= captured == captures.end() || copyAfter(captured->second, chain);
    }
    CUgraphExec handle = nullptr;
    if (!isWhole || KP_NVIDIA(cuGraphInstantiate)(&handle, graph, flags) != CUDA_SUCCESS)
        return nullptr;
    for (const std::size_t place : instance.disabled)
        KP_NVIDIA(cuGraphNodeSetEnabled)(handle, nodes[place].handle, 0);
    return handle;
}

class GraphLaunch {
public:
    GraphLaunch(HeardCall &call, GraphInstance &instance)
        : m_call(call)
        , m_instance(instance)
        , m_stream(call.stream(1))
    {
    }

    void prepare(Listener &listener)
    {
        KP_NVIDIA(cuGraphExecGetFlags)(m_call.argument<CUgraphExec>(0), &m_flags);
        const bool hasChanged = std::exchange(m_instance.hasChanged, false);
        for (const GraphStep &step : m_instance.steps | std::views::take(hasChanged ? m_instance.steps.size() : 0)) {
            if (step.kernel)
                listener.noteKernel(*step.kernel);
            if (step.node.type == CU_GRAPH_NODE_TYPE_HOST || step.node.type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP
                || step.node.type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT)
                listener.noteWaitingWork();
        }
        // A kernel that launches its own graph again would repeat our copies.
        m_isSearched = hasChanged && !m_instance.isBorrowed && m_instance.isExact
            && (m_flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) == 0;
        for (std::size_t place = 0; place < m_instance.steps.size(); ++place)
            if (!m_instance.disabled.contains(place))
                takeStep(listener, place);
        if (!m_captures.empty())
            m_replacement = makeReplacement();
        if (!m_replacement)
            for (const auto &[place, captured] : std::exchange(m_captures, {}))
                listener.skipLaunch(captured.number, "CUDA refused to add copies of memory to its graph");
        // CUDA runs the launches of one instance in turn, whatever their streams.
        if (std::exchange(m_instance.wasReplaced, m_replacement != nullptr) || m_replacement)
            KP_NVIDIA(cuStreamWaitEvent)(m_stream, m_instance.finished, 0);
        if (m_replacement)
            m_call.word(0) = reinterpret_cast<std::uint64_t>(m_replacement);
        else if (listener.graphCaptures == 0)
            m_timing.start = listener.timeline.mark(m_stream);
    }

    void finish(Listener &listener)
    {
        m_timing.end = m_timing.start ? listener.timeline.mark(m_stream) : nullptr;
        KP_NVIDIA(cuEventRecord)(m_instance.finished, m_stream);
        if (m_replacement)
            KP_NVIDIA(cuGraphExecDestroy)(m_replacement);
        program::TimelineEntry whole = listener.entryOf(m_call, program::EntryKind::Other, m_stream);
        whole.milliseconds = 0; // unless the events tell
        listener.timeline.add(std::move(whole), m_timing);
        for (program::TimelineEntry &entry : m_entries) {
            entry.error = m_call.errorName();
            listener.timeline.add(std::move(entry));
        }
        if (m_call.status() == 0)
            for (auto &[place, captured] : m_captures)
                listener.keep(std::move(captured), m_stream);
    }

private:
    void takeStep(Listener &listener, std::size_t place)
    {
        using program::EntryKind;
        const GraphStep &step = m_instance.steps[place];
        const program::HostSite &site = step.origin.site ? *step.origin.site : m_call.site();
        const auto add = [&](EntryKind kind, std::string detail = {}) -> program::TimelineEntry & {
            return m_entries.emplace_back(kind, m_call.name(), std::move(detail), site.location,
                                          listener.timeline.numberOf(m_stream), step.bytes);
        };
        const auto nameAt = [&](DeviceAddress address) {
            const Block *block = listener.arrays.find(address);
            return block ? block->name : "the host";
        };
        const CUgraphNodeType type = step.node.type;
        if (step.kernel) {
            program::TimelineEntry &entry =
                add(EntryKind::Launch, nameArrays(*step.kernel, step.launch, listener.arrays));
            entry.call = step.kernel->name;
            entry.shape = step.launch.shape;
            entry.launch = listener.launches;
            takeKernel(listener, place, site);
        } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
            listener.arrays.add(MemoryKind::Device, step.to, step.bytes, site);
        } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
            listener.arrays.free(step.to, site);
        } else if (!step.origin.libraryCall.empty()) {
            add(EntryKind::Library, step.origin.operands).call = step.origin.libraryCall;
        } else if (step.origin.site && type == CU_GRAPH_NODE_TYPE_MEMCPY) {
            add(EntryKind::Copy, fmt::format("{} to {}", nameAt(step.from), nameAt(step.to)));
        } else if (step.origin.site && type == CU_GRAPH_NODE_TYPE_MEMSET) {
            add(EntryKind::Fill, nameAt(step.to));
        } else if (step.origin.site && type == CU_GRAPH_NODE_TYPE_HOST) {
            add(EntryKind::Other);
        } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
            add(EntryKind::Other, "a conditional node");
            listener.noteUnsearchedLaunch();
        }

        if ((type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) && step.isContiguous)
            listener.arrays.markWritten(step.to, step.bytes);
        else if (type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && type != CU_GRAPH_NODE_TYPE_GRAPH
                 && type != CU_GRAPH_NODE_TYPE_EMPTY)
            listener.arrays.markAllWritten();
    }

    void takeKernel(Listener &listener, std::size_t place, const program::HostSite &site)
    {
        const GraphStep &step = m_instance.steps[place];
        const std::uint64_t number = listener.launches++;
        listener.lastLaunchSite = &site;
        if (!m_instance.isExact)
            listener.skipLaunch(number, "its graph was updated in a way that CUDA does not show");
        else if (!m_isSearched && program::settings().captureLaunch != number)
            listener.noteUnsearchedLaunch();
        else if (auto captured = listener.planCapture(number, *step.kernel, step.launch, site))
            m_captures.emplace(place, *std::move(captured));
    }

    CUgraphExec makeReplacement() const
    {
        if (m_instance.isBorrowed) {
            // Such a graph can have only one instance. The process ends with this launch, and needs the old no more.
            KP_NVIDIA(cuEventSynchronize)(m_instance.finished);
            KP_NVIDIA(cuGraphExecDestroy)(m_call.argument<CUgraphExec>(0));
            return instantiateCapturing(m_instance.graph, m_instance, m_captures, m_flags);
        }
        CUgraph clone = nullptr;
        if (KP_NVIDIA(cuGraphClone)(&clone, m_instance.graph) != CUDA_SUCCESS)
            return nullptr;
        const CUgraphExec replacement = instantiateCapturing(clone, m_instance, m_captures, 0);
        KP_NVIDIA(cuGraphDestroy)(clone);
        return replacement;
    }

    HeardCall &m_call;
    GraphInstance &m_instance;
    CUstream m_stream;
    cuuint64_t m_flags = 0;
    bool m_isSearched = false;
    std::vector<program::TimelineEntry> m_entries;
    GraphCaptures m_captures;
    CUgraphExec m_replacement = nullptr;
    GpuTimeline::Timing m_timing;
};

} // namespace

void hearGraphLaunch(HeardCall &call)
{
    std::optional<GraphLaunch> launch;
    {
        const auto listener = Listener::lock();
        GraphInstance *instance = listener->graphs.find(call.argument<CUgraphExec>(0));
        if (instance && !listener->isRecordedInGraph(call.stream(1))) {
            launch.emplace(call, *instance).prepare(*listener);
        } else {
            listener->arrays.markAllWritten();
            listener->noteUnsearchedLaunch();
        }
    }
    call.forward();
    if (launch)
        launch->finish(*Listener::lock());
    else
        addEntry(call, program::EntryKind::Other, call.stream(1));
}

} // namespace kernelpad::listener
