#include "app/cli/Commands.h"

#include "app/cli/Interruption.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Printable.h"
#include "engine/base/Text.h"
#include "engine/runner/Verdict.h"
#include "engine/workflows/grading/Reports.h"
#include "engine/workflows/lesson/Handout.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::cli {
namespace {

Json pointsJson(double points)
{
    return Json::parse(formatPoints(points));
}

Json testsJson(const Mark &mark, bool withCounters)
{
    Json tests = Json::array();
    for (const TestResult &test : mark.tests) {
        Json &entry = tests.emplace_back(Json{{"name", test.name},
                                              {"hidden", test.hidden},
                                              {"passed", test.passed()},
                                              {"points", pointsJson(test.points())},
                                              {"max_points", pointsJson(test.maxPoints)},
                                              {"analysis", nameOf(test.analysis)},
                                              {"reasons", Json::array()}});
        for (const Shortfall &shortfall : test.shortfalls)
            entry["reasons"].push_back(shortfall.text);
        for (const Measure &measure : withCounters ? test.measures : std::vector<Measure>())
            entry["counters"][measure.name] = measure.most;
    }
    return tests;
}

std::vector<std::pair<Report, std::string>> wantedReports(const Arguments &arguments)
{
    std::vector<std::pair<Report, std::string>> reports{{Report::Table, arguments.output},
                                                        {Report::Gradebook, arguments.gradebook},
                                                        {Report::Feedback, arguments.feedback},
                                                        {Report::Gradescope, arguments.gradescope}};
    std::erase_if(reports, [](const auto &report) { return report.second.empty(); });
    return reports;
}

void reportGrades(const Grading &grading, const Arguments &arguments, Answer &answer)
{
    std::vector<std::vector<std::string>> rows;
    for (const Grade &grade : grading.grades) {
        const Mark &mark = grade.mark;
        answer.json["submissions"].push_back({{"submission", grade.submission},
                                              {"student", grade.student.name},
                                              {"id", grade.student.id},
                                              {"passed", mark.passed()},
                                              {"needs_review", mark.needsReview()},
                                              {"points", pointsJson(mark.points())},
                                              {"max_points", pointsJson(mark.maxPoints())},
                                              {"checks_passed", mark.total(&TestResult::checksPassed)},
                                              {"findings", mark.total(&TestResult::findings)},
                                              {"analysis", nameOf(mark.analysis())},
                                              {"reasons", mark.reasons()},
                                              {"tests", testsJson(mark, arguments.analyse)}});
        rows.push_back({printable(grade.submission),
                        mark.passed()            ? "passed"
                            : mark.needsReview() ? "REVIEW"
                                                 : "FAILED",
                        fmt::format("{}/{}", formatPoints(mark.points()), formatPoints(mark.maxPoints())),
                        printable(remarkOn(mark))});
    }
    const auto isPartial = [](const Grade &grade) { return grade.mark.needsReview(); };
    answer.json["analysis"] = nameOf(arguments.noAnalyse                                  ? Coverage::Off
                                         : std::ranges::any_of(grading.grades, isPartial) ? Coverage::Partial
                                                                                          : Coverage::Complete);
    answer.text = formatTable(rows);
    answer.line("{} of {} passed{}", std::ranges::count_if(grading.grades, &Mark::passed, &Grade::mark),
                counted(grading.grades.size(), "submission"),
                arguments.noAnalyse ? "; none was searched for races and other bugs" : "");
}

} // namespace

Result<std::vector<PlannedTest>> openLesson(const Project &project, Answer &answer)
{
    if (!isLesson(project))
        return {};
    const Lesson lesson = KP_TRY(readLesson(project));
    answer.add(lesson.warnings);
    return planTests(project, lesson);
}

Status reportGoal(std::span<const PlannedTest> tests, const Project &project, const RunResult *run, Status status,
                  const Arguments &arguments, Answer &answer)
{
    // Far more than a lesson needs, since whoever waits for this can stop it.
    constexpr double patientSeconds = 60;
    if (tests.empty() || isInterrupted() || status == Status::Refused)
        return status;
    std::string &text = project.program ? answer.remarks : answer.text; // standard output is a program's alone
    if (!arguments.analyse) {
        text += "goal: not judged; add --analyze\n";
        return status;
    }
    Worker worker(arguments.remote);
    const Mark mark = run && tests.size() == 1 && tests.front().spec.constants.empty()
        ? Mark{{judgeRun(tests.front(), {*run})}}
        : markAttempt(tests, attemptIn(project), worker,
                      {.seconds = arguments.timeoutSeconds.value_or(patientSeconds), .analyse = true}, {});
    const std::vector<std::string> reasons = mark.reasons();
    answer.json["goal"] = {{"met", reasons.empty()},
                           {"reasons", reasons},
                           {"points", pointsJson(mark.points())},
                           {"max_points", pointsJson(mark.maxPoints())},
                           {"tests", testsJson(mark, true)}};
    text += fmt::format("goal: {}\n", reasons.empty() ? "met" : "NOT MET");
    for (const std::string &reason : reasons)
        text += fmt::format("    {}\n", printable(reason));
    return !reasons.empty() && status == Status::Passed ? Status::Failed : status;
}

Result<Status> gradeCommand(const Arguments &arguments, Answer &answer)
{
    answer.json["submissions"] = Json::array();
    const Project project = KP_TRY(openProject(arguments, answer));
    KP_TRY(openLesson(project, answer));
    for (const auto &[report, place] : wantedReports(arguments))
        KP_TRY(checkReportPlace(report, place, arguments.submissions, project));
    const bool isOneStudent = hasExtension(arguments.gradescope, {".json"});
    const GradingOptions options{{arguments.timeoutSeconds.value_or(defaultTestSeconds),
                                  arguments.noAnalyse ? Search::Off : Search::AfterRun, arguments.analyse},
                                 isOneStudent             ? ClassLayout::OneStudent
                                     : arguments.byFolder ? ClassLayout::ByFolder
                                                          : ClassLayout::ByAnswer,
                                 arguments.remotes,
                                 arguments.file};
    ProgressLine progress;
    catchInterrupts(); // so that the workers' jobs are withdrawn from a cluster's queue
    const Grading grading = KP_TRY(gradeClass(project, arguments.submissions, options, progress.job()));
    answer.add(grading.warnings);
    reportGrades(grading, arguments, answer);
    for (const auto &[report, place] : wantedReports(arguments))
        KP_TRY(writeReport(report, place, grading));
    return Status::Passed;
}

Result<Status> handoutCommand(const Arguments &arguments, Answer &answer)
{
    const Project project = KP_TRY(openProject(arguments, answer));
    KP_TRY(openLesson(project, answer));
    ProgressLine progress;
    const WrittenHandout written = KP_TRY(writeHandout(project, arguments.handout, progress.job()));
    answer.add(written.warnings);
    answer.json["files"] = written.files;
    answer.line("wrote {}", arguments.handout);
    for (const std::string &file : std::span(written.files).subspan(1))
        answer.line("    with {}", printable(file));
    return Status::Passed;
}

} // namespace kernelpad::cli
