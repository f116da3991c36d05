// What each of NVIDIA's functions means for the timeline and the arrays. The two APIs order their arguments alike.

#include "engine/base/Text.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Naming.h"
#include "engine/runtime/listener/ArrayGaps.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

#include <algorithm>

namespace kernelpad::listener {
namespace {

using program::EntryKind;

void addAllocation(HeardCall &call, MemoryKind kind, DeviceAddress address, std::uint64_t bytes,
                   cudaStream_t stream = nullptr)
{
    const auto listener = Listener::lock();
    const bool exists = address != 0 && bytes != 0;
    // A graph's memory is there only while that graph runs.
    if (exists && listener->isRecordedInGraph(stream)) {
        listener->graphs.noteCaptured(stream, {&call.site()});
        return addEntry(call, EntryKind::Allocate, nullptr, runtime::arrayNameAt(call.site()), bytes);
    }
    Block *block = exists ? &listener->arrays.add(kind, address, bytes, call.site()) : nullptr;
    if (block)
        block->isStreamOrdered = call.name().contains("Async");
    addEntry(call, EntryKind::Allocate, stream, block ? block->name : "", bytes);
}

template <MemoryKind kind>
void hearAllocation(HeardCall &call)
{
    constexpr std::uint64_t largestWithGap = 1 << 30;
    const std::uint64_t bytes = call.word(1);
    const cudaStream_t stream = call.streamIfAsync(call.name().contains("FromPool") ? 3 : 2);
    if (kind == MemoryKind::Device && bytes != 0 && bytes < largestWithGap
        && !Listener::lock()->isRecordedInGraph(stream))
        call.word(1) += gapAfterArrays();
    const DeviceAddress address = call.forward() ? *call.argument<DeviceAddress *>(0) : 0;
    addAllocation(call, kind, address, bytes, stream);
}

void addPitchedAllocation(HeardCall &call, DeviceAddress address, std::uint64_t pitch, std::uint64_t rows)
{
    addAllocation(call, MemoryKind::Device, address, pitch * rows);
    if (const auto listener = Listener::lock(); Block *block = listener->arrays.find(address))
        block->pitch = pitch;
}

void hearPitchedAllocation(HeardCall &call)
{
    if (call.forward())
        addPitchedAllocation(call, *call.argument<DeviceAddress *>(0), *call.argument<std::size_t *>(1), call.word(3));
}

// The cudaExtent is passed on the stack.
void hearBoxAllocation(HeardCall &call)
{
    if (const auto *box = call.argument<cudaPitchedPtr *>(0); call.forward())
        addPitchedAllocation(call, reinterpret_cast<DeviceAddress>(box->ptr), box->pitch, call.word(7) * call.word(8));
}

void hearRegistration(HeardCall &call)
{
    addAllocation(call, MemoryKind::Registered, call.forward() ? call.word(0) : 0, call.word(1));
}

void hearMapping(HeardCall &call)
{
    if (call.forward())
        Listener::lock()->arrays.forgetFreed({call.word(0), call.word(1)});
}

void hearFree(HeardCall &call)
{
    // Another thread may be given the address as soon as it is free.
    const cudaStream_t stream = call.streamIfAsync(1);
    const auto [name, bytes] = [&]() -> std::pair<std::string, std::uint64_t> {
        const auto listener = Listener::lock();
        const Block *block = listener->isRecordedInGraph(stream) ? nullptr : listener->arrays.find(call.word(0));
        const bool isForHost = call.name().contains("Host");
        if (!block || isForHost != (block->kind == MemoryKind::Pinned || block->kind == MemoryKind::Registered))
            return {};
        block = listener->arrays.free(call.word(0), call.site());
        return {block ? block->name : "", block ? block->size : 0};
    }();
    call.forward();
    addEntry(call, EntryKind::Free, stream, name, bytes);
}

std::string nameOfArgument(HeardCall &call, std::size_t index)
{
    const auto listener = Listener::lock();
    const Block *block = listener->arrays.find(call.word(index));
    if (!block)
        block = listener->textures.blockOf(call.argument<CUarray>(index));
    return block ? block->name : program::argumentTextAt(call.site(), call.name(), index);
}

void hearCopy(HeardCall &call)
{
    const std::uint64_t bytes = call.word(2);
    checkLength(call, 0, 2);
    checkLength(call, 1, 2);
    if (call.forward())
        Listener::lock()->arrays.markWritten(call.word(0), bytes);
    addEntry(call, EntryKind::Copy, call.streamIfAsync(call.function().api == Api::Runtime ? 4 : 3),
             fmt::format("{} to {}", nameOfArgument(call, 1), nameOfArgument(call, 0)), bytes);
}

void hearSymbolCopy(HeardCall &call)
{
    checkLength(call, call.name().contains("ToSymbol") ? 1 : 0, 2);
    if (call.forward())
        Listener::lock()->arrays.markWritten(call.word(0), call.word(2));
    addEntry(call, EntryKind::Copy, call.streamIfAsync(5),
             fmt::format("{} to {}", nameOfArgument(call, 1), nameOfArgument(call, 0)), call.word(2));
}

void hearPitchedCopy(HeardCall &call)
{
    checkRows(call, 0, 4);
    checkRows(call, 2, 4);
    if (call.forward())
        Listener::lock()->arrays.markWritten(call.word(0), call.word(1) * call.word(5));
    addEntry(call, EntryKind::Copy, call.streamIfAsync(7),
             fmt::format("{} to {}", nameOfArgument(call, 2), nameOfArgument(call, 0)), call.word(4) * call.word(5));
}

// cudaMemcpy2DToArray and cudaMemcpy2DFromArray.
template <std::size_t source>
void hearArrayCopy(HeardCall &call)
{
    call.forward();
    Listener::lock()->arrays.markAllWritten();
    addEntry(call, EntryKind::Copy, call.streamIfAsync(8),
             fmt::format("{} to {}", nameOfArgument(call, source), nameOfArgument(call, 0)),
             call.word(5) * call.word(6));
}

// An extent counts an array's texels, and other memory's bytes.
void hearBoxCopy(HeardCall &call)
{
    const bool isCopied = call.forward();
    const auto listener = Listener::lock();
    listener->arrays.markAllWritten();
    const cudaMemcpy3DParms copy = isCopied ? *call.argument<const cudaMemcpy3DParms *>(0) : cudaMemcpy3DParms();
    std::uint64_t texelBytes = 1;
    const auto nameOf = [&](cudaArray_t array, const void *pointer) -> std::string {
        const Block *block = array ? listener->textures.blockOf(reinterpret_cast<CUarray>(array))
                                   : listener->arrays.find(reinterpret_cast<DeviceAddress>(pointer));
        texelBytes = array && block ? block->element.size : texelBytes;
        return block ? block->name : "the host";
    };
    const std::string detail =
        fmt::format("{} to {}", nameOf(copy.srcArray, copy.srcPtr.ptr), nameOf(copy.dstArray, copy.dstPtr.ptr));
    addEntry(call, EntryKind::Copy, call.streamIfAsync(1), isCopied ? detail : "",
             copy.extent.width * copy.extent.height * copy.extent.depth * texelBytes);
}

template <std::uint64_t valueBytes>
void hearFill(HeardCall &call)
{
    const std::uint64_t bytes = call.word(2) * valueBytes;
    checkLength(call, 0, 2, valueBytes);
    if (call.forward())
        Listener::lock()->arrays.markWritten(call.word(0), bytes);
    addEntry(call, EntryKind::Fill, call.streamIfAsync(3), nameOfArgument(call, 0), bytes);
}

// For a call of whose arguments we read at most the stream.
template <EntryKind kind, int stream = -1>
void hearOtherWrite(HeardCall &call)
{
    call.forward();
    Listener::lock()->arrays.markAllWritten();
    addEntry(call, kind, stream < 0 ? call.stream() : call.streamIfAsync(stream));
}

template <std::uint64_t valueBytes>
void hearPitchedFill(HeardCall &call)
{
    checkRows(call, 0, 3, valueBytes);
    hearOtherWrite<EntryKind::Fill, 5>(call);
}

void hearPeerCopy(HeardCall &call)
{
    checkLength(call, 0, 4);
    checkLength(call, 2, 4);
    hearOtherWrite<EntryKind::Copy, 5>(call);
}

void hearStreamWait(HeardCall &call)
{
    Listener::lock()->noteWaitingWork();
    call.forward();
    if (call.name().contains("Batch"))
        Listener::lock()->arrays.markAllWritten();
}

void hearHostFunction(HeardCall &call)
{
    Listener::lock()->noteWaitingWork();
    call.forward();
    addEntry(call, EntryKind::Other, call.stream(0));
}

void hearWait(HeardCall &call)
{
    call.forward();
    addEntry(call, EntryKind::Wait, call.name().contains("Stream") ? call.stream(0) : nullptr);
    if (const auto listener = Listener::lock(); listener->graphCaptures == 0)
        listener->timeline.sendFinished();
}

void hearStreamCreation(HeardCall &call)
{
    if (call.forward()) {
        const auto listener = Listener::lock();
        listener->timeline.forget(*call.argument<CUstream *>(0));
        listener->timeline.numberOf(*call.argument<CUstream *>(0));
    }
}

void hearCaptureBegin(HeardCall &call)
{
    ++Listener::lock()->graphCaptures;
    if (!call.forward())
        --Listener::lock()->graphCaptures;
}

void hearCaptureEnd(HeardCall &call)
{
    const bool wasCapturing = Listener::lock()->isRecordedInGraph(call.stream(0));
    call.forward();
    const auto listener = Listener::lock();
    listener->graphCaptures -= wasCapturing && !listener->isRecordedInGraph(call.stream(0));
}

void hearEventRecord(HeardCall &call)
{
    call.forward();
    const auto listener = Listener::lock();
    listener->capturedBytesAt[call.argument<cudaEvent_t>(0)] = listener->capturedBytes();
}

void hearElapsedTime(HeardCall &call)
{
    call.forward();
    const auto listener = Listener::lock();
    if (listener->capturedBytesAt[call.argument<cudaEvent_t>(1)]
        != listener->capturedBytesAt[call.argument<cudaEvent_t>(2)])
        program::send(Diagnostic{
            .severity = Severity::Note,
            .location = call.site().location,
            .message = "This time includes the copying of a launch's arrays for the search for bugs.",
            .explanation =
                "Launch the kernel once with the same arguments before timing it, or run with --no-analyze."});
}

void hearLimit(HeardCall &call)
{
    const bool isSet = call.forward();
    const auto listener = Listener::lock();
    if (isSet && call.argument<cudaLimit>(0) == cudaLimitStackSize)
        listener->limits.stackBytes = call.word(1);
    if (isSet && call.argument<cudaLimit>(0) == cudaLimitMallocHeapSize)
        listener->limits.heapBytes = call.word(1);
}

void hearReset(HeardCall &call)
{
    Listener::lock()->leaveContext();
    call.forward();
}

void hearPrimaryRetain(HeardCall &call)
{
    if (call.forward())
        ++Listener::lock()->primaryReferences;
}

// Only the last reference ends the context, and the runtime API keeps one.
void hearPrimaryRelease(HeardCall &call)
{
    if (const auto listener = Listener::lock(); --listener->primaryReferences <= 0 && !listener->hasUsedRuntimeApi)
        listener->leaveContext();
    call.forward();
}

void hearLastError(HeardCall &call)
{
    call.forward();
    Listener::lock()->errors.last(call.name() == "cudaGetLastError");
}

// A plan of cuFFT's is an int.
std::uint64_t libraryHandleOf(HeardCall &call)
{
    return call.function().api == Api::Fft ? call.argument<std::uint32_t>(0) : call.word(0);
}

void hearLibraryStream(HeardCall &call)
{
    if (call.forward())
        Listener::lock()->libraryStreams[libraryHandleOf(call)] = call.stream(1);
}

// We do not know how many arguments it has, so an array counts only if the call's line names it too.
std::string operandsOf(HeardCall &call, GpuArrays &arrays)
{
    constexpr std::size_t mostArguments = 24;
    std::string names;
    for (std::size_t index = 1; index < mostArguments; ++index)
        if (const Block *block = arrays.find(call.word(index));
            block && !mentions(names, block->name) && program::isMentionedAt(call.site(), block->name))
            names.append(names.empty() ? "" : ", ").append(block->name);
    return names;
}

void hearLibraryWork(HeardCall &call)
{
    const cudaStream_t stream = [&] {
        if (call.name() == "cublasLtMatmul")
            return call.stream(15);
        const auto listener = Listener::lock();
        const auto set = listener->libraryStreams.find(libraryHandleOf(call));
        return set == listener->libraryStreams.end() ? call.stream() : set->second;
    }();
    const auto mark = [&] {
        const auto listener = Listener::lock();
        return listener->graphCaptures == 0 ? listener->timeline.mark(stream) : nullptr;
    };
    const CUevent start = mark();
    call.forward();
    const auto listener = Listener::lock();
    listener->arrays.markAllWritten();
    if (listener->isRecordedInGraph(stream))
        return listener->graphs.noteCaptured(stream, {&call.site(), call.name(), operandsOf(call, listener->arrays)});
    program::TimelineEntry entry = listener->entryOf(call, EntryKind::Library, stream);
    entry.detail = operandsOf(call, listener->arrays);
    listener->timeline.add(std::move(entry), {start, start ? mark() : nullptr});
}

void hearLibraryDestruction(HeardCall &call)
{
    Listener::lock()->libraryStreams.erase(libraryHandleOf(call));
    call.forward();
}

void hearNothing(HeardCall &call)
{
    call.forward();
}

struct Meaning {
    Handler handler;
    std::string_view names;
};

// A name stands for its Async form too. One that ends in a star stands for all that start so. The first row counts.
constexpr auto meanings = std::to_array<Meaning>({
    {hearAllocation<MemoryKind::Device>, "cudaMalloc cudaMallocFromPool cuMemAlloc cuMemAllocFromPool"},
    {hearAllocation<MemoryKind::Managed>, "cudaMallocManaged cuMemAllocManaged"},
    {hearAllocation<MemoryKind::Pinned>, "cudaMallocHost cudaHostAlloc cuMemAllocHost cuMemHostAlloc"},
    {hearPitchedAllocation, "cudaMallocPitch cuMemAllocPitch"},
    {hearBoxAllocation, "cudaMalloc3D"},
    {hearRegistration, "cudaHostRegister cuMemHostRegister"},
    {hearMapping, "cuMemMap"},
    {hearFree, "cudaFree cudaFreeHost cudaHostUnregister cuMemFree cuMemFreeHost cuMemHostUnregister"},
    {hearCopy, "cudaMemcpy cuMemcpy cuMemcpyHtoD cuMemcpyDtoH cuMemcpyDtoD"},
    {hearSymbolCopy, "cudaMemcpyToSymbol cudaMemcpyFromSymbol"},
    {hearPitchedCopy, "cudaMemcpy2D"},
    {hearArrayCopy<3>, "cudaMemcpy2DToArray"},
    {hearArrayCopy<2>, "cudaMemcpy2DFromArray"},
    {hearBoxCopy, "cudaMemcpy3D"},
    {hearOtherWrite<EntryKind::Copy, 1>, "cuMemcpy2D cuMemcpy3D"},
    {hearPeerCopy, "cudaMemcpyPeer cuMemcpyPeer"},
    {hearOtherWrite<EntryKind::Copy, 6>, "cublasSetVector cublasGetVector"},
    {hearOtherWrite<EntryKind::Copy, 7>, "cublasSetMatrix cublasGetMatrix"},
    {hearOtherWrite<EntryKind::Copy>,
     "cudaMemcpy* cuMemcpy* cublasSetVector* cublasGetVector* cublasSetMatrix* cublasGetMatrix*"},
    {hearFill<1>, "cudaMemset cuMemsetD8"},
    {hearFill<2>, "cuMemsetD16"},
    {hearFill<4>, "cuMemsetD32"},
    {hearPitchedFill<1>, "cudaMemset2D cuMemsetD2D8"},
    {hearPitchedFill<2>, "cuMemsetD2D16"},
    {hearPitchedFill<4>, "cuMemsetD2D32"},
    {hearAddressRange, "cuMemGetAddressRange"},
    {hearPointerAttributes, "cuPointerGetAttribute cuPointerGetAttributes"},
    {hearStreamWait, "cuStreamWaitValue* cuStreamBatchMemOp cudaWaitExternalSemaphores cuWaitExternalSemaphores"},
    {hearOtherWrite<EntryKind::Fill>, "cudaMemset* cuMemset* cuStreamWriteValue*"},
    {hearLaunch,
     "__cudaPushCallConfiguration __cudaLaunchKernel cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel "
     "cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel"},
    {hearHostFunction, "cudaLaunchHostFunc cudaStreamAddCallback cuLaunchHostFunc cuStreamAddCallback"},
    {hearModuleLoad, "cuModuleLoad* cuLibraryLoad* cudaLibraryLoad*"},
    {hearModuleFunction,
     "__cudaGetKernel cudaGetKernel cudaGetFuncBySymbol cudaLibraryGetKernel cuModuleGetFunction cuLibraryGetKernel "
     "cuKernelGetFunction"},
    {hearLinker, "cuLinkAddData cuLinkAddFile cuLinkComplete cuLinkDestroy"},
    {hearNvrtc, "nvrtc*"},
    {hearEntryPoint, "cudaGetDriverEntryPoint* cuGetProcAddress"},
    {hearArrayAllocation,
     "cudaMallocArray cudaMalloc3DArray cudaMallocMipmappedArray cuArrayCreate cuArray3DCreate cuMipmappedArrayCreate"},
    {hearArrayFree, "cudaFreeArray cudaFreeMipmappedArray cuArrayDestroy cuMipmappedArrayDestroy"},
    {hearTextureCreation, "cudaCreateTextureObject cudaCreateSurfaceObject cuTexObjectCreate cuSurfObjectCreate"},
    {hearTextureDestruction,
     "cudaDestroyTextureObject cudaDestroySurfaceObject cuTexObjectDestroy cuSurfObjectDestroy"},
    {hearTensorMap, "cuTensorMapEncodeTiled cuTensorMapEncodeIm2col cuTensorMapReplaceAddress"},
    {hearNothing, "cudaGraphAddDependencies cuGraphAddDependencies cudaGraphExecGet* cuGraphExecGet*"},
    {hearNodeAdded, "cudaGraphAdd* cuGraphAdd*"},
    {hearGraphClone, "cudaGraphClone cuGraphClone"},
    {hearGraphDestruction, "cudaGraphDestroy* cuGraphDestroy* cudaGraphExecDestroy cuGraphExecDestroy"},
    {hearInstantiation, "cudaGraphInstantiate* cuGraphInstantiate*"},
    {hearInstanceChange, "cudaGraphExec* cuGraphExec* cudaGraphNodeSetEnabled cuGraphNodeSetEnabled"},
    {hearGraphLaunch, "cudaGraphLaunch cuGraphLaunch"},
    {hearWait,
     "cudaDeviceSynchronize cudaThreadSynchronize cudaStreamSynchronize cudaEventSynchronize cuCtxSynchronize "
     "cuStreamSynchronize cuEventSynchronize"},
    {hearStreamCreation, "cudaStreamCreate* cuStreamCreate*"},
    {hearCaptureBegin, "cudaStreamBeginCapture* cuStreamBeginCapture*"},
    {hearCaptureEnd, "cudaStreamEndCapture cuStreamEndCapture"},
    {hearEventRecord, "cudaEventRecord* cuEventRecord*"},
    {hearElapsedTime, "cudaEventElapsedTime cuEventElapsedTime"},
    {hearLimit, "cudaDeviceSetLimit cuCtxSetLimit"},
    {hearReset, "cudaDeviceReset cudaThreadExit cuCtxDestroy cuDevicePrimaryCtxReset"},
    {hearPrimaryRetain, "cuDevicePrimaryCtxRetain"},
    {hearPrimaryRelease, "cuDevicePrimaryCtxRelease"},
    {hearLastError, "cudaGetLastError cudaPeekAtLastError"},
    {hearLibraryStream, "cublasSetStream curandSetStream cufftSetStream cusparseSetStream"},
    {hearLibraryDestruction, "cublasDestroy curandDestroyGenerator cufftDestroy cusparseDestroy"},
    {hearNothing, "cublasCreate cublasSet* cublasGet* cublasLogger*"},
    {hearLibraryWork, "cublas* curandGenerate* cufft* cusparse*"},
});

} // namespace

void addEntry(HeardCall &call, EntryKind kind, cudaStream_t stream, std::string detail, std::uint64_t bytes)
{
    const auto listener = Listener::lock();
    if (call.status() == 0 && listener->isRecordedInGraph(stream))
        return listener->graphs.noteCaptured(stream, {&call.site()});
    program::TimelineEntry entry = listener->entryOf(call, kind, stream);
    entry.detail = std::move(detail);
    entry.bytes = bytes;
    listener->timeline.add(std::move(entry));
}

Handler handlerOf(const HeardFunction &function)
{
    const std::string_view name = function.name;
    const auto matches = [&](std::string_view pattern) {
        return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                      : name == pattern || name == std::string(pattern) + "Async";
    };
    for (const auto &[handler, names] : meanings)
        if (std::ranges::any_of(split(names, ' '), matches))
            return handler;
    return hearNothing;
}

} // namespace kernelpad::listener
