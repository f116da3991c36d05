#include "engine/runtime/process/Errors.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"

#include <algorithm>
#include <utility>

namespace kernelpad::runtime {
namespace {

thread_local cudaError_t lastError = cudaSuccess;

} // namespace

void Errors::addUnseen(cause::ApiError error, const program::HostSite &site, bool isLastError, bool isLaunch)
{
    m_hasNewUnseen = true;
    // No thread has the empty id, so nothing can look at those later.
    const auto [entry, isNew] =
        m_unseen[isLastError ? std::this_thread::get_id() : std::thread::id()].try_emplace(&site);
    if (isNew)
        entry->second = {m_failures++, isLaunch, hostFinding(std::move(error), site)};
    else
        ++entry->second.finding.count;
}

void Errors::setLast(cudaError_t code)
{
    lastError = code;
}

cudaError_t Errors::last(bool clears)
{
    // A program may clear a call's error on purpose, but hardly that of a launch.
    if (const auto unseen = m_unseen.extract(std::this_thread::get_id()); unseen
        && program::dropsResultAt(program::currentHostSite(), clears ? "cudaGetLastError" : "cudaPeekAtLastError"))
        for (const auto &[site, failure] : unseen.mapped())
            if (failure.isLaunch)
                m_unseen[clears ? std::thread::id() : unseen.key()].emplace(site, failure);
    const cudaError_t code = clears ? std::exchange(lastError, cudaSuccess) : lastError;
    return sticky() != cudaSuccess ? sticky() : code;
}

void Errors::reportUnseen()
{
    std::map<std::uint64_t, Finding> inOrder;
    for (auto &[thread, failures] : std::exchange(m_unseen, {}))
        for (auto &[site, failure] : failures)
            inOrder.emplace(failure.number, std::move(failure.finding));
    for (auto &[number, finding] : inOrder)
        program::send(std::move(finding));
}

// The C++ overloads in CUDA's header call functions of other names than the program wrote.
bool dropsResult(const program::HostSite &site, std::string_view name)
{
    constexpr std::pair<std::string_view, std::string_view> overloads[]{{"cudaHostAlloc", "cudaMallocHost"},
                                                                        {"cudaEventCreateWithFlags", "cudaEventCreate"},
                                                                        {"cudaLaunchKernelExC", "cudaLaunchKernelEx"}};
    const auto *overload = std::ranges::find(overloads, name, &std::pair<std::string_view, std::string_view>::first);
    return program::dropsResultAt(site, name)
        || (overload != std::end(overloads) && program::dropsResultAt(site, overload->second));
}

const char *errorName(cudaError_t code)
{
    static constexpr std::pair<cudaError_t, const char *> names[]{
        {cudaSuccess, "cudaSuccess"},
#define KP_ERROR(name) {name, #name},
#include "ErrorNames.inc"
#undef KP_ERROR
    };
    for (const auto &[known, name] : names)
        if (known == code)
            return name;
    return "unrecognized error code";
}

// Programs print these and tests compare them, so they are CUDA's words.
const char *errorString(cudaError_t code)
{
    switch (code) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorCudartUnloading: return "driver shutting down";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidHostPointer: return "invalid host pointer";
    case cudaErrorInvalidDevicePointer: return "invalid device pointer";
    case cudaErrorInvalidTexture: return "invalid texture reference";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidFilterSetting: return "linear filtering not supported for non-float type";
    case cudaErrorInvalidNormSetting: return "read as normalized float not supported for data type";
    case cudaErrorInsufficientDriver: return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorMissingConfiguration: return "__global__ function call is not configured";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidKernelImage: return "device kernel image is invalid";
    case cudaErrorDeviceUninitialized: return "invalid device context";
    case cudaErrorContextIsDestroyed: return "context is destroyed";
    case cudaErrorOperatingSystem: return "OS call failed or operation not supported on this OS";
    case cudaErrorNoKernelImageForDevice: return "no kernel image is available for execution on the device";
    case cudaErrorUnsupportedLimit: return "limit is not supported on this architecture";
    case cudaErrorPeerAccessUnsupported: return "peer access is not supported between these two devices";
    case cudaErrorInvalidPtx: return "a PTX JIT compilation failed";
    case cudaErrorFileNotFound: return "file not found";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorIllegalState: return "the operation cannot be performed in the present state";
    case cudaErrorSymbolNotFound: return "named symbol not found";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorLaunchTimeout: return "the launch timed out and was terminated";
    case cudaErrorPeerAccessAlreadyEnabled: return "peer access is already enabled";
    case cudaErrorPeerAccessNotEnabled: return "peer access has not been enabled";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorHostMemoryAlreadyRegistered: return "part or all of the requested memory range is already mapped";
    case cudaErrorHostMemoryNotRegistered: return "pointer does not correspond to a registered memory region";
    case cudaErrorIllegalInstruction: return "an illegal instruction was encountered";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotPermitted: return "operation not permitted";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated: return "operation failed due to a previous error during capture";
    case cudaErrorStreamCaptureMerge: return "operation would result in a merge of separate capture sequences";
    case cudaErrorStreamCaptureUnmatched: return "capture was not ended in the same stream as it began";
    case cudaErrorStreamCaptureUnjoined: return "capturing stream has unjoined work";
    case cudaErrorStreamCaptureIsolation: return "dependency created on uncaptured work in another stream";
    case cudaErrorStreamCaptureImplicit:
        return "operation would make the legacy stream depend on a capturing blocking stream";
    case cudaErrorCapturedEvent: return "operation not permitted on an event last recorded in a capturing stream";
    case cudaErrorUnknown: return "unknown error";
    default: return errorName(code);
    }
}

} // namespace kernelpad::runtime
