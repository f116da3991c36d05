// Whole programs in the window, built with nvcc and run on the CPU device.
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/worker/RemoteHost.h"
#include "tests/support/Threads.h"
#include "ui/results/BufferPane.h"

#include <QDockWidget>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>
#include <QTreeWidget>

using namespace kernelpad;

namespace {

constexpr auto echo = R"(#include <cstdio>
#include <unistd.h>
int twice(int);
__global__ void mark(int *out, int n) { if (threadIdx.x < n) out[threadIdx.x] = 1; }
int main(int argc, char **argv)
{
    int number = 0;
    if (scanf("%d", &number) == 1)
        printf("%s %d\n", argv[1], twice(number));
    while (argc > 2)
        sleep(1);
    return 3;
}
)";

constexpr auto asks = R"(#include <cstdio>
__global__ void fill(float *v) { v[threadIdx.x] = blockDim.x; }
int main()
{
    float *d_v;
    cudaMalloc(&d_v, 4 * sizeof(float));
    for (int count; printf("How many? "), scanf("%d", &count) == 1;)
        fill<<<1, count>>>(d_v);
}
)";

} // namespace

class ProgramWindowTest : public QObject {
    Q_OBJECT

    std::optional<test::ThreadsWindow> m_window; // shared, so that its workers stay warm

    std::string output() const { return m_window->child<QPlainTextEdit>("output")->toPlainText().toStdString(); }
    bool hasPanel(const QString &name) const { return !m_window->child<QDockWidget>(name + "Dock")->isHidden(); }

    QTreeWidgetItem *timelineRow(const QString &call, int which = 0) const
    {
        return m_window->child<QTreeWidget>("timeline")
            ->findItems(call, Qt::MatchStartsWith | Qt::MatchRecursive)
            .value(which);
    }

    void clickInTimeline(const QString &call, int which = 0)
    {
        auto *tree = m_window->child<QTreeWidget>("timeline");
        tree->scrollToItem(timelineRow(call, which));
        QTest::mouseClick(tree->viewport(), Qt::LeftButton, {},
                          tree->visualItemRect(timelineRow(call, which)).center());
        m_window->settleWholly();
    }

    float elementAfterLaunch(const std::string &array, std::uint64_t index) const
    {
        const HostArray &shown =
            m_window->child<ui::BufferPane>(QString::fromStdString("pane_" + array))->display().array();
        return static_cast<float>(toDouble(readScalar(Scalar::F32, shown.element(index))));
    }

private slots:
    void initTestCase()
    {
        m_window.emplace();
        m_window->devices.chooseDevice({DeviceKind::Cpu});
    }

    void init()
    {
        m_window->scheduler.setLive(false);
        m_window->reactivate();
    }

    void cleanupTestCase() { m_window.reset(); }

    void aBrokenHomeworkIsExplainedAndMended()
    {
        test::ThreadsWindow &w = *m_window;
        w.openExample("vector-add");
        w.click("liveButton");
        // Its kernel has the names of the example's, and line 20 copies too little.
        w.paste(QString::fromStdString(test::must(readFile(test::testFile("ui/homework.cu")))));
        w.settleWholly();
        QVERIFY2(!w.latestRun.result() && output().empty(), "Live ran host code before the first Run");
        QVERIFY(hasPanel("program") && hasPanel("timeline") && !hasPanel("launch") && !hasPanel("checks"));

        w.run();
        w.settleWholly();
        QCOMPARE(output(), "FAILED\n");
        KP_VERIFY_CONTAINS(w.textOf("statusVerdict"), "while running");
        KP_VERIFY_CONTAINS(w.problemText(), "d_a");

        w.retype("a, n, cuda", "a, sizeof a, cuda");
        w.settleWholly();
        QCOMPARE(output(), "PASSED\n");
        QCOMPARE(w.problemText(), "");
        QCOMPARE(w.textOf("statusSearch"), "No problems");
        QCOMPARE(elementAfterLaunch("d_c", 70), 140.F);

        clickInTimeline("cudaMemcpy");
        QCOMPARE(w.workspace.selection.location().line, 20);
        w.panel.settings().reveal();
        w.waitUntil([&] { return w.panel.loader().scene() && w.panel.loader().problem().isEmpty(); });
        w.rest();
        w.clickOn("d_c", 70);
        KP_VERIFY_CONTAINS(w.caption(), "written by thread 6 of block 2");
        w.window.showPanel("results");
    }

    void theExampleRunsOnlyWhenAskedAndItsLaunchesCanBeChosen()
    {
        test::ThreadsWindow &w = *m_window;
        constexpr int centre = 16 * 32 + 16;
        w.openExample("whole-program");
        QVERIFY(!w.latestRun.result());
        QCOMPARE(w.textOf("statusVerdict"), "Ready: Ctrl+Enter runs the program");
        w.run();
        w.settleWholly();
        QCOMPARE(output(), "Total heat 1000.0: PASSED\n");
        QCOMPARE(w.problemText(), "");
        QCOMPARE(timelineRow("10 times")->childCount(), 2);
        QCOMPARE(elementAfterLaunch("odd", centre), 200.F);

        clickInTimeline("spread", 1);
        QCOMPARE(w.textOf("resultState"), "After launch 1");
        w.type("programLaunch", "2");
        w.press(Qt::Key_Return);
        w.settleWholly();
        QVERIFY(timelineRow("spread")->font(0).bold());
        QVERIFY(qFuzzyCompare(elementAfterLaunch("odd", centre), 104.F));
        QVERIFY(w.child<QTableView>("counters")->model()->rowCount() > 1);

        w.window.showPanel("files");
        QCOMPARE(w.child<QListWidget>("writtenFiles")->currentItem()->text(), "heat.pgm");
        w.waitUntil([&] { return w.window.findChild<ui::BufferPane *>("pane_heat.pgm") != nullptr; });
        QCOMPARE(w.child<ui::BufferPane>("pane_heat.pgm")->display().array().shape, (Shape{32, 32}));
        w.window.showPanel("results");

        const test::Scratch folder;
        w.answerFileDialog(folder.path("third.kpad"));
        w.click("makeLaunchProject");
        w.waitUntil([&] { return w.noticeText().contains("third.kpad"); });
        w.reactivate();
        w.click("Open it");
        w.run();
        QVERIFY(hasPanel("launch") && !hasPanel("timeline"));
        QVERIFY(qFuzzyCompare(elementAfterLaunch("odd", centre), 104.F));
    }

    void takesArgumentsInputAndSourcesAndCanBeStopped()
    {
        test::ThreadsWindow &w = *m_window;
        const test::Scratch folder;
        folder.write("twice.cpp", "int twice(int x) { return 2 * x; }\n");
        w.open(folder.write("echo.cu", echo));
        KP_VERIFY_CONTAINS(w.problemText(), "twice");
        w.type("programSources", "twice.cpp");
        w.type("programInput", "21");
        w.type("programArguments", "\"two words\"");
        w.run();
        QCOMPARE(output(), "two words 42\n");
        QCOMPARE(w.textOf("statusVerdict"), "The program returned 3");
        QVERIFY(w.child<QLabel>("statusSearch")->isHidden());

        w.window.showPanel("program");
        w.type("programArguments", "waiting forever");
        w.click("runButton");
        w.waitUntil([&] { return output() == "waiting 42\n"; });
        QVERIFY(w.scheduler.isRunning());
        w.click("stopButton");
        QVERIFY(!w.scheduler.isRunning());
        QCOMPARE(w.textOf("statusVerdict"), "Stopped");
        QCOMPARE(output(), "waiting 42\n");

        w.window.showPanel("program");
        w.type("programArguments", "again");
        w.settle();
        w.click("runKernelAlone");
        w.settle();
        QCOMPARE(w.textOf("statusVerdict"), "Finished on invented data");
        QVERIFY(hasPanel("launch"));
        w.click("Run the whole program");
        w.settle();
        QCOMPARE(output(), "again 42\n");
    }

    void takesTypedInputAndShowsFindingsWhileItRuns()
    {
        test::ThreadsWindow &w = *m_window;
        const test::Scratch folder;
        w.open(folder.write("asks.cu", asks));
        w.click("runButton");
        w.waitUntil([&] { return output() == "How many? " && w.child<QLineEdit>("typedInput")->hasFocus(); });
        w.type("typedInput", "5");
        w.press(Qt::Key_Return);
        w.waitUntil([&] { return w.problemText().contains("d_v[4]"); });
        QVERIFY(w.scheduler.isRunning());
        w.click("endInput");
        w.settleWholly();
        QCOMPARE(output(), "How many? 5\nHow many? ");
        QVERIFY(!w.child<QLineEdit>("typedInput")->isVisible());
        QCOMPARE(elementAfterLaunch("d_v", 3), 5.F); // the run that reaches the launch gets the same input
    }

    void aProgramThatCannotBeConfinedWaitsForConsent()
    {
        qputenv("KERNELPAD_NO_LANDLOCK", "1");
        const auto restore = qScopeGuard([] { qunsetenv("KERNELPAD_NO_LANDLOCK"); });
        const test::Scratch folder;
        test::Window w;
        w.open(folder.write("k.cu", "#include <cstdio>\nint main() { puts(\"ran\"); }\n"));
        QVERIFY(!w.run());
        KP_VERIFY_CONTAINS(w.noticeText(), "cannot confine");
        w.click("Run unconfined");
        w.settle();
        QCOMPARE(w.child<QPlainTextEdit>("output")->toPlainText(), "ran\n");
    }

    void aRemoteLaunchIsShownWithTheDataThatItHadThere()
    {
        test::ThreadsWindow &w = *m_window;
        const test::Scratch folder;
        const std::string cli = installationRoot() / "bin/kernelpad-cli";
        w.devices.setRemoteCommand("CUDA_DEVICE_ORDER=PCI_BUS_ID " + shellQuoted(cli) + " worker");
        w.open(folder.write("there.cu", R"(#include <cstdlib>
__global__ void fill(float *v, float x) { v[threadIdx.x] = x + floorf(sinf(x) * sinf(x)); }
int main()
{
    float *d_v;
    cudaMalloc(&d_v, 32 * sizeof(float));
    fill<<<1, 32>>>(d_v, getenv("CUDA_DEVICE_ORDER") ? 77 : 1);
}
)"));
        w.devices.chooseDevice({DeviceKind::Cpu});
        w.run();
        w.settleWholly();
        const std::vector<BufferResult> &buffers = w.latestRun.chosenLaunch().result->buffers;
        QCOMPARE(buffers.size(), 1U); // and not the compiler's table for sinf()
        QVERIFY(!buffers[0].initial);
        w.panel.settings().reveal();
        w.waitUntil([&] { return w.panel.loader().scene() && w.panel.loader().problem().isEmpty(); });
        w.rest();
        w.clickOn("d_v", 5);
        KP_VERIFY_CONTAINS(w.caption(), "d_v[5] = 77");
        w.window.showPanel("results");
        w.devices.setRemoteCommand({});
        w.settleWholly();
        w.devices.chooseDevice({DeviceKind::Cpu});
    }

    void aMistakeInHostCodeIsMarkedOnItsLine()
    {
        test::ThreadsWindow &w = *m_window;
        const test::Scratch folder;
        w.open(folder.write("k.cu", "__global__ void k() {}\nint main()\n{\n    cudaDeviceSynchronise();\n}\n"));
        KP_VERIFY_CONTAINS(w.problemText(), "k.cu:4 Error");
        QCOMPARE(w.workspace.decorations.layers().at("compiler").at(0).location.line, 4);
        QVERIFY(!w.run());
    }
};

QTEST_MAIN(ProgramWindowTest)
#include "tst_program.moc"
