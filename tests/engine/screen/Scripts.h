#pragma once

#include <array>
#include <random>
#include <string_view>

namespace kernelpad::test {

constexpr int scriptSteps = 5;
constexpr int scriptThreads = 3 * 64;

// For each step, `in` has what to do and where, and then each thread's element, or -1.
constexpr std::string_view scripted = R"(
extern "C" __global__ void run(const int *in, int *out, int *data) {
    __shared__ int words[512];
    for (int i = threadIdx.x; i < 384; i += 64)
        words[i] = 0;
    __syncthreads();
    for (int step = 0; step < 5; ++step, in += 2 + 192) {
        int *array = in[1] == 0 ? words : in[1] == 1 ? out : data;
        const int at = in[2 + blockIdx.x * 64 + threadIdx.x];
        if (in[0] == 0) __syncthreads();
        else if (in[0] == 1) __syncwarp();
        else if (at < 0) continue;
        else if (in[0] == 2) atomicAdd(array + at, 1);
        else if (in[0] == 3) ((char *)array)[4 * at + 1] = threadIdx.x;
        else if (in[0] == 4) array[at] = 1000 * step + blockIdx.x * 64 + threadIdx.x;
        else if (array[at] == -1) __trap();
    }
}
extern "C" __global__ void apart(const int *in, int *out, int *data) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i == in[0] ? in[1] : i] = i;
    data[i] += data[i == in[2] ? in[3] : i];
}
extern "C" __global__ void twoPasses(const int *in, int *out, int *data) {
    for (int i = threadIdx.x; i < 1 << 17; i += blockDim.x)
        out[i] = i;
    if (in[0]) __syncthreads();
    for (int i = threadIdx.x; i < 1 << 17; i += blockDim.x)
        data[i] = out[(1 << 17) - 1 - i];
}
// Each bit of in[0] takes a step away from NVIDIA's threadFenceReduction, or moves it.
extern "C" __global__ void lastBlock(const int *in, int *out, int *data) {
    __shared__ bool isLast;
    const int way = in[0], t = threadIdx.x;
    if (t == (way & 1 ? 40 : 0)) out[blockIdx.x] = 1 + blockIdx.x;
    if (way & 2) __syncthreads();
    if (!(way & 4) && (t == 0 || way & 8)) __threadfence();
    if (way & 16) __syncthreads();
    if (t == 0) isLast = atomicAdd(data, 1) == gridDim.x - 1;
    if (way & 32 && t == 0) out[blockIdx.x] = -blockIdx.x;
    if (way & 64 && t == 33 && blockIdx.x == gridDim.x - 1) out[100] = out[0];
    __syncthreads();
    if (isLast && t < gridDim.x) out[200 + t] = out[t];
    if (isLast && t == 1) data[0] = way & 128 ? data[0] - 9 : 0;
}
extern "C" __global__ void lastSum(const int *in, int *out, int *data) {
    if (threadIdx.x != 0) return;
    atomicAdd(data + 1, blockIdx.x);
    __threadfence();
    if (atomicAdd(data, 1) == gridDim.x - 1) out[0] = data[1];
}
extern "C" __global__ void manySyncs(const int *in, int *out, int *data) {
    __shared__ int words[64];
    words[threadIdx.x] = 1;
    for (int turn = 0; turn < 40000; ++turn) {
        __syncwarp();
        if (threadIdx.x % 32 == turn % 32)
            words[threadIdx.x / 32 * 32] += turn;
    }
    __syncwarp();
    out[threadIdx.x] = words[threadIdx.x ^ in[0]];
}
)";

inline std::vector<int> randomScript(std::mt19937 &random)
{
    std::vector<int> script;
    const int place = std::array{0, 0, 0, 1, 2, 2}[random() % 6];
    for (int step = 0; step < scriptSteps; ++step) {
        script.insert(script.end(), {static_cast<int>(random() % (step % 2 == 0 ? 7 : 4)), place});
        const auto pattern = random() % 9;
        const auto other = static_cast<int>(random() % 66);
        for (int thread = 0; thread < scriptThreads; ++thread) {
            const int inBlock = thread % 64;
            const int own = place == 0 ? inBlock : thread;
            script.push_back(std::array{own, own, own ^ other % 32, own ^ 32, own + other, 2 * own + 1,
                                        inBlock == other ? own + 1 : -1, own / 2, inBlock < other ? own : -1}[pattern]);
        }
    }
    return script;
}

constexpr int idiomSteps = 6;

// As `run`, with the ways of sharing memory that look like races.
constexpr std::string_view idioms = R"(
template <bool swaps> __device__ void follow(const int *in, int *out, int *data) {
    __shared__ __align__(16) int words[512];
    __shared__ int flag;
    const int t = threadIdx.x;
    for (int i = t; i < 384; i += 64)
        words[i] = 0;
    if (t == 0) flag = 0;
    __syncthreads();
    for (int step = 0; step < 6; ++step, in += 1 + 192) {
        const int what = in[0], at = in[1 + blockIdx.x * 64 + t];
        const unsigned word = __cvta_generic_to_shared(words + (what == 7 || what == 8 ? at & 60 : at));
        int value = 0;
        if (what == 0) __syncthreads();
        else if (what == 1) __syncwarp();
        else if (what == 2) __syncwarp(0xffffu << (t & 16));
        else if (what == 3) __syncwarp(0x55555555u << (t & 1));
        else if (what == 4) asm volatile("cp.async.commit_group;");
        else if (what == 5) asm volatile("cp.async.wait_all;");
        else if (what == 6) asm volatile("cp.async.wait_group 1;");
        else if (what == 7) asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" :: "r"(word + t % 8 * 16), "r"(t));
        else if (what == 8) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(value) : "r"(word));
        else if (at < 0) continue;
        else if (what == 9) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(word), "l"(in + 1 + t));
        else if (what == 10) words[at] = 100 * step + t;
        else if (what == 11) value = words[at];
        else if (what == 12) flag = 1;
        else if (what == 13) flag = 2;
        else if (what == 14) value = flag;
        else if (what == 15) atomicAdd(&flag, 1);
        else if (what == 16) out[at] = at;
        else if (what == 17) out[at] = t == 9 ? -at : at;
        else if (what == 18) data[at] = 7;
        else if (what == 19) value = data[at];
        else if (what == 20) data[at] = blockIdx.x;
        else if (swaps) for (int old = data[at], guess = ~old; old != guess; ) old = atomicCAS(data + at, guess = old, old + 1);
        if (value == -9) __trap();
    }
}
extern "C" __global__ void plain(const int *in, int *out, int *data) { follow<false>(in, out, data); }
extern "C" __global__ void swapping(const int *in, int *out, int *data) { follow<true>(in, out, data); }
)";

// `steps` are those to choose from.
inline std::vector<int> randomIdioms(std::mt19937 &random, const std::vector<int> &steps)
{
    std::vector<int> script;
    for (int step = 0; step < idiomSteps; ++step) {
        const int what = script.emplace_back(steps[random() % steps.size()]);
        const auto pattern = random() % 8;
        const auto other = static_cast<int>(random() % 34);
        for (int thread = 0; thread < scriptThreads; ++thread) {
            const int inBlock = thread % 64;
            const int own = what < 16 ? inBlock : thread;
            script.push_back(std::array{own, own, own ^ other % 16, own ^ 2, own ^ 16, own / 2, own % 64,
                                        inBlock == other ? own + 1 : -1}[pattern]);
        }
    }
    return script;
}

// in[0] chooses a mistake, and in[1] and in[2] the blocks that make it; -1 stands for all.
constexpr std::string_view mistakes = R"(
__device__ int depthOf(int n, int last) { return n == 0 ? last : 1 + depthOf(n - 1, last); }
extern "C" __global__ void someBlocks(const int *in, int *out, int *data) {
    __shared__ int words[64];
    const int t = threadIdx.x, i = blockIdx.x * 64 + t;
    const int what = in[1] < 0 || blockIdx.x == in[1] || blockIdx.x == in[2] ? in[0] : -1;
    int value;
    if (what != 0 || t % 3) value = data[i];
    words[t] = i;
    if (what != 1) __syncthreads();
    if (what == 2) data[i + (1 << 20)] = 1;
    if (what == 3 && t < 5) value += out[i];
    if (what == 4 && t == 7) __trap();
    if (what == 5) assert(t != 9);
    if (what == 6) value += data[(i + 64) % (gridDim.x * 64)];
    if (what == 7 && t == 0) out[100000] = blockIdx.x;
    if (what == 8 && t == 0) atomicAdd(data + 100000, 1);
    if (what == 9 && t == 0) const_cast<int *>(in)[3 + blockIdx.x] = 1;
    if (what == 10) value += depthOf(t, 0);
    if (what == 11) { int unset; value += depthOf(3, t == 4 ? unset : 1); }
    if (what == 12 && t == 0) printf("%d\n", i);
    data[i] = out[i] = value + words[63 - t];
}
// Writes every in[0]th element of the first in[1].
extern "C" __global__ void scattered(const int *in, int *out, int *data) {
    for (int i = (blockIdx.x * blockDim.x + threadIdx.x) * in[0]; i < in[1]; i += gridDim.x * blockDim.x * in[0])
        out[i] = data[i] += i;
}
// The index that each way reads back is out of bounds, and the one that was there before is not.
#define READS_BACK(name, code) extern "C" __global__ void name(const int *in, int *out, int *data) { \
    const int i = blockIdx.x * 64 + threadIdx.x; int at = 0; code; out[i] = in[at]; }
READS_BACK(afterStore, data[i] = 1 << 20; at = data[i])
READS_BACK(afterUpdate, data[i] += 1 << 20; at = data[i])
READS_BACK(afterBranch, if (data[i] == 0) data[i] = 1 << 20; at = data[i])
READS_BACK(inLoop, for (int turn = 0; turn < in[0]; ++turn) { at = data[i]; data[i] = 1 << 20; })
READS_BACK(inLaterLoop, at = data[i]; for (int turn = 0; turn < in[0]; ++turn) { at = data[i]; data[i] = 1 << 20; })
struct Fields { unsigned low : 4, middle : 9, high : 19; };
extern "C" __global__ void setFields(const int *in, int *out, int *data) {
    Fields fields; fields.low = in[0]; fields.middle = threadIdx.x;
    out[threadIdx.x] = fields.low + fields.middle + (in[0] ? fields.high : 0);
}
// The texture is over `data`, which in[0] makes the kernel write too.
extern "C" __global__ void lookUp(const int *in, int *out, int *data) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (in[0] >= 0) data[i + in[0]] = 1;
    out[i] = tex1Dfetch<int>(0x7e0001, i);
}
// Each warp loads one tile of 16 x 16 floats and stores one, in[0] and in[1] elements after those of the warp before.
extern "C" __global__ void tiles(const int *in, int *out, int *data) {
    const int warp = blockIdx.x * 2 + threadIdx.x / 32;
    float a, b, c, d, e, f, g, h;
    asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8], 16;"
                 : "=f"(a), "=f"(b), "=f"(c), "=f"(d), "=f"(e), "=f"(f), "=f"(g), "=f"(h) : "l"((in[2] ? out : data) + warp * in[0]));
    asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.f32 [%8], {%0,%1,%2,%3,%4,%5,%6,%7}, 16;"
                 :: "f"(a + warp), "f"(b), "f"(c), "f"(d), "f"(e), "f"(f), "f"(g), "f"(h), "l"(data + warp * in[1]));
}
)";

} // namespace kernelpad::test
