#pragma once

#include <QString>
#include <filesystem>
#include <optional>
#include <vector>

namespace kernelpad::ui {

// A lesson is known by its title, so that progress follows a copy saved under another name.
struct CourseEntry {
    QString title;
    std::filesystem::path start;
};

// In the order of their folders' names.
std::vector<CourseEntry> bundledLessons();
std::optional<CourseEntry> lessonAfter(const QString &title);

bool isLessonDone(const QString &title);
void markLessonDone(const QString &title);

} // namespace kernelpad::ui
