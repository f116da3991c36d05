#pragma once

#include "engine/runtime/listener/GpuCapture.h"
#include "engine/runtime/listener/GpuGraphs.h"
#include "engine/runtime/listener/GpuModules.h"
#include "engine/runtime/listener/GpuTensorMaps.h"
#include "engine/runtime/listener/GpuTextures.h"
#include "engine/runtime/listener/GpuTimeline.h"
#include "engine/runtime/listener/Interposed.h"
#include "engine/runtime/process/Errors.h"

#include <mutex>

namespace kernelpad::listener {

// What is known of a program that runs on NVIDIA's runtime. CUDA's C functions carry no object, so a process has one.
class Listener {
public:
    // It must not be held while NVIDIA's function runs, since that may wait for another thread.
    class Locked {
    public:
        explicit Locked(Listener &listener)
            : m_listener(listener)
            , m_lock(listener.m_mutex)
        {
        }

        Listener *operator->() const { return &m_listener; }
        Listener &operator*() const { return m_listener; }

    private:
        Listener &m_listener;
        std::scoped_lock<std::recursive_mutex> m_lock;
    };

    static Locked lock();

    int graphCaptures = 0; // in progress, during which most of our own calls are forbidden
    GpuArrays arrays;
    GpuKernels kernels;
    GpuModules modules;
    GpuGraphs graphs{kernels};
    GpuTextures textures{arrays};
    GpuTensorMaps tensorMaps;
    GpuTimeline timeline{graphCaptures};
    Snapshots snapshots;
    runtime::Errors errors;
    LaunchLimits limits;
    std::map<std::uint64_t, cudaStream_t> libraryStreams; // by the handle, the generator or the plan
    std::map<cudaEvent_t, std::uint64_t> capturedBytesAt; // when the event was last recorded
    std::uint64_t launches = 0;
    const program::HostSite *lastLaunchSite = nullptr;
    int primaryReferences = 0; // that the program has retained
    bool hasUsedRuntimeApi = false;

    bool isRecordedInGraph(cudaStream_t stream) const;
    program::TimelineEntry entryOf(HeardCall &call, program::EntryKind kind, cudaStream_t stream = nullptr);

    // Before its launch. Making room for a copy may wait for the device, and so for a kernel that waits for the host.
    void noteKernel(const GpuKernel &kernel) { m_mayWaitForHost |= kernel.mayPoll; }
    // The same for other work that may: a host function, or a wait for a value or a semaphore.
    void noteWaitingWork() { m_mayWaitForHost = true; }
    // Makes room for what the launch can reach. Nothing if it is not wanted or does not fit the search's budget.
    std::optional<GpuCapture> planCapture(std::uint64_t number, const GpuKernel &kernel, const Launch &launch,
                                          const program::HostSite &site);
    // After the launch and its copies. For the launch that was asked for, these two end the process.
    void keep(GpuCapture captured, cudaStream_t stream);
    void skipLaunch(std::uint64_t number, std::string_view why);
    void noteUnsearchedLaunch();
    std::uint64_t capturedBytes() const { return m_capturedBytes; }

    void finishCall(HeardCall &call);
    // Before the context is destroyed.
    void leaveContext();

private:
    Listener();
    std::set<DeviceAddress> arraysOf(const GpuKernel &kernel, const Launch &launch);
    [[noreturn]] void sendAsked(GpuCapture captured, cudaStream_t stream);
    void waitForCaptures();
    void noteFault(CUresult status);
    void search(std::optional<Finding> fault);
    void finishAtExit();
    void finish();

    std::recursive_mutex m_mutex;
    std::vector<GpuCapture> m_captures;
    std::set<std::string> m_capturedLaunches; // the kernel, shape and arguments of each
    std::uint64_t m_capturedBytes = 0;
    bool m_hasFaulted = false;
    bool m_isSearchCut = false;
    bool m_mayWaitForHost = false;
    bool m_hasStarted = false;
    bool m_hasEnded = false;
};

} // namespace kernelpad::listener
