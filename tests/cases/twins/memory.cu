#include "twins.cuh"

// Advice: A new buffer holds garbage, as after cudaMalloc(). Give it contents, such as a fill of 0, or write each
//   element before reading it (= rather than +=).
KERNEL(accumulateIntoGarbage, 2, 64)
{
    EITHER(out, zeros)[I] += in[I]; // uninitialized_read
}

KERNEL(atomicOnGarbage, 2, 64)
{
    atomicAdd(EITHER(out, zeros), in[I]); // uninitialized_read
}

KERNEL(exchangeIgnoresGarbage, 1, 32)
{
    atomicExch(&out[T], in[T]);
}

// Advice: Shared memory starts out as garbage in every block. Store a value, such as 0, in every element that is read
//   later, also those past the end of the data, and call __syncthreads().
KERNEL(binsNeverCleared, 2, 64)
{
    __shared__ int bins[16];
    if (T < EITHER(8, 16))
        bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[in[I] % 16], 1); // uninitialized_read
}

KERNEL(onlyFirstBlockWrites, 2, 32)
{
    __shared__ int scale;
    if (EITHER(I, T) == 0)
        scale = 3;
    __syncthreads();
    out[I] = scale; // uninitialized_read
}

KERNEL(haloNeverLoaded, 1, 64)
{
    __shared__ int row[66];
    row[T + 1] = in[T];
    FIX(if (T < 2) row[T * 65] = 0);
    __syncthreads();
    out[T] = row[T] + row[T + 2]; // uninitialized_read
}

KERNEL(warpSumsOfSmallBlock, 1, 128)
{
    __shared__ int sums[32];
    if (T % 32 == 0)
        sums[T / 32] = in[T];
    __syncthreads();
    if (T < 32)
        out[T] = T < EITHER(32, 4) ? sums[T] : 0; // uninitialized_read
}

struct Padded {
    char tag;
    double value;
    short small[3];
};

KERNEL(paddedStructInShared, 1, 32)
{
    __shared__ Padded items[32];
    items[T].tag = 1;
    FIX(items[T].value = 2);
    for (int k = 0; k < 3; ++k)
        items[T].small[k] = k;
    __syncthreads();
    reinterpret_cast<Padded *>(out)[T] = items[31 - T]; // uninitialized_read
}

struct Record {
    char tag;
    long long history[40];
};

KERNEL(largePaddedStruct, 1, 2)
{
    __shared__ Record records[2];
    records[T].tag = 1;
    for (int k = 0; k < 40; ++k)
        records[T].history[k] = k;
    __syncthreads();
    reinterpret_cast<Record *>(out)[T] = records[1 - T];
}

// Advice: Memory from malloc() or new starts out as garbage. Write it before reading it.
KERNEL(heapBlock, 1, 4)
{
    int *block = static_cast<int *>(malloc(8 * sizeof(int)));
    for (int k = 0; k < EITHER(7, 8); ++k)
        block[k] = k;
    out[T] = block[in[6]]; // uninitialized_read
    free(block);
}

// Advice: Keep the index from 0 to 3 (a loop needs <, not <=), or make second larger.
KERNEL(intoNextLocalArray, 1, 32)
{
    int first[4], second[4], third[4];
    for (int k = 0; k < 4; ++k)
        first[k] = third[k] = k;
    for (int k = 0; k < EITHER(5, 4); ++k)
        second[k] = in[k]; // out_of_bounds
    out[T] = first[T % 4] + second[T % 4] + third[T % 4];
}

__device__ __noinline__ int sumOf(const int *values, int count)
{
    int sum = 0;
    for (const int *value = values; value != values + count; ++value)
        sum += *value; // out_of_bounds
    return sum;
}

__device__ int twiceTheSum(const int *values, int count)
{
    return 2 * sumOf(values, count);
}

KERNEL(localArrayThroughCalls, 1, 32)
{
    int before[8] = {}, values[4] = {1, 2, 3, 4}, after[8] = {};
    out[T] = sumOf(before, 8) + twiceTheSum(values + 1, EITHER(4, 3)) + sumOf(after, 8) + sumOf(in, 10);
}

KERNEL(beforeLocalArray, 1, 32)
{
    int other[4] = {}, window[3] = {1, 2, 3};
    for (int k = EITHER(0, 1); k < 3; ++k)
        window[k] += window[k - 1]; // out_of_bounds
    out[T] = window[2] + other[T % 4];
}

KERNEL(localArraysSwapped, 1, 32)
{
    int small[2] = {1, 2}, large[8] = {};
    int *from = small, *to = large;
    for (int round = 0; round < 3; ++round) {
        to[from == small ? 7 : 1] = from[0];
        int *spare = from;
        from = to;
        to = spare;
    }
    int *either = T % 2 ? small : large;
    out[T] = either[T % 2 ? 1 : 7];
}

KERNEL(localArrayFromItsEnd, 1, 32)
{
    int values[4] = {1, 2, 3, 4}, next[4] = {5, 6, 7, 8};
    int sum = next[T % 4];
    for (int *end = values + 4; end != values; --end)
        sum += end[-1];
    for (int value : values)
        sum += value;
    out[T] = sum;
}

struct Sensor {
    int recent[4];
    int count;
    int history[6];
    int total;
};

KERNEL(constantRowTooShort, 1, 8)
{
    __shared__ int tile[4][8];
    tile[2][T + EITHER(1, 0)] = 1; // out_of_bounds
}

KERNEL(firstRowTooShort, 1, 8)
{
    int table[3][8] = {};
    out[T] = table[0][T + EITHER(1, 0)]; // out_of_bounds
}

// Advice: Keep this index from 0 to 5, or make the member longer.
KERNEL(memberTooShort, 1, 8)
{
    __shared__ Sensor sensors[8];
    for (int k = 0; k < EITHER(7, 6); ++k)
        sensors[T].history[k] = in[k]; // out_of_bounds
}

KERNEL(firstMemberTooShort, 1, 8)
{
    Sensor sensor = {};
    out[T] = sensor.recent[T % EITHER(5, 4)] + sensor.history[T % 6]; // out_of_bounds
}

KERNEL(flatViewsOfRowsAndMembers, 1, 32)
{
    __shared__ int tile[4][8];
    int *flat = &tile[0][0];
    flat[T] = in[T];
    __syncthreads();
    Sensor sensor = {};
    out[T] = flat[T] + tile[0][T % 8] + tile[1][T % 8];
    out[T] += (&tile[1][0])[T % 24];
    out[T] += reinterpret_cast<int *>(&sensor)[T % 12] + sensor.recent[T % 4];
}
