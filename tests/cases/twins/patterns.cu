#include "twins.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

#define PTX(text) asm volatile(text ::: "memory")
#define VOLATILE(word) (*(volatile int *)&(word))
#define PAIRS(name) extern "C" __global__ void __cluster_dims__(2, 1, 1) name(int *, int *, int *);

__device__ void senseBarrier(int *words)
{
    __syncthreads();
    if (T == 0) {
        const int sense = VOLATILE(words[32]);
        __threadfence();
        if (atomicAdd(words, 1) == gridDim.x - 1) {
            words[0] = 0;
            __threadfence();
            VOLATILE(words[32]) = sense + 1;
        }
        while (VOLATILE(words[32]) == sense) { }
        __threadfence();
    }
    __syncthreads();
}

// Advice: Put the barrier for the whole grid after line +3 and before line +5, where every thread reaches it.
KERNEL(jacobiNeedsTwoGridBarriers, 4, 64)
{
    for (int round = 0; round < 3; ++round) {
        const int sum = in[(I + 255) % 256] + in[(I + 1) % 256];
        FIX(senseBarrier(zeros));
        in[I] = sum; // race
        senseBarrier(zeros);
    }
}

KERNEL(gridSumIsClearedForTheNextRound, 4, 64)
{
    for (int round = 0; round < 2; ++round) {
        atomicAdd(zeros + 100, in[I]);
        senseBarrier(zeros);
        out[I] = zeros[100];
        FIX(senseBarrier(zeros));
        if (I == 0)
            zeros[100] = 0; // race
        senseBarrier(zeros);
    }
}

// Advice: Only one thread of the block signals and waits around line +6, and the others go on. Call __syncthreads()
//   before that thread begins, and again when it has waited.
KERNEL(gridBarrierWithoutItsFirstBlockBarrier, 4, 64)
{
    out[I] = in[I]; // race
    FIX(__syncthreads());
    if (T == 0) {
        __threadfence();
        atomicAdd(zeros, 1);
        while (atomicAdd(zeros, 0) < gridDim.x) { }
        __threadfence();
    }
    __syncthreads();
    in[I] = out[255 - I];
}

KERNEL(gridBarrierWithoutItsLastBlockBarrier, 4, 64)
{
    out[I] = in[I]; // race
    __syncthreads();
    if (T == 0) {
        __threadfence();
        atomicAdd(zeros, 1);
        while (atomicAdd(zeros, 0) < gridDim.x) { }
        __threadfence();
    }
    FIX(__syncthreads());
    in[I] = out[255 - I];
}

KERNEL(allRaiseOneFlagBetweenGridBarriers, 4, 64)
{
    zeros[100] = 1;
    senseBarrier(zeros);
    out[I] = zeros[100];
}

KERNEL(pingPongSwapsTooEarly, 1, 128)
{
    __shared__ int a[128], b[128];
    int *from = a, *to = b;
    from[T] = in[T];
    __syncthreads();
    for (int step = 1; step < 128; step *= 2) {
        to[T] = from[T] + (T >= step ? from[T - step] : 0); // race
        if (EITHER(step >= 32, true))
            __syncthreads();
        else
            __syncwarp();
        int *const swapped = from;
        from = to;
        to = swapped;
    }
    out[T] = from[T];
}

// Advice: Let the threads that run line +10 arrive at a barrier after it, and those that run line +5 wait for that
//   barrier, or for that phase of it, before. If every thread runs both, __syncthreads() will do.
KERNEL(producerDoesNotWaitForTheConsumer, 1, 64)
{
    __shared__ int slot[32];
    for (int round = 0; round < 3; ++round) {
        if (T < 32) {
            slot[T] = in[32 * round + T]; // race
            PTX("bar.sync 1, 64;");
            FIX(PTX("bar.sync 2, 64;"));
        } else {
            PTX("bar.sync 1, 64;");
            out[32 * round + T - 32] = slot[63 - T];
            FIX(PTX("bar.arrive 2, 64;"));
        }
    }
}

KERNEL(ringBufferInABlock, 1, 64)
{
    __shared__ int ring[4];
    __shared__ volatile int head, tail;
    if (T == 0)
        head = tail = 0;
    __syncthreads();
    for (int item = 0; item < 12 && T % 32 == 0; ++item) {
        if (T == 0) {
            while (item - tail >= EITHER(5, 4)) { }
            __threadfence_block();
            ring[item % 4] = in[item]; // race
            __threadfence_block();
            head = item + 1;
        } else {
            while (head <= item) { }
            __threadfence_block();
            out[item] = ring[item % 4];
            __threadfence_block();
            tail = item + 1;
        }
    }
}

KERNEL(ticketLockIsOpenedTooEarly, 3, 64)
{
    if (T % 32 != 0)
        return;
    const int ticket = atomicAdd(zeros, 1);
    while (VOLATILE(zeros[32]) != ticket) { }
    __threadfence();
    const int total = zeros[64] + in[I];
    FIX(zeros[64] = total);
    __threadfence();
    atomicAdd(zeros + 32, 1);
    EITHER(zeros[64] = total, ); // race
}

KERNEL(lockHeldByOneThreadForItsBlock, 3, 64)
{
    if (T == 0) {
        while (atomicCAS(zeros, 0, 1) != 0) { }
        __threadfence();
    }
    __syncthreads();
    zeros[64 + T] += in[I]; // race
    FIX(__syncthreads());
    if (T == 0) {
        __threadfence();
        atomicExch(zeros, 0);
    }
}

KERNEL(lockForEachBucket, 2, 64)
{
    const int bucket = in[I] % 3;
    for (bool isDone = false; !isDone;) {
        if (atomicCAS(zeros + EITHER(T % 2, bucket), 0, 1) == 0) {
            __threadfence();
            zeros[64 + bucket] += in[I]; // race
            __threadfence();
            atomicExch(zeros + EITHER(T % 2, bucket), 0);
            isDone = true;
        }
    }
}

KERNEL(semaphoreOfTheBlocksScope, 2, 32)
{
    static __device__ cuda::binary_semaphore<EITHER(cuda::thread_scope_block, cuda::thread_scope_device)> lock(1);
    if (T != 0)
        return;
    lock.acquire();
    zeros[0] += in[B]; // race
    lock.release();
}

KERNEL(nextItemIsFetchedWhileOthersReadIt, 2, 64)
{
    __shared__ int item;
    while (true) {
        if (T == 0)
            item = atomicAdd(zeros, 1); // race
        __syncthreads();
        const int own = item;
        FIX(__syncthreads());
        if (own >= 6)
            break;
        out[own * 64 + T] = in[own * 64 + T];
    }
}

KERNEL(queueIsReadAsSoonAsItsLengthGrows, 2, 32)
{
    if (I == 0) {
        const int place = atomicAdd(zeros, 1);
        in[place] = 5; // race
        __threadfence();
        atomicAdd(zeros + 1, 1);
    } else if (I == 32) {
        while (atomicAdd(zeros + EITHER(0, 1), 0) == 0) { }
        __threadfence();
        out[0] = in[0];
    }
}

KERNEL(compactedListIsReadWithoutABarrier, 1, 64)
{
    __shared__ int list[64], length;
    list[T] = length = 0;
    __syncthreads();
    list[atomicAdd(&length, 1)] = in[T]; // race
    FIX(__syncthreads());
    out[T] = list[63 - T];
}

KERNEL(bitFieldsOfOneWord, 1, 64)
{
    struct Marks {
        unsigned low : 4, high : 4;
    };
    Marks *marks = reinterpret_cast<Marks *>(zeros);
    if (T == 0)
        marks->low = 3;
    FIX(__syncthreads());
    if (T == 32)
        marks->high = 5; // race
}

KERNEL(vectorsOverlapByOneElement, 2, 32)
{
    if (B == 0)
        reinterpret_cast<int4 *>(out)[T] = make_int4(1, 2, 3, 4);
    else
        out[EITHER(127, 128) + T] = in[T] + 9; // race
}

KERNEL(halfWordBesideAnAtomic, 1, 64)
{
    if (T < 32)
        atomicAdd(zeros + T, 1);
    else
        reinterpret_cast<short *>(zeros)[EITHER(63, 64) + T - 32] = 7; // race
}

KERNEL(coloursOfAPixelByThreeBlocks, 3, 64)
{
    reinterpret_cast<char *>(zeros)[3 * T + EITHER(B + B / 2, B)] = 1 + B; // race
}

KERNEL(stageIsReleasedBeforeItIsRead, 1, 64)
{
    __shared__ int stages[2][64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int round = 0, fetched = 0; round < 4; ++round) {
        for (; fetched < 4 && fetched < round + 2; ++fetched) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, sizeof stages[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        EITHER(pipeline.consumer_release(), );
        out[64 * round + T] = stages[round % 2][63 - T]; // race
        FIX(pipeline.consumer_release());
    }
}

KERNEL(barrierExpectsTooFewThreads, 1, 64)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int staged[64];
    if (T == 0)
        init(&barrier, EITHER(32, 64));
    __syncthreads();
    staged[T] = in[T];
    barrier.arrive_and_wait();
    out[T] = staged[63 - T]; // race
}

KERNEL(collectivesOfWideTiles, 1, 256)
{
    const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
    int value = in[T];
    for (int round = 0; round < 2; ++round) {
        value = cg::reduce(tile, value, cg::plus<int>()) % 7 + T;
        value = cg::inclusive_scan(tile, value) + cg::exclusive_scan(tile, value);
        value += tile.shfl(value, 40) + tile.any(value > 3) + tile.all(value > 3);
    }
    out[T] = value;
}

KERNEL(wideTileForWholeBlock, 1, 128)
{
    __shared__ int staged[128];
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    staged[T] = in[T];
    tile.sync();
    out[T] = staged[T ^ EITHER(64, 32)]; // race
}

// Advice: Give each thread an element of its own by checking the index, or let only one thread write this one.
KERNEL(coalescedGroupAggregates, 2, 64)
{
    if (in[I] % 3 == 0) {
        const auto group = cg::coalesced_threads();
        int first = group.thread_rank() == 0 ? atomicAdd(zeros, group.size()) : 0;
        out[group.shfl(first, 0) + EITHER(group.thread_rank() / 2, group.thread_rank())] = in[I]; // race
    }
}

PAIRS(peerIsReadAfterARelaxedArrival)
KERNEL(peerIsReadAfterARelaxedArrival, 4, 32)
{
    __shared__ int staged[32];
    const auto cluster = cg::this_cluster();
    staged[T] = in[I]; // race
    PTX(EITHER("barrier.cluster.arrive.relaxed;", "barrier.cluster.arrive.release;") "barrier.cluster.wait;");
    out[I] = cluster.map_shared_rank(staged, B % 2 ^ 1)[T];
    PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
}

PAIRS(clusterBarrierForTheWholeGrid)
KERNEL(clusterBarrierForTheWholeGrid, 4, 32)
{
    zeros[I] = in[I]; // race
    cg::this_cluster().sync();
    out[I] = zeros[I ^ EITHER(64, 32)];
}

PAIRS(atomicOfAClusterAcrossTwo)
KERNEL(atomicOfAClusterAcrossTwo, 4, 32)
{
    asm volatile("red.relaxed.cluster.add.s32 [%0], 1;" ::"l"(zeros + EITHER(0, B / 2)) : "memory"); // race
}

PAIRS(flagWithAClustersFence)
KERNEL(flagWithAClustersFence, 4, 32)
{
    if (I == 0) {
        out[0] = in[0]; // race
        PTX("fence.acq_rel.cluster;");
        atomicExch(zeros, 1);
    } else if (I == EITHER(64, 32)) {
        while (VOLATILE(zeros[0]) == 0) { }
        __threadfence();
        out[1] = out[0];
    }
}

PAIRS(peersBinsAreClearedLate)
// Advice: __syncthreads() holds only one block. Put cluster.sync() between these accesses, or let the first block
//   arrive on an mbarrier that the second waits on.
KERNEL(peersBinsAreClearedLate, 2, 32)
{
    __shared__ int bins[32];
    const auto cluster = cg::this_cluster();
    cluster.sync();
    bins[T] = 0; // race
    EITHER(__syncthreads(), cluster.sync());
    atomicAdd(cluster.map_shared_rank(bins, in[I] % 2) + T, 1);
    cluster.sync();
    out[I] = bins[T];
}
