#include "app/cli/ProgramCommands.h"

#include "app/cli/Interruption.h"
#include "app/cli/RunReport.h"
#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/estimate/Wording.h"
#include "engine/program/Detection.h"
#include "engine/program/Names.h"
#include "engine/program/Running.h"
#include "engine/program/TimelineBuilder.h"
#include "engine/project/Plan.h"
#include "engine/runner/timing/Timing.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/workflows/LaunchProject.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <iostream>
#include <magic_enum/magic_enum.hpp>
#include <poll.h>
#include <unistd.h>

namespace kernelpad::cli {
namespace {

// The program runs in a mirror of its source's folder, so a file that is named from here may need another path.
std::string argumentFor(const std::string &word, const std::filesystem::path &sourceFolder, ProgramSpec &spec)
{
    namespace fs = std::filesystem;
    const std::size_t start = word.starts_with('-') ? word.find('=') + 1 : 0;
    std::error_code error;
    const fs::path file = fs::canonical(word.substr(start), error);
    if (error || (!fs::is_regular_file(file, error) && !word.contains('/')))
        return word;
    spec.readable.push_back(file);
    const fs::path below = file.lexically_relative(sourceFolder);
    return word.substr(0, start) + (below.native().starts_with('.') ? file : below).string();
}

// Sends standard input to a remote program as it comes.
void passInputOn(const std::stop_token &stop, Worker &worker)
{
    constexpr std::uint64_t maxBytes = 256 << 20; // the worker keeps all of it, for a second run
    std::string chunk(64 << 10, '\0');
    for (std::uint64_t sent = 0; !stop.stop_requested();) {
        if (pollfd input{STDIN_FILENO, POLLIN, 0}; ::poll(&input, 1, 50) <= 0)
            continue;
        const ssize_t count = std::max<ssize_t>(::read(STDIN_FILENO, chunk.data(), chunk.size()), 0);
        if ((sent += count) > maxBytes)
            writeAll(
                STDERR_FILENO,
                fmt::format("warning: A remote program gets only {} from a pipe. Redirect its input from a file.\n",
                            byteCount(maxBytes)));
        if (count == 0 || sent > maxBytes)
            return worker.sendInput({});
        worker.sendInput(chunk.substr(0, count));
    }
}

Json timelineJson(const std::vector<program::TimelineRow> &rows, const Answer &answer)
{
    Json list = Json::array();
    for (const auto &[entry, repeats, launchesPerRound, body] : rows) {
        Json &row = list.emplace_back(Json{{"repeats", repeats}});
        if (!body.empty()) {
            row["body"] = timelineJson(body, answer);
            continue;
        }
        row.update({{"kind", lowercase(magic_enum::enum_name(entry.kind))},
                    {"call", entry.call},
                    {"detail", entry.detail},
                    {"file", answer.jsonPath(entry.location.file)},
                    {"line", entry.location.line},
                    {"stream", entry.stream},
                    {"bytes", entry.bytes}});
        if (entry.kind == program::EntryKind::Launch)
            row["launch"] = entry.launch;
        if (entry.estimateMilliseconds > 0)
            row["estimate_ms"] = entry.estimateMilliseconds;
        if (!entry.error.empty())
            row["error"] = entry.error;
    }
    return list;
}

void addTimelineRows(const std::vector<program::TimelineRow> &rows, const std::string &indent, bool isOnGpu,
                     std::vector<std::vector<std::string>> &table)
{
    for (const auto &[entry, repeats, launchesPerRound, body] : rows) {
        const std::string times = repeats > 1 ? grouped(repeats) + " × " : "";
        if (!body.empty()) {
            table.push_back({"", indent + times});
            addTimelineRows(body, indent + "  ", isOnGpu, table);
            continue;
        }
        const bool isLaunch = entry.kind == program::EntryKind::Launch;
        constexpr std::size_t longestName = 80;
        table.push_back({Answer::placeOf(entry.location),
                         indent + times + program::shortKernelName(entry.call, longestName), entry.detail,
                         isLaunch              ? fmt::format("launch {}", entry.launch)
                             : entry.bytes > 0 ? byteCount(entry.bytes)
                                               : "",
                         isOnGpu && program::isTimedOnGpu(entry) ? formatDuration(entry.milliseconds)
                             : entry.estimateMilliseconds > 0
                             ? estimate::formatEstimate(entry.estimateMilliseconds) + " estimated"
                             : "",
                         entry.stream > 0 ? fmt::format("stream {}", entry.stream) : "", entry.error});
    }
}

Result<> reportFiles(const program::ProgramResult &result, const Arguments &arguments, Answer &answer)
{
    std::vector<std::string> tooLarge;
    for (const program::WrittenFile &file : result.files) {
        std::filesystem::path place = file.path;
        if (!arguments.saveFolder.empty() && !file.contents)
            tooLarge.push_back(file.path);
        if (std::error_code ignored; !arguments.saveFolder.empty() && file.contents) {
            place = std::filesystem::path(arguments.saveFolder) / file.name;
            if (std::filesystem::exists(std::filesystem::symlink_status(place, ignored)))
                return fail("The program's file {} was not saved, since {} exists already.", file.name, place.string());
            std::filesystem::create_directories(place.parent_path(), ignored);
            KP_TRY(file.contents->fetchAll());
            KP_TRY(writeFileAtomically(place, asText(file.contents->bytes)));
        }
        answer.json["program"]["files"].push_back({{"name", file.name}, {"bytes", file.size}, {"path", place}});
        answer.line("wrote {} ({}): {}", file.name, byteCount(file.size), place.string());
    }
    if (!tooLarge.empty())
        return fail("--save copies up to 256 MiB. Copy the rest from the machine where the program ran: {}",
                    fmt::join(tooLarge, " "));
    return {};
}

Result<Status> reportProgram(program::ProgramResult result, const Arguments &arguments, Answer &answer)
{
    constexpr std::size_t maxCountedInText = 20;
    RunResult &run = result.run;
    if (run.error && run.error->name == program::cannotConfine)
        run.error->message += " Add --unconfined to run it all the same.";
    if (!arguments.json) {
        const auto isOpen = [](const std::string &text) { return !text.empty() && !text.ends_with('\n'); };
        if (isOpen(result.errorOutput) || (isOpen(run.output) && ::isatty(STDOUT_FILENO)))
            answer.remarks += '\n';
        run.output.clear();
        run.launches.resize(arguments.analyse ? std::min(run.launches.size(), maxCountedInText) : 0);
    }
    if (std::vector<std::vector<std::string>> table; arguments.showsTimeline) {
        addTimelineRows(result.timeline.rows, "", run.device.kind == DeviceKind::Gpu, table);
        answer.text += formatTable(table);
        if (!result.estimates.empty())
            answer.line("{}", estimate::describeBasis(*chosenGpu(arguments)));
        if (result.timeline.omittedEntries > 0)
            answer.line("and {} more", counted(result.timeline.omittedEntries, "call"));
    }
    if (result.exitStatus)
        answer.line("The program returned {} after {} {} on {}.", *result.exitStatus, grouped(result.timeline.launches),
                    result.timeline.launches == 1 ? "launch" : "launches", run.device.name);
    Status status = report(run, answer, result.exitStatus != 0);
    if (!arguments.lines.empty())
        reportLines(run, arguments.lines == "calls", answer);
    answer.json["program"] = {{"exit_status", result.exitStatus ? Json(*result.exitStatus) : Json()},
                              {"error_output", result.errorOutput},
                              {"launch_count", result.timeline.launches},
                              {"files", Json::array()},
                              {"timeline", timelineJson(result.timeline.rows, answer)}};
    const Result<> saved = reportFiles(result, arguments, answer);
    // Standard output is the program's alone.
    answer.remarks += std::exchange(answer.text, {});
    if (status == Status::Passed && result.exitStatus != 0)
        status = Status::Failed;
    return saved.transform([&] { return status; });
}

} // namespace

Result<> chooseWhatRuns(const Arguments &arguments, Project &project, RunOptions &options)
{
    if (!arguments.kernel.empty()) {
        if (!isBareSource(project))
            return fail("--kernel guesses a launch for a source with no tables, and this project has its own.");
        project.program.reset();
        project.launches = {{.kernel = arguments.kernel}};
        options.propose = true;
    } else if (program::isWholeProgram(project)) {
        ProgramSpec &spec = project.program ? *project.program : project.program.emplace();
        spec.unconfined = arguments.unconfined;
        options.propose = false;
        if (!arguments.rest.empty())
            spec.arguments.clear();
        const std::filesystem::path folder = std::filesystem::path(sourceOf(project).path).parent_path();
        for (const std::string &word : arguments.rest)
            spec.arguments.push_back(argumentFor(word, folder, spec));
        return {};
    }
    if (!arguments.rest.empty() || arguments.launch || arguments.showsTimeline)
        return fail("Arguments after --, --launch and --timeline are for a program with main().");
    return {};
}

void readProgramInput(Project &project)
{
    // Waiting for the end of an input that nothing reads could take for ever.
    if (!project.program || !project.program->input.empty() || !program::readsInput(project))
        return;
    if (::isatty(STDIN_FILENO))
        writeAll(STDERR_FILENO, "Type all of the program's input, then Ctrl+D.\n");
    project.program->input.assign(std::istreambuf_iterator<char>(std::cin), {});
}

Result<Status> runProgramCommand(const Arguments &arguments, Project project, const RunOptions &options, Answer &answer,
                                 const std::stop_token &stop)
{
    if (!arguments.writes.empty() || arguments.timed)
        return fail(
            "--write and --time need a project with tables. Make one from a launch with --launch N --to FILE.kpad.");
    Worker worker(arguments.remote);
    const bool isRemote = !arguments.remote.empty();
    // A file may name data files, which have to be sent first.
    if (std::error_code ignored;
        arguments.launch || (isRemote && std::filesystem::is_regular_file("/dev/stdin", ignored)))
        readProgramInput(project);
    std::optional<ProgressLine> progress(std::in_place, stop);
    Job job = progress->job();
    if (arguments.launch) {
        KP_TRY(saveLaunchAsProject(worker, project, *arguments.launch, options.device, arguments.output, job));
        answer.line("wrote {}", arguments.output);
        return Status::Passed;
    }
    if (job.onProgress) {
        job.onProgress = [&, show = job.onProgress](const Progress &now) {
            if (now.activity == "Running")
                progress.reset();
            if (progress)
                show(now);
        };
    }
    const auto print = [&](const program::ProgramEvent &event) {
        progress.reset();
        if (!arguments.json) {
            writeAll(STDOUT_FILENO, event.output);
            writeAll(STDERR_FILENO, event.errorOutput);
        }
    };
    Interruption interruption(options);
    job = interruption.watching(job);
    const bool takesInput = project.program->input.empty();
    std::jthread sender;
    if (isRemote && takesInput) {
        // What is sent before the worker has the request would be lost.
        job.onProgress = [&, show = job.onProgress](const Progress &now) {
            if (now.activity == "Running" && !sender.joinable())
                sender = std::jthread(passInputOn, std::ref(worker));
            if (show)
                show(now);
        };
    }
    program::ProgramResult result = isRemote
        ? KP_TRY(worker.call(ProgramRequest{project, options, takesInput}, job, print))
        : program::runProgram(project, options, print, job, takesInput ? STDIN_FILENO : -1);
    interruption.finish(result.run);
    return reportProgram(std::move(result), arguments, answer);
}

} // namespace kernelpad::cli
