#include "app/cli/Commands.h"
#include "app/cli/Interruption.h"
#include "app/cli/RunReport.h"
#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/estimate/Wording.h"
#include "engine/project/ProjectFile.h"
#include "engine/runner/SearchSeconds.h"
#include "engine/runner/Verdict.h"
#include "engine/workflows/sweep/Sweep.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <ranges>
#include <set>

namespace kernelpad::cli {
namespace {

Json orNull(const auto &optional)
{
    return optional ? Json(*optional) : Json();
}

Json rowAsJson(const SweepRow &row, const Answer &answer)
{
    Json constants = Json::object();
    for (const Constant &constant : row.constants)
        std::visit([&](const auto &value) { constants[constant.name] = value; }, constant.value);
    Json findings = Json::array();
    for (const Finding &finding : row.findings)
        findings.push_back(findingAsJson(finding, answer));
    return {{"constants", constants},
            {"passed", row.passed},
            {"time_ms", orNull(row.milliseconds)},
            {"estimate_ms", orNull(row.estimate)},
            {"error", row.passed ? Json() : Json(row.problem)},
            {"spread", orNull(row.spread)},
            {"registers", row.registers},
            {"device", row.device.name},
            {"reused", row.isReused},
            {"analysis", nameOf(row.analysis)},
            {"findings", std::move(findings)}};
}

// `winners` are the first of each ranking.
std::string tableOf(const Sweep &sweep, std::span<const std::size_t> winners)
{
    const bool hasEstimates = sweep.hasEstimates();
    const bool hasDevices = sweep.hardware().size() > 1;
    std::vector<std::vector<std::string>> table(1);
    std::ranges::transform(sweep.rows.front().constants, std::back_inserter(table[0]), &Constant::name);
    const std::array isShown{
        !sweep.isSimulated() || !hasEstimates, !sweep.isSimulated(), hasEstimates, true, hasDevices, true};
    const auto addCells = [&](std::vector<std::string> &cells, const std::array<std::string, 6> &all) {
        for (std::size_t column = 0; column < all.size(); ++column)
            if (isShown[column])
                cells.push_back(all[column]);
    };
    addCells(table[0],
             {sweep.isSimulated() ? "simulation" : "time", "spread", "estimate", "registers", "device", "result"});
    for (const auto &[index, row] : std::views::enumerate(sweep.rows)) {
        auto &cells = table.emplace_back();
        std::ranges::transform(row.constants, std::back_inserter(cells), formatConstant);
        const bool isBest = std::ranges::contains(winners, static_cast<std::size_t>(index)) && !row.isSimulationTime();
        addCells(cells,
                 {row.milliseconds.transform(formatDuration).value_or(""),
                  row.spread ? fmt::format("{:.1f}%", 100 * *row.spread) : "",
                  row.estimate.transform(estimate::formatEstimate).value_or(""),
                  row.milliseconds ? std::to_string(row.registers) : "", hardwareOf(row.device),
                  isBest           ? hasDevices ? "passed, fastest there" : "passed, fastest"
                      : row.passed ? "passed"
                                   : row.problem});
    }
    return formatTable(table);
}

void reportSweep(const Sweep &sweep, const SweepSpace &space, const estimate::GpuName &gpu, Answer &answer)
{
    std::vector<std::size_t> winners;
    for (const std::vector<std::size_t> &ranking : sweep.rankings())
        winners.push_back(ranking.front());
    std::set<std::string> names;
    for (const SweepRow &row : sweep.rows) {
        answer.json["runs"].push_back(rowAsJson(row, answer));
        names.insert(row.device.name);
    }
    names.erase("");
    const std::string devices = fmt::to_string(fmt::join(names, ", "));
    const Coverage least = !std::ranges::contains(sweep.rows, Coverage::Partial, &SweepRow::analysis)
        ? std::ranges::max(sweep.rows | std::views::transform(&SweepRow::analysis))
        : Coverage::Partial;
    answer.json.update({{"device", devices},
                        {"simulated", sweep.isSimulated()},
                        {"best", orNull(sweep.best())},
                        {"best_of_each_device", winners},
                        {"estimated_for", sweep.hasEstimates() ? Json(gpu.id) : Json()},
                        {"complete", sweep.isComplete},
                        {"analysis", nameOf(least)}});

    answer.text += tableOf(sweep, winners);
    if (!sweep.isComplete)
        answer.line("Tried {} of {}.", grouped(sweep.rows.size()), counted(space.size(), "combination"));
    if (const auto reused = std::ranges::count(sweep.rows, true, &SweepRow::isReused))
        answer.line("{} of {} came from an earlier sweep. --fresh measures all again.", grouped(reused),
                    counted(sweep.rows.size(), "result"));
    if (least == Coverage::Partial)
        answer.line("The search for bugs was partial in some variants. --analyze has no budget.");
    for (const std::size_t row : winners)
        if (sweep.rows[row].analysis == Coverage::Partial)
            answer.line("{} is too large to search within --timeout, so a bug in the other blocks is not ruled out.",
                        describeVariant(sweep.rows[row].constants));
    if (winners.size() > 1)
        answer.line("The workers have unlike devices, whose times are not ranked together.");
    if (!devices.empty())
        answer.line("On {}.{}", devices,
                    sweep.hasEstimates()      ? ' ' + estimate::describeBasis(gpu)
                        : sweep.isSimulated() ? " The time that a simulation takes says nothing about a GPU's."
                                              : "");
}

// The file is read again, so that --set, --flag and an edit during the sweep are not saved over it.
Result<> adoptBest(const Sweep &sweep, const std::string &file, Answer &answer)
{
    const std::optional<std::size_t> best = sweep.best();
    if (!best || sweep.rows[*best].isSimulationTime())
        return fail("No variant was adopted: {}.",
                    best ? "a simulation's times do not tell which is fastest on a GPU"
                         : "unlike devices each have their own fastest");
    Project project = KP_TRY(loadProject(file)).project;
    setConstants(project, sweep.rows[*best].constants);
    KP_TRY(saveProject(project, file));
    answer.line("{} now has {}.", file, describeVariant(sweep.rows[*best].constants));
    return {};
}

} // namespace

// Some variants are expected to fail, so by default the exit status is 1 only when none passes.
Result<Status> sweepCommand(const Arguments &arguments, Answer &answer)
{
    answer.json["runs"] = Json::array();
    const Project project = KP_TRY(openProject(arguments, answer));
    std::vector<SweepAxis> axes;
    for (const std::string &axis : arguments.axes) {
        const auto [name, values] = KP_TRY(splitAssignment(axis, "--over NAME=V1,V2,..."));
        axes.push_back(KP_TRY(parseSweepAxis(project, name, values)));
    }
    const SweepSpace space = KP_TRY(SweepSpace::create(project, std::move(axes), arguments.constraints));
    SweepOptions options{KP_TRY(runOptionsFrom(arguments, project)), arguments.budgetSeconds, !arguments.fresh,
                         KP_TRY(chosenGpu(arguments))};
    options.run.timing = TimingOptions{.coldCache = !arguments.warmCache};
    if (arguments.analyse)
        options.run.searchSeconds = unlimitedSearchSeconds;

    catchInterrupts();
    // One local worker uses every core, and has the GPU to itself.
    WorkerPool pool(arguments.remotes);
    const Sweep sweep = KP_TRY(runSweep(pool, project, space, options, ProgressLine().job()));
    answer.add(pool.warnings());
    reportSweep(sweep, space, options.gpu, answer);
    if (sweep.error)
        return std::unexpected(*sweep.error);
    if (!arguments.output.empty())
        KP_TRY(writeFileAtomically(arguments.output, sweep.csv()));
    const std::size_t failed = std::ranges::count(sweep.rows, false, &SweepRow::passed);
    if (arguments.requiresAll && failed > 0)
        answer.line("FAILED: {} of {} did not pass.", grouped(failed), counted(sweep.rows.size(), "variant"));
    if (arguments.requiresAll ? failed > 0 : failed == sweep.rows.size())
        return Status::Failed;
    if (arguments.adopts)
        KP_TRY(adoptBest(sweep, arguments.file, answer));
    return Status::Passed;
}

} // namespace kernelpad::cli
