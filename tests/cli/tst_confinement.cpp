// The guards around a whole program. Each is tried on a file or a listener that the test has made itself.
#include "engine/base/Files.h"
#include "engine/program/process/Process.h"
#include "engine/project/ProjectFile.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/tasks/Worker.h"
#include "tests/support/Programs.h"

#include <arpa/inet.h>
#include <csignal>
#include <sys/socket.h>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace kernelpad::test::programs;
namespace fs = std::filesystem;

namespace {

bool isRunning(const std::string &process)
{
    return ::kill(std::stoi(process), 0) == 0;
}

} // namespace

class TestConfinement : public ProgramFixture {
    Q_OBJECT

    Ran probe(const QStringList &arguments, const QStringList &options = {}) const
    {
        return cliIn(folder("probe"),
                     QStringList{"run", "probe.cu", "--device", "cpu"} + options + QStringList{"--"} + arguments);
    }
    // A project file, unlike the command line, cannot give a program more to read.
    Ran probeFromProject(const std::string &action, const fs::path &file) const
    {
        m_scratch.write("repository/probe/probe.kpad",
                        fmt::format("source = 'probe.cu'\n[program]\nargs = ['{}', '{}']\n", action, file.string()));
        return cliIn(folder("probe"), {"run", "probe.kpad", "--device", "cpu"});
    }

private slots:
    void initTestCase() { copyPrograms(); }

    void readsOnlyItsOwnFolders()
    {
        const fs::path outside = m_scratch.write("private/notes.h", "#error leaked");
        QCOMPARE(probeFromProject("read", "data.txt").output, "read: kept\n");
        QCOMPARE(probeFromProject("read", "../Common/helper.h").output, "read: #pragma\n");
        QCOMPARE(probeFromProject("read", outside).output, "refused\n");
        m_scratch.write("repository/.git/config", "hidden");
        QCOMPARE(probeFromProject("read", folder(".git/config")).output, "refused\n");
        fs::create_symlink(outside, folder("probe/link.txt"));
        QCOMPARE(probeFromProject("read", "link.txt").output, "refused\n");
        QCOMPARE(probe({"read", outside.c_str()}).output, "read: #error\n");

        m_scratch.write("repository/probe/includes.cu",
                        fmt::format("#include \"{}\"\nint main() {{}}", outside.string()));
        const Ran built = cliIn(folder("probe"), {"run", "includes.cu", "--device", "cpu"});
        KP_VERIFY_CONTAINS(built.errors, "cannot open");
        QVERIFY(!built.errors.contains("leaked"));
    }

    void aTemporaryFileWorks() { QCOMPARE(probe({"temporary", "kept"}).output, "kept\n"); }

    void writesOnlyInTheFolderOfItsRun()
    {
        const nlohmann::json files = probe({"write", "data.txt"}, {"--json"}).json()["program"]["files"];
        QCOMPARE(files.size(), 1U);
        QCOMPARE(must(readFile(files[0]["path"].get<std::string>())), "changed");
        const fs::path users = folder("probe/data.txt");
        const fs::perms permissions = fs::status(users).permissions();
        QCOMPARE(probeFromProject("write", users).output, "refused\n");
        QCOMPARE(probeFromProject("write", folder("probe/new.txt")).output, "refused\n");
        QCOMPARE(probeFromProject("remove", users).output, "refused\n");
        QCOMPARE(must(readFile(users)), "kept\n");
        QVERIFY(fs::status(users).permissions() == permissions);
        QCOMPARE(probe({"write", "data.txt"}, {"--save", "."}).status, 2);
        QCOMPARE(must(readFile(users)), "kept\n");
    }

    void hasNoNetwork()
    {
        const Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto *generic = reinterpret_cast<sockaddr *>(&address);
        QVERIFY(::bind(listener.get(), generic, size) == 0 && ::listen(listener.get(), 1) == 0
                && ::getsockname(listener.get(), generic, &size) == 0);
        const QStringList connect{"connect", QString::number(ntohs(address.sin_port))};
        QCOMPARE(probe(connect).output, "refused\n");
        QCOMPARE(::accept(listener.get(), nullptr, nullptr), -1);

        qputenv("KERNELPAD_NO_LANDLOCK", "1");
        const Ran asked = probe(connect);
        const Ran agreed = probe(connect, {"--unconfined"});
        qunsetenv("KERNELPAD_NO_LANDLOCK");
        QCOMPARE(asked.status, 2);
        KP_VERIFY_CONTAINS(asked.errors, "--unconfined");
        QCOMPARE(agreed.output, "connected\n");
    }

    void gradingIsConfinedOrRefused()
    {
        const fs::path other = m_scratch.write("class/other.txt", "answers");
        fs::copy_file(folder("probe/probe.cu"), m_scratch.path("class/ada.cu"));
        m_scratch.write(
            "lesson/l.kpad",
            fmt::format("code = ''\n[lesson]\ntext = 'Return 0.'\n[program]\nargs = ['read', '{}']\n", other.string()));
        const QStringList grade{"grade", "lesson/l.kpad", "class"};
        KP_VERIFY_CONTAINS(cliIn(m_scratch.path(), grade).output, "returned 1");
        qputenv("KERNELPAD_NO_LANDLOCK", "1");
        const Ran refused = cliIn(m_scratch.path(), grade);
        qunsetenv("KERNELPAD_NO_LANDLOCK");
        QCOMPARE(refused.status, 2);
        KP_VERIFY_CONTAINS(refused.errors, "confine");
    }

    void leavesNoProcessBehind()
    {
        QVERIFY(!isRunning(probe({"leave", "0"}).output));

        const Ran late = probe({"leave", "1"}, {"--timeout", "0.2", "--json"});
        QCOMPARE(late.json()["findings"][0]["kind"], "timeout");
        QVERIFY(!isRunning(late.json()["output"]));

        QProcess cli;
        cli.setWorkingDirectory(folder("probe").c_str());
        cli.start(cliPath(), {"run", "probe.cu", "--device", "cpu", "--", "leave", "1"});
        QVERIFY(cli.waitForReadyRead(-1));
        const std::string child = cli.readAllStandardOutput().toStdString();
        QVERIFY(isRunning(child));
        cli.kill();
        cli.waitForFinished(-1);
        QTRY_VERIFY_WITH_TIMEOUT(!isRunning(child), 60'000);
    }

    void stopEndsAProgramThatIsPrinting()
    {
        Project project = must(loadProject(folder("probe/probe.cu"))).project;
        project.program = {.arguments = {"leave", "1"}};
        std::stop_source stop;
        std::string child;
        Worker worker;
        const auto result = worker.call(ProgramRequest{project, {{DeviceKind::Cpu}}}, {stop.get_token()},
                                        [&](const program::ProgramEvent &event) {
                                            if (child += event.output; child.ends_with('\n'))
                                                stop.request_stop();
                                        });
        QCOMPARE((result ? result->run.error.value() : result.error()).kind, ErrorKind::Cancelled);
        QTRY_VERIFY_WITH_TIMEOUT(!isRunning(child), 60'000);
    }

    void holdsAProcessToItsLimits_data()
    {
        using enum program::Limit;
        QTest::addColumn<QString>("script");
        QTest::addColumn<program::Limit>("limit");
        QTest::newRow("output") << "yes" << Output;
        QTest::newRow("memory") << "x=$(head -c 30000000 /dev/zero | tr '\\0' a); sleep 100" << Memory;
        QTest::newRow("processes") << "for i in 1 2 3 4 5 6 7 8 9; do sleep 100 & done; wait" << Processes;
        QTest::newRow("files") << "yes >/dev/null" << Files;
    }

    void holdsAProcessToItsLimits()
    {
        QFETCH(QString, script);
        QFETCH(program::Limit, limit);
        const program::Limits limits{
            .memoryBytes = 20 << 20, .processes = 8, .outputBytes = 1000, .writtenBytes = 100 << 20};
        const program::Streams streams{.onData = [](program::Stream, std::string_view) { return Result<>(); }};
        const program::Command command{.words = {"/bin/sh", "-c", script.toStdString()},
                                       .confinement = program::Confinement{}};
        QVERIFY(must(program::runProcess(command, limits, streams, {})).exceeded == limit);
    }
};

QTEST_GUILESS_MAIN(TestConfinement)
#include "tst_confinement.moc"
