#include "engine/device/EarlyEnd.h"

#include <algorithm>
#include <array>

namespace kernelpad {

std::optional<Diagnostic> warningOfEarlyEnd(const LaunchOutcome &outcome)
{
    const auto explainsEnd = [](const Finding &finding) {
        using enum FindingKind;
        return std::ranges::contains(std::array{Assert, StackOverflow, Deadlock, Timeout, Fault}, finding.kind)
            || std::holds_alternative<cause::BlocksNotResident>(finding.cause)
            || std::holds_alternative<cause::GpuError>(finding.cause);
    };
    if (outcome.finished || std::ranges::any_of(outcome.findings, explainsEnd)
        || !std::ranges::contains(outcome.findings, FindingKind::OutOfBounds, &Finding::kind))
        return std::nullopt;
    return Diagnostic{
        .severity = Severity::Warning,
        .message = "A launch was ended early, after accesses out of bounds. The rest of it was not run or checked."};
}

} // namespace kernelpad
