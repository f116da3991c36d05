// Parts of words, structs, rows and strings.
#include "twins.cuh"

struct PaddedAtEnd {
    double sum;
    int count;
};

struct PaddedInside {
    int count;
    double sum;
};

struct Halves {
    int low[4];
    int high[4];
};

struct Unset {
    int values[2];
    __device__ Unset() {}
};

// Launch: shared_bytes = 1024
KERNEL(paddingOfDynamicMemory, 1, 32)
{
    extern __shared__ __align__(16) char raw[];
    PaddedAtEnd *first = reinterpret_cast<PaddedAtEnd *>(raw);
    PaddedInside *second = reinterpret_cast<PaddedInside *>(first + 32);
    first[T].sum = second[T].sum = 1;
    first[T].count = second[T].count = 2;
    reinterpret_cast<PaddedAtEnd *>(out)[T] = first[T];
    reinterpret_cast<PaddedInside *>(out)[32 + T] = second[T];
}

// Launch: shared_bytes = 1024
KERNEL(unwrittenMemberIsNoPadding, 1, 32)
{
    extern __shared__ __align__(16) char raw[];
    int3 *points = reinterpret_cast<int3 *>(raw);
    points[T].x = points[T].y = 1;
    FIX(points[T].z = 1);
    reinterpret_cast<int3 *>(out)[T] = points[T]; // uninitialized_read
}

KERNEL(bitsThatAtomicsDecide, 1, 32)
{
    __shared__ unsigned cleared[32], raised[32];
    atomicAnd(&cleared[T], 0);
    atomicOr(&raised[T], 1);
    out[T] = cleared[T] + (raised[T] & 1);
}

KERNEL(bitsThatAtomicsLeave, 1, 32)
{
    __shared__ unsigned mask;
    if (T < EITHER(31, 32))
        atomicOr(&mask, 1u << T); // uninitialized_read
    __syncthreads();
    out[T] = mask;
}

KERNEL(exchangeWithUnwritten, 2, 32)
{
    FIX(out[I] = 0);
    zeros[I] = atomicExch(&out[I], 1); // uninitialized_read
}

KERNEL(exchangeWithUnwrittenShared, 1, 32)
{
    __shared__ int slots[32];
    FIX(slots[T] = 0);
    out[T] = atomicExch(&slots[T], 1); // uninitialized_read
}

KERNEL(exchangeAsFirstStore, 2, 32)
{
    atomicExch(&out[I], 1);
    zeros[I] = out[I];
}

KERNEL(partlyWrittenWord, 1, 32)
{
    __shared__ __align__(4) unsigned char bytes[128];
    bytes[4 * T] = 1;
    const unsigned word = reinterpret_cast<unsigned *>(bytes)[T]; // uninitialized_read
    out[T] = EITHER(word, (word & 0xff)) + 1;
}

KERNEL(temporaryBesideAnotherStore, 1, 32)
{
    out[T] = EITHER(Unset().values[in[0]], 0); out[T + 32] = 1; // undefined_value
}

__device__ int elementOf(int *values, int index)
{
    return values[index]; // out_of_bounds
}

KERNEL(firstMemberAsArgument, 1, 32)
{
    Halves halves = {};
    out[T] = elementOf(halves.low, in[EITHER(3, 2)]);
}

__device__ int constantAt(const int *values, int index)
{
    return values[index]; // out_of_bounds
}

KERNEL(firstMemberOfSharedStruct, 1, 1)
{
    __shared__ Halves common;
    common = Halves();
    out[T] = constantAt(common.low, in[EITHER(3, 2)]);
}

__device__ int sumOfTwo(const int *first, const int *second, int index)
{
    return first[0] + second[index];
}

__device__ int lastOf(const Halves &halves, const int *others)
{
    return halves.high[3] + others[0];
}

KERNEL(structBesideItsFirstMember, 1, 32)
{
    Halves halves = {};
    int *flat = reinterpret_cast<int *>(&halves);
    out[T] = elementOf(halves.low, in[2]);
    out[T] += elementOf(flat, in[6]);
    out[T] += sumOfTwo(halves.low, flat, in[6]);
    out[T] += sumOfTwo(halves.low, (int *)&halves, in[6]);
    out[T] += lastOf(halves, halves.low);
}

KERNEL(wideLoadAcrossRows, 1, 1)
{
    __shared__ __align__(16) int table[4][6];
    for (int k = 0; k < 24; ++k)
        table[k / 6][k % 6] = k;
    const int *row = table[in[1]];
    const int4 four = reinterpret_cast<const int4 *>(row)[EITHER(1, 0)]; // out_of_bounds
    out[T] = four.w;
}

KERNEL(wideStoreAcrossRows, 1, 1)
{
    __shared__ __align__(16) int table[4][6];
    reinterpret_cast<int4 *>(table[in[1]])[EITHER(1, 0) + T] = make_int4(1, 2, 3, 4); // out_of_bounds
}

#define FOUR_AT(element) (reinterpret_cast<int4 *>(&(element))[0])

KERNEL(wideAccessesOfWholeTable, 1, 6)
{
    __shared__ __align__(16) int table[4][6];
    reinterpret_cast<int4 *>(table[0])[T] = make_int4(1, 2, 3, 4);
    const int4 first = FOUR_AT(table[4 * T / 6][4 * T % 6]);
    const int4 second = *reinterpret_cast<int4 *>(&table[4 * T / 6][4 * T % 6]);
    out[T] = first.w + second.w;
}

__device__ void stepBackAndForth(int *__restrict__ from, int *__restrict__ to, int steps)
{
    for (int step = 0; step < steps; ++step) {
        *to = *from + 1; // undefined_value
        int *spare = from;
        from = to;
        to = spare;
    }
}

KERNEL(swappedRestrictPointers, 1, 32)
{
    stepBackAndForth(zeros + T, zeros + T + EITHER(0, 32), in[2]);
}

KERNEL(foldedBesideDecidedCondition, 1, 32)
{
    constexpr int width = 4;
    int gain FIX(= 1);
    out[T] = in[T] > 2 ? gain * in[T] : (width == sizeof(int) ? 1 : 2); // undefined_value
}

KERNEL(foldedBesideDecidedIf, 1, 32)
{
    int gain FIX(= 1);
    if (4 == sizeof(int)) out[T] = in[T] > 2 ? gain * in[T] : 1; // undefined_value
}

KERNEL(foldedOnSideNeverCompiled, 1, 32)
{
    int gain;
    out[T] = sizeof(int) == 2 ? (in[T] > 2 ? gain * in[T] : 1) : (in[T] > 3 ? 0 : 1);
}

KERNEL(stringWithNoEnd, 1, 1)
{
    char text[8];
    text[0] = 'a';
    FIX(text[1] = 0);
    printf("%d%% %*s\n", in[0], 2, text); // undefined_value
}

KERNEL(stringWithPrecision, 1, 1)
{
    char text[8];
    text[0] = 'a';
    printf("%.1s %p\n", text, text);
}
