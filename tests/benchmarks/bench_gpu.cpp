// Latency and transfer on a real GPU, beside CuPy in the same run. Set KERNELPAD_CUPY_PYTHON to a Python that has it.

#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/project/ProjectFile.h"
#include "engine/workflows/sweep/Sweep.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

using namespace kernelpad;

namespace {

double millisecondsOf(const std::function<void()> &job)
{
    const auto began = std::chrono::steady_clock::now();
    job();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

double median(int times, const std::function<void()> &job)
{
    Timing timing;
    job();
    for (int sample = 0; sample < times; ++sample)
        timing.milliseconds.push_back(millisecondsOf(job));
    return timing.median();
}

std::string outputOf(const std::string &command)
{
    std::array<char, 4096> text{};
    std::FILE *pipe = ::popen(command.c_str(), "r");
    const std::size_t size = std::fread(text.data(), 1, text.size(), pipe);
    if (::pclose(pipe) != 0)
        throw std::runtime_error(command + " failed");
    return {text.data(), size};
}

// A source that no cache has seen.
Project changed(Project project)
{
    const auto nonce = std::chrono::steady_clock::now().time_since_epoch().count() % 1'000'000'000;
    project.code = replaced(project.code, "0.0f;", fmt::format("n == -{};", nonce));
    return project;
}

RunResult runChecked(Worker &worker, const Project &project)
{
    RunResult result = worker.run(project, {});
    if (result.error || result.buffers.empty() || !std::ranges::all_of(result.checks, &CheckResult::passed))
        throw std::runtime_error(result.error ? result.error->message : "a run went wrong");
    return result;
}

void report(std::string_view job, double ours, double theirs)
{
    fmt::println("{:<58}{:>10.1f}{:>10.1f}{:>9.2f}", job, ours, theirs, theirs / ours);
    std::fflush(stdout);
}

constexpr std::string_view gibibyte = R"(format = 1
code = "__global__ void count(int *out) { int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = i; }"
buffer = [{ name = "out", type = "int", shape = ["1 << 28"] }]
launch = [{ kernel = "count", grid = ["1 << 20"], block = [256], args = ["out"] }]
)";

std::string peerCommand(std::string_view job)
{
    return fmt::format(R"("$KERNELPAD_CUPY_PYTHON" "$KERNELPAD_BENCH/peer.py" {})", job);
}

// The two take turns at every edit, since the processor's speed drifts by a quarter within seconds, and a core that
// has rested is slower than one that has not. As in the window, a second worker searches each of our results.
void compareEdits(Worker &worker, const Project &project)
{
    constexpr int warmUps = 3;
    constexpr int edits = 101;
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw std::runtime_error("there is no pipe");
    const Descriptor peerInput(ends[0]);
    Descriptor turns(ends[1]);
    const std::string command = fmt::format("{} < /proc/{}/fd/{}", peerCommand("edit"), ::getpid(), peerInput.get());
    std::FILE *answers = ::popen(command.c_str(), "r");

    Worker searcher;
    Timing ours;
    Timing theirs;
    for (int edit = 0; edit < warmUps + edits; ++edit) {
        const Project edited = changed(project);
        const double run = millisecondsOf([&] { runChecked(worker, edited); });
        if (searcher.run(edited, {.device = {DeviceKind::Cpu}, .search = Search::Only}).analysis != Coverage::Complete)
            throw std::runtime_error("a search was not complete");
        std::array<char, 64> answer{};
        if (!writeAll(turns.get(), "\n") || !std::fgets(answer.data(), answer.size(), answers))
            throw std::runtime_error(command + " failed");
        if (edit >= warmUps) {
            ours.milliseconds.push_back(run);
            theirs.milliseconds.push_back(std::stod(answer.data()));
        }
    }
    turns = Descriptor();
    ::pclose(answers);
    report("Changed source to result, with the search behind it", ours.median(), theirs.median());
}

void compareWithCupy(Worker &worker, const std::filesystem::path &folder, bool isEditOnly)
{
    ::setenv("KERNELPAD_BENCH", folder.c_str(), 1);
    ::setenv("KERNELPAD_CUPY_PYTHON", "python3", 0);
    const auto peer = [](std::string_view job) { return outputOf(peerCommand(job)); };
    const Project matmul = loadProject(folder / "matmul.kpad").value().project;
    fmt::println("{:<58}{:>10}{:>10}{:>9}", "milliseconds, median", "Kernelpad", "CuPy", "speed-up");

    compareEdits(worker, matmul);
    if (isEditOnly)
        return;
    const double rerun = median(50, [&] { runChecked(worker, matmul); });
    report("Rerun (ours also restores inputs and checks)", rerun, std::stod(peer("rerun")));

    const std::filesystem::path file = cacheFolder("benchmarks") / "changed.kpad";
    ::setenv("KERNELPAD_CLI", (installationRoot() / "bin/kernelpad-cli").c_str(), 1);
    ::setenv("KERNELPAD_FILE", file.c_str(), 1);
    const double process = median(5, [&] {
        Project project = changed(matmul);
        project.sourcePath.clear();
        writeFileAtomically(file, formatProject(project)).value();
        outputOf(R"("$KERNELPAD_CLI" run "$KERNELPAD_FILE")");
    });
    report("New process, changed source, to result", process, median(3, [&] { peer("once"); }));

    const SweepSpace space = SweepSpace::create(matmul, {parseSweepAxis(matmul, "UNROLL", "1..32").value()}).value();
    WorkerPool pool(worker);
    const double sweep = median(3, [&] {
        if (!std::ranges::all_of(runSweep(pool, changed(matmul), space, {.reusesRows = false}).value().rows,
                                 &SweepRow::passed))
            throw std::runtime_error("a variant failed");
    });
    report("32 variants, warm (ours also timed and checked)", sweep, std::stod(peer("sweep")));

    const double download = std::stod(peer("download"));
    for (const bool inPlace : {false, true}) {
        Project large = parseProject(gibibyte, file).value().project;
        if (inPlace)
            large.buffers[0].contents = RandomFill{};
        RunResult shown; // as a window holds the last result while the next arrives
        const auto transfer = [&] { shown = runChecked(worker, large); };
        const std::string_view name = inPlace ? "1 GiB changed in place" : "1 GiB written";
        transfer();
        report(fmt::format("{}, first rerun (ours also launches)", name), millisecondsOf(transfer), download);
        report(fmt::format("{}, later reruns", name), median(5, transfer), download);
    }
}

} // namespace

// With an argument, it times only an edit.
int main(int count, char **)
try {
    Worker worker;
    const DeviceInfo device = worker.describeMachine().value().devices.front();
    if (device.kind != DeviceKind::Gpu) {
        fmt::println("Skipped: there is no GPU.");
        return 0;
    }
    fmt::println("{}", device.name);
    const char *tests = std::getenv("KERNELPAD_TESTS");
    compareWithCupy(worker, std::filesystem::absolute(tests ? tests : "tests") / "benchmarks/gpu", count > 1);
} catch (const std::exception &error) {
    fmt::println(stderr, "{}", error.what());
    return 1;
}
