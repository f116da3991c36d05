// Presenting, pictures for slides, and prepared lectures, in the window.
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "tests/support/ThreadsFixture.h"
#include "ui/lecture/LectureStore.h"
#include "ui/lecture/LectureWindow.h"
#include "ui/lessons/LessonPanel.h"

#include <QImageReader>
#include <QXmlStreamReader>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace kernelpad::ui;

class LecturesTest : public ThreadsFixture {
    Q_OBJECT

    LectureWindow &present()
    {
        QTest::keyClick(&m_window->window, Qt::Key_F11, Qt::ShiftModifier);
        auto &lecture = *m_window->child<LectureWindow>("lectureWindow");
        lecture.showNormal();
        lecture.resize(1366, 768);
        keyIn(lecture, Qt::Key_Shift);
        return lecture;
    }

    static void keyIn(LectureWindow &lecture, Qt::Key key)
    {
        QTest::keyClick(&lecture, key);
        QApplication::processEvents();
        Window::waitUntil([&] { return !lecture.variant(0).feed().isBusy() && !lecture.variant(1).feed().isBusy(); });
    }

    void leave(LectureWindow &lecture)
    {
        const QPointer<QWidget> shown = &lecture;
        QTest::keyClick(&lecture, Qt::Key_Escape);
        Window::waitUntil([&] { return !shown; });
        m_window->reactivate();
    }

    void trigger(const QString &action, const std::filesystem::path &file)
    {
        Window::answerFileDialog(file);
        m_window->child<QAction>(action)->trigger();
        m_window->reactivate();
    }

private slots:
    void aNoteThatDoesNotFitGoesBelowItsLine()
    {
        ThreadsWindow &w = *m_window;
        w.show(testFile("threads/matrix_product.kpad"));
        w.clickOn({}, 5);
        w.key(Qt::Key_F11);
        w.window.showNormal();
        w.window.resize(1366, 768);
        w.rest();
        QVERIFY(QFontInfo(w.editor().font()).pixelSize() >= 20);
        QVERIFY(w.editor().noteHeightBelow(w.editor().document()->findBlockByNumber(10)) > 0);
        w.key(Qt::Key_F11);
        w.window.resize(1366, 720);
        w.pressInView(Qt::Key_Escape);
        w.moveTo({1, 1});
        w.rest();
        QCOMPARE(w.editor().noteHeightBelow(w.editor().document()->findBlockByNumber(10)), 0);
    }

    void aTaskIsNotCutOffWhilePresenting()
    {
        ThreadsWindow &w = *m_window;
        w.open(resourceFolder() / "lessons/09-bank-conflicts/start.kpad");
        const auto *lesson = w.child<LessonPanel>("lessonPanel");
        QTRY_COMPARE(lesson->hiddenHeight(), 0);
        w.key(Qt::Key_F11);
        w.window.showNormal();
        w.window.resize(1366, 768);
        w.rest();
        QTRY_COMPARE(lesson->hiddenHeight(), 0);
        w.key(Qt::Key_F11);
        w.window.resize(1366, 720);
    }

    void exportsForSlides()
    {
        ThreadsWindow &w = *m_window;
        w.show(testFile("threads/vector_add.kpad"));
        w.clickOn({}, 133);
        trigger("exportThreads", m_folder.path("picture.svg"));
        QXmlStreamReader svg(QByteArray::fromStdString(must(readFile(m_folder.path("picture.svg")))));
        QString text;
        while (!svg.atEnd()) {
            svg.readNext();
            QVERIFY(svg.name() != u"image");
            QVERIFY(svg.name() != u"text" || svg.isEndElement() || svg.attributes().value("font-family").contains(','));
            text += svg.text();
        }
        QVERIFY(!svg.hasError() && text.contains("writes C[133]"));

        trigger("exportAnimation", m_folder.path("steps.gif"));
        Window::waitUntil([&] { return w.noticeText().contains("steps.gif"); });
        QImageReader gif(m_folder.path("steps.gif").c_str());
        QCOMPARE(gif.imageCount(), w.scene().history->blockStepCount());
        QCOMPARE(gif.loopCount(), -1);
        const QImage first = gif.read();
        QCOMPARE(first.size(), QSize(1280, 720));
        QCOMPARE(first.pixelColor(1279, 0), w.view.picture().style().card);
        QCOMPARE(gif.nextImageDelay(), 500);
        const QImage second = gif.read();
        QVERIFY(second != first);
        QCOMPARE(second.pixel(1279, 0), first.pixel(1279, 0));
    }

    void walksTheExampleLecture()
    {
        ThreadsWindow &w = *m_window;
        w.child<QAction>("exampleLecture")->trigger();
        LectureWindow &lecture = present();
        const auto sceneOf = [&](int side) { return lecture.variant(side).feed().scene(); };
        const auto readsOfA = [&](int side) { return sceneOf(side)->footprint->arrays[0].read.size(); };
        QVERIFY(QFontInfo(lecture.findChild<QLabel *>("lectureCaption")->font()).pixelSize() >= 28);
        QVERIFY(QFontInfo(lecture.findChild<QWidget *>("lectureSource")->font()).pixelSize() >= 20);
        for (int step = 1; step <= 4; ++step)
            keyIn(lecture, Qt::Key_PageDown);
        QCOMPARE(sceneOf(0)->currentLine().number, 13);
        keyIn(lecture, Qt::Key_PageUp);
        QCOMPARE(sceneOf(0)->currentLine().number, 10);
        keyIn(lecture, Qt::Key_F10);
        QCOMPARE(sceneOf(0)->currentLine().number, 11);
        keyIn(lecture, Qt::Key_B);
        QVERIFY(!lecture.variant(0).isVisible());
        for (const Qt::Key next : {Qt::Key_B, Qt::Key_Right, Qt::Key_Space})
            keyIn(lecture, next);

        QCOMPARE(lecture.step(), 5);
        QCOMPARE(std::pair(readsOfA(0), readsOfA(1)), std::pair(16UZ, 2UZ));
        const auto sectors = [&](int side) {
            return lecture.variant(side).findChild<QLabel *>("globalSectors")->text();
        };
        Window::waitUntil([&] { return sectors(0) != "…" && sectors(1) != "…"; });
        QCOMPARE(sectors(0) + " " + sectors(1), "672 160");
        ThreadsView &left = lecture.variant(0).picture();
        QTest::mouseClick(&left, Qt::LeftButton, {}, left.picture().panes()[1].rectOf(37).center().toPoint());
        keyIn(lecture, Qt::Key_Shift);
        QCOMPARE(std::pair(sceneOf(0)->footprint->threads.read.size(), sceneOf(1)->footprint->threads.read.size()),
                 std::pair(16UZ, 2UZ));
        leave(lecture);
    }

    void preparesALecture()
    {
        ThreadsWindow &w = *m_window;
        const std::filesystem::path file = m_folder.path("talk.klecture");
        w.show(testFile("threads/reduction.kpad"));
        trigger("newLecture", file);
        w.clickOn({}, 67);
        w.editor().goTo(11);
        w.key(Qt::Key_F7);
        w.key(Qt::Key_F7);
        const trace::When stepped = w.scene().blockStep;
        w.key(Qt::Key_A, Qt::ControlModifier | Qt::ShiftModifier);
        QTest::keyClicks(QApplication::focusWidget(), "<b>Half</b> are \"idle\"");
        w.show(testFile("threads/vector_add.kpad"));
        w.key(Qt::Key_A, Qt::ControlModifier | Qt::ShiftModifier);
        w.choose("stepBeside", "line 11");
        w.click("removeStepButton");
        w.click("undoLectureButton");

        const Lecture saved = must(LectureFile(file).read()).lecture;
        QCOMPARE(saved.steps.size(), 2);
        QCOMPARE(saved.steps[0].caption, "<b>Half</b> are \"idle\"");
        QVERIFY(saved.steps[1].beside == saved.steps[0].side);
        QCOMPARE(saved.projectOf(saved.steps[1].side).code, w.document.project().code);

        QVERIFY(w.window.files().open(file));
        LectureWindow &lecture = present();
        QCOMPARE(lecture.variant(0).feed().scene()->blockStep, stepped);
        QCOMPARE(lecture.variant(0).feed().scene()->explainedThread, 3U);
        leave(lecture);
        w.click("openStepButton");
        Window::waitUntil([&] { return w.panel.loader().scene() && w.scene().blockStep; });
        QCOMPARE(w.scene().blockStep, stepped);
    }

    void aLectureIsNeverLostAndReplacesNoFile()
    {
        ThreadsWindow &w = *m_window;
        const std::string example = must(readFile(LectureStore::exampleFile()));
        const std::filesystem::path file = m_folder.write("mine.klecture", "# A comment\n" + example);
        trigger("newLecture", file);
        KP_VERIFY_CONTAINS(w.noticeText(), "mine.klecture exists already");
        Window::drop(&w.window, file);
        QTRY_COMPARE(w.textOf("lectureFile"), "mine.klecture");
        w.reactivate();
        w.click("removeStepButton");
        QVERIFY(must(readFile(file)).starts_with("# A comment\n"));

        m_folder.write("mine.klecture", "theirs");
        w.click("removeStepButton");
        QCOMPARE(must(readFile(file)), "theirs");
        QCOMPARE(must(LectureFile(m_folder.path("mine-2.klecture")).read()).lecture.steps.size(), 6);
        KP_VERIFY_CONTAINS(w.noticeText(), "goes on as");

        w.child<QAction>("exampleLecture")->trigger();
        w.click("removeStepButton");
        QCOMPARE(must(readFile(LectureStore::exampleFile())), example);
        QCOMPARE(must(LectureFile(stateFolder("lectures") / "tiled-product-2.klecture").read()).lecture.steps.size(),
                 7);
    }

    void explainsABadLecture()
    {
        const std::string example = must(readFile(LectureStore::exampleFile()));
        for (const auto &[from, to, message] : std::initializer_list<std::array<std::string, 3>>{
                 {"title = \"T", "title = T", "line 2: this is not valid TOML"},
                 {"format = 1\ntitle", "format = 2\ntitle", "needs a newer Kernelpad"},
                 {"project = \"Naive\"", "project = \"Naiv\"",
                  "line 6: step 1: no [[project]] is named Naiv. Did you mean Naive?"},
                 {"line = 9", "line = 900", "step 2: line must be a whole number from 1 to 12"},
                 {"thread = [3, 2, 0]", "thread = [-1]", "one to three indices"},
                 {"show = \"picture\"", "show = \"all\"", "must be one of both, source, picture"},
                 {"launch = [{ kernel = \"naive\"", "program = {}\nx = [{ kernel = \"naive\"", "runs no whole program"},
                 {"name = \"B\", type = \"float\"", "name = 5, type = \"float\"",
                  "project Naive: in its settings, buffer 2: name must be text"}}) {
            m_window->window.files().open(m_folder.write("bad.klecture", replaced(example, from, to)));
            KP_VERIFY_CONTAINS(m_window->noticeText(), message);
        }
        const Lecture lecture = must(parseLecture(example, m_folder.path("a.klecture"))).lecture;
        QVERIFY(must(parseLecture(formatLecture(lecture, m_folder.path()), m_folder.path("a.klecture"))).lecture
                == lecture);
    }
};

QTEST_MAIN(LecturesTest)
#include "tests/support/moc_ThreadsFixture.cpp"
#include "tst_lectures.moc"
