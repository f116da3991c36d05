#include "app/cli/RunReport.h"

#include "app/cli/Answer.h"
#include "engine/analysis/counters/Counters.h"
#include "engine/analysis/counters/Metrics.h"
#include "engine/base/Text.h"
#include "engine/data/Number.h"
#include "engine/runner/Verdict.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <ranges>
#include <utility>

namespace kernelpad::cli {
namespace {

Json countersAsJson(const Counters &counters)
{
    Json json;
    for (const auto &[name, count] : namedCounters(counters))
        json[name] = count;
    return json;
}

Json linesAsJson(std::span<const LineCounters> lines, const Answer &answer)
{
    Json json = Json::array();
    for (const auto &[location, line] : lines)
        json.push_back(
            {{"file", answer.jsonPath(location.file)}, {"line", location.line}, {"counters", countersAsJson(line)}});
    return json;
}

// Adds "counters" and "lines" to a launch's JSON, and to the text its totals and the lines that waste traffic.
void reportCounters(const LaunchCounters &counters, Json &launch, Answer &answer)
{
    std::vector<std::vector<std::string>> rows;
    for (const Metric &metric : metrics()) {
        if (const std::string figure = metric.figure(counters.total); !figure.empty())
            rows.push_back({"    " + lowercase(metric.name), figure});
    }
    answer.text += formatTable(rows);

    launch.update({{"counters", countersAsJson(counters.total)},
                   {"lines", linesAsJson(counters.lines, answer)},
                   {"lines_with_calls", linesAsJson(counters.linesWithCalls, answer)}});
    for (const auto &[location, line] : counters.lines) {
        if (!wasteMetric().isWasteful(line))
            continue;
        const std::string sentences = wasteMetric().sentence(line);
        for (const std::string_view sentence : split(sentences, '\n'))
            answer.line("    {}{}", Answer::placeOf(location), sentence);
    }
}

Json toJson(Dim3 size)
{
    return {size.x, size.y, size.z};
}

std::string formatSize(Dim3 size)
{
    Shape shape{size.x, size.y, size.z};
    while (shape.size() > 1 && shape.back() == 1)
        shape.pop_back();
    return formatShape(shape);
}

void reportLaunch(const LaunchResult &launch, const DeviceInfo &device, Answer &answer)
{
    answer.json["launches"].push_back({{"kernel", launch.kernel},
                                       {"time_ms", launch.milliseconds},
                                       {"simulated", device.kind == DeviceKind::Cpu},
                                       {"grid", toJson(launch.shape.grid)},
                                       {"block", toJson(launch.shape.block)},
                                       {"shared_bytes", launch.shape.sharedBytes},
                                       {"passes", launch.passes},
                                       {"guessed", launch.guessed},
                                       {"counters", Json::object()}});
    if (launch.passes == 0)
        return;
    answer.line("{}: grid {}, block {}{}{}, {:.3f} ms {} {}", launch.kernel, formatSize(launch.shape.grid),
                formatSize(launch.shape.block),
                launch.passes > 1 ? fmt::format(", {} passes", grouped(launch.passes)) : "",
                launch.guessed ? " (guessed)" : "", launch.milliseconds,
                device.kind == DeviceKind::Cpu ? "of simulation on" : "on", device.name);
    if (launch.counters)
        reportCounters(*launch.counters, answer.json["launches"].back(), answer);
}

void reportTiming(const LaunchResult &launch, const std::optional<Ceilings> &ceilings, Answer &answer)
{
    const Timing &timing = *launch.timing;
    Json &entry = answer.json["launches"].back()["timing"];
    entry = {{"median_ms", timing.median()},
             {"spread", timing.spread()},
             {"cold_cache", timing.coldCache},
             {"settled", timing.settled},
             {"samples_ms", timing.milliseconds}};
    answer.line("    median {}, spread {:.1f}% over {}{}, {} L2", formatDuration(timing.median()),
                100 * timing.spread(), counted(timing.milliseconds.size(), "sample"),
                timing.settled ? "" : " (not settled)", timing.coldCache ? "cold" : "warm");
    for (const Rate &rate : ratesOf(timing, ceilings.value_or(Ceilings{}))) {
        entry[rate.unit == "B" ? "bytes_per_second" : "flops_per_second"] = rate.perSecond;
        answer.line("    {}", rate.text());
    }
}

Json toJson(const CallStack &stack, const Answer &answer)
{
    Json frames = Json::array();
    for (const auto &[function, location, isLibrary] : stack)
        frames.push_back({{"function", function},
                          {"file", answer.jsonPath(location.file)},
                          {"line", location.line},
                          {"library", isLibrary}});
    return frames;
}

void reportStack(CallStack stack, std::string_view opening, Answer &answer)
{
    if (stack.size() < 2)
        return;
    stack.erase(std::ranges::unique(stack).begin(), stack.end()); // of a recursion
    for (const auto &[function, location, isLibrary] : stack)
        answer.line("{}{} {}", Answer::headingOf(location, Severity::Note), std::exchange(opening, "called from"),
                    function);
}

void reportFinding(const Finding &finding, Answer &answer)
{
    answer.json["findings"].push_back(findingAsJson(finding, answer));
    answer.line("{}{}: {}", Answer::headingOf(finding.location, Severity::Error), nameOf(finding.kind),
                finding.message);
    reportStack(finding.stack, "in", answer);
    reportStack(finding.otherStack, "the other access is in", answer);
    if (finding.kind == FindingKind::Race && finding.otherStack.size() < 2 && finding.otherLocation.line > 0
        && finding.otherLocation != finding.location)
        answer.line("{}the other access is here", Answer::headingOf(finding.otherLocation, Severity::Note));
    if (!finding.advice.empty())
        answer.line("    {}", finding.advice);
}

void reportCheck(const CheckResult &check, Answer &answer)
{
    const Comparison &comparison = check.comparison;
    Json entry{{"buffer", check.buffer},
               {"passed", check.passed()},
               {"mismatches", comparison.mismatches},
               {"compared", comparison.compared},
               {"worst_absolute", comparison.worstAbsolute},
               {"worst_relative", comparison.worstRelative},
               {"worst_ulps", comparison.worstUlps},
               {"first_mismatches", Json::array()}};
    if (check.passed())
        answer.line("check {}: passed ({})", check.buffer, counted(comparison.compared, "element"));
    else
        answer.line("check {}: FAILED at {} of {}; worst error {:.3g} absolute, {:.3g} relative, {} ULP", check.buffer,
                    grouped(comparison.mismatches), counted(comparison.compared, "element"), comparison.worstAbsolute,
                    comparison.worstRelative, grouped(comparison.worstUlps));
    for (const Mismatch &mismatch : comparison.first | std::views::take(5)) {
        entry["first_mismatches"].push_back(
            {{"index", mismatch.index}, {"field", mismatch.field}, {"got", mismatch.got}, {"want", mismatch.want}});
        answer.line("    {}[{}]{}{} is {}, not {}", check.buffer, mismatch.index, mismatch.field.empty() ? "" : ".",
                    mismatch.field, mismatch.got, mismatch.want);
    }
    answer.json["checks"].push_back(std::move(entry));
}

std::string formatElement(const BufferResult &buffer, std::span<const Leaf> leaves, std::uint64_t index)
{
    constexpr std::size_t shownLeaves = 6;
    const std::span element(buffer.contents.element(index), buffer.contents.type.size);
    if (!buffer.initial && std::ranges::count(element, unwrittenByte) == std::ssize(element))
        return "?";
    std::vector<std::string> values;
    for (const Leaf &leaf : leaves | std::views::take(shownLeaves))
        values.push_back(formatLeaf(leaf, element.data()));
    if (leaves.size() > shownLeaves)
        values.emplace_back("...");
    return values.size() == 1 ? values[0] : fmt::format("{{{}}}", fmt::join(values, ", "));
}

} // namespace

Json findingAsJson(const Finding &finding, const Answer &answer)
{
    Json entry{{"kind", nameOf(finding.kind)},  {"file", answer.jsonPath(finding.location.file)},
               {"line", finding.location.line}, {"message", finding.message},
               {"advice", finding.advice},      {"count", finding.count},
               {"launch", finding.launch},      {"stack", toJson(finding.stack, answer)}};
    if (!finding.otherStack.empty())
        entry["other_stack"] = toJson(finding.otherStack, answer);
    if (finding.otherLocation.line > 0)
        entry.update(
            {{"other_file", answer.jsonPath(finding.otherLocation.file)}, {"other_line", finding.otherLocation.line}});
    if (finding.thread)
        entry.update({{"block", toJson(finding.thread->block)}, {"thread", toJson(finding.thread->thread)}});
    if (finding.otherThread)
        entry.update({{"other_block", toJson(finding.otherThread->block)},
                      {"other_thread", toJson(finding.otherThread->thread)}});
    if (finding.element)
        entry.update({{"buffer", finding.element->array}, {"index", finding.element->index}});
    return entry;
}

void beginRunReport(Answer &answer)
{
    answer.json.update({{"device", nullptr},
                        {"output", ""},
                        {"output_cut", false},
                        {"launches", Json::array()},
                        {"analysis", nameOf(Coverage::Off)},
                        {"findings", Json::array()},
                        {"checks", Json::array()}});
}

Status report(const RunResult &result, Answer &answer, bool hasFailed)
{
    if (!result.device.name.empty())
        answer.json["device"] = result.device.name;
    if (result.program)
        answer.add(result.program->diagnostics);
    answer.add(result.diagnostics);

    std::string output = result.output;
    if (result.outputCut)
        output += fmt::format("\n[The output was cut here: it is capped at {}.]\n", byteCount(maxOutputBytes));
    answer.json.update({{"output", output}, {"output_cut", result.outputCut}});
    answer.text += output.empty() || output.ends_with('\n') ? output : output + '\n';

    for (const LaunchResult &launch : result.launches) {
        reportLaunch(launch, result.device, answer);
        if (launch.timing)
            reportTiming(launch, result.ceilings, answer);
    }
    if (std::ranges::any_of(result.launches, &LaunchResult::guessed))
        answer.line(
            "The launch was guessed and its data is invented, so the values are not what your program computes.");
    if (result.ceilings)
        answer.json["ceilings"] = {{"bytes_per_second", result.ceilings->bytesPerSecond},
                                   {"flops_per_second", result.ceilings->flopsPerSecond}};
    for (const Finding &finding : result.findings)
        reportFinding(finding, answer);
    for (const CheckResult &check : result.checks)
        reportCheck(check, answer);

    answer.json["analysis"] = nameOf(result.analysis);
    if (foundNoProblems(result) && !hasFailed)
        answer.line("No problems found.");
    else if (result.analysis == Coverage::Partial && !result.error)
        answer.line("The search for bugs was partial. If it ran out of time, use smaller sizes, or --analyze, which "
                    "has no budget.");

    if (result.error)
        return answer.refuse(*result.error);
    if (!result.program || !result.program->compiled)
        return Status::DoesNotCompile;
    return hasPassed(result) ? Status::Passed : Status::Failed;
}

void reportLines(const RunResult &result, bool withCalls, Answer &answer)
{
    for (const LaunchResult &launch : result.launches) {
        if (!launch.counters)
            continue;
        const LaunchCounters &counters = *launch.counters;
        const auto applies = [&](const Metric &metric) { return !metric.figure(counters.total).empty(); };
        std::vector<std::vector<std::string>> rows{{""}};
        for (const Metric &metric : metrics() | std::views::filter(applies))
            rows.back().push_back(lowercase(metric.name));
        for (const auto &[location, line] : withCalls ? counters.linesWithCalls : counters.lines) {
            rows.push_back({std::string(trimmed(Answer::placeOf(location)))});
            for (const Metric &metric : metrics() | std::views::filter(applies))
                rows.back().push_back(metric.figure(line));
        }
        answer.line("\nThe lines of {}, {} the functions that they call:", launch.kernel,
                    withCalls ? "with" : "without");
        answer.text += formatTable(rows);
    }
}

void reportBuffers(const RunResult &result, Answer &answer)
{
    constexpr std::size_t shownCharacters = 64;
    std::vector<std::vector<std::string>> rows;
    for (const BufferResult &buffer : result.buffers) {
        const HostArray &array = buffer.contents;
        const std::vector<Leaf> leaves = leavesOf(array.type);
        std::string values;
        std::uint64_t index = 0;
        for (; index < array.count() && values.size() < shownCharacters
             && array.data.fetch(index * array.type.size, array.type.size);
             ++index)
            values += formatElement(buffer, leaves, index) + ' ';
        rows.push_back({buffer.name, fmt::format("{}[{}]", array.type.name, formatShape(array.shape)),
                        values + (index < array.count() ? "..." : "")});
    }
    answer.text += formatTable(rows);
}

} // namespace kernelpad::cli
