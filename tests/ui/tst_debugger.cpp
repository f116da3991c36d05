// Debugging and the manual, in the window.
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "tests/support/ThreadsFixture.h"
#include "ui/help/ManualWindow.h"
#include "ui/help/Topics.h"

#include <QAbstractItemModelTester>
#include <QDockWidget>
#include <QHeaderView>
#include <QListWidget>
#include <magic_enum/magic_enum.hpp>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace kernelpad::ui;

namespace {

constexpr Qt::KeyboardModifiers shift = Qt::ShiftModifier;
constexpr Qt::KeyboardModifiers controlShift = Qt::ControlModifier | Qt::ShiftModifier;

std::string projectWith(const std::string &code, const std::string &launchKeys)
{
    return "format = 1\ncode = '''\n" + code + R"('''
buffer = [{ name = "out", type = "int", shape = [128], fill = 0 }]
launch = [{ kernel = "k", grid = [2], block = [64], args = ["out"])"
        + launchKeys + " }]";
}

ManualWindow &shownManual()
{
    for (QWidget *window : QApplication::topLevelWidgets()) {
        if (auto *manual = qobject_cast<ManualWindow *>(window); manual && manual->isVisible())
            return *manual;
    }
    throw std::runtime_error("The manual is not shown");
}

} // namespace

class DebuggerTest : public ThreadsFixture {
    Q_OBJECT

    ThreadsWindow &showCalls()
    {
        m_window->show(testFile("threads/calls.kpad"));
        m_window->window.showPanel("variables");
        return *m_window;
    }

    QAbstractItemModel &variables() const { return *m_window->child<QTreeView>("variableValues")->model(); }

    void clickLineNumber(int line)
    {
        m_window->editor().goTo(line);
        auto *margin = m_window->editor().findChild<QWidget *>("margin");
        QTest::mouseClick(margin, Qt::LeftButton, {},
                          {margin->width() / 2, m_window->editor().cursorRect().center().y()});
    }

    void typeCondition(const QString &text)
    {
        auto *field = QApplication::activeModalWidget()->findChild<QLineEdit *>("condition");
        field->selectAll();
        QTest::keyClicks(field, text);
        QTest::keyClick(field, Qt::Key_Return);
    }

    void breakIf(int line, const QString &condition)
    {
        m_window->editor().goTo(line);
        m_window->key(Qt::Key_F8, controlShift);
        typeCondition(condition);
        m_window->reactivate();
    }

    void clickRow(const QString &list, int row, const QModelIndex &parent = {})
    {
        auto *view = m_window->child<QAbstractItemView>(list);
        const QModelIndex index = view->model()->index(row, 0, parent);
        view->scrollTo(index);
        view->setFocus();
        const QRect box = view->visualRect(index);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, {box.center().x(), box.top() + 6});
        m_window->rest();
        m_window->rest();
    }

    // "133 before 23": the thread of the grid, and the line.
    std::string place() const
    {
        const Scene &scene = m_window->scene();
        if (!scene.blockStep)
            return "finished";
        return std::to_string(scene.firstThread() + scene.explainedThread.value())
            + (scene.isBefore ? " before " : " after ") + std::to_string(scene.currentLine().number);
    }

    std::string stack() const
    {
        QStringList frames;
        for (const QListWidgetItem *item : m_window->child<QListWidget>("callStack")->findItems("", Qt::MatchContains))
            frames << item->text();
        return frames.join("; ").toStdString();
    }

    std::string value(const QString &name, int column, const QString &part = {}) const
    {
        const auto find = [&](const QString &text, const QModelIndex &parent) {
            return variables()
                .match(variables().index(0, 0, parent), Qt::DisplayRole, text, 1, Qt::MatchExactly)
                .value(0);
        };
        const QModelIndex row = part.isEmpty() ? find(name, {}) : find(part, find(name, {}));
        return row.isValid() ? row.siblingAtColumn(column + 1).data().toString().toStdString() : "absent";
    }

    void showFindingOf(const std::string &code, const std::string &launchKeys = {})
    {
        m_window->open(m_folder.write("finding.kpad", projectWith(code, launchKeys)));
        m_window->window.showPanel("results");
        m_window->settleWholly();
        clickRow("problems", 0);
        Window::waitUntil([&] { return m_window->panel.loader().scene() && m_window->scene().blockStep; });
        m_window->rest();
    }

private slots:
    void stopsAtBreakpointsBothWays()
    {
        ThreadsWindow &w = showCalls();
        m_window->key(Qt::Key_F4);
        KP_VERIFY_CONTAINS(w.noticeText(), "There is no breakpoint");
        clickLineNumber(28);
        m_window->key(Qt::Key_F4);
        QCOMPARE(place(), "0 before 28");
        QCOMPARE(value("w", 2, "[0]"), "–");
        m_window->key(Qt::Key_F10);
        QCOMPARE(place(), "0 after 28");
        QCOMPARE(value("w", 2, "[0]"), "2");
        m_window->key(Qt::Key_F4);
        m_window->key(Qt::Key_F4);
        QCOMPARE(value("j", 0), "2");
        m_window->key(Qt::Key_F4, shift);
        QCOMPARE(value("j", 0), "1");

        clickLineNumber(28);
        clickLineNumber(33); // which calls a function, and is reached once
        m_window->key(Qt::Key_F4);
        QCOMPARE(place(), "0 before 33");
        m_window->key(Qt::Key_F4);
        QCOMPARE(place(), "64 before 33");

        m_window->editor().setFocus();
        w.press(Qt::Key_Home, Qt::ControlModifier);
        w.press(Qt::Key_Return);
        QTRY_COMPARE(w.child<QListWidget>("breakpoints")->item(0)->text(), "line 34");
        clickRow("breakpoints", 0);
        w.press(Qt::Key_Delete);
        QCOMPARE(w.child<QListWidget>("breakpoints")->count(), 0);
    }

    void conditions_data()
    {
        QTest::addColumn<int>("line");
        QTest::addColumn<QString>("condition");
        QTest::addColumn<QString>("expected");
        QTest::newRow("another block") << 29 << "i == 133" << "133 before 29";
        QTest::newRow("built-ins") << 29 << "blockIdx.x == 1 && threadIdx.x % 32 == 7" << "71 before 29";
        QTest::newRow("local array") << 29 << "w[i % 20] > 30.5f" << "16 before 29";
        QTest::newRow("struct, bool, enum") << 33 << "p.ok && kind == Big && p.n > 6" << "7 before 33";
        QTest::newRow("through a pointer") << 37 << "out[i + 1] == 31" << "1 before 37";
        QTest::newRow("outside the array") << 36 << "out[i + 1000] == 0" << "No thread stops";
        QTest::newRow("inlined") << 5 << "r == 49" << "4 before 5";
        QTest::newRow("misspelt") << 34 << "lenght > 1" << "no variable lenght on this line, but there is length";
        QTest::newRow("no code") << 1 << "1" << "No breakpoint is on a line";
    }

    void conditions()
    {
        QFETCH(int, line);
        QFETCH(QString, condition);
        QFETCH(QString, expected);
        ThreadsWindow &w = showCalls();
        breakIf(line, condition);
        m_window->key(Qt::Key_F4);
        const std::string outcome = expected.front().isDigit() ? place() + w.noticeText() : w.noticeText();
        if (expected.front().isDigit())
            QCOMPARE(outcome, expected.toStdString());
        else
            KP_VERIFY_CONTAINS(outcome, expected.toStdString());
    }

    void refusesAConditionThatIsNoExpression()
    {
        ThreadsWindow &w = showCalls();
        m_window->editor().goTo(29);
        m_window->key(Qt::Key_F8, controlShift);
        typeCondition("i = 3");
        QCOMPARE(QApplication::activeModalWidget()->findChild<QLabel *>("conditionProblem")->text(),
                 "= assigns, and == compares.");
        typeCondition("i == 3");
        QCOMPARE(w.child<QListWidget>("breakpoints")->item(0)->text(), "line 29 if i == 3");
    }

    void stopsAtAnElement()
    {
        ThreadsWindow &w = showCalls();
        w.clickOn("out", 150);
        m_window->key(Qt::Key_W, Qt::AltModifier);
        w.clickOn({}, 0);
        m_window->key(Qt::Key_F4);
        QCOMPARE(place(), "150 after 36");
        m_window->key(Qt::Key_F4);
        KP_VERIFY_CONTAINS(w.noticeText(), "No thread stops at a breakpoint after this");
    }

    void stepsOverIntoAndOut()
    {
        showCalls();
        breakIf(31, "i == 5");
        m_window->key(Qt::Key_F4);
        for (const int line : {31, 32, 33}) {
            m_window->key(Qt::Key_F10, shift);
            QCOMPARE(place(), "5 after " + std::to_string(line));
        }
        QCOMPARE(value("p", 5, ".n"), "6");
        QCOMPARE(value("length", 5), "4160");
        m_window->key(Qt::Key_F9, shift);
        QCOMPARE(place(), "5 after 32");
        QCOMPARE(value("length", 5), "absent");

        while (m_window->scene().currentLine().number != 4)
            m_window->key(Qt::Key_F10);
        QCOMPARE(stack(), "square, line 4; norm, line 8; calls, line 33");
        QCOMPARE(value("r", 5), "64");
        clickRow("callStack", 1);
        QCOMPARE(m_window->editor().currentLine(), 8);
        QCOMPARE(value("twice", 5), "true");
        QCOMPARE(value("r", 5), "absent");
        m_window->key(Qt::Key_F10, controlShift);
        QCOMPARE(stack(), "norm, line 8; calls, line 33");
        QCOMPARE(value("s", 5), "64");
        m_window->key(Qt::Key_F9, controlShift);
        QCOMPARE(stack(), "calls, line 33");
        QCOMPARE(value("length", 5), "–");
    }

    void eachCallOfARecursionHasItsOwnVariables()
    {
        showCalls();
        clickLineNumber(18);
        m_window->key(Qt::Key_F4);
        QCOMPARE(stack(), "factorial, line 18; factorial, line 19; factorial, line 19; calls, line 34");
        for (const int level : {2, 1, 0}) {
            clickRow("callStack", level);
            QCOMPARE(value("n", 0), std::to_string(level + 1));
        }
        m_window->key(Qt::Key_F10, controlShift);
        QCOMPARE(value("n", 0) + value("rest", 0), "21");
        QCOMPARE(m_window->noteOn(19), "rest = factorial(2 - 1) = 1");
        QCOMPARE(m_window->noteOn(34), "");
    }

    void showsEveryKindOfVariableInEveryLane()
    {
        ThreadsWindow &w = showCalls();
        const QAbstractItemModelTester tester(&variables());
        m_window->editor().goTo(31);
        m_window->key(Qt::Key_F7);
        QCOMPARE(variables().columnCount(), 33);
        QCOMPARE(value("i", 31), "31");
        QCOMPARE(value("n", 0) + value("out", 0), "2out");
        QCOMPARE(value("odd", 2) + value("odd", 3) + value("late", 2) + value("late", 3), "falsetruefalsetrue");
        QCOMPARE(value("done", 2) + value("done", 3), "truefalse");
        QCOMPARE(value("kind", 3) + value("kind", 4), "SmallBig");
        QCOMPARE(value("p", 3), "{6, 3, true}");
        QCOMPARE(value("w", 3, "[19]"), "22");
        QCOMPARE(value("j", 0), "absent");

        QHeaderView *lanes = w.child<QTreeView>("variableValues")->header();
        QTest::mouseClick(lanes->viewport(), Qt::LeftButton, {}, {lanes->sectionViewportPosition(3) + 10, 5});
        m_window->key(Qt::Key_F7, shift);
        QVERIFY(w.workspace.selection.thread() == ThreadId({0, 0, 0}, {2, 0, 0}));
        QCOMPARE(w.scene().footprint->arrays[w.scene().launch->findArray("w").value()].read, Cells{2 * 20 + 3});
        w.clickOn("w", 40 * 20 + 7);
        KP_VERIFY_CONTAINS(w.caption(), "w[7] = 47   written by thread 40 of block 0");
    }

    void aFindingStandsTheStepperBeforeIt()
    {
        showFindingOf(R"(__global__ void k(int *out) {
    int a[4], b[4] = {};
    for (int j = 0; j <= (blockIdx.x == 1 && threadIdx.x == 40 ? 4 : 3); ++j)
        a[j] = j;
    out[threadIdx.x + 64 * blockIdx.x] = a[threadIdx.x % 4] + b[threadIdx.x % 4];
})");
        QCOMPARE(place(), "104 before 4");
        QVERIFY(m_window->view.isVisible());
        QCOMPARE(value("j", 8), "4");
        KP_VERIFY_CONTAINS(m_window->caption(), "will write a[4]");
    }

    void aFindingInALaterPassIsShownThere()
    {
        showFindingOf(R"(__global__ void k(int *out) {
    if (threadIdx.x + blockIdx.x == 0)
        out[++out[0] * 50] = 1;
})",
                      ", repeat = 4");
        QCOMPARE(m_window->panel.loader().pass(), 2);
        KP_VERIFY_CONTAINS(m_window->caption(), "will write out[0], out[150]");
    }

    void aRaceShowsBothThreads()
    {
        showFindingOf(R"(__global__ void k(int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x, sum = 0;
    for (int round = 0; round < 3; ++round) {
        tile[t] = round;
        __syncthreads();
        sum += tile[63 - t];
    }
    out[t + 64 * blockIdx.x] = sum;
})");
        const Scene &scene = m_window->scene();
        QVERIFY(scene.race && scene.isBefore);
        const auto writer = static_cast<int>(scene.explainedThread.value());
        QCOMPARE(scene.race->otherThread, 63 - writer);
        QCOMPARE(m_window->litAsWritten(), Cells{writer});
        QCOMPARE(m_window->litAsRead(), Cells{63 - writer});
        KP_VERIFY_CONTAINS(m_window->noteOn(7), "reads it here");
        // The write of one round races with the read of the round before.
        QCOMPARE(value("round", writer % 32 + 1) + value("round", 0), "10");
        clickRow("problems", 0, m_window->child<QTreeView>("problems")->model()->index(0, 0));
        QCOMPARE(place(), std::to_string(63 - writer) + " before 7");

        m_window->press(Qt::Key_F1);
        QCOMPARE(shownManual().link(), "analysis.md#what-synchronises-two-accesses");
        shownManual().close();
    }

    void debugsALaunchOfAWholeProgram()
    {
        ThreadsWindow &w = *m_window;
        w.open(m_folder.write("program.cu", R"(__device__ int twice(int v) { return 2 * v; }
__global__ void k(int *out, int n) {
    int i = threadIdx.x;
    bool inside = i <= n;
    if (inside)
        out[i] = twice(i);
}
int main() {
    int *d;
    cudaMalloc(&d, 8 * sizeof(int));
    k<<<1, 32>>>(d, 3);
    k<<<1, 32>>>(d, 8);
    return cudaDeviceSynchronize();
})"));
        w.run();
        w.settleWholly();
        clickRow("problems", 0);
        Window::waitUntil([&] { return w.panel.loader().scene() && w.scene().blockStep; });
        w.rest();
        QCOMPARE(place(), "8 before 6");
        QCOMPARE(value("n", 8) + value("inside", 8) + value("inside", 9), "8truefalse");
        breakIf(5, "i == n - 1");
        m_window->key(Qt::Key_F4, shift);
        QCOMPARE(place(), "7 before 5");
    }

    void theManualOpensAndSearches()
    {
        ThreadsWindow &w = showCalls();
        w.view.setFocus();
        w.press(Qt::Key_F1);
        ManualWindow &manual = shownManual();
        QCOMPARE(manual.link(), "threads.md#the-threads-view");
        QTest::keyClicks(manual.findChild<QLineEdit *>("manualSearch"), "ANIMATION slides");
        QCOMPARE(manual.link(), "lectures.md#pictures-for-slides");
        const auto *page = manual.findChild<QTextBrowser *>("manualText");
        QVERIFY(page->viewport()->rect().contains(page->cursorRect()) && !page->extraSelections().empty());

        manual.open("lectures.md#two-variants-side-by-side");
        QTextCursor link = page->document()->find("counters: sectors");
        link.setPosition(link.selectionStart() + 3);
        QTest::mouseClick(page->viewport(), Qt::LeftButton, {}, page->cursorRect(link).center());
        QCOMPARE(manual.link(), "analysis.md#counters");
        QTest::mouseClick(manual.findChild<QWidget *>("manualBack"), Qt::LeftButton);
        QCOMPARE(manual.link(), "lectures.md#two-variants-side-by-side");
        manual.close();
    }

    void everyTopicHasItsSection()
    {
        const Manual manual;
        for (const QDockWidget *dock : m_window->window.findChildren<QDockWidget *>())
            QVERIFY2(manual.find(sectionOfPanel(dock->objectName().chopped(4))), qPrintable(dock->objectName()));
        for (const QWidget *widget : m_window->window.findChildren<QWidget *>())
            QVERIFY2(manual.find(topicOf(widget).section), qPrintable(topicOf(widget).section));
        for (const FindingKind kind : magic_enum::enum_values<FindingKind>())
            QVERIFY2(manual.find(sectionOfFinding(kind)), qPrintable(sectionOfFinding(kind)));
        static const QRegularExpression link(R"(\]\(([\w-]+\.md(#[\w-]+)?)\))");
        for (const Manual::Section &section : manual.sections()) {
            for (const QRegularExpressionMatch &match :
                 link.globalMatch(section.level == 1 ? manual.markdownOf(section.page) : QString()))
                QVERIFY2(manual.find(match.captured(1)), qPrintable(section.page + " links to " + match.captured(1)));
        }
    }
};

QTEST_MAIN(DebuggerTest)
#include "tests/support/moc_ThreadsFixture.cpp"
#include "tst_debugger.moc"
