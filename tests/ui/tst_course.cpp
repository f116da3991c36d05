#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"
#include "engine/project/ProjectFile.h"
#include "tests/support/Window.h"
#include "ui/lessons/Course.h"

#include <QDialog>
#include <QImage>
#include <QListWidget>
#include <QMenuBar>
#include <QTabWidget>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextCursor>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

void awaitLabel(const Window &app, const QString &label, const std::string &part)
{
    if (!QTest::qWaitFor([&] { return app.textOf(label).contains(part); }, patience))
        throw std::runtime_error("The label says: " + app.textOf(label));
}

void awaitVerdict(const Window &app, const std::string &part)
{
    awaitLabel(app, "lessonVerdict", part);
}

// With no window manager, nothing else gives a window the keyboard.
void activate(QWidget *window)
{
    QApplication::processEvents();
    window->activateWindow();
    Window::waitUntil([window] { return QApplication::activeWindow() == window; });
}

void chooseInTeachMenu(Window &app, const QString &action)
{
    auto *menu = app.child<QMenu>("teachMenu");
    QMenuBar *bar = app.window.menuBar();
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(menu->menuAction()).center());
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(app.child<QAction>(action)).center());
}

void showPage(const Window &app, int page)
{
    QTabBar *tabs = app.child<QTabWidget>("lessonPages")->tabBar();
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(page).center());
}

QWidget *studentWindow()
{
    for (QWidget *window : QApplication::topLevelWidgets())
        if (window->objectName() == "studentWindow" && window->isVisible())
            return window;
    throw std::runtime_error("There is no student's window");
}

} // namespace

class TestCourse : public QObject {
    Q_OBJECT

private slots:
    void takesALessonFromTheWelcomePage()
    {
        Window app;
        QVERIFY(!app.child<QWidget>("lessonPanel")->isVisible());
        const auto folder = resourceFolder() / "lessons/07-coalescing";
        const std::string bundled = must(readFile(folder / "start.kpad"));

        QTest::keyClick(&app.window, Qt::Key_F1, Qt::ShiftModifier);
        auto *lessons = app.child<QListWidget>("welcomeLessons");
        QCOMPARE(lessons->count(), 19);
        lessons->setCurrentRow(6);
        QTest::keyClick(lessons, Qt::Key_Return);
        QTRY_COMPARE(app.textOf("lessonTitle"), "Coalescing");
        QVERIFY(app.child<QWidget>("lessonPanel")->isVisible());
        app.scheduler.run();
        awaitVerdict(app, "global load sectors");
        QVERIFY(!ui::isLessonDone("Coalescing"));

        QCOMPARE(app.textOf("lessonHints"), "");
        app.click("lessonHint");
        QCOMPARE(app.textOf("lessonHints"), "A warp is made of threads with consecutive threadIdx.x.");

        QTextCursor cursor(app.document.mainSource().textDocument());
        cursor.select(QTextCursor::Document);
        cursor.insertText(QString::fromStdString(must(loadProject(folder / "solution.kpad")).project.code));
        app.scheduler.run();
        awaitVerdict(app, "Goal met");
        QVERIFY(ui::isLessonDone("Coalescing"));
        QVERIFY(app.workspace.store.needsName());
        QCOMPARE(must(readFile(folder / "start.kpad")), bundled);

        app.click("nextLesson");
        QTRY_COMPARE(app.textOf("lessonTitle"), "Shared tiles and barriers");
        app.scheduler.run();
        awaitVerdict(app, "tile[");
        QVERIFY(!ui::isLessonDone("Shared tiles and barriers"));

        app.openExample("vector-add");
        QTRY_VERIFY(!app.child<QWidget>("lessonPanel")->isVisible());
    }

    void aChangedLaunchMeetsNoGoal()
    {
        Window app;
        app.open(resourceFolder() / "lessons/03-grid-stride-loops/start.kpad");
        app.type("gridX", "10");
        app.scheduler.run();
        awaitVerdict(app, "change only the code");
        QVERIFY(!ui::isLessonDone("Grid-stride loops"));
    }

    void keepsTheAnswerAndOffersTheSolutionAfterATry()
    {
        Window app;
        const auto lesson = resourceFolder() / "lessons/01-one-thread-one-element/start.kpad";
        const auto *solution = app.child<QAbstractButton>("lessonSolution");
        app.open(lesson);
        app.retype("int i", "/* no change */ int  i");
        app.run();
        awaitVerdict(app, "Not yet");
        app.retype("threadIdx.x", "threadIdx.x + blockIdx.x");
        app.run();
        awaitVerdict(app, "Not yet");
        QVERIFY(solution->isVisible() && !solution->isEnabled());

        app.retype("blockIdx.x", "blockIdx.x * 7");
        app.run();
        awaitVerdict(app, "1 of 3 tests passed");
        app.click("runFailedTest");
        app.settle();
        QCOMPARE(app.latestRun.result()->launches.at(0).shape.block.x, 12U);
        app.click("lessonSolution");
        KP_VERIFY_CONTAINS(app.child<QPlainTextEdit>("solutionText")->toPlainText().toStdString(),
                           "blockDim.x + threadIdx.x");
        QVERIFY(app.window.close()); // with no question

        ui::Workspace next;
        ui::MainWindow window(next);
        window.files().start();
        window.show();
        KP_VERIFY_CONTAINS(next.document.project().code, "blockIdx.x * 7");
        auto *startOver = window.findChild<QAbstractButton *>("startOver");
        QTRY_VERIFY(startOver->isVisible() && startOver->isEnabled());
        QTest::mouseClick(startOver, Qt::LeftButton);
        QCOMPARE(next.document.project().code, must(loadProject(lesson)).project.code);
    }

    void takesALecturerFromAnEmptyWindowToAGradedClass()
    {
        Window app;
        const Scratch scratch;
        QTest::keyClick(&app.window, Qt::Key_N, Qt::ControlModifier);
        app.settle();
        const std::string right = app.document.project().code;
        app.window.showPanel("checks");
        app.click("addCheck");
        app.type("checkFormula", "initial(in)[i] * initial(in)[i]");
        QVERIFY(app.run()->checks.at(0).passed());

        chooseInTeachMenu(app, "writeLesson");
        auto *editor = app.child<QDialog>("lessonEditor");
        activate(editor);
        app.type("lessonTitleField", "Squares");
        app.type("lessonTextField", "Square **every** element. <b>");
        QImage picture(900, 20, QImage::Format_RGB32);
        picture.fill(Qt::red);
        QVERIFY(picture.save(scratch.path("a row.png").c_str()));
        Window::answerFileDialog(scratch.path("a row.png"));
        app.click("addLessonPicture");
        activate(editor);
        const QTextDocument *shown = app.child<QTextBrowser>("lessonTextPreview")->document();
        KP_VERIFY_CONTAINS(shown->toPlainText().toStdString(), "Square every element. <b>");
        QCOMPARE(shown->resource(QTextDocument::ImageResource, QUrl("a-row")).value<QImage>().width(), 900);
        QVERIFY(shown->size().width() < 900);

        showPage(app, 1);
        app.click("addTest");
        app.click("addTest");
        const QString size = app.document.project().constants.at(0).name.c_str();
        app.typeInCell("testTable", 0, 1, size + " = 256");
        app.typeInCell("testTable", 1, 1, size + " = 1001");
        app.typeInCell("testTable", 1, 2, "2");
        app.typeInCell("testTable", 1, 3, "yes");
        showPage(app, 2);
        app.click("takeLimits");
        awaitLabel(app, "lessonStatus", "The limits are");
        const QAbstractItemModel *limits = app.child<QTableView>("limitTable")->model();
        QCOMPARE(limits->index(0, 2).data(), "8");
        QCOMPARE(limits->index(2, 3).data(), "32, 126");
        QVERIFY(limits->index(2, 2).data().toString().startsWith(size));

        app.click("previewLesson");
        awaitLabel(app, "lessonStatus", "is its solution");
        app.reactivate();
        app.window.showPanel("constants");
        app.typeInCell("constantTable", 0, 0, "COUNT");
        QVERIFY(limits->index(2, 2).data().toString().startsWith("COUNT"));
        app.retype("out[i] = in[i] * in[i];", "out[i] = 0;");
        activate(editor);
        app.click("tryLesson");
        awaitLabel(app, "lessonStatus", "The starting code fails: out is wrong");
        app.click("previewLesson");
        QTRY_COMPARE(studentWindow()->findChild<QLabel *>("lessonTitle")->text(), "Squares");
        QVERIFY(!studentWindow()->findChild<QWidget *>("lessonSolution")->isVisible());
        activate(editor);
        app.click("exportHandout");
        Window::answerFileDialog(scratch.path("handout.kpad"));
        awaitLabel(app, "lessonStatus", "Wrote");
        const std::string handout = must(readFile(scratch.path("handout.kpad")));
        QVERIFY(!handout.contains("1001") && !handout.contains("out[i] = in[i]") && handout.contains("a-row"));

        must(writeZip(
            scratch.path("class.zip"),
            {{"Ann_1_assignsubmission_file/handout.kpad", replaced(handout, "out[i] = 0;", "out[i] = in[i] * in[i];")},
             {"Bob_2_assignsubmission_file/k.cu", replaced(right, "if (i < n)", "")},
             {"Cy_3_assignsubmission_file/k.cu", replaced(right, "if (i < n)", "if (i == 0) for (; i < n; ++i)")}}));
        activate(editor);
        app.click("gradeFromEditor");
        auto *grading = app.child<QDialog>("gradingDialog");
        activate(grading);
        Window::answerFileDialog(scratch.path("class.zip"));
        app.click("gradeZip");
        awaitLabel(app, "gradingStatus", "1 of 3 have all the points");
        const QAbstractItemModel *grades = app.child<QTableView>("gradeTable")->model();
        QCOMPARE(grades->index(1, 1).data(), "1 of 3");
        KP_VERIFY_CONTAINS(grades->index(2, 2).data().toString().toStdString(), "One thread stores");
        activate(grading);
        app.click("exportGradebook");
        Window::answerFileDialog(scratch.path("book.csv"));
        awaitLabel(app, "gradingStatus", "Wrote");
        KP_VERIFY_CONTAINS(must(readFile(scratch.path("book.csv"))), "\"Participant 2\",\"Bob\",1,3,");

        activate(grading);
        app.clickCell("gradeTable", 1);
        QTest::keyClick(app.child<QTableView>("gradeTable"), Qt::Key_Return);
        const auto *code = studentWindow()->findChild<QPlainTextEdit *>("editor");
        QTRY_COMPARE(code->textCursor().block().text().trimmed(), "out[i] = in[i] * in[i];");
        KP_VERIFY_CONTAINS(studentWindow()->findChild<QLabel *>("noticeText")->text().toStdString(), "in[1001]");
        QTRY_VERIFY_WITH_TIMEOUT(studentWindow()->findChild<QAbstractItemView *>("problems")->model()->rowCount() > 0,
                                 patience);
    }

    void writesAProgramsAssignment()
    {
        Window app;
        QTest::keyClick(&app.window, Qt::Key_N, Qt::ControlModifier);
        app.settle();
        app.paste("#include <cstdio>\n__global__ void k(int n) { printf(\"twice %d\\n\", 2 * n); }\n"
                  "int main(int count, char **words) { k<<<1, 1>>>(count > 1 ? atoi(words[1]) : 0); return "
                  "cudaDeviceSynchronize(); }\n");
        app.settle();
        chooseInTeachMenu(app, "writeLesson");
        activate(app.child<QDialog>("lessonEditor"));
        showPage(app, 1);
        app.click("addTest");
        app.typeInCell("testTable", 0, 4, "21");
        app.click("takeOutput");
        awaitLabel(app, "lessonStatus", "what the solution printed");
        QCOMPARE(app.child<QTableView>("testTable")->model()->index(0, 7).data(), "twice 42\\n");

        app.reactivate();
        awaitVerdict(app, "Run with Ctrl+Enter"); // and no host code of the editor's has run unasked
        app.run();
        awaitVerdict(app, "Goal met");
    }

    void checksTheSetUp()
    {
        const Window app;
        app.child<QAction>("checkSetUp")->trigger();
        QTRY_COMPARE_WITH_TIMEOUT(app.textOf("setUpSummary"), "Kernelpad is ready.", patience);
        KP_VERIFY_CONTAINS(app.child<QTextBrowser>("setUpDetails")->toPlainText().toStdString(), "libnvrtc.so");
    }
};

QTEST_MAIN(TestCourse)
#include "tst_course.moc"
