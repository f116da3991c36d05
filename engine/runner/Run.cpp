#include "engine/runner/Run.h"

#include "engine/base/Fail.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/gpu/Gpu.h"
#include "engine/runner/Analysis.h"
#include "engine/runner/Execution.h"
#include "engine/runner/FaultReplay.h"
#include "engine/runner/tuning/Stopwatch.h"
#include "engine/runner/tuning/Workloads.h"

namespace kernelpad {
namespace {

Result<> executeInto(RunResult &result, Workbench &workbench, const Prepared &prepared, const RunOptions &options,
                     const Job &job)
{
    Station &station = *KP_TRY(workbench.station(result.device));
    Execution execution = KP_TRY(
        Execution::create(station, prepared, Build::Optimised,
                          {.keepInitial = options.keepBuffers, .timeLimitSeconds = options.timeLimitSeconds}, job));
    LaunchControl control{.stopAfter = options.stopAfter, .deadline = deadlineAfter(options.timeLimitSeconds)};
    const bool measures = options.timing && station.isGpu();
    if (measures)
        control.launcher = [&](const PlannedLaunch &planned, RunPoint point, const Job &pass) {
            if (point.pass > 0)
                return station.device().launch(execution.module(), planned.launch, pass);
            Stopwatch stopwatch(station, workbench.state<GpuInstruments>(), *options.timing);
            return stopwatch.measure(execution, prepared, planned.launch, result.launches[point.launch].timing, pass);
        };
    const bool finished = KP_TRY(execution.launchAll(result, control, job));
    if (!station.device().usable())
        return {};
    if (measures && options.timing->withRates) {
        result.ceilings = KP_TRY(workbench.state<GpuInstruments>().ceilings(station, job));
        KP_TRY(addWorkloads(result, workbench, prepared, job));
    }
    return execution.collect(result, finished && !options.stopAfter, options.keepBuffers, job);
}

Result<> runInto(RunResult &result, const RunRequest &request, Workbench &workbench, const Job &job)
{
    const RunOptions &options = request.options;
    result.device = KP_TRY(findDevice(options.analyse ? DeviceChoice{DeviceKind::Cpu} : options.device));
    workbench.warmUp(result.device);
    const Prepared prepared =
        KP_TRY(workbench.prepare(request.project, result.device.architecture, job,
                                 {options.propose, options.analyse, request.program}, &result.program));
    if (!prepared.program->compiled)
        return {};
    if (options.propose && prepared.project.launches.empty())
        return fail("The source has no kernel to launch: a kernel is a function marked __global__.");

    KP_TRY((options.analyse ? analyseInto : executeInto)(result, workbench, prepared, options, job));
    if (result.device.kind == DeviceKind::Gpu)
        traceFault(result, workbench, prepared, job);
    doubtGuesses(result.findings, prepared.project);
    std::ranges::move(doubtRoomyGuesses(prepared.project), std::back_inserter(result.diagnostics));
    return {};
}

} // namespace

Result<MachineInfo> serve(const MachineRequest &, Workbench &workbench, const Job &)
{
    MachineInfo machine;
    if (auto gpus = listGpus())
        machine.devices = *std::move(gpus);
    else
        machine.gpuProblem = gpus.error();
    machine.devices.push_back(cpuDeviceInfo());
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
