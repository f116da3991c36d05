#include "twins.cuh"

struct View {
    int count;
    int *items;

    __device__ int &operator[](int index) const { return items[index]; }
};

struct Cursor {
    int *at;

    __device__ void put(int value) { *at++ = value; }
};

struct Track {
    int id;
    int history[4];
    int total;
};

__device__ void fill(int *row, int count)
{
    for (int k = 0; k < count; ++k)
        row[k] = k;
}

__device__ void fillAgain(int *row, int count)
{
    fill(row + 1, count - 1);
    row[0] = 0;
}

__device__ int lastOf(View view)
{
    return view.items[view.count - 1];
}

__device__ __forceinline__ void addTwice(int *__restrict__ sum, const int *__restrict__ term)
{
    *sum += *term;
    *sum += *term;
}

__device__ __forceinline__ void copyOne(int *__restrict__ to, const int *__restrict__ from)
{
    *to = *from;
}

KERNEL(restrictInInlinedFunction, 2, 64)
{
    struct Adder {
        __device__ __forceinline__ static void add(int *__restrict__ sum, const int *__restrict__ term)
        {
            *sum += *term; // undefined_value
        }
    };
    for (int k = 0; k < in[1]; ++k)
        Adder::add(zeros + I, zeros + I + EITHER(128 - 128 * k, 128));
}

KERNEL(inlinedCallsSwapTheirArrays, 1, 32)
{
    int *from = zeros + T, *to = zeros + 32 + T;
    for (int k = 0; k < in[3]; ++k) {
        copyOne(to, from);
        addTwice(to, from);
        int *spare = from;
        from = to;
        to = spare;
    }
}

KERNEL(localArrayBehindMember, 1, 32)
{
    int first[4] = {}, second[4] = {}, third[4] = {};
    View view{4, second};
    view.items[in[EITHER(3, 2)]] = 1; // out_of_bounds
    out[T] = first[T % 4] + second[T % 4] + third[T % 4];
}

KERNEL(localArrayBehindTable, 1, 32)
{
    int small[2] = {}, large[8] = {};
    int *tables[2] = {small, large};
    tables[T % 2][T % 2 ? 7 : EITHER(2, 1)] = 1; // out_of_bounds
    out[T] = small[1] + large[7];
}

KERNEL(localArrayBehindOperator, 1, 32)
{
    int first[4] = {}, second[4] = {};
    const View low{4, first}, high{4, second};
    high[0] = lastOf(low);
    out[T] = low[in[EITHER(3, 2)]]; // out_of_bounds
}

KERNEL(cursorsMeetAtArraysEnd, 1, 32)
{
    int first[4], second[4];
    Cursor cursor{first};
    for (int k = 0; k < 4; ++k)
        cursor.put(k);
    cursor.at = second;
    for (int k = 0; k < 4; ++k)
        cursor.put(k);
    out[T] = cursor.at[-1] + first[3];
}

KERNEL(sumLeavesConstantRow, 1, 8)
{
    __shared__ int cells[4][8];
    *(cells[2] + T + EITHER(1, 0)) = 1; // out_of_bounds
}

KERNEL(keptRowTooShort, 1, 2)
{
    __shared__ int tile[8][8];
    int *row = tile[2 * T + 1];
    for (int *at = row; at < row + EITHER(9, 8); ++at)
        *at = 1; // out_of_bounds
}

KERNEL(passedRowTooShort, 1, 2)
{
    __shared__ int tile[8][8];
    const auto clear = [](int *row, int count) {
        for (int k = 0; k < count; ++k)
            row[k] = 0; // out_of_bounds
    };
    const auto clearAgain = [=](int *row, int count) { clear(row + 1, count - 1); };
    clearAgain(tile[2 * T], in[EITHER(8, 7)]);
}

KERNEL(passedMemberTooShort, 1, 2)
{
    Track track = {};
    const auto last = [](const int *values, int count) {
        return values[count - 1]; // out_of_bounds
    };
    out[T] = last(track.history, in[EITHER(4, 3)]);
}

KERNEL(atomicLeavesRow, 1, 32)
{
    __shared__ int bins[4][8];
    bins[T / 8][T % 8] = 0;
    __syncthreads();
    atomicAdd(&bins[T % 3][in[T] % EITHER(9, 8)], 1); // out_of_bounds
}

KERNEL(tablesPassedAsFlatArrays, 1, 1)
{
    __shared__ int tile[4][8], planes[2][4][8];
    int table[3][5];
    fill(&tile[0][0], 32);
    fill(tile[0], 32);
    fill(*tile, 32);
    fill(&tile[in[0]][0], 24);
    fill(planes[in[0]][0], 32);
    fillAgain(planes[in[0]][zeros[0]], 32);
    fillAgain(reinterpret_cast<int *>(planes[1]), 32);
    fillAgain(table[0], 15);
    fillAgain(table[in[0]], 5);
    atomicAdd(&tile[0][0] + in[20], 1);
}

KERNEL(rowsOfEarlierTurns, 1, 1)
{
    __shared__ int tile[4][8];
    int *previous, *best;
    for (int y = 0; y < in[3]; ++y) {
        int *row = tile[y];
        fill(row, 8);
        if (y > 0)
            row[7] += previous[7];
        if (y == 1)
            best = row;
        previous = row;
    }
    out[T] = best[7];
}

KERNEL(rowOfCastPointerTooShort, 1, 8)
{
    const auto table = reinterpret_cast<int(*)[8]>(out);
    table[in[0]][T + EITHER(1, 0)] = 1; // out_of_bounds
}

KERNEL(columnChosenByBranch, 1, 8)
{
    __shared__ int tile[4][8];
    int &cell = tile[in[0]][T < 7 ? T : in[EITHER(7, 6)]];
    cell = 1; // out_of_bounds
}

KERNEL(flatFromTheStartOfARow, 1, 24)
{
    __shared__ int tile[4][8];
    (&tile[in[0]][0])[T] = 1;
}

#define ONLY __restrict__
typedef int *ONLY OnlyPointer;

KERNEL(restrictBehindAlias, 1, 32)
{
    const auto add = [](OnlyPointer sum, const int *term) {
        *sum += *term; // undefined_value
    };
    add(zeros + T, zeros + T + EITHER(0, 32));
}

KERNEL(restrictVariablesAlias, 2, 32)
{
    int *__restrict__ sum = zeros + I;
    const int *__restrict__ term = zeros + I + in[0] - EITHER(1, -63);
    *sum += *term; // undefined_value
}

KERNEL(restrictVariablesInTurn, 2, 32)
{
    int *__restrict__ all = zeros + 64 * B;
    int *__restrict__ own = all + T;
    *own = all[T] + 1;
    for (int k = 0; k < in[3]; ++k) {
        int *__restrict__ to = zeros + 256 + 64 * (k % 2) + I;
        const int *__restrict__ from = zeros + 256 + 64 * (1 - k % 2) + I;
        *to = *from + 1;
    }
}

KERNEL(chosenArrayTooShort, 1, 32)
{
    int even[4] = {}, odd[4] = {};
    int *from = even, *to = odd;
    for (int round = 0; round < in[1]; ++round) {
        for (int k = 0; k < 4; ++k)
            to[k] = from[k + EITHER(1 - round, 0)]; // out_of_bounds
        int *spare = from;
        from = to;
        to = spare;
    }
    const int *end = T % 2 ? even + 4 : odd + 4;
    out[T] = end[-in[0]];
}

KERNEL(tablesAreInitialisedByLoops, 1, 32)
{
    struct Plane {
        int cells[8][8];
    };
    float sums[8][8] = {0.f}, others[16][8] = {};
    const int weights[8][8] = {{1, 2}, {3, 4}};
    Plane planes[2] = {};
    planes[in[0]] = planes[0], sums[T % 8][in[0]] = planes[1].cells[T % 8][in[0]];
    out[T] = sums[T % 8][T / 8] + others[T % 16][T / 8] + weights[T % 8][T / 8];
}
