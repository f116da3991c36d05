#include "app/cli/Interruption.h"
#include "app/cli/ProgramCommands.h"
#include "app/cli/RunReport.h"
#include "app/cli/Watch.h"
#include "engine/base/Fail.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Text.h"
#include "engine/data/DataFile.h"
#include "engine/project/InputFiles.h"
#include "engine/project/Plan.h"
#include "engine/workflows/lesson/Tests.h"

#include <algorithm>

namespace kernelpad::cli {
namespace {

struct Output {
    std::string buffer;
    std::filesystem::path file;
};

bool savesArchive(const Arguments &arguments)
{
    return isArchive(formatOf(arguments.saveFolder));
}

// Refuses before anything is written. A bare source's buffers are not known until they have been proposed.
Result<std::vector<Output>> outputsOf(const Project &project, const Arguments &arguments,
                                      const std::vector<std::string> &buffers)
{
    std::vector<Output> outputs;
    const std::filesystem::path place = arguments.saveFolder;
    for (const std::string &buffer : arguments.saveFolder.empty() ? std::vector<std::string>() : buffers)
        outputs.push_back({buffer, savesArchive(arguments) ? place : place / (buffer + ".npy")});
    for (const std::string &write : arguments.writes) {
        const auto [name, file] = KP_TRY(splitAssignment(write, "--write BUFFER=FILE"));
        if (!(buffers.empty() && isBareSource(project)) && !std::ranges::contains(buffers, name))
            return fail("--write names {}, but the project has no such buffer.", name);
        const auto isTaken = [&](const Output &other) {
            return other.buffer != name
                && other.file.lexically_normal() == std::filesystem::path(file).lexically_normal();
        };
        if (!isArchive(formatOf(file)) && std::ranges::any_of(outputs, isTaken))
            return fail("Two buffers would be written to {}, and only .npz and .safetensors hold several.", file);
        outputs.push_back({name, file});
    }
    const std::vector<std::string> inputs =
        outputs.empty() ? std::vector<std::string>() : protectedFiles(arguments, project);
    for (const Output &output : outputs) {
        KP_TRY(checkOutputFile(output.file, inputs));
        KP_TRY(checkWritableFormat(output.file));
    }
    return outputs;
}

Result<> saveBuffers(const RunResult &result, const Project &project, const Arguments &arguments, const Job &job)
{
    // What an interrupted run leaves must not replace an earlier run's results.
    if (result.buffers.empty() || isInterrupted())
        return {};
    const std::vector<Output> outputs = KP_TRY(outputsOf(project, arguments, namesIn(result.buffers)));
    if (std::error_code error; !arguments.saveFolder.empty() && !savesArchive(arguments)
        && (std::filesystem::create_directories(arguments.saveFolder, error), error))
        return fail(ErrorKind::Io, "Cannot create {}: {}.", arguments.saveFolder, error.message());
    std::map<std::filesystem::path, std::vector<NamedArray>> archives;
    for (const auto &[buffer, file] : outputs) {
        const HostArray &array = std::ranges::find(result.buffers, buffer, &BufferResult::name)->contents;
        if (!isArchive(formatOf(file)))
            KP_TRY(writeDataFile(file, array, job));
        else if (auto &arrays = archives[file.lexically_normal()];
                 !std::ranges::contains(arrays, buffer, &NamedArray::name))
            arrays.push_back({buffer, array});
    }
    for (const auto &[file, arrays] : archives)
        KP_TRY(writeArchive(file, arrays, job));
    return {};
}

Result<Status> runOnce(const Arguments &arguments, Worker &worker, Answer &answer, const std::stop_token &stop)
{
    beginRunReport(answer);
    Project project = KP_TRY(openProject(arguments, answer));
    KP_TRY(outputsOf(project, arguments, namesIn(project.buffers)));
    const std::vector<PlannedTest> tests = KP_TRY(openLesson(project, answer));
    RunOptions options = KP_TRY(runOptionsFrom(arguments, project));
    options.analyse = arguments.analyse;
    options.countWork = arguments.analyse && !tests.empty();
    KP_TRY(chooseWhatRuns(arguments, project, options));
    if (project.program)
        return reportGoal(tests, project, nullptr, KP_TRY(runProgramCommand(arguments, project, options, answer, stop)),
                          arguments, answer);
    // With no checks, the buffers' first elements are the only result to show.
    const bool showsBuffers = !arguments.json && project.checks.empty();
    options.keepBuffers = showsBuffers || !arguments.saveFolder.empty() || !arguments.writes.empty();

    ProgressLine progress(stop);
    Interruption interruption(options);
    RunResult result = worker.run(project, options, interruption.watching(progress.job()));
    interruption.finish(result);
    const Status status = reportGoal(tests, project, &result, report(result, answer), arguments, answer);
    if (!arguments.lines.empty())
        reportLines(result, arguments.lines == "calls", answer);
    if (showsBuffers)
        reportBuffers(result, answer);
    KP_TRY(saveBuffers(result, project, arguments, progress.job()));
    return status;
}

} // namespace

Result<Status> runCommand(const Arguments &arguments, Answer &answer)
{
    Worker worker(arguments.remote);
    const auto run = std::bind_front(runOnce, std::cref(arguments), std::ref(worker));
    return arguments.watches ? watch(arguments, run) : run(answer, std::stop_token());
}

} // namespace kernelpad::cli
