#pragma once

#include "engine/runtime/process/Process.h"

namespace kernelpad::runtime {

// The name of a call that has no result to look at.
constexpr const char *chevronLaunch = "<<<>>>";

// One call from the program: it holds the process's lock, and gives its name and place to what happens meanwhile.
// A call inside another, as from a library, counts as part of the outer one.
class Call {
public:
    // A site is given where the call itself is not on the program's line, as for a <<<>>> launch.
    explicit Call(const char *name, const program::HostSite *site = nullptr);
    ~Call();
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    // For code that may hold a lock of a library's, which the call that runs now may need. Nothing after a short wait.
    static std::unique_lock<std::recursive_timed_mutex> tryLock();

    Process &process() const { return m_process; }

    // For a library with a status type of its own. It is a finding if the program drops the result.
    void failed(const Failure &failure, std::string_view errorName) const;
    // For the runtime API: the same, but cudaGetLastError() has it too.
    cudaError_t resultOf(const Status<> &status) const;

private:
    void record(const Failure &failure, std::string_view errorName, bool isLastError) const;

    bool m_wasInside;
    Process &m_process;
    const char *m_outerName = nullptr;
    const program::HostSite *m_outerSite = nullptr;
};

// For a call that works after a kernel has faulted too. `body` takes the Process and gives a Status<>.
template <class Body>
cudaError_t query(const char *name, Body body)
{
    const Call scope(name);
    return scope.resultOf(body(scope.process()));
}

template <class Body>
cudaError_t call(const char *name, Body body, const program::HostSite *site = nullptr)
{
    const Call scope(name, site);
    const Status<> healthy = scope.process().checkFault();
    return scope.resultOf(healthy ? body(scope.process()) : healthy);
}

} // namespace kernelpad::runtime
