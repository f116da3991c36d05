// Tensor copies, fragments and clusters in the window; the cost of calls; two versions side by side.

#include "engine/project/ProjectFile.h"
#include "engine/trace/explain/Wording.h"
#include "tests/support/Threads.h"
#include "ui/threads/layout/PlacementView.h"
#include "ui/versions/VersionsDialog.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace kernelpad::ui;

class HopperTest : public QObject {
    Q_OBJECT

    std::unique_ptr<ThreadsWindow> m_window;
    Scratch m_scratch;

    ThreadsWindow &show(const std::string &name)
    {
        m_window->show(testFile(name + ".kpad"));
        return *m_window;
    }

    PlacementView &showLayouts(const QString &choice)
    {
        if (!m_window->child<QAction>("showLayouts")->isChecked())
            m_window->click("showLayoutsButton");
        m_window->choose("layoutChoice", choice);
        return *m_window->child<PlacementView>("layouts");
    }

    std::string valueOf(const std::string &array, std::int64_t index) const
    {
        const Scene &scene = m_window->scene();
        return trace::describeValue(*scene.launch, scene.history.get(), scene.launch->findArray(array).value(), index,
                                    {})
            .value_or("none");
    }

    // The cell in `column` of the row that `name` heads.
    std::string cellOf(const char *table, const QString &name, int column) const
    {
        const QAbstractItemModel &model = *m_window->child<QTableView>(table)->model();
        for (int row = 0; row < model.rowCount(); ++row)
            if (model.headerData(row, Qt::Vertical) == name || model.index(row, 0).data() == name)
                return model.index(row, column).data().toString().toStdString();
        return "none";
    }

    void openWithHelper()
    {
        m_window->open(m_scratch.write("helper.kpad", R"(format = 1
code = """
__device__ int get(const int *A, int i) { return A[8 * i]; }
__global__ void k(const int *A, int *B)
{
    int x = get(A, threadIdx.x);
    B[threadIdx.x] = x;
}"""
buffer = [{ name = "A", type = "int", shape = [256], fill = 7 }, { name = "B", type = "int", shape = [32] }]
launch = [{ kernel = "k", grid = [1], block = [32], args = ["A", "B"] }])"));
        m_window->run();
        m_window->settleWholly();
    }

private slots:
    void initTestCase() { m_window = std::make_unique<ThreadsWindow>(); }
    void cleanupTestCase() { m_window.reset(); }

    // A holds its own indices from 1, so the tile's values say where each of them went.
    void showsWhereTheSwizzlePutEachElement()
    {
        ThreadsWindow &w = show("cases/launches/tensor_map");
        const int height = w.panel.height();
        PlacementView &view = showLayouts("tensor load from A at [3][16]");
        QTRY_VERIFY(w.panel.height() > height);
        const std::vector<trace::PlacedCell> cells = view.placements().at(0).cells;
        QCOMPARE(cells.size(), 64U);
        for (const trace::PlacedCell &cell : cells)
            QCOMPARE(valueOf("tile", cell.inTile.first), cell.hue ? std::to_string(cell.inTensor.first + 1) : "0");
        QCOMPARE(cells[8].label, "[4][20]");
        QCOMPARE(cells[6].label, "zero");

        QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.rectOf(0, 9).center());
        w.rest();
        QCOMPARE(w.textOf("layoutMeaning"), "tile[36] to tile[39]: from A[4][16] to A[4][19]");
        QCOMPARE(w.workspace.selection.element().value(), (ElementId{"tile", 36}));
    }

    // Each lane writes out its elements of matrices that hold their own indices.
    void showsWhichLaneHoldsEachElement()
    {
        ThreadsWindow &w = show("threads/fragments");
        for (const auto &[choice, out, each] : {std::tuple("wmma.load.a", "a", 8), std::tuple("wmma.load.c", "c", 8),
                                                std::tuple("ldmatrix", "rows", 2)}) {
            const std::vector<trace::PlacedCell> cells = showLayouts(choice).placements().at(0).cells;
            QCOMPARE(std::ssize(cells), 32 * each);
            for (int index = 0; const trace::PlacedCell &cell : cells) {
                const int element = std::stoi(cell.label.substr(cell.label.find(':') + 1));
                QCOMPARE(valueOf(out, cell.thread.value() * each + element), std::to_string(index++));
            }
        }
        PlacementView &view = showLayouts(": mma.m16n8k16");
        QCOMPARE(view.placements().size(), 3U);
        QCOMPARE(view.placements()[0].cells[9 * 16 + 10].label, "5:6");
        QCOMPARE(view.placements()[1].cells[9 * 8 + 2].label, "8:3");
        view.setFocus();
        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Return})
            Window::press(key);
        w.rest();
        QCOMPARE(w.workspace.selection.thread().value().thread.x, 4U);

        show("threads/vector_add");
        QVERIFY(!view.isVisible() && !w.child<QWidget>("showLayoutsButton")->isVisible());
    }

    void showsAWarpgroupsAccumulatorsAndAMulticast()
    {
        ThreadsWindow &w = show("cases/hopper/pipeline");
        const trace::Placement sums = showLayouts("wgmma.m64n16k16").placements().at(0);
        // As the kernel's last loop has it.
        for (unsigned t = 0; t < 128; ++t)
            for (unsigned i = 0; i < 8; ++i)
                QCOMPARE(sums.cells.at((t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8) * 16 + i / 4 * 8 + t % 4 * 2 + i % 2)
                             .label,
                         std::to_string(t) + ':' + std::to_string(i));
        const std::uint32_t tile = w.scene().launch->findArray("tileB").value();
        QCOMPARE(w.scene().usageOf(tile).unwritten(), 0U);
        QCOMPARE(w.scene().usageOf(tile).uses()[512].thread, 160U + 128);
    }

    void showsTheSharedMemoryOfOtherBlocks()
    {
        ThreadsWindow &w = show("cases/launches/cluster_size");
        w.clickOn({}, 5);
        QCOMPARE(w.litAsRead("own@rank2"), Cells{0});
        QCOMPARE(w.litAsRead("own@rank0"), Cells{});
        w.clickOn("own", 0);
        QCOMPARE(w.litAsWritten(), Cells{5});
        QCOMPARE(w.litAsRead(), Cells{4});
        QCOMPARE(trace::formatPointer(*w.scene().launch, 0), "nullptr");
    }

    void theFormTakesTexturesAndTensorMaps()
    {
        ThreadsWindow &w = *m_window;
        w.open(testFile("cases/launches/tensor_map.kpad"));
        w.window.showPanel("launch");
        w.type("argument_map", R"({ tensor_map = "A", box = [8, 32] })");
        QVERIFY(!w.run()->checks.at(0).passed());
        w.type("argument_map", R"({ tensor_map = "A", box = [8, 64], swizzle = 128 })");
        KP_VERIFY_CONTAINS(w.child<QWidget>("argument_map")->toolTip().toStdString(), "allows no more");
        w.type("argument_map", R"({ tensor_map = "A", box = [8, 32], swizzle = 128 })");
        QVERIFY(w.run()->checks.at(0).passed());

        w.open(m_scratch.write("texture.kpad", R"(format = 1
code = "__global__ void k(cudaTextureObject_t t, float *out) { *out = tex1D<float>(t, 1.25f); }"
buffer = [{ name = "A", type = "float", values = [0, 4] }, { name = "out", type = "float", shape = [1] }]
launch = [{ kernel = "k", grid = [1], block = [1], args = [{ texture = "A", filter = "point" }, "out"] }]
check = [{ buffer = "out", values = [3] }])"));
        QVERIFY(!w.run()->checks.at(0).passed());
        w.type("argument_t", R"({ texture = "A", filter = "linear" })");
        QVERIFY(w.run()->checks.at(0).passed());
    }

    void theFormTakesClustersAndCooperativeLaunches()
    {
        ThreadsWindow &w = *m_window;
        w.open(testFile("cases/launches/cluster_size.kpad"));
        w.window.showPanel("launch");
        w.type("clusterX", "2");
        QVERIFY(!w.run()->checks.at(0).passed());
        w.type("clusterX", "5");
        QVERIFY(w.run()->error.has_value());
        w.type("clusterX", "4");
        QVERIFY(w.run()->checks.at(0).passed());

        auto *box = w.child<QCheckBox>("cooperative");
        QVERIFY(!box->isVisible());
        w.retype("__shared__ int own;", "__shared__ int own; cg::this_grid();");
        w.settle();
        box->setFocus();
        Window::press(Qt::Key_Space);
        KP_VERIFY_CONTAINS(formatProject(w.document.project()), "cooperative = true");

        w.open(testFile("cases/launches/grid_sync_rounds.kpad"));
        QVERIFY(box->isVisible() && box->isChecked() && !box->isEnabled());
        const QImage ticked = box->grab().toImage();
        box->setChecked(false);
        const QImage empty = box->grab().toImage();
        int contrast = 0;
        for (int x = 3; x < 11; ++x)
            for (int y = ticked.height() / 2 - 3; y < ticked.height() / 2 + 4; ++y)
                contrast = std::max(contrast, std::abs(qGray(ticked.pixel(x, y)) - qGray(empty.pixel(x, y))));
        QVERIFY2(contrast > 100, std::to_string(contrast).c_str());
    }

    void aLinesCostIsShownWithAndWithoutItsCalls()
    {
        ThreadsWindow &w = *m_window;
        openWithHelper();
        w.window.showPanel("counters");
        constexpr int loadRequests = 2;
        QCOMPARE(cellOf("counters", "Line 1", loadRequests), "1");
        QVERIFY(cellOf("counters", "Line 4", loadRequests) != "1");
        w.child<QCheckBox>("countWithCalls")->setFocus();
        Window::press(Qt::Key_Space);
        QCOMPARE(cellOf("counters", "Line 4", loadRequests), "1");

        w.click("showPtxButton");
        w.workspace.selection.revealLocation({{}, 4});
        w.waitUntil([&] { return w.textOf("listingOrigin").contains("with its calls"); });
        w.click("showPtxButton");
    }

    void comparesTheBaselineWithAnEdit()
    {
        ThreadsWindow &w = *m_window;
        openWithHelper();
        w.window.showPanel("timing");
        w.click("pinBaseline");
        w.retype("8 * i", "i");
        w.click("compareVersions");
        const QAbstractItemModelTester figures(w.child<QTableView>("versionFigures")->model());
        const QAbstractItemModelTester sources(w.child<QTableView>("versionSources")->model());
        w.waitUntil([&] { return w.textOf("versionsNotes").contains("agree exactly"); });
        QCOMPARE(cellOf("versionFigures", "Load sectors", FigureModel::Change), "-87.5%");

        w.child<QTabWidget>("versionsTabs")->setCurrentIndex(1);
        w.click("nextDifference");
        KP_VERIFY_CONTAINS(w.child<QTableView>("versionSources")->currentIndex().data().toString().toStdString(),
                           "A[i]");

        w.answerFileDialog(m_scratch.write("other.cu",
                                           "__global__ void k(const int *A, int *B) { B[32] = *A; } // a line that is "
                                           "far too long for half of the dialog, and must be shown whole"));
        w.click("compareWithFile");
        w.waitUntil([&] { return w.textOf("versionsVerdict").contains("other.cu is wrong"); });
        const auto *table = w.child<QTableView>("versionSources");
        QTRY_VERIFY(table->rowHeight(1) > table->rowHeight(0) * 3 / 2);
    }
};

QTEST_MAIN(HopperTest)
#include "tst_hopper.moc"
