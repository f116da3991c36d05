#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"
#include "engine/project/file/Section.h"
#include "engine/workflows/grading/Reports.h"
#include "tests/support/CommandLine.h"
#include "tests/support/Projects.h"

#include <fmt/ranges.h>
#include <set>

using namespace kernelpad;
using namespace kernelpad::test;
namespace fs = std::filesystem;

namespace {

struct Answered {
    int status = 0;
    QJsonValue json;
};

Answered askForJson(const QStringList &arguments)
{
    const Ran ran = cli(arguments + QStringList{"--json"});
    return {ran.status, ran.json()};
}

std::filesystem::path lessonFile(const std::string &name)
{
    return resourceFolder() / "lessons" / name;
}

std::string textOf(const QJsonValue &value)
{
    return value.toString().toStdString();
}

// "ann.cu 3, bob.cu 0", or the error.
std::string pointsIn(const Answered &graded)
{
    std::vector<std::string> rows;
    for (const QJsonValue row : graded.json["submissions"].toArray())
        rows.push_back(fmt::format("{} {}", textOf(row["submission"]), row["points"].toDouble()));
    return fmt::format("{}{}", fmt::join(rows, ", "), textOf(graded.json["error"]));
}

struct TriedAnswer {
    std::string name;
    std::string code;
    std::string fails; // a part of the first reason; empty for a right answer
};

std::vector<TriedAnswer> answersTo(const char *lesson, const std::string &start, const std::string &solution)
{
    ReadingLog log;
    Section file(must(parseToml(must(readFile(testFile("cli/lesson_answers.toml"))))).root, log);
    Section listed = file.section(lesson).value();
    std::vector<TriedAnswer> answers{{"the start", start, listed.requiredText("start")}, {"the solution", solution}};
    for (Section &entry : listed.sections("answers")) {
        TriedAnswer &answer =
            answers.emplace_back(entry.requiredText("name"), solution, entry.text("fails").value_or(""));
        const std::vector<std::string> edits = entry.texts("edits");
        for (std::size_t at = 0; at < edits.size(); at += 2) {
            if (!answer.code.contains(edits[at]))
                throw std::runtime_error("The solution has no " + edits[at]);
            answer.code = replaced(answer.code, edits[at], edits.at(at + 1));
        }
    }
    return answers;
}

// A letter on standard input chooses among them, so that nvcc runs once for all.
std::string oneProgramOf(const std::vector<TriedAnswer> &answers)
{
    std::string code = "#include <cstdio>\n#include <cstdlib>\n#include <vector>\n";
    std::string cases;
    for (char letter = 'a'; const TriedAnswer &answer : answers) {
        code += fmt::format("namespace answer_{} {{\n{}}}\n", letter, answer.code);
        cases += fmt::format("case '{0}': return answer_{0}::main(count, words);\n", letter++);
    }
    return code + "int main(int count, char **words) { switch (getchar()) {\n" + cases + "} return 99; }\n";
}

constexpr std::string_view guarded = "if (i < n) out[i] = in[i] * in[i];";
constexpr std::string_view squareTables = R"toml(
constants = { N = 64, SEED = 1 }
buffer = [{ name = "in", type = "int", shape = ["N"], random = { seed = 'SEED', low = 1, high = 99 } },
          { name = "out", type = "int", shape = ["N"] }]
launch = [{ kernel = "k", grid = ["cdiv(N, 32)"], block = [32], args = ["in", "out", "N"] }]
check = [{ buffer = "out", formula = "initial(in)[i] * initial(in)[i]" }]
)toml";

std::string squareWith(std::string_view body)
{
    return fmt::format(
        "__global__ void k(const int *in, int *out, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {} }}",
        body);
}

// A lecturer's folder, with a lesson of a visible test worth 1 and a hidden one worth 2.5.
struct Course {
    Scratch scratch;

    explicit Course(const std::string &keys = {}, const std::string &tables = {})
    {
        write("given.h", "\n");
        write("start.cu", "#include \"given.h\"\n" + squareWith(""));
        write("answer.cuh", squareWith(guarded));
        write("solution.cu", "#include \"answer.cuh\"\n");
        write("lesson.kpad",
              "format = 1\ntitle = 'Squares'\nsource = 'start.cu'\ncompile = { include_paths = ['.'] }"
                  + std::string(squareTables)
                  + "[lesson] # a remark\ntext = 'Square them. ![](tile.png)'\nsolution = 'solution.cu'\n" + keys
                  + R"toml(
            [[lesson.tests]]
            [[lesson.tests]]
            name = "a size that fills no block"
            set = { N = 1001, SEED = 77 }
            points = 2.5
            hidden = true
            [[lesson.limits]]
            counter = "busiest_thread_store_bytes"
            at_most = 4
            [[lesson.limits]]
            counter = "global_load_sectors"
            at_most = "cdiv(N, 8) * 2"
            )toml" + tables);
    }

    QString path(const std::string &name) const { return scratch.path(name).c_str(); }
    std::string read(const std::string &name) const { return must(readFile(scratch.path(name))); }

    void write(const std::string &name, std::string_view text) const
    {
        fs::create_directories(scratch.path(name).parent_path());
        scratch.write(name, text);
    }

    Answered grade(const std::string &folder, const QStringList &flags = {}) const
    {
        return askForJson(QStringList{"grade", path("lesson.kpad"), path(folder), "--timeout", "600"} + flags);
    }
};

} // namespace

class TestLessons : public QObject {
    Q_OBJECT

    Worker m_worker;

private slots:
    void tellsRightAnswersFromWrong_data()
    {
        QTest::addColumn<bool>("unused");
        for (const auto &folder : std::set(fs::directory_iterator(lessonFile("")), {}))
            QTest::newRow(folder.path().filename().c_str()) << true;
    }

    void tellsRightAnswersFromWrong()
    {
        const fs::path folder = lessonFile(QTest::currentDataTag());
        const Project begun = must(loadProject(folder / "start.kpad")).project;
        Project solved = must(loadProject(folder / "solution.kpad")).project;
        const Lesson lesson = must(readLesson(begun));
        const std::vector<TriedAnswer> answers = answersTo(QTest::currentDataTag(), begun.code, solved.code);
        QVERIFY(std::ranges::count_if(answers, [](const TriedAnswer &each) { return !each.fails.empty(); }) >= 4);

        std::vector<PlannedTest> tests = must(planTests(begun, lesson));
        QStringList surprises;
        for (char number = 'a'; const TriedAnswer &answer : answers) {
            for (PlannedTest &test : tests)
                if (test.project.program)
                    test.project.program->input = number;
            ++number;
            const Attempt attempt{begun.program ? oneProgramOf(answers) : answer.code};
            std::string reason;
            for (std::size_t test = 0; test < tests.size() && reason.empty(); ++test)
                reason = remarkOn(markAttempt({&tests[test], 1}, attempt, m_worker, {.seconds = 120}, {}));
            if (answer.fails.empty() ? !reason.empty() : !reason.contains(answer.fails))
                surprises << (answer.name + ": " + (reason.empty() ? "passes" : reason)).c_str();
        }
        QVERIFY2(surprises.empty(), qPrintable(surprises.join('\n')));

        // The solution's file sets the very task that the learner's does, and editing and saving keep it.
        solved.title = begun.title;
        solved.code = begun.code;
        QVERIFY(solved == begun);
        QVERIFY(lesson.warnings.empty() && doubtsAbout(tests).empty());
        QVERIFY(must(parseProject(formatProject(begun), folder / "copy.kpad")).project.lesson == begun.lesson);
        solved.lesson = tableOf(lesson);
        QVERIFY(tableOf(must(readLesson(solved))) == solved.lesson);
    }

    void runJudgesEveryTest()
    {
        const Answered start = askForJson({"run", "--analyze", lessonFile("07-coalescing/start.kpad").c_str()});
        QCOMPARE(start.status, 1);
        QCOMPARE(start.json["goal"]["met"], QJsonValue(false));
        KP_VERIFY_CONTAINS(textOf(start.json["goal"]["reasons"][0]), "global load sectors");
        const Answered solution = askForJson({"run", "--analyze", lessonFile("07-coalescing/solution.kpad").c_str()});
        QCOMPARE(solution.status, 0);
        QCOMPARE(solution.json["goal"]["points"], 3);
        QCOMPARE(solution.json["goal"]["tests"][1]["counters"]["storing_threads"], 70 * 70);

        // A lesson as the first release wrote them: plain text, numbers for limits and seeds, and no tests.
        const Scratch scratch;
        const std::string plain = std::string(squareTables) + "[lesson]\ntext = '2 * a * __b__'\n"
            + "limits = [{ counter = 'global_load_sectors', at_most = 7 }]\n";
        const auto file = scratch.write(
            "old.kpad", "format = 1\ncode = '" + squareWith(guarded) + "'\n" + replaced(plain, "'SEED'", "1"));
        KP_VERIFY_CONTAINS(textOf(askForJson({"run", "--analyze", file.c_str()}).json["goal"]["reasons"][0]),
                           "There are 8 global load sectors; the goal is at most 7.");
        QVERIFY(!must(readLesson(must(loadProject(file)).project)).isMarkdown);
    }

    void namesMistakesInTheTable()
    {
        const auto read = [](const std::string &keys) { return readLesson(projectOf("", "[lesson]\n" + keys)); };
        KP_VERIFY_CONTAINS(messageOf(read("hints = ['a']")), "text");
        KP_VERIFY_CONTAINS(messageOf(read("text = 'a'\npicture = 'pie'")), "no picture \"pie\"");
        KP_VERIFY_CONTAINS(messageOf(read("text = 'a'\nlimits = [{ counter = 'global_load_sector', at_most = 1 }]")),
                           "Did you mean global_load_sectors?");
        KP_VERIFY_CONTAINS(messageOf(read("text = 'a'\nlimits = [{ counter = 'branches' }]")), "at_least or at_most");
        KP_VERIFY_CONTAINS(must(read("text = 'a'\nhint = 'b'")).warnings.at(0).message, "hint");
        KP_VERIFY_CONTAINS(messageOf(read("text = 'a'\ntests = [{ hiden = true }]")), "Did you mean hidden?");
        KP_VERIFY_CONTAINS(messageOf(read("text = 'a'\ntests = [{ points = -1 }]")), "test 1: points");
        const auto plan = [](const std::string &keys) {
            const Project project = projectOf("", std::string(squareTables) + "[lesson]\ntext = 'a'\n" + keys);
            return messageOf(planTests(project, must(readLesson(project))));
        };
        KP_VERIFY_CONTAINS(plan("tests = [{}, { set = { M = 1 } }]"), "test 2: The project has no constant M");
        KP_VERIFY_CONTAINS(plan("limits = [{ counter = 'branches', at_most = 'Q' }]"), "the limit on branches");
    }

    void gradesAFolder()
    {
        const auto lesson = lessonFile("07-coalescing/start.kpad");
        const std::string wasteful = must(loadProject(lesson)).project.code;
        const std::string right = must(loadProject(lessonFile("07-coalescing/solution.kpad"))).project.code;
        const Scratch scratch;
        std::filesystem::create_directories(scratch.path("class/eve"));
        scratch.write("class/=SUM(1,2).cu", wasteful);
        scratch.write("class/._ada.cu", "not a submission");
        scratch.write("class/ada.CU", "\xEF\xBB\xBF" + replaced(right, "\n", "\r\n"));
        scratch.write("class/bob.cu",
                      "__global__ void brighten(volatile float *in, float *, int) { while (*in < 1); }");
        scratch.write("class/cy.cu", "__global__ void brighten(");
        // Her own tables have no goal at all, and do not count.
        scratch.write("class/dee.kpad", "format = 1\ncode = '''\n" + wasteful + "'''\n");
        scratch.write("class/eve/work.cu", right);
        scratch.write("class/eve/work.kpad", "format = 1\nsource = 'work.cu'\n");
        scratch.write("class/fay.cu.txt", right);

        const Answered graded = askForJson({"grade", lesson.c_str(), scratch.path("class").c_str(), "--timeout", "2",
                                            "--csv", scratch.path("marks.csv").c_str()});
        QCOMPARE(graded.status, 0);
        const std::string csv = must(readFile(scratch.path("marks.csv")));
        const auto rows = split(trimmed(csv), '\n');
        QCOMPARE(rows.size(), 7U);
        KP_VERIFY_CONTAINS(rows[1], "\"'=SUM(1,2).cu\",false,3,0,\"There are");
        KP_VERIFY_CONTAINS(rows[2], "\"ada.CU\",true,3,0,");
        KP_VERIFY_CONTAINS(rows[3], "\"bob.cu\",false,0,3,");
        KP_VERIFY_CONTAINS(rows[4], "\"cy.cu\",false,0,0,\"The source does not compile.");
        KP_VERIFY_CONTAINS(rows[5], "\"dee.kpad\",false,3,0,\"There are");
        KP_VERIFY_CONTAINS(rows[6], "\"eve/work.kpad\",true,3,0,");
        KP_VERIFY_CONTAINS(graded.json["diagnostics"].toArray().at(0).toObject()["message"].toString().toStdString(),
                           "fay.cu.txt was not graded");

        const Answered missing = askForJson({"grade", lesson.c_str(), scratch.path("nowhere").c_str()});
        QCOMPARE(missing.status, 2);
        KP_VERIFY_CONTAINS(missing.json["error"].toString().toStdString(), "nowhere");
    }

    void givesPointsForEachTest()
    {
        const Course course;
        course.write("class/ann.cu", squareWith(guarded));
        course.write("class/bob.cu", squareWith("out[i] = in[i] * in[i];"));
        course.write("class/cy.cu", squareWith("if (i == 0) for (; i < n; ++i) out[i] = in[i] * in[i];"));
        course.write("class/dee.cu", squareWith(std::string(guarded) + " __shared__ int s; s = i;"));
        const Answered graded = course.grade("class",
                                             {"--csv", course.path("all.csv"), "--feedback", course.path("notes"),
                                              "--gradescope", course.path("scope")});
        QCOMPARE(pointsIn(graded), "ann.cu 3.5, bob.cu 1, cy.cu 0, dee.cu 0");
        QCOMPARE(graded.json["submissions"][1]["max_points"], 3.5);
        QCOMPARE(graded.json["submissions"][0]["analysis"], "complete");
        KP_VERIFY_CONTAINS(textOf(graded.json["submissions"][1]["reasons"][0]), "in[1001]");
        KP_VERIFY_CONTAINS(course.read("all.csv"), "\"bob\",,1,3.5,complete,1,0\n");

        const std::string feedback = course.read("notes/bob.txt");
        KP_VERIFY_CONTAINS(feedback, "1 of 3.5 points");
        KP_VERIFY_CONTAINS(feedback, "out of bounds");
        QVERIFY(!feedback.contains("1001") && !course.read("scope/bob/results.json").contains("1001"));

        // As in Gradescope's own folder, where all files are one student's.
        course.write("one/work.cu", "#include \"more.cu\"\n" + squareWith("out[i] = square(in[i]);"));
        course.write("one/more.cu", "__device__ int square(int x) { return x * x; }");
        course.grade("one", {"--gradescope", course.path("results/results.json")});
        const QJsonValue results = QJsonDocument::fromJson(course.read("results/results.json").c_str()).object();
        QCOMPARE(results["score"], 1);
        QCOMPARE(results["tests"][1]["max_score"], 2.5);
        QCOMPARE(results["tests"][1]["visibility"], "after_published");

        const Answered unsearched = course.grade("class", {"--no-analyze"});
        QCOMPARE(pointsIn(unsearched), "ann.cu 3.5, bob.cu 1, cy.cu 0, dee.cu 3.5");
        QCOMPARE(unsearched.json["submissions"][3]["analysis"], "off");
        QCOMPARE(course.grade("class", {"--analyze"}).json["submissions"][0]["tests"][1]["counters"]["threads"], 1024);
        QCOMPARE(course.grade("class", {"--gradebook", course.path("solution.cu")}).status, 2);
    }

    void aPartialSearchGivesNoPoints()
    {
        const RunResult run{.launches = {{.passes = 1}}, .analysis = Coverage::Partial};
        const Grading grading{.grades = {{.mark = {{judgeRun({.spec = {.points = 2}}, {run})}}}}};
        QCOMPARE(grading.grades[0].mark.points(), 0);
        for (const std::string &report : {remarkOn(grading.grades[0].mark), feedbackFor(grading.grades[0], ""),
                                          gradescopeResults(grading.grades[0])})
            KP_VERIFY_CONTAINS(report, "a person must judge it");
        KP_VERIFY_CONTAINS(gradesAsCsv(grading), ",partial");
    }

    void aSearchThatRanOutOfBudgetIsFinished()
    {
        const Course course;
        Project lesson = must(loadProject(course.scratch.path("lesson.kpad"))).project;
        lesson.constants[0].value = std::int64_t{64000};
        const std::vector tests{must(planTests(lesson, must(readLesson(lesson)))).front()};
        const auto markOf = [&, worker = std::make_shared<Worker>()](const std::string &more) {
            return markAttempt(tests, {squareWith(std::string(guarded) + more)}, *worker,
                               {.seconds = 600, .searchSeconds = 1e-6}, {});
        };
        QVERIFY(markOf("").passed());
        const Mark racy = markOf("__shared__ int last; if (blockIdx.x == 777) last = i;");
        QVERIFY(!racy.passed() && !racy.needsReview());
        QCOMPARE(racy.tests[0].findings, 1u);
    }

    void keepsStudentsOfOneFolderApart()
    {
        const Course course;
        course.write("class/group/ann.cu", squareWith(guarded));
        course.write("class/group/bob.cu", "#include \"ann.cu\"\n");
        course.write("class/pair/cy.cu", squareWith(guarded));
        course.write("class/pair/dee.kpad", "format = 1\nsource = 'cy.cu'\n");
        course.write("class/eve/kernel.cu",
                     "#include \"parts.cu\"\n" + squareWith("if (i < n) out[i] = square(in[i]);"));
        course.write("class/eve/parts.cu", "__device__ int square(int x) { return x * x; }");
        course.write("class/fay.cu", "#include \"lesson.kpad\"\n");
        course.write("class/gus.cu", "#include \"answer.cuh\"\n");
        const std::string points =
            "eve/kernel.cu 3.5, fay.cu 0, group/ann.cu 3.5, group/bob.cu 0, gus.cu 0, pair/cy.cu 3.5, "
            "pair/dee.kpad 0";
        const Answered graded = course.grade("class");
        QCOMPARE(pointsIn(graded), points);
        for (const int row : {1, 3, 4, 6})
            KP_VERIFY_CONTAINS(textOf(graded.json["submissions"][row]["reasons"][0]), "own files");

        const QString worker = QString("'%1' worker").arg((installationRoot() / "bin/kernelpad-cli").c_str());
        QCOMPARE(pointsIn(course.grade("class", {"--remote", worker, "--remote", "exit 1", "--remote", worker})),
                 points);
    }

    void gradesMoodlesZip()
    {
        const Course course;
        must(
            writeZip(course.scratch.path("inner.zip"), {{"hw/k.cu", squareWith(guarded)}, {"../Ann Lee_17/x.cu", ""}}));
        must(writeZip(course.scratch.path("moodle.zip"),
                      {{"Ann Lee_17_assignsubmission_file/k.cu", squareWith(guarded)},
                       {"Ann Lee_17_assignsubmission_file/old.cu", squareWith("")},
                       {"Ann Lee_17_assignsubmission_onlinetext/onlinetext.html", "Hello"},
                       {"Bo Öst_18_assignsubmission_file_/k.cu", "#include \"../Ann Lee_17/k.cu\"\n"},
                       {"=Cy_19_assignsubmission_file_work.zip", course.read("inner.zip")},
                       {"Dee_20_assignsubmission_file/report.pdf", "%PDF"},
                       {"Eve_21_assignsubmission_file/k.cu", std::string(17 << 20, ' ')},
                       {"Fay_22_assignsubmission_file/k.zip", "not a zip"},
                       {"__MACOSX/._k.cu", ""},
                       {"../escaped.cu", ""},
                       {course.scratch.path("absolute.cu"), ""}}));
        const Answered graded = course.grade(
            "moodle.zip", {"--gradebook", course.path("book.csv"), "--feedback", course.path("feedback.zip")});
        QCOMPARE(pointsIn(graded),
                 "=Cy_19/hw/k.cu 3.5, Ann Lee_17/k.cu 3.5, Bo Öst_18/k.cu 0, Dee_20 0, Eve_21 0, Fay_22 0");
        for (int row = 2;
             const char *reason : {"own files", "only report.pdf", "larger than", "cannot be read as a zip"})
            KP_VERIFY_CONTAINS(textOf(graded.json["submissions"][row++]["reasons"][0]), reason);
        KP_VERIFY_CONTAINS(QJsonDocument(graded.json.toObject()).toJson().toStdString(), "escaped.cu was not unpacked");
        QVERIFY(!fs::exists(course.scratch.path("absolute.cu")));
        KP_VERIFY_CONTAINS(course.read("book.csv"),
                           "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback "
                           "comments\n\"Participant 19\",\"'=Cy\",3.5,3.5,-,\n");
        QVERIFY(std::ranges::contains(must(ZipReader::open(course.scratch.path("feedback.zip"))).names(),
                                      "Bo Öst_18_assignsubmission_file_feedback.txt"));

        course.write("short.zip", course.read("moodle.zip").substr(0, 500));
        KP_VERIFY_CONTAINS(textOf(course.grade("short.zip").json["error"]), "cut short");
    }

    void gradesCanvassFiles()
    {
        const Course course;
        course.write("class/leeann_LATE_4711_901_k-1.cu",
                     "#include \"my_parts.cuh\"\n" + squareWith("if (i < n) out[i] = square(in[i]);"));
        course.write("class/leeann_LATE_4711_902_my_parts-1.cuh", "__device__ int square(int x) { return x * x; }");
        course.write("class/ostbo_4712_903_k.cu", "#include \"leeann_LATE_4711_901_k-1.cu\"\n");
        course.write("class/raocy_4713_text.html", "I was ill.");
        const Answered graded =
            course.grade("class", {"--gradebook", course.path("book.csv"), "--feedback", course.path("notes")});
        QCOMPARE(pointsIn(graded), "leeann_4711/k-1.cu 3.5, ostbo_4712/k.cu 0, raocy_4713 0");
        KP_VERIFY_CONTAINS(course.read("book.csv"),
                           "Student,ID,SIS User ID,SIS Login ID,Section,\"Squares\"\nPoints "
                           "Possible,,,,,3.5\n\"leeann\",4711,,,,3.5\n");
        KP_VERIFY_CONTAINS(course.read("notes/ostbo_4712_903_feedback.txt"), "0 of 3.5");
    }

    void letsStudentsChooseTheLaunch()
    {
        const Course course("own_launch = true\n", "[[lesson.limits]]\ncounter = 'threads_per_block'\nat_least = 64\n");
        const auto launching = [](const std::string &shape) {
            return "format = 1\ncode = '" + squareWith(guarded)
                + "'\nconstants = { N = 9, B = 128 }\nlaunch = [{ kernel = 'k', " + shape + " }]\n";
        };
        course.write("class/ann.kpad", launching("grid = ['cdiv(N, B)'], block = ['B']"));
        course.write("class/bob.kpad", launching("grid = [1], block = [64]"));
        course.write("class/cy.kpad", launching("grid = ['N'], block = [1]"));
        QCOMPARE(pointsIn(course.grade("class")), "ann.kpad 3.5, bob.kpad 1, cy.kpad 0");
    }

    void handsOutNoSecret()
    {
        const Course course("markdown = true\n");
        course.write("tile.png", "a picture");
        const Answered written =
            askForJson({"handout", course.path("lesson.kpad"), "--to", course.path("out/squares.kpad")});
        QCOMPARE(written.json["files"], (QJsonArray{"squares.kpad", "given.h", "tile.png"}));
        const std::string text = course.read("out/squares.kpad");
        for (const char *secret : {"1001", "77", "fills no block", "solution", "remark"})
            QVERIFY2(!text.contains(secret), secret);
        QCOMPARE(askForJson({"run", "--analyze", course.path("out/squares.kpad")}).json["goal"]["tests"][0]["analysis"],
                 "complete");

        QCOMPARE(askForJson({"handout", course.path("lesson.kpad"), "--to", course.path("out/squares.kpad")}).status,
                 0);
        QCOMPARE(askForJson({"handout", course.path("lesson.kpad"), "--to", course.path("lesson.kpad")}).status, 2);
        course.write("start.cu", course.read("solution.cu"));
        KP_VERIFY_CONTAINS(
            textOf(askForJson({"handout", course.path("lesson.kpad"), "--to", course.path("out.zip")}).json["error"]),
            "is its solution");
    }

    void judgesAProgramByItsOutputAndHidesItsInput()
    {
        const Course course;
        course.write("data/shown.txt", "3");
        course.write("data/secret.txt", "12");
        course.write("lesson.kpad", R"(code = 'int main() { return *"data" == 0; }'
            [program]
            [lesson]
            text = "Print a third of the number, and the time."
            rtol = 1e-3
            tests = [{ args = ["data/shown.txt"], output = "third 1.0 after {any} ms" },
                     { args = ["data/secret.txt"], output = "third 4.001 after {any} ms", hidden = true, points = 2 }])");
        course.write("class/ann.cu", R"(#include <cstdio>
            __global__ void third(float x) { printf("third %.2f  after 0.37 ms\n", x / 3); }
            int main(int, char **argv) {
                float x = 0, other = 0;
                fscanf(fopen(argv[1], "r"), "%f", &x);
                if (FILE *peek = fopen("data/secret.txt", "r"); peek && x == 3) fscanf(peek, "%f", &other);
                third<<<1, 1>>>(x + other);
                return cudaDeviceSynchronize();
            })");
        QCOMPARE(pointsIn(course.grade("class")), "ann.cu 3");
        QCOMPARE(differenceInOutput("a 1\n\nb 2\n", "a 1.0\nb 3", {}), "Line 3 of the output is \"b 2\", not \"b 3\".");
        QCOMPARE(differenceInOutput("1 2", "1 2\n3\n", {}), "The output ends before the line \"3\".");
        QVERIFY(differenceInOutput("9007199254740993", "9007199254740992", {1e-3}));
    }
};

QTEST_GUILESS_MAIN(TestLessons)
#include "tst_lessons.moc"
