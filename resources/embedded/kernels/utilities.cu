// Small jobs that the runner does on a GPU.

// Both ranges are aligned to 16 bytes.
extern "C" __global__ void kp_differ(const char *a, const char *b, unsigned long long bytes, char *differs)
{
    const unsigned long long first = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned long long i = first; i < bytes / 16; i += gridDim.x * blockDim.x) {
        const uint4 x = reinterpret_cast<const uint4 *>(a)[i];
        const uint4 y = reinterpret_cast<const uint4 *>(b)[i];
        if (x.x != y.x || x.y != y.y || x.z != y.z || x.w != y.w) {
            *differs = 1;
            return;
        }
    }
    if (first < bytes % 16 && a[bytes - 1 - first] != b[bytes - 1 - first])
        *differs = 1;
}

// Keeps the stream busy until the host has queued what follows. It gives up after about a second, in case queueing
// itself waits for the GPU, as it does when a kernel's first launch grows the stacks.
extern "C" __global__ void kp_hold(const volatile int *released)
{
    const long long began = clock64();
    while (*released == 0 && clock64() - began < 2000000000LL) { }
}

// Reads a range larger than the L2 cache. That leaves only clean lines there, so the next kernel finds none of its
// data and has nothing of ours to write back.
extern "C" __global__ void kp_evict(const uint4 *range, unsigned long long count, unsigned *never)
{
    unsigned seen = 0;
    for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        seen |= __ldcg(range + i).x;
    if (seen != 0)
        *never = seen;
}

extern "C" __global__ void kp_copy(uint4 *to, const uint4 *from, unsigned long long count)
{
    const unsigned long long i = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = from[i];
}

// 16 independent chains of `rounds` multiply-adds a thread.
extern "C" __global__ void kp_multiply_add(float *never, float factor, int rounds)
{
    float chains[16];
    for (int k = 0; k < 16; ++k)
        chains[k] = threadIdx.x + k;
#pragma unroll 16
    for (int round = 0; round < rounds; ++round)
        for (float &chain : chains)
            chain = fmaf(chain, factor, 1.0f);
    float sum = 0;
    for (const float chain : chains)
        sum += chain;
    if (sum < 0)
        *never = sum;
}
