#pragma once

#include "engine/workflows/grading/Grading.h"

namespace kernelpad {

std::string formatPoints(double points); // "2", "1.5"
// The first reason, or nothing.
std::string remarkOn(const Mark &mark);

// A row for each student, with a column for each test.
std::string gradesAsCsv(const Grading &grading);
// What the platform that the work came from imports: Moodle's grading worksheet, or Canvas's gradebook.
std::string gradebookOf(const Grading &grading);
// Neither tells the data of a hidden test.
std::string feedbackFor(const Grade &grade, const std::string &title);
std::string gradescopeResults(const Grade &grade);

enum class Report : std::uint8_t { Table, Gradebook, Feedback, Gradescope };

// Refuses a place at which the report would replace the lesson's files or the class's work. Ask before grading, which
// is slow.
Result<> checkReportPlace(Report report, const std::filesystem::path &place, const std::filesystem::path &folderOrZip,
                          const Project &lesson);
// The last two kinds are a file for each student, in a folder or a .zip. For Gradescope, `place` may also be the one
// .json of one student.
Result<> writeReport(Report report, const std::filesystem::path &place, const Grading &grading);

} // namespace kernelpad
