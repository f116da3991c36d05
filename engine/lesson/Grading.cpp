#include "engine/lesson/Grading.h"

#include "engine/base/Csv.h"
#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/lesson/Lesson.h"
#include "engine/project/ProjectFile.h"
#include "engine/runner/Deadline.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <set>
#include <span>

namespace kernelpad {
namespace {

namespace fs = std::filesystem;

// The time limit covers only launches, and a source can keep the compiler busy for ever too.
constexpr double compileAllowanceSeconds = 60;

// Hidden entries are left out: archives made on a Mac hold a "._name.cu" for each file.
Result<std::set<fs::path>> submissionsIn(const fs::path &folder)
{
    std::set<fs::path> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error); !error && entry != std::default_sentinel;
         entry.increment(error)) {
        const std::string extension = lowercase(entry->path().extension().string());
        if (entry->path().filename().string().starts_with('.'))
            entry.disable_recursion_pending();
        else if (std::error_code ignored; (extension == ".cu" || extension == ".kpad") && !entry->is_directory(ignored))
            files.insert(entry->path());
    }
    if (error)
        return fail(ErrorKind::Io, "Cannot read the folder {}: {}.", folder.string(), error.message());
    if (files.empty())
        return fail("There is no .cu or .kpad file in {}.", folder.string());
    return files;
}

Result<Project> withCodeOf(const fs::path &submission, Project lesson)
{
    const Project handedIn = KP_TRY(loadProject(submission)).project;
    lesson.code = handedIn.code;
    lesson.sourcePath = handedIn.sourcePath.empty() ? "" : (fs::path(handedIn.folder) / handedIn.sourcePath).string();
    return lesson;
}

} // namespace

Result<std::vector<Grade>> gradeFolder(const Project &lesson, const fs::path &folder, double seconds, const Job &job)
{
    if (!isLesson(lesson))
        return fail("The project has no [lesson] table, so there is no goal to grade by.");
    const Lesson goal = KP_TRY(readLesson(lesson));
    const std::set<fs::path> files = KP_TRY(submissionsIn(folder));
    Worker worker;
    // Otherwise the whole class would fail for a fault of this computer.
    if (const auto problem = KP_TRY(worker.describeMachine(job)).compilerProblem)
        return std::unexpected(*problem);

    const RunOptions options{.timeLimitSeconds = seconds, .keepBuffers = false, .analyse = true};
    const std::chrono::duration<double> patience(std::min(4 * seconds, 1e6) + compileAllowanceSeconds);
    std::vector<Grade> grades;
    for (const fs::path &file : files) {
        const std::string name = file.lexically_relative(folder).string();
        job.report({"Grading " + name, static_cast<double>(grades.size()) / static_cast<double>(files.size())});
        const Result<Project> project = withCodeOf(file, lesson);
        const RunResult run =
            project ? runWithin(patience, worker, *project, options, job) : RunResult{.error = project.error()};
        KP_TRY(job.checkStop());
        grades.push_back({name, static_cast<std::size_t>(std::ranges::count_if(run.checks, &CheckResult::passed)),
                          run.findings.size(), shortfallsOf(goal, run)});
    }
    return grades;
}

std::string gradesAsCsv(std::span<const Grade> grades)
{
    std::string text = "submission,passed,checks_passed,findings,reason\n";
    for (const Grade &grade : grades)
        text += fmt::format("{},{},{},{},{}\n", csvText(grade.submission), grade.passed(), grade.checksPassed,
                            grade.findings, csvText(fmt::to_string(fmt::join(grade.shortfalls, " "))));
    return text;
}

} // namespace kernelpad
