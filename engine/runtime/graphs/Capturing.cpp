#include "engine/runtime/graphs/Nodes.h"
#include "engine/runtime/process/Call.h"

#include <cuda_runtime_api.h>
#include <set>
#include <utility>

namespace kernelpad::runtime {
namespace {

Status<> beginCapture(Process &process, cudaStream_t handle, std::shared_ptr<Graph> graph,
                      std::span<const cudaGraphNode_t> after, cudaStreamCaptureMode mode)
{
    Stream &stream = *KP_TRY(process.stream(handle));
    if (stream.number == 0)
        return refuse(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured",
                      "Capture a stream from cudaStreamCreate().");
    if (stream.capturing)
        return refuse(cudaErrorIllegalState, "the stream is being captured already");
    KP_TRY(checkNodesOf(process.graphs, *graph, after));
    const std::size_t earlierNodes = graph->nodes.size();
    process.streams.beginCapture(
        stream, {std::make_shared<Capture>(std::move(graph), earlierNodes, mode), {after.begin(), after.end()}});
    return {};
}

// Whether the work of every stream that joined the capture has come back to this one.
bool isJoined(const CapturePoint &end)
{
    const Capture &capture = *end.capture;
    const auto &nodes = capture.graph->nodes;
    std::set<cudaGraphNode_t> followed(end.nodes.begin(), end.nodes.end());
    for (const auto &node : nodes)
        followed.insert(node->dependencies.begin(), node->dependencies.end());
    return capture.wasEdited
        || std::ranges::all_of(std::span(nodes).subspan(std::min(capture.earlierNodes, nodes.size())),
                               [&](const auto &node) { return followed.contains(node->handle); });
}

cudaStreamCaptureStatus statusOf(const CapturePoint &point)
{
    return !point                  ? cudaStreamCaptureStatusNone
        : point.capture->isInvalid ? cudaStreamCaptureStatusInvalidated
                                   : cudaStreamCaptureStatusActive;
}

} // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode)
{
    return call(__func__,
                [&](Process &process) { return beginCapture(process, stream, process.graphs.create(), {}, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
                                          const cudaGraphEdgeData *, std::size_t count, cudaStreamCaptureMode mode)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return beginCapture(process, stream, KP_TRY(process.graphs.graphs.find(graph)), {after, count}, mode);
    });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *graph)
{
    return call(__func__, [&](Process &process) -> Status<> {
        Stream &stream = *KP_TRY(process.stream(handle));
        std::ignore = give(graph, nullptr);
        if (!stream.capturing)
            return refuse(cudaErrorIllegalState, "the stream is not being captured");
        if (stream.capturing.capture->origin != &stream)
            return refuse(cudaErrorStreamCaptureUnmatched, "the capture began in another stream");
        const CapturePoint end = std::exchange(stream.capturing, {});
        process.streams.endCapture(*end.capture);
        if (end.capture->isInvalid)
            return refuse(cudaErrorStreamCaptureInvalidated, "an earlier call has made the capture invalid");
        if (!isJoined(end))
            return refuse(cudaErrorStreamCaptureUnjoined,
                          "another stream joined the capture, and nothing waits for its work",
                          "Record an event in that stream, and let this one wait for it before the capture ends.");
        std::ignore = give(graph, end.capture->graph->handle);
        return {};
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status)
{
    return call(__func__, [&](Process &process) -> Status<> {
        return give(status, statusOf(KP_TRY(process.stream(stream))->capturing));
    });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus *status, unsigned long long *id,
                                     cudaGraph_t *graph, const cudaGraphNode_t **after, std::size_t *count)
{
    return call("cudaStreamGetCaptureInfo", [&](Process &process) -> Status<> {
        const CapturePoint &point = KP_TRY(process.stream(stream))->capturing;
        if (point) {
            std::ignore = give(id, point.capture->id);
            std::ignore = give(graph, point.capture->graph->handle);
            std::ignore = give(after, point.nodes.data());
            std::ignore = give(count, point.nodes.size());
        }
        return give(status, statusOf(point));
    });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *after, std::size_t count,
                                                unsigned flags)
{
    return call(__func__, [&](Process &process) -> Status<> {
        CapturePoint &point = KP_TRY(process.stream(stream))->capturing;
        if (!point)
            return refuse(cudaErrorIllegalState, "the stream is not being captured");
        KP_TRY(checkNodesOf(process.graphs, *point.capture->graph, {after, count}));
        std::set<cudaGraphNode_t> nodes(after, after + count);
        if (flags != cudaStreamSetCaptureDependencies)
            nodes.insert(point.nodes.begin(), point.nodes.end());
        point.nodes.assign(nodes.begin(), nodes.end());
        point.capture->wasEdited = true;
        return {};
    });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode)
{
    return call(__func__, [&](Process &) {
        return mode ? give(mode, std::exchange(threadCaptureMode, *mode)) : give(mode, threadCaptureMode);
    });
}
}

} // namespace kernelpad::runtime
