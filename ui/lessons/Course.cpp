#include "ui/lessons/Course.h"

#include "engine/base/Installation.h"
#include "engine/project/ProjectFile.h"
#include "ui/common/Strings.h"

#include <QSettings>
#include <algorithm>

namespace kernelpad::ui {
namespace {

constexpr auto doneLessonsKey = "lessons/done";

} // namespace

std::vector<CourseEntry> bundledLessons()
{
    std::vector<CourseEntry> lessons;
    std::error_code ignored;
    for (const auto &folder : std::filesystem::directory_iterator(resourceFolder() / "lessons", ignored))
        if (const auto start = folder.path() / "start.kpad"; const auto loaded = loadProject(start))
            lessons.push_back({toQt(loaded->project.title), start});
    std::ranges::sort(lessons, {}, &CourseEntry::start);
    return lessons;
}

std::optional<CourseEntry> lessonAfter(const QString &title)
{
    const std::vector<CourseEntry> lessons = bundledLessons();
    const auto found = std::ranges::find(lessons, title, &CourseEntry::title);
    return lessons.end() - found > 1 ? std::optional(*std::next(found)) : std::nullopt;
}

bool isLessonDone(const QString &title)
{
    return QSettings().value(doneLessonsKey).toStringList().contains(title);
}

void markLessonDone(const QString &title)
{
    QSettings settings;
    if (const QStringList done = settings.value(doneLessonsKey).toStringList(); !done.contains(title))
        settings.setValue(doneLessonsKey, done + QStringList{title});
}

} // namespace kernelpad::ui
