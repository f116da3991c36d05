#include "engine/runner/Analysis.h"

#include "engine/analysis/Analyses.h"
#include "engine/base/Text.h"
#include "engine/runner/BugSearch.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad {
namespace {

// With these, a correct kernel's results depend on the order of its threads or on the time.
bool dependsOnSchedule(std::string_view ptx)
{
    const auto isUsed = [&](std::string_view text) { return ptx.contains(text); };
    return std::ranges::any_of(std::array{"atom.", "red.global", "red.shared", "red.add", "activemask", "%clock",
                                          "%globaltimer", "%smid", "%warpid", "malloc"},
                               isUsed);
}

// The optimiser computes an approximate function of a constant exactly, which no option prevents.
bool hasFoldedApproximations(const Program &program)
{
    return std::ranges::any_of(std::array{"ex2.approx", "lg2.approx", "sin.approx", "cos.approx", "tanh.approx",
                                          "rcp.approx", "div.approx", "rsqrt.approx"},
                               [&](std::string_view opcode) {
                                   return program.debug.ptx.contains(opcode) && !program.optimised.ptx.contains(opcode);
                               });
}

Result<std::vector<HostArray>> readAll(Execution &execution, const Job &job)
{
    std::vector<HostArray> contents;
    for (std::size_t buffer = 0; buffer < execution.buffers().addresses().size(); ++buffer)
        contents.push_back(KP_TRY(execution.buffers().read(buffer, job)));
    return contents;
}

// Of the first buffer that differs, if any does.
Result<std::optional<Diagnostic>> disagreementOf(const Scope &scope, std::span<const HostArray> optimised,
                                                 std::span<const HostArray> debug, const Job &job)
{
    for (std::size_t buffer = 0; buffer < std::min(optimised.size(), debug.size()); ++buffer) {
        const std::vector<Leaf> leaves = leavesOf(debug[buffer].type);
        if (std::ranges::any_of(leaves, &Leaf::isPointer))
            continue;
        const bool rounds = std::ranges::any_of(leaves, isFloating, &Leaf::scalar);
        const Tolerance tolerance = rounds ? Tolerance{.relative = 1e-2, .absolute = 1e-4} : Tolerance{};
        const Comparison comparison = KP_TRY(compare(optimised[buffer], debug[buffer], tolerance, {job.stop}));
        if (comparison.first.empty())
            continue;
        const Mismatch &first = comparison.first.front();
        const std::string &name = scope.buffers[buffer].name;
        return Diagnostic{
            .severity = Severity::Note,
            .message = fmt::format("The optimised build and the -G build disagree on {} of {}: {}{}{}{} is {} in one "
                                   "and {} in the other.",
                                   counted(comparison.mismatches, "element"), name, name,
                                   formatIndex(debug[buffer].shape, first.index), first.field.empty() ? "" : ".",
                                   first.field, first.got, first.want),
            .explanation = "The results shown are the optimised build's, and the findings the -G build's. Rounding "
                           "does not explain the difference: look for a race or undefined behaviour, such as a signed "
                           "overflow.",
        };
    }
    return std::nullopt;
}

// Nothing when the run does not reach its end.
Result<std::vector<HostArray>> contentsOf(const Prepared &prepared, Build build, DeviceContext &cpu,
                                          const RunOptions &options, const Job &job)
{
    Execution execution = KP_TRY(Execution::create(
        cpu, prepared, build, {.keepInitial = false, .timeLimitSeconds = options.timeLimitSeconds}, job));
    RunResult run;
    if (!KP_TRY(execution.launchAll(run, {.deadline = deadlineAfter(options.timeLimitSeconds)}, job)))
        return {};
    return readAll(execution, job);
}

// The builds fuse different multiplies and adds, and a kernel can blow that up to any size. So they are compared again
// with nothing fused or approximated.
Result<bool> disagreeWhenRoundedAlike(Prepared prepared, DeviceContext &cpu, const RunOptions &options, const Job &job)
{
    CompileRequest request = KP_TRY(compileRequestFor(prepared.project, prepared.program->architecture));
    std::erase_if(request.options.extra, [](const std::string &flag) {
        return flag.contains("fast") || flag.contains("fmad") || flag.contains("prec-");
    });
    request.options.fusedMultiplyAdd = request.options.fastMath = false;
    request.options.preciseDivide = request.options.preciseSqrt = true;
    prepared.program = KP_TRY(cpu.compiler().compile(request, job));
    if (hasFoldedApproximations(*prepared.program))
        return false;
    const auto optimised = KP_TRY(contentsOf(prepared, Build::Optimised, cpu, options, job));
    const auto debug = KP_TRY(contentsOf(prepared, Build::Debug, cpu, options, job));
    return KP_TRY(disagreementOf(prepared.scope, optimised, debug, job)).has_value();
}

// Gives the buffers as the launches left them, or nothing if they did not all end.
Result<std::vector<HostArray>> countInto(RunResult &result, DeviceContext &cpu, const Prepared &prepared,
                                         const RunOptions &options, const OutputSink &onOutput, const Job &job)
{
    const BufferOptions buffers{.keepInitial = options.keepBuffers, .timeLimitSeconds = options.timeLimitSeconds};
    Execution execution = KP_TRY(Execution::create(cpu, prepared, Build::Optimised, buffers, job));
    const auto launcher = [&](const PlannedLaunch &planned, RunPoint point, const Job &pass) -> Result<LaunchOutcome> {
        std::optional<LaunchCounters> &counters = result.launches[point.launch].counters;
        return (options.countWork ? countLaunchAndWork : countLaunch)(
            KP_TRY(execution.capture(planned)), execution.replayer(), counters ? *counters : counters.emplace(), pass);
    };
    const LaunchControl control{.stopAfter = options.stopAfter,
                                .deadline = deadlineAfter(options.timeLimitSeconds),
                                .launcher = launcher,
                                .onOutput = onOutput};
    const bool finished = KP_TRY(execution.launchAll(result, control, job));
    KP_TRY(execution.collect(result, finished && !options.stopAfter, options.keepBuffers, {job.stop}));
    if (!finished || !options.keepBuffers)
        return finished ? readAll(execution, {job.stop}) : std::vector<HostArray>();
    return result.buffers | std::views::transform(&BufferResult::contents) | std::ranges::to<std::vector>();
}

} // namespace

Result<> analyseInto(RunResult &result, DeviceContext &cpu, const Prepared &prepared, const RunOptions &options,
                     const OutputSink &onOutput, const Job &job)
{
    const auto stage = [&](const char *activity, double from, double to) {
        return Job{job.stop, [&job, activity, from, to](const Progress &part) {
                       job.report({activity, from + (to - from) * std::max(part.fraction, 0.0)});
                   }};
    };
    const auto optimised = KP_TRY(countInto(result, cpu, prepared, options, onOutput, stage("Counting", 0, 0.3)));
    if (!options.analyse)
        return {};
    std::optional<Diagnostic> disagreement;
    const auto compareBuilds = [&](Execution &debug) -> Result<> {
        if (!dependsOnSchedule(prepared.program->optimised.ptx))
            disagreement = KP_TRY(disagreementOf(prepared.scope, optimised, KP_TRY(readAll(debug, job)), job));
        return {};
    };
    KP_TRY(searchInto(result, {cpu, cpu, prepared, options, compareBuilds}, stage("Looking for bugs", 0.3, 1)));
    if (disagreement && disagreeWhenRoundedAlike(prepared, cpu, options, {job.stop}).value_or(false))
        result.diagnostics.push_back(*std::move(disagreement));
    return job.checkStop();
}

void mergeFindings(std::vector<Finding> &findings, const std::vector<Finding> &better)
{
    // Lines are not compared, since the optimiser moves and merges them.
    const auto sort = [](const Finding &of) { return std::pair(of.launch, of.kind); };
    std::erase_if(findings, [&](const Finding &each) { return std::ranges::contains(better, sort(each), sort); });
    findings.insert(findings.begin(), better.begin(), better.end());
    std::ranges::stable_sort(findings, {}, &Finding::launch);
}

} // namespace kernelpad
