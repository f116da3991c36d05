#include "engine/workflows/grading/Grading.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/compiler/Flags.h"
#include "engine/program/build/ProgramBuild.h"
#include "engine/project/Plan.h"
#include "engine/tasks/WorkerPool.h"
#include "engine/workflows/lesson/GivenFiles.h"

#include <algorithm>

namespace kernelpad {
namespace {

namespace fs = std::filesystem;

// The headers in the lesson's include paths: not a solution, nor anything that was handed in.
std::vector<std::string> headersOnIncludePaths(const Project &lesson, const fs::path &classFolder,
                                               const std::set<std::string> &withheld)
{
    const CompileRequest request = compileRequestFor(lesson, {}).value_or(CompileRequest());
    const Flags flags = translateOptions(request.options, fs::path(request.source.path).parent_path());
    std::vector<std::string> files;
    std::error_code ignored;
    for (const std::string &path : preprocessorSettings(flags).includeFolders) {
        const fs::path folder = fs::canonical(path, ignored);
        if (folder.empty() || source::isSystemFolder(folder))
            continue;
        const bool isInsideClass = folder != classFolder && liesBelow(folder, classFolder);
        std::ignore = forEachEntryBelow(folder, [&](const fs::directory_entry &entry, const fs::path &name) {
            // A library's headers may have no extension, as in cuda/std/array.
            const bool isHeader =
                isHeaderFile(name) || (name.has_parent_path() && !name.has_extension() && !lesson.program);
            const fs::path real = fs::canonical(entry.path(), ignored);
            if (isHeader && entry.is_regular_file(ignored) && !lowercase(name.string()).contains("solution")
                && !withheld.contains(real) && (isInsideClass || !liesBelow(real, classFolder)))
                files.push_back(real);
        });
    }
    return files;
}

Result<> giveFiles(std::vector<PlannedTest> &tests, const fs::path &classFolder, const std::set<std::string> &withheld)
{
    const std::vector<std::string> headers = headersOnIncludePaths(tests.front().project, classFolder, withheld);
    for (PlannedTest &test : tests) {
        test.givenFiles = KP_TRY(filesGivenIn(test, tests, withheld));
        test.givenFiles.insert(test.givenFiles.end(), headers.begin(), headers.end());
    }
    return {};
}

Result<> gradeSubmission(Grade &grade, const Submission &submission, const Grading &grading, Worker &worker,
                         const MarkingOptions &options, const Job &job)
{
    grade = {submission.name, submission.student, {}, failedMark(grading.tests, submission.problem)};
    for (const fs::path &answer : submission.answers) {
        const Result<Attempt> attempt = readAttempt(grading.folder, submission, answer);
        const Mark mark = attempt
            ? markAttempt(grading.tests, *attempt, worker, options, job)
            : failedMark(grading.tests, replaced(attempt.error().message, (grading.folder.path / "").string(), ""));
        if (answer == submission.answers.front() || mark.points() > grade.mark.points())
            grade = {answer, submission.student, attempt ? std::optional(*attempt) : std::nullopt, mark};
        if (mark.interruption)
            return std::unexpected(*mark.interruption);
        if (mark.passed())
            break;
    }
    return {};
}

void addDoubtsAboutGrades(Grading &grading, const std::optional<Mark> &solution)
{
    const auto warn = [&](std::string message) {
        grading.warnings.push_back({Severity::Warning, {}, std::move(message)});
    };
    const auto causeOf = [](const Grade &grade) {
        const TestResult *failure = grade.mark.firstFailure();
        return failure && failure->analysis == Coverage::Off ? failure->shortfalls.front().text : "";
    };
    const std::string first = causeOf(grading.grades.front());
    if (solution && solution->firstFailure())
        warn("The lesson's own solution fails, so the tests may be at fault. " + solution->reasons().front());
    else if (grading.grades.size() > 2 && !first.empty()
             && std::ranges::all_of(grading.grades, [&](const Grade &grade) { return causeOf(grade) == first; }))
        warn("Every submission fails in the same way, so the lesson or this computer may be at fault.");
    for (const Grade &grade : grading.grades) {
        if (grade.mark.needsReview())
            warn(fmt::format("{} has no points for a test whose results are right, since the search for bugs did not "
                             "end. Read it, or grade again with a longer --timeout or a smaller test.",
                             grade.submission));
        if (grade.mark.interruption)
            warn(fmt::format("{} lost its worker each time that it was tried.", grade.submission));
    }
}

} // namespace

Result<Grading> gradeClass(const Project &project, const fs::path &folderOrZip, const GradingOptions &options,
                           const Job &job)
{
    if (!isLesson(project))
        return fail("The project has no [lesson] table, so there is no goal to grade by.");
    const Lesson lesson = KP_TRY(readLesson(project));
    Grading grading{.title = project.title, .tests = KP_TRY(planTests(project, lesson))};
    // Otherwise the whole class would fail for a fault of this computer.
    if (grading.tests.front().project.program && options.remoteCommands.empty()) {
        KP_TRY(program::checkConfinement());
        KP_TRY(program::findToolkit());
    }
    const std::optional<Attempt> solution =
        lesson.hasSolution() ? std::optional(KP_TRY(solutionOf(project, lesson))) : std::nullopt;

    std::error_code ignored;
    std::set<std::string> withheld = filesOfSolution(project, lesson);
    withheld.insert(fs::weakly_canonical(options.lessonFile, ignored));
    if (!project.sourcePath.empty())
        withheld.insert(fs::weakly_canonical(sourceOf(project).path, ignored));
    KP_TRY(giveFiles(grading.tests, fs::weakly_canonical(fs::absolute(folderOrZip, ignored), ignored), withheld));
    grading.folder = KP_TRY(openClass(folderOrZip, withheld, job));
    const HandedIn handedIn = KP_TRY(findSubmissions(grading.folder, project, options.layout, withheld));
    const std::vector<Submission> &submissions = handedIn.submissions;
    if (submissions.empty())
        return fail("There is no .cu or .kpad file in {}.", folderOrZip.string());

    std::vector<Grade> grades(submissions.size());
    std::optional<Mark> solutionsMark;
    const std::size_t tasks = submissions.size() + (solution ? 1 : 0);
    WorkerPool pool(poolCommands(options.remoteCommands, tasks));
    const auto work = [&](const PoolTask &task, const Job &own) -> Result<> {
        if (task.index < submissions.size())
            return gradeSubmission(grades[task.index], submissions[task.index], grading, task.worker, options.marking,
                                   own);
        solutionsMark = markAttempt(grading.tests, *solution, task.worker, options.marking, own);
        return solutionsMark->interruption ? std::unexpected(*solutionsMark->interruption) : Result<>();
    };
    KP_TRY(pool.forEach(tasks, "Grading", work, job));

    grading.grades = std::move(grades);
    for (const auto &warnings :
         {doubtsAbout(grading.tests), grading.folder.warnings, handedIn.warnings, pool.warnings()})
        grading.warnings.insert(grading.warnings.end(), warnings.begin(), warnings.end());
    addDoubtsAboutGrades(grading, solutionsMark);
    return grading;
}

} // namespace kernelpad
