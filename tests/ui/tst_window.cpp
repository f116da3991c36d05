// The window as a person uses it, on the default device.

#include "engine/base/Files.h"
#include "engine/project/ProjectFile.h"
#include "tests/support/Soak.h"
#include "tests/support/WindowResults.h"

#include <QDialog>
#include <QDockWidget>
#include <QLineEdit>
#include <QTimer>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

// As an edit that keeps the example's tables, which a paste would not.
void rewrite(Window &window, const QString &code)
{
    window.child<QWidget>("editor")->setFocus();
    window.document.mainSource().replaceText(code.toStdString());
}

void answerNextDialog(const std::function<void(QWidget *)> &answer)
{
    QTimer::singleShot(0, [answer] { answer(QApplication::activeModalWidget()); });
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

    std::optional<Window> m_window; // shared, so that its workers stay warm

private slots:
    void initTestCase() { m_window.emplace(); }

    void init()
    {
        m_window->scheduler.setLive(false);
        m_window->window.activateWindow();
        QTRY_VERIFY(QApplication::activeWindow() == &m_window->window);
        m_window->window.showPanel("launch");
    }

    void cleanupTestCase()
    {
        m_window.reset();
        QTRY_VERIFY(test::childProcesses().empty());
    }

    void firstStartShowsAResult()
    {
        m_window->window.files().start();
        m_window->settle();
        QCOMPARE(numbersOf(*m_window, "C", 3), (Numbers{1000, 1011, 1022}));
        QCOMPARE(m_window->textOf("statusVerdict"), "1 of 1 check passed");
        QCOMPARE(m_window->textOf("launchVerdict"), "4 blocks × 32 threads = 128 threads");
        QVERIFY(!m_window->document.isModified());
    }

    void examplePasses_data()
    {
        QTest::addColumn<QString>("name");
        const QStringList folders =
            QDir(ui::exampleFile("x").parent_path().parent_path()).entryList(QDir::Dirs | QDir::NoDotAndDotDot);
        QCOMPARE(std::ssize(ui::bundledExamples()), folders.size());
        for (const QString &name : folders)
            QTest::newRow(qPrintable(name)) << name;
    }

    void examplePasses()
    {
        QFETCH(QString, name);
        m_window->openExample(name.toStdString());
        const bool isProgram = m_window->document.project().program.has_value();
        if (isProgram) // opening one runs nothing
            m_window->run();
        QVERIFY2(m_window->builder.program()->diagnostics.empty(), m_window->builder.program()->log.c_str());
        const auto &result = m_window->latestRun.result();
        QVERIFY(result);
        QCOMPARE(result->error.value_or(Error()).message, "");
        QVERIFY2(result->findings.empty(), result->findings.empty() ? "" : result->findings.front().message.c_str());
        if (isProgram)
            QVERIFY(!result->output.empty() && !result->launches.empty());
        else
            QCOMPARE(m_window->textOf("statusVerdict"), "1 of 1 check passed");
        QCOMPARE(m_window->noticeText(), "");
        QCOMPARE(formatProject(m_window->document.project()),
                 formatProject(test::must(loadProject(ui::exampleFile(name.toStdString()))).project));
    }

    void faultCostsOnlyThatRun()
    {
        Window &window = *m_window;
        window.openExample("scale");
        rewrite(window, "__global__ void scale(float *data, float factor, int n) { data[1LL << 33] = 1; }");
        window.window.showPanel("output");
        const auto faulted = window.run();
        QVERIFY(!faulted->findings.empty());
        // A dock behind another tab is parked outside the window.
        QTRY_VERIFY(window.child<QDockWidget>("problemsDock")->x() >= 0);
        Window::undo();
        window.run();
        QCOMPARE(numbersOf(window, "data"), (Numbers{2, 4, 6, 8}));
    }

    void stopEndsAnEndlessKernel()
    {
        Window &window = *m_window;
        window.openExample("scale");
        rewrite(window,
                "__global__ void scale(float *data, float factor, int n) { while (n > 0) atomicAdd((int *)data, 1); }");
        window.click("runButton");
        Window::waitUntil([&] { return window.textOf("statusDetails").contains("Running scale"); });
        window.click("stopButton");
        QVERIFY(!window.scheduler.isRunning());
        QCOMPARE(window.textOf("statusVerdict"), "Stopped");
        QVERIFY(window.latestRun.isStale());
        Window::undo();
        window.run();
        QCOMPARE(numbersOf(window, "data"), (Numbers{2, 4, 6, 8}));
    }

    void launchIsJudgedWhileTyping()
    {
        Window &window = *m_window;
        window.openExample("vector-add");
        window.type("blockY", "64");
        KP_VERIFY_CONTAINS(window.textOf("launchVerdict"), "2048");
        KP_VERIFY_CONTAINS(window.textOf("launchVerdict"), "1024");
        KP_VERIFY_CONTAINS(window.run()->error.value().message, "1024");
        Window::undo();
        QCOMPARE(window.child<QLineEdit>("blockY")->text(), "");
        QVERIFY(!window.document.isModified());

        window.type("gridX", "N / 256");
        QCOMPARE(window.textOf("gridOutcome"), "= 0");
        KP_VERIFY_CONTAINS(window.child<QLineEdit>("gridX")->accessibleDescription().toStdString(), "at least 1");
        window.type("gridX", "4");
        window.type("argument_n", "3000000000");
        KP_VERIFY_CONTAINS(window.textOf("launchVerdict"), "3000000000");
    }

    void argumentsTakeOffsetsPassesAndSwaps()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.type("argument_data", "data + 2");
        window.type("argument_n", "2");
        window.type("argument_factor", "pass + 2");
        window.type("repeat", "3");
        window.run();
        QCOMPARE(numbersOf(window, "data"), (Numbers{1, 2, 72, 96}));

        window.choose("moment", "scale");
        window.settle();
        QCOMPARE(numbersOf(window, "data"), (Numbers{1, 2, 6, 8}));
        QTest::keyClick(window.child<QWidget>("momentPass"), Qt::Key_Up);
        window.settle();
        QCOMPARE(numbersOf(window, "data"), (Numbers{1, 2, 18, 24}));

        window.openExample("prefix-sum");
        window.type("swap", "");
        window.run();
        QCOMPARE(numbersOf(window, "sums", 4), (Numbers{0, 1, 2, 3}));
        window.type("swap", "sums, scratch");
        window.run();
        QCOMPARE(numbersOf(window, "sums", 4), (Numbers{0, 1, 3, 6}));
    }

    void theNewerBufferOfASwapIsShown()
    {
        Window &window = *m_window;
        const test::Scratch folder;
        window.open(folder.write("p.kpad", R"(format = 1
            code = "__global__ void step(const int *u, int *v) { *v = *u + 1; }"
            buffer = [{ name = "u", type = "int", shape = [1], fill = 0 }, { name = "v", type = "int", shape = [1] }]
            launch = [{ kernel = "step", grid = [1], block = [1], args = ["u", "v"], repeat = 3, swap = ["u", "v"] }])"));
        auto *tabs = window.child<QTabBar>("bufferTabs");
        QCOMPARE(tabs->tabText(tabs->currentIndex()), "u");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(1).center());
        QCOMPARE(window.textOf("resultState"), "After the swap, u is newer");
    }

    void launchesRunInSequenceAndLoop()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.click("addLaunch");
        window.type("argument_factor", "3");
        window.run();
        QCOMPARE(numbersOf(window, "data", 1), Numbers{6});

        window.click("loop");
        QTest::keyClick(window.child<QWidget>("loopFirst"), Qt::Key_Down);
        window.type("until", "data[0] > 100");
        window.run();
        QCOMPARE(numbersOf(window, "data", 1), Numbers{216});

        window.click("removeLaunch");
        window.run();
        QCOMPARE(numbersOf(window, "data", 1), Numbers{128});
    }

    void pastedKernelIsProposedForAndFollowed()
    {
        Window &window = *m_window;
        window.openExample("vector-add");
        window.paste("__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }");
        QVERIFY(!window.run()->error);
        QVERIFY(window.child<QWidget>("guessNote")->isVisible());
        QVERIFY(window.document.project().checks.empty());

        window.type("argument_value", "42");
        window.paste(
            "__global__ void fill(const int *in, int *out, int value) { out[threadIdx.x] = value + 0 * in[0]; }");
        window.run();
        QCOMPARE(numbersOf(window, "out", 2), (Numbers{42, 42}));

        window.paste("__global__ void fill(int value, const int *in, int *out) { out[threadIdx.x] = value + 1; }");
        window.run();
        QCOMPARE(numbersOf(window, "out", 1), Numbers{43});
        Window::undo();
        window.run();
        QCOMPARE(numbersOf(window, "out", 1), Numbers{42});

        while (window.document.history().canUndo())
            Window::undo();
        window.run();
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
    }

    void aPasteOverAnExampleKeepsNothingOfIt()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.settleWholly();
        QCOMPARE(window.textOf("statusSearch"), "No problems");
        window.paste("__global__ void scale(float *data, float factor, int n)\n"
                     "{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) data[i] = data[i] * factor; }");
        QVERIFY(!window.latestRun.result());
        QVERIFY(window.run()->checks.empty());
        window.settleWholly();
        QCOMPARE(window.textOf("statusVerdict"), "Finished on invented data");
        QCOMPARE(window.textOf("statusSearch"), "No bugs found with that data");
        QCOMPARE(window.textOf("resultState"), "Computed from invented data");
        Window::undo();
        window.run();
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
    }

    void newAndAPasteGiveArguments()
    {
        Window &window = *m_window;
        window.document.history().setClean();
        QTest::keyClick(&window.window, Qt::Key_N, Qt::ControlModifier);
        window.settle();
        window.paste("__global__ void saxpy(int count, float a, const float *x, float *y)\n"
                     "{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count) y[i] += a * x[i]; }");
        window.settle();
        for (const char *field : {"argument_count", "argument_a", "argument_x", "argument_y"})
            QVERIFY2(!window.child<QLineEdit>(field)->text().isEmpty(), field);
        QCOMPARE(window.run()->error.value_or(Error()).message, "");
    }

    void anErrorGoesWithItsCause()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.retype("__global__", "__device__");
        window.run();
        KP_VERIFY_CONTAINS(window.problemText(), "no __global__");
        window.retype("__device__", "__global__");
        window.retype("*= factor", "*= factr");
        window.settle();
        KP_VERIFY_CONTAINS(window.problemText(), "factr");
        QVERIFY(!window.problemText().contains("no __global__"));
        QCOMPARE(window.textOf("launchVerdict"), "The launch is checked once the source compiles.");
    }

    void renamedKernelKeepsItsLaunch()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.retype("void scale", "void stretch");
        window.run();
        QCOMPARE(window.child<QComboBox>("kernel")->currentText(), "stretch");
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
    }

    void templateSharedSizeAndVariablesAreAskedFor()
    {
        Window &window = *m_window;
        window.openExample("scale");
        rewrite(window, R"(__device__ int seen[2];
template <int K> __global__ void scale(float *data, float factor, int n) {
    extern __shared__ float copy[];
    copy[threadIdx.x] = K;
    seen[threadIdx.x % 2] = copy[threadIdx.x];
})");
        window.settle();
        window.type("template_K", "7");
        window.settle();
        window.type("sharedBytes", "");
        KP_VERIFY_CONTAINS(window.textOf("launchVerdict"), "extern __shared__");
        window.type("sharedBytes", "32 * sizeof(float)");
        if (window.window.findChild<QWidget *>("bind_seen"))
            window.click("bind_seen");
        window.run();
        QCOMPARE(numbersOf(window, "seen"), (Numbers{7, 7}));
    }

    void liveModeRerunsAndStalenessFollowsUndo()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.type("argument_factor", "5");
        QCOMPARE(window.textOf("statusVerdict"), "Changed since the last run");
        Window::undo();
        window.settle();
        QVERIFY(!window.latestRun.isStale());

        window.click("liveButton");
        window.type("argument_factor", "10");
        window.settle();
        QCOMPARE(numbersOf(window, "data"), (Numbers{10, 20, 30, 40}));
        QCOMPARE(window.textOf("statusVerdict"), "0 of 1 check passed");
    }

    void aChangedHeaderMakesTheResultStale()
    {
        Window &window = *m_window;
        const test::Scratch folder;
        folder.write("value.h", "#define VALUE 1\n");
        window.open(folder.write("k.cu", "#include \"value.h\"\n__global__ void k(int *out) { *out = VALUE; }"));
        window.run();
        QVERIFY(!window.latestRun.isStale());
        folder.write("value.h", "#define VALUE 2\n");
        window.scheduler.recompile();
        window.settle();
        QCOMPARE(window.textOf("statusVerdict"), "Changed since the last run");
    }

    void filesWithNoTabAreFollowed_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("text");
        QTest::newRow("a header's header") << "inner.h" << "#define VALUE 2\n";
        QTest::newRow("a buffer's file") << "in.csv" << "7\n";
        QTest::newRow("a check's file") << "want.csv" << "9\n";
    }

    void filesWithNoTabAreFollowed()
    {
        QFETCH(QString, file);
        QFETCH(QString, text);
        Window &window = *m_window;
        const test::Scratch folder;
        folder.write("outer.h", "#include \"inner.h\"\n");
        folder.write("inner.h", "#define VALUE 1\n");
        folder.write("in.csv", "3\n");
        folder.write("want.csv", "4\n");
        folder.write("k.cu", "#include \"outer.h\"\n__global__ void k(int *a) { *a += VALUE; }");
        window.open(folder.write("k.kpad", R"(format = 1
            source = "k.cu"
            buffer = [{ name = "a", type = "int", shape = [1], file = "in.csv" }]
            launch = [{ kernel = "k", grid = [1], block = [1], args = ["a"] }]
            check = [{ buffer = "a", file = "want.csv" }])"));
        const std::string original = test::must(readFile(folder.path(file.toStdString())));
        window.run();
        window.settleWholly();
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
        folder.write(file.toStdString(), text.toStdString());
        Window::waitUntil([&] { return window.textOf("statusVerdict") == "Changed since the last run"; });
        window.click("liveButton");
        Window::waitUntil([&] { return window.textOf("statusVerdict") == "0 of 1 check passed"; });
        folder.write(file.toStdString(), original);
        Window::waitUntil([&] { return window.textOf("statusVerdict") == "1 of 1 check passed"; });
    }

    void aMissingHeaderIsNoticedWhenItComes()
    {
        Window &window = *m_window;
        const test::Scratch folder;
        window.open(folder.write("k.cu", "#include \"late.h\"\n__global__ void k(int *out) { *out = VALUE; }"));
        KP_VERIFY_CONTAINS(window.problemText(), "late.h");
        Window::waitUntil([&] {
            folder.write("late.h", "#define VALUE 1\n"); // again and again, as the watch starts in the background
            return QTest::qWaitFor([&] { return window.problemText().empty(); }, 500);
        });
    }

    void unsavedWorkIsAskedAboutAndSaved()
    {
        Window &window = *m_window;
        const test::Scratch scratch;
        const QString file = scratch.path("mine.kpad").c_str();
        window.openExample("scale");
        window.type("argument_factor", "9");
        QVERIFY(window.window.isWindowModified());
        answerNextDialog([](QWidget *question) { QTest::keyClick(question, Qt::Key_Escape); });
        QVERIFY(!window.window.close());

        Window::answerFileDialog(file.chopped(5).toStdString());
        window.child<QAction>("save")->trigger();
        QVERIFY(!window.window.isWindowModified());
        QCOMPARE(ui::FileCommands::recentFiles().value(0), file);
        window.openExample("scale");
        QCOMPARE(window.child<QLineEdit>("argument_factor")->text(), "2");
        window.open(file.toStdString());
        QCOMPARE(window.child<QLineEdit>("argument_factor")->text(), "9");
        window.openExample("scale");
    }

    void anotherPersonsProjectStartsNothingOnAGpu()
    {
        Window &window = *m_window;
        window.open(test::testFile("cases/conformance/increment.kpad"));
        QVERIFY(window.builder.program()->compiled);
        QCOMPARE(window.latestRun.result() != nullptr, window.devices.device()->kind == DeviceKind::Cpu);
    }

    void fitsASmallScreenAndNamesEveryControl()
    {
        Window &window = *m_window;
        window.openExample("breadth-first-search");
        QVERIFY(window.window.minimumSizeHint().width() <= 1366 && window.window.minimumSizeHint().height() <= 700);
        QStringList nameless;
        for (QDockWidget *dock : window.window.findChildren<QDockWidget *>())
            window.window.showPanel(dock->objectName().chopped(4));
        for (const QWidget *control : window.window.findChildren<QWidget *>()) {
            const auto *button = qobject_cast<const QAbstractButton *>(control);
            const bool isNamed = !control->accessibleName().isEmpty() || (button && !button->text().isEmpty());
            if (control->focusPolicy() & Qt::TabFocus && !control->focusProxy() && control->window() == &window.window
                && !control->isHidden() && !isNamed)
                nameless << control->objectName() + ' ' + control->metaObject()->className();
        }
        QCOMPARE(nameless.join(", "), "");
    }

    void keyboardReachesTheFormInOrder()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.child<QWidget>("editor")->setFocus();
        Window::press(Qt::Key_1, Qt::AltModifier);
        QStringList visited;
        for (int step = 0; step < 13; ++step, Window::press(Qt::Key_Tab))
            visited << QApplication::focusWidget()->objectName();
        QCOMPARE(visited.join(' '),
                 "kernel addLaunch gridX gridY gridZ blockX blockY blockZ argument_data argument_factor argument_n "
                 "repeat swap");
    }

    void survivesAShortSoak()
    {
        test::Soak soak(*m_window, 7);
        for (int step = 0; step < 80; ++step)
            soak.step();
        soak.recover();
        QVERIFY(soak.killedWorkers > 0);
    }

    void layoutIsRemembered()
    {
        m_window->openExample("scale");
        m_window->child<QDockWidget>("optionsDock")->close();
        QVERIFY(m_window->window.close());
        ui::MainWindow again(m_window->workspace);
        again.show();
        QVERIFY(again.findChild<QDockWidget *>("optionsDock")->isHidden());
        again.findChild<QAction *>("resetLayout")->trigger();
        QVERIFY(!again.findChild<QDockWidget *>("optionsDock")->isHidden());
    }
};

QTEST_MAIN(WindowTest)
#include "tst_window.moc"
