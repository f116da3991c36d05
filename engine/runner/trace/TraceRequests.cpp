#include "engine/runner/trace/TraceRequests.h"

#include "engine/base/Fail.h"
#include "engine/runner/trace/Stage.h"

namespace kernelpad {
namespace {

// The launch that the window is looking at.
class KeptReplay {
public:
    Result<trace::Replay *> of(const TracedLaunch &launch, Workbench &workbench, const Job &job)
    {
        return m_replay && m_launch == launch ? m_replay.get() : afresh(launch, workbench, job);
    }

    Result<trace::Replay *> afresh(const TracedLaunch &launch, Workbench &workbench, const Job &job)
    {
        m_replay.reset();
        m_stage.reset();
        if (launch.point.launch >= launch.project.launches.size())
            return fail("The project has no launch {}.", launch.point.launch + 1);
        Prepared prepared =
            KP_TRY(workbench.prepare(launch.project, cpuDeviceInfo().architecture, job, {.withDebugBuild = true}));
        if (!prepared.program->compiled)
            return fail("The source does not compile.");
        m_stage = KP_TRY(Stage::create(workbench, std::move(prepared), job));

        RunResult earlier;
        const bool ranToEnd = KP_TRY(m_stage->execution().launchAll(earlier, {.stopBefore = launch.point}, job));
        if (ranToEnd)
            return fail("Launch {} has no pass {}.", launch.point.launch + 1, launch.point.pass);
        if (earlier.launches.size() <= launch.point.launch
            || earlier.launches[launch.point.launch].passes != launch.point.pass)
            return fail("The run ends before this launch{}.",
                        earlier.findings.empty() ? "" : ": " + earlier.findings.back().message);

        auto replay = KP_TRY(m_stage->replay(launch.point));
        KP_TRY(replay->summarise(launch.summarySeconds, job));
        m_launch = launch;
        m_replay = std::move(replay);
        return m_replay.get();
    }

private:
    TracedLaunch m_launch;
    std::unique_ptr<Stage> m_stage;
    std::unique_ptr<trace::Replay> m_replay;
};

Result<trace::Replay *> replayOf(const TracedLaunch &launch, Workbench &workbench, const Job &job)
{
    return workbench.state<KeptReplay>().of(launch, workbench, job);
}

} // namespace

Result<LaunchTraceRequest::Reply> serve(const LaunchTraceRequest &request, Workbench &workbench, const Job &job)
{
    const trace::Replay *replay = KP_TRY(workbench.state<KeptReplay>().afresh(request.launch, workbench, job));
    return std::make_shared<const trace::LaunchTrace>(replay->launch());
}

Result<BlockTraceRequest::Reply> serve(const BlockTraceRequest &request, Workbench &workbench, const Job &job)
{
    return KP_TRY(replayOf(request.launch, workbench, job))->block(request.block, {}, request.seconds, job);
}

Result<ElementTraceRequest::Reply> serve(const ElementTraceRequest &request, Workbench &workbench, const Job &job)
{
    trace::Replay *replay = KP_TRY(replayOf(request.launch, workbench, job));
    return replay->element(request.array, request.index, request.block, request.seconds, job);
}

Result<VariableMapRequest::Reply> serve(const VariableMapRequest &request, Workbench &workbench, const Job &job)
{
    return KP_TRY(replayOf(request.launch, workbench, job))->variable(request.variable, request.first, job);
}

} // namespace kernelpad
