#pragma once

#include <string_view>

namespace kernelpad::test {

// What these do depends on the order of their atomics. Those that use in[0] make a mistake if thread in[1] gets it as
// its result, which it does in few orders.
constexpr std::string_view ordered = R"(
#define ORDERED(name, ...) extern "C" __global__ void name(const int *in, int *out, int *data) { \
    const int t = threadIdx.x, i = blockIdx.x * 64 + t; float *sums = (float *)data; __VA_ARGS__; }
#define CHECK(result) if ((result) == in[0] && i == in[1]) out[1 << 20] = 1
__device__ unsigned hashed(unsigned i) { return i * 2654435761u >> 8; }
__device__ int largest(int *word, int value) {
    int old = *word, assumed;
    do { assumed = old; old = atomicCAS(word, assumed, max(assumed, value)); } while (old != assumed);
    return old;
}
ORDERED(tickets, const int slot = atomicAdd(data, 1); out[slot] = i; CHECK(slot))
ORDERED(compacted, if (hashed(i) % 4 == 0) out[atomicAdd(data, 1)] = i)
ORDERED(buckets, const int bin = hashed(i) % 16; out[bin * 4096 + atomicInc((unsigned *)data + bin * 5000, ~0u)] = i)
ORDERED(reserved, __shared__ int count, first; if (t == 0) count = 0; __syncthreads();
        const int place = t < hashed(blockIdx.x) % 64 ? t : -1; if (place >= 0) atomicAdd(&count, 1); __syncthreads();
        if (t == 0) first = atomicAdd(data, count); __syncthreads(); if (place >= 0) out[first + place] = i)
ORDERED(linked, const int next = atomicExch(data + t, i); out[i] = next; CHECK(next))
ORDERED(inPlace, int &own = const_cast<int *>(in)[i]; const int sum = own + i; own = sum;
        if (sum % 5 == 0) out[atomicAdd(data, 1)] = i)
ORDERED(summed, atomicAdd(sums + i % 7, 1.f / (1 + hashed(i) % 1000)))
ORDERED(summedForLast, if (t) return; atomicAdd(sums + 1, 1.f / (1 + i)); __threadfence();
        if (atomicAdd(data, 1) == gridDim.x - 1) out[0] = data[1])
ORDERED(compactedForLast, if (t) return; out[atomicAdd(data + 1, 1)] = i; __threadfence();
        if (atomicAdd(data, 1) == gridDim.x - 1) out[9999] = out[300])
ORDERED(retried, if (t == 0) largest(data, hashed(i)))
ORDERED(retriedAndUsed, if (t == 0) CHECK(largest(data, i)))
ORDERED(retriedOrSkipped, if (t) return; for (int old = *data, assumed; old < i;) {
            old = atomicCAS(data, assumed = old, i); if (old == assumed) break; })
ORDERED(waited, if (t == 0) while (atomicCAS(data, blockIdx.x, blockIdx.x + 1) != blockIdx.x) {})
ORDERED(chained, const int slot = atomicAdd(data, 1); out[i] = atomicAdd(data + 1 + slot % 3, 1); CHECK(slot))
ORDERED(chainedLate, const int slot = atomicAdd(data, 1); if (slot > 30000) atomicAdd(data + 1, 1); out[i] = slot)
ORDERED(queued, for (int item; (item = atomicAdd(data, 1)) < 5000;) out[item] = i)
ORDERED(readBack, atomicAdd(sums + blockIdx.x, 1); __syncthreads(); out[i] = sums[blockIdx.x]; CHECK(sums[blockIdx.x]))
ORDERED(strayed, out[i] = atomicAdd(data + (i == in[1] ? in[0] : 0), 1))
ORDERED(overfull, out[100000 + atomicAdd(data, 1)] = i)
)";

} // namespace kernelpad::test
