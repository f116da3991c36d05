#include "engine/runner/Run.h"

#include "engine/base/Fail.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/gpu/Gpu.h"
#include "engine/runner/Execution.h"

namespace kernelpad {
namespace {

Result<> runInto(RunResult &result, const RunRequest &request, Workbench &workbench, const Job &job)
{
    const RunOptions &options = request.options;
    result.device = KP_TRY(findDevice(options.device));
    workbench.warmUp(result.device);
    const Prepared prepared =
        KP_TRY(workbench.prepare(request.project, result.device.architecture, job, options.propose, &result.program));
    if (!prepared.program->compiled)
        return {};
    if (options.propose && prepared.project.launches.empty())
        return fail("The source has no kernel to launch: a kernel is a function marked __global__.");

    Station &station = *KP_TRY(workbench.station(result.device));
    Execution execution = KP_TRY(
        Execution::create(station, prepared, Build::Optimised,
                          {.keepInitial = options.keepBuffers, .timeLimitSeconds = options.timeLimitSeconds}, job));
    const bool finished = KP_TRY(execution.launchAll(
        result, {.stopAfter = options.stopAfter, .deadline = deadlineAfter(options.timeLimitSeconds)}, job));
    if (!station.device().usable())
        return {};
    return execution.collect(result, finished && !options.stopAfter, options.keepBuffers, job);
}

} // namespace

Result<MachineInfo> serve(const MachineRequest &, Workbench &workbench, const Job &)
{
    MachineInfo machine{listDevices()};
    if (const auto gpus = listGpus(); !gpus)
        machine.gpuProblem = gpus.error();
    if (const auto compiler = workbench.compiler())
        machine.compiler = compiler->info();
    else
        machine.compilerProblem = compiler.error();
    return machine;
}

Result<BuildRequest::Reply> serve(const BuildRequest &request, Workbench &workbench, const Job &job)
{
    return workbench.compile(request.project, request.architecture, job);
}

Result<RunResult> serve(const RunRequest &request, Workbench &workbench, const Job &job)
{
    RunResult result;
    if (const Result<> ran = runInto(result, request, workbench, job); !ran)
        result.error = ran.error();
    return result;
}

} // namespace kernelpad
