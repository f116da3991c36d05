#include "engine/runner/Execution.h"

#include "engine/base/Assert.h"
#include "engine/base/Fail.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Text.h"
#include "engine/device/EarlyEnd.h"
#include "engine/runner/UnwrittenOutput.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad {
namespace {

std::string placeOfLaunch(const Project &project, RunPoint point)
{
    return fmt::format("Launch {} ({}){}", point.launch + 1, project.launches[point.launch].kernel,
                       point.pass == 0 ? "" : fmt::format(", pass {}", point.pass));
}

Result<std::uint64_t> evaluateCount(const SizeText &text, std::string_view what, const Scope &scope)
{
    const std::int64_t count = KP_TRY(within(what, evaluateSize(text, scope)));
    if (count < 0)
        return fail("{} is {}; it cannot be negative.", what, count);
    return count;
}

Result<LaunchLimits> limitsOf(const Prepared &prepared)
{
    constexpr std::uint64_t largestStack = 512 * 1024;
    LaunchLimits limits;
    if (const SizeText &stack = prepared.project.stackBytes; !stack.empty())
        limits.stackBytes = KP_TRY(evaluateCount(stack, "stack_bytes", prepared.scope));
    if (const SizeText &heap = prepared.project.heapBytes; !heap.empty())
        limits.heapBytes = KP_TRY(evaluateCount(heap, "heap_bytes", prepared.scope));
    if (limits.stackBytes > largestStack)
        return fail("stack_bytes is {}, but a thread's stack has at most {}.", limits.stackBytes,
                    byteCount(largestStack));
    return limits;
}

} // namespace

// Filling has refused copies that form a cycle.
bool startsUnwritten(const Project &project, std::string_view name)
{
    const auto buffer = std::ranges::find(project.buffers, name, &BufferSpec::name);
    if (buffer == project.buffers.end() || buffer->symbol)
        return false;
    const auto *copy = std::get_if<CopyOf>(&buffer->contents);
    return copy ? startsUnwritten(project, copy->buffer) : std::holds_alternative<Uninitialised>(buffer->contents);
}

// One walk through the launches. Each step gives false when the walk ends there.
class Execution::Sequence {
public:
    Sequence(Execution &execution, RunResult &result, const LaunchControl &control, const Job &job)
        : m_execution(execution)
        , m_project(execution.m_prepared.project)
        , m_scope(execution.buffers().scope())
        , m_result(result)
        , m_control(control)
        , m_job(job)
    {
    }

    Result<bool> run()
    {
        m_result.launches.clear();
        for (std::uint32_t launch = 0; launch < m_project.launches.size(); ++launch) {
            const auto loop = std::ranges::find(m_project.loops, launch, &LoopSpec::first);
            if (!KP_TRY(loop == m_project.loops.end() ? runLaunch(launch) : runLoop(*loop)))
                return false;
            if (loop != m_project.loops.end())
                launch = loop->last;
        }
        return true;
    }

private:
    Result<bool> runLoop(const LoopSpec &loop)
    {
        Buffers &buffers = m_execution.buffers();
        const std::uint64_t rounds = KP_TRY(evaluateCount(loop.maxRounds, "The loop's limit", m_scope));
        const auto readBytes = [&](std::size_t buffer, std::uint64_t offset, std::span<std::byte> to) {
            return m_execution.m_target.device().download(to, buffers.addresses()[buffer] + offset);
        };
        for (std::uint64_t round = 0; round < rounds; ++round) {
            KP_TRY(m_job.checkStop());
            if (isOutOfTime(loop.first, {.number = round}))
                return false;
            for (const std::string &name : loop.reset) {
                const std::size_t buffer = KP_TRY(m_scope.findBuffer(name));
                KP_TRY(buffers.reset(buffer));
                if (m_control.onReset)
                    m_control.onReset(buffers.addresses()[buffer]);
            }
            for (std::uint32_t launch = loop.first; launch <= loop.last; ++launch)
                if (!KP_TRY(runLaunch(launch)))
                    return false;
            if (!loop.until.empty() && KP_TRY(loopIsDone(loop, m_scope, readBytes, static_cast<std::int64_t>(round))))
                return true;
        }
        if (!loop.until.empty())
            m_result.diagnostics.push_back(
                {.severity = Severity::Warning,
                 .message = fmt::format("The loop ended at its limit of {}, before `{}` held.",
                                        counted(rounds, "round"), loop.until)});
        return true;
    }

    Result<bool> runLaunch(std::uint32_t launch)
    {
        const LaunchSpec &spec = m_project.launches[launch];
        while (m_result.launches.size() <= launch) {
            const LaunchSpec &next = m_project.launches[m_result.launches.size()];
            m_result.launches.push_back(
                {.kernel = KP_TRY(substitute(next.kernel, m_scope.constants)), .guessed = !next.guessed.empty()});
        }
        const std::uint64_t repeat =
            KP_TRY(evaluateCount(spec.repeat, placeOfLaunch(m_project, {launch}) + ": repeat", m_scope));
        const auto began = std::chrono::steady_clock::now();
        for (std::uint64_t done = 0; done < repeat; ++done) {
            const RunPoint point{launch, m_result.launches[launch].passes};
            const auto report = [&](const Progress &pass) {
                const double fraction =
                    (static_cast<double>(done) + std::max(pass.fraction, 0.0)) / static_cast<double>(repeat);
                const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
                m_job.report({"Running " + m_result.launches[launch].kernel, fraction > 0 ? fraction : -1,
                              fraction > 0 ? spent.count() * (1 - fraction) / fraction : -1});
            };
            if (point == m_control.stopBefore || !KP_TRY(runPass(point, {m_job.stop, report})))
                return false;
            for (std::size_t name = 0; name + 1 < spec.swap.size(); name += 2)
                m_execution.buffers().swap(KP_TRY(m_scope.findBuffer(spec.swap[name])),
                                           KP_TRY(m_scope.findBuffer(spec.swap[name + 1])));
            if (point == m_control.stopAfter)
                return false;
        }
        return true;
    }

    Result<bool> runPass(RunPoint point, const Job &job)
    {
        KP_TRY(job.checkStop());
        job.report({});
        PlannedLaunch planned = KP_TRY(m_execution.plan(point));
        planned.launch.deadline = m_control.deadline;
        if (isOutOfTime(point.launch, {point.pass, planned.kernel->name}))
            return false;
        auto launched = m_control.launcher
            ? m_control.launcher(planned, point, job)
            : m_execution.m_target.device().launch(m_execution.module(), planned.launch, job);
        if (!launched && launched.error().kind != ErrorKind::Cancelled)
            launched = within(placeOfLaunch(m_project, point), std::move(launched));
        LaunchOutcome outcome = KP_TRY(std::move(launched));
        // A launcher may have reasons of its own to stop.
        if (auto warning = m_control.launcher ? std::nullopt : warningOfEarlyEnd(outcome))
            m_result.diagnostics.push_back(*std::move(warning));
        record(point, planned, outcome);
        return outcome.finished;
    }

    bool isOutOfTime(std::uint32_t launch, const cause::TimeoutBetweenLaunches &nextStep)
    {
        if (!isPast(m_control.deadline))
            return false;
        const KernelInfo *kernel =
            launchedKernel(m_project.launches[launch], m_scope.constants, *m_execution.m_prepared.program);
        m_result.findings.push_back(
            withText({.location = kernel ? kernel->location : SourceLocation(), .launch = launch, .cause = nextStep}));
        return true;
    }

    void record(RunPoint point, const PlannedLaunch &planned, LaunchOutcome &outcome)
    {
        LaunchResult &launch = m_result.launches[point.launch];
        if (launch.passes++ == 0)
            launch.shape = planned.launch.shape;
        launch.milliseconds += outcome.milliseconds;
        const std::size_t room = maxOutputBytes - m_result.output.size();
        m_result.outputCut |= outcome.outputCut || outcome.output.size() > room;
        m_result.output.append(outcome.output, 0, room);
        if (m_control.onOutput && room > 0 && !outcome.output.empty())
            m_control.onOutput(std::string_view(outcome.output).substr(0, room));
        for (Finding &finding : outcome.findings) {
            finding.launch = point.launch;
            finding.pass = point.pass;
            if (finding.location.line == 0)
                finding.location = planned.kernel->location;
            addFinding(m_result.findings, std::move(finding));
        }
    }

    Execution &m_execution;
    const Project &m_project;
    const Scope &m_scope;
    RunResult &m_result;
    const LaunchControl &m_control;
    const Job &m_job;
};

void addFinding(std::vector<Finding> &findings, Finding finding)
{
    const auto identity = [](const Finding &of) {
        return std::tuple(of.kind, of.launch, of.location.file, of.location.line, of.otherLocation.line,
                          of.element ? of.element->array : "");
    };
    if (const auto same = std::ranges::find(findings, identity(finding), identity); same != findings.end())
        same->count += finding.count;
    else
        findings.push_back(std::move(finding));
}

Result<Execution> Execution::create(DeviceContext &target, const Prepared &prepared, Build build,
                                    const BufferOptions &options, const Job &job)
{
    const Project &project = prepared.project;
    const Program &program = *prepared.program;
    Execution execution(target, prepared);
    execution.m_module = KP_TRY(target.device().load(imageOf(program, build)));
    execution.m_limits = KP_TRY(limitsOf(prepared));
    if (!target.isGpu()) {
        auto &device = static_cast<CpuDevice &>(target.device());
        device.resetHeap();
        execution.m_replayer = std::make_unique<Replayer>(device, *execution.m_module, build, target.compiler());
    }

    const std::vector<DeviceAddress> nowhere(prepared.scope.buffers.size());
    for (std::uint32_t index = 0; index < project.launches.size(); ++index) {
        const Launch launch = KP_TRY(planLaunch(project.launches[index], prepared.scope, program, nowhere, 0)).launch;
        const KernelAttributes attributes = KP_TRY(execution.m_module->attributes(launch.symbol));
        KP_TRY(within(placeOfLaunch(project, {index}),
                      checkShape(launch.shape, target.device().info().limits, attributes)));
    }
    execution.m_buffers = KP_TRY(Buffers::create(target, prepared, *execution.m_module, options, job));
    return execution;
}

Result<PlannedLaunch> Execution::plan(RunPoint point) const
{
    PlannedLaunch planned =
        KP_TRY(planLaunch(m_prepared.project.launches[point.launch], m_buffers->scope(), *m_prepared.program,
                          m_buffers->addresses(), static_cast<std::int64_t>(point.pass)));
    planned.launch.limits = m_limits;
    return planned;
}

Result<LaunchCapture> Execution::capture(const PlannedLaunch &planned)
{
    KP_ASSERT(m_replayer);
    if (!m_source) {
        CompileRequest request = KP_TRY(compileRequestFor(m_prepared.project, m_prepared.program->architecture));
        request.source.openFiles = includedFiles(request.source, request.options);
        m_source = std::make_shared<const CompileRequest>(std::move(request));
    }
    std::vector<CapturedArray> memory = m_replayer->device().captureMemory(*m_module);
    for (const VariableInfo &variable : m_prepared.program->variables)
        if (const auto array = std::ranges::find(memory, variable.symbol, &CapturedArray::symbol);
            array != memory.end())
            array->label = {variable.name, variable.type};
    auto next = memory.begin();
    for (std::size_t index = 0; const PlannedBuffer &buffer : m_buffers->scope().buffers) {
        const auto array =
            std::ranges::find(next, memory.end(), m_buffers->addresses()[index++], &CapturedArray::address);
        if (array == memory.end())
            continue; // a second buffer that is bound to one variable
        if (array->kind == CapturedArray::Kind::Buffer && startsUnwritten(m_prepared.project, array->label.name))
            array->written = std::make_shared<const WrittenBits>();
        array->label = {buffer.name, buffer.type, buffer.shape};
        next = std::rotate(next, array, array + 1);
    }
    return LaunchCapture{m_source, m_prepared.program, planned.launch, std::move(memory)};
}

Result<bool> Execution::launchAll(RunResult &result, const LaunchControl &control, const Job &job)
{
    return Sequence(*this, result, control, job).run();
}

Result<> Execution::collect(RunResult &result, bool check, bool keepBuffers, const Job &job)
{
    const Scope &scope = m_prepared.scope;
    for (std::size_t buffer = 0; keepBuffers && buffer < scope.buffers.size(); ++buffer) {
        KP_TRY(job.checkStop());
        job.report({"Reading the results", static_cast<double>(buffer) / static_cast<double>(scope.buffers.size())});
        auto initial = KP_TRY(m_buffers->readInitial(buffer));
        auto contents = KP_TRY(m_buffers->read(buffer, job));
        result.buffers.push_back({scope.buffers[buffer].name, std::move(contents), std::move(initial)});
    }
    for (std::size_t index = 0; check && index < m_prepared.project.checks.size(); ++index) {
        const CheckSpec &spec = m_prepared.project.checks[index];
        const Job checking{job.stop,
                           [&](const Progress &part) { job.report({"Checking " + spec.buffer, part.fraction}); }};
        const std::size_t buffer = KP_TRY(scope.findBuffer(spec.buffer));
        const HostArray got = keepBuffers ? result.buffers[buffer].contents : KP_TRY(m_buffers->read(buffer, job));
        const auto [want, given] = KP_TRY(m_buffers->expectedBy(index, checking));
        const Tolerance tolerance = KP_TRY(toleranceOf(spec, m_prepared.scope));
        CheckResult verdict{spec.buffer, tolerance, KP_TRY(compare(got, want, tolerance, checking, given))};
        if (keepBuffers && !verdict.passed()) {
            verdict.expected = want;
            verdict.given = given;
        }
        if (auto unwritten = verdict.passed() ? unwrittenByContents(m_prepared, spec.buffer, got, want) : std::nullopt)
            result.findings.push_back(*std::move(unwritten));
        result.checks.push_back(std::move(verdict));
    }
    result.diagnostics.insert(result.diagnostics.end(), m_buffers->warnings().begin(), m_buffers->warnings().end());
    if (keepBuffers)
        m_target.memory().restock();
    return {};
}

} // namespace kernelpad
