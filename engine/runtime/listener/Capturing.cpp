// Which launches are captured, and with which memory.

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/device/LaunchObjects.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/listener/Listener.h"
#include "engine/worker/Frame.h"

#include <algorithm>
#include <dlfcn.h>
#include <ranges>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kernelpad::listener {
namespace {

constexpr std::size_t mostCaptures = 64;
constexpr std::uint64_t mostCapturedBytes = 256 << 20;
// Up to these, all allocations are captured, since arrays may hold pointers to others.
constexpr std::uint64_t mostBytesForAll = 16 << 20;
constexpr std::size_t mostArraysForAll = 256;

// We do not hear all calls of these, so they may have written any array.
bool usesOtherLibraries()
{
    return std::ranges::any_of(std::array{"cublasLtCreate", "cufftCreate", "cusparseCreate", "cusolverDnCreate",
                                          "cudnnCreate", "ncclGetVersion", "nppGetLibVersion", "nvjpegCreate",
                                          "cutensorCreate"},
                               [](const char *symbol) { return ::dlsym(RTLD_DEFAULT, symbol) != nullptr; });
}

std::string identityOf(const Launch &launch, const std::set<DeviceAddress> &arrays)
{
    const LaunchShape &shape = launch.shape;
    std::string identity = launch.symbol + describe(shape.grid) + describe(shape.block) + std::to_string(arrays.size());
    for (const ArgumentBytes &argument : launch.arguments)
        identity += asText(argument);
    return identity;
}

bool hasPointers(const Type &type)
{
    return type.kind == TypeKind::Pointer || std::ranges::any_of(type.inner, hasPointers)
        || std::ranges::any_of(type.fields, hasPointers, &Field::type);
}

CapturedArray describeBlock(const Block &block, const TexelArray *texels)
{
    Shape shape;
    if (const std::uint64_t size = block.element.size; size > 0)
        shape = block.pitch != 0 && block.pitch % size == 0 ? Shape{block.size / block.pitch, block.pitch / size}
                                                            : Shape{block.size / size};
    if (texels) {
        shape = {texels->extent.depth, texels->extent.height, texels->extent.width};
        std::erase(shape, 0);
    }
    static const bool followsWrites = !usesOtherLibraries();
    return {.label = {block.name, block.element, shape},
            .address = block.address,
            .written = followsWrites ? block.written.bits() : nullptr};
}

bool copyInto(const std::vector<CapturedArray> &arrays, const GpuCapture &captured, CopyQueue &queue)
{
    return std::ranges::all_of(arrays, [&](const CapturedArray &array) {
        const auto texels = captured.texelArrays.find(array.address);
        return texels == captured.texelArrays.end() ? queue.copy(array.contents, array.address)
                                                    : queue.copy(array.contents, texels->second);
    });
}

[[noreturn]] void endWith(program::Message message)
{
    program::send(std::move(message));
    std::fflush(nullptr);
    ::_exit(0);
}

Error refusalOf(std::uint64_t launch, std::string_view why)
{
    return fail(ErrorKind::Unsupported, "Launch {} cannot be looked into: {}.", launch, why).error();
}

// From a thread of its own, since a copy of the host's memory waits for the kernel too.
void refuseUnlessEnded(std::uint64_t launch, Snapshots::Marker ended)
{
    std::thread([=] {
        std::this_thread::sleep_for(std::chrono::seconds(10));
        if (!ended.isSet())
            endWith(refusalOf(launch, "after 10 seconds, a kernel still waits for the host or for a later launch"));
    }).detach();
}

} // namespace

bool copyBefore(const GpuCapture &captured, CopyQueue &queue)
{
    return copyInto(captured.capture.memory, captured, queue) && queue.set(captured.before);
}

bool copyAfter(const GpuCapture &captured, CopyQueue &queue)
{
    return copyInto(captured.memoryAfter, captured, queue) && queue.set(captured.after);
}

// Those that its arguments, tensor maps and textures lead to.
std::set<DeviceAddress> Listener::arraysOf(const GpuKernel &kernel, const Launch &launch)
{
    std::vector<DeviceAddress> addresses;
    if (kernel.usesTensorMaps)
        addresses = tensorMaps.tensorsOf(launch);
    for (const auto &[handle, texture] : textures.objects())
        addresses.insert(addresses.end(), texture.levels.begin(), texture.levels.end());
    for (const ArgumentBytes &argument : launch.arguments)
        for (std::size_t at = 0; at + sizeof(DeviceAddress) <= argument.size(); at += sizeof(DeviceAddress))
            std::memcpy(&addresses.emplace_back(), &argument[at], sizeof(DeviceAddress));
    std::set<DeviceAddress> found;
    for (const DeviceAddress address : addresses)
        if (const Block *block = arrays.find(address))
            found.insert(block->address);
    return found;
}

std::optional<GpuCapture> Listener::planCapture(std::uint64_t number, const GpuKernel &kernel, const Launch &launch,
                                                const program::HostSite &site)
{
    const bool isAsked = program::settings().captureLaunch == number;
    const auto skip = [&](std::string_view why = {}) { return skipLaunch(number, why), std::nullopt; };
    if (!isAsked
        && (program::settings().search == program::Search::Off || m_hasEnded || m_mayWaitForHost || graphCaptures > 0
            || m_capturedLaunches.size() == mostCaptures))
        return skip();
    const std::set<DeviceAddress> named = arraysOf(kernel, launch);
    // A repeat is likely to be one of the rounds that the program times.
    if (!isAsked && !m_capturedLaunches.insert(identityOf(launch, named)).second)
        return skip();
    if (!kernel.info)
        return skip("its kernel was loaded as machine code, with no PTX to replay");
    // This spoils no capture of a graph that the program has begun.
    if (CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED; graphCaptures > 0)
        KP_NVIDIA(cuThreadExchangeStreamCaptureMode)(&mode);

    GpuCapture captured{.number = number,
                        .site = &site,
                        .capture = {kernel.code.source, kernel.code.program, launch},
                        .lacksTextures = textures.lacksSome(),
                        .earlierFrees = arrays.frees()};
    captured.capture.launch.limits = limits;
    if (!textures.objects().empty())
        captured.capture.launch.objects = std::make_shared<const LaunchObjects>(textures.objects());
    for (ArgumentBytes &argument : captured.capture.launch.arguments)
        tensorMaps.translate(argument);

    auto wanted = kernels.variablesOf(kernel);
    const auto leadsFurther = [&] {
        return std::ranges::any_of(named,
                                   [&](DeviceAddress address) { return hasPointers(arrays.find(address)->element); })
            || std::ranges::any_of(wanted,
                                   [](const auto &variable) { return hasPointers(variable.first.label.element); });
    };
    const bool takesAll = isAsked ? arrays.usedBytes() <= mostCapturedBytes || leadsFurther()
                                  : arrays.usedBytes() <= mostBytesForAll && arrays.all().size() <= mostArraysForAll;
    for (const auto &[address, block] : arrays.all()) {
        const TexelArray *texels = textures.arrayAt(address);
        // Another stream may free it, and its pool unmap it, before this launch's copy has run.
        if ((!takesAll || (block.isStreamOrdered && !isAsked)) && !named.contains(address)) {
            captured.omitted.push_back({address, block.size});
            continue;
        }
        wanted.emplace_back(describeBlock(block, texels), block.size);
        if (texels)
            captured.texelArrays.emplace(address, *texels);
    }
    std::uint64_t bytes = 0;
    for (const auto &[array, size] : wanted)
        bytes += size;
    if (!isAsked && m_capturedBytes + bytes > mostCapturedBytes)
        return skip();
    if (bytes > wire::maxFrameBytes)
        return skip(
            fmt::format("its arrays take {}, and the limit is {}", byteCount(bytes), byteCount(wire::maxFrameBytes)));
    m_capturedBytes += bytes;
    for (auto &[array, size] : wanted) {
        const SharedBytes room = snapshots.take(isAsked ? 2 * size : size);
        if (room.bytes.size() < size)
            return skip(fmt::format("the host has no room for a copy of {}", array.label.name));
        if (isAsked)
            captured.memoryAfter.push_back(
                {array.kind, array.label, array.symbol, array.address, {room.bytes.last(size)}});
        array.contents = {room.bytes.first(size)};
        captured.capture.memory.push_back(std::move(array));
    }
    captured.before = snapshots.takeMarker();
    captured.after = snapshots.takeMarker();
    if (isAsked && m_mayWaitForHost)
        refuseUnlessEnded(number, captured.after);
    return captured;
}

void Listener::keep(GpuCapture captured, cudaStream_t stream)
{
    if (program::settings().captureLaunch == captured.number)
        sendAsked(std::move(captured), stream);
    m_captures.push_back(std::move(captured));
    finishAtExit();
}

void Listener::sendAsked(GpuCapture captured, cudaStream_t stream)
{
    while (!captured.after.isSet() && KP_NVIDIA(cuStreamQuery)(stream) == CUDA_ERROR_NOT_READY)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (!captured.before.isSet())
        endWith(fail("Launch {} never ran: an earlier kernel faulted.", captured.number).error());
    if (!captured.after.isSet())
        captured.memoryAfter.clear();
    tensorMaps.translate(captured.capture.memory);
    tensorMaps.translate(captured.memoryAfter);
    // What has not changed need not travel twice.
    std::vector<CapturedArray> changed;
    for (const auto &[before, after] : std::views::zip(captured.capture.memory, captured.memoryAfter))
        if (asText(before.contents.bytes) != asText(after.contents.bytes))
            changed.push_back(after);
    timeline.sendFinished();
    timeline.abandon();
    endWith(program::LaunchCaptured{std::move(captured.capture), std::move(changed)});
}

void Listener::skipLaunch(std::uint64_t number, std::string_view why)
{
    if (program::settings().captureLaunch == number)
        endWith(refusalOf(number, why));
    noteUnsearchedLaunch();
}

void Listener::noteUnsearchedLaunch()
{
    if (!std::exchange(m_isSearchCut, true))
        program::send(program::SearchCut{});
}

} // namespace kernelpad::listener
