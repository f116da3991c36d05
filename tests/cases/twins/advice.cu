#include "twins.cuh"

#define VOLATILE(word) (*(volatile int *)&(word))

// Advice: Put __syncthreads() after line +4 and before line +6, where every thread reaches it. A branch that only some
//   threads take must end before it, and begin again after it.
KERNEL(raceWithinABranch, 1, 128)
{
    __shared__ int staged[64];
    if (T < 64) {
        staged[T] = in[T];
        FIX(} __syncthreads(); if (T < 64) {)
        out[T] = staged[63 - T]; // race
    }
}

// Advice: Split line +6: read into a local variable, call __syncthreads(), then write, and call it again before
//   anything reads the result.
KERNEL(shiftOnOneLine, 1, 64)
{
    __shared__ int staged[64];
    staged[T] = in[T];
    __syncthreads();
    FIX(const int next = staged[(T + 1) % 64]; __syncthreads());
    staged[T] += EITHER(staged[(T + 1) % 64], next); // race
    FIX(__syncthreads());
    out[T] = staged[T];
}

// Advice: Split line +8: read into a local variable, call __syncwarp(), then write, and call it again before anything
//   reads the result. A branch that only some threads take must end before it, and begin again after it. The threads of
//   a warp need not run in step, even with volatile.
KERNEL(treeOfOneWarpInABranch, 1, 32)
{
    __shared__ int sums[32];
    sums[T] = in[T];
    __syncwarp();
    for (int step = 16; step > 0; step /= 2) {
        FIX(int other = 0; if (T < step) other = sums[T + step]; __syncwarp());
        if (T < step)
            sums[T] += EITHER(sums[T + step], other); // race
        FIX(__syncwarp());
    }
}

// Advice: The flag, counter or lock on line +5 can be seen before line +3 is done. Set it only after line +3 and a
//   __threadfence_block(), with __syncthreads() between if another thread sets it, and call __threadfence_block() again
//   where it has been seen.
KERNEL(volatileFlagWithNoFence, 1, 64)
{
    if (T == 0) {
        VOLATILE(zeros[1]) = 5; // race
        FIX(__threadfence_block());
        VOLATILE(zeros[0]) = 1;
    } else if (T == 32) {
        while (VOLATILE(zeros[0]) == 0) { }
        FIX(__threadfence_block());
        out[0] = VOLATILE(zeros[1]);
    }
}

// Advice: Put __syncthreads() after line +3 and before line +5, where every thread reaches it. Being volatile orders
//   nothing: if this is a flag, the writer must call __threadfence_block() after storing the data and before it sets
//   the flag.
KERNEL(volatileWordIsNoBarrier, 1, 64)
{
    __shared__ volatile int staged[64];
    staged[T] = in[T];
    FIX(__syncthreads());
    out[T] = staged[63 - T]; // race
}

// Advice: Every thread of a block must reach the same __syncthreads(), as often as the others. Move it out of the
//   branch that only some threads take; in a loop, give all threads the same turns and guard only the work inside.
KERNEL(barrierInALoopOfUnequalTurns, 1, 64)
{
    for (int i = T; EITHER(i, i - T) < 96; i += 64) {
        __syncthreads(); // barrier_divergence
        if (EITHER(true, i < 96))
            out[i] = i;
    }
}

// Advice: Every thread of a block must reach the same __syncthreads(), as often as the others. Move it out of the
//   branch that only some threads take; in a loop, give all threads the same turns and guard only the work inside.
KERNEL(barrierInABranch, 1, 64)
{
    if (T < 32) {
        zeros[T] = 1;
        EITHER(__syncthreads(), ); // barrier_divergence
    }
    FIX(__syncthreads());
    out[T] = T;
}

// Advice: The mask needs a bit for every lane that makes the call; for a whole warp it is 0xffffffff.
KERNEL(maskLeavesOutItsLane, 1, 32)
{
    out[T] = __shfl_xor_sync(EITHER(0xffff, 0xffffffff), T, 1); // invalid_warp_mask
}

// Advice: Every lane that the mask names must make the same call with the same mask. Move the call out of the branch,
//   or take the mask from __ballot_sync() before it.
KERNEL(maskNamesLanesThatGoOn, 1, 32)
{
    const unsigned mask = EITHER(0xffffffff, __ballot_sync(0xffffffff, T < 16));
    if (T < 16)
        out[T] = __shfl_xor_sync(mask, T, 1); // invalid_warp_mask
    __syncthreads();
    zeros[T] = 1;
}

// Advice: A barrier waits for more threads than can reach it. Check its number and its count of threads.
KERNEL(namedBarrierCountsTooMany, 1, 96)
{
    if (T < 64)
        asm volatile("bar.sync 1, %0;" ::"n"(EITHER(96, 64)) : "memory"); // deadlock
    __syncthreads();
}

// Advice: These threads wait for a value that no running thread will write. Check that a lock is always released, and
//   that no barrier holds back its writer.
KERNEL(barrierHoldsBackTheWriter, 1, 64)
{
    FIX(if (T == 32) atomicExch(zeros, 1));
    if (T == 0)
        while (atomicAdd(zeros, 0) == 0) { }; // deadlock
    __syncthreads();
    EITHER(if (T == 32) atomicExch(zeros, 1), );
}

// Launch: grid = [400] => grid = [264]
// Advice: Launch no more blocks than the GPU holds and let each loop over the work, or split the kernel into two
//   launches at this wait. If no later block ends the wait, it is a deadlock: check what it waits for.
KERNEL(moreBlocksWaitThanFit, 400, 1024)
{
    if (T == 0) {
        atomicAdd(zeros, 1);
        while (VOLATILE(zeros[0]) < gridDim.x) { }; // resource_limit
    }
    __syncthreads();
}

// Advice: Check that this loop's condition can become false. If the kernel only needs longer, raise the time limit.
KERNEL(loopNeverEnds, 1, 1)
{
    for (int i = 0; i != 7; i += in[EITHER(1, 0)]) atomicAdd(zeros, i); // timeout
}

// Advice: Guard the access, as in if (i < n), or make the array as large as the indices need.
KERNEL(searchLeavesItsArray, 1, 1)
{
    long long i = 0;
    while (FIX(i < 4096 &&) in[i] >= 0) ++i; // out_of_bounds
    out[0] = i;
}

// Advice: Guard the access, so that the index is never negative.
KERNEL(leftOfTheFirstElement, 1, 32)
{
    out[T] = EITHER(false, T == 0) ? 0 : in[int(T) - 1]; // out_of_bounds
}

// Launch: shared_bytes = 32 => shared_bytes = "32 * 4"
// Advice: The launch gives dynamic shared memory in bytes: the number of elements times their size.
KERNEL(elementsForBytes, 1, 32)
{
    extern __shared__ int staged[];
    staged[T] = in[T]; // out_of_bounds
}

// Argument: 1
// Advice: Keep values that the kernel changes in a buffer or a __device__ variable.
KERNEL_WITH(storeToAGridConstant, 1, 1, const __grid_constant__ int count)
{
    int *to;
    asm volatile("mov.b64 %0, %1;" : "=l"(to) : "l"(EITHER(&count, zeros)));
    *to = 2; // out_of_bounds
}

// Argument: 0 => "zeros"
// Advice: Give this pointer a buffer, or test it before using it.
KERNEL_WITH(nullArgument, 1, 32, int *more)
{
    out[T] = more[T]; // out_of_bounds
}

// Advice: The index is far too large, or the pointer was never set, was freed, or points to a local variable of a
//   function that has returned.
KERNEL(useAfterFree, 1, 1)
{
    int *block = static_cast<int *>(malloc(8));
    EITHER(free(block), );
    VOLATILE(block[0]) = 1; // out_of_bounds
    FIX(free(block));
}

// Advice: Let exactly one thread free each block.
KERNEL(allFreeOneBlock, 1, 32)
{
    __shared__ void *block;
    if (T == 0)
        block = malloc(8);
    __syncthreads();
    if (EITHER(true, T == 0))
        free(block); // fault
}

// Project: heap_bytes = "1024 * 1024" => heap_bytes = "32 * 1024 * 1024"
// Advice: Test what malloc() or new gives. For a larger heap set heap_bytes in the project, or call
//   cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) in a program.
KERNEL(heapRunsOut, 1, 32)
{
    VOLATILE(*static_cast<int *>(malloc(100000))) = 1; // resource_limit
}

// Advice: A shared array is aligned only to its own type. Declare bytes with alignas(8).
KERNEL(sharedBytesCastToDoubles, 1, 8)
{
    __shared__ char odd[3];
    __shared__ FIX(alignas(8)) char bytes[64];
    odd[T % 3] = 1;
    reinterpret_cast<double *>(bytes)[T] = in[T]; // misaligned
    __syncthreads();
    out[T] = odd[in[T] % 3] + bytes[in[T]];
}

// Advice: A value must start at a multiple of its size. Before casting a pointer to a wider type such as float4, make
//   its offset a multiple of that type, and treat the other elements one by one.
KERNEL(vectorAtAnOddOffset, 1, 1)
{
    FIX(for (int k = 1; k < 4; ++k) out[k] = 0);
    *reinterpret_cast<int4 *>(out + in[EITHER(0, 3)]) = {}; // misaligned
}

// Project: check = [{ buffer = "out", formula = "1" }]
// Advice: Check that the kernel stores through the parameter that is given this buffer.
KERNEL(storesToTheOtherBuffer, 32, 128)
{ // unwritten_output
    EITHER(zeros, out)[I] = 1;
}

// Project: check = [{ buffer = "out", formula = "1" }]
// Launch: grid = ["4096 / 96"] => grid = ["cdiv(4096, 96)"]
// Advice: Check that the grid is rounded up and that the guard lets every element through. If those elements are meant
//   to stay as they are, give the buffer contents.
KERNEL(gridIsRoundedDown, 42, 96)
{ // unwritten_output
    if (I < 4096)
        out[I] = 1;
}

// Advice: Split it into several calls.
KERNEL(printsTooManyValues, 1, 1)
{
#define TEN "%d%d%d%d%d%d%d%d%d%d"
#define ONES 1, 1, 1, 1, 1, 1, 1, 1, 1, 1
    EITHER(printf(TEN TEN TEN TEN, ONES, ONES, ONES, ONES), for (int k = 0; k < 2; ++k) printf(TEN TEN, ONES, ONES)); // resource_limit
}

// Argument: 0 => 1
// Advice: Set the function pointer, or construct the object with virtual functions, in device code.
KERNEL_WITH(functionPointerIsNeverSet, 1, 1, int isSet)
{
    int (*volatile function)(int) = nullptr;
    if (isSet)
        function = [](int x) { return 2 * x; };
    out[0] = function(3); // fault
}

// Project: stack_bytes = 1024 => stack_bytes = 16384
// Advice: Check that the recursion reaches its base case. For a larger stack set stack_bytes in the project, or call
//   cudaDeviceSetLimit(cudaLimitStackSize, bytes) in a program.
KERNEL(recursionNeedsMoreStack, 1, 1)
{
    struct Sum {
        static __device__ __noinline__ int upTo(const int *in, int n) { return n == 0 ? 0 : (3 * upTo(in, n - 1) + in[n]) % 7; }; // stack_overflow
    };
    out[0] = Sum::upTo(in, 100);
}

// Project: stack_bytes = 500000
// Advice: Check that the recursion reaches its base case. A GPU thread's stack is far smaller than this, so deep
//   recursion needs to become a loop.
KERNEL(recursionMissesItsBaseCase, 1, 1)
{
    struct Sum {
        static __device__ __noinline__ int upTo(const int *in, int n) { return EITHER(n == 0, n <= 0) ? 0 : (3 * upTo(in, n - 2) + in[0]) % 7; }; // stack_overflow
    };
    out[0] = Sum::upTo(in, in[4]);
}

// Advice: A plain variable is read only once in a loop that does not write it. To wait for another thread, read the
//   flag through a volatile pointer or with an atomic function, and set it with atomicExch().
KERNEL(waitForAPlainVariable, 1, 64)
{
    if (T == 32)
        EITHER(zeros[0] = 1, atomicExch(zeros, 1)); // race
    else if (T == 0)
        while (EITHER(zeros[0], VOLATILE(zeros[0])) == 0) { }; // deadlock
}
