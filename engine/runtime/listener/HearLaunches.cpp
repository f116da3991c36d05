#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

#include <cuda_runtime_api.h>
#include <utility>

namespace kernelpad::listener {
namespace {

// The line of a <<<>>> launch. By the time of the launch itself, the innermost frame is the kernel's own stub.
thread_local const program::HostSite *configuredSite = nullptr;

struct HeardLaunch {
    const void *function = nullptr;
    Launch launch;
    void **arguments = nullptr;
    cudaStream_t stream = nullptr;
    void **extra = nullptr;
};

// Both APIs lay their configurations and attributes out alike.
HeardLaunch readConfiguration(HeardCall &call)
{
    const auto *given = call.argument<const cudaLaunchConfig_t *>(0);
    const cudaLaunchConfig_t config = given ? *given : cudaLaunchConfig_t();
    HeardLaunch heard{
        call.argument<const void *>(1), {}, call.argument<void **>(2), config.stream ? config.stream : call.stream()};
    if (call.function().api == Api::Driver)
        heard.extra = call.argument<void **>(3);
    heard.launch.shape = {std::bit_cast<Dim3>(config.gridDim), std::bit_cast<Dim3>(config.blockDim),
                          static_cast<std::uint32_t>(config.dynamicSmemBytes)};
    for (const cudaLaunchAttribute &attribute : std::span(config.attrs, config.attrs ? config.numAttrs : 0)) {
        if (attribute.id == cudaLaunchAttributeCooperative)
            heard.launch.cooperative = attribute.val.cooperative != 0;
        if (attribute.id == cudaLaunchAttributeClusterDimension)
            heard.launch.shape.cluster = std::bit_cast<Dim3>(attribute.val.clusterDim);
    }
    return heard;
}

HeardLaunch readLaunch(HeardCall &call)
{
    if (call.name().contains("KernelEx"))
        return readConfiguration(call);
    HeardLaunch heard{call.argument<const void *>(0)};
    heard.launch.cooperative = call.name().contains("Cooperative");
    if (call.function().api == Api::Runtime) {
        heard.launch.shape = {call.argument<Dim3>(1), call.argument<Dim3>(3), call.word(6)};
        heard.arguments = call.argument<void **>(5);
        heard.stream = call.stream(7);
    } else {
        const auto size = [&](std::size_t index) { return call.argument<std::uint32_t>(index); };
        heard.launch.shape = {{size(1), size(2), size(3)}, {size(4), size(5), size(6)}, size(7)};
        heard.stream = call.stream(8);
        heard.arguments = call.argument<void **>(9);
        heard.extra = heard.launch.cooperative ? nullptr : call.argument<void **>(10);
    }
    return heard;
}

} // namespace

void hearLaunch(HeardCall &call)
{
    if (call.name() == "__cudaPushCallConfiguration") {
        configuredSite = &call.site();
        call.forward();
        return;
    }
    if (const program::HostSite *site = std::exchange(configuredSite, nullptr)) {
        call.setSite(*site);
        call.hasNoResult = true;
    }
    HeardLaunch heard = readLaunch(call);
    CopyQueue queue(heard.stream);
    std::optional<GpuCapture> captured;
    GpuTimeline::Timing timing;
    program::TimelineEntry entry;
    bool isInGraph = false;
    {
        const auto listener = Listener::lock();
        const GpuKernel &kernel = listener->kernels.find(heard.function);
        call.subject = "the launch of " + kernel.name;
        heard.launch.symbol = kernel.symbol;
        heard.launch.arguments = argumentsOf(kernel, heard.arguments, heard.extra);
        entry = listener->entryOf(call, program::EntryKind::Launch, heard.stream);
        entry.call = kernel.name;
        entry.shape = heard.launch.shape;
        entry.detail = nameArrays(kernel, heard.launch, listener->arrays);
        isInGraph = listener->isRecordedInGraph(heard.stream);
        if (!isInGraph) {
            entry.launch = listener->launches++;
            listener->noteKernel(kernel);
            captured = listener->planCapture(entry.launch, kernel, heard.launch, call.site());
            if (captured && !copyBefore(*captured, queue)) {
                listener->skipLaunch(entry.launch, "its arrays could not be copied to the host");
                captured.reset();
            }
            timing.start = listener->graphCaptures == 0 ? listener->timeline.mark(heard.stream) : nullptr;
        }
    }
    const bool hasStarted = call.forward();
    if (const Result<> possible = hasStarted ? Result<>() : checkShape(entry.shape, {}); !possible)
        call.remedy = possible.error().message;
    const auto listener = Listener::lock();
    if (isInGraph && hasStarted)
        return listener->graphs.noteCaptured(heard.stream, {&call.site()});
    if (isInGraph)
        entry.launch = listener->launches++;
    timing.end = timing.start ? listener->timeline.mark(heard.stream) : nullptr;
    entry.error = call.errorName();
    listener->timeline.add(std::move(entry), timing);
    if (!hasStarted)
        return;
    listener->arrays.markAllWritten();
    listener->lastLaunchSite = &call.site();
    if (!captured)
        return;
    if (!copyAfter(*captured, queue))
        captured->after = {};
    listener->keep(*std::move(captured), heard.stream);
}

} // namespace kernelpad::listener
