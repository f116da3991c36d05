// An edit to a kernel, compiled as the window does it, beside one plain NVRTC compile to a cubin. An edit inside a
// function needs the optimised build; one to a declaration needs the -G build too.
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
    fmt::println("{:<20}{:>12}{:>12}{:>19}{:>19}", "", "plain NVRTC", "first time", "in a function",
                 "to a declaration");
    int edit = 0;
    for (const Sample &sample : samples) {
        const auto edited = [&] { return fmt::format(fmt::runtime(sample.text), ++edit); };
        const auto plain = [&] {
            return nvrtc.compile({.name = "kernel.cu", .text = edited(), .flags = flags}, {}).value().compiled;
        };
        const auto ours = [&](const std::string &declaration) {
            return compiler->compile({.source = {edited() + declaration}, .keepDebugBuild = false}).value()->compiled;
        };
        const double first = millisecondsOf([&] { return ours(""); });
        std::array<std::vector<double>, 3> times;
        for (int round = 0; round < edits; ++round) {
            times[0].push_back(millisecondsOf(plain));
            times[1].push_back(millisecondsOf([&] { return ours(""); }));
            times[2].push_back(millisecondsOf([&] { return ours(fmt::format("struct New{} {{}};", round)); }));
        }
        fmt::print("{:<20}{:>12.0f}{:>12.0f}", sample.name, medianOf(times[0]), first);
        for (const double each : {medianOf(times[1]), medianOf(times[2])})
            fmt::print("{:>12.0f}{:>6.1f}×", each, medianOf(times[0]) / each);
        fmt::println("");
    }
}
