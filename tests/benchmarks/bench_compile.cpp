// An edit to a kernel, compiled by Kernelpad (the optimised build, the -G build and reflection) beside one plain
// NVRTC compile to a cubin.
#include "engine/compiler/Nvrtc.h"

#include <algorithm>
#include <fmt/format.h>

using namespace kernelpad;

namespace {

struct Sample {
    std::string_view name;
    std::string_view text; // {} is the edit
};

constexpr Sample samples[]{
    {"matrix product", R"(
        __global__ void product(const float *A, const float *B, float *C, int N) {{
            int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
            if (row >= N || col >= N) return;
            float sum = {};
            for (int k = 0; k < N; ++k) sum += A[row * N + k] * B[k * N + col];
            C[row * N + col] = sum;
        }})"},
    {"CUB", R"(
        #include <cub/block/block_reduce.cuh>
        __global__ void total(const int *in, int *out) {{
            __shared__ cub::BlockReduce<int, 256>::TempStorage storage;
            int sum = cub::BlockReduce<int, 256>(storage).Sum(in[threadIdx.x] + {});
            if (threadIdx.x == 0) *out = sum;
        }})"},
    {"cooperative groups", R"(
        #include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        __global__ void shift(int *data) {{
            auto warp = cg::tiled_partition<32>(cg::this_thread_block());
            data[threadIdx.x] = warp.shfl_down(data[threadIdx.x], 1) + {};
        }})"},
};

double millisecondsOf(const std::function<bool()> &compile)
{
    const auto start = std::chrono::steady_clock::now();
    if (!compile()) {
        fmt::println(stderr, "A sample did not compile.");
        std::exit(1);
    }
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double medianOf(std::vector<double> times)
{
    std::ranges::sort(times);
    return times[times.size() / 2];
}

} // namespace

int main()
{
    const Result<Compiler> compiler = Compiler::load();
    if (!compiler) {
        fmt::println(stderr, "{}", compiler.error().message);
        return 1;
    }
    const Nvrtc nvrtc = *Nvrtc::load();
    std::vector<std::string> flags{"--gpu-architecture=sm_90"};
    for (const std::string &folder : nvrtc.info().includeFolders)
        flags.push_back("-I" + folder);

    constexpr int edits = 5;
    fmt::println("NVRTC {}.{}; median of {} edits, in ms", nvrtc.info().major, nvrtc.info().minor, edits);
    fmt::println("{:<20}{:>12}{:>12}{:>12}{:>16}", "", "plain NVRTC", "first time", "Kernelpad", "plain/Kernelpad");
    int edit = 0;
    for (const Sample &sample : samples) {
        const auto edited = [&] { return fmt::format(fmt::runtime(sample.text), ++edit); };
        const auto plain = [&] {
            return nvrtc.compile({.name = "kernel.cu", .text = edited(), .flags = flags}, {}).value().compiled;
        };
        const auto ours = [&] { return compiler->compile({{edited()}}).value()->compiled; };
        const double first = millisecondsOf(ours);
        std::vector<double> plainTimes;
        std::vector<double> ourTimes;
        for (int round = 0; round < edits; ++round) {
            plainTimes.push_back(millisecondsOf(plain));
            ourTimes.push_back(millisecondsOf(ours));
        }
        fmt::println("{:<20}{:>12.0f}{:>12.0f}{:>12.0f}{:>16.2f}", sample.name, medianOf(plainTimes), first,
                     medianOf(ourTimes), medianOf(plainTimes) / medianOf(ourTimes));
    }
}
