#include "twins.cuh"

// Advice: Put __syncthreads() after line +3 and before line +5, where every thread reaches it.
KERNEL(reverse, 1, 64)
{
    __shared__ int staged[64];
    staged[T] = in[T];
    FIX(__syncthreads());
    out[T] = staged[63 - T]; // race
}

// The schedule happens to give the right answer.
KERNEL(broadcastFromFirstThread, 2, 128)
{
    __shared__ int scale;
    if (T == 0)
        scale = in[B];
    FIX(__syncthreads());
    out[I] = scale * in[I]; // race
}

// Advice: Put __syncthreads() after line +7 and before line +5 runs next, where every thread reaches it.
KERNEL(tileOfEqualValuesIsReused, 1, 64)
{
    __shared__ int tile[64];
    int sum = 0;
    for (int round = 0; round < 3; ++round) {
        tile[T] = 1; // race
        __syncthreads();
        sum += tile[63 - T];
        FIX(__syncthreads());
    }
    out[T] = sum;
}

KERNEL(scanInPlace, 1, 128)
{
    __shared__ int sums[128];
    sums[T] = in[T];
    for (int step = 1; step < 128; step *= 2) {
        __syncthreads();
        int before = T >= step ? sums[T - step] : 0;
        FIX(__syncthreads());
        sums[T] += before; // race
    }
    out[T] = sums[T];
}

KERNEL(treeWithBarrierOutsideLoop, 2, 256)
{
    __shared__ int partial[256];
    partial[T] = in[I];
    __syncthreads();
    for (int step = 128; step > 0; step /= 2) {
        if (T < step)
            partial[T] += partial[T + step]; // race
        FIX(__syncthreads());
    }
    if (T == 0)
        out[B] = partial[0];
}

KERNEL(syncwarpForWholeBlock, 1, 64)
{
    __shared__ int staged[64];
    staged[T] = in[T];
    EITHER(__syncwarp(), __syncthreads());
    out[T] = staged[(T + 1) % 64]; // race
}

KERNEL(fenceForBarrier, 1, 64)
{
    __shared__ int staged[64];
    staged[T] = in[T];
    EITHER(__threadfence_block(), __syncthreads());
    out[T] = staged[T / 2]; // race
}

// Advice: Put __syncwarp() after line +3 and before line +5, where every thread reaches it. The threads of a warp need
//   not run in step, even with volatile.
KERNEL(neighbourInWarp, 1, 32)
{
    __shared__ volatile int staged[32];
    staged[T] = in[T];
    FIX(__syncwarp());
    out[T] = staged[T ^ 1]; // race
}

KERNEL(syncwarpOfHalves, 1, 32)
{
    __shared__ int staged[32];
    staged[T] = in[T];
    __syncwarp(T < 16 ? 0xffff : 0xffff0000);
    out[T] = staged[T ^ EITHER(16, 8)]; // race
}

KERNEL(shuffleIsNoFence, 1, 32)
{
    __shared__ int staged[32];
    staged[T] = in[T];
    const int other = __shfl_xor_sync(~0u, T, 1);
    FIX(__syncwarp());
    out[T] = staged[other]; // race
}

KERNEL(overwriteAfterShuffledSum, 1, 32)
{
    __shared__ int staged[32];
    staged[T] = in[T];
    __syncwarp();
    int sum = staged[31 - T];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (T == 0)
        staged[0] = sum;
    __syncwarp();
    out[T] = staged[0];
}

KERNEL(binsClearedLate, 2, 128)
{
    __shared__ int bins[8];
    if (T < 8)
        bins[T] = 0; // race
    FIX(__syncthreads());
    atomicAdd(&bins[in[I] % 8], 1);
    __syncthreads();
    if (T < 8)
        atomicAdd(&zeros[T], bins[T]);
}

KERNEL(binsReadEarly, 2, 128)
{
    __shared__ int bins[8];
    if (T < 8)
        bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[in[I] % 8], 1);
    FIX(__syncthreads());
    if (T < 8)
        atomicAdd(&zeros[T], bins[T]); // race
}

KERNEL(sumReadByLastThread, 1, 128)
{
    __shared__ int sum;
    if (T == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, in[T]);
    FIX(__syncthreads());
    if (T == 127)
        out[0] = sum; // race
}

__device__ int blockMax(int value)
{
    __shared__ int best;
    if (T == 0)
        best = 0;
    __syncthreads();
    atomicMax(&best, value);
    __syncthreads();
    const int result = best; // race
    FIX(__syncthreads());
    return result;
}

KERNEL(helperCalledTwice, 1, 96)
{
    out[T] = blockMax(in[T]) + blockMax(in[T] % 7);
}

KERNEL(globalMemoryWithinBlock, 1, 128)
{
    zeros[T] = in[T];
    FIX(__syncthreads());
    out[T] = zeros[127 - T]; // race
}

KERNEL(allStoreOneValueAndReadIt, 2, 128)
{
    __shared__ int first;
    first = in[B];
    out[I] = first;
}

KERNEL(wideStoreOverNarrow, 1, 64)
{
    __shared__ int words[32];
    if (T < 32)
        words[T] = in[T];
    FIX(__syncthreads());
    if (T >= 32)
        reinterpret_cast<char *>(words)[4 * (T - 32) + 3] = 1; // race
    __syncthreads();
    out[T] = words[T % 32];
}

KERNEL(namedBarrierOfTwoWarps, 1, 128)
{
    __shared__ int staged[128];
    staged[T] = in[T];
    if (T < 64)
        asm volatile("bar.sync 1, 64;" ::: "memory");
    else
        asm volatile("bar.sync 2, 64;" ::: "memory");
    out[T] = staged[T ^ EITHER(64, 32)]; // race
}

KERNEL(producerArrives, 1, 64)
{
    __shared__ int staged[32];
    if (T < 32) {
        FIX(staged[T] = in[T]);
        asm volatile("bar.arrive 1, 64;" ::: "memory");
        EITHER(staged[T] = in[T], );
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[T] = staged[T - 32]; // race
    }
}

KERNEL(doubleBuffer, 1, 64)
{
    __shared__ int rows[2][64];
    rows[0][T] = rows[1][T] = in[T];
    for (int round = 0; round < 4; ++round) {
        __syncthreads();
        rows[(round + EITHER(0, 1)) % 2][T] = rows[round % 2][(T + 1) % 64] + 1; // race
    }
    out[T] = rows[0][T];
}

KERNEL(writerReturnsBeforeBarrier, 1, 64)
{
    __shared__ int staged[64];
    staged[T] = in[T];
    if (T >= 40)
        return;
    __syncthreads();
    out[T] = staged[63 - T];
}

#define NAMED(action, barrier, threads) asm volatile("bar." #action " %0, %1;" ::"r"(barrier), "r"(threads) : "memory")

// The consumer happens to be waiting already, so the first arrival completes the barrier.
// Advice: A GPU may count both arrivals for one use of the barrier. Between them, wait at a second barrier that the
//   other warps reach after this one, or give each arrival a barrier of its own.
KERNEL(producerRunsAhead, 1, 64)
{
    for (int round = 0; round < 2; ++round) {
        if (T < 32) {
            NAMED(sync, 1, 64);
            FIX(NAMED(arrive, 2, 64));
        } else {
            NAMED(arrive, 1, 64); // fault
            FIX(NAMED(sync, 2, 64));
        }
    }
}

KERNEL(twoArrivalsCompleteTheBarrier, 1, 96)
{
    if (T < 32) {
        NAMED(arrive, 1, 64);
        NAMED(arrive, EITHER(1, 2), 64); // fault
    } else if (T < 64) {
        FIX(NAMED(sync, 1, 64); NAMED(sync, 2, 64));
    }
}

// The first group gives itself the first turn, by arriving at the barrier at which it then waits.
KERNEL(groupsTakeTurns, 2, 128)
{
    __shared__ int sums[64];
    const int group = T / 64;
    if (group == 0) {
        sums[T] = 0;
        NAMED(arrive, 1, 128);
    }
    for (int round = 0; round < 3; ++round) {
        NAMED(sync, 1 + group, 128);
        out[I] = sums[T % 64] += in[I];
        NAMED(arrive, 2 - group, 128);
    }
}
