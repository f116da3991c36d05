#include "engine/workflows/lesson/Handout.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"
#include "engine/project/InputFiles.h"
#include "engine/project/Plan.h"
#include "engine/project/ProjectFile.h"
#include "engine/workflows/lesson/GivenFiles.h"
#include "engine/workflows/lesson/Marking.h"

#include <algorithm>

namespace kernelpad {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view handoutHeading = "# A class's copy of a lesson. Open it in Kernelpad.\n";
constexpr std::uint64_t maxHandedBytes = std::uint64_t{1} << 30;

// The files that go with a handout, by their place beside it.
class HandedFiles {
public:
    // A file keeps its place below the first of `roots` that holds it.
    Result<std::string> add(const fs::path &file, const std::vector<fs::path> &roots)
    {
        std::error_code ignored;
        const fs::path real = fs::weakly_canonical(file, ignored);
        fs::path place = file.filename();
        for (const fs::path &root : roots) {
            if (const fs::path base = fs::weakly_canonical(root, ignored); liesBelow(real, base)) {
                place = real.lexically_relative(base);
                break;
            }
        }
        const std::string bytes = KP_TRY(readFile(real, maxHandedBytes));
        if (contents.try_emplace(place, bytes).first->second != bytes)
            return fail("The handout would need two files called {}. Rename one.", place.string());
        return place.string();
    }

    std::map<std::string, std::string> contents;
};

// Makes `handout` name its files as they will lie beside it.
Result<HandedFiles> gatherFiles(Project &handout, const Lesson &lesson, std::span<const PlannedTest> tests,
                                const std::set<std::string> &withheld)
{
    const fs::path folder = handout.folder;
    std::vector<fs::path> roots;
    for (const std::string &path : handout.compile.includePaths)
        roots.push_back(folder / path);
    roots.insert(roots.begin(), fs::path(sourceOf(handout).path).parent_path());
    // Each file is found as before: beside the source, or in an include path that is inside that folder.
    std::erase_if(handout.compile.includePaths, [&](std::string &path) {
        const fs::path below = (folder / path).lexically_normal().lexically_relative(roots.front());
        path = below;
        return below.empty() || *below.begin() == "..";
    });

    std::vector<PlannedTest> visible;
    std::ranges::copy_if(tests, std::back_inserter(visible), [](const PlannedTest &test) { return !test.spec.hidden; });
    if (visible.empty())
        visible.push_back(KP_TRY(planTests(handout, lesson)).front());
    HandedFiles files;
    for (const PlannedTest &test : visible)
        for (const std::string &file : KP_TRY(filesGivenIn(test, tests, withheld)))
            KP_TRY(files.add(file, roots));
    std::vector<std::string *> named = dataPathsOf(handout);
    if (handout.program)
        for (std::string &source : handout.program->sources)
            named.push_back(&source);
    for (std::string *path : named) {
        if (std::error_code ignored; withheld.contains(fs::weakly_canonical(folder / *path, ignored)))
            return fail("The handout would need {}, which is part of the solution.", *path);
        *path = KP_TRY(files.add(folder / *path, roots));
    }
    for (const std::string &name : lesson.isMarkdown ? picturesNamedIn(lesson.text) : std::vector<std::string>()) {
        if (lesson.pictures.contains(name))
            continue;
        if (!liesBelow((folder / name).lexically_normal(), folder))
            return fail("The picture {} lies outside the lesson's folder.", name);
        KP_TRY(files.add(folder / name, {folder}));
    }
    handout.sourcePath.clear();
    return files;
}

Result<> writeSideBySide(const fs::path &file, const std::string &text, const HandedFiles &files)
{
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(file, ignored)) && !readFile(file).value_or("").starts_with(handoutHeading))
        return fail("{} exists and is no earlier handout, so it may not be replaced. Write to another file.",
                    file.string());
    std::vector<std::pair<fs::path, std::string_view>> missing;
    for (const auto &[name, bytes] : files.contents) {
        const fs::path place = file.parent_path() / name;
        if (!fs::exists(fs::symlink_status(place, ignored)))
            missing.emplace_back(place, bytes);
        else if (readFile(place, maxHandedBytes) != bytes)
            return fail(
                "The handout needs its own {}, and another is there. Write it to an empty folder, or as a .zip.",
                place.string());
    }
    missing.emplace_back(file, text);
    for (const auto &[place, bytes] : missing) {
        fs::create_directories(place.parent_path(), ignored);
        KP_TRY(writeFileAtomically(place, bytes));
    }
    return {};
}

} // namespace

Result<Project> handoutOf(Project project)
{
    if (!isLesson(project))
        return fail("The project has no [lesson] table, so there is nothing to hand out.");
    Lesson lesson = KP_TRY(readLesson(project));
    if (const Result<Attempt> solution = solutionOf(project, lesson);
        solution && withoutSpaces(solution->code) == withoutSpaces(project.code))
        return fail("The lesson's code is its solution. Change it into what the class should start from.");
    std::erase_if(lesson.tests, [](const LessonTest &test) { return test.hidden; });
    for (LessonTest &test : lesson.tests)
        test.unknown.clear();
    std::erase_if(lesson.pictures, [&](const auto &picture) { return !lesson.text.contains(picture.first); });
    lesson.solutionFile.clear();
    lesson.solutionCode.clear();
    lesson.unknown.clear();
    project.lesson = tableOf(lesson);
    project.unknown.clear();
    return project;
}

Result<WrittenHandout> writeHandout(const Project &project, const fs::path &file, const Job &job)
{
    const std::string extension = lowercase(file.extension().string());
    if (extension != ".kpad" && extension != ".zip")
        return fail("A handout's name ends in .kpad, or in .zip for one file that holds all that it needs.");
    Project handout = KP_TRY(handoutOf(project));
    const Lesson lesson = KP_TRY(readLesson(project));
    const std::vector<PlannedTest> tests = KP_TRY(planTests(project, lesson));
    HandedFiles files =
        KP_TRY(gatherFiles(handout, KP_TRY(readLesson(handout)), tests, filesOfSolution(project, lesson)));

    WrittenHandout written{.warnings = doubtsAbout(tests)};
    Worker worker;
    job.report({"Trying the starting code"});
    if (!markAttempt(tests, attemptIn(project), worker, {}, job).firstFailure())
        written.warnings.push_back(
            {Severity::Warning, {}, "The code in the handout passes every test already. Is it the solution?"});
    KP_TRY(job.checkStop());

    const std::string text = std::string(handoutHeading) + formatProject(handout);
    const std::string name = fs::path(file).replace_extension(".kpad").filename();
    written.files = {name};
    for (const auto &[place, bytes] : files.contents)
        written.files.push_back(place);
    if (extension == ".kpad") {
        KP_TRY(writeSideBySide(file, text, files));
        return written;
    }
    KP_TRY(checkOutputFile(file, project));
    files.contents[name] = text;
    KP_TRY(writeZip(file, files.contents));
    return written;
}

std::vector<std::string> picturesNamedIn(std::string_view markdown)
{
    std::vector<std::string> names;
    for (std::size_t at = 0; (at = markdown.find("](", markdown.find("![", at))) != std::string_view::npos;) {
        at += 2;
        const bool isBracketed = markdown.substr(at).starts_with('<');
        at += isBracketed;
        const std::string_view name = markdown.substr(at, markdown.find_first_of(isBracketed ? ">" : " )", at) - at);
        if (!name.empty() && !name.contains(':'))
            names.push_back(replaced(name, "%20", " "));
    }
    return names;
}

} // namespace kernelpad
