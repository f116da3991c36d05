// Grades 200 different submissions of the lesson on reductions, from a zip, beside what NVRTC alone needs for them,
// and then with one and with two workers of one core each.
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"
#include "engine/program/build/Toolkit.h"
#include "engine/project/ProjectFile.h"
#include "engine/worker/RemoteHost.h"
#include "engine/workflows/grading/Grading.h"
#include "tests/benchmarks/Meters.h"

#include <algorithm>
#include <fmt/format.h>
#include <sched.h>
#include <thread>

using namespace kernelpad;

namespace {

constexpr int students = 200;

// Of every ten, six are right; the others have a race, a wrong sum, a loop in one thread or a typing mistake.
std::string answerOf(int student, const std::string &solution)
{
    const std::string own = replaced(solution, "part", fmt::format("part{}", student));
    switch (student % 10) {
    case 0: return replaced(own, "        __syncthreads();\n", "");
    case 1: return replaced(own, "half > 0", "half > 1");
    case 2:
        return replaced(own, "in[i] : 0;", "0 : 0; if (i == 0) for (int k = 0; k < n; ++k) atomicAdd(total, in[k]);");
    case 3: return replaced(own, "threadIdx", "threadidx");
    default: return own;
    }
}

// Each is held to a core, as a cluster would hold it.
Result<> compareWorkers(const Project &lesson, const std::filesystem::path &submissions)
{
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    GradingOptions options;
    std::vector<double> seconds;
    for (int core = 0; core < CPU_SETSIZE && seconds.size() < 2; ++core) {
        if (!CPU_ISSET(core, &allowed))
            continue;
        options.remoteCommands.push_back(fmt::format("exec taskset -c {} {} worker", core,
                                                     shellQuoted((installationRoot() / "bin/kernelpad-cli").string())));
        const auto start = std::chrono::steady_clock::now();
        const Grading grading = KP_TRY(gradeClass(lesson, submissions, options));
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        fmt::println("{} of one core: {:.1f} s, {:.2f} times as fast as one; {} passed",
                     counted(seconds.size(), "remote worker"), seconds.back(), seconds.front() / seconds.back(),
                     std::ranges::count_if(grading.grades, &Mark::passed, &Grade::mark));
    }
    return {};
}

Result<> measure()
{
    const std::filesystem::path folder = resourceFolder() / "lessons/10-reduction-and-atomics";
    const Project lesson = KP_TRY(loadProject(folder / "start.kpad")).project;
    const std::string solution = KP_TRY(loadProject(folder / "solution.kpad")).project.code;
    const auto scratch = KP_TRY(program::ScratchFolder::create(std::filesystem::temp_directory_path()));
    std::map<std::string, std::string> files;
    for (int student = 0; student < students; ++student)
        files[fmt::format("Student_{}_assignsubmission_file/sum.cu", student)] = answerOf(student, solution);
    KP_TRY(writeZip(scratch.path() / "class.zip", files));

    const auto start = std::chrono::steady_clock::now();
    const Grading grading = KP_TRY(gradeClass(lesson, scratch.path() / "class.zip", {}));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fmt::println("{} submissions of {} tests on {} cores: {:.1f} s; {} passed", grading.grades.size(),
                 grading.tests.size(), std::thread::hardware_concurrency(), time.count(),

                 std::ranges::count_if(grading.grades, &Mark::passed, &Grade::mark));

    constexpr int sampled = 20;
    const Compiler compiler = KP_TRY(Compiler::load());
    const double before = test::millisecondsOn(CLOCK_PROCESS_CPUTIME_ID) / 1000;
    for (int student = 0; student < sampled; ++student)
        KP_TRY(compiler.compile({.source = {answerOf(student, solution), "sum.cu"}}));
    fmt::println("Compiling both builds of each, from a sample of {}: {:.1f} s of processor time", sampled,
                 (test::millisecondsOn(CLOCK_PROCESS_CPUTIME_ID) / 1000 - before) * students / sampled);
    return compareWorkers(lesson, scratch.path() / "class.zip");
}

} // namespace

int main()
{
    const Result<> measured = measure();
    if (!measured)
        fmt::println(stderr, "{}", measured.error().message);
    return measured ? 0 : 1;
}
