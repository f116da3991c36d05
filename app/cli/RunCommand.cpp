#include "app/cli/Commands.h"
#include "app/cli/LessonCommands.h"
#include "app/cli/RunReport.h"
#include "engine/base/Fail.h"
#include "engine/data/DataFile.h"

#include <algorithm>

namespace kernelpad::cli {
namespace {

Result<> writeBuffer(const BufferResult &buffer, const std::filesystem::path &file, const Job &job)
{
    KP_TRY(buffer.contents.data.fetchAll(job));
    return writeDataFile(file, buffer.contents, job);
}

Result<> saveBuffers(const RunResult &result, const Arguments &arguments, const Job &job)
{
    if (result.buffers.empty())
        return {};
    if (const std::filesystem::path folder = arguments.saveFolder; !folder.empty()) {
        std::error_code error;
        if (std::filesystem::create_directories(folder, error); error)
            return fail(ErrorKind::Io, "Cannot create {}: {}.", folder.string(), error.message());
        for (const BufferResult &buffer : result.buffers)
            KP_TRY(writeBuffer(buffer, folder / (buffer.name + ".npy"), job));
    }
    for (const std::string &write : arguments.writes) {
        const auto [name, file] = KP_TRY(splitAssignment(write, "--write BUFFER=FILE"));
        const auto buffer = std::ranges::find(result.buffers, name, &BufferResult::name);
        if (buffer == result.buffers.end())
            return fail("--write names {}, but the project has no such buffer.", name);
        KP_TRY(writeBuffer(*buffer, file, job));
    }
    return {};
}

} // namespace

Result<Status> runCommand(const Arguments &arguments, Answer &answer)
{
    beginRunReport(answer);
    const Project project = KP_TRY(openProject(arguments, answer));
    const std::optional<Lesson> lesson = KP_TRY(openLesson(project, answer));
    RunOptions options = KP_TRY(runOptionsFrom(arguments, project));
    options.analyse = arguments.analyse;
    // With no check to judge by, a person wants to see the numbers.
    const bool showsBuffers = !arguments.json && project.checks.empty();
    options.keepBuffers = showsBuffers || !arguments.saveFolder.empty() || !arguments.writes.empty();

    Worker worker(arguments.remote);
    ProgressLine progress;
    const RunResult result = worker.run(project, options, progress.job());
    Status status = report(result, answer);
    if (lesson && !options.analyse)
        answer.line("goal: not judged; add --analyze");
    else if (lesson && !reportGoal(*lesson, result, answer) && status == Status::Passed)
        status = Status::Failed;
    if (showsBuffers)
        reportBuffers(result, answer);
    KP_TRY(saveBuffers(result, arguments, progress.job()));
    return status;
}

} // namespace kernelpad::cli
