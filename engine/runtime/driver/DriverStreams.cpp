// Streams, events and capture, whose handles and flags are the runtime API's.

#include "engine/runtime/driver/DriverCall.h"

namespace kernelpad::runtime {

KP_AS_RUNTIME(cuStreamCreate, (CUstream * stream, unsigned flags), cudaStreamCreateWithFlags(stream, flags))
KP_AS_RUNTIME(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
              cudaStreamCreateWithPriority(stream, flags, priority))
KP_AS_RUNTIME(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
KP_AS_RUNTIME(cuStreamGetFlags, (CUstream stream, unsigned *flags), cudaStreamGetFlags(stream, flags))
KP_AS_RUNTIME(cuStreamGetPriority, (CUstream stream, int *priority), cudaStreamGetPriority(stream, priority))
KP_AS_RUNTIME(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
KP_AS_RUNTIME(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
KP_AS_RUNTIME(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
              cudaStreamWaitEvent(stream, event, flags))
KP_AS_RUNTIME(cuStreamAddCallback, (CUstream stream, CUstreamCallback callback, void *data, unsigned flags),
              cudaStreamAddCallback(stream, std::bit_cast<cudaStreamCallback_t>(callback), data, flags))
KP_AS_RUNTIME(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data),
              cudaLaunchHostFunc(stream, function, data))

KP_AS_RUNTIME(cuEventCreate, (CUevent * event, unsigned flags), cudaEventCreateWithFlags(event, flags))
KP_AS_RUNTIME(cuEventDestroy, (CUevent event), cudaEventDestroy(event))
KP_AS_RUNTIME(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
KP_AS_RUNTIME(cuEventQuery, (CUevent event), cudaEventQuery(event))
KP_AS_RUNTIME(cuEventSynchronize, (CUevent event), cudaEventSynchronize(event))
KP_AS_RUNTIME(cuEventElapsedTime, (float *time, CUevent start, CUevent end), cudaEventElapsedTime(time, start, end))
KP_AS_RUNTIME(cuEventElapsedTime_v2, (float *time, CUevent start, CUevent end), cudaEventElapsedTime(time, start, end))

KP_AS_RUNTIME(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
              cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(mode)))
KP_AS_RUNTIME(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
              cudaStreamIsCapturing(stream, reinterpret_cast<cudaStreamCaptureStatus *>(status)))
KP_AS_RUNTIME(cuStreamEndCapture, (CUstream stream, CUgraph *graph), cudaStreamEndCapture(stream, graph))

} // namespace kernelpad::runtime
