#include "engine/runtime/process/Process.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Crash.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/launch/KernelRunner.h"
#include "engine/runtime/nvtx/Ranges.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/GuardFaults.h"
#include "engine/runtime/process/HostWatch.h"

#include <cstdio>
#include <dlfcn.h>

namespace kernelpad::runtime {

constinit thread_local cudaStreamCaptureMode threadCaptureMode = cudaStreamCaptureModeGlobal;

Process::Process()
    : memory(
          device, [this]() -> const program::HostSite & { return site(); },
          program::settings().search != program::Search::Off || program::settings().captureLaunch)
    , modules(device, memory)
    , m_searches(program::settings().search != program::Search::Off)
    , m_hostWatch(std::make_unique<HostWatch>(memory, hazards, guard))
    , m_kernels(std::make_unique<KernelRunner>(device, memory, modules))
{
    // MPI and asynchronous I/O use a buffer after their call has returned. And a library that was loaded late does
    // not take the place of the C library's read().
    if (!m_searches || dlsym(RTLD_DEFAULT, "read") == dlsym(RTLD_NEXT, "read")
        || std::ranges::any_of(std::array{"MPI_Init", "io_submit", "io_uring_submit"},
                               [](const char *name) { return dlsym(RTLD_DEFAULT, name) != nullptr; }))
        guard.stop();
    activeGuard = &guard;
    const auto afterFork = [] { activeGuard.load()->afterFork(); };
    pthread_atfork([] { activeGuard.load()->beforeFork(); }, afterFork, afterFork);
    installCrashHandler(
        [this](std::span<const std::uint64_t> addresses, bool isWrite) { return explainCrash(addresses, isWrite); },
        resolveGuardFault);
}

Process::~Process() = default;

// Code that has no hooks, such as the C library's, faults on a device address, or in a freed array.
std::optional<FindingCause> Process::explainCrash(std::span<const std::uint64_t> addresses, bool isWrite)
{
    if (!m_mutex.try_lock())
        return std::nullopt;
    errors.reportUnseen();
    for (const std::uint64_t address : addresses)
        if (isDeviceAddress(address) || addresses.size() == 1)
            if (const std::optional<Finding> finding = m_hostWatch->unreachable({address, 1, isWrite}, m_callName))
                return finding->cause;
    return std::nullopt;
}

const program::HostSite &Process::site()
{
    if (!m_site)
        m_site = &program::currentHostSite();
    return *m_site;
}

Status<Stream *> Process::stream(cudaStream_t handle)
{
    return streams.find(handle, kernelpadDefaultStreamIsPerThread);
}

Status<Stream *> Process::streamForWork(cudaStream_t handle)
{
    Stream *found = KP_TRY(stream(handle));
    if (Capture *capture = found->number == 0 ? streams.blockingCapture() : nullptr) {
        capture->isInvalid = true;
        return refuse(cudaErrorStreamCaptureImplicit,
                      "it uses the default stream while another stream is being captured",
                      "Give it the stream that is being captured, or move it out of the capture.");
    }
    return found;
}

void Process::addToTimeline(program::TimelineEntry entry)
{
    if (entry.call.empty())
        entry.call = m_callName;
    if (entry.location.line == 0)
        entry.location = site().location;
    program::send(std::move(entry));
}

Status<> Process::submit(cudaStream_t handle, Operation operation)
{
    Stream &target = *KP_TRY(streamForWork(handle));
    return target.capturing ? capture(target, std::move(operation)) : run(target, operation, site());
}

Status<> Process::capture(Stream &target, NodeWork work)
{
    CapturePoint &point = target.capturing;
    if (point.capture->isInvalid)
        return refuse(cudaErrorStreamCaptureInvalidated, "an earlier call has made the stream's capture invalid");
    point.nodes = {
        graphs.add(*point.capture->graph, {.work = std::move(work), .dependencies = point.nodes, .site = &site()})};
    return {};
}

Status<> Process::checkFault() const
{
    if (errors.sticky() != cudaSuccess)
        return refuse(errors.sticky(), "a kernel has faulted");
    return {};
}

void Process::printOutput(const Clock &finished)
{
    std::erase_if(m_output, [&](const HeldOutput &held) {
        if (!finished.covers(held.actor.moment))
            return false;
        std::fwrite(held.text.data(), 1, held.text.size(), stdout);
        std::fwrite(held.errorText.data(), 1, held.errorText.size(), stderr);
        m_outputBytes -= held.text.size() + sizeof held;
        return true;
    });
}

void Process::noteFinished(Clock finished, bool isKnownToAll)
{
    if (!streams.isAwaited(finished)) {
        streams.await(finished);
        printOutput(streams.awaited());
    }
    finished.join(host::knownWaits());
    if (!isKnownToAll)
        hazards.addWait(finished, host::addWait(finished));
    else if (streams.retire(finished))
        hazards.dropCoveredBy(streams.retired());
}

Status<> Process::waitInCall(const Clock &clock)
{
    finishHeldWork(clock);
    m_kernels->estimates().clock.wait(clock);
    noteFinished(clock, host::isAlone());
    errors.noteWait();
    if (memory.hasBlocksOnHost())
        excuseUnwrittenAfterFailure();
    if (errors.hasFault())
        printOutput(streams.everything());
    return checkFault();
}

Status<> Process::wait(const Clock &clock)
{
    KP_TRY(waitInCall(clock));
    addToTimeline({.kind = program::EntryKind::Wait});
    return {};
}

Status<> Process::wait(cudaStream_t handle)
{
    Stream &target = *KP_TRY(streamForWork(handle));
    if (target.capturing) {
        target.capturing.capture->isInvalid = true;
        return refuse(cudaErrorStreamCaptureUnsupported,
                      "it waits for a stream that is being captured, where nothing runs",
                      "Wait after cudaGraphLaunch() instead.");
    }
    streams.catchUp(target);
    KP_TRY(waitInCall(target.clock));
    addToTimeline({.kind = program::EntryKind::Wait, .stream = target.number});
    return {};
}

Status<> Process::waitForDevice()
{
    if (!streams.captures().empty()) {
        for (const auto &capture : streams.captures())
            capture->isInvalid = true;
        return refuse(cudaErrorStreamCaptureUnsupported, "it waits while a stream is being captured",
                      "Wait after cudaGraphLaunch() instead.");
    }
    return wait(streams.everything());
}

bool Process::hostAccess(const void *start, std::uint64_t bytes, bool isWrite)
{
    const HostWatch::HostUse use{addressOf(start), bytes, isWrite};
    if (std::optional<Finding> finding = m_hostWatch->unreachable(use, m_callName)) {
        program::send(*std::move(finding));
        return false;
    }
    if (!isDeviceAddress(use.address))
        m_hostWatch->check(use);
    return !isDeviceAddress(use.address);
}

Status<Block *> Process::registerHost(void *start, std::uint64_t bytes)
{
    // Kernels must not see the markers of unwritten words.
    if (!isDeviceAddress(addressOf(start)) && !isDeviceAddress(bytes))
        m_hostWatch->check({addressOf(start), bytes});
    return memory.registerHost(start, bytes);
}

void Process::allocateInStream(Stream &target, const Block &block)
{
    const Actor actor{m_callName, &site(), target.number, streams.advance(target)};
    if (mayRace(block))
        hazards.add(block, actor, {cause::AccessKind::Store, ByteRanges({block.address, block.size})});
}

Status<> Process::checkNoCapture()
{
    const auto forbids = [](const std::shared_ptr<Capture> &capture) {
        const bool isOwn = capture->thread == std::this_thread::get_id();
        return capture->mode != cudaStreamCaptureModeRelaxed && threadCaptureMode != cudaStreamCaptureModeRelaxed
            && (isOwn
                || (capture->mode == cudaStreamCaptureModeGlobal && threadCaptureMode == cudaStreamCaptureModeGlobal));
    };
    const auto found = std::ranges::find_if(streams.captures(), forbids);
    if (found == streams.captures().end())
        return {};
    (*found)->isInvalid = true;
    return refuse(cudaErrorStreamCaptureUnsupported, "a stream is being captured",
                  "Allocate before the capture and free after it, or use cudaMallocAsync() and cudaFreeAsync().");
}

Status<> Process::freeInStream(Stream &target, DeviceAddress address)
{
    Block &block = *KP_TRY(memory.blockToFree(address, MemoryKind::Device));
    if (target.capturing) {
        block.belongsToGraph = true;
        return capture(target, MemoryNode{address, true});
    }
    const Actor actor{m_callName, &site(), target.number, streams.advance(target)};
    finishHeldWork(target.clock);
    hazards.check(block, actor, target.clock, {cause::AccessKind::Store, ByteRanges({block.address, block.size})});
    hazards.forget(block);
    addToTimeline(
        {.kind = program::EntryKind::Free, .detail = block.name, .stream = target.number, .bytes = block.size});
    return memory.free(address, MemoryKind::Device);
}

Status<> Process::free(DeviceAddress address, MemoryKind kind)
{
    KP_TRY(checkNoCapture());
    if (address == 0)
        return {};
    const Block &block = *KP_TRY(memory.blockToFree(address, kind));
    KP_TRY(waitInCall(streams.everything()));
    hazards.forget(block);
    addToTimeline({.kind = program::EntryKind::Free, .detail = block.name, .bytes = block.size});
    return memory.free(address, kind);
}

void Process::reset()
{
    std::ignore = waitInCall(streams.everything());
    noteFinished(streams.everything(), true);
    m_parts.clear();
    graphs.graphs.clear();
    graphs.nodes.clear();
    streams.reset();
    memory.freeAll();
    device.resetHeap();
    modules.unloadAll();
    errors.reset();
    settings = {};
    m_wasReset = true;
    addToTimeline({});
}

void Process::finish()
{
    guard.openAll();
    guard.keepOpen();
    // A kernel that still spins now may be in a deadlock, which shows within a few turns.
    constexpr std::chrono::milliseconds lastTurns{200};
    for (const auto end = std::chrono::steady_clock::now() + lastTurns;
         !held.empty() && std::chrono::steady_clock::now() < end;)
        held.advance(false);
    if (!held.empty())
        m_kernels->noteUnsearchedWork();
    errors.reportUnseen();
    if (errors.hasFault())
        printOutput(streams.everything());
    if (!m_output.empty()) {
        const Actor &actor = m_output.front().actor;
        Finding finding = hostFinding(cause::UnawaitedOutput{actor.name}, *actor.site);
        finding.launch = static_cast<std::uint32_t>(actor.launch);
        program::send(std::move(finding));
    }
    program::flush();
}

void addRangeToTimeline(program::TimelineEntry entry)
{
    program::send(std::move(entry));
}

} // namespace kernelpad::runtime
