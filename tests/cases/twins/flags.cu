#include "twins.cuh"

#define PTX(text) asm volatile(text ::: "memory")
#define VOLATILE(word) (*(volatile int *)&(word))

// Three warps read; the writer has met the first and the last of them.
KERNEL(thirdReaderBehindTwoOrderedOnes, 1, 128)
{
    __shared__ int word;
    if (T == 0)
        word = in[0];
    __syncthreads();
    if (T < 96)
        out[T] = word;
    if (EITHER(T / 32 != 1, true))
        asm volatile("bar.sync 1, %0;" ::"n"(EITHER(96, 128)) : "memory");
    if (T == 96)
        word = 0; // race
}

// Advice: No flag, counter or lock orders these two. Let line +10 wait for one that is set only after line +3 and a
//   __threadfence(). Otherwise: Blocks run in any order, and __syncthreads() holds only one of them. Write the results
//   to a second buffer, or split the work into two launches.
KERNEL(middleBlockNeverChecksIn, 6, 32)
{
    if (T == 0 && B < 5) {
        out[B] = in[0];
        __threadfence();
        if (EITHER(B != 2, true))
            atomicAdd(zeros, 1);
    } else if (T == 0) {
        while (VOLATILE(zeros[0]) < EITHER(4, 5)) { }
        __threadfence();
        in[0] = 0; // race
    }
}

KERNEL(oneLaneLeftOutOfTheSum, 1, 32)
{
    atomicAdd(zeros, in[T]);
    if (EITHER(T != 17, true))
        __syncwarp(EITHER(~(1u << 17), ~0u));
    if (T == 31)
        out[0] = zeros[0]; // race
}

KERNEL(storeOfOneValueAfterATest, 1, 64)
{
    if (T == 0 && zeros[0] == 0) {
        out[0] = 1;
        zeros[0] = 1;
    }
    FIX(__syncthreads());
    if (T == 32)
        zeros[0] = 1; // race
}

KERNEL(halvesOfAWarpShuffleApart, 1, 32)
{
    int value = in[T];
    value += __shfl_xor_sync(EITHER(T < 16 ? 0xffff : 0xffff0000, ~0u), value, 1);
    in[T ^ 16] = value; // race
}

KERNEL(lastIndexTakenForLastToFinish, 4, 32)
{
    if (T != 0)
        return;
    out[B] = in[B];
    __threadfence();
    const int ticket = atomicAdd(zeros, 1);
    if (EITHER(B, ticket) == gridDim.x - 1) {
        __threadfence();
        zeros[1] = out[0] + out[1] + out[2] + out[3]; // race
    }
}

KERNEL(counterResetByTheLastThread, 1, 64)
{
    atomicAdd(zeros, 1);
    FIX(__syncthreads());
    if (T == 63)
        zeros[0] = 0; // race
}

KERNEL(counterResetAndReadBack, 4, 32)
{
    if (T == 0 && atomicAdd(zeros, 1) == gridDim.x - 1) {
        zeros[0] = 0;
        __threadfence();
        out[0] = zeros[0];
    }
}

KERNEL(fenceOfOneLaneForItsWarp, 2, 32)
{
    if (B == 0) {
        out[T] = in[T]; // race
        __threadfence();
        FIX(__syncwarp());
        if (T == 0)
            atomicExch(zeros, 1);
    } else {
        while (VOLATILE(zeros[0]) == 0) { }
        __threadfence();
        in[32 + T] = out[T];
    }
}

KERNEL(ticketPassedOnByShuffle, 4, 32)
{
    int ticket = 0;
    if (T == 0) {
        out[B] = in[B];
        __threadfence();
        ticket = atomicAdd(zeros, 1);
    }
    if (__shfl_sync(~0u, ticket, 0) == gridDim.x - 1 && T < gridDim.x)
        zeros[1 + T] = out[T];
}

// Advice: Seeing a flag does not refresh what the thread reads next. Call __threadfence() after line +6 has seen it, or
//   read it with acquire ordering.
KERNEL(lastBlockHasReadTheLineBefore, 4, 32)
{
    if (T != 0)
        return;
    in[B] = 2 * in[B];
    __threadfence();
    if (atomicAdd(zeros, 1) == gridDim.x - 1) {
        FIX(__threadfence());
        out[0] = in[0] + in[1] + in[2] + in[3]; // race
    }
}

KERNEL(lastBlockReadsPastTheCache, 4, 32)
{
    if (T != 0)
        return;
    in[B] = 2 * in[B];
    __threadfence();
    if (atomicAdd(zeros, 1) == gridDim.x - 1)
        out[0] = VOLATILE(in[0]) + __ldcg(in + 1) + __ldcv(in + 2);
}

KERNEL(consumerOfItemsInOneLine, 2, 32)
{
    for (int item = 0; T == 0 && item < 4; ++item) {
        if (B == 1) {
            out[item] = in[item];
            __threadfence();
            atomicExch(zeros + item, 1);
        } else {
            while (VOLATILE(zeros[item]) == 0) { }
            EITHER(__threadfence_block(), __threadfence());
            zeros[64] += out[item]; // race
        }
    }
}

KERNEL(dataLoadedBesideItsFlag, 2, 32)
{
    if (I == 0) {
        in[0] = 7;
        __threadfence();
        VOLATILE(zeros[0]) = 1;
    } else if (I == 32) {
        int isReady, data;
        do {
            isReady = VOLATILE(zeros[0]);
            FIX(__threadfence());
            data = in[0]; // race
        } while (!isReady);
        out[0] = data;
    }
}

KERNEL(dataFoundThroughItsFlag, 2, 32)
{
    if (I == 0) {
        in[64] = 7;
        __threadfence();
        VOLATILE(zeros[0]) = 64;
    } else if (I == 32) {
        out[0] = in[VOLATILE(zeros[0])];
    }
}

KERNEL(lockWithOnlyTheReleasingFence, 4, 32)
{
    if (T != 0)
        return;
    while (atomicCAS(zeros, 0, 1) != 0) { }
    zeros[64] += in[B];
    __threadfence();
    atomicExch(zeros, 0);
}

KERNEL(fenceForTheClusterOnly, 2, 32)
{
    if (I == 0) {
        out[0] = in[0]; // race
        PTX(EITHER("fence.acq_rel.cluster;", "fence.acq_rel.gpu;"));
        atomicExch(zeros, 1);
    } else if (I == 32) {
        while (VOLATILE(zeros[0]) == 0) { }
        __threadfence();
        out[1] = out[0];
    }
}

KERNEL(fenceThatOnlyAcquires, 2, 32)
{
    if (I == 0) {
        out[0] = in[0]; // race
        PTX(EITHER("fence.acquire.gpu;", "fence.release.gpu;"));
        atomicExch(zeros, 1);
    } else if (I == 32) {
        while (VOLATILE(zeros[0]) == 0) { }
        __threadfence();
        out[1] = out[0];
    }
}

KERNEL(atomicForTheClusterOnly, 2, 32)
{
    asm volatile("red.relaxed." EITHER("cluster", "gpu") ".add.s32 [%0], 1;" ::"l"(zeros) : "memory"); // race
}

// Far more is scattered than is kept by thread on a first run.
KERNEL(scatterWithOneClash, 512, 256)
{
    static __device__ char marks[1 << 17];
    marks[(I == 100000 ? EITHER(77, I) : I) * 2654435761u % (1 << 17)] = I % 100; // race
}

KERNEL(gridBarrierCountsOneTooMany, 2, 1)
{
    atomicAdd(zeros, 1);
    while (VOLATILE(zeros[0]) < gridDim.x + EITHER(1, 0)) { }; // deadlock
}
