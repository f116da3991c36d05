// Start-up time, then random edits, runs, stops and killed workers. Usage: bench_window_soak [STEPS [SEED]]

#include "tests/support/Soak.h"

#include <fmt/format.h>

using namespace kernelpad;

namespace {

double residentMebibytes(pid_t process)
{
    QFile pages(QString("/proc/%1/statm").arg(process));
    return pages.open(QIODevice::ReadOnly) ? pages.readAll().split(' ').value(1).toDouble() * getpagesize() / (1 << 20)
                                           : 0;
}

void printRow(int steps, const test::Soak &soak)
{
    const auto workers = test::childProcesses();
    double workersMemory = 0;
    for (const pid_t worker : workers)
        workersMemory += residentMebibytes(worker);
    fmt::println("{:>6} {:>9} {:>7} {:>8} {:>11.1f} {:>12.1f} {:>6} {:>13}", steps, soak.verifiedResults,
                 soak.killedWorkers, workers.size(), residentMebibytes(getpid()), workersMemory,
                 QDir("/proc/self/fd").count(), soak.longestStepMilliseconds);
    std::fflush(stdout);
}

void measure(int steps, quint32 seed, const QElapsedTimer &sinceStart)
{
    test::Window window;
    window.window.files().start();
    window.window.repaint();
    fmt::println("Window usable after {} ms ({} ms of CPU time)", sinceStart.elapsed(),
                 std::clock() * 1000 / CLOCKS_PER_SEC);
    window.settle();
    fmt::println("First result after {} ms\n", sinceStart.elapsed());

    fmt::println(" steps  verified  killed  workers  window MiB  workers MiB  files  longest step ms");
    test::Soak soak(window, seed);
    for (int step = 1; step <= steps; ++step) {
        soak.step();
        if (step % std::max(steps / 8, 1) == 0) {
            soak.recover();
            printRow(step, soak);
        }
    }

    fmt::println("\nThen new sources with no worker killed, which would hide a leak:");
    for (int run = 1; run <= steps / 4; ++run) {
        soak.runFreshSource(run);
        if (run % std::max(steps / 20, 1) == 0) {
            QTest::qWait(1000); // Idle workers give memory back.
            printRow(run, soak);
        }
    }
}

} // namespace

int main(int argc, char **argv)
try {
    QElapsedTimer sinceStart;
    sinceStart.start();
    const QApplication application(argc, argv);
    measure(argc > 1 ? std::stoi(argv[1]) : 2000, argc > 2 ? std::stoi(argv[2]) : 1, sinceStart);
    const std::size_t left = test::childProcesses().size();
    fmt::println("\n{} processes left after closing", left);
    return left == 0 ? 0 : 1;
} catch (const std::exception &failure) {
    fmt::println(stderr, "Failed: {}", failure.what());
    return 1;
}
