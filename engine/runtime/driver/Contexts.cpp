// Devices and contexts. All contexts share the one device's memory and streams.

#include "engine/runtime/driver/DriverCall.h"
#include "engine/runtime/process/Launches.h"

namespace kernelpad::runtime {
namespace {

struct DriverContext {
    unsigned flags = 0;
    int references = 0; // of the primary context
};

// It outlives cudaDeviceReset(), and the destructors of the program's static objects.
struct DriverState {
    Handles<CUcontext, DriverContext> contexts{"context", cudaErrorContextIsDestroyed};
    CUcontext primary = contexts.add(std::make_shared<DriverContext>());
    std::map<std::thread::id, std::vector<CUcontext>> stacks;
    bool isStarted = false;
};

DriverState &driverState()
{
    static auto &state = *new DriverState;
    return state;
}

std::vector<CUcontext> &contextStack()
{
    return driverState().stacks[std::this_thread::get_id()];
}

CUcontext currentContext(const Process &process)
{
    if (!contextStack().empty())
        return contextStack().back();
    return process.hasUsedRuntimeApi ? driverState().primary : nullptr;
}

DriverContext &primaryContext()
{
    return **driverState().contexts.find(driverState().primary);
}

Status<> checkDriverDevice(CUdevice device)
{
    return device == 0 ? Status<>() : refuse(cudaErrorInvalidDevice, fmt::format("there is no device {}", device));
}

CUresult deviceCall(const char *symbol, CUdevice device, const std::function<Status<>(Process &)> &body)
{
    return driverCall(
        symbol, [&](Process &process) { return checkDriverDevice(device).and_then([&] { return body(process); }); },
        Needs::Start);
}

CUresult createContext(const char *symbol, CUcontext *context, unsigned flags, CUdevice device)
{
    return deviceCall(symbol, device, [&](Process &) -> Status<> {
        KP_TRY(give(context, driverState().contexts.add(std::make_shared<DriverContext>(flags))));
        contextStack().push_back(*context);
        return {};
    });
}

} // namespace

Status<> checkStarted(const Process &process, Needs needs)
{
    if (needs != Needs::Nothing && !driverState().isStarted && !process.hasUsedRuntimeApi)
        return refuseDriver(CUDA_ERROR_NOT_INITIALIZED, "the driver has not been started", "Call cuInit(0) first.");
    if (needs != Needs::Context)
        return {};
    if (!currentContext(process))
        return refuseDriver(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context",
                            "Call cuCtxCreate(), or cuDevicePrimaryCtxRetain() and cuCtxSetCurrent(), first.");
    KP_TRY(driverState().contexts.find(currentContext(process)));
    return process.checkFault();
}

extern "C" {

CUresult cuInit(unsigned flags)
{
    const auto start = [&](Process &) -> Status<> {
        if (flags != 0)
            return invalid("its flags must be 0");
        driverState().isStarted = true;
        return {};
    };
    return driverCall(__func__, start, Needs::Nothing);
}

CUresult cuDriverGetVersion(int *version)
{
    return driverCall(__func__, [&](Process &) { return give(version, CUDA_VERSION); }, Needs::Nothing);
}

CUresult cuDeviceGetCount(int *count)
{
    return deviceCall(__func__, 0, [&](Process &) { return give(count, 1); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    return deviceCall(__func__, ordinal, [&](Process &) { return give(device, ordinal); });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) -> Status<> {
        if (!name || size <= 0)
            return invalid("there is no room for the name");
        const cudaDeviceProp properties = deviceProperties(process);
        *fmt::format_to_n(name, size - 1, "{}", std::data(properties.name)).out = '\0';
        return {};
    });
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) { return give(uuid, deviceProperties(process).uuid); });
}

CUresult cuDeviceTotalMem(std::size_t *bytes, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) { return give(bytes, process.memory.capacity()); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) -> Status<> {
        if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
            return invalid("there is no such attribute");
        if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED
            || attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED
            || attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS
            || attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR)
            return give(value, 1);
        // The others that only the driver API has are of features that we lack.
        return give(value, deviceAttribute(process, static_cast<cudaDeviceAttr>(attribute)).value_or(0));
    });
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) -> Status<> {
        KP_TRY(give(major, deviceProperties(process).major));
        return give(minor, deviceProperties(process).minor);
    });
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    return deviceCall(__func__, device | peer, [&](Process &) { return give(can, 0); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &) {
        ++primaryContext().references;
        return give(context, driverState().primary);
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) -> Status<> {
        if (primaryContext().references == 0 && !process.hasUsedRuntimeApi)
            return refuseDriver(CUDA_ERROR_INVALID_CONTEXT, "the primary context has not been retained");
        if (--primaryContext().references == 0 && !process.hasUsedRuntimeApi)
            (void)process.waitForDevice();
        return {};
    });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    return deviceCall(__func__, device, [&](Process &process) { return statusOfRuntime(process, cudaDeviceReset()); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    return deviceCall(__func__, device, [&](Process &) { return give(&primaryContext().flags, flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *isActive)
{
    return deviceCall(__func__, device, [&](Process &process) -> Status<> {
        KP_TRY(give(flags, primaryContext().flags));
        return give(isActive, primaryContext().references > 0 || process.hasUsedRuntimeApi);
    });
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    return createContext(__func__, context, flags, device);
}

// What cuCtxCreate means from CUDA 13 on.
CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *, unsigned flags, CUdevice device)
{
    return createContext(__func__, context, flags, device);
}

CUresult cuCtxDestroy(CUcontext context)
{
    return deviceCall(__func__, 0, [&](Process &process) -> Status<> {
        if (context == driverState().primary)
            return refuseDriver(CUDA_ERROR_INVALID_CONTEXT, "it is the primary context",
                                "Call cuDevicePrimaryCtxRelease().");
        KP_TRY(driverState().contexts.remove(context));
        std::erase(contextStack(), context);
        (void)process.waitForDevice();
        // Memory, modules and a kernel's fault end with the last context.
        if (driverState().contexts.all().size() == 1 && primaryContext().references == 0 && !process.hasUsedRuntimeApi)
            process.reset();
        return {};
    });
}

CUresult cuCtxDetach(CUcontext context)
{
    return cuCtxDestroy(context);
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    return deviceCall(__func__, 0, [&](Process &process) { return give(context, currentContext(process)); });
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return deviceCall(__func__, 0, [&](Process &) -> Status<> {
        if (context)
            KP_TRY(driverState().contexts.find(context));
        if (!contextStack().empty())
            contextStack().pop_back();
        if (context)
            contextStack().push_back(context);
        return {};
    });
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    return deviceCall(__func__, 0, [&](Process &) -> Status<> {
        KP_TRY(driverState().contexts.find(context));
        contextStack().push_back(context);
        return {};
    });
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    return deviceCall(__func__, 0, [&](Process &process) -> Status<> {
        if (!currentContext(process))
            return checkStarted(process, Needs::Context);
        if (context)
            *context = currentContext(process);
        if (!contextStack().empty())
            contextStack().pop_back();
        return {};
    });
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return driverCall(__func__, [&](Process &) { return give(device, 0); });
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        return give(flags, KP_TRY(driverState().contexts.find(currentContext(process)))->flags);
    });
}

CUresult cuCtxGetApiVersion(CUcontext, unsigned *version)
{
    return driverCall(__func__, [&](Process &) { return give(version, 3020); });
}

CUresult cuStreamGetCtx(CUstream, CUcontext *context)
{
    return driverCall(__func__, [&](Process &process) { return give(context, currentContext(process)); });
}

} // extern "C"

KP_AS_RUNTIME(cuCtxEnablePeerAccess, (CUcontext, unsigned flags), cudaDeviceEnablePeerAccess(0, flags))
KP_AS_RUNTIME(cuCtxSynchronize, (), cudaDeviceSynchronize())
KP_AS_RUNTIME(cuCtxSetLimit, (CUlimit limit, std::size_t value),
              cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value))
KP_AS_RUNTIME(cuCtxGetLimit, (std::size_t *value, CUlimit limit),
              cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)))
KP_AS_RUNTIME(cuCtxSetCacheConfig, (CUfunc_cache cache), cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(cache)))
KP_AS_RUNTIME(cuCtxGetStreamPriorityRange, (int *least, int *greatest),
              cudaDeviceGetStreamPriorityRange(least, greatest))

} // namespace kernelpad::runtime
