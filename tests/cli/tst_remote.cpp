#include "engine/base/Installation.h"
#include "engine/program/process/Confinement.h"
#include "engine/project/ProjectFile.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/worker/Frame.h"
#include "engine/worker/RemoteHost.h"
#include "tests/support/CommandLine.h"
#include "tests/support/Projects.h"
#include "tests/support/SshServer.h"

#include <fmt/format.h>
#include <utility>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

const std::string spinning = "buffer = [{ name = 'flag', type = 'int', shape = [1], fill = 0 }]\n"
                             "launch = [{ kernel = 'spin', grid = [1], block = [32], args = ['flag'] }]\n";
const std::string spin = "__global__ void spin(volatile int *flag) { while (*flag == 0) { } }\n";

Job whenRunning(std::function<void()> act, std::stop_token stop = {})
{
    return {std::move(stop), [act = std::move(act)](const Progress &progress) {
                if (progress.activity.starts_with("Running"))
                    act();
            }};
}

} // namespace

class TestRemote : public QObject {
    Q_OBJECT

    Project scaling(const std::string &factor = "3")
    {
        m_files.write("my headers/factor.h", "constexpr int factor = " + factor + ";\n");
        return projectOf("#include \"factor.h\"\n__global__ void scale(const int *in, int *out) { out[blockIdx.x * 256 "
                         "+ threadIdx.x] = factor * in[threadIdx.x % 3]; }\n",
                         "buffer = [{ name = 'in', type = 'int', shape = [3], file = 'in.csv' }, { name = 'out', type "
                         "= 'int', shape = [1048576] }]\n"
                         "launch = [{ kernel = 'scale', grid = [4096], block = [256], args = ['in', 'out'] }]\n"
                         "compile = { include_paths = ['my headers'] }\n",
                         m_files.path());
    }

    Scratch m_files;
    std::optional<SshServer> m_server;
    std::string m_command;

private slots:
    void initTestCase()
    {
        m_server.emplace();
        m_command = must(workerCommandFor("testbox"));
        m_files.write("in.csv", "1,2,3\n");
    }

    void theWorkerIsCopiedToAServerThatLacksIt()
    {
        KP_VERIFY_CONTAINS(messageOf(Worker(m_command).describeMachine()), "kernelpad-cli: not found");
        QCOMPARE(QProcess::execute((installationRoot() / "bin/kernelpad-cli").c_str(), {"install-worker", "testbox"}),
                 0);
        KP_VERIFY_CONTAINS(must(Worker(m_command).describeMachine()).compiler->library, m_server->home().string());
    }

    void filesTravelOnceAndResultsOnDemand()
    {
        std::set<std::string> sent;
        const Job watching{.onProgress = [&](const Progress &progress) {
            if (progress.activity.starts_with("Sending"))
                sent.insert(progress.activity);
        }};
        Worker worker(m_command);
        const RunResult result = ran(worker.run(scaling(), {}, watching));
        QCOMPARE(std::exchange(sent, {}), (std::set<std::string>{"Sending factor.h", "Sending in.csv"}));

        const HostArray &out = result.buffers[1].contents;
        QVERIFY(!out.data.has(0, 4));
        must(out.data.fetch(4, 4));
        QCOMPARE(*reinterpret_cast<const int *>(out.element(1)), 6);
        QVERIFY(!out.data.has(1 << 20, 4));

        QCOMPARE(elementsOf<int>(ran(Worker(m_command).run(scaling("5"), {}, watching)), "in").back(), 3);
        QCOMPARE(sent, (std::set<std::string>{"Sending factor.h"}));
        QCOMPARE(elementsOf<int>(result, "out").back(), 3);
    }

    void aWholeProgramRunsThereWithTypedInput()
    {
        if (!program::canConfine())
            QSKIP("This kernel has no Landlock.");
        Project project = must(loadProject(testFile("programs/steps/main.cu"))).project;
        project.program = {.arguments = {"2"}};
        Worker worker(m_command);
        const auto result = must(worker.call(ProgramRequest{project, {{DeviceKind::Cpu}}, true},
                                             whenRunning([&] { worker.sendInput("3\n"); })));
        QCOMPARE(result.run.error.value_or(Error{}).message, "");
        QCOMPARE(result.run.output, "out[5] = 45\n");
        project.program = result.rerun;
        const RunResult launch = ran(worker.run(project, {.device = {DeviceKind::Cpu}, .stopAfter = RunPoint{1}}));
        QCOMPARE(elementsOf<int>(launch, "d_values").at(5), 45);
    }

    void aWholeProgramGetsItsDataAndAllOfItsInput()
    {
        if (!program::canConfine())
            QSKIP("This kernel has no Landlock.");
        m_files.write("course/reader.cu", R"(
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>
int numberIn(const std::string &name) { int number = 0; std::ifstream(name) >> number; return number; }
__global__ void put(int *to, int value) { to[threadIdx.x] = value; }
int main() {
    std::string listed, typed;
    std::ifstream("index.txt") >> listed;
    int sum = numberIn("f" + std::to_string(1) + ".raw") + numberIn("cases/" + std::to_string(2) + "/a") + numberIn(listed), *d_sum;
    cudaMalloc(&d_sum, 16);
    put<<<1, 4>>>(d_sum, sum);
    sleep(1);
    std::cin >> typed;
    long words = 0;
    for (std::string word; std::cin >> word;) words++;
    std::cout << sum << ' ' << words << ' ' << numberIn(typed) << '\n';
})");
        for (const auto &[name, text] : {std::pair{"f1.raw", "1"},
                                         {"cases/2/a", "20"},
                                         {"index.txt", "more/x.dat"},
                                         {"more/x.dat", "300"},
                                         {"diary.txt", "4000"}})
            m_files.write(std::string("course/") + name, text);
        const auto piped = [&](const std::string &input, const std::string &command) {
            return execute("sh",
                           {"-c",
                            fmt::format("({}) | {} {} {} --device cpu --remote {}", input,
                                        shellQuoted((installationRoot() / "bin/kernelpad-cli").string()), command,
                                        shellQuoted(m_files.path("course/reader.cu").string()), shellQuoted(m_command))
                                .c_str()});
        };
        const Ran whole = piped("echo none; seq 300000", "run");
        QCOMPARE(whole.output, "321 300000 0\n");
        QCOMPARE(whole.status, 0);
        const Ran lacking = piped("echo diary.txt", "run");
        QCOMPARE(lacking.output, "321 0 0\n");
        KP_VERIFY_CONTAINS(lacking.errors, "diary.txt, which was not sent");
        KP_VERIFY_CONTAINS(piped("true", "trace --thread 2").output, "value = 321");
    }

    void messagesNameTheUsersOwnFiles()
    {
        const RunResult result = Worker(m_command).run(scaling("oops"), {});
        QCOMPARE(result.program->diagnostics.at(0).location.file, m_files.path("my headers/factor.h").string());
    }

    void aCutConnectionLeavesNothingRunning()
    {
        Worker worker(m_command);
        const RunResult cut =
            worker.run(projectOf(spin, spinning), {}, whenRunning([&] { m_server->cutConnections(); }));
        KP_VERIFY_CONTAINS(cut.error.value_or(Error{}).message, "connection to the remote worker was lost");
        QTRY_VERIFY_WITH_TIMEOUT(m_server->workers().empty(), 30'000);
        QCOMPARE(elementsOf<int>(ran(worker.run(scaling(), {})), "out").front(), 3);
        QCOMPARE(m_server->workers().size(), 1U);
    }

    void stopEndsTheKernelOnTheServer()
    {
        Worker worker(m_command);
        std::stop_source stop;
        const RunResult stopped =
            worker.run(projectOf(spin, spinning), {}, whenRunning([&] { stop.request_stop(); }, stop.get_token()));
        QCOMPARE(stopped.error.value_or(Error{}).kind, ErrorKind::Cancelled);
        QCOMPARE(elementsOf<int>(ran(worker.run(scaling(), {})), "out").front(), 3);
    }

    void aWaitInTheQueueIsShownAndCanBeStopped()
    {
        std::stop_source stop;
        const Job job{stop.get_token(), [&](const Progress &progress) {
                          if (progress.activity.contains("job 7 queued"))
                              stop.request_stop();
                      }};
        QCOMPARE(Worker("echo srun: job 7 queued >&2; exec sleep 600").describeMachine(job).error().kind,
                 ErrorKind::Cancelled);
    }

    void aWorkerIsNotTrusted_data()
    {
        QTest::addColumn<QByteArray>("stream");
        QTest::addColumn<QString>("mentions");
        const std::string greeting = fmt::format("{}{} /nowhere\n", wire::greeting, wire::protocolVersion());
        const auto reply = [&](const std::string &payload) {
            return QByteArray::fromStdString(greeting + wire::encodeFrame({wire::FrameKind::Reply, 1, payload}));
        };
        QTest::newRow("another release") << QByteArray("\nKERNELPAD-WORKER 9.9.9 /nowhere\n") << "9.9.9";
        QTest::newRow("another build") << QByteArray::fromStdString(
            fmt::format("{}{}+00000000 /nowhere\n", wire::greeting, version()))
                                       << "+00000000";
        QTest::newRow("text after the greeting")
            << QByteArray::fromStdString(greeting + "You have new mail today\n") << "protocol";
        QTest::newRow("a short reply") << reply("\1") << "malformed";
        QTest::newRow("an enormous list") << reply("\1" + std::string(8, '\x7f')) << "malformed";
    }

    void aWorkerIsNotTrusted()
    {
        QFETCH(QByteArray, stream);
        QFETCH(QString, mentions);
        const auto file = m_files.write("stream", stream.toStdString());
        KP_VERIFY_CONTAINS(
            messageOf(Worker(fmt::format("cat {}; cat >/dev/null", shellQuoted(file.string()))).describeMachine()),
            mentions.toStdString());
    }

    void aHostNameIsNeverACommand()
    {
        for (const char *host : {"", "-oProxyCommand=x", "a;b", "a b", "$(a)"})
            KP_VERIFY_CONTAINS(messageOf(workerCommandFor(host)), "not a host name");
    }
};

QTEST_GUILESS_MAIN(TestRemote)
#include "tst_remote.moc"
