#include "engine/analysis/SearchBudget.h"
#include "engine/analysis/counters/Metrics.h"
#include "engine/analysis/races/Clock.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/project/ProjectFile.h"
#include "engine/runner/FaultReplay.h"
#include "engine/runner/Verdict.h"
#include "engine/tasks/TaskContext.h"
#include "engine/tasks/Worker.h"
#include "engine/workflows/sweep/Sweep.h"
#include "tests/engine/analysis/Twins.h"

#include <QDir>
#include <algorithm>
#include <fmt/format.h>
#include <random>
#include <utility>

using namespace kernelpad;
using namespace kernelpad::analysis;
using namespace kernelpad::test;

namespace {

Project caseCalled(const std::string &name)
{
    return must(loadProject(testFile("cases/" + name + ".kpad"))).project;
}

std::string listed(const std::vector<Finding> &findings)
{
    std::string text;
    for (const Finding &finding : findings)
        text += fmt::format("{}: {} {}\n", nameOf(finding.kind), finding.message, finding.advice);
    return text;
}

} // namespace

class AnalysisTest : public QObject {
    Q_OBJECT

    RunResult analyse(const Project &project, double seconds = 120)
    {
        RunResult result = m_worker.run(project, {.timeLimitSeconds = seconds, .analyse = true});
        if (result.error || !result.program->compiled)
            throw std::runtime_error(result.error ? result.error->message : result.program->log);
        return result;
    }

    RunResult search(const Project &project, double seconds = 60, Search search = Search::AfterRun)
    {
        RunResult result =
            m_worker.run(project, {.device = {DeviceKind::Cpu}, .search = search, .searchSeconds = seconds});
        if (result.error || !result.program->compiled)
            throw std::runtime_error(result.error ? result.error->message : result.program->log);
        return result;
    }

    Worker m_worker;

private slots:
    void clocksJoinToTheLatestTimes()
    {
        std::mt19937 random(1);
        std::vector<Clock> clocks(8);
        std::vector<std::map<std::pair<std::uint64_t, unsigned>, Time>> models(8);
        for (int step = 0; step < 600; ++step) {
            const std::size_t to = random() % 8, from = random() % 8;
            const std::uint64_t block = random() % 5 * 1'000'003;
            const unsigned thread = random() % 96;
            LaneTimes times{};
            times[thread % warpSize] = random() % 1000;
            clocks[from].join(Clock::ofWarp(block, thread / warpSize, times));
            models[from][{block, thread}] = std::max(models[from][{block, thread}], times[thread % warpSize]);
            clocks[to].join(clocks[from]);
            for (const auto &[key, time] : models[from])
                models[to][key] = std::max(models[to][key], time);
            for (const auto &[key, time] : models[to])
                QCOMPARE(clocks[to].timeOf(key.first, key.second), time);
            QCOMPARE(clocks[to].timeOf(7, thread), 0u);
        }
    }

    void twins_data()
    {
        QTest::addColumn<Twin>("twin");
        for (const QString &file : QDir(testFile("cases/twins")).entryList({"*.cu"}))
            for (const auto &[name, twin] : twinsIn(file.toStdString()))
                QTest::newRow(name.c_str()) << twin;
    }

    void twins()
    {
        QFETCH(const Twin, twin);
        const RunResult result = analyse(twin.project, twin.kinds.contains("timeout") ? 0.2 : 120);
        const std::string said = listed(result.findings);
        const auto kindOf = [](const Finding &finding) { return QString::fromUtf8(nameOf(finding.kind)); };
        bool found = twin.line == 0;
        for (const Finding &finding : result.findings) {
            QVERIFY2(twin.kinds.contains(kindOf(finding)), said.c_str());
            QVERIFY(!finding.advice.empty());
            found |= finding.location.line == twin.line || finding.otherLocation.line == twin.line
                || finding.kind == FindingKind::UnwrittenOutput; // which has no line
        }
        QVERIFY2(found, said.c_str());
        if (!twin.advice.isEmpty()) {
            const auto first = std::ranges::find(result.findings, twin.kinds.back(), kindOf);
            QVERIFY2(first != result.findings.end(), said.c_str());
            const QString advice = withRelativeLines(first->advice, twin.firstLine);
            QVERIFY2(advice == twin.advice, qPrintable(advice));
        }
        // A kernel that does not end is searched only in part.
        for (const Diagnostic &each : result.diagnostics)
            QVERIFY2(each.severity == Severity::Note || (twin.line != 0 && result.analysis == Coverage::Partial),
                     each.message.c_str());
    }

    void wording_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("said");
        const auto row = [](const char *name, const char *said) { QTest::newRow(name) << name << said; };
        row("tile_no_sync_after_load", "Put __syncthreads() after line 15 and before line 17,");
        row("tile_no_sync_before_next", "Put __syncthreads() after line 18 and before line 15 runs next,");
        row("last_warp_no_syncwarp", "__syncwarp()");
        row("histogram_not_atomic", "on line 6, so one update can be lost");
        row("stencil_in_place_across_blocks", "Write the results to a second buffer");
        row("accumulate_into_uninitialized", "thread (0,0,0) of block (0,0,0) read y[0], which nothing had written");
        row("local_loop_one_too_far", "read taps[4], but the local array taps has 4 elements");
    }

    void wording()
    {
        QFETCH(QString, name);
        QFETCH(QString, said);
        KP_VERIFY_CONTAINS(listed(analyse(caseCalled("bugs/" + name.toStdString())).findings), said.toStdString());
    }

    void aRaceStillGivesResultsAndTheSameFindings()
    {
        const Project project = caseCalled("bugs/shared_scalar_sum");
        const RunResult first = analyse(project);
        QCOMPARE(first.buffers.size(), 2u);
        QVERIFY(first.findings.at(0).otherThread);
        QCOMPARE(listed(Worker().run(project, {.analyse = true}).findings), listed(first.findings));
    }

    void saysWhenTheBuildsDisagree()
    {
        Project project = twinProject("barriers.cu", "k", "1", "1");
        project.code = "__global__ void k(int *in, int *out, int *) {\n#ifdef __CUDACC_DEBUG__\nout[3] = 1;\n#endif\n}";
        const RunResult result = analyse(project);
        QVERIFY(result.findings.empty());
        KP_VERIFY_CONTAINS(result.diagnostics.at(0).message, "disagree on 1 element of out: out[3]");
        QVERIFY(analyse(caseCalled("conformance/matmul_tiled")).diagnostics.empty());
    }

    void roundingIsNoDisagreement()
    {
        Project project = twinProject("barriers.cu", "k", "1", "64");
        project.code = R"(__global__ void k(int *in, int *out, int *) {
            float x = in[threadIdx.x] / 70.0f;
            for (int step = 0; step < 200; step++) {
                const float square = x * x;
                x = 3.9f * x - 3.9f * square;
            }
            out[threadIdx.x] = x * 1000;
        })";
        QVERIFY(analyse(project).diagnostics.empty());
        project.code = R"(__global__ void k(int *, int *out, int *) {
            for (int k = 1; k < 9; k++)
                out[k] = __float_as_int(__expf(0.3f * k) + __sinf(0.7f * k) + __log2f(k + 0.1f));
        })";
        project.launches[0].block = {"1"};
        QVERIFY(analyse(project).diagnostics.empty());
    }

    void aNanOfTheUsersIsDefined()
    {
        Project project = twinProject("barriers.cu", "k", "1", "1");
        for (const char *nan : {"NAN", "nanf(\"\")", "0.0f / 0.0f"}) {
            project.code = fmt::format(
                "__global__ void k(int *in, int *out, int *) {{ float x = {}; *(float *)out = x + in[0]; }}", nan);
            QCOMPARE(listed(search(project).findings), "");
        }
    }

    void onlyACompleteSearchFindsNoProblems()
    {
        const Project project = caseCalled("verdicts/ok_tile_filled_as_flat_array");
        QVERIFY(foundNoProblems(search(project)));
        QVERIFY(!foundNoProblems(search(project, 60, Search::Off)));
        const RunResult only = search(caseCalled("verdicts/race_with_passing_check"), 60, Search::Only);
        QCOMPARE(only.findings.at(0).kind, FindingKind::Race);
        QVERIFY(only.buffers.empty() && only.checks.empty());
    }

    void aPartialSearchReachesTheLastBlockOfEachLaunch()
    {
        Project project = twinProject("barriers.cu", "fill", "4096", "64");
        project.code = R"(__global__ void fill(int *, int *out, int *) { if (threadIdx.x == 0) out[blockIdx.x] = 1; }
            __global__ void use(int *, int *out, int *zeros) {
                if (threadIdx.x == 0)
                    zeros[blockIdx.x] = 1 / out[4095 - blockIdx.x];
                if (blockIdx.x == gridDim.x - 1)
                    zeros[blockIdx.x] = threadIdx.x;
            })";
        project.launches.push_back(twinProject("barriers.cu", "use", "4096", "64").launches[0]);
        const RunResult result = search(project, 1e-3);
        QCOMPARE(result.analysis, Coverage::Partial);
        QVERIFY2(result.findings.size() == 1, listed(result.findings).c_str());
        QCOMPARE(result.findings[0].kind, FindingKind::Race);
        QCOMPARE(result.findings[0].thread->block.x, 4095u);
        QCOMPARE(result.findings[0].launch, 1u);
    }

    void aLaunchThatRunsOnBeyondItsArrayIsSearchedInPart()
    {
        Project project = twinProject("barriers.cu", "k", "40", "1");
        project.code = R"(__global__ void k(int *, int *out, int *zeros) {
            for (int i = 0; blockIdx.x == 0 && zeros[i] != 7; ++i) { }
            out[5000] = 1;
        })";
        const RunResult result = search(project);
        QCOMPARE(result.analysis, Coverage::Partial);
        QVERIFY2(result.findings.size() == 1, listed(result.findings).c_str());
        QCOMPARE(result.findings[0].location.line, 2);
        KP_VERIFY_CONTAINS(result.diagnostics.at(0).message, "was ended early");
    }

    void aBlockMayWaitForOneThatWasSkipped()
    {
        Project project = twinProject("barriers.cu", "k", "4000", "32");
        project.code = R"(__global__ void k(int *, int *, int *zeros) {
            if (threadIdx.x == 0) {
                while (atomicAdd(zeros, 0) != blockIdx.x) { }
                atomicAdd(zeros, 1);
            }
        })";
        const RunResult result = search(project, 1e-6);
        QCOMPARE(result.analysis, Coverage::Partial);
        QCOMPARE(listed(result.findings), "");
    }

    void theEdgesOfAGridComeFirst()
    {
        QCOMPARE(edgeBlocks({100, 100}, 10, 0), (std::set<std::uint64_t>{9999}));
        QCOMPARE(edgeBlocks({100, 100}, 10, 6), (std::set<std::uint64_t>{99, 5099, 5100, 9900, 9998, 9999}));
        QCOMPARE(edgeBlocks({6}, 3, 100), (std::set<std::uint64_t>{3, 4, 5}));
    }

    void unwrittenOutputIsFoundWithoutASearch()
    {
        const RunResult result = search(caseCalled("verdicts/output_tail_unwritten"), 60, Search::Off);
        KP_VERIFY_CONTAINS(listed(result.findings), "nothing wrote 36 of its 100 elements; the first is rectified[64]");
        QVERIFY(search(caseCalled("verdicts/ok_output_holds_any_bytes"), 60, Search::Off).findings.empty());
    }

    void aRacyVariantIsNeverBest()
    {
        Project project = twinProject("barriers.cu", "k", "1", "64");
        project.constants = {{"SYNC", 0}};
        project.compile.defines = {"SYNC={SYNC}"};
        project.code = R"(__global__ void k(int *in, int *out, int *zeros) {
            zeros[threadIdx.x] = 1;
            for (int k = 0; k < SYNC; k++)
                __syncthreads();
            out[threadIdx.x] = zeros[63 - threadIdx.x];
        })";
        const SweepSpace space = must(SweepSpace::create(project, {must(parseSweepAxis(project, "SYNC", "0, 100"))}));
        WorkerPool pool(m_worker);
        const Sweep sweep =
            must(runSweep(pool, project, space,
                          {.run = {.device = {DeviceKind::Cpu}, .search = Search::AfterRun}, .reusesRows = false}));
        QCOMPARE(sweep.rows[0].findings.at(0).kind, FindingKind::Race);
        QCOMPARE(sweep.best(), 1u);
    }

    void eachRunStartsWithAnEmptyHeap()
    {
        const Project project = caseCalled("verdicts/ok_heap_blocks_kept");
        for (int run = 0; run < 2; ++run) {
            const RunResult result = analyse(project);
            QVERIFY(foundNoProblems(result) && result.diagnostics.empty());
        }
    }

    void writesOfOneLaunchInitialiseTheNext()
    {
        Project project = twinProject("memory.cu", "exchangeIgnoresGarbage", "1", "32");
        project.launches.push_back(twinProject("memory.cu", "accumulateIntoGarbage", "1", "40").launches[0]);
        const std::vector<Finding> findings = analyse(project).findings;
        QCOMPARE(findings.size(), 1u);
        QCOMPARE(findings[0].launch, 1u);
        QCOMPARE(findings[0].count, 8u);
        QCOMPARE(findings[0].element, (ElementId{"out", 32}));
    }

    void aFindingListsTheCallsThatLedToIt_data()
    {
        QTest::addColumn<QString>("inlining");
        QTest::addColumn<bool>("analyse");
        for (const char *inlining : {"static", "__forceinline__", "__noinline__"}) {
            QTest::addRow("%s, run", inlining) << inlining << false;
            QTest::addRow("%s, analysis", inlining) << inlining << true;
        }
    }

    void aFindingListsTheCallsThatLedToIt()
    {
        QFETCH(const QString, inlining);
        QFETCH(const bool, analyse);
        Project project = twinProject("barriers.cu", "k", "1", "64");
        project.code = replaced(R"(INLINING __device__ void add(int *p, int i) { atomicAdd(p + i, 1); }
            template <class T> INLINING __device__ void outer(T *p, int i) { add(p, i); }
            INLINING __device__ void put(int *p) { p[threadIdx.x] = 1; }
            INLINING __device__ int get(int *p) { return p[63 - threadIdx.x]; }
            __global__ void k(int *in, int *out, int *zeros) {
                outer(zeros, 0);
                outer(zeros, 4096);
                put(in);
                out[threadIdx.x] = get(in);
            })",
                                "INLINING", inlining.toStdString());
        const auto chainOf = [](const CallStack &stack) {
            std::string chain;
            for (const auto &[function, location, isLibrary] : stack)
                chain += fmt::format("{}:{} ", function, location.line);
            return chain;
        };
        const std::vector<Finding> findings =
            m_worker.run(project, {.device = {DeviceKind::Cpu}, .analyse = analyse}).findings;
        QVERIFY(findings.size() > (analyse ? 1u : 0u));
        QCOMPARE(chainOf(findings[0].stack), "add:1 outer<int>:2 k:7 ");
        QCOMPARE(findings[0].stack[0].location, findings[0].location);
        QCOMPARE(std::get<cause::OutOfBounds>(findings[0].cause).access.offset, 4 * 4096);
        if (analyse) {
            QCOMPARE(chainOf(findings[1].stack), "put:3 k:8 ");
            QCOMPARE(chainOf(findings[1].otherStack), "get:4 k:9 ");
        }
    }

    void aRaceNamesBothChainsThroughAHelperThatIsCalledTwice()
    {
        Project project = twinProject("barriers.cu", "k", "1", "64");
        project.code = R"(#include <cub/block/block_reduce.cuh>
            using Reduce = cub::BlockReduce<int, 64>;
            __device__ int sum(Reduce::TempStorage &room, int x) { return Reduce(room).Sum(x); }
            __global__ void k(int *in, int *out, int *) {
                __shared__ Reduce::TempStorage room;
                int first = sum(room, in[threadIdx.x]);
                int second = sum(room, threadIdx.x);
                if (threadIdx.x == 0) out[0] = first + second;
            })";
        const std::vector<Finding> findings = analyse(project).findings;
        QCOMPARE(findings.size(), 1U);
        for (const auto &[stack, line] : {std::pair(findings[0].stack, 7), std::pair(findings[0].otherStack, 6)}) {
            QVERIFY(stack.size() > 2 && stack.front().isLibrary);
            KP_VERIFY_CONTAINS(stack.end()[-3].function, "Sum");
            QCOMPARE(stack.end()[-2].function, "sum");
            QCOMPARE(stack.back().location.line, line);
        }
        QCOMPARE(findings[0].advice,
                 "A collective's temporary storage is in use until all its threads have left it. Put __syncthreads() "
                 "after line 6 and before line 7, and give groups that run side by side a storage each.");
        project.code = replaced(project.code, "int second", "__syncthreads(); int second");
        QCOMPARE(listed(search(project).findings), "");
    }

    void countsLinesWithAndWithoutTheirCalls()
    {
        Project project = twinProject("barriers.cu", "k", "1", "32");
        project.code = R"(__device__ __forceinline__ int get(volatile int *p) { return *p; }
            __device__ __noinline__ int down(int *p, int n) { return n == 0 ? 0 : get(p) ^ 3 * down(p, n - 1); }
            __global__ void k(int *in, int *out, int *) {
                int sum = get(in) + get(in + 1);
                sum += down(in, 3);
                sum += down(in, 4);
                out[threadIdx.x] = sum;
            })";
        const LaunchCounters counters = analyse(project).launches[0].counters.value();
        const auto loadsOf = [](const std::vector<LineCounters> &lines) {
            std::map<int, std::uint64_t> loads;
            for (const auto &[location, line] : lines)
                if (line.globalLoads.requests != 0)
                    loads[location.line] = line.globalLoads.requests;
            return loads;
        };
        QCOMPARE(loadsOf(counters.lines), (std::map<int, std::uint64_t>{{1, 9}}));
        QCOMPARE(loadsOf(counters.linesWithCalls),
                 (std::map<int, std::uint64_t>{{1, 9}, {2, 7}, {4, 2}, {5, 3}, {6, 4}}));
    }

    void theSearchAloneFindsAnAccumulatorThatIsReadEarly()
    {
        const RunResult result = m_worker.run(caseCalled("hopper/pipeline_accumulator_read_early"),
                                              {.device = {DeviceKind::Cpu}, .search = Search::Only});
        KP_VERIFY_CONTAINS(listed(result.findings), "read an accumulator of the wgmma");
    }

    void aGuessMayBeAtFault()
    {
        Project project = caseCalled("bugs/vector_add_no_guard");
        QVERIFY(!listed(m_worker.run(project, {{DeviceKind::Cpu}}).findings).contains("guess"));
        project.launches[0].guessed = {"grid"};
        KP_VERIFY_CONTAINS(listed(m_worker.run(project, {{DeviceKind::Cpu}}).findings), "guessed");
    }

    void countsByLine()
    {
        const LaunchCounters counters = analyse(caseCalled("counters/transpose_tile")).launches[0].counters.value();
        Counters sum;
        std::map<int, std::string> wasteful;
        for (const auto &[location, line] : counters.lines) {
            sum += line;
            if (wasteMetric().isWasteful(line))
                wasteful[location.line] = wasteMetric().sentence(line);
        }
        QCOMPARE(sum, counters.total);
        QCOMPARE(sum.threadInstructions, 32 * sum.warpInstructions);
        QCOMPARE(wasteful, (std::map<int, std::string>{{10, "shared loads: 3,968 bank conflicts in 128 requests"}}));

        const Counters ragged = analyse(caseCalled("counters/ragged_tail")).launches[0].counters.value().total;
        QCOMPARE(ragged.branches, 8u);
        QCOMPARE(ragged.divergentBranches, 1u);
    }

    // The GPU's part is played by a finding without a line.
    void aReplayNamesTheLineOfAFault()
    {
        TaskContext context;
        const auto traced = [&](const Project &project) {
            RunResult result{.findings = {{.message = "illegal address"}}};
            traceFault(result, *must(context.deviceContext(cpuDeviceInfo())),
                       must(context.prepare(project, "sm_90", {})), {});
            return result.findings;
        };
        Project project = twinProject("barriers.cu", "k", "100000000", "256");
        project.code =
            "__global__ void k(int *in, int *out, int *) {\nif (blockIdx.x == gridDim.x - 1)\nout[-1] = 1;\n}";
        const Finding cause = traced(project).at(0);
        QCOMPARE(cause.kind, FindingKind::OutOfBounds);
        QCOMPARE(cause.location.line, 3);
        KP_VERIFY_CONTAINS(cause.advice, "the GPU reported: illegal address");

        const Finding untraced = traced(caseCalled("counters/coalesced")).at(0);
        QCOMPARE(untraced.kind, FindingKind::Fault);
        KP_VERIFY_CONTAINS(untraced.advice, "did not fault");
    }
};

QTEST_GUILESS_MAIN(AnalysisTest)
#include "tst_analysis.moc"
