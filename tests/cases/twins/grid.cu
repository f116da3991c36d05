#include "twins.cuh"

// Advice: Update it with atomicAdd() or another atomic function, or give each thread an element of its own.
KERNEL(plainSum, 4, 64)
{
    EITHER(zeros[0] += in[I], atomicAdd(zeros, in[I])); // race
}

KERNEL(oneThreadOfEachBlockAdds, 4, 64)
{
    if (T == 0)
        EITHER(zeros[0] += in[B], atomicAdd(zeros, in[B])); // race
}

KERNEL(plainMaximum, 2, 64)
{
    EITHER(if (in[I] > zeros[0]) zeros[0] = in[I], atomicMax(zeros, in[I])); // race
}

// Advice: Different blocks write the same element: check that the index uses blockIdx, or combine their results with an
//   atomic function.
KERNEL(indexWithoutBlock, 4, 64)
{
    out[EITHER(T, I)] = in[I]; // race
}

KERNEL(clearedByFirstThread, 4, 64)
{
    if (I == 0)
        zeros[EITHER(0, 1)] = 0; // race
    __syncthreads();
    atomicAdd(zeros, in[I]);
}

// Advice: Blocks run in any order, and __syncthreads() holds only one of them. Write the results to a second buffer, or
//   split the work into two launches.
KERNEL(shiftInPlace, 4, 64)
{
    const int next = in[I + 1];
    __syncthreads();
    EITHER(in, out)[I] = next; // race
}

// Far more reads come before the one write than are kept on a first run.
KERNEL(lateWriteToTable, 40, 256)
{
    int sum = 0;
    for (int k = 0; k < 20; ++k)
        sum += in[B * 20 + k];
    if (B == 39 && T == 0)
        EITHER(in, out)[3] = sum; // race
}

// Advice: An atomic function that ends in _block, or has the scope of a block or a cluster, is atomic only within that.
//   Use the plain one here, which has the device's scope.
KERNEL(blockScopedAtomic, 2, 32)
{
    EITHER(atomicAdd_block, atomicAdd)(zeros, 1); // race
}

// Advice: Blocks run in any order, and __syncthreads() holds only one of them. Set or read this value in a launch of
//   its own, or make both accesses atomic.
KERNEL(plainReadOfAtomic, 2, 64)
{
    if (EITHER(zeros[T % 4], *(volatile int *)&zeros[T % 4]) < in[I]) // race
        atomicExch(&zeros[T % 4], in[I]);
}

KERNEL(compareAndSwapLoop, 4, 64)
{
    int old = zeros[T % 2], assumed;
    do {
        assumed = old;
        old = atomicCAS(&zeros[T % 2], assumed, assumed * 3 + in[I]);
    } while (assumed != old);
}

KERNEL(compaction, 4, 64)
{
    if (in[I] % 3 == 0)
        out[EITHER(zeros[0]++, atomicAdd(zeros, 1))] = in[I]; // race
}

// As in the CUDA programming guide, where only the writers fence and the counter is reset.
KERNEL(lastBlock, 8, 64)
{
    __shared__ bool isLast;
    if (T == 0) {
        out[B] = in[B]; // race
        FIX(__threadfence());
        isLast = atomicInc((unsigned *)zeros, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (isLast && T < gridDim.x)
        atomicAdd(&zeros[1], out[T]);
    if (isLast && T == 0)
        zeros[0] = 0;
}

KERNEL(allFenceAndOneCounts, 4, 128)
{
    __shared__ bool isLast;
    out[I] = in[I]; // race
    __threadfence();
    FIX(__syncthreads());
    if (T == 0)
        isLast = atomicAdd(zeros, 1) == gridDim.x - 1;
    __syncthreads();
    for (int b = 0; isLast && b < gridDim.x; ++b)
        zeros[1 + T] += out[b * blockDim.x + T];
}

KERNEL(oneFencesForAll, 4, 128)
{
    __shared__ bool isLast;
    out[I] = in[I]; // race
    __syncthreads();
    if (T == 0) {
        EITHER(__threadfence_block(), __threadfence());
        isLast = atomicAdd(zeros, 1) == gridDim.x - 1;
    }
    __syncthreads();
    for (int b = 0; isLast && b < gridDim.x; ++b)
        zeros[1 + T] += out[b * blockDim.x + T];
}

// Advice: The flag, counter or lock on line +6 can be seen before line +4 is done. Set it only after line +4 and a
//   __threadfence(), with __syncthreads() between if another thread sets it, and call __threadfence() again where it
//   has been seen.
KERNEL(volatileFlag, 2, 32)
{
    volatile int *flag = zeros;
    if (I == 32) {
        out[0] = in[5]; // race
        FIX(__threadfence());
        *flag = 1;
    } else if (I == 0) {
        while (*flag == 0) { }
        __threadfence();
        out[1] = out[0];
        *flag = 0;
    }
}

KERNEL(fenceBeforeData, 2, 32)
{
    volatile int *words = zeros;
    if (I == 0) {
        EITHER(__threadfence(), );
        words[1] = in[5];
        FIX(__threadfence());
        words[0] = 1; // race
    } else if (I == 32) {
        while (words[0] == 0) { }
        __threadfence();
        out[0] = words[1];
    }
}

KERNEL(chainedScan, 8, 32)
{
    volatile int *ready = zeros;
    if (T == 0) {
        while (B > 0 && ready[B - 1] == 0) { }
        __threadfence();
        out[B] = in[B] + (B > 0 ? out[B - 1] : 0); // race
        FIX(__threadfence());
        ready[B] = 1;
    }
}

KERNEL(lookBack, 16, 32)
{
    volatile int *status = zeros + 1, *aggregates = zeros + 100, *prefixes = zeros + 200;
    if (T != 0)
        return;
    const int tile = atomicAdd(zeros, 1);
    aggregates[tile] = in[tile];
    __threadfence();
    status[tile] = 1;
    int before = 0;
    for (int earlier = tile - 1; earlier >= 0; --earlier) {
        int seen;
        while ((seen = status[earlier]) == 0) { }
        __threadfence();
        before += seen == 2 ? prefixes[earlier] : aggregates[earlier];
        if (seen == 2)
            break;
    }
    prefixes[tile] = before + in[tile];
    FIX(__threadfence());
    status[tile] = 2; // race
    out[tile] = before;
}

KERNEL(spinLock, 3, 64)
{
    while (atomicCAS(zeros, 0, 1) != 0) { }
    __threadfence();
    zeros[1] += in[I]; // race
    FIX(__threadfence());
    atomicExch(zeros, 0);
}

KERNEL(lockOpenedByVolatileStore, 4, 32)
{
    if (T != 0)
        return;
    while (atomicCAS(zeros, 0, 1) != 0) { }
    __threadfence();
    zeros[1] += in[B];
    __threadfence();
    *(volatile int *)zeros = 0;
}

// Advice: Update it with an atomic function, or let every thread that updates it hold one and the same lock.
KERNEL(twoLocksForOneAccount, 4, 32)
{
    int *lock = zeros + EITHER(B % 2, 0);
    if (T != 0)
        return;
    while (atomicCAS(lock, 0, 1) != 0) { }
    __threadfence();
    zeros[2] += in[B]; // race
    __threadfence();
    atomicExch(lock, 0);
}

__device__ void gridBarrier(int *arrivals, int goal)
{
    __syncthreads();
    if (T == 0) {
        __threadfence();
        atomicAdd(arrivals, 1);
        while (*(volatile int *)arrivals < goal) { }
        __threadfence();
    }
    __syncthreads();
}

KERNEL(rotateAcrossGrid, 4, 64)
{
    for (int round = 0; round < 3; ++round) {
        const int next = in[(I + 100) % 256];
        EITHER(__syncthreads(), gridBarrier(zeros, (2 * round + 1) * gridDim.x));
        in[I] = next + 1; // race
        gridBarrier(zeros, (round + 1) * EITHER(1, 2) * gridDim.x);
    }
}

KERNEL(ticketBeforeTheStore, 8, 1)
{
    int ticket = EITHER(atomicAdd(zeros, 1), 0);
    in[B] = B; // race
    __threadfence();
    EITHER(atomicAdd(in + 512, 1), ticket = atomicAdd(zeros, 1));
    for (int block = 0; ticket == 7 && block < 8; ++block)
        out[block] = in[block];
}

KERNEL(ticketThatIsIgnored, 8, 1)
{
    in[B] = B; // race
    __threadfence();
    const unsigned ticket = atomicInc((unsigned *)zeros, 8);
    for (int block = 0; EITHER((ticket, B), ticket) == 7 && block < 8; ++block)
        out[block] = in[block];
}

KERNEL(guessWithNoExchange, 4, 1)
{
    const int guess = EITHER(*zeros, atomicAdd(zeros, 0)); // race
    out[B] = guess;
    if (in[0] == 7)
        atomicCAS(zeros, guess, 0);
    atomicAdd(zeros, 1);
}

KERNEL(ticketOfZeroByTheLaunch, 8, 1)
{
    out[B] = B; // race
    __threadfence();
    if (atomicAdd(zeros, blockDim.y - EITHER(1, 0)) == EITHER(0, 7) && B == 7)
        in[0] = out[0];
}

KERNEL(loadOvertakesItsTicket, 8, 1)
{
    const int *from = B == 7 ? out : in;
    out[B] = B; // race
    __threadfence();
    const int ticket = atomicAdd(zeros, 1);
    FIX(__threadfence());
    const int first = *from;
    if (ticket == 7)
        out[100] = first;
}

KERNEL(guessBesideAnotherExchange, 2, 32)
{
    if (B == 0) {
        int old = EITHER(*zeros, *(volatile int *)zeros); // race
        while (old < -5)
            old = atomicCAS(zeros, old, -5);
    } else {
        int old = *zeros;
        while (old < 5)
            old = atomicCAS(zeros, old, 5);
    }
}

KERNEL(readBeforeTheGuess, 2, 32)
{
    const int before = EITHER(*zeros, *(volatile int *)zeros); // race
    int old = *zeros;
    out[I] = before + atomicCAS(zeros, old, old + 1);
}

KERNEL(guessBeforeABarrier, 1, 64)
{
    __shared__ int word;
    word = 0;
    __syncthreads();
    for (int round = 0; round < in[2]; ++round) {
        const int guess = word; // race
        __syncthreads();
        atomicCAS(&word, guess, guess + 1);
        FIX(__syncthreads());
    }
}

KERNEL(guessOfTheBlocksScope, 2, 32)
{
    int guess;
    asm volatile("ld.relaxed." EITHER("cta", "gpu") ".s32 %0, [%1];" : "=r"(guess) : "l"(zeros) : "memory"); // race
    atomicCAS(zeros, guess, guess + 1);
}

KERNEL(oneValueStoredInTheBlocksScope, 2, 1)
{
    asm volatile("st.relaxed." EITHER("cta", "gpu") ".s32 [%0], 1;" ::"l"(out) : "memory"); // race
}

KERNEL(oneValueStoredAtomicallyAndPlainly, 1, 64)
{
    __shared__ int word;
    if (T < EITHER(32, 64))
        asm volatile("st.relaxed.cta.s32 [%0], 1;" ::"l"(&word) : "memory"); // race
    else
        word = 1;
}
