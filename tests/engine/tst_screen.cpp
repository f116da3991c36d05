// The screen against the exact checks: the same findings, written bytes and results, on one core and on several.

#include "engine/project/ProjectFile.h"
#include "engine/tasks/Capture.h"
#include "engine/tasks/TaskContext.h"
#include "tests/engine/screen/Comparison.h"
#include "tests/engine/screen/KernelWriter.h"
#include "tests/engine/screen/OrderedKernels.h"
#include "tests/engine/screen/Scripts.h"

using namespace kernelpad;
using namespace kernelpad::test;

class ScreenTest : public QObject {
    Q_OBJECT

    Bench m_scripted{std::string(scripted), 1 << 17};
    Bench m_idioms{std::string(idioms), 2048};
    Bench m_mistakes{std::string(mistakes), 1 << 17};
    Bench m_ordered{std::string(ordered), 1 << 17};

private slots:
    void agreesOnRandomKernels()
    {
        constexpr int count = 32;
        KernelWriter writer;
        std::vector<std::string> kernels;
        std::string code(KernelWriter::prelude);
        for (int number = 0; number < count; ++number)
            code += kernels.emplace_back(writer.kernel(number));
        std::vector<int> in(2048);
        std::ranges::generate(
            in, [random = std::mt19937(2)]() mutable { return static_cast<int>(random()) >> random() % 32; });
        Bench bench(code, in.size());
        int correct = 0;
        int screened = 0;
        for (int number = 0; number < count; ++number) {
            const Searched result = bench.agree(fmt::format("k{}", number), {{17}, {64}}, in, kernels[number]);
            correct += result.findings.empty();
            screened += result.wasScreened;
        }
        QCOMPARE_LT(correct, count);
        QCOMPARE_GE(screened, count / 2);
    }

    void agreesOnRandomAccesses()
    {
        Bench bench{std::string(scripted), 1024};
        std::mt19937 random(3);
        int correct = 0;
        int screened = 0;
        for (int round = 0; round < 200; ++round) {
            const Searched result =
                bench.agree("run", {{3}, {64}}, randomScript(random), fmt::format("script {}", round));
            correct += result.findings.empty();
            screened += result.wasScreened;
        }
        QCOMPARE_GE(correct, 30);
        QCOMPARE_GE(screened, correct * 3 / 4);
    }

    void agreesOnRandomIdioms_data()
    {
        QTest::addColumn<std::vector<int>>("steps");
        QTest::newRow("parts of a warp") << std::vector{0, 1, 2, 2, 2, 3, 3, 10, 11, 11};
        QTest::newRow("copies") << std::vector{0, 0, 1, 4, 4, 5, 5, 6, 9, 9, 10, 11};
        QTest::newRow("matrices") << std::vector{0, 0, 0, 7, 8, 8, 10, 11};
        QTest::newRow("a shared flag") << std::vector{0, 0, 0, 1, 2, 12, 12, 13, 14, 15};
        QTest::newRow("only stores") << std::vector{0, 1, 16, 16, 16, 16, 17};
        QTest::newRow("stores and loads") << std::vector{0, 0, 1, 1, 1, 18, 18, 18, 19, 20};
        QTest::newRow("swaps") << std::vector{0, 0, 1, 1, 1, 1, 18, 19, 21, 21, 21};
    }

    void agreesOnRandomIdioms()
    {
        QFETCH(std::vector<int>, steps);
        std::mt19937 random(4);
        int correct = 0;
        int screened = 0;
        constexpr int rounds = 40;
        for (int round = 0; round < rounds; ++round) {
            const Searched result = m_idioms.agree(steps.back() == 21 ? "swapping" : "plain", {{3}, {64}},
                                                   randomIdioms(random, steps), fmt::format("script {}", round));
            correct += result.findings.empty();
            screened += result.wasScreened;
        }
        QCOMPARE_LT(correct, rounds);
        QCOMPARE_GE(correct, 8);
        QCOMPARE_GE(screened, correct / 2);
    }

    void checksOnlyTheBlocksThatItDoubts()
    {
        for (int what = 0; what <= 12; ++what) {
            const bool needsOrder = what == 6 || what == 7;
            const bool isClean = what == 8 || what == 12;
            for (const auto &[first, second] : {std::pair(0, 19), std::pair(6, 7), std::pair(-1, -1)}) {
                const Searched result = m_mistakes.agree("someBlocks", {{20}, {64}}, {what, first, second},
                                                         fmt::format("mistake {} in block {}", what, first));
                QCOMPARE(result.findings.empty(), isClean || what == 9 || what == 10);
                const bool endsEarly = first < 0 && (what == 4 || what == 5);
                QCOMPARE(result.wasDivided, !needsOrder && !isClean && what != 9 && !endsEarly);
            }
        }
    }

    void findsAMistakeInTheMiddleWithinItsBudget()
    {
        const LaunchCapture capture = m_mistakes.capture("someBlocks", {{2000}, {64}}, {3, 1234, 1234});
        const SearchOutcome outcome = must(searchForBugs(capture, m_mistakes.replayer(), {}, 30));
        QVERIFY(outcome.wasDivided);
        QCOMPARE(outcome.coverage, Coverage::Complete);
        QCOMPARE(outcome.launch.findings.size(), 1);
        QCOMPARE(outcome.launch.findings[0].count, 5);
    }

    void findsTheSameInASampleOnAnyCores()
    {
        Bench bench{std::string(mistakes), 1 << 20};
        for (const int what : {1, 6}) {
            const LaunchCapture capture = bench.capture("someBlocks", {{16384}, {64}}, {what, -1, -1});
            std::set<std::string> messages;
            for (const unsigned cores : {1U, 3U}) {
                bench.replayer().device().options().cores = cores;
                const SearchOutcome outcome = must(searchForBugs(capture, bench.replayer(), {}, 1.0));
                QCOMPARE(outcome.coverage, Coverage::Partial);
                messages.insert(outcome.launch.findings.at(0).message);
            }
            QCOMPARE(messages.size(), 1);
        }
    }

    void saysWhenTheRangesDoNotFit()
    {
        const LaunchCapture capture = m_mistakes.capture("someBlocks", {{2048}, {64}}, {10, -1, -1});
        const SearchOutcome outcome = must(searchForBugs(capture, m_mistakes.replayer(), {}, 0.02));
        QCOMPARE(outcome.coverage, Coverage::Partial);
        QVERIFY(outcome.launch.finished && outcome.launch.findings.empty());
    }

    // With the capture moved in, the few pages go back into the device's own bytes.
    void copiesOnlyThePagesThatItTouches()
    {
        Bench bench{std::string(mistakes), 3 << 19};
        for (const auto &[step, end] : {std::pair(40000, 3 << 19), std::pair(1, 5000), std::pair(8, 3 << 19)}) {
            const Searched expected = bench.agree("scattered", {{16}, {64}}, {step, end}, "scattered stores");
            QVERIFY(expected.wasScreened);
            LaunchCapture capture = bench.capture("scattered", {{16}, {64}}, {step, end});
            const std::byte *before = capture.memory.back().contents.bytes.data();
            must(searchForBugs(std::move(capture), bench.replayer(), {}, {}, {.needsMemory = true}));
            QVERIFY(memoryOf(bench.replayer()) == expected.memory);
            const auto after = bench.replayer().device().captureMemory(bench.replayer().module());
            QCOMPARE(after.back().contents.bytes.data() == before, step != 8);
        }
    }

    void keepsTheStoresThatAreReadBack()
    {
        for (const char *kernel : {"afterStore", "afterUpdate", "afterBranch", "inLoop", "inLaterLoop"}) {
            const LaunchCapture capture = m_mistakes.capture(kernel, {{4}, {64}}, {2});
            QVERIFY2(!must(searchForBugs(capture, m_mistakes.replayer(), {})).launch.findings.empty(), kernel);
        }
    }

    void tellsBitFieldsApart()
    {
        QVERIFY(m_mistakes.agree("setFields", {{1}, {64}}, {0}, "those that are set").wasScreened);
        QVERIFY(!m_mistakes.agree("setFields", {{1}, {64}}, {1}, "the other").findings.empty());
    }

    void followsTexturesAndMatrices()
    {
        QVERIFY(m_mistakes.agree("lookUp", {{4}, {64}}, {-1}, "a texture").wasScreened);
        QVERIFY(m_mistakes.agree("lookUp", {{4}, {64}}, {256}, "stores beside it").wasScreened);
        for (const int offset : {0, 1, 255})
            QVERIFY(!m_mistakes.agree("lookUp", {{4}, {64}}, {offset}, "stores to it").findings.empty());
        QVERIFY(m_mistakes.agree("tiles", {{4}, {64}}, {256, 256, 0}, "in place").wasScreened);
        for (const std::vector<int> &in : {std::vector{256, 128, 0}, {0, 256, 0}, {256, 256, 1}, {260, 256, 0}})
            QVERIFY(!m_mistakes.agree("tiles", {{4}, {64}}, in, "a mistake").findings.empty());
    }

    void tellsFarBlocksApart()
    {
        const LaunchShape shape = covering(1 << 17);
        QVERIFY(m_scripted.agree("apart", shape, {-1, 0, -1, 0}, "no race").wasScreened);
        KP_VERIFY_CONTAINS(m_scripted.agree("apart", shape, {131000, 5, -1, 0}, "two stores").findings, "out[5]");
        KP_VERIFY_CONTAINS(m_scripted.agree("apart", shape, {-1, 0, 7, 99999}, "a load").findings, "data[99999]");
    }

    void checksTheAtomicsThatItLeavesOut()
    {
        Project project = must(loadProject(testFile("cases/conformance/increment.kpad"))).project;
        project.code = "__global__ void k(int *bins, int last) { atomicAdd(&bins[threadIdx.x == 40 ? last : 0], 1); }";
        project.checks.clear();
        project.buffers = {{"bins", "int", {"8"}, Formula{parseValue("0")}}};
        TaskContext context;
        for (const int last : {7, 8}) {
            project.launches = {{.kernel = "k",
                                 .grid = {"4"},
                                 .block = {"64"},
                                 .arguments = {parseValue("bins"), parseValue(std::to_string(last))}}};
            const auto run = must(runUpTo(project, {}, context, {}));
            const SearchOutcome outcome = must(searchForBugs(run->capture, run->replayer(), {}));
            QCOMPARE(outcome.wasScreened, last == 7);
            QCOMPARE(outcome.launch.findings.size(), last == 7 ? 0 : 1);
        }
    }

    void tellsPaddingFromMembers()
    {
        Project project = must(loadProject(testFile("cases/conformance/increment.kpad"))).project;
        project.checks.clear();
        project.buffers = {{"items", "Item", {"64"}, Uninitialised()}};
        project.launches = {{.kernel = "k", .grid = {"2"}, .block = {"32"}, .arguments = {parseValue("items")}}};
        TaskContext context;
        for (const bool setsAll : {true, false}) {
            project.code = fmt::format(R"(struct Item {{ char tag, mark; double mass; }};
                __global__ void k(Item *items) {{
                    Item item; item.tag = 1; item.mass = 2; {}
                    items[blockIdx.x * 32 + threadIdx.x] = item;
                }})",
                                       setsAll ? "item.mark = 3;" : "");
            const auto run = must(runUpTo(project, {}, context, {}));
            const SearchOutcome outcome = must(searchForBugs(run->capture, run->replayer(), {}));
            QCOMPARE(outcome.wasScreened, setsAll);
            QCOMPARE(outcome.launch.findings.empty(), setsAll);
        }
    }

    void remembersAllOfALongBlock()
    {
        QVERIFY(m_scripted.agree("twoPasses", {{1}, {256}}, {1}, "a barrier").wasScreened);
        QVERIFY(!m_scripted.agree("twoPasses", {{1}, {256}}, {0}, "none").findings.empty());
    }

    void followsATicketToTheLastBlock()
    {
        Bench bench{std::string(scripted), 1024};
        for (int way = 0; way < 256; way += way < 32 ? 1 : 16) {
            const Searched result = bench.agree("lastBlock", {{5}, {64}}, {way}, fmt::format("way {}", way));
            QVERIFY(result.wasScreened || !std::ranges::contains(std::array{0, 3, 8, 25}, way));
        }
    }

    void handsAnAtomicSumToTheLastBlock()
    {
        QVERIFY(m_scripted.agree("lastSum", {{5}, {64}}, {0}, "a sum").wasScreened);
    }

    void keepsTheOrderOfAtomicsOnAnyCores_data()
    {
        QTest::addColumn<bool>("isSharedOut");
        for (const char *kernel : {"tickets", "compacted", "buckets", "reserved", "linked", "inPlace", "summed",
                                   "summedForLast", "compactedForLast"})
            QTest::newRow(kernel) << true;
        for (const char *kernel : {"retried", "chained", "queued", "readBack"})
            QTest::newRow(kernel) << false;
    }

    void keepsTheOrderOfAtomicsOnAnyCores()
    {
        QFETCH(bool, isSharedOut);
        const std::string kernel = QTest::currentDataTag();
        QVERIFY(m_ordered.agree(kernel, {{520}, {64}}, {-1, -1}, kernel).wasScreened);
        QCOMPARE(isScreenSharedOut(m_ordered.capture(kernel, {{520}, {64}}, {-1, -1}), m_ordered.replayer(), true),
                 isSharedOut);
    }

    void findsWhatOnlyTheOrderOfTheBlocksBrings()
    {
        const auto findingsOf = [&](const char *kernel, int result, int thread) {
            return m_ordered.agree(kernel, {{520}, {64}}, {result, thread}, kernel).findings;
        };
        QVERIFY(findingsOf("chainedLate", -1, -1).empty());
        QVERIFY(findingsOf("tickets", 20000, 20064).empty());
        KP_VERIFY_CONTAINS(findingsOf("tickets", 20000, 20000), "out[1048576]");
        KP_VERIFY_CONTAINS(findingsOf("linked", 20000, 20064), "out[1048576]");
        KP_VERIFY_CONTAINS(findingsOf("readBack", 64, 20000), "out[1048576]");
        KP_VERIFY_CONTAINS(findingsOf("retriedAndUsed", 19136, 19200), "out[1048576]");
        KP_VERIFY_CONTAINS(findingsOf("strayed", 1 << 17, 20000), "data[131072]");
        KP_VERIFY_CONTAINS(findingsOf("overfull", -1, -1), "out[131072]");
    }

    void leavesOutOrderedBlocksThatDoNotFit()
    {
        m_ordered.replayer().device().options().cores = 3;
        for (const char *kernel : {"tickets", "summedForLast"}) {
            const LaunchCapture capture = m_ordered.capture(kernel, {{2048}, {64}}, {-1, -1});
            const SearchOutcome outcome = must(searchForBugs(capture, m_ordered.replayer(), {}, 1e-6));
            QCOMPARE(outcome.coverage, Coverage::Partial);
            QVERIFY(outcome.launch.finished && outcome.launch.findings.empty());
        }
    }

    void sharesOutSwapsThatOnlyRetry()
    {
        for (const std::string kernel : {"retried", "retriedOrSkipped", "retriedAndUsed", "waited"})
            QVERIFY2(isScreenSharedOut(m_ordered.capture(kernel, {{520}, {64}}, {-1, -1}), m_ordered.replayer(), false)
                         == (kernel == "retried" || kernel == "retriedOrSkipped"),
                     kernel.c_str());
    }

    void copiesOnlyThePagesThatTheExactChecksTouch()
    {
        Bench bench{std::string(mistakes), 3 << 19};
        LaunchCapture capture = bench.capture("scattered", {{16}, {64}}, {40000, 3 << 19});
        const std::byte *before = capture.memory.back().contents.bytes.data();
        must(searchForBugs(std::move(capture), bench.replayer(), {}, {}, {.needsMemory = true, .screens = false}));
        const auto after = bench.replayer().device().captureMemory(bench.replayer().module());
        QCOMPARE(after.back().contents.bytes.data(), before);
        QCOMPARE(reinterpret_cast<const int *>(before)[80000], 80000);
    }

    void outlastsItsClock()
    {
        QVERIFY(m_scripted.agree("manySyncs", {{1}, {64}}, {1}, "one warp").wasScreened);
        QVERIFY(!m_scripted.agree("manySyncs", {{1}, {64}}, {32}, "two warps").findings.empty());
    }

    void passesEverydayKernels_data()
    {
        QTest::addColumn<QString>("name");
        for (const char *name : {"increment", "nbody_float4", "reduce_shuffle", "softmax_layernorm", "libm_float"})
            QTest::newRow(name) << name;
    }

    void passesEverydayKernels()
    {
        QFETCH(QString, name);
        const Project project =
            must(loadProject(testFile("cases/conformance/" + name.toStdString() + ".kpad"))).project;
        TaskContext context;
        for (std::uint32_t launch = 0; launch < project.launches.size(); ++launch) {
            const auto run = must(runUpTo(project, {launch}, context, {}));
            QVERIFY(agreed(run->capture, run->replayer(), project.launches[launch].kernel).wasScreened);
        }
    }
};

QTEST_GUILESS_MAIN(ScreenTest)
#include "tst_screen.moc"
