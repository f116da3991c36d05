// The CPU device against PoCL on the same kernels, on one core each; then the device on two cores.
// bench_cpu [NAME] runs only the workloads whose name contains NAME. KERNELPAD_OPENCL names PoCL's libOpenCL.so.

#include "engine/base/Files.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/runner/Kernels.h"
#include "tests/benchmarks/Meters.h"
#include "tests/benchmarks/cpu/OpenCl.h"

#include <algorithm>
#include <cmath>
#include <random>

using namespace kernelpad;

namespace {

struct Workload {
    std::string_view name;
    std::string kernel;
    int n;
    std::size_t inputs;
    std::size_t outputs;
    LaunchShape shape;
    float tolerance = 0; // relative, where the two may fuse, order or approximate differently
    // For CUDA that has no twin in OpenCL: the workload whose results it must give. It is left out of the mean.
    std::string_view twin;
};

std::vector<Workload> workloads()
{
    constexpr int m = 1 << 20;
    constexpr float close = 1e-5F;
    const auto line = [](unsigned threads, unsigned block = 256) { return LaunchShape{{threads / block}, {block}}; };
    const auto square = [](unsigned side, unsigned block = 16) {
        return LaunchShape{{side / block, side / block}, {block, block}};
    };
    return {
        {"saxpy, 16M", "saxpy", 16 * m, 16 * m, 16 * m, line(16 * m), close},
        {"saxpy in blocks of 16, 4M", "saxpy", 4 * m, 4 * m, 4 * m, line(4 * m, 16), close},
        {"saxpy in blocks of 1, 1M", "saxpy", m, m, m, line(m, 1), close},
        {"Hashing in one thread, 1M", "serialHash", m, 1, 1, line(1, 1)},
        {"Vector sum in one thread, 1M", "serialAdd", m, m, m, line(1, 1)},
        {"Insertion sort in one thread, 3K", "serialSort", 3072, 3072, 3072, line(1, 1)},
        {"Vector sum in chunks of 256, 2M", "chunkAdd", 256, 2 * m, 2 * m, line(2 * m / 256)},
        {"Sum of float4, 1M", "addFours", m, 4 * m, 4 * m, line(m)},
        {"RGB to grey, 4M", "toGrey", 4 * m, 3 * m, m, line(4 * m)},
        {"Bytes, 16M", "brighten", 16 * m, 4 * m, 4 * m, line(16 * m)},
        {"Guarded 3 × 3 stencil, 2048²", "stencil", 2048, 4 * m, 4 * m, square(2048)},
        {"The same in blocks of 8 × 8", "stencil", 2048, 4 * m, 4 * m, square(2048, 8)},
        {"Clamped 5 × 5 blur, 1024²", "blur", 1024, m, m, square(1024), close},
        {"Naive matrix product, 384", "naiveProduct", 384, m, 384 * 384, square(384), close},
        {"Tiled matrix product, 512", "tiledProduct", 512, m, 512 * 512, square(512), close},
        {"Tiled transpose, 2048²", "transpose", 2048, 4 * m, 4 * m, {{64, 64}, {32, 8}}},
        {"Tree reduction, 4M", "reduction", 4 * m, 4 * m, 4 * m / 256, line(4 * m)},
        {"The same in volatile memory", "volatileReduction", 4 * m, 4 * m, 4 * m / 256, line(4 * m)},
        {"Block scan, 2M", "scan", 2 * m, 2 * m, 2 * m, line(2 * m)},
        {"Bitonic block sort, 256K", "bitonicSort", m / 4, m / 4, m / 4, line(m / 4)},
        {"Row sums, 4096 × 1000", "rowSums", 1000, 4 * m, 4096, line(4096)},
        {"Binary search, 512K", "bisect", m / 2, m / 2, m / 2, line(m / 2)},
        {"Collatz steps, 128K", "collatz", m / 8, 1, m / 8, line(m / 8)},
        {"Histogram with atomics, 4M", "histogram", 4 * m, 4 * m, m / 4, line(m / 4)},
        {"Maxima by atomics, 1M", "maxima", m, m, 64, line(m)},
        {"Counting in blocks of 2, 1M", "countLarge", m, m, 1, line(m, 2)},
        {"Sieve, 1M", "sieve", m, 1, m / 4, line(1024)},
        {"Sparse product, 256K rows", "sparseProduct", m / 4, 4 * m, m / 4, line(m / 4), close},
        {"The same with uneven rows", "unevenProduct", m / 4, m, m / 4, line(m / 4), close},
        {"Median in a local array, 256K", "median", m / 4, m / 4, m / 4, line(m / 4)},
        {"The same in a function, 128K", "calledMedian", 9, m / 4, m / 8, line(m / 8)},
        {"Mandelbrot, 1024 × 512", "mandelbrot", 1024, 1, m / 2, {{64, 32}, {16, 16}}},
        {"n-body, 3072", "nbody", 3072, 4 * 3072, 3072, line(3072), 1e-3F},
        {"Newton's method in doubles, 1M", "newton", m, m, m, line(m), close},
        {"pow in doubles, 256K", "powers", m / 4, m / 4, m / 4, line(m / 4), close},
        {"exp, sin and log, 1M", "functions", m, m, m, line(m), close},
        {"Reduction by shuffles, 4M", "shuffleReduction", 4 * m, 4 * m, 4 * m / 256, line(4 * m), close,
         "Tree reduction, 4M"},
        {"wgmma matrix product, 512",
         "warpgroupProduct",
         512,
         m,
         512 * 512,
         {{8, 8}, {128}},
         1e-3F,
         "Tiled matrix product, 512"},
    };
}

// The best of several runs, in milliseconds. The first also compiles.
Result<double> timeOf(clockid_t clock, const std::function<Result<>()> &work)
{
    double best = INFINITY;
    for (int run = 0; run < 6; ++run) {
        const double start = test::millisecondsOn(clock);
        KP_TRY(work());
        best = std::min(best, test::millisecondsOn(clock) - start);
    }
    return best;
}

// Prints a row, and gives the device's time over PoCL's.
Result<double> measure(CpuDevice &device, Kernels &kernels, const test::OpenCl &pocl, const Workload &workload,
                       const Workload &peer)
{
    std::minstd_rand random(1);
    std::array<std::vector<float>, 2> inputs;
    for (std::vector<float> &values : inputs)
        std::generate_n(std::back_inserter(values), workload.inputs, [&] { return (random() >> 7) * 0x1p-24F; });
    std::vector<float> wanted(workload.outputs);
    const auto first = KP_TRY(Buffer<float>::from(device, inputs[0]));
    const auto second = KP_TRY(Buffer<float>::from(device, inputs[1]));
    const auto out = KP_TRY(Buffer<float>::from(device, wanted));

    double peerTime = 0;
    const std::array<std::span<float>, 3> arrays{inputs[0], inputs[1], wanted};
    KP_TRY(pocl.withKernel(peer.kernel, peer.shape, arrays, peer.n, [&](const auto &launch) {
        return timeOf(CLOCK_PROCESS_CPUTIME_ID, launch).transform([&](double time) { peerTime = time; });
    }));
    const auto launch = [&]() -> Result<> {
        const LaunchOutcome outcome =
            KP_TRY(kernels.launch(workload.kernel, workload.shape, {first, second, out, workload.n}));
        return outcome.findings.empty() ? Result<>() : fail("{}", outcome.findings.front().message);
    };
    device.options().cores = 1;
    const double deviceTime = KP_TRY(timeOf(CLOCK_PROCESS_CPUTIME_ID, launch));
    const auto agree = [&](float got, float other) {
        return std::abs(got - other) <= workload.tolerance * std::abs(other);
    };
    if (!std::ranges::equal(KP_TRY(out.download()), wanted, agree))
        return fail("{}: the device and PoCL disagree.", workload.name);
    device.options().cores = 2;
    const double onTwo = KP_TRY(timeOf(CLOCK_MONOTONIC, launch));
    fmt::print("| {:31} | {:8.1f} | {:10.1f} | {:13.2f} | {:21.2f} |\n", workload.name, peerTime, deviceTime,
               deviceTime / peerTime, deviceTime / onTwo);
    return deviceTime / peerTime;
}

Result<> measureAll(std::string_view chosen)
{
    const char *tests = std::getenv("KERNELPAD_TESTS");
    const char *library = std::getenv("KERNELPAD_OPENCL");
    if (!tests || !library)
        return fail("Start this with ./run bench cpu, which installs PoCL.");
    const std::string source = KP_TRY(readFile(std::filesystem::path(tests) / "benchmarks/cpu/kernels.cu"));
    setenv("POCL_CPU_MAX_CU_COUNT", "1", 1);
    const test::OpenCl pocl = KP_TRY(test::OpenCl::open(library, source));
    const auto device = openCpuDevice();
    Kernels kernels = KP_TRY(Kernels::compile(*device, {.source = {source}}));

    fmt::print("{}\n\n| {:31} | PoCL, ms | Device, ms | Device / PoCL | Speed-up on two cores |\n", pocl.version(),
               "Workload");
    fmt::print("| {:-<31} | -------: | ---------: | ------------: | --------------------: |\n", "");
    const std::vector<Workload> all = workloads();
    double product = 1;
    double worst = 0;
    int count = 0;
    for (const Workload &workload : all) {
        if (!workload.name.contains(chosen))
            continue;
        const Workload &peer =
            workload.twin.empty() ? workload : *std::ranges::find(all, workload.twin, &Workload::name);
        const double ratio = KP_TRY(measure(*device, kernels, pocl, workload, peer));
        if (workload.twin.empty()) {
            product *= ratio;
            worst = std::max(worst, ratio);
            ++count;
        }
    }
    fmt::print("Geometric mean of {}: {:.2f} times PoCL's time. The worst: {:.2f}.\n", count,
               std::pow(product, 1.0 / count), worst);
    return {};
}

} // namespace

int main(int count, char **arguments)
{
    const Result<> result = measureAll(count > 1 ? arguments[1] : "");
    if (!result)
        fmt::print(stderr, "{}\n", result.error().message);
    return result ? 0 : 1;
}
