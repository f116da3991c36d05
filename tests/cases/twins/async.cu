#include "twins.cuh"

#include <cuda/barrier>

__device__ unsigned shared(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

__device__ void initialise(unsigned long long *barrier, unsigned arrivals)
{
    if (T == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(shared(barrier)), "r"(arrivals) : "memory");
    __syncthreads();
}

__device__ void load(int *to, const int *from, unsigned long long *barrier, unsigned expected = 256)
{
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(barrier)), "r"(expected) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(shared(to)),
                 "l"(from), "r"(shared(barrier))
                 : "memory");
}

#define WAIT(barrier, parity)                                                                                    \
    for (int done = 0; !done;)                                                                                   \
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"      \
                 : "=r"(done)                                                                                    \
                 : "r"(shared(barrier)), "r"(parity)                                                             \
                 : "memory")

__device__ void store(int *to, const int *from)
{
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(to),
                 "r"(shared(from))
                 : "memory");
}

#define PTX(text) asm volatile(text ::: "memory")

KERNEL(bulkLoadBehindBarrierOnly, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    if (T == 0)
        load(staged, in, &landed);
    EITHER(__syncthreads(), WAIT(&landed, 0));
    out[T] = staged[63 - T]; // race
}

KERNEL(bulkLoadWaitedForByOneThread, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    if (T == 0) {
        load(staged, in, &landed);
        WAIT(&landed, 0);
    }
    FIX(__syncthreads());
    out[T] = staged[63 - T]; // race
}

KERNEL(bulkLoadReplacesWhatIsRead, 1, 32)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    for (int round = 0; round < 2; round++) {
        if (T == 31)
            load(staged, in + 64 * round, &landed);
        WAIT(&landed, round);
        out[64 * round + T] = staged[63 - T]; // race
        FIX(__syncthreads());
    }
}

// Advice: This phase never completes. Expect exactly the bytes that are copied in it.
KERNEL(moreBytesExpectedThanCopied, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    if (T == 0)
        load(staged, in, &landed, EITHER(512, 256));
    WAIT(&landed, 0); // deadlock
    out[T] = staged[T];
}

KERNEL(bulkStoreFencedTooEarly, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    PTX("fence.proxy.async;");
    staged[T] = in[T]; // race
    FIX(PTX("fence.proxy.async;"));
    __syncthreads();
    if (T == 0)
        store(out, staged);
    PTX("cp.async.bulk.wait_group 0;");
}

KERNEL(bulkStoreFencedByItsThread, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    staged[T] = in[T];
    __syncthreads();
    if (T == 0) {
        PTX("fence.proxy.async.shared::cta;");
        store(out, staged);
        PTX("cp.async.bulk.wait_group 0;");
    }
}

KERNEL(bulkStoreAwaitedAsCopy, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    for (int round = 0; round < 2; round++) {
        staged[T] = in[T] + round; // race
        PTX("fence.proxy.async;");
        __syncthreads();
        if (T == 0) {
            store(out + 64 * round, staged);
            PTX(EITHER("cp.async.wait_all;", "cp.async.bulk.wait_group.read 0;"));
        }
        __syncthreads();
    }
}

KERNEL(bulkStoreReadBack, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    staged[T] = in[T];
    PTX("fence.proxy.async;");
    __syncthreads();
    if (T == 0) {
        store(out, staged);
        PTX(EITHER("cp.async.bulk.wait_group.read 0;", "cp.async.bulk.wait_group 0;"));
    }
    __syncthreads();
    zeros[T] = out[T]; // race
}

KERNEL(copyOnBarrierNotAwaited, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ cuda::barrier<cuda::thread_scope_block> landed;
    if (T == 0)
        init(&landed, 64);
    __syncthreads();
    cuda::memcpy_async(&staged[T], &in[T], sizeof(int), landed);
    EITHER(__syncthreads(), landed.arrive_and_wait());
    out[T] = staged[63 - T]; // race
}

// Advice: These threads wait for a value that no running thread will write. Check that a lock is always released, and
//   that no barrier holds back its writer.
KERNEL(lockNeverReleased, 1, 1)
{
    for (int round = 0; round < 2; round++) {
        while (atomicCAS(zeros, 0, 1) != 0) { }; // deadlock
        FIX(atomicExch(zeros, 0));
    }
}

KERNEL(proxyFenceOfAnotherWarp, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    staged[T] = in[T]; // race
    if (EITHER(T >= 32, true))
        PTX("fence.proxy.async;");
    __syncthreads();
    if (T == 0)
        store(out, staged);
    PTX("cp.async.bulk.wait_group 0;");
}

KERNEL(proxyFenceAfterTheBarrierByAll, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    staged[T] = in[T]; // race
    __syncthreads();
    if (EITHER(T == 0, T == 32))
        PTX("fence.proxy.async;");
    if (T == 32)
        store(out, staged);
    PTX("cp.async.bulk.wait_group 0;");
}

// Advice: Bulk copies and wgmma go through the async proxy, which a barrier alone does not order. After line +5 and
//   before the barrier, let each writer execute fence.proxy.async.global.
KERNEL(proxyFenceForTheOtherSpace, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    zeros[T] = in[T]; // race
    PTX(EITHER("fence.proxy.async.shared::cta;", "fence.proxy.async.global;"));
    __syncthreads();
    if (T == 0)
        load(staged, zeros, &landed);
    WAIT(&landed, 0);
    out[T] = staged[T];
}

KERNEL(bulkLoadOverPlainStores, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    staged[T] = 0; // race
    FIX(PTX("fence.proxy.async;"));
    __syncthreads();
    if (T == 0)
        load(staged, in, &landed);
    WAIT(&landed, 0);
    out[T] = staged[T];
}

KERNEL(bulkLoadOfAnotherBlocksStores, 2, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    if (B == 0) {
        in[T] = T; // race
        FIX(PTX("fence.proxy.async.global;"));
        __threadfence();
        atomicAdd(zeros, 1);
        return;
    }
    if (T == 0) {
        while (atomicAdd(zeros, 0) < 64) { }
        __threadfence();
        load(staged, in, &landed);
    }
    WAIT(&landed, 0);
    out[T] = staged[T];
}

// Advice: Put __syncthreads() after line +5, before any other thread uses the barrier.
KERNEL(mbarrierUsedBeforeItsInitIsSeen, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long landed;
    if (T == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(shared(&landed)) : "memory"); // race
    }
    FIX(__syncthreads());
    if (T == 0)
        load(staged, in, &landed);
    WAIT(&landed, 0);
    out[T] = staged[T];
}

KERNEL(storeAfterTheArrivalIsNotAwaited, 1, 64)
{
    __shared__ alignas(16) int staged[64];
    __shared__ int scale;
    __shared__ unsigned long long landed;
    initialise(&landed, 1);
    if (T == 0) {
        FIX(scale = in[1]);
        load(staged, in, &landed);
        EITHER(scale = in[1], );
    }
    WAIT(&landed, 0);
    out[T] = staged[T] * scale; // race
}

KERNEL(waitsOnTheOtherStage, 1, 64)
{
    __shared__ alignas(16) int stages[2][64];
    __shared__ unsigned long long landed[2];
    initialise(&landed[0], 1);
    initialise(&landed[1], 1);
    if (T == 0) {
        load(stages[0], in, &landed[0]);
        load(stages[1], in + 64, &landed[1]);
        WAIT(&landed[0], 0);
        WAIT(&landed[1], 0);
    } else {
        WAIT(&landed[EITHER(1, 0)], 0);
    }
    out[T] = stages[0][T]; // race
}

KERNEL(arrivalForTheNextPhaseIsNotAwaited, 1, 64)
{
    __shared__ int words[2];
    __shared__ unsigned long long ready;
    initialise(&ready, 2);
    const auto arrive = [&] { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&ready)) : "memory"); };
    if (T == 0) {
        words[0] = in[0];
        arrive();
        arrive();
        words[1] = in[1];
        arrive();
    } else if (T == 32) {
        WAIT(&ready, 0);
        out[0] = words[EITHER(1, 0)]; // race
    }
}

// Advice: Before line +5, each thread must commit its copy on line +3 and wait with a __pipeline_wait_prior() or
//   cp.async.wait_group that leaves no more groups pending than came after it, or on the copy's barrier.
KERNEL(sourceOfACopyIsOverwritten, 1, 32)
{
    __shared__ int staged[32];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared(staged + T)), "l"(in + T) : "memory");
    FIX(PTX("cp.async.wait_all;"));
    in[T] = 0; // race
    PTX("cp.async.wait_all;");
    out[T] = staged[T];
}
