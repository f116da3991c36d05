#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/project/InputFiles.h"
#include "engine/project/ProjectFile.h"
#include "engine/tasks/Worker.h"
#include "tests/support/Projects.h"

#include <QProcess>
#include <csignal>
#include <fmt/format.h>

using namespace kernelpad;
using namespace kernelpad::test;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view projectText = R"(format = 1
source = "k.cu"
constants = { N = 2 }
compile = { extra = ["-include first.h"] }
buffer = [{ name = "A", type = "int", shape = ["N"], file = "A.csv" }, { name = "B", type = "int", shape = [2] }]
launch = [{ kernel = "k", grid = [1], block = [2], args = ["A", "B"] }]
check = [{ buffer = "B", file = "want.csv" }]
)";

constexpr std::string_view sourceText = R"(#define NAME "named.h"
#include NAME
#if 0
#include "skipped.h"
#endif
__global__ void k(int *a, int *b) { b[threadIdx.x] = a[threadIdx.x] * FIRST + NAMED; }
)";

constexpr std::string_view lessonText = R"(format = 1
code = "__global__ void k(int *out) { }"
compile = { include_paths = ["."] }
buffer = [{ name = "out", type = "int", shape = [1] }]
launch = [{ kernel = "k", grid = [1], block = [1], args = ["out"] }]
check = [{ buffer = "out", values = [7] }]
lesson = { text = "Write 7." }
)";

constexpr std::string_view solution = "__global__ void k(int *out) { *out = 7; }\n";

struct Ran {
    int status = 0;
    std::string said; // on both streams
};

} // namespace

// What the command line does with the user's files, other people's, and its own.
class TestFiles : public QObject {
    Q_OBJECT

    std::unique_ptr<Scratch> m_scratch;

    fs::path write(const std::string &name, std::string_view contents)
    {
        fs::create_directories(m_scratch->path(name).parent_path());
        return m_scratch->write(name, contents);
    }

    std::string read(const std::string &name) { return must(readFile(m_scratch->path(name))); }

    // In the scratch folder, where `kp` is the command line.
    void start(QProcess &process, const std::string &command)
    {
        process.setWorkingDirectory(m_scratch->path().c_str());
        process.setProcessChannelMode(QProcess::MergedChannels);
        process.setChildProcessModifier([] { std::signal(SIGINT, SIG_DFL); });
        process.start("/bin/sh", {"-c", ("kp() { exec \"$0\" \"$@\"; }; " + command).c_str(), cliPath().c_str()});
    }

    Ran shell(const std::string &command)
    {
        QProcess process;
        start(process, command);
        process.waitForFinished(-1);
        return {process.exitCode(), process.readAll().toStdString()};
    }

    static std::string cliPath() { return installationRoot() / "bin/kernelpad-cli"; }

    Project writeProject(const std::string &folder)
    {
        for (const auto &[name, text] : std::map<std::string, std::string_view>{{"k.cu", sourceText},
                                                                                {"first.h", "#define FIRST 10\n"},
                                                                                {"named.h", "#define NAMED 1\n"},
                                                                                {"skipped.h", "\n"},
                                                                                {"A.csv", "1\n2\n"},
                                                                                {"want.csv", "11\n21\n"}})
            write(folder + "/" + name, text);
        return must(loadProject(write(folder + "/p.kpad", projectText))).project;
    }

    // The table's row for each submission, after `files` were written.
    std::map<std::string, std::string> grade(const std::map<std::string, std::string> &files,
                                             std::string *said = nullptr)
    {
        write("lesson.kpad", lessonText);
        for (const auto &[name, text] : files)
            write(name, text);
        const Ran ran = shell("kp grade lesson.kpad class --csv marks.csv");
        const std::string marks = read("marks.csv");
        if (said)
            *said = ran.said + marks;
        std::map<std::string, std::string> rows;
        for (const std::string_view row : split(marks, '\n'))
            if (row.starts_with('"'))
                rows[std::string(row.substr(1, row.find("\",") - 1))] = row.substr(row.find("\",") + 2);
        return rows;
    }

private slots:
    void init()
    {
        m_scratch = std::make_unique<Scratch>();
        qputenv("XDG_CACHE_HOME", m_scratch->path("cache").c_str());
    }

    void noOutputReplacesAnInput_data()
    {
        QTest::addColumn<QString>("file");
        QTest::newRow("run p/p.kpad --write B=p/want.csv") << "want.csv";
        QTest::newRow("run p/p.kpad --write B=p/../p/./k.cu") << "k.cu";
        QTest::newRow("run p/p.kpad --write B=link.csv") << "A.csv";
        QTest::newRow("run p/p.kpad --save saved") << "A.csv";
        QTest::newRow("run p/p.kpad --save new/../saved") << "A.csv";
        QTest::newRow("compile p/p.kpad --emit ptx -o p/skipped.h") << "skipped.h";
        QTest::newRow("export p/p.kpad --to p/p.kpad") << "p.kpad";
        QTest::newRow("export p/p.kpad --to p/named.h") << "named.h";
        QTest::newRow("sweep p/p.kpad --over N=2 --csv p/first.h") << "first.h";
    }

    void noOutputReplacesAnInput()
    {
        QFETCH(QString, file);
        writeProject("p");
        fs::create_symlink("p/A.csv", m_scratch->path("link.csv"));
        fs::create_directory(m_scratch->path("saved"));
        fs::create_hard_link(m_scratch->path("p/A.csv"), m_scratch->path("saved/B.npy"));
        const std::string before = read("p/" + file.toStdString());
        const Ran ran = shell(std::string("kp ") + QTest::currentDataTag());
        QCOMPARE(ran.status, 2);
        KP_VERIFY_CONTAINS(ran.said, "may not replace it");
        QCOMPARE(read("p/" + file.toStdString()), before);
        QVERIFY(!fs::exists(m_scratch->path("saved/A.npy")));
    }

    void anOutputReplacesAnEarlierOneAndHasTheFormatOfItsName()
    {
        writeProject("p");
        write("p/out.csv", "earlier");
        QCOMPARE(shell("kp run p/p.kpad --write B=p/out.csv").status, 0);
        QCOMPARE(read("p/out.csv"), "11\n21\n");
        KP_VERIFY_CONTAINS(shell("kp run p/p.kpad --write A=x.csv --write B=./x.csv").said, "Two buffers");
        for (const std::string name : {"x.pt", "x.XLSX", "x.bmp", "x.cu"}) {
            QCOMPARE(shell("kp run p/p.kpad --write B=" + name).status, 2);
            QVERIFY(!fs::exists(m_scratch->path(name)));
        }
    }

    void everyHeaderCountsHoweverItIsNamed()
    {
        const Project project = writeProject("a\"b");
        QCOMPARE(inputFilesOf(project).size(), 6U);
        Worker local;
        Worker remote(fmt::format("'{}' worker", cliPath()));
        const auto passes = [&](Worker &worker) { return ran(worker.run(project, {})).checks.at(0).passed(); };
        QVERIFY(passes(local) && passes(remote));
        write("a\"b/first.h", "#define FIRST 11\n");
        QVERIFY(!passes(local) && !passes(remote));
        write("a\"b/first.h", "#define FIRST 10\n");
        write("a\"b/named.h", "#define NAMED 2\n");
        QVERIFY(!passes(local) && !passes(remote));

        QCOMPARE(shell("kp export 'a\"b/p.kpad' --to out.cu").status, 0);
        KP_VERIFY_CONTAINS(read("out.cu"), "#define FIRST 10\n");
        KP_VERIFY_CONTAINS(read("out.cu"), "#define NAMED 2\n");
        write("a\"b/named.h", "\n#error here\n");
        KP_VERIFY_CONTAINS(shell("kp compile 'a\"b/p.kpad'").said, "a\"b/named.h:2");
    }

    void anExportForOneArchitectureBuildsOnlyForIt()
    {
        write("k.cu", solution);
        write("k.kpad", "format = 1\nsource = 'k.cu'\ncompile = { arch = 'sm_90a' }\n");
        QCOMPARE(shell("kp export k.kpad --to out.cu").status, 0);
        KP_VERIFY_CONTAINS(read("out.cu"), "nvcc -gencode arch=compute_90a,code=sm_90a ");
    }

    void anEndlessKernelSaysSoAndCtrlCReportsIt_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::newRow("a project") << "k.kpad --write flag=flag.csv";
        QTest::newRow("with the counters") << "k.kpad --write flag=flag.csv --analyze";
        QTest::newRow("a remote worker") << "k.kpad --write flag=flag.csv --remote \"'$0' worker\"";
        QTest::newRow("a whole program") << "kernel.cu";
    }

    void anEndlessKernelSaysSoAndCtrlCReportsIt()
    {
        QFETCH(QString, arguments);
        write("kernel.cu", R"(#include <cstdio>
__global__ void k(volatile int *flag) {
    printf("began");
    for (int n = 0; flag[0] != 1; ++n) flag[1] = n;
}
int main() { int *flag; cudaMalloc(&flag, 8); cudaMemset(flag, 0, 8); k<<<1, 1>>>(flag); return cudaDeviceSynchronize(); })");
        write("k.kpad", R"(format = 1
source = "kernel.cu"
buffer = [{ name = "flag", type = "int", shape = [2], fill = 0 }]
launch = [{ kernel = "k", grid = [1], block = [1], args = ["flag"] }])");
        QProcess process;
        start(process, "kp run --device cpu " + arguments.toStdString());
        std::string said;
        while (!said.contains("--timeout") && process.waitForReadyRead(120'000))
            said += process.readAll().toStdString();
        KP_VERIFY_CONTAINS(said, "Ctrl+C");
        ::kill(static_cast<pid_t>(process.processId()), SIGINT);
        process.waitForFinished(-1);
        said = process.readAll().toStdString();
        KP_VERIFY_CONTAINS(said, "began");
        KP_VERIFY_CONTAINS(said, "kernel.cu:4:");
        KP_VERIFY_CONTAINS(said, ": error: timeout: Ctrl+C ended the kernel");
        QCOMPARE(process.exitStatus(), QProcess::CrashExit);
        QVERIFY(!fs::exists(m_scratch->path("flag.csv")));
    }

    void precompiledHeadersNeedNoRoomAndLeaveNothing()
    {
        write("k.cu", "#include <cooperative_groups.h>\n" + std::string(solution));
        const Ran limited = shell("ulimit -f 20000; kp compile k.cu");
        QVERIFY2(limited.status == 0, limited.said.c_str());
        QCOMPARE(shell("kp compile k.cu").status, 0);
        QVERIFY(fs::is_empty(m_scratch->path("cache/kernelpad/precompiled")));
    }

    void librariesAreNotLoadedFromTheCurrentFolder()
    {
        for (const char *name : {"libm.so.6", "libc.so.6", "libpthread.so.0", "libdl.so.2"})
            write(name, "");
        QCOMPARE(shell("kp --version").status, 0);
    }

    void cancellingEndsAQueuedCommand()
    {
        const fs::path file = m_scratch->path("queued");
        std::stop_source stop;
        const auto stopOnceQueued = [&](const Progress &progress) {
            if (progress.activity.contains("queued"))
                stop.request_stop();
        };
        Worker worker(fmt::format("sh -c 'echo $$ >\"{}\"; echo queued >&2; exec sleep 100'; true", file.string()));
        QVERIFY(!worker.describeMachine({stop.get_token(), stopOnceQueued}));
        const fs::path program = fmt::format("/proc/{}/exe", trimmed(must(readFile(file))));
        QTRY_VERIFY_WITH_TIMEOUT(fileStamp(program).empty(), 30'000);
    }

    void borrowedWorkFails()
    {
        const std::string right(solution);
        write("solution.cu", right);
        write("class/ann.cu", right);
        fs::create_symlink("ann.cu", m_scratch->path("class/link.cu"));
        fs::create_directory_symlink("..", m_scratch->path("class/linked"));
        const auto rows =
            grade({{"given.h", "#define SEVEN 7\n"},
                   {"class/ann_parts.cuh", right},
                   {"class/bob.cu", "#include \"../solution.cu\"\n"},
                   {"class/cy.cu", "#include <solution.cu>\n"},
                   {"class/dee.cu", "#include \"ann.cu\"\n"},
                   {"class/eve.cu", "#include \"ann_parts.cuh\"\n"},
                   {"class/fay.kpad", "format = 1\nsource = 'ann.cu'\n"},
                   {"class/gus.kpad", "format = 1\nsource = 'own/src/k.cu'\n"},
                   {"class/own/src/k.cu", "#include \"../parts/k.cuh\"\n"},
                   {"class/own/parts/k.cuh",
                    "#include <cuda_fp16.h>\n#include \"given.h\"\n" + replaced(right, "7", "SEVEN")},
                   {"class/pat.cu", "#include \"../absent/book.h\"\n#include \"helpers.h\"\nint main() {}\n"},
                   {"class/helpers.h", right}});
        QCOMPARE(rows.size(), 11U);
        for (const char *name : {"ann.cu", "own/src/k.cu", "pat.cu"})
            KP_VERIFY_CONTAINS(rows.at(name), "true,");
        for (const char *name : {"bob.cu", "cy.cu", "dee.cu", "eve.cu", "fay.kpad", "gus.kpad", "link.cu", "linked"})
            QVERIFY2(rows.at(name).starts_with("false,") && rows.at(name).contains(" own "), rows.at(name).c_str());

        QCOMPARE(shell("kp grade lesson.kpad class --csv class/ann.cu").status, 2);
        QCOMPARE(read("class/ann.cu"), right);
    }

    void noPrivateFileShowsInTheReport()
    {
        const std::string path = write("private.txt", "confidential words\n");
        std::string said;
        const auto rows = grade({{"class/a.cu", fmt::format("#include \"{}\"\n", path)},
                                 {"class/b.cu", fmt::format("#define FILE <{}>\n#include FILE\n", path)},
                                 {"class/c.kpad", fmt::format("format = 1\nsource = '{}'\n", path)},
                                 {"class/d.cu", "#ifdef __EDG__\n#include \"../private.txt\"\n#endif\n"},
                                 {"class/e.cu", fmt::format("%:include \"{}\"\n", path)},
                                 {"class/f.cu", fmt::format("#inc\\\nlude \"{}\"\n", path)}},
                                &said);
        QCOMPARE(rows.size(), 6U);
        QVERIFY2(!said.contains("confidential"), said.c_str());
    }

    void nobodyVanishesAndNobodyPaintsTheTerminal()
    {
        fs::create_directories(m_scratch->path("class/empty"));
        std::string said;
        grade({{"class/ann/k.cuh", std::string(solution)},
               {"class/b\x1b[2Job.cu",
                "#error \x1b[1A\xC2\x9B"
                "2K\n"},
               {"class/c\x1b[2J.txt", ""}},
              &said);
        KP_VERIFY_CONTAINS(said, "ann/k.cuh was not graded");
        KP_VERIFY_CONTAINS(said, "empty was not graded");
        KP_VERIFY_CONTAINS(said, "b\\x1b[2Job.cu");
        QVERIFY2(!said.contains('\x1b') && !said.contains("\xC2\x9B"), said.c_str());
    }
};

QTEST_GUILESS_MAIN(TestFiles)
#include "tst_files.moc"
