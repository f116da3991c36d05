#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/worker/RemoteHost.h"
#include "engine/workflows/sweep/Sweep.h"
#include "engine/workflows/sweep/VariantSearch.h"
#include "tests/support/CommandLine.h"
#include "tests/support/DataFiles.h"
#include "tests/support/Projects.h"

#include <QRegularExpression>
#include <csignal>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

constexpr std::string_view scaleSource = R"(#include "factor.h"
template <class T> __global__ void scale(const T *x, T *y, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = T(FACTOR * float(x[i]));
}
)";
constexpr std::string_view scaleProject = R"toml(format = 1
source = "scale.cu"

[constants]
T = "float"
B = 32 # threads

[[buffer]]
name = "x"
type = "{T}"
file = "case.npz"

[[buffer]]
name = "y"
type = "{T}"
shape = ["x.size"]

[[launch]]
kernel = "scale<{T}>"
grid = ["cdiv(x.size, B)"]
block = ["B"]
args = ["x", "y", "x.size"]

[[check]]
buffer = "y"
file = "case.npz"
key = "want"
rtol = "sizeof(T) == 2 ? 1e-2 : 0"
)toml";

SweepSpace spaceOf(const std::vector<std::pair<std::string, std::string>> &axes, std::vector<std::string> constraints)
{
    const Project project = projectOf("",
                                      "constants = { A = 1, B = 1, C = 1, D = 1, T = 'float', U = 'float' }\n"
                                      "compile = { defines = ['X={A}{B}{C}{D}{T}{U}'] }");
    std::vector<SweepAxis> parsed;
    for (const auto &[name, values] : axes)
        parsed.push_back(must(parseSweepAxis(project, name, values)));
    return must(SweepSpace::create(project, parsed, std::move(constraints)));
}

std::string allowedBy(const std::string &constraint)
{
    try {
        const SweepSpace space = spaceOf({{"T", "float, half, Pair<int, float>"}, {"A", "1, 2"}}, {constraint});
        return fmt::to_string(fmt::join(must(space.allowed()), " "));
    } catch (const std::runtime_error &error) {
        return error.what();
    }
}

// "1 0 1": a key of each run, as a number.
std::string each(const Ran &ran, const char *key)
{
    std::vector<int> values;
    for (const QJsonValue run : ran.json()["runs"].toArray())
        values.push_back(run[key].toVariant().toInt());
    return values.empty() ? ran.output + ran.errors : fmt::to_string(fmt::join(values, " "));
}

} // namespace

class TestTuning : public QObject {
    Q_OBJECT
    std::optional<Scratch> m_files;

    QString path(const char *name) { return m_files->path(name).c_str(); }
    Ran sweep(const QStringList &arguments)
    {
        return cli(QStringList{"sweep", path("scale.kpad"), "--device", "cpu", "--json"} + arguments);
    }
    void writeCase(float first)
    {
        must(writeArchive(m_files->path("case.npz"),
                          std::array{NamedArray{"x", arrayWith<float>("float", {first, 2, 257})},
                                     NamedArray{"want", arrayWith<float>("float", {3, 6, 771})}}));
    }

private slots:
    void init()
    {
        m_files.emplace();
        m_files->write("scale.cu", scaleSource);
        m_files->write("scale.kpad", scaleProject);
        m_files->write("factor.h", "#define FACTOR 3\n");
        writeCase(1);
    }

    void aTypeConstantReachesEveryPlace()
    {
        const Project project =
            projectOf("struct Wide { double a, b; };\n"
                      "template <class E> __global__ void k(E *a, long long *sizes, int bytes) { sizes[0] = sizeof(E) "
                      "+ 100 * sizeof(U) + 10000 * bytes; }\n",
                      "constants = { T = 'unsigned short', U = 'Wide' }\ncompile = { defines = ['U={U}'] }\n"
                      "buffer = [{ name = 'a', type = '{T}', shape = ['sizeof({U})'], fill = 'T(-1) / 2' }, { name = "
                      "'sizes', type = 'long long', shape = [1] }]\n"
                      "launch = [{ kernel = 'k<{T}>', grid = [1], block = [1], args = ['(T *)a', 'sizes', 'sizeof(T) + "
                      "sizeof(U)'] }]\n");
        const RunResult result = ran(Worker().run(project, {}));
        QCOMPARE(elementsOf<std::uint16_t>(result, "a"), std::vector<std::uint16_t>(16, 32767));
        QCOMPARE(elementsOf<long long>(result, "sizes").at(0), 181602);
        QVERIFY(must(parseProject(formatProject(project), "/test.kpad")).project == project);
        for (const std::string text : {"'64'", "'2 * M'", "'M * 2'", "''", "'a;b'"})
            KP_VERIFY_CONTAINS(
                messageOf(parseProject("format = 1\ncode = ''\nconstants = { N = " + text + " }", "/t.kpad")),
                "a number without quotes or a type's name");
        KP_VERIFY_CONTAINS(messageOf(parseConstant(project, "T", "4")), "is not a type's name");
    }

    void constraintsSeeNumbersAndTypes()
    {
        QCOMPARE(allowedBy("A * B > 1"), "1 3 5");
        QCOMPARE(allowedBy("T == __half"), "2 3");
        QCOMPARE(allowedBy("T != U && (A == 2 || T == 'half')"), "2 3 5");
        QCOMPARE(allowedBy("T != Pair<int,float> && sizeof(U) * A == 4"), "0 2");
        KP_VERIFY_CONTAINS(allowedBy("T == hlaf"), "hlaf is not a type");
        KP_VERIFY_CONTAINS(allowedBy("4 / (A - 2)"), "with T = float, A = 2");
        KP_VERIFY_CONTAINS(allowedBy("T > 2"), "T holds the type name float");
        const std::vector<std::pair<std::string, std::string>> large{{"A", "1..100"}, {"B", "1..100"}};
        KP_VERIFY_CONTAINS(messageOf(spaceOf(large, {}).allowed()), "give it a time budget");
        QCOMPARE(must(spaceOf(large, {"A == B"}).allowed()).size(), 100U);
    }

    void aSearchFindsTheBestOfALargeSpaceInFewTries()
    {
        const SweepSpace space =
            spaceOf({{"A", "1..16"}, {"B", "1..16"}, {"C", "1..16"}, {"D", "1..16"}}, {"A + B < 24"});
        const auto cost = [&](VariantId id) {
            std::int64_t sum = 0;
            constexpr std::array best{11, 5, 14, 8};
            for (const auto &[axis, constant] : std::views::enumerate(space.constantsOf(id)))
                sum += std::abs(std::get<std::int64_t>(constant.value) - best[axis]);
            return sum;
        };
        VariantSearch search(space);
        std::vector<VariantId> tried;
        while (tried.size() < 200) {
            for (const VariantId id : must(search.next(9, tried))) {
                QVERIFY(must(space.allows(id)) && !std::ranges::contains(tried, id));
                tried.push_back(id);
            }
            std::ranges::sort(tried, {}, cost);
        }
        QCOMPARE(cost(tried.front()), 0);

        const SweepSpace small = spaceOf({{"A", "1..7"}, {"B", "1..11"}}, {"A != B"});
        QCOMPARE(must(VariantSearch(small).next(100, {})).size(), 70U);
    }

    void aMatrixOfTypesMayBeRequiredToPass()
    {
        const QStringList matrix{
            "--over", "T=float,nv_bfloat16,signed char", "--over", "B=2,64", "--where", "B == 2 || T == float"};
        const Ran some = sweep(matrix);
        QCOMPARE(each(some, "passed"), "1 1 1 0");
        QCOMPARE(some.json()["runs"][2]["constants"]["T"], "nv_bfloat16");
        QCOMPARE(some.status, 0);
        QCOMPARE(sweep(matrix + QStringList{"--require-all"}).status, 1);
        QCOMPARE(sweep(matrix + QStringList{"--require-all", "--where", "sizeof(T) > 1"}).status, 0);
        KP_VERIFY_CONTAINS(sweep({"--over", "B=2", "--where", "B > 2"}).output, "No combination meets the constraints");
    }

    void aResultIsReusedUntilSomethingChanges()
    {
        const Ran first = sweep({"--over", "B=2"});
        const Ran second = sweep({"--over", "B=2,4"});
        QCOMPARE(each(first, "reused") + ", " + each(second, "reused"), "0, 1 0");
        QCOMPARE(second.json()["runs"][0]["time_ms"], first.json()["runs"][0]["time_ms"]);
        for (const char *option :
             {"--fresh", "--no-analyze", "--flag=-DX", "--arch=sm_80", "--gpu=h100", "--set=T=double"})
            QCOMPARE(each(sweep({"--over", "B=2", option}), "reused"), "0");
        m_files->write("factor.h", "#define FACTOR 4\n");
        QCOMPARE(each(sweep({"--over", "B=2"}), "passed"), "0");
        m_files->write("factor.h", "#define FACTOR 3\n");
        QCOMPARE(each(sweep({"--over", "B=2"}), "reused"), "1");
        writeCase(5);
        QCOMPARE(each(sweep({"--over", "B=2"}), "passed"), "0");
        writeCase(1);
        m_files->write("scale.cu", replaced(scaleSource, "i < n", "i <= n"));
        QCOMPARE(each(sweep({"--over", "B=2"}), "passed"), "0");
    }

    void withNoGpuTheEstimateChoosesWhatIsAdopted()
    {
        const std::string project = R"toml(format = 1
code = "__global__ void k(float *a, int stride) { a[(blockIdx.x * 256 + threadIdx.x) * stride] = 1; }"

[constants]
S = 8 # floats apart

[[buffer]]
name = "a"
type = "float"
shape = ["S << 17"]

[[launch]]
kernel = "k"
grid = [512]
block = [256]
args = ["a", "S"]
)toml";
        m_files->write("scale.kpad", project);
        const Ran ran = sweep({"--over", "S=32,1,8", "--adopt", "--no-analyze", "--gpu", "h100", "--flag=-DX"});
        QCOMPARE(ran.json()["best"], 1);
        QCOMPARE(ran.json()["estimated_for"], "h100");
        QVERIFY(ran.json()["runs"][1]["estimate_ms"].toDouble() < ran.json()["runs"][0]["estimate_ms"].toDouble());
        const std::string saved = must(readFile(m_files->path("scale.kpad")));
        KP_VERIFY_CONTAINS(saved, "S = 1 # floats apart");
        QVERIFY(!saved.contains("-DX"));
    }

    void aBudgetEndsASearch()
    {
        const Ran whole = sweep({"--over", "B=1..3", "--budget", "1000"});
        QCOMPARE(each(whole, "passed"), "1 1 1");
        QVERIFY(whole.json()["complete"].toBool());
        const Ran cut = sweep({"--over", "B=1..4000", "--over", "T=float,double", "--budget", "0.001"});
        QCOMPARE(cut.status, 0);
        QCOMPARE(cut.json()["complete"], false);
        KP_VERIFY_CONTAINS(
            sweep({"--over", "B=1..4000", "--over", "T=float,double,int", "--where", "B < 0", "--budget", "1e-6"})
                .output,
            "no combination was found");
    }

    void theBestIsSearchedToItsEnd()
    {
        const Project project{
            .code = R"(__global__ void k(int *out) {
                __shared__ volatile int last;
                if (blockIdx.x == 777 && threadIdx.x <= RACY) last = threadIdx.x;
                for (int k = 0; k < (RACY ? 1 : 200); k++) atomicAdd(out + blockIdx.x, k);
            })",
            .constants = {{"RACY", 0}},
            .compile = {.defines = {"RACY={RACY}"}},
            .buffers = {{"out", "int", {"2000"}, Formula{parseValue("0")}}},
            .launches = {{.kernel = "k", .grid = {"2000"}, .block = {"32"}, .arguments = {parseValue("out")}}}};
        const SweepSpace space = must(SweepSpace::create(project, {must(parseSweepAxis(project, "RACY", "0, 1"))}));
        Worker worker;
        WorkerPool pool(worker);
        const RunOptions run{
            .device = {DeviceKind::Cpu}, .timeLimitSeconds = 600, .search = Search::AfterRun, .searchSeconds = 1e-6};
        const Sweep sweep = must(runSweep(pool, project, space, {.run = run, .reusesRows = false, .gpu = {"h200"}}));
        QCOMPARE(sweep.rows[1].findings.at(0).kind, FindingKind::Race);
        QCOMPARE(sweep.best(), 0U);
        QCOMPARE(sweep.rows[0].analysis, Coverage::Complete);
    }

    void aLateRaceIsFoundAndRemembered()
    {
        const Project project{
            .code = R"(__global__ void k(int *out) {
                __shared__ volatile int last;
                if (blockIdx.x == 1777) last = threadIdx.x;
                atomicAdd(out, 1);
            })",
            .constants = {{"B", 32}},
            .buffers = {{"out", "int", {"1"}, Formula{parseValue("0")}}},
            .launches = {{.kernel = "k", .grid = {"2000"}, .block = {"B"}, .arguments = {parseValue("out")}}}};
        const SweepSpace space = must(SweepSpace::create(project, {must(parseSweepAxis(project, "B", "32"))}));
        Worker worker;
        WorkerPool pool(worker);
        const RunOptions run{.device = {DeviceKind::Cpu}, .search = Search::AfterRun, .searchSeconds = 1e-6};
        for (const bool isRemembered : {false, true}) {
            const Sweep sweep = must(runSweep(pool, project, space, {.run = run, .reusesRows = isRemembered}));
            QCOMPARE(sweep.best(), std::nullopt);
            QCOMPARE(sweep.rows[0].findings.empty(), isRemembered);
            KP_VERIFY_CONTAINS(sweep.rows[0].problem, "race");
        }
    }

    void unlikeGpusAreNotRankedTogether()
    {
        const auto row = [](const char *architecture, double milliseconds) {
            return SweepRow{
                .device = {DeviceKind::Gpu, 0, "GPU", architecture}, .passed = true, .milliseconds = milliseconds};
        };
        Sweep sweep{{row("sm_80", 3), row("sm_80", 2), {.passed = true, .milliseconds = 0.1}}};
        QCOMPARE(sweep.best(), 1U);
        sweep.rows.push_back(row("sm_90", 1));
        QCOMPARE(sweep.best(), std::nullopt);
        QCOMPARE(sweep.rankings(), (std::vector<std::vector<std::size_t>>{{1, 0}, {3}}));
        KP_VERIFY_CONTAINS(sweep.csv(), "GPU (sm_90");
    }

    void aResultIsReusedOnlyOnTheSameKindOfGpu()
    {
        const auto sweepOn = [&](int capability) {
            const std::string worker = fmt::format(
                "LD_LIBRARY_PATH={0}/tests/fake_driver FAKE_CUDA_GPUS={1} exec {0}/bin/kernelpad-cli worker",
                shellQuoted(installationRoot().string()), capability);
            const QJsonObject answer = cli({"sweep", path("scale.kpad"), "--over", "B=2", "--no-analyze", "--json",
                                            "--remote", worker.c_str()})
                                           .json();
            return answer["runs"][0].toObject();
        };
        const QJsonObject first = sweepOn(80);
        QVERIFY(first["passed"].toBool() && first["estimate_ms"].isNull());
        QCOMPARE(first["time_ms"], 0.25);
        QCOMPARE(sweepOn(90)["reused"], false);
        QCOMPARE(sweepOn(80)["reused"], true);
    }

    void severalWorkersShareASweep()
    {
        const QString worker = (shellQuoted((installationRoot() / "bin/kernelpad-cli").string()) + " worker").c_str();
        const Ran ran =
            sweep({"--over", "B=1..5", "--remote", worker, "--remote", "exec sleep 600", "--remote", worker});
        QCOMPARE(each(ran, "passed"), "1 1 1 1 1");
        // A server that cannot store the project's files is at fault, and not the variants.
        const Ran broken = sweep({"--over", "B=1..5", "--fresh", "--remote",
                                  "ulimit -f 0; trap '' XFSZ; XDG_CACHE_HOME=" + path("broken") + " " + worker});
        QCOMPARE(broken.status, 2);
        KP_VERIFY_CONTAINS(broken.output, "The server cannot store");
        const Ran none = sweep({"--over", "B=1..5", "--remote", "false", "--remote", "false"});
        QCOMPARE(none.status, 2);
        KP_VERIFY_CONTAINS(none.output, "No worker is left");
    }

    void buffersAreSavedInOneArchive()
    {
        QCOMPARE(
            cli({"run", path("scale.kpad"), "--save", path("all.npz"), "--write", "y=" + path("y.safetensors")}).status,
            0);
        QCOMPARE(runNumPy(*m_files, "print({k: v.tolist() for k, v in np.load('all.npz').items()})"),
                 "{'x': [1.0, 2.0, 257.0], 'y': [3.0, 6.0, 771.0]}\n");
        QCOMPARE(must(listArchive(m_files->path("y.safetensors"))), std::vector<std::string>{"y"});
        KP_VERIFY_CONTAINS(cli({"run", path("scale.kpad"), "--save", path("case.npz")}).errors, "is an input");
    }

    void anExportHasTheTypeAndItsTolerance()
    {
        QCOMPARE(cli({"export", path("scale.kpad"), "--set", "T=half", "--to", path("out.cu")}).status, 0);
        const std::string program = must(readFile(m_files->path("out.cu")));
        KP_VERIFY_CONTAINS(program, "using T [[maybe_unused]] = ");
        KP_VERIFY_CONTAINS(program, "{0.01, 0.");
    }

    void runCompilesForTheGivenArchitecture()
    {
        m_files->write("factor.h", "#define FACTOR (__CUDA_ARCH__ == 800 ? 3 : 4)\n");
        QCOMPARE(cli({"run", path("scale.kpad"), "--device", "cpu", "--arch", "sm_80"}).status, 0);
        QCOMPARE(cli({"run", path("scale.kpad"), "--device", "cpu"}).status, 1);
        KP_VERIFY_CONTAINS(cli({"run", path("scale.kpad"), "--arch", "sm_11"}).errors, "sm_11");
    }

    void warningsInsideTheToolkitStayInTheLog()
    {
        m_files->write("k.cu", R"(#include <cuda/std/functional>
struct Old { [[deprecated]] __device__ int operator()() const { return 1; } };
__global__ void k(int *p) { int unused; *p = cuda::std::invoke(Old{}); })");
        const QJsonObject compiled = cli({"compile", path("k.cu"), "--json"}).json();
        QCOMPARE(compiled["diagnostics"].toArray().size(), 1);
        QCOMPARE(compiled["diagnostics"][0]["file"], "k.cu");
        QVERIFY(compiled["log"].toString().count("warning #") > 1);
    }

    void watchRunsAgainAfterEachChange()
    {
        QProcess process;
        process.setWorkingDirectory(m_files->path().c_str());
        process.setProcessChannelMode(QProcess::MergedChannels);
        process.setChildProcessModifier([] { std::signal(SIGINT, SIG_DFL); });
        process.start((installationRoot() / "bin/kernelpad-cli").c_str(),
                      {"run", "scale.kpad", "--watch", "--device", "cpu"});
        QString said;
        const auto hears = [&](const char *pattern) {
            const QRegularExpression wanted(pattern, QRegularExpression::MultilineOption);
            while (!said.contains(wanted) && process.waitForReadyRead(120'000))
                said += process.readAll();
            const QRegularExpressionMatch match = wanted.match(said);
            said.remove(0, std::max<qsizetype>(match.capturedEnd(), 0));
            return match.hasMatch();
        };
        QVERIFY2(hears("^watch: passed; waiting for a change in 4 files"), qPrintable(said));
        m_files->write("factor.h", "#include \"later.h\"\n");
        QVERIFY2(hears(R"(^factor\.h:1:\d+: error: .*later\.h)") && hears("^watch: failed"), qPrintable(said));
        m_files->write("later.h", "#define FACTOR 3\n");
        QVERIFY2(hears("^watch: passed"), qPrintable(said));
        m_files->write("scale.cu", replaced(scaleSource, "i < n", "i <= n"));
        QVERIFY2(hears(R"(^scale\.cu:6:\d+: error: out_of_bounds: )") && hears("^watch: failed"), qPrintable(said));
        m_files->write("scale.kpad", "format = 1\nsource = \n");
        QVERIFY2(hears(R"(^scale\.kpad:2:\d+: error: )") && hears("^watch: failed"), qPrintable(said));

        m_files->write("scale.cu", replaced(scaleSource, "if (i < n)", "while (*(volatile const T *)x != 0)"));
        m_files->write("scale.kpad", scaleProject);
        QVERIFY2(hears("^watch: running"), qPrintable(said));
        QTest::qWait(500); // in which the endless kernel usually starts
        m_files->write("scale.cu", scaleSource);
        QVERIFY2(hears("^watch: passed"), qPrintable(said));
        ::kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished(120'000));
    }
};

QTEST_GUILESS_MAIN(TestTuning)
#include "tst_tuning.moc"
