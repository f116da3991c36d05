// Constants, buffers, checks and options, as a person edits them in the window.

#include "engine/base/Files.h"
#include "engine/project/ProjectFile.h"
#include "tests/support/WindowResults.h"

#include <QAbstractItemModelTester>
#include <QDialog>
#include <QImage>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

QString cellText(const Window &window, const QString &table, int row, int column)
{
    return window.child<QTableView>(table)->model()->index(row, column).data().toString();
}

} // namespace

class TablesTest : public QObject {
    Q_OBJECT

    std::optional<Window> m_window; // shared, so that its workers stay warm

private slots:
    void initTestCase()
    {
        m_window.emplace();
        for (const char *table : {"bufferTable", "constantTable", "checkTable"})
            new QAbstractItemModelTester(m_window->child<QTableView>(table)->model(), &m_window->window);
    }

    void init()
    {
        m_window->scheduler.setLive(false);
        m_window->window.activateWindow();
        QTRY_VERIFY(QApplication::activeWindow() == &m_window->window);
        m_window->window.showPanel("launch");
    }

    void cleanupTestCase() { m_window.reset(); }

    void constantsAndBuffersAreEditedAndRenamed()
    {
        Window &window = *m_window;
        window.openExample("vector-add");
        window.window.showPanel("constants");
        window.typeInCell("constantTable", 0, 0, "A");
        KP_VERIFY_CONTAINS(window.textOf("constantRefusal"), "already");
        window.typeInCell("constantTable", 0, 0, "COUNT");
        window.typeInCell("constantTable", 0, 1, "1 << 3", false);
        Window::press(Qt::Key_Return, Qt::ControlModifier);
        window.settle();
        QCOMPARE(contentsOf(window, "C").count(), 8);

        window.window.showPanel("buffers");
        window.typeInCell("bufferTable", 0, 0, "first");
        window.run();
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
        window.typeInCell("bufferTable", 1, 1, "flaot");
        KP_VERIFY_CONTAINS(window.planner.projectError().value().message, "flaot");
        Window::undo();
        window.click("addBuffer");
        window.typeInCell("bufferTable", 3, 2, "2 x COUNT");
        QCOMPARE(cellText(window, "bufferTable", 3, 3), "2 × 8");
        Window::press(Qt::Key_Delete);
        QCOMPARE(window.document.project().buffers.size(), 3);
    }

    void aRowIsRemovedWhileItsCellIsOpen()
    {
        Window &window = *m_window;
        window.openExample("vector-add");
        window.window.showPanel("buffers");
        const std::vector<BufferSpec> before = window.document.project().buffers;
        window.typeInCell("bufferTable", 2, 2, "7", false);
        window.click("removeBuffer");
        QVERIFY(window.document.project().buffers == std::vector(before.begin(), before.begin() + 2));

        window.click("addBuffer");
        window.typeInCell("bufferTable", 2, 2, "7", false);
        window.child<QAction>("undo")->trigger();
        QVERIFY(window.document.project().buffers == std::vector(before.begin(), before.begin() + 2));
    }

    void aRunSeesAHalfTypedField()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.window.showPanel("structs");
        window.click("addStruct");
        window.type("structName", "First");
        window.click("addStruct");
        window.type("structAlignment", "16");
        window.run();
        const std::vector<StructSpec> &structs = window.latestRun.inputs().project->structs;
        QCOMPARE(structs.at(0).name, "First");
        QCOMPARE(structs.at(1).name, "Item");
        QCOMPARE(structs.at(1).alignment, 16u);
    }

    void defineBecomesAConstant()
    {
        Window &window = *m_window;
        window.openExample("stencil");
        window.window.showPanel("constants");
        window.click("adjust_RADIUS");
        QCOMPARE(cellText(window, "constantTable", 2, 2), "as the macro RADIUS");
        window.run();
        QCOMPARE(window.textOf("statusVerdict"), "1 of 1 check passed");
        window.child<QWidget>("constantTable")->setFocus();
        Window::undo();
        QVERIFY(!window.document.isModified() && !window.document.mainSource().isModified());
    }

    void everyKindOfContents()
    {
        Window &window = *m_window;
        const auto previewSays = [&](const char *part) {
            return QTest::qWaitFor([&] { return window.textOf("bufferPreview").contains(part); }, test::patience);
        };
        window.openExample("matrix-product");
        window.window.showPanel("buffers");
        window.clickCell("bufferTable", 0);
        window.type("bufferValues", "2 0 0 2");
        QVERIFY(previewSays("2, 0;  0, 2"));

        window.clickCell("bufferTable", 1);
        window.choose("bufferKind", "Formula");
        window.type("bufferFormula", "A[i] + 10 * rwo");
        QVERIFY(previewSays("rwo"));
        window.type("bufferFormula", "A[i] + 10 * row");
        QVERIFY(previewSays("2, 0;  10, 12"));
        window.run();
        QCOMPARE(numbersOf(window, "C"), (Numbers{4, 0, 20, 24}));

        window.choose("bufferKind", "Random");
        window.type("randomLow", "5");
        window.type("randomHigh", "6");
        window.run();
        QVERIFY(std::ranges::all_of(numbersOf(window, "B"), [](double value) { return value > 5 && value <= 6; }));

        window.choose("bufferKind", "Clone");
        window.run();
        QCOMPARE(numbersOf(window, "C"), (Numbers{4, 0, 0, 4}));
    }

    void cellsAreTypedAndPasted()
    {
        Window &window = *m_window;
        window.openExample("matrix-product");
        window.window.showPanel("buffers");
        window.clickCell("bufferTable", 0);
        window.click("bufferCells");
        auto *dialog = window.child<QDialog>("cellsDialog");
        QAbstractItemModelTester tester(window.child<QTableView>("cells")->model());
        QTRY_VERIFY(QApplication::activeWindow() == dialog);
        QApplication::clipboard()->setText("1,5\t0\r\n0\t1\r\n");
        Window::press(Qt::Key_V, Qt::ControlModifier);
        window.typeInCell("cells", 1, 1, "three");
        KP_VERIFY_CONTAINS(window.textOf("cellsMessage"), "three");
        window.typeInCell("cells", 1, 1, "3");
        dialog->accept();
        window.window.activateWindow();
        QTRY_VERIFY(QApplication::activeWindow() == &window.window);
        window.run();
        QCOMPARE(numbersOf(window, "C"), (Numbers{2.25, 0, 0, 9}));
    }

    void droppedTableSetsTheSizeAndABadOneChangesNothing()
    {
        Window &window = *m_window;
        const test::Scratch scratch;
        window.openExample("vector-add");
        window.window.showPanel("buffers");
        QWidget *rows = window.child<QTableView>("bufferTable")->viewport();
        const Project before = window.document.project();
        Window::drop(rows, scratch.write("bad.csv", "1\n2\noops\n4\n"));
        QTRY_VERIFY(window.noticeText().contains("oops"));
        QVERIFY(window.document.project() == before);

        Window::drop(rows, scratch.write("good.csv", "value\n5\n6\n7\n"));
        QTRY_VERIFY(window.document.isModified());
        window.run();
        QCOMPARE(numbersOf(window, "C"), (Numbers{1005, 1016, 1027}));
        QCOMPARE(window.noticeText(), "");
    }

    void droppedPhotographIsProcessedWithNoTyping_data()
    {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("output");
        QTest::addColumn<int>("bytesAPixel");
        const QString head = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
                             "if (x >= w || y >= h) return;";
        QTest::newRow("the example") << "" << "blurred" << 3;
        QTest::newRow("grey") << "__global__ void soften(unsigned char *in, unsigned char *out, int w, int h) {" + head
                + "out[y * w + x] = (in[y * w + x] + in[y * w + max(x - 1, 0)]) / 2; }"
                              << "out" << 1;
        QTest::newRow("three bytes")
            << "__global__ void red(unsigned char *grey, const unsigned char *rgb, int w, int h) {" + head
                + "grey[y * w + x] = rgb[3 * (y * w + x) + 2]; }"
            << "grey" << 1;
        QTest::newRow("flat") << "__global__ void same(const uchar4 *in, uchar4 *out, int n) {"
                                 "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) out[i] = in[i]; }"
                              << "out" << 4;
    }

    void droppedPhotographIsProcessedWithNoTyping()
    {
        QFETCH(QString, code);
        QFETCH(QString, output);
        QFETCH(int, bytesAPixel);
        Window &window = *m_window;
        const test::Scratch scratch;
        QImage photo(203, 77, QImage::Format_RGB888);
        photo.fill(QColor(90, 90, 90));
        photo.setPixelColor(0, 0, Qt::red);
        QVERIFY(photo.save(scratch.path("my photo.png").c_str()));
        window.openExample("image-blur");
        if (!code.isEmpty())
            window.paste(code);
        window.settle();

        const auto before = window.latestRun.result();
        Window::drop(window.child<QAbstractScrollArea>("editor")->viewport(), scratch.path("my photo.png"));
        Window::waitUntil([&] { return window.latestRun.result() != before || !window.noticeText().empty(); });
        const HostArray &picture = contentsOf(window, output.toStdString());
        QCOMPARE(picture.shape, (Shape{77, 203}));
        QCOMPARE(picture.type.size, bytesAPixel);
        QCOMPARE(static_cast<int>(*picture.element(picture.count() - 1)), 90);
        QVERIFY(window.latestRun.result()->findings.empty());
    }

    void checksAreAddedAndPinned()
    {
        Window &window = *m_window;
        window.openExample("scale");
        window.window.showPanel("checks");
        window.click("addCheck");
        window.type("checkFormula", "2.1f * initial(data)[i]");
        window.run();
        QCOMPARE(cellText(window, "checkTable", 1, 4), "✗ 4 of 4 differ");
        window.typeInCell("checkTable", 1, 2, "0.1");
        window.run();
        QCOMPARE(cellText(window, "checkTable", 1, 4), "✓ passed");
        window.click("pinResult");
        QCOMPARE(cellText(window, "checkTable", 1, 1), "2.0, 4.0, 6.0, 8.0");
    }

    void optionsShowTheirFlags()
    {
        Window &window = *m_window;
        window.openExample("tiled-matrix-product");
        window.window.showPanel("options");
        window.choose("architecture", "sm_80");
        window.choose("fmad", "Off");
        window.type("maxRegisters", "40");
        for (const char *flag : {"sm_80", "fmad=false", "=40", "TILE=16"})
            KP_VERIFY_CONTAINS(window.textOf("flags"), flag);
        window.settle();
        QCOMPARE(window.builder.program()->architecture, "sm_80");
    }
};

QTEST_MAIN(TablesTest)
#include "tst_tables.moc"
