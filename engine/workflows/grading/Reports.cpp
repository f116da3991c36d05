#include "engine/workflows/grading/Reports.h"

#include "engine/base/Csv.h"
#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/data/archives/Zip.h"
#include "engine/project/InputFiles.h"
#include "engine/runner/Verdict.h"
#include "engine/workflows/lesson/GivenFiles.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>

namespace kernelpad {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostToldShortfalls = 5;

// What a student is told about a test.
std::vector<std::string> linesAbout(const TestResult &test)
{
    std::vector<std::string> lines;
    for (const Shortfall &shortfall : test.shortfalls | std::views::take(test.hidden ? 1 : mostToldShortfalls)) {
        lines.push_back(printable(test.hidden ? shortfall.summary : shortfall.text));
        if (!test.hidden && !shortfall.advice.empty())
            lines.push_back("  " + printable(shortfall.advice));
    }
    return lines;
}

// By a name without folders, which no other student has.
std::map<std::string, std::string> filesOfStudents(Report report, const Grading &grading)
{
    std::map<std::string, std::string> files;
    for (const Grade &grade : grading.grades) {
        const Student &student = grade.student;
        const bool isForPlatform = report == Report::Feedback && !student.feedbackFile.empty();
        const std::string stem =
            replaced(printable(student.name + (student.id.empty() ? "" : '_' + student.id)), "/", "_");
        std::string name;
        for (int number = 1; number == 1 || files.contains(name); ++number)
            name = isForPlatform && number == 1
                ? student.feedbackFile
                : fmt::format("{:.200}{}{}", stem, number == 1 ? "" : fmt::format("-{}", number),
                              report == Report::Feedback ? ".txt" : "/results.json");
        files[name] = report == Report::Feedback ? feedbackFor(grade, grading.title) : gradescopeResults(grade);
    }
    return files;
}

bool isEarlierReport(const fs::path &file)
{
    constexpr std::array beginnings{"submission,passed,", "Student,ID,", "Identifier,Full name,Grade,", "Feedback on ",
                                    "{\n  \"score\": "};
    const std::string text = isCodeFile(file) ? "" : readFile(file).value_or("");
    return std::ranges::any_of(beginnings, [&](const char *beginning) { return text.starts_with(beginning); });
}

bool isOneFile(Report report, const fs::path &place)
{
    return report == Report::Table || report == Report::Gradebook || hasExtension(place, {".zip"})
        || (report == Report::Gradescope && hasExtension(place, {".json"}));
}

} // namespace

std::string formatPoints(double points)
{
    return fmt::format("{:.10g}", points);
}

std::string remarkOn(const Mark &mark)
{
    return mark.firstFailure() ? mark.reasons().front() : "";
}

std::string gradesAsCsv(const Grading &grading)
{
    std::string text = "submission,passed,checks_passed,findings,reason,student,id,points,max_points,analysis";
    for (const PlannedTest &test : grading.tests)
        text += ',' + csvText(test.spec.name);
    for (const Grade &grade : grading.grades) {
        const Mark &mark = grade.mark;
        text += fmt::format("\n{},{},{},{},{},{},{},{},{},{}", csvText(grade.submission), mark.passed(),
                            mark.total(&TestResult::checksPassed), mark.total(&TestResult::findings),
                            csvText(fmt::to_string(fmt::join(mark.reasons(), " "))), csvText(grade.student.name),
                            csvText(grade.student.id), formatPoints(mark.points()), formatPoints(mark.maxPoints()),
                            nameOf(mark.analysis()));
        for (const TestResult &test : mark.tests)
            text += ',' + formatPoints(test.points());
    }
    return text + '\n';
}

std::string gradebookOf(const Grading &grading)
{
    const std::string most = formatPoints(grading.grades.front().mark.maxPoints());
    const bool isMoodle = grading.folder.platform == Platform::Moodle;
    std::string text = isMoodle ? "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
                                : fmt::format("Student,ID,SIS User ID,SIS Login ID,Section,{}\n",
                                              csvText(grading.title.empty() ? "Points" : grading.title));
    if (grading.folder.platform == Platform::Canvas)
        text += fmt::format("Points Possible,,,,,{}\n", most);
    for (const Grade &grade : grading.grades) {
        const Student &student = grade.student;
        const std::string points = formatPoints(grade.mark.points());
        const TestResult *failure = grade.mark.firstFailure();
        // Moodle reads a comment as HTML.
        const std::string comment =
            failure ? replaced(replaced(linesAbout(*failure).front(), "&", "&amp;"), "<", "&lt;") : "";
        text += isMoodle ? fmt::format("{},{},{},{},-,{}\n", csvText("Participant " + student.id),
                                       csvText(student.name), points, most, csvText(comment))
                         : fmt::format("{},{},,,,{}\n", csvText(student.name), student.id, points);
    }
    return text;
}

std::string feedbackFor(const Grade &grade, const std::string &title)
{
    std::string text = fmt::format("Feedback on {}\n{}: {} of {} points\n",
                                   printable(title.empty() ? "your work" : title), printable(grade.submission),
                                   formatPoints(grade.mark.points()), formatPoints(grade.mark.maxPoints()));
    for (const TestResult &test : grade.mark.tests) {
        text +=
            fmt::format("\n{}{}: {}, {} of {}\n", printable(test.name), test.hidden ? " (hidden)" : "",
                        test.passed() ? "passed" : "failed", formatPoints(test.points()), formatPoints(test.maxPoints));
        for (const std::string &line : linesAbout(test))
            text += fmt::format("  {}\n", line);
    }
    return text;
}

std::string gradescopeResults(const Grade &grade)
{
    using Json = nlohmann::ordered_json;
    Json results{{"score", grade.mark.points()}, {"output", "Graded: " + printable(grade.submission)}};
    for (const TestResult &test : grade.mark.tests)
        results["tests"].push_back(Json{{"name", test.name},
                                        {"score", test.points()},
                                        {"max_score", test.maxPoints},
                                        {"status", test.passed() ? "passed" : "failed"},
                                        {"output", fmt::to_string(fmt::join(linesAbout(test), "\n"))},
                                        {"visibility", test.hidden ? "after_published" : "visible"}});
    return results.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<> checkReportPlace(Report report, const fs::path &place, const fs::path &folderOrZip, const Project &lesson)
{
    std::error_code ignored;
    if (!isOneFile(report, place)) // whose files are checked as they are written
        return !fs::exists(place, ignored) || fs::is_directory(place, ignored)
            ? Result<>()
            : fail("{} is a file. Name a folder, or a .zip.", place.string());
    if (isEarlierReport(place))
        return {};
    std::vector<std::string> inputs = inputFilesOf(lesson);
    std::ranges::copy(filesOfSolution(lesson, readLessonDraft(lesson)), std::back_inserter(inputs));
    inputs.push_back(folderOrZip);
    std::ignore = forEachEntryBelow(
        folderOrZip, [&](const fs::directory_entry &entry, const fs::path &) { inputs.push_back(entry.path()); });
    return checkOutputFile(place, inputs);
}

Result<> writeReport(Report report, const fs::path &place, const Grading &grading)
{
    if (report == Report::Table || report == Report::Gradebook)
        return writeFileAtomically(place, report == Report::Table ? gradesAsCsv(grading) : gradebookOf(grading));
    const std::map<std::string, std::string> files = filesOfStudents(report, grading);
    if (hasExtension(place, {".zip"}))
        return writeZip(place, files);
    std::error_code ignored;
    if (isOneFile(report, place)) {
        if (files.size() > 1)
            return fail("{} can hold the results of only one student. Name a folder, or a .zip.", place.string());
        fs::create_directories(place.parent_path(), ignored);
        return writeFileAtomically(place, files.begin()->second);
    }
    for (const std::string &name : files | std::views::keys)
        if (fs::exists(fs::symlink_status(place / name, ignored)) && !isEarlierReport(place / name))
            return fail("{} exists and is no earlier report, so it may not be replaced. Name another folder.",
                        (place / name).string());
    for (const auto &[name, text] : files) {
        fs::create_directories((place / name).parent_path(), ignored);
        KP_TRY(writeFileAtomically(place / name, text));
    }
    return {};
}

} // namespace kernelpad
