#include "engine/runtime/process/Call.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/launch/KernelRunner.h"

#include <cstdlib>
#include <utility>

namespace kernelpad::runtime {
namespace {

// Never destroyed, since the destructors of the program's own objects call CUDA.
Process &theProcess()
{
    static Process &process = *[] {
        auto *made = new Process;
        std::atexit([] { Call("exit").process().finish(); });
        return made;
    }();
    return process;
}

} // namespace

Call::Call(const char *name, const program::HostSite *site)
    : m_wasInside(std::exchange(isInsideRuntime, true))
    , m_process(theProcess())
{
    m_process.m_mutex.lock();
    ++m_process.m_lockDepth;
    if (m_wasInside)
        return;
    m_process.kernels().estimates().clock.enterCall();
    const std::string_view called = name ? name : "";
    m_process.hasUsedRuntimeApi |=
        called.starts_with("cuda") || called.starts_with("cublas") || called == chevronLaunch;
    // A stream's callback is the program's code again, inside the call that runs it.
    m_outerName = std::exchange(m_process.m_callName, name);
    m_outerSite = std::exchange(m_process.m_site, site);
}

Call::~Call()
{
    if (!m_wasInside) {
        m_process.m_callName = m_outerName;
        m_process.m_site = m_outerSite;
        kernelpadDefaultStreamIsPerThread = false;
        if (m_process.m_lockDepth == 1 && m_process.held.empty()
            && !m_process.guard.close(m_process.memory, m_process.hazards))
            m_process.kernels().noteUnsearchedWork();
        m_process.kernels().estimates().clock.leaveCall();
    }
    --m_process.m_lockDepth;
    m_process.m_mutex.unlock();
    isInsideRuntime = m_wasInside;
}

std::unique_lock<std::recursive_timed_mutex> Call::tryLock()
{
    return {theProcess().m_mutex, std::chrono::milliseconds(100)};
}

void Call::record(const Failure &failure, std::string_view errorName, bool isLastError) const
{
    if (m_wasInside) {
        m_process.innerFailure = failure;
        return;
    }
    const std::string name = m_process.callName();
    const program::HostSite &site = m_process.site();
    if (failure.isUnsupported)
        endProgram({.kind = ErrorKind::Unsupported,
                    .message = fmt::format("{}{}{} is not supported on the CPU device.", name,
                                           failure.reason.empty() ? "" : " with ", failure.reason),
                    .location = site.location});
    if (failure.kernel.empty())
        m_process.addToTimeline({.error = std::string(errorName)});
    // The kernel's own finding tells of a fault.
    if (m_process.errors.sticky() != cudaSuccess)
        return;
    // Destructors often run after cudaDeviceReset(), and find their work done.
    if (m_process.m_wasReset && (name.starts_with("cudaFree") || name.contains("Destroy")))
        return;
    if (name != chevronLaunch && !dropsResult(site, name))
        return;
    m_process.errors.addUnseen({failure.kernel.empty() ? name : "the launch of " + failure.kernel,
                                std::string(errorName), failure.reason, failure.advice},
                               site, isLastError, !failure.kernel.empty());
}

void Call::failed(const Failure &failure, std::string_view errorName) const
{
    record(failure, errorName, false);
}

cudaError_t Call::resultOf(const Status<> &status) const
{
    if (status)
        return cudaSuccess;
    if (status.error().code == cudaErrorNotReady) // an answer, which cudaGetLastError() does not keep
        return cudaErrorNotReady;
    record(status.error(), errorName(status.error().code), true);
    if (!m_wasInside)
        m_process.errors.setLast(status.error().code);
    return status.error().code;
}

} // namespace kernelpad::runtime
