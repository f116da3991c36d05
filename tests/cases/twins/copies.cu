#include "bulk.cuh"

// Advice: Before line +7, each thread must commit its copy on line +3 and wait with a __pipeline_wait_prior() or
//   cp.async.wait_group that leaves no more groups pending than came after it, or on the copy's barrier, and then call
//   __syncthreads(). The next copy into that place must wait at a barrier for those who use it.
KERNEL(copyNotCommitted, 1, 64)
{
    STAGES;
    COPY(&stages[0][T], in + T);
    FIX(PTX("cp.async.commit_group;"));
    PTX("cp.async.wait_group 0;");
    __syncthreads();
    out[T] = stages[0][63 - T]; // race
}

// Advice: Before line +5, each thread must commit its copy on line +3 and wait with a __pipeline_wait_prior() or
//   cp.async.wait_group that leaves no more groups pending than came after it, or on the copy's barrier, and then call
//   __syncthreads(). The next copy into that place must wait at a barrier for those who use it.
KERNEL(copyWithNoWaitAndNoBarrier, 1, 64)
{
    STAGES;
    COPY(&stages[0][T], in + T);
    FIX(PTX("cp.async.commit_group; cp.async.wait_group 0;"); __syncthreads());
    out[T] = stages[0][63 - T]; // race
}

// Advice: Before line +5, each thread must commit its copy on line +3 and wait with a __pipeline_wait_prior() or
//   cp.async.wait_group that leaves no more groups pending than came after it, or on the copy's barrier.
KERNEL(copyIsPatchedEarly, 1, 64)
{
    STAGES;
    COPY(&stages[0][T], in + T);
    FIX(PTX("cp.async.commit_group; cp.async.wait_group 0;"));
    stages[0][T] = 0; // race
}

// Advice: The copy can begin before line +3 is done. Put __syncthreads() after line +3 and before line +5, where every
//   thread reaches it.
KERNEL(copyOverOthersZeros, 1, 64)
{
    STAGES;
    stages[0][63 - T] = 0; // race
    FIX(__syncthreads());
    COPY(&stages[0][T], in + T);
    PTX("cp.async.wait_all;");
}

// Advice: The copy can begin before line +7 is done. Put __syncthreads() after line +7 and before line +4 runs next,
//   where every thread reaches it.
KERNEL(copyReplacesWhatIsRead, 1, 64)
{
    STAGES;
    for (int round = 0; round < 2; ++round) {
        COPY(&stages[0][T], in + 64 * round + T);
        PTX("cp.async.wait_all;");
        __syncthreads();
        out[64 * round + T] = stages[0][63 - T]; // race
        FIX(__syncthreads());
    }
}

KERNEL(laterArrivalCoversEarlierCopies, 1, 32)
{
    STAGES;
    if (T < 2)
        INIT(full + T, 32);
    __syncthreads();
    for (int stage = 0; stage < 2; ++stage) {
        COPY(&stages[stage][T], in + T);
        ARRIVE_AFTER_COPIES(full + stage);
    }
    WAIT(full + EITHER(0, 1), 0);
    out[T] = stages[0][31 - T] + stages[1][31 - T]; // race
}

// Advice: A bulk load goes on until the phase of its mbarrier is complete. Expect all of its bytes in that phase, and
//   let each thread wait for it in a loop on mbarrier.try_wait before line +11. The next copy into that place must
//   wait at a barrier for those who use it.
KERNEL(fewerBytesExpectedThanCopied, 1, 64)
{
    STAGES;
    if (T == 0) {
        INIT(full, 1);
        EXPECT(full, EITHER(256, 512));
        LOAD(stages[0], in, full);
        LOAD(stages[1], in, full);
    }
    __syncthreads();
    WAIT(full, 0);
    out[T] = stages[0][T] + stages[1][T]; // race
}

// Advice: A bulk load goes on until the phase of its mbarrier is complete. Expect all of its bytes in that phase, and
//   let each thread wait for it in a loop on mbarrier.try_wait before line +11. The next copy into that place must
//   wait at a barrier for those who use it.
KERNEL(laterWarpLoadsAndNobodyWaits, 1, 64)
{
    STAGES;
    if (T == 32) {
        INIT(full, 1);
        EXPECT(full, 256);
    }
    __syncthreads();
    if (T == 32)
        LOAD(stages[0], in, full);
    FIX(WAIT(full, 0));
    out[T] = stages[0][T]; // race
}

// Advice: A bulk load reads its source until the phase of its mbarrier is complete. Expect all of its bytes in that
//   phase, and let each thread wait for it in a loop on mbarrier.try_wait before line +10.
KERNEL(sourceOfABulkLoadIsOverwritten, 1, 64)
{
    STAGES;
    if (T == 0) {
        INIT(full, 1);
        EXPECT(full, 256);
        LOAD(stages[0], in, full);
    }
    __syncthreads();
    FIX(WAIT(full, 0));
    in[T] = 0; // race
    WAIT(full, 0);
}

// Advice: A bulk load goes on until the phase of its mbarrier is complete. Expect all of its bytes in that phase, and
//   let each thread wait for it in a loop on mbarrier.try_wait before line +7.
KERNEL(bulkLoadIsStoredEarly, 1, 1)
{
    STAGES;
    INIT(full, 1);
    EXPECT(full, 256);
    LOAD(stages[0], in, full);
    FIX(WAIT(full, 0));
    STORE(out, stages[0]); // race
    COMMIT;
    AWAIT(" 0");
}

// Advice: The copy can begin before line +15 is done. Let the threads that run line +15 arrive at a barrier after it,
//   and those that run line +12 wait for that barrier, or for that phase of it, before. If every thread runs both,
//   __syncthreads() will do.
KERNEL(stageIsReleasedByOneLane, 1, 64)
{
    STAGES;
    if (T == 0) {
        INIT(full, 1);
        INIT(empty, EITHER(1, 32));
    }
    __syncthreads();
    for (int round = 0; round < 3; ++round) {
        if (T == 0) {
            WAIT(empty, round % 2 ^ 1);
            EXPECT(full, 256);
            LOAD(stages[0], in + 64 * round, full);
        } else if (T >= 32) {
            WAIT(full, round % 2);
            out[32 * round + T] = stages[0][T]; // race
            if (EITHER(T == 32, true))
                ARRIVE(empty);
        }
    }
}

// Advice: The copy can begin before line +3 is done. Put __syncthreads() after line +3 and before line +7, where every
//   thread reaches it. Each writer must execute fence.proxy.async before that barrier.
KERNEL(bulkStoreWithNoBarrier, 1, 64)
{
    STAGES;
    stages[0][T] = in[T]; // race
    PROXY_FENCE;
    FIX(__syncthreads());
    if (T == 0)
        STORE(out, stages[0]);
    COMMIT;
    AWAIT(" 0");
}

// Advice: Bulk copies and wgmma go through the async proxy, which a barrier alone does not order. After line +3 and
//   before the barrier, let each writer execute fence.proxy.async.
KERNEL(bulkStoreWithNoProxyFence, 1, 64)
{
    STAGES;
    stages[0][T] = in[T]; // race
    FIX(PROXY_FENCE);
    __syncthreads();
    if (T == 0)
        STORE(out, stages[0]);
    COMMIT;
    AWAIT(" 0");
}

// Advice: Before line +6, the thread that starts the bulk store on line +10 must commit it and wait with a
//   cp.async.bulk.wait_group.read that leaves no more groups pending than came after it, and then call __syncthreads().
KERNEL(oneBulkStoreTooManyIsPending, 1, 64)
{
    STAGES;
    for (int round = 0; round < 4; ++round) {
        AWAIT(EITHER(".read 2", ".read 1"));
        __syncthreads();
        stages[round % 2][T] = in[T] + round; // race
        PROXY_FENCE;
        __syncthreads();
        if (T == 0)
            STORE(out + 64 * round, stages[round % 2]);
        COMMIT;
    }
    AWAIT(" 0");
}

// Advice: Before line +11, the thread that starts the bulk store on line +7 must commit it and wait with a
//   cp.async.bulk.wait_group, without .read, that leaves no more groups pending than came after it, and then call
//   __syncthreads().
KERNEL(bulkReductionIsReadEarly, 1, 64)
{
    STAGES;
    stages[0][T] = in[T];
    PROXY_FENCE;
    __syncthreads();
    if (T == 0)
        REDUCE(zeros, stages[0]);
    COMMIT;
    AWAIT(EITHER(".read 0", " 0"));
    __syncthreads();
    out[T] = zeros[T]; // race
}

// Advice: Different blocks write the same element: check that the index uses blockIdx, or combine their results with an
//   atomic function.
KERNEL(blocksStoreToOnePlace, 4, 64)
{
    STAGES;
    stages[0][T] = in[I];
    PROXY_FENCE;
    __syncthreads();
    if (T == 0)
        STORE(zeros + EITHER(0, 64 * B), stages[0]); // race
    COMMIT;
    AWAIT(".read 0");
}

KERNEL(bulkReductionIsReadByItsThread, 1, 64)
{
    STAGES;
    stages[0][T] = in[T];
    PROXY_FENCE;
    __syncthreads();
    if (T == 0) {
        REDUCE(zeros, stages[0]);
        COMMIT;
        AWAIT(EITHER(".read 0", " 0"));
        out[0] = zeros[5]; // race
    }
}

KERNEL(blocksReduceToOnePlace, 4, 64)
{
    STAGES;
    stages[0][T] = in[I];
    PROXY_FENCE;
    __syncthreads();
    if (T == 0)
        REDUCE(zeros, stages[0]);
    atomicAdd(zeros + T, 1);
    COMMIT;
    AWAIT(".read 0");
}

// Advice: Before line +15, the thread that starts the bulk store on line +7 must commit it and wait with a
//   cp.async.bulk.wait_group, without .read, that leaves no more groups pending than came after it, and only then tell
//   the other block.
KERNEL(flagIsSetBeforeTheBulkStoreEnds, 2, 1)
{
    STAGES;
    if (B == 0) {
        for (int k = 0; k < 64; ++k)
            stages[0][k] = k;
        PROXY_FENCE;
        STORE(out, stages[0]);
        COMMIT;
        AWAIT(EITHER(".read 0", " 0"));
        __threadfence();
        atomicExch(zeros, 1);
    } else {
        while (atomicAdd(zeros, 0) == 0) { }
        __threadfence();
        in[0] = out[5]; // race
    }
}

// Advice: Let one thread initialise it with the number of arrivals in a phase, then call __syncthreads().
KERNEL(mbarrierNeverInitialised, 1, 64)
{
    STAGES;
    FIX(if (T == 0) INIT(full, 64); __syncthreads());
    ARRIVE(full);
    WAIT(full, 0); // deadlock
}

// Advice: This phase never completes. Initialise the mbarrier or cuda::barrier with the number of arrivals that there
//   are, or let the other threads arrive too.
KERNEL(mbarrierCountsTooMany, 1, 64)
{
    STAGES;
    if (T == 0)
        INIT(full, EITHER(65, 64));
    __syncthreads();
    ARRIVE(full);
    WAIT(full, 0); // deadlock
}

// Advice: Nothing arrives in this phase. Let the threads that it counts arrive before they wait, or wait for the other
//   parity: it is 0 for the first phase and flips with each, and a wait for 1 passes at the start.
KERNEL(emptyStageIsAwaitedWithParityZero, 1, 1)
{
    STAGES;
    INIT(empty, 1);
    WAIT(empty, EITHER(0, 1)); // deadlock
    ARRIVE(empty);
}

__device__ __noinline__ bool hasCompleted(unsigned long long *barrier)
{
    unsigned result;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(result) : AT(barrier) : "memory");
    return result;
}

// Advice: A bulk load goes on until the phase of its mbarrier is complete. Expect all of its bytes in that phase, and
//   let each thread wait for it in a loop on mbarrier.try_wait before line +7.
KERNEL(resultOfTheWaitIsDropped, 1, 1)
{
    STAGES;
    INIT(full, 1);
    EXPECT(full, 256);
    LOAD(stages[0], in, full);
    EITHER(hasCompleted(full), while (!hasCompleted(full)) { });
    out[0] = stages[0][0]; // race
}

KERNEL(oneTryBesideALoop, 1, 64)
{
    STAGES;
    if (T == 0)
        INIT(full, 64);
    __syncthreads();
    stages[0][T] = in[T];
    ARRIVE(full);
    if (T < 32) {
        WAIT(full, 0);
    } else {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], 0; }" ::AT(full) : "memory");
        FIX(WAIT(full, 0));
        out[T] = stages[0][T - 32]; // race
    }
}

// As CUTLASS does, which tries early and waits only if that failed.
KERNEL(resultOfTheWaitIsKeptForLater, 1, 1)
{
    STAGES;
    INIT(full, 1);
    EXPECT(full, 256);
    LOAD(stages[0], in, full);
    const struct { bool isReady; } token{hasCompleted(full)};
    if (!token.isReady)
        WAIT(full, 0);
    out[0] = stages[0][0];
}
