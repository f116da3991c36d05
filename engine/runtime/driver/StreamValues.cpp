// A stream's writes of a word, and its waits for one.
#include "engine/runtime/driver/DriverCall.h"
#include "engine/runtime/process/Copies.h"

namespace kernelpad::runtime {
namespace {

template <class Value>
Status<Box> wordOf(Process &process, CUdeviceptr address)
{
    if (address % sizeof(Value) != 0)
        return invalid(fmt::format("the address is not a multiple of {}", sizeof(Value)));
    KP_TRY(process.memory.holding(address, sizeof(Value), "its word"));
    return Box{address, sizeof(Value)};
}

template <class Value>
Status<> writeValue(Process &process, CUstream stream, CUdeviceptr address, Value value)
{
    return process.submit(stream, FillWork{KP_TRY(wordOf<Value>(process, address)), value, sizeof value});
}

template <class Value>
Status<> awaitValue(Process &process, CUstream stream, CUdeviceptr address, Value wanted, unsigned flags)
{
    const unsigned test = flags & ~unsigned{CU_STREAM_WAIT_VALUE_FLUSH};
    if (test > CU_STREAM_WAIT_VALUE_NOR)
        return invalid("it has unknown flags");
    const auto isMet = [=](std::uint64_t word) {
        const auto value = static_cast<Value>(word);
        return test == CU_STREAM_WAIT_VALUE_GEQ ? static_cast<std::make_signed_t<Value>>(value - wanted) >= 0
            : test == CU_STREAM_WAIT_VALUE_EQ   ? value == wanted
            : test == CU_STREAM_WAIT_VALUE_AND  ? (value & wanted) != 0
                                                : ~(value | wanted) != 0;
    };
    return process.submit(stream, ValueWait{KP_TRY(wordOf<Value>(process, address)), isMet});
}

Status<> submitValueOperation(Process &process, CUstream stream, const CUstreamBatchMemOpParams &given)
{
    const auto &wait = given.waitValue;
    const auto &write = given.writeValue;
    switch (given.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32: return awaitValue(process, stream, wait.address, wait.value, wait.flags);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64: return awaitValue(process, stream, wait.address, wait.value64, wait.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32: return writeValue(process, stream, write.address, write.value);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64: return writeValue(process, stream, write.address, write.value64);
    case CU_STREAM_MEM_OP_BARRIER: return {};
    default: return unsupported("that operation");
    }
}

} // namespace

extern "C" {

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned)
{
    return driverCall(__func__, [&](Process &process) { return writeValue(process, stream, address, value); });
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned)
{
    return driverCall(__func__, [&](Process &process) { return writeValue(process, stream, address, value); });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return driverCall(__func__, [&](Process &process) { return awaitValue(process, stream, address, value, flags); });
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return driverCall(__func__, [&](Process &process) { return awaitValue(process, stream, address, value, flags); });
}

CUresult cuStreamBatchMemOp(CUstream stream, unsigned count, CUstreamBatchMemOpParams *operations, unsigned)
{
    return driverCall(__func__, [&](Process &process) -> Status<> {
        if (!operations)
            return invalid("its operations are null");
        for (const CUstreamBatchMemOpParams &operation : std::span(operations, count))
            KP_TRY(submitValueOperation(process, stream, operation));
        return {};
    });
}

} // extern "C"

} // namespace kernelpad::runtime
