#pragma once

#include "engine/program/Protocol.h"
#include "engine/runtime/launch/Modules.h"
#include "engine/runtime/order/Hazards.h"
#include "engine/runtime/order/HeldWork.h"
#include "engine/runtime/order/PageGuard.h"
#include "engine/runtime/order/Streams.h"
#include "engine/runtime/process/Errors.h"

#include <mutex>
#include <typeindex>

namespace kernelpad::runtime {

class HostWatch;
class KernelRunner;

// What cudaDeviceSetLimit() and its kin have set.
struct DeviceSettings {
    std::map<cudaLimit, std::size_t> limits{{cudaLimitStackSize, 1024},
                                            {cudaLimitPrintfFifoSize, 8650752},
                                            {cudaLimitMallocHeapSize, 8 << 20},
                                            {cudaLimitDevRuntimeSyncDepth, 2},
                                            {cudaLimitDevRuntimePendingLaunchCount, 2048},
                                            {cudaLimitMaxL2FetchGranularity, 64},
                                            {cudaLimitPersistingL2CacheSize, 0}};
    unsigned flags = cudaDeviceMapHost;
    cudaFuncCache cache = cudaFuncCachePreferNone;
};

// What cudaThreadExchangeStreamCaptureMode() has set.
extern constinit thread_local cudaStreamCaptureMode threadCaptureMode;

// The runtime's state. CUDA's C functions carry no object, so a process has one of these, which a Call gives out.
class Process {
    std::unique_ptr<CpuDevice> m_device = openCpuDevice();

public:
    Process();
    ~Process();

    CpuDevice &device = *m_device;
    Memory memory;
    Modules modules;
    Streams streams;
    Graphs graphs;
    Hazards hazards;
    PageGuard guard;
    HeldWork held;
    Errors errors;
    DeviceSettings settings;
    bool hasUsedRuntimeApi = false; // which starts the driver, and makes its primary context current
    std::optional<Failure> innerFailure; // of the last call that was made inside another, if it failed

    // State that one part of the API keeps for itself, until a reset.
    template <class Part>
    Part &part()
    {
        std::shared_ptr<void> &held = m_parts[typeid(Part)];
        if (!held) {
            if constexpr (std::is_constructible_v<Part, Process &>)
                held = std::make_shared<Part>(*this);
            else
                held = std::make_shared<Part>();
        }
        return *static_cast<Part *>(held.get());
    }

    // The call in progress.
    const char *callName() const { return m_callName; }
    const program::HostSite &site();
    Status<Stream *> stream(cudaStream_t handle);
    // Fills in the call's name and place unless it has them, and sends it.
    void addToTimeline(program::TimelineEntry entry);

    // Runs it in the stream's order, or adds it to the graph that the stream is being captured into.
    Status<> submit(cudaStream_t stream, Operation operation);
    Status<> run(Stream &stream, const Operation &operation, const program::HostSite &site);
    // The stream for new work. The default one is refused while it would have to wait for a capture.
    Status<Stream *> streamForWork(cudaStream_t handle);
    Status<> capture(Stream &stream, NodeWork work);

    // The host waits. What kernels printed appears now, and a kernel's fault becomes the sticky error.
    Status<> wait(cudaStream_t stream);
    Status<> wait(const Clock &clock);
    Status<> waitForDevice();
    Status<> waitInCall(const Clock &clock); // as part of a copy or a free, so with no entry in the timeline
    // Lets the work that `clock` covers run to its end, where a kernel holds it up. It is no wait of the program's.
    void finishHeldWork(const Clock &clock);
    Status<> checkFault() const;
    // For a call that a capture's mode forbids, since a graph could not repeat it.
    Status<> checkNoCapture();

    // The call reads or writes this on the host, now. False, with a finding, if it is the device's or was freed.
    bool hostAccess(const void *start, std::uint64_t bytes, bool isWrite);

    Status<Block *> registerHost(void *start, std::uint64_t bytes);
    // Waits for the device, as cudaFree() does.
    Status<> free(DeviceAddress address, MemoryKind kind);
    // In the stream's order, as cudaMallocAsync() and cudaFreeAsync() do.
    void allocateInStream(Stream &stream, const Block &block);
    Status<> freeInStream(Stream &stream, DeviceAddress address);
    void reset();
    void finish(); // the process is ending

    HostWatch &hostWatch() { return *m_hostWatch; }
    KernelRunner &kernels() { return *m_kernels; }
    bool searches() const { return m_searches; }

private:
    friend class Call;

    // What a kernel printed, until the host waits for it.
    struct HeldOutput {
        Actor actor;
        std::string text;
        std::string errorText;
    };

    void excuseUnwrittenAfterFailure();
    Status<> start(const Operation &operation, Actor &actor, const Clock &after);
    Status<> startPausable(Moment moment, std::function<Status<>(const Pause &)> work);
    void hold(Operation operation, const Actor &actor, const Clock &after);
    void awaitCallback(Moment moment);
    void sleepUnlocked();
    Status<> execute(const KernelWork &work, Actor &actor, const Clock &after, const Pause &pause = {});
    Status<> execute(const CopyWork &work, Actor &actor, const Clock &after);
    Status<> execute(const FillWork &work, Actor &actor, const Clock &after);
    Status<> execute(const HostWork &work, Actor &actor, const Clock &after);
    Status<> execute(const LibraryWork &work, Actor &actor, const Clock &after);
    Status<> execute(const ValueWait &work, Actor &actor, const Clock &after);
    void touch(const Block &block, const Actor &actor, const Clock &after, Access access);
    bool mayRace(const Block &block) const;
    Status<Block *> checkUse(const Use &use, const Actor &actor);
    void noteFinished(Clock finished, bool isKnownToAll);
    void printOutput(const Clock &finished);
    std::optional<FindingCause> explainCrash(std::span<const std::uint64_t> addresses, bool isWrite);

    bool m_searches;
    bool m_wasReset = false;
    std::optional<Moment> m_unfollowed; // the last work whose accesses were not kept, since there was one stream
    std::deque<HeldOutput> m_output;
    std::size_t m_outputBytes = 0;
    bool m_advancesHeldWork = false; // a thread does, while the host's own code runs
    std::recursive_timed_mutex m_mutex;
    unsigned m_lockDepth = 0;
    const char *m_callName = nullptr;
    const program::HostSite *m_site = nullptr;
    std::unique_ptr<HostWatch> m_hostWatch;
    std::unique_ptr<KernelRunner> m_kernels;
    std::map<std::type_index, std::shared_ptr<void>> m_parts;
};

} // namespace kernelpad::runtime
