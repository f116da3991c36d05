#include "app/cli/ProgramCommands.h"
#include "app/cli/RunReport.h"
#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/tasks/trace/AccessList.h"
#include "engine/workflows/RemoteLaunches.h"

#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace kernelpad::cli {
namespace {

template <class Integer>
bool readsAs(std::string_view text, Integer &value)
{
    text = trimmed(text);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
}

Result<std::optional<Dim3>> parseIndex(std::string_view text, std::string_view option)
{
    if (text.empty())
        return std::nullopt;
    const std::vector<std::string_view> parts = split(text, ',');
    std::array<std::uint32_t, 3> axes{};
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
        if (axis == axes.size() || !readsAs(parts[axis], axes[axis]))
            return fail("{} takes X, X,Y or X,Y,Z, counted from 0, not \"{}\".", option, text);
    }
    return Dim3{axes[0], axes[1], axes[2]};
}

Result<std::optional<ElementId>> parseElement(std::string_view text)
{
    if (text.empty())
        return std::nullopt;
    const std::size_t colon = text.rfind(':');
    ElementId element{std::string(trimmed(text.substr(0, colon)))};
    if (colon == std::string_view::npos || !readsAs(text.substr(colon + 1), element.index))
        return fail("--element takes NAME:INDEX, with a flat index such as C:67, not \"{}\".", text);
    return element;
}

void reportAccesses(const AccessList &list, Answer &answer)
{
    const bool ranOnce = list.run.launches.size() == 1 && list.run.launches[0].passes <= 1;
    std::vector<std::vector<std::string>> rows;
    for (const ListedAccess &access : list.accesses) {
        const auto &[block, thread] = access.thread;
        answer.json["accesses"].push_back({{"launch", access.point.launch},
                                           {"pass", access.point.pass},
                                           {"block", {block.x, block.y, block.z}},
                                           {"thread", {thread.x, thread.y, thread.z}},
                                           {"file", answer.jsonPath(access.location.file)},
                                           {"line", access.location.line},
                                           {"kind", trace::nameOf(access.kind)},
                                           {"buffer", access.element.array},
                                           {"index", access.element.index},
                                           {"outside", access.isOutside}});
        rows.push_back({fmt::format("line {}", access.location.line), describe(access.thread),
                        std::string(trace::nameOf(access.kind)),
                        access.spelled + (access.isOutside ? ", outside the array" : "")});
        if (!ranOnce)
            rows.back().insert(rows.back().begin(),
                               fmt::format("launch {}, pass {}", access.point.launch + 1, access.point.pass));
    }
    answer.text += rows.empty() ? "No accesses.\n" : formatTable(rows);
}

void reportThread(const AccessList &list, Answer &answer)
{
    std::vector<std::vector<std::string>> rows;
    for (const ListedCalculation &calculation : list.calculations) {
        answer.json["arithmetic"].push_back({{"line", calculation.location.line}, {"text", calculation.text}});
        rows.push_back({fmt::format("line {}", calculation.location.line), calculation.text});
    }
    answer.text += rows.empty() ? "" : "\nArithmetic, as each line last ran:\n" + formatTable(rows);
    answer.text += list.variables.empty() ? "" : "\nLast values:\n";
    for (const ListedVariable &variable : list.variables) {
        // JSON has no infinity or NaN.
        const bool isNumber = variable.number && std::isfinite(toDouble(*variable.number));
        answer.json["variables"][variable.name] =
            isNumber ? std::visit([](auto number) { return Json(number); }, *variable.number) : Json(variable.text);
        answer.line("{} = {}", variable.name, variable.text);
    }
}

} // namespace

Result<Status> traceCommand(const Arguments &arguments, Answer &answer)
{
    beginRunReport(answer);
    answer.json.update({{"accesses", Json::array()}, {"variables", Json::object()}, {"partial", false}});
    AccessListRequest request{.element = KP_TRY(parseElement(arguments.element)),
                              .block = KP_TRY(parseIndex(arguments.block, "--block")),
                              .thread = KP_TRY(parseIndex(arguments.thread, "--thread"))};
    if (request.block && !request.thread && !request.element)
        return fail("--block needs --thread X,Y,Z or --element NAME:INDEX.");
    request.project = KP_TRY(openProject(arguments, answer));
    request.options = KP_TRY(runOptionsFrom(arguments, request.project));
    KP_TRY(chooseWhatRuns(arguments, request.project, request.options));
    if (!request.options.device.kind && arguments.remote.empty())
        request.options.device = {DeviceKind::Cpu};
    if (!request.project.program && (request.options.device.kind == DeviceKind::Gpu || !arguments.remote.empty()))
        return fail("A project is traced on the CPU device. --device and --remote are for a program with main().");
    readProgramInput(request.project);
    request.programLaunch = arguments.launch.value_or(0);

    ProgressLine progress;
    RemoteLaunches remote(std::make_shared<Worker>(arguments.remote), request.project, request.options.device);
    if (!arguments.remote.empty())
        request.project = KP_TRY(remote.withLaunch(request.project, request.programLaunch, progress.job()));
    AccessList list = KP_TRY(Worker().call(request, progress.job()));
    if (!list.run.error && list.run.program->compiled) {
        for (const std::string &sentence : list.coverage) {
            answer.json["coverage"].push_back(sentence);
            answer.line("{}", sentence);
        }
        if (request.element || request.thread)
            reportAccesses(list, answer);
        reportThread(list, answer);
        answer.json["partial"] = list.isPartial;
        answer.text += list.isPartial ? "This is partial: the run ended early, or there was too much to record.\n" : "";
    }
    // A trace reports neither the -G build's launch times nor its printf output.
    list.run.launches.clear();
    list.run.output.clear();
    return report(list.run, answer);
}

} // namespace kernelpad::cli
