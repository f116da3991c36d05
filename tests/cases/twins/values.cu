#include "twins.cuh"

#include <cuda_fp16.h>
#include <mma.h>

struct Padded {
    char tag;
    int value;
};

struct Flags {
    unsigned low : 3, high : 29;
};

__device__ int doubled(int value)
{
    return 2 * value;
}

__device__ int signOf(int value)
{
    if (value > 0)
        return 1;
    FIX(return 0);
}

// Advice: A local variable starts out as garbage. Give sum a value on every path before it is used.
KERNEL(sumNeverCleared, 1, 32)
{
    int sum FIX(= 0);
    for (int k = 0; k < in[3]; k++)
        sum += in[k];
    out[T] = sum; // undefined_value
}

KERNEL(setOnOnePathOnly, 1, 32)
{
    int best FIX(= 0);
    if (in[T] > 4)
        best = in[T];
    if (best > 7) // undefined_value
        out[T] = 1;
}

KERNEL(unsetFactorIsFolded, 1, 32)
{
    float factor FIX(= 2);
    out[T] = factor * in[T] + 1; // undefined_value
}

KERNEL(unsetThroughCalls, 1, 32)
{
    float scale FIX(= 1);
    if (T > 0)
        scale = 2;
    out[T] = doubled(expf(scale)); // undefined_value
}

// Advice: Give each variable a value where it is declared, and return one on every path.
KERNEL(missingReturn, 1, 32)
{
    out[T] = signOf(in[T] - 4); // undefined_value
}

KERNEL(unsetIndex, 1, 32)
{
    int index FIX(= 0);
    if (T > 0)
        index = T;
    out[T] = in[index & 31]; // undefined_value
}

KERNEL(unsetPrinted, 1, 2)
{
    int count FIX(= 0);
    if (T > 0)
        count = 1;
    printf("%d %d\n", T, count); // undefined_value
}

KERNEL(unsetThroughSharedMemory, 1, 64)
{
    __shared__ int staged[64];
    int value FIX(= 0);
    if (T < 60)
        value = in[T];
    staged[T] = value;
    __syncthreads();
    out[T] = staged[63 - T]; // undefined_value
}

KERNEL(unsetInSharedMemoryIsNotUsed, 1, 64)
{
    __shared__ int staged[64], never[64];
    int value;
    if (T < 60)
        value = in[T];
    staged[T] = value;
    __syncthreads();
    const int sum = staged[T] + never[T];
    if (T < 60)
        out[T] = in[T] > 0 ? staged[T] : sum;
}

KERNEL(unsetMember, 1, 32)
{
    Padded item;
    item.tag = 1;
    FIX(item.value = 2);
    reinterpret_cast<Padded *>(out)[T] = item; // undefined_value
}

KERNEL(bitFieldsSetOneByOne, 1, 32)
{
    Flags flags;
    flags.low = T;
    flags.high = in[T];
    out[T] = flags.low + flags.high;
}

KERNEL(halfOfAPairIsUnset, 1, 32)
{
    __half2 pair;
    pair.x = __int2half_rn(in[T]);
    out[T] = __half2int_rn(__low2half(pair));
}

KERNEL(localArrayMovedAsVector, 1, 32)
{
    __half sum = 0, pack[8];
    reinterpret_cast<int4 *>(pack)[0] = reinterpret_cast<int4 *>(zeros)[T];
#pragma unroll
    for (int k = 0; k < 8; k++)
        sum += pack[k];
    out[T] = __half2int_rn(sum);
}

// Advice: The pointer of load_matrix_sync() and store_matrix_sync() must be aligned to 32 bytes.
KERNEL(narrowTileAtSixteenBytes, 1, 32)
{
    using namespace nvcuda::wmma;
    fragment<matrix_b, 32, 8, 16, half, row_major> right;
    load_matrix_sync(right, reinterpret_cast<half *>(zeros) + EITHER(4, 8), 32); // misaligned
    out[T] = __half2int_rn(right.x[0]);
}

// Advice: Pad each row to a multiple of 16 bytes: 8 halves or 4 floats.
KERNEL(rowsOfTwentyHalves, 1, 32)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    load_matrix_sync(left, reinterpret_cast<half *>(zeros), EITHER(20, 24)); // misaligned
    out[T] = __half2int_rn(left.x[0]);
}

KERNEL(unsetThroughShuffle, 1, 32)
{
    int value;
    if (T == 3)
        value = in[T];
    out[T] = __shfl_sync(~0u, value, EITHER(0, 3)); // undefined_value
}

// Advice: A lane that does not exist, has returned or is not in the mask gives garbage. Let all the lanes that are read
//   make the call, with a neutral value, or use the result only where its lane took part.
KERNEL(shuffleFromReturnedLane, 1, 32)
{
    if (T >= 20)
        return;
    const int next = __shfl_down_sync(0xfffff, in[T], 1);
    if (T < EITHER(20, 19))
        out[T] = next; // undefined_value
}

// Advice: A shuffle's width must be 1, 2, 4, 8, 16 or 32. For other groups, work out the source lane yourself.
KERNEL(shuffleOfOddWidth, 1, 32)
{
    out[T] = __shfl_xor_sync(~0u, in[T], 1, in[EITHER(5, 7)]); // undefined_value
}

// Advice: A GPU does not stop there, and gives an arbitrary result. Test the divisor first.
KERNEL(remainderOfZero, 1, 32)
{
    const long long divisor = T % 8;
    FIX(if (divisor != 0))
    out[T] = in[T] % divisor; // undefined_value
}

KERNEL(quotientIsNotUsed, 1, 32)
{
    const int quotient = in[T] / T;
    out[T] = T == 0 ? 0 : quotient;
}

KERNEL(accumulatorNeverFilled, 1, 32)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    FIX(fill_fragment(sum, 0.0f));
    load_matrix_sync(left, reinterpret_cast<half *>(zeros), 16);
    load_matrix_sync(right, reinterpret_cast<half *>(zeros), 16);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(reinterpret_cast<float *>(out), sum, 16, mem_row_major); // undefined_value
}

// Advice: The read-only cache does not see the launch's own stores, not even after a barrier. Use a plain load.
KERNEL(readOnlyLoadOfOwnStore, 1, 32)
{
    zeros[T] = 1;
    out[T] = EITHER(__ldg(&zeros[T]), zeros[T]); // undefined_value
}

KERNEL(beforeSharedRow, 1, 64)
{
    __shared__ int tile[8][8];
    const int x = T % 8, y = T / 8;
    tile[y][x] = in[T];
    __syncthreads();
    if (y > 0 FIX(&&x > 0))
        out[T] = tile[y][x - 1]; // out_of_bounds
}

// Advice: Keep this index from 0 to 4, or make the rows longer.
KERNEL(pastLocalRow, 1, 32)
{
    int table[3][5] = {};
    table[T % 2][in[EITHER(4, 3)]] = 1; // out_of_bounds
    out[T] = table[1][0];
}

KERNEL(planeAsFlatArray, 1, 64)
{
    __shared__ int planes[2][8][8];
    (&planes[in[0]][0][0])[T] = T;
    int *row = planes[in[0] - 1][in[0] - 1];
    row[T] = T;
    __syncthreads();
    out[T] = planes[0][T / 8][T % 8] + planes[1][T / 8][T % 8];
}

KERNEL(warpTakesOtherBranch, 1, 64)
{
    if (T < 32)
        out[T] = 0;
    else
        EITHER(__syncthreads(), out[T] = 1); // barrier_divergence
    FIX(__syncthreads());
}

KERNEL(warpStoresAndReturns, 1, 64)
{
    if (T < 32) {
        out[T] = 0;
        return;
    }
    __syncthreads();
    out[T] = 1;
}

#define LEAVE_UNLESS(condition) \
    if (!(condition))           \
    return

KERNEL(warpReturnsInMacro, 1, 64)
{
    zeros[T] = 1;
    LEAVE_UNLESS(T < 32);
    __syncthreads();
    out[T] = 1;
}

KERNEL(lateWriter, 1, 128)
{
    __shared__ int first;
    if (T == 127)
        first = in[0]; // race
    FIX(__syncthreads());
    out[T] = first;
}

KERNEL(unsetHalfOfPair, 1, 32)
{
    float first FIX(= 0);
    if (in[T] > 4)
        first = in[T];
    reinterpret_cast<half2 *>(out)[T] = __hadd2(__floats2half2_rn(first, 1.0f), __floats2half2_rn(2, 3)); // undefined_value
}

KERNEL(unsetHalfOfPairIsDropped, 1, 32)
{
    float first;
    if (in[T] > 4)
        first = in[T];
    out[T] = __high2float(__hadd2(__floats2half2_rn(first, 1.0f), __floats2half2_rn(2, 3)));
}

KERNEL(flagNeverRaised, 1, 32)
{
    int areAllOdd FIX(= 1);
    for (int k = 0; k < in[3]; k++)
        areAllOdd &= in[2 * k];
    out[T] = areAllOdd; // undefined_value
}

// Advice: The compiler may reorder or cache these accesses. Give term and sum different memory, or take __restrict__
//   off both.
KERNEL(restrictInFunction, 2, 64)
{
    const auto addTwice = [](int *__restrict__ sum, const int *__restrict__ term) {
        *sum += *term; // undefined_value
        *sum += *term;
    };
    addTwice(zeros + I, zeros + I + EITHER(0, 128));
}

KERNEL(arrayOfAnEarlierTurn, 1, 32)
{
    int index = T & 3, sum = 0;
    for (int turn = 0; turn < 2; ++turn) {
        int few[4];
        if (EITHER(turn == 0, true))
            few[index] = 1;
        sum += few[index];
    }
    out[T] = sum; // undefined_value
}
