#pragma once

#include "engine/runner/DeviceContext.h"
#include "engine/runner/Devices.h"
#include "engine/runner/Prepared.h"
#include "engine/tasks/Precompiler.h"
#include "engine/tasks/trace/TraceCache.h"

#include <future>

namespace kernelpad {

struct PrepareOptions {
    bool propose = false; // guess the buffers and the launch of a bare source
    bool withDebugBuild = false;
    std::shared_ptr<const Program> compiled; // of this project, by another worker
};

// All that a worker keeps between requests.
class TaskContext {
public:
    Result<Compiler> compiler();
    Result<DeviceContext *> deviceContext(const DeviceInfo &device);
    // Starts opening a GPU in the background, which takes as long as a compile. deviceContext() waits for it.
    void warmUp(const DeviceInfo &device);
    // As the free functions, but these also know which GPUs could not be opened. `notes` hears why the default device
    // is not the first.
    std::vector<DeviceInfo> devices();
    Result<DeviceInfo> chooseDevice(DeviceChoice choice, std::vector<Diagnostic> *notes = nullptr);
    bool couldNotOpen(const DeviceInfo &device) const { return m_openErrors.contains({device.kind, device.ordinal}); }
    // Opens GPUs until one works, and keeps none: another worker may need it, in exclusive mode.
    void tryGpus();
    bool usable() const;
    void retire() { m_isRetired = true; } // a new worker serves the next request
    bool isSourceBeingEdited() const { return m_edits > 1; }
    void releaseIdleMemory() const;

    Result<std::shared_ptr<const Program>> compile(const Project &project, const std::string &architecture,
                                                   const Job &job, bool withDebugBuild = false);
    // `program` is set as soon as there is one, so that its diagnostics can be shown beside an error.
    Result<Prepared> prepare(Project project, const std::string &architecture, const Job &job,
                             const PrepareOptions &options = {}, std::shared_ptr<const Program> *program = nullptr);

    SharedMemoryPool memory;
    Precompiler precompiler;
    int input = -1; // gives what Worker::sendInput() sends during this request

    TraceCache &traces() { return m_traces; }

private:
    using DeviceKey = std::pair<DeviceKind, int>;

    bool m_isRetired = false;
    Source m_lastSource;
    int m_edits = 0; // since another file was compiled
    std::optional<Compiler> m_compiler;
    std::string m_fetchedToolkit; // its stamp when the compiler was loaded
    std::vector<DeviceInfo> m_listed; // kept, since listing takes longer than a small launch
    std::map<DeviceKey, std::future<Result<std::unique_ptr<Device>>>> m_opening;
    std::map<DeviceKey, std::unique_ptr<DeviceContext>> m_devices;
    std::map<DeviceKey, std::string> m_openErrors;
    TraceCache m_traces; // after the devices, whose memory it holds
};

} // namespace kernelpad
