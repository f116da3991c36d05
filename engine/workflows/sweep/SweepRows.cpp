#include "engine/workflows/sweep/SweepRows.h"

#include "engine/base/Csv.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <set>

namespace kernelpad {
namespace {

std::string problemOf(const RunResult &result)
{
    if (result.error)
        return result.error->message;
    if (!result.program || !result.program->compiled) {
        for (const Diagnostic &diagnostic :
             result.program ? std::span(result.program->diagnostics) : std::span<const Diagnostic>())
            if (diagnostic.severity == Severity::Error)
                return "It does not compile: " + diagnostic.message;
        return "It does not compile.";
    }
    if (!result.findings.empty())
        return fmt::format("{}: {}", nameOf(result.findings.front().kind), result.findings.front().message);
    for (const CheckResult &check : result.checks)
        if (!check.passed())
            return fmt::format("The check of {} failed at {}.", check.buffer,
                               counted(check.comparison.mismatches, "element"));
    return {};
}

} // namespace

SweepRow sweepRowOf(const RunResult &result)
{
    SweepRow row{.device = result.device, .problem = problemOf(result)};
    row.passed = row.problem.empty();
    row.findings = result.findings;
    row.analysis = result.analysis;
    if (result.error || !result.findings.empty() || !result.program || !result.program->compiled)
        return row;
    row.milliseconds = 0;
    double longest = 0;
    for (const LaunchResult &launch : result.launches) {
        *row.milliseconds += launch.milliseconds;
        if (launch.timing && launch.milliseconds >= longest) {
            longest = launch.milliseconds;
            row.spread = launch.timing->spread();
        }
        if (const auto kernel = result.program->findKernel(launch.kernel))
            row.registers = std::max(row.registers, (*kernel)->resources.registers);
    }
    return row;
}

std::string hardwareOf(const DeviceInfo &device)
{
    if (device.kind == DeviceKind::Cpu)
        return device.name;
    return fmt::format("{} ({}, {}, {:.0f} GiB)", device.name, device.architecture,
                       counted(device.multiprocessors, "SM"), static_cast<double>(device.memoryBytes) / (1 << 30));
}

std::vector<std::vector<std::size_t>> Sweep::rankings() const
{
    const bool hasGpuTimes =
        std::ranges::any_of(rows, [](const SweepRow &row) { return row.passed && !row.isSimulationTime(); });
    std::map<std::string, std::vector<std::size_t>> groups;
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rows[row].passed && !(hasGpuTimes && rows[row].isSimulationTime()))
            groups[hardwareOf(rows[row].device)].push_back(row);
    for (auto &[hardware, group] : groups)
        std::ranges::stable_sort(group, {}, [this](std::size_t row) { return rows[row].time(); });
    return std::ranges::to<std::vector>(groups | std::views::values);
}

std::optional<std::size_t> Sweep::best() const
{
    const auto all = rankings();
    return all.size() == 1 ? std::optional(all[0][0]) : std::nullopt;
}

std::vector<std::string> Sweep::hardware() const
{
    std::set<std::string> all;
    for (const SweepRow &row : rows)
        if (!row.device.name.empty())
            all.insert(hardwareOf(row.device));
    return {all.begin(), all.end()};
}

bool Sweep::hasEstimates() const
{
    return std::ranges::any_of(rows, [](const SweepRow &row) { return row.estimate.has_value(); });
}

bool Sweep::isSimulated() const
{
    return std::ranges::all_of(rows, [](const SweepRow &row) { return row.device.kind == DeviceKind::Cpu; });
}

std::string Sweep::csv() const
{
    const bool withEstimates = hasEstimates();
    const bool withDevices = hardware().size() > 1;
    std::string text;
    for (const Constant &constant : rows.empty() ? std::span<const Constant>() : rows.front().constants)
        text += csvText(constant.name) + ',';
    text += fmt::format("passed,{},spread,registers,problem{}{}\n", isSimulated() ? "simulation_ms" : "time_ms",
                        withEstimates ? ",estimate_ms" : "", withDevices ? ",device" : "");
    const auto cell = [](std::optional<double> number) { return number ? fmt::format("{:.6g}", *number) : ""; };
    for (const SweepRow &row : rows) {
        for (const Constant &constant : row.constants) {
            const std::string value = formatConstant(constant);
            text += (std::holds_alternative<std::string>(constant.value) ? csvText(value) : value) + ',';
        }
        text += fmt::format("{},{},{},{},{}{}{}\n", row.passed, cell(row.milliseconds), cell(row.spread), row.registers,
                            csvText(row.problem), withEstimates ? ',' + cell(row.estimate) : "",
                            withDevices ? ',' + csvText(hardwareOf(row.device)) : "");
    }
    return text;
}

} // namespace kernelpad
