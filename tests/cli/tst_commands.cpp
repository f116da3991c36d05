#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "tests/support/CommandLine.h"
#include "tests/support/Support.h"

#include <QStandardPaths>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

QString caseFile(const std::string &name)
{
    return testFile("cases/" + name).c_str();
}

} // namespace

class TestCommands : public QObject {
    Q_OBJECT

private slots:
    void jsonIsOneObjectWhateverHappens_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<int>("status");
        const QString good = caseFile("conformance/matmul_tiled.kpad");
        QTest::newRow("passes") << QStringList{good} << 0;
        QTest::newRow("fails its check") << QStringList{caseFile("mistakes/wrong_answer.kpad")} << 1;
        QTest::newRow("no file") << QStringList{} << 2;
        QTest::newRow("a missing file") << QStringList{"/no/such.kpad"} << 2;
        QTest::newRow("an unknown flag") << QStringList{good, "--fast"} << 2;
        QTest::newRow("an unknown device") << QStringList{good, "--device", "tpu"} << 2;
        QTest::newRow("an absent GPU") << QStringList{good, "--device", "gpu:99"} << 2;
        QTest::newRow("an unknown constant") << QStringList{good, "--set", "NOPE=1"} << 2;
        QTest::newRow("a negative time limit") << QStringList{good, "--timeout", "-1"} << 2;
        QTest::newRow("does not compile") << QStringList{caseFile("mistakes/undefined_name.kpad")} << 3;
    }

    void jsonIsOneObjectWhateverHappens()
    {
        QFETCH(QStringList, arguments);
        QFETCH(int, status);
        const Ran ran = cli(QStringList{"run", "--json"} + arguments);
        QCOMPARE(ran.status, status);
        for (const char *key : {"device", "error", "diagnostics", "output", "launches", "findings", "checks"})
            QVERIFY2(ran.json().contains(key), key);
        QCOMPARE(ran.json()["error"].isString(), status == 2);
    }

    void aBareSourceRunsAndShowsItsNumbers()
    {
        const Scratch scratch;
        const auto file =
            scratch.write("my kernel.cu",
                          "__global__ void squares(int *out, int n) { int i = threadIdx.x + blockIdx.x * blockDim.x;"
                          " if (i < n) out[i] = i * i; if (i == 0) printf(\"hello\\n\"); }");
        const Ran ran = cli({"run", file.c_str(), "--save", scratch.path("saved").c_str(), "--write",
                             ("out=" + scratch.path("out.csv").string()).c_str()});
        QCOMPARE(ran.status, 0);
        for (const char *part : {"hello\n", "(guessed)", "0 1 4 9 16 "})
            KP_VERIFY_CONTAINS(ran.output, part);
        QVERIFY(must(readFile(scratch.path("saved/out.npy"))).starts_with("\x93NUMPY"));
        KP_VERIFY_CONTAINS(must(readFile(scratch.path("out.csv"))), "16");
    }

    void compileListsKernelsAndEmitsCode()
    {
        const QString file = caseFile("mistakes/twice.cu");
        KP_VERIFY_CONTAINS(cli({"compile", file}).output, "twice(const float *in, float *out, int n)");
        KP_VERIFY_CONTAINS(cli({"compile", file, "--emit", "ptx", "--arch", "sm_80"}).output, ".target sm_80");
        KP_VERIFY_CONTAINS(cli({"compile", file, "--emit", "sass"}).output, "EXIT");
        QVERIFY(cli({"compile", file, "--emit", "cubin"}).output.starts_with("\177ELF"));
        const Ran bad = cli({"compile", caseFile("mistakes/undefined_name.cu"), "--json"});
        QCOMPARE(bad.status, 3);
        const QJsonValue first = bad.json()["diagnostics"].toArray().at(0);
        QCOMPARE(std::tuple(first["file"].toString(), first["line"].toInt(), first["column"].toInt()),
                 std::tuple(QString("undefined_name.cu"), 3, 26));
    }

    void devicesEndWithTheCpuDevice()
    {
        QCOMPARE(cli({"devices", "--json"}).json()["devices"].toArray().last()["name"], "CPU (sm_90)");
    }

    void aSweepHasARowForEveryCombination()
    {
        const Ran ran = cli({"sweep", caseFile("conformance/matmul_tiled.kpad"), "--over", "TILE=8,64", "--json"});
        const QJsonArray runs = ran.json()["runs"].toArray();
        QCOMPARE(ran.status, 0);
        QCOMPARE(runs.size(), 2);
        QCOMPARE(runs[0]["constants"]["TILE"], 8);
        QVERIFY(runs[0]["passed"].toBool() && runs[0]["error"].isNull() && runs[0]["time_ms"].toDouble() > 0);
        QVERIFY(!runs[1]["passed"].toBool() && runs[1]["error"].toString().contains("1024"));
    }

    void comparesTwoVersions()
    {
        const Scratch scratch;
        const auto source = [&](const char *name, const std::string &index) -> QString {
            return scratch
                .write(name, "__global__ void k(const int *A, int *B)\n{\n    B[threadIdx.x] = A[" + index + "];\n}\n")
                .c_str();
        };
        source("k.cu", "threadIdx.x * 8");
        const QString project = scratch
                                    .write("k.kpad", R"(format = 1
source = "k.cu"
buffer = [{ name = "A", type = "int", shape = [256], fill = 7 }, { name = "B", type = "int", shape = [32] }]
launch = [{ kernel = "k", grid = [1], block = [32], args = ["A", "B"] }])")
                                    .c_str();
        const Ran compared = cli({"compare", project, source("packed.cu", "threadIdx.x"), "--device", "cpu", "--json"});
        const QJsonValue json = compared.json();
        QCOMPARE(compared.status, 0);
        QCOMPARE(json["verdict"], "not_timed");
        QCOMPARE(json["launches"][0]["load_sectors"], QJsonValue(QJsonArray{32, 4}));
        QCOMPARE(json["source"][0]["changes"].toArray().size(), 1);
        QCOMPARE(json["source"][0]["changes"][0][1]["line"], 3);
        QVERIFY(!json["sass"][0]["changes"].toArray().isEmpty());
        KP_VERIFY_CONTAINS(compared.output, "agree exactly");

        const Ran wrong = cli({"compare", project, source("wrong.cu", "threadIdx.x * 9"), "--device", "cpu"});
        QCOMPARE(wrong.status, 1);
        KP_VERIFY_CONTAINS(wrong.output, "wrong.cu is wrong");
        QCOMPARE(cli({"compare", project, source("broken.cu", "nothing"), "--device", "cpu"}).status, 3);
        QCOMPARE(cli({"compare", project}).status, 2);
    }

    void anExportHasTexturesTensorMapsClustersAndCooperativeLaunches()
    {
        const Scratch scratch;
        for (const auto &[name, part] :
             std::map<std::string, std::string>{{"filters_and_addresses", "kp::texture(kp::array("},
                                                {"surfaces_swapped", "kp::surface(kp::array("},
                                                {"tensor_map", "CU_TENSOR_MAP_SWIZZLE_128B"},
                                                {"cluster_size", "dim3(SIZE), false}"},
                                                {"grid_sync_rounds", "dim3(), true}"}}) {
            const std::filesystem::path program = scratch.path(name + ".cu");
            QCOMPARE(cli({"export", caseFile("launches/" + name + ".kpad"), "--to", program.c_str()}).status, 0);
            KP_VERIFY_CONTAINS(must(readFile(program)), part);
        }
    }

    void anExportedProgramBuilds_data()
    {
        QTest::addColumn<QString>("project");
        for (const char *name : {"projects/pointer_in_struct", "pasted/cpp_program", "pasted/struct_in_header"})
            QTest::newRow(name) << caseFile(name + std::string(".kpad"));
    }

    // Building and running every example needs a whole toolkit and a GPU: scripts/check-exports.sh does that.
    void anExportedProgramBuilds()
    {
        QFETCH(QString, project);
        const QString nvcc = QStandardPaths::findExecutable("nvcc", {"/usr/local/cuda/bin"});
        if (nvcc.isEmpty())
            QSKIP("There is no CUDA toolkit in /usr/local/cuda");
        const Scratch scratch;
        const QString program = scratch.path("program.cu").c_str();
        QCOMPARE(cli({"export", project, "--to", program}).status, 0);
        const Ran built =
            execute(nvcc, {"-std=c++17", "-arch=sm_80", "-ptx", program, "-o", scratch.path("program.ptx").c_str()});
        QVERIFY2(built.status == 0, built.errors.c_str());
    }

    void anExportComparesWithTheReferenceAsGiven()
    {
        const Scratch scratch;
        const auto project = scratch.write("k.kpad", R"(format = 1
            code = "__global__ void k(int *a, float *b) { a[threadIdx.x] = 2; b[threadIdx.x] = 0.1f; }"
            buffer = [{ name = "A", type = "int", shape = [2] }, { name = "B", type = "float", shape = [2] }]
            launch = [{ kernel = "k", grid = [1], block = [2], args = ["A", "B"] }]
            check = [{ buffer = "A", values = [2, 2.5] }, { buffer = "A", formula = "2 + i * 0.5" },
                     { buffer = "A", formula = 2.5 }, { buffer = "A", formula = "2 + 0 * i" },
                     { buffer = "B", formula = "0.1 + 0 * i", rtol = 0, atol = 0 }])");
        const QString program = scratch.path("program.cu").c_str();
        QCOMPARE(cli({"export", project.c_str(), "--to", program}).status, 0);
        QCOMPARE(cli({"run", program, "--device", "cpu", "--json"}).json()["output"].toString(),
                 "check A: FAILED (1 of 2 elements differ)\ncheck A: FAILED (1 of 2 elements differ)\n"
                 "check A: FAILED (2 of 2 elements differ)\ncheck A: passed (0 of 2 elements differ)\n"
                 "check B: passed (0 of 2 elements differ)\n");
    }

    void ptxWithNoDebugSectionsIsSearchedInPart()
    {
        const Scratch scratch;
        const QString source = scratch.write("k.cu", "__global__ void k(int *a) { a[threadIdx.x] = 1; }").c_str();
        const QString ptx = scratch.path("k.ptx").c_str();
        QCOMPARE(cli({"compile", source, "--emit", "ptx", "-o", ptx}).status, 0);
        const auto project = scratch.write("k.kpad", R"(format = 1
            source = "k.ptx"
            buffer = [{ name = "A", type = "int", shape = [2] }]
            launch = [{ kernel = "k", grid = [1], block = [2], args = ["A"] }])");
        const Ran ran = cli({"run", project.c_str(), "--json"});
        QCOMPARE(ran.status, 0);
        QCOMPARE(ran.json()["analysis"].toString(), "partial");
    }

    void anExportKeepsDirectivesAndFillsCopiesInOrder()
    {
        const Scratch scratch;
        scratch.write("k.cu",
                      "void first() {}\n#define TILE 4\nvoid second() {}\n__global__ void k(int *a) { *a = TILE; }");
        const auto project = scratch.write("k.kpad", R"(format = 1
            source = "k.cu"
            buffer = [{ name = "A", type = "int", shape = [1], copy = "B" },
                      { name = "B", type = "int", shape = [1], copy = "C" },
                      { name = "C", type = "int", shape = [1], fill = 3 }]
            launch = [{ kernel = "k", grid = [1], block = [1], args = ["A"] }])");
        QCOMPARE(cli({"export", project.c_str(), "--to", scratch.path("out.cu").c_str()}).status, 0);
        const std::string program = must(readFile(scratch.path("out.cu")));
        KP_VERIFY_CONTAINS(program, "\n#define TILE 4\n");
        KP_VERIFY_CONTAINS(program, "B.copyFrom(C.address);\n    A.copyFrom(B.address);");
    }

    void outputThatCannotBeWrittenIsAFailure()
    {
        const Ran ran =
            execute("sh", {"-c", "\"$0\" devices >/dev/full", (installationRoot() / "bin/kernelpad-cli").c_str()});
        QCOMPARE(ran.status, 2);
        KP_VERIFY_CONTAINS(ran.errors, "Cannot write the output");
    }

    void anExportNeverReplacesTheSource()
    {
        const Scratch scratch;
        const auto file = scratch.write("k.cu", "__global__ void k() { }");
        QCOMPARE(cli({"export", file.c_str(), "--to", file.c_str()}).status, 2);
        QCOMPARE(must(readFile(file)), "__global__ void k() { }");
    }

    void doctorSaysWhereItLooked()
    {
        const Ran well = cli({"doctor", "--json"});
        QCOMPARE(well.status, 0);
        QCOMPARE(well.json()["items"].toArray().last().toObject()["subject"].toString(), "Trial run");

        const Scratch empty;
        const Ran ill = execute("env",
                                {("KERNELPAD_CUDA_PATH=" + empty.path().string()).c_str(),
                                 (installationRoot() / "bin/kernelpad-cli").c_str(), "doctor", "--json"});
        QCOMPARE(ill.status, 1);
        QCOMPARE(ill.json()["toolkit_folders"].toArray().first().toString().toStdString(), empty.path().string());
    }
};

QTEST_GUILESS_MAIN(TestCommands)
#include "tst_commands.moc"
