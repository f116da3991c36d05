#include "engine/program/SecondRun.h"

#include <algorithm>

namespace kernelpad::program {
namespace {

// The GPU would have shown these too, so they come from a difference between the devices.
bool showsOtherCourse(const Finding &finding)
{
    const auto *unreachable = std::get_if<cause::UnreachableMemory>(&finding.cause);
    return (unreachable && unreachable->owner != unreachable->Freed) // some GPUs reach all of the host's memory
        || std::ranges::contains(std::array{FindingKind::ApiError, FindingKind::Crash, FindingKind::Deadlock,
                                            FindingKind::ResourceLimit, FindingKind::StackOverflow, FindingKind::Assert,
                                            FindingKind::Fault},
                                 finding.kind);
}

// Another GPU may take another branch of the host's code, or choose other sizes.
bool hasSameLaunches(const ProgramResult &onGpu, const ProgramResult &onCpu)
{
    return std::ranges::all_of(onGpu.run.launches, [&](const LaunchResult &launch) {
        return std::ranges::any_of(onCpu.run.launches, [&](const LaunchResult &other) {
            return other.kernel == launch.kernel && other.shape == launch.shape;
        });
    });
}

} // namespace

void addSecondRun(ProgramResult &onGpu, ProgramResult onCpu)
{
    std::vector<Finding> &findings = onCpu.run.findings;
    const bool wasCut =
        std::erase_if(findings, [](const Finding &each) { return each.kind == FindingKind::Timeout; }) > 0;
    const bool isSameCourse = std::ranges::none_of(findings, showsOtherCourse)
        && (wasCut || onCpu.run.error || onCpu.timeline.launches >= onGpu.timeline.launches);
    for (Finding &finding : findings) {
        if (!isSameCourse && !std::holds_alternative<cause::MissingWait>(finding.cause))
            continue;
        finding.advice += " Found in a second run, on the CPU device.";
        onGpu.run.findings.push_back(std::move(finding));
    }
    if ((onCpu.run.error && onCpu.run.error->kind == ErrorKind::Unsupported)
        || (onCpu.run.program && !onCpu.run.program->compiled))
        onGpu.run.diagnostics.push_back(
            {.severity = Severity::Note,
             .message =
                 "The CPU device cannot run this program, so only the launches that the GPU captured were searched.",
             .explanation = "Missing waits, and the host's use of memory that nothing wrote, are not found."});
    const bool isComplete = isSameCourse && !wasCut && onCpu.run.analysis == Coverage::Complete
        && (onGpu.run.analysis == Coverage::Complete || hasSameLaunches(onGpu, onCpu));
    onGpu.run.analysis = isComplete ? Coverage::Complete : Coverage::Partial;
}

} // namespace kernelpad::program
