#include "engine/runtime/listener/Listener.h"

#include "engine/gpu/Launcher.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Crash.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/listener/GpuSearch.h"
#include "engine/runtime/nvtx/Ranges.h"

#include <algorithm>
#include <cuda_runtime_api.h>
#include <unistd.h>
#include <utility>

namespace kernelpad::listener {
namespace {

// Both APIs give these the same numbers.
bool isKernelFault(int status)
{
    return status == CUDA_ERROR_ILLEGAL_ADDRESS || status == CUDA_ERROR_LAUNCH_TIMEOUT || status == CUDA_ERROR_ASSERT
        || (status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_LAUNCH_FAILED);
}

} // namespace

// Never destroyed, since the destructors of the program's own objects call CUDA.
Listener::Locked Listener::lock()
{
    static Listener &listener = *new Listener;
    return Locked(listener);
}

Listener::Listener()
{
    runtime::installCrashHandler(
        [this](std::span<const std::uint64_t> addresses, bool isWrite) -> std::optional<FindingCause> {
            const std::unique_lock lock(m_mutex, std::try_to_lock);
            if (!lock)
                return std::nullopt;
            timeline.abandon();
            errors.reportUnseen();
            noteUnsearchedLaunch();
            for (const DeviceAddress address : addresses)
                if (const Block *block = arrays.find(address); block && block->kind == MemoryKind::Device)
                    return cause::HostAccess{isWrite ? cause::AccessKind::Store : cause::AccessKind::Load,
                                             block->nameAt(address)};
            return std::nullopt;
        });
}

bool Listener::isRecordedInGraph(cudaStream_t stream) const
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (graphCaptures > 0 && stream && stream != cudaStreamLegacy)
        KP_NVIDIA(cuStreamIsCapturing)(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

program::TimelineEntry Listener::entryOf(HeardCall &call, program::EntryKind kind, cudaStream_t stream)
{
    call.isOnTimeline = true;
    return {.kind = kind,
            .call = call.name(),
            .location = call.site().location,
            .stream = timeline.numberOf(stream),
            .error = call.errorName(),
            .milliseconds = call.milliseconds()};
}

void Listener::finishCall(HeardCall &call)
{
    const Api api = call.function().api;
    if (api != Api::Nvrtc && !std::exchange(m_hasStarted, true))
        finishAtExit();
    hasUsedRuntimeApi |= api == Api::Runtime || api == Api::Blas;
    const bool isCuda = api == Api::Runtime || api == Api::Driver;
    if (call.status() == 0 || m_hasEnded || (isCuda && call.status() == CUDA_ERROR_NOT_READY))
        return;
    if (isCuda && isKernelFault(call.status()))
        noteFault(static_cast<CUresult>(call.status()));
    if (call.name().ends_with("LastError"))
        return;
    if (!call.isOnTimeline)
        timeline.add(entryOf(call, program::EntryKind::Other));
    // The kernel's own finding tells of a fault.
    if (m_hasFaulted || !(call.hasNoResult || runtime::dropsResult(call.site(), call.name())))
        return;
    if (call.reason.empty() && api == Api::Runtime)
        call.reason = runtime::errorString(static_cast<cudaError_t>(call.status()));
    errors.addUnseen({call.subject.empty() ? call.name() : call.subject, call.errorName(), call.reason, call.remedy},
                     call.site(), api == Api::Runtime, !call.subject.empty());
}

// The search does not wait for the end, since the program may well abort once it sees the error.
void Listener::noteFault(CUresult status)
{
    if (std::exchange(m_hasFaulted, true))
        return;
    const gpu::Driver words{.cuGetErrorName = KP_NVIDIA(cuGetErrorName),
                            .cuGetErrorString = KP_NVIDIA(cuGetErrorString)};
    Finding fault = gpu::findingOfFault(words, status);
    // Launches that were not captured leave no mark, so the last one is only the most likely.
    const auto running = std::ranges::find_if(
        m_captures, [](const GpuCapture &each) { return each.before.isSet() && !each.after.isSet(); });
    if (const program::HostSite *site = running == m_captures.end() ? lastLaunchSite : running->site) {
        fault.location = site->location;
        fault.stack = site->stack;
        fault.launch = running == m_captures.end() ? launches - 1 : running->number;
    }
    timeline.sendFinished();
    search(std::move(fault));
}

// Polls, since a wait would make the GPU print what the program has not waited for.
void Listener::waitForCaptures()
{
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    const auto isRunning = [](const GpuCapture &each) { return each.after.word && !each.after.isSet(); };
    while (!m_hasFaulted && graphCaptures == 0 && std::ranges::any_of(m_captures, isRunning)
           && std::chrono::steady_clock::now() < deadline) {
        if (const CUresult status = KP_NVIDIA(cuStreamQuery)(CU_STREAM_LEGACY); isKernelFault(status))
            noteFault(status);
        std::this_thread::sleep_for(1ms);
    }
}

void Listener::search(std::optional<Finding> fault)
{
    std::fflush(stdout);
    for (const GpuCapture &captured : m_captures)
        tensorMaps.translate(captured.capture.memory);
    // At exit, the main thread's thread_local objects are gone.
    std::jthread([&] { searchCaptures(std::exchange(m_captures, {}), arrays, std::move(fault)); }).join();
}

void Listener::leaveContext()
{
    waitForCaptures();
    timeline.sendFinished();
    timeline.abandon();
    snapshots.reset();
    kernels.reset();
    graphs.reset();
    textures.reset();
    arrays.freeAll();
}

// Handlers run latest first, so this one runs before all that exists by now is destroyed, CUDA's state included.
void Listener::finishAtExit()
{
    // In a child of fork(), a thread that no longer exists may hold the lock.
    static const pid_t process = ::getpid();
    std::atexit([] {
        if (::getpid() == process)
            lock()->finish();
    });
}

void Listener::finish()
{
    if (std::exchange(m_hasEnded, true))
        return;
    waitForCaptures();
    timeline.sendFinished();
    timeline.abandon();
    errors.reportUnseen();
    if (!m_captures.empty())
        search({});
}

} // namespace kernelpad::listener

void kernelpad::runtime::addRangeToTimeline(program::TimelineEntry entry)
{
    listener::Listener::lock()->timeline.add(std::move(entry));
}
