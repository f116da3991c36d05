#include "engine/runtime/process/Copies.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/process/HostHeap.h"

namespace kernelpad::runtime {
namespace {

std::string_view nameOfKind(cudaMemcpyKind kind)
{
    return kind == cudaMemcpyHostToDevice ? "cudaMemcpyHostToDevice"
        : kind == cudaMemcpyDeviceToHost  ? "cudaMemcpyDeviceToHost"
                                          : "cudaMemcpyDeviceToDevice";
}

Status<> checkPitch(const Box &box)
{
    if ((box.height > 1 || box.depth > 1) && box.width > box.pitch)
        return refuse(cudaErrorInvalidPitchValue,
                      fmt::format("its rows have {} bytes, but its pitch is {}", box.width, box.pitch),
                      "The width and the pitches are all in bytes, and a pitch is at least the width.");
    return {};
}

// As on a GPU, the pointers decide the direction, except that what is said to be the device's must be.
Status<> checkSide(Process &process, const Box &box, std::string_view role, bool isSaidToBeDevice, cudaMemcpyKind kind)
{
    KP_TRY(checkPitch(box));
    if (box.address == 0 || isDeviceAddress(box.address) || process.memory.findNear(box.address)) {
        KP_TRY(process.memory.holding(box.address, box.span(), role));
        return {};
    }
    if (!isSaidToBeDevice)
        return {};
    if (const std::string variable = process.modules.variableOnHostAt(box.address); !variable.empty())
        return invalid(fmt::format("{} is the host's address of the device variable {}", role, variable),
                       "Copy to and from such a variable with cudaMemcpyToSymbol() and cudaMemcpyFromSymbol().");
    return invalid(fmt::format("{} is not device memory, although the direction is {}", role, nameOfKind(kind)),
                   "The destination comes first and the source second, and the direction names the source first.");
}

// CUDA cannot know the size or the life of the host's array, so these are findings and not failures.
void checkHostSide(Process &process, const Box &box, bool isWritten, std::uint64_t size)
{
    // Looking for a block that the copy starts inside of takes as long as copying this much.
    constexpr std::uint64_t leastSearched = 256;
    if (isDeviceAddress(box.address))
        return;
    std::optional<HostHeap::HeapBlock> block = hostHeap.startingAt(box.address);
    if (!block && size == ObjectSizes::unknown && box.span() >= leastSearched && !process.memory.find(box.address))
        block = hostHeap.holding(box.address);
    if (block)
        size = block->start + block->bytes - box.address;
    const std::optional<HostHeap::HeapBlock> freed = hostHeap.freedAt(box.address);
    if (!freed && box.span() <= size)
        return;
    const std::string call = process.callName();
    const auto access = isWritten ? cause::AccessKind::Store : cause::AccessKind::Load;
    std::string array = program::argumentTextAt(process.site(), call, isWritten ? 0 : call.contains("2D") ? 2 : 1);
    array = array.empty() ? "an array" : array;
    if (freed)
        program::send(hostFinding(cause::HostAccess{access, array, call, true}, process.site(),
                                  &program::hostSiteOf({&freed->caller, 1})));
    if (box.span() <= size)
        return;
    program::send(hostFinding(cause::HostOverrun{access, call, array, box.span(), size}, process.site()));
    // Past that it would damage the stack, or the heap, which the runtime shares.
    constexpr std::uint64_t harmlessRead = 4096;
    if (isWritten || box.span() - size > harmlessRead) {
        process.errors.reportUnseen();
        endProgram();
    }
}

bool isPageable(Process &process, const Box &box)
{
    return !process.memory.find(box.address);
}

Status<> refuseInCapture(Process &process, cudaStream_t stream, bool isAsync)
{
    const Stream &target = *KP_TRY(process.streamForWork(stream));
    if (isAsync || !target.capturing)
        return {};
    target.capturing.capture->isInvalid = true;
    return refuse(cudaErrorStreamCaptureUnsupported, "its stream is being captured",
                  "Use the call that ends in Async.");
}

Status<> waitAfter(Process &process, cudaStream_t stream)
{
    const Stream &target = *KP_TRY(process.stream(stream));
    return target.capturing ? Status<>() : process.waitInCall(target.clock);
}

Status<Box> boxIn(Process &process, cudaArray_const_t array, const cudaPitchedPtr &pointer, const cudaPos &position,
                  Box box)
{
    if ((array != nullptr) == (pointer.ptr != nullptr))
        return invalid("each side needs either an array or a pointer");
    if (array) {
        const std::uint64_t x = position.x * process.part<ArrayLayouts>().arrays.at(array).elementBytes;
        return boxInArray(process, array, {x, position.y, position.z}, box);
    }
    if (box.depth > 1 && position.y + box.height > pointer.ysize)
        return invalid(fmt::format("it copies {} rows of each slice, but a slice has {}", box.height, pointer.ysize),
                       "Give make_cudaPitchedPtr() the pitch in bytes, the width, and then the height.");
    box.pitch = pointer.pitch;
    box.slicePitch = pointer.pitch * pointer.ysize;
    box.address = addressOf(pointer.ptr) + position.z * box.slicePitch + position.y * box.pitch + position.x;
    return box;
}

} // namespace

Status<Box> boxInArray(Process &process, cudaArray_const_t array, const cudaPos &position, Box box)
{
    const auto &arrays = process.part<ArrayLayouts>().arrays;
    if (!arrays.contains(array))
        return refuse(cudaErrorInvalidResourceHandle, "the array was never allocated, or has been freed");
    const Box &whole = arrays.at(array).box;
    if (position.x + box.width > whole.width || position.y + box.height > whole.height
        || position.z + box.depth > whole.depth)
        return invalid("its extent reaches past the array",
                       "With an array, a cudaExtent's width counts elements and not bytes.");
    box.pitch = whole.pitch;
    box.slicePitch = whole.slicePitch;
    box.address = whole.address + position.z * box.slicePitch + position.y * box.pitch + position.x;
    return box;
}

Status<> checkCopy(Process &process, const CopyWork &work, cudaMemcpyKind kind)
{
    const ObjectSizes sizes = std::exchange(objectSizes, {});
    if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault)
        return refuse(cudaErrorInvalidMemcpyDirection, "its direction is none of cudaMemcpyKind's");
    if (work.to.empty())
        return {};
    const bool isOnDevice = kind == cudaMemcpyDeviceToDevice;
    KP_TRY(checkSide(process, work.to, "its destination", isOnDevice || kind == cudaMemcpyHostToDevice, kind));
    KP_TRY(checkSide(process, work.from, "its source", isOnDevice || kind == cudaMemcpyDeviceToHost, kind));
    checkHostSide(process, work.from, false, sizes.from);
    checkHostSide(process, work.to, true, sizes.to);
    return {};
}

Status<> checkFill(Process &process, const FillWork &work)
{
    if (work.to.empty())
        return {};
    KP_TRY(checkPitch(work.to));
    KP_TRY(process.memory.holding(work.to.address, work.to.span(), "its destination"));
    return {};
}

Status<> copy(Process &process, const CopyWork &work, cudaMemcpyKind kind, cudaStream_t stream, bool isAsync)
{
    KP_TRY(checkCopy(process, work, kind));
    KP_TRY(refuseInCapture(process, stream, isAsync));
    KP_TRY(process.submit(stream, work));
    const bool staysOnDevice = isDeviceAddress(work.to.address) && isDeviceAddress(work.from.address);
    return (isAsync ? isPageable(process, work.to) : !staysOnDevice) ? waitAfter(process, stream) : Status<>();
}

Status<> fill(Process &process, const FillWork &work, cudaStream_t stream, bool isAsync)
{
    KP_TRY(checkFill(process, work));
    KP_TRY(refuseInCapture(process, stream, isAsync));
    KP_TRY(process.submit(stream, work));
    return isAsync || isDeviceAddress(work.to.address) ? Status<>() : waitAfter(process, stream);
}

Status<CopyWork> copyOf(Process &process, const SymbolCopy &request)
{
    const Box inSymbol{KP_TRY(process.modules.variable(request.symbol)).address + request.offset, request.bytes};
    const Box other{addressOf(request.other), request.bytes};
    if (request.kind == cudaMemcpyHostToHost
        || request.kind == (request.isToSymbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return refuse(cudaErrorInvalidMemcpyDirection, "its direction puts the symbol on the host",
                      "Leave the direction out. The argument after the size is an offset.");
    if (request.offset != 0 && request.offset <= cudaMemcpyDefault
        && !process.memory.holding(inSymbol.address, inSymbol.width, ""))
        return invalid(fmt::format("its offset of {} takes it past the end of the symbol", request.offset),
                       "The argument after the size is an offset, and not the direction: leave it out.");
    return request.isToSymbol ? CopyWork{inSymbol, other} : CopyWork{other, inSymbol};
}

Status<CopyWork> copyOf(Process &process, const cudaMemcpy3DParms &parameters)
{
    const auto &arrays = process.part<ArrayLayouts>().arrays;
    Box box{.width = parameters.extent.width, .height = parameters.extent.height, .depth = parameters.extent.depth};
    for (const cudaArray_const_t array : {parameters.dstArray, parameters.srcArray}) {
        if (array && !arrays.contains(array))
            return refuse(cudaErrorInvalidResourceHandle, "the array was never allocated, or has been freed");
        if (array)
            box.width = parameters.extent.width * arrays.at(array).elementBytes;
    }
    const Box to = KP_TRY(boxIn(process, parameters.dstArray, parameters.dstPtr, parameters.dstPos, box));
    return CopyWork{to, KP_TRY(boxIn(process, parameters.srcArray, parameters.srcPtr, parameters.srcPos, box))};
}

cudaMemcpy3DParms parametersOf(const CopyWork &work)
{
    const auto pointerOf = [](const Box &box) -> cudaPitchedPtr {
        const std::uint64_t pitch = std::max(box.pitch, box.width);
        return {reinterpret_cast<void *>(box.address), pitch, box.width,
                box.depth > 1 ? box.slicePitch / pitch : box.height};
    };
    return {.srcPtr = pointerOf(work.from),
            .dstPtr = pointerOf(work.to),
            .extent = {work.to.width, work.to.height, work.to.depth},
            .kind = cudaMemcpyDefault};
}

} // namespace kernelpad::runtime
