#include "twins.cuh"

#include <cuda_fp16.h>

// Unset in the first four threads.
#define SOMETIMES_SET(type, name) \
    type name FIX(= 0);           \
    if (in[T] > 4)                \
    name = in[T]

#define EACH(index, count) for (int index = 0; index < count; ++index)

__device__ constexpr float missing = NAN;

struct Fields {
    unsigned low : 3, middle : 9, high : 4;
};

union Word {
    float number;
    unsigned bits;
};

KERNEL(maskFromMemory, 1, 32)
{
    __shared__ int staged[32];
    SOMETIMES_SET(int, value);
    staged[T] = value;
    __syncthreads();
    out[T] = staged[31 - T] & in[T]; // undefined_value
}

KERNEL(maskClearsUnsetBits, 1, 32)
{
    int value;
    if (in[T] > 4)
        value = in[T];
    const int keep = -(in[T] > 4);
    out[T] = (value & keep) + (value | ~keep);
}

KERNEL(shiftKeepsUnsetBits, 1, 32)
{
    SOMETIMES_SET(unsigned char, low);
    out[T] = (in[T] << 8 | low) >> in[3]; // undefined_value
}

KERNEL(shiftDropsUnsetBits, 1, 32)
{
    unsigned char low;
    if (in[T] > 4)
        low = in[T];
    const unsigned word = in[T] << (8 + T % 8) | low << T % 8;
    out[T] = __shfl_xor_sync(~0u, word, 8) >> (in[7] + T % 8);
}

KERNEL(permutationTakesUnsetByte, 1, 32)
{
    int value;
    if (in[T] > 4)
        value = in[T];
    out[T] = __byte_perm(in[T], value, zeros[0] + EITHER(0x3410, 0x3210)); // undefined_value
}

KERNEL(funnelTakesUnsetBits, 1, 32)
{
    unsigned high;
    if (in[T] > 4)
        high = in[T];
    out[T] = __funnelshift_r(in[T], high, in[3]) & EITHER(0x1fffffff, 0xfffffff); // undefined_value
}

KERNEL(insertionLeavesUnsetBits, 1, 32)
{
    unsigned word, field;
    if (in[T] > 4)
        word = in[T];
    asm("bfi.b32 %0, %1, %2, %3, 8;" : "=r"(word) : "r"(in[T]), "r"(word), "r"(in[7]));
    asm("bfe.u32 %0, %1, 8, %2;" : "=r"(field) : "r"(word), "r"(in[EITHER(8, 7)]));
    out[T] = field; // undefined_value
}

KERNEL(selectionTakesUnsetSide, 1, 32)
{
    int value, chosen;
    if (in[T] > 4)
        value = in[T];
    asm("{.reg .pred p; setp.gt.s32 p, %2, %3; selp.s32 %0, %1, 0, p;}" : "=r"(chosen) : "r"(value), "r"(in[T]), "r"(EITHER(3, 4)));
    out[T] = chosen; // undefined_value
}

KERNEL(bitFieldNeverSet, 1, 32)
{
    Fields fields;
    fields.low = T;
    fields.high = T;
    if (T > 0 FIX(|| true))
        fields.middle = in[T];
    out[T] = fields.low + fields.high;
    out[T] += fields.middle; // undefined_value
}

KERNEL(bitFieldsLeaveSpareBits, 1, 32)
{
    Fields fields;
    fields.low = fields.middle = fields.high = T;
    reinterpret_cast<Fields *>(out)[T] = fields;
}

KERNEL(unionNeverSet, 1, 32)
{
    Word word;
    if (T > 0 FIX(|| true))
        word.number = in[T];
    out[T] = word.bits; // undefined_value
}

KERNEL(oneByteOfWordIsUnset, 1, 32)
{
    __align__(4) char text[4];
    for (int k = 0; k < EITHER(3, 4); ++k)
        text[k] = in[k];
    out[T] = *reinterpret_cast<int *>(text); // undefined_value
}

KERNEL(unwrittenBytesAreMaskedAway, 1, 32)
{
    __shared__ int words[32];
    reinterpret_cast<short *>(words)[2 * T] = T;
    out[T] = words[T] & EITHER(0x1ffff, 0xffff); // uninitialized_read
}

KERNEL(oneRowOfProductIsUnset, 1, 32)
{
    unsigned left;
    if (T >= 4)
        left = zeros[T];
    float sums[4] = {};
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%5}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(left), "r"(zeros[T]));
    out[T] = sums[2] + sums[3];
    if (T >= EITHER(3, 4))
        out[T] = sums[0]; // undefined_value
}

KERNEL(foldedBesideSpelledNan, 1, 32)
{
#ifdef FIXED
    float weight = 2;
#else
    float weight;
#endif
    const float product = weight * in[T];
    reinterpret_cast<float *>(out)[T] = in[T] > 40 ? NAN : product; // undefined_value
}

KERNEL(foldedOnLineWithNan, 1, 32)
{
#ifdef FIXED
    double weight = 2;
#else
    double weight;
#endif
    reinterpret_cast<double *>(out)[T] = in[T] > 40 ? NAN : weight * in[T]; // undefined_value
}

KERNEL(foldedInOtherBranch, 1, 32)
{
#ifdef FIXED
    float weight = 1;
#else
    float weight;
#endif
    if (T < 16) {
        weight = in[0];
        out[T] = weight;
    } else {
        out[T] = weight * in[T]; // undefined_value
    }
}

KERNEL(nanIsMeant, 1, 32)
{
    float best, unused;
    const float none = NAN;
    if (T < 16)
        best = in[T];
    else
        best = missing;
    reinterpret_cast<float *>(out)[T] = T % 2 ? best * none : missing;
    if (in[0] < 0)
        out[T] = unused;
}

KERNEL(integerFoldedToZero, 1, 32)
{
#ifdef FIXED
    int stride = 1;
#else
    int stride;
#endif
    out[T] = in[T] + stride * T; // undefined_value
}

KERNEL(integerFoldedIntoVariable, 1, 32)
{
#ifdef FIXED
    int step = 1, sum = 0;
#else
    int step, sum = 0;
#endif
    for (int k = 0; k < in[3]; ++k)
        sum += step & in[k];
    out[T] = sum; // undefined_value
}

KERNEL(indexFoldedToZero, 1, 32)
{
#ifdef FIXED
    int index = 1;
#else
    int index;
#endif
    out[T] = in[index]; // undefined_value
}

KERNEL(conditionFolded, 1, 32)
{
#ifdef FIXED
    int limit = 1;
#else
    int limit;
#endif
    if (in[T] < limit) // undefined_value
        out[T] = 1;
}

KERNEL(foldedValueIsNotUsed, 1, 32)
{
    int bias, last;
    const int doubled = bias * 2;
    out[T] = in[0] < 0 ? doubled : 0;
    EACH(k, in[3]) {
        if (k > 0)
            out[T] += last * 2;
        last = in[k];
    }
}

KERNEL(ballotOfUnsetLanes, 1, 32)
{
    int isOdd;
    if (T < 16)
        isOdd = in[T] & 1;
    out[T] = __ballot_sync(~0u, isOdd) & EITHER(0x1ffff, 0xffff); // undefined_value
}

KERNEL(voteOfUnsetLanes, 1, 32)
{
    int isOdd;
    if (T < 20)
        isOdd = in[T] & 1;
    const int isAnyOdd = __any_sync(0xffffu << (T & 16), isOdd);
    if (T < EITHER(20, 16))
        out[T] = isAnyOdd; // undefined_value
}

KERNEL(blockCountsUnsetFlags, 1, 64)
{
    SOMETIMES_SET(int, flag);
    const int count = __syncthreads_count(flag); // undefined_value
    if (T == 63)
        out[0] = count;
}

KERNEL(atomicReturnsUnsetValue, 1, 32)
{
    __shared__ int next;
    SOMETIMES_SET(int, first);
    if (T == 0)
        next = first;
    __syncthreads();
    out[T] = atomicAdd(&next, 1); // undefined_value
}

KERNEL(memberOfTemporaryNeverSet, 1, 32)
{
    struct Pair {
        int first, second;
        __device__ Pair(int value) { first = FIX(second =) value; }
    };
    out[T] = Pair(in[T]).second; // undefined_value
}

KERNEL(matrixRowNeverWritten, 1, 32)
{
    __shared__ __align__(16) int rows[8][4];
    if (T < 28)
        rows[T / 4][T % 4] = in[T];
    __syncwarp();
    const unsigned address = __cvta_generic_to_shared(rows[T % 8]);
    unsigned pair;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(pair) : "r"(address)); // uninitialized_read
    if (T < EITHER(29, 28))
        out[T] = pair;
}

KERNEL(scalarOfEarlierTurn, 1, 32)
{
    for (int k = 0; k < in[1]; ++k) {
        int term FIX(= 0);
        if (k < in[0])
            term = in[T];
        zeros[T] += term; // undefined_value
    }
}

KERNEL(arrayOfEarlierTurn, 1, 32)
{
    for (int k = 0; k < in[1]; ++k) {
        int terms[2] FIX(= {});
        if (k < in[0])
            terms[1] = in[T];
        zeros[T] += terms[in[0]]; // undefined_value
    }
}

KERNEL(outerVariableIsCarried, 1, 32)
{
    float last;
    for (int k = 0; k < in[3]; ++k) {
        float now;
        if (k % 2 == 0)
            now = in[k];
        else
            now = last;
        zeros[T] += now;
        last = now;
    }
}

KERNEL(loopStartsItsVariablesScope, 1, 32)
{
    int k = 0;
    if (in[0] > 0) {
        float last;
        int kept[2];
        do {
            if (k > 0)
                zeros[T] += last + kept[in[0]];
            kept[1] = last = in[k];
        } while (++k < in[3]);
    }
    for (int round = 0; round < in[1]; ++round) {
        int last, kept[2];
        while (true) {
            if (k % 2 == 1)
                zeros[T] += last + kept[in[0]];
            kept[1] = last = in[k];
            if (++k % 2 == 0)
                break;
        }
    }
}

KERNEL(paddingOfWholeWords, 1, 32)
{
    struct Sample {
        char tag;
        double value;
    };
    reinterpret_cast<Sample *>(out)[T] = Sample{char(T), 1.0};
}

KERNEL(arrayOfAnEarlierTurnOfDo, 1, 32)
{
    int turn = 0;
    do {
        int few[2];
        if (EITHER(turn == 0, true))
            few[in[0]] = 1;
        out[T] = few[in[0]]; // undefined_value
    } while (++turn < 3);
}

KERNEL(arrayOfAnEarlierTurnOfElse, 1, 32)
{
    for (int turn = 0; turn < in[2]; ++turn) {
        if (turn == 0) {
            out[T] = 0;
        } else {
            int few[2];
            if (EITHER(turn == 1, true))
                few[in[0]] = 1;
            out[T] = few[in[0]]; // undefined_value
        }
    }
}

KERNEL(arrayOutlivesItsInnerLoop, 1, 32)
{
    int count = 0;
    for (int turn = 0; turn < in[1]; ++turn) {
        count = 0;
        {
            int few[4];
            do
                few[count] = count;
            while (++count < 4);
            out[T] = few[T % 4];
        }
        {
            int few[4];
            while (count > 0)
                few[--count] = 1;
            out[T] += few[T % 4];
        }
    }
}

KERNEL(maskedByAFactorOfZero, 1, 32)
{
    __shared__ int staged[32];
    if (T < 16)
        staged[T] = in[T];
    const int isValid = T < EITHER(17, 16);
    out[T] = isValid * staged[T]; // uninitialized_read
}

KERNEL(paddingIsCopiedAsynchronously, 1, 32)
{
    __shared__ int staged[32];
    if (T < 16)
        out[T] = 1;
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(staged + T));
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(to), "l"(out + T)); // uninitialized_read
    if (T < EITHER(17, 16))
        zeros[T] = staged[T];
}

KERNEL(unsetSourceOfACopy, 1, 32)
{
    __shared__ int staged[32];
    int index FIX(= 0);
    if (T > 0)
        index = T;
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(staged + T));
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(to), "l"(in + (index & 31))); // undefined_value
}

KERNEL(unsetHalfOfAStoredMatrix, 1, 32)
{
    __shared__ alignas(16) int staged[64];
    int first, second;
    if (T < EITHER(16, 32) * in[0])
        first = T;
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(staged + 4 * (T % 16)));
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(to), "r"(first), "r"(second));
    __syncwarp();
    out[T] = staged[T]; // undefined_value
}

KERNEL(shortTailInSharedBytes, 1, 32)
{
    __shared__ alignas(16) char bytes[512];
    for (int k = 0; k < EITHER(3, 4); ++k)
        reinterpret_cast<float *>(bytes)[4 * T + k] = k;
    const float4 four = reinterpret_cast<float4 *>(bytes)[T]; // uninitialized_read
    out[T] = four.x + four.y + four.z + four.w;
}

KERNEL(paddingInSharedBytes, 1, 32)
{
    struct alignas(16) Entry {
        int key;
        double value;
    };
    __shared__ alignas(16) char bytes[512];
    Entry *entries = reinterpret_cast<Entry *>(bytes);
    entries[T].key = 1;
    entries[T].value = 2;
    reinterpret_cast<Entry *>(out)[T] = entries[T];
}
