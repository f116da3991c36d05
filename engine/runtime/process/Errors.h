#pragma once

#include "engine/program/inside/HostCalls.h"
#include "engine/runtime/core/Status.h"

#include <map>
#include <thread>
#include <utility>

namespace kernelpad::runtime {

// A kernel's fault, and the failures that the program has not looked at yet.
class Errors {
public:
    // Once the host has waited for a kernel that faulted, every call fails with this.
    cudaError_t sticky() const { return m_isFaultSeen ? m_fault : cudaSuccess; }
    bool hasFault() const { return m_fault != cudaSuccess; }
    cudaError_t fault() const { return m_fault; }
    void fault(cudaError_t code) { m_fault = hasFault() ? m_fault : code; }
    void noteWait() { m_isFaultSeen = hasFault(); }
    void reset() { m_fault = cudaSuccess, m_isFaultSeen = false; }

    // A failure whose result was dropped. With `isLastError`, cudaGetLastError() can still show it.
    void addUnseen(cause::ApiError error, const program::HostSite &site, bool isLastError, bool isLaunch);
    // True once after such a failure, unless the program has looked at it since.
    bool takeNewUnseen() { return std::exchange(m_hasNewUnseen, false) && !m_unseen.empty(); }
    void setLast(cudaError_t code);
    cudaError_t last(bool clears);
    void reportUnseen();

private:
    struct Unseen {
        std::uint64_t number = 0;
        bool isLaunch = false;
        Finding finding;
    };

    cudaError_t m_fault = cudaSuccess;
    bool m_isFaultSeen = false;
    bool m_hasNewUnseen = false;
    std::map<std::thread::id, std::map<const program::HostSite *, Unseen>> m_unseen;
    std::uint64_t m_failures = 0; // numbers them, since the first is most often the cause of the rest
};

bool dropsResult(const program::HostSite &site, std::string_view name);
const char *errorName(cudaError_t code);
const char *errorString(cudaError_t code);

} // namespace kernelpad::runtime
