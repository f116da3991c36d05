#pragma once

#include "engine/runtime/process/Call.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

// The driver API. It shares the runtime API's streams, events, memory and kernels, as NVIDIA's does.
namespace kernelpad::runtime {

enum class Needs : std::uint8_t { Nothing, Start, Context };

CUresult driverCall(const char *symbol, const std::function<Status<>(Process &)> &body, Needs needs = Needs::Context);

// For what a call of the runtime API gave inside a driverCall().
Status<> statusOfRuntime(const Process &process, cudaError_t code);
std::unexpected<Failure> refuseDriver(CUresult code, std::string reason, std::string advice = {});

// What cuInit() and the calling thread's context leave undone.
Status<> checkStarted(const Process &process, Needs needs);

Status<CopyWork> copyOf(Process &process, const CUDA_MEMCPY3D *given);

inline void *pointerTo(CUdeviceptr address)
{
    return reinterpret_cast<void *>(address);
}

} // namespace kernelpad::runtime

// Defines a function of the driver by a call of the runtime.
#define KP_AS_RUNTIME(function, parameters, ...)                                                                       \
    extern "C" CUresult function parameters                                                                            \
    {                                                                                                                  \
        return driverCall(__func__, [&](Process &process) { return statusOfRuntime(process, __VA_ARGS__); });          \
    }
