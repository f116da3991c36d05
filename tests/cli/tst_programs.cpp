// Building and running whole programs through the command line.
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/debug/DebugInfo.h"
#include "engine/program/Running.h"
#include "engine/project/ProjectFile.h"
#include "engine/source/Tokens.h"
#include "engine/tasks/Worker.h"
#include "engine/worker/RemoteHost.h"
#include "tests/support/Programs.h"

using namespace kernelpad;
using namespace kernelpad::test;
using namespace kernelpad::test::programs;

class TestPrograms : public ProgramFixture {
    Q_OBJECT

private slots:
    void initTestCase() { copyPrograms(); }

    void findsHeadersAndSourcesAndBuildsOnce()
    {
        const Ran first = cliIn(folder("steps"), {"run", "main.cu", "--device", "cpu", "--json", "--", "3"}, "2\n");
        QVERIFY2(first.status == 0, first.output.c_str());
        QCOMPARE(first.json()["output"], "out[5] = 40\n");
        QCOMPARE(first.json()["launches"].size(), 3U);
        KP_VERIFY_CONTAINS(first.json()["diagnostics"].dump(), "../Common/helper.h");
        KP_VERIFY_CONTAINS(first.json()["program"]["timeline"].dump(), R"("repeats":3)");

        qputenv("KERNELPAD_LOG", m_scratch.path("log").c_str());
        const Ran second = cliIn(folder("steps"), {"run", "main.cu", "--device", "cpu", "--", "1"}, "3\n");
        qunsetenv("KERNELPAD_LOG");
        QCOMPARE(second.output, "out[5] = 15\n");
        QVERIFY(!must(readFile(m_scratch.path("log"))).contains("making"));
    }

    void tracesALaterLaunchByTheHostsNames()
    {
        const Ran ran =
            cliIn(folder("steps"),
                  {"trace", "main.cu", "--launch", "2", "--element", "d_values:5", "--json", "--", "3"}, "2\n");
        QVERIFY2(ran.status == 0, ran.output.c_str());
        QCOMPARE(ran.json()["accesses"].size(), 2U);
        QCOMPARE(ran.json()["accesses"][1]["thread"][0], 5);
        KP_VERIFY_CONTAINS(cliIn(folder("steps"), {"trace", "main.cu", "--launch", "3", "--", "3"}, "2\n").errors,
                           "after 3 launches");
    }

    void aLaunchBecomesAProjectWithItsData()
    {
        const QStringList save{"run", "main.cu", "--device",       "cpu", "--launch",
                               "1",   "--to",    "../second.kpad", "--",  "3"};
        const Ran saved = cliIn(folder("steps"), save, "2\n");
        QVERIFY2(saved.status == 0, saved.errors.c_str());
        const Ran ran = cliIn(folder(""), {"run", "second.kpad", "--device", "cpu", "--write", "d_values=after.csv"});
        KP_VERIFY_CONTAINS(ran.output + ran.errors, "check d_values: passed (40 elements)");
        KP_VERIFY_CONTAINS(must(readFile(folder("after.csv"))), "156");
        KP_VERIFY_CONTAINS(cliIn(folder("steps"), save, "2\n").errors, "may not replace it");
    }

    void aWorkerBuildsUnsavedTextAndShowsALaunch()
    {
        Project project = must(loadProject(folder("steps/main.cu"))).project;
        project.program = {.arguments = {"2"}, .input = "2"};
        project.openFiles[folder("steps/report.cpp")] =
            "#include <cstdio>\nvoid report(int v) { printf(\"unsaved %d\", v); }";
        Worker worker;
        const RunResult whole = worker.run(project, {{DeviceKind::Cpu}});
        QCOMPARE(whole.output, "unsaved 20");
        const RunResult launch =
            worker.run(project, {.device = {DeviceKind::Cpu}, .stopAfter = RunPoint{1}, .analyse = true});
        QVERIFY2(!launch.error, launch.error.value_or(Error{}).message.c_str());
        QCOMPARE(launch.buffers.at(0).name, "d_values");
        QCOMPARE(*launch.buffers[0].initial->element(5), std::byte{10});
        QCOMPARE(*launch.buffers[0].contents.element(5), std::byte{20});
        QCOMPARE(launch.launches.at(0).counters->total.globalStores.requests, 2U);
    }

    void aRemoteWorkerGetsWhatTheProgramNeedsAndBuildsOnce()
    {
        for (const std::string log : {"first.log", "second.log"}) {
            const std::string worker = fmt::format(
                "env XDG_CACHE_HOME={} KERNELPAD_LOG={} {} worker", shellQuoted(m_scratch.path("server").string()),
                shellQuoted(m_scratch.path(log).string()), shellQuoted(cliPath().toStdString()));
            const Ran ran = cliIn(folder("steps"),
                                  {"run", "main.cu", "--device", "cpu", "--remote", worker.c_str(), "--", "2"}, "3\n");
            QVERIFY2(ran.output == "out[5] = 45\n", ran.errors.c_str());
            QCOMPARE(must(readFile(m_scratch.path(log))).contains("making"), log == "first.log");
        }
    }

    void oneKernelRunsAloneOnTheStatedLaunch()
    {
        const Ran ran =
            cliIn(folder("steps"), {"run", "main.cu", "--device", "cpu", "--kernel", "scale", "--flag=-I../Common"});
        QVERIFY2(ran.status == 0, ran.errors.c_str());
        KP_VERIFY_CONTAINS(ran.output, "scale: grid 2, block 32");
        KP_VERIFY_CONTAINS(ran.output, "invented");
    }

    void explainsWhatDoesNotBuild_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("a host function") << "#define N 1000\nfloat twice(float x) { return 2 * x; }\n"
                                            "__global__ void k(float *p) { p[N]  =  twice(1); }\nint main() {}"
                                         << "broken.cu:3:40: error: calling the host function*Fix: Add __device__*";
        QTest::newRow("a misspelling")
            << "#define N 1000\n__global__ void k(int *p) { p[N]  =  threadidx.x; }\nint main() {}"
            << "broken.cu:2:38: error: *Fix: *threadIdx*";
        QTest::newRow("a missing brace before main()")
            << "__global__ void k(int *p) { if (p) { *p = 1; }\nint main() { k<<<1, 1>>>(nullptr); }"
            << "*broken.cu:2*: error: expected*";
        QTest::newRow("a missing header")
            << "#include \"absent.h\"\nint main() {}" << "broken.cu:1:10: error: cannot open*include paths*";
        QTest::newRow("a missing function")
            << "void nowhere(int);\nint main()\n{ nowhere(1); }"
            << "broken.cu:3:1: error: undefined reference to \"nowhere(int)\"*no source defines*";
    }

    void explainsWhatDoesNotBuild()
    {
        QFETCH(QString, text);
        QFETCH(QString, expected);
        m_scratch.write("repository/broken.cu", text.toStdString());
        const Ran ran = cliIn(folder(""), {"run", "broken.cu", "--device", "cpu"});
        QCOMPARE(ran.status, 3);
        QVERIFY2(source::matchesPattern(expected.toStdString(), ran.errors), ran.errors.c_str());
    }

    void execServesAMakefile()
    {
        const Ran ran = cliIn(folder("separate"), {"exec", "--report", "report.json", "--", "make", "-s", "test"});
        QVERIFY2(ran.output == "7 5\n", ran.errors.c_str());
        QCOMPARE(ran.status, 1);
        const auto findings = nlohmann::json::parse(must(readFile(folder("separate/report.json"))))["findings"];
        QCOMPARE(findings.size(), 1U);
        QCOMPARE(findings[0]["kind"], "race");
        QCOMPARE(findings[0]["file"], "main.cu");
        QCOMPARE(cliIn(folder("separate"), {"exec", "--report", "report.json", "--", "sh", "-c", "exit 5"}).status, 5);
        KP_VERIFY_CONTAINS(cliIn(folder("separate"), {"exec", "--report", "Makefile", "--", "true"}).errors,
                           "may not replace it");
    }

    void execMakesImagesThatTheCpuDeviceLoads()
    {
        m_scratch.write("repository/loaded.cu", "extern \"C\" __global__ void loaded() {}");
        const Ran ran = cliIn(folder(""), {"exec", "--", "nvcc", "-cubin", "-arch=sm_75", "loaded.cu"});
        QVERIFY2(ran.status == 0, ran.errors.c_str());
        KP_VERIFY_CONTAINS(must(readFile(folder("loaded.cubin"))), ".entry loaded");
    }

    void doubtsAnOrderThatItCouldNotFollow()
    {
        const auto verdict = [](const char *argument) {
            const Ran ran = cliIn(testFile("cases/runtime"),
                                  {"run", "host_threads.cu", "--device", "cpu", "--analyze", "--json", "--", argument});
            return fmt::format("{} {}", ran.status, ran.json()["analysis"].get<std::string>());
        };
        QCOMPARE(verdict("proper_ways"), "0 complete");
        QCOMPARE(verdict("told_by_pipe"), "0 partial");
        QCOMPARE(verdict("long_ago"), "0 partial");
    }

    void execServesCMake()
    {
        const Ran ran = cliIn(
            folder("separate"),
            {"exec", "--no-analyze", "--", "sh", "-c", "cmake -B build && cmake --build build && build/separate"});
        QVERIFY2(ran.status == 0 && ran.output.ends_with("7 5\n"), (ran.output + ran.errors).c_str());
        QVERIFY2(!ran.output.contains("failed"), ran.output.c_str());
    }

    void findsThatSourcesNeedSeparateCompilation()
    {
        const Ran ran = cliIn(folder("separate"), {"run", "main.cu", "--device", "cpu", "--no-analyze"});
        QVERIFY2(ran.output == "7 5\n", ran.errors.c_str());
    }

    void showsTheVariablesOfEachSeparateSource()
    {
        Project project = must(loadProject(folder("separate/main.cu"))).project;
        project.program.emplace();
        const auto reached = must(program::reachLaunch(project, {{DeviceKind::Cpu}}, 0, {}));
        const debug::DebugInfo info = must(debug::readDebugInfo(reached.captured.capture.program->debug.ptx));
        const debug::Function *function = info.findFunction("_Z15twicePlusOffseti");
        QVERIFY(function && info.findFunction("_Z7computePi"));
        QCOMPARE(function->variables.back().name, "doubled");
        QCOMPARE(function->variables.back().declaration.file, folder("separate/twice.cu").string());
        QVERIFY(!function->variables.back().assignments.empty());
    }

    void buildsOddNames()
    {
        m_scratch.write("repository/a \"b\"/job.h", "template <class T> struct Job { void operator()(); };");
        m_scratch.write("repository/a \"b\"/another.cpp",
                        "struct Other { void operator()(); };\nvoid Other::operator()() {}");
        m_scratch.write(
            "repository/a \"b\"/work.cu",
            "#include \"job.h\"\n"
            "namespace { __global__ void fill(int *p) { p[threadIdx.x / 2] = threadIdx.x; } }\n"
            "template <class T> void Job<T>::operator()() { T *d_p; cudaMalloc(&d_p, 8); fill<<<1, 4>>>(d_p); }\n"
            "template struct Job<int>;\n");
        m_scratch.write("repository/a \"b\"/main.cu", "#include \"job.h\"\nint main() { Job<int>()(); }");
        const Ran ran = cliIn(folder("a \"b\""), {"run", "main.cu", "--device", "cpu"});
        QVERIFY2(source::matchesPattern("*\nwork.cu:2:42: error: race: *d_p[0]*main.cu:2:1: note: called from main*",
                                        ran.errors),
                 ran.errors.c_str());
    }

    void skipsAGpuThatCannotBeOpened()
    {
        qputenv("LD_LIBRARY_PATH", (installationRoot() / "tests/fake_driver").c_str());
        qputenv("FAKE_CUDA_FAIL", "cuDevicePrimaryCtxRetain 0 46");
        const Ran ran = cliIn(folder("steps"), {"run", "main.cu", "--", "1"}, "3\n");
        qunsetenv("LD_LIBRARY_PATH");
        qunsetenv("FAKE_CUDA_FAIL");
        QVERIFY2(ran.output == "out[5] = 15\n", ran.errors.c_str());
        KP_VERIFY_CONTAINS(ran.errors, "runs on the next device");
    }

    void blamesWholeBlocksOnTheGuess()
    {
        const auto run = [&](std::string_view index) {
            m_scratch.write(
                "repository/tiles.cu",
                fmt::format("__global__ void flip(const float *in, float *out, int n) {{\n"
                            "    __shared__ float tile[16][16];\n"
                            "    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;\n"
                            "    tile[threadIdx.y][threadIdx.x] = in[y * n + x];\n"
                            "    __syncthreads();\n"
                            "    out[{}] = tile[threadIdx.x][threadIdx.y];\n}}\n",
                            index));
            return cliIn(folder(""), {"run", "tiles.cu", "--device", "cpu"});
        };
        const Ran right = run("y * n + x");
        QVERIFY2(right.status == 0, (right.output + right.errors).c_str());
        KP_VERIFY_CONTAINS(right.output + right.errors, "With n = 64 that does not happen");
        QCOMPARE(run("y * n + x + 1").status, 1);
    }
};

QTEST_GUILESS_MAIN(TestPrograms)
#include "tst_programs.moc"
