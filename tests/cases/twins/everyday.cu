// Undefined values and broken promises in everyday code.
#include "twins.cuh"

struct Best {
    float value;
    int index;
};

struct Shape {
    int kind;
    union {
        int side;
        float radius;
    };
};

template <class Body>
__device__ void forEach(int count, Body body)
{
    for (int index = 0; index < count; ++index)
        body(index);
}

__device__ Best better(Best a, Best b)
{
    return a.value > b.value ? a : b;
}

KERNEL(switchWithoutDefault, 1, 32)
{
    int weight;
    switch (in[T] % 4) {
    case 0: weight = 1; break;
    case 1: weight = 2; break;
    case 2: weight = 4; break;
    FIX(default: weight = 0;)
    }
    out[T] = weight * 3; // undefined_value
}

KERNEL(capturedSumUnset, 1, 32)
{
    int sum FIX(= 0);
    forEach(4, [&](int k) { sum += in[k]; });
    out[T] = sum; // undefined_value
}

KERNEL(capturedByValueUnset, 1, 32)
{
    int scale FIX(= 2);
    forEach(1, [=](int) {
        out[T] = scale * in[T]; // undefined_value
    });
}

KERNEL(partialWarpSum, 1, 48)
{
    float v = in[T];
    const unsigned mask = __activemask();
    for (int d = 16; d > 0; d /= 2) {
        const float other = __shfl_down_sync(mask, v, d);
        FIX(if (T + d < blockDim.x))
        v += other;
    }
    if (T % 32 == 0) out[T / 32] = v; // undefined_value
}

KERNEL(averageOfEmptyCluster, 1, 32)
{
    int count = 0, sum = 0;
    for (int k = 0; k < 8; ++k) if (in[k] == T) { ++count; sum += k; }
    out[T] = EITHER(sum / count, count ? sum / count : 0); // undefined_value
}

KERNEL(pairThroughCall, 1, 32)
{
    Best best; best.value = 5;
    FIX(best.index = 0);
    best = better(best, Best{float(in[T]), 1});
    out[T] = best.index; // undefined_value
}

KERNEL(taggedUnionUnset, 1, 32)
{
    Shape shape;
    shape.kind = 1;
    FIX(shape.side = 2);
    out[T] = shape.side * shape.side; // undefined_value
}

KERNEL(exponentOfUnset, 1, 32)
{
    float x FIX(= 1); int e;
    if (T > 0) x = T;
    frexpf(x, &e);
    out[T] = e; // undefined_value
}

KERNEL(carryOfUnset, 1, 32)
{
    unsigned low FIX(= 0), high;
    if (T > 0) low = T;
    asm("add.cc.u32 %0, %0, 5; addc.u32 %1, 0, 0;" : "+r"(low), "=r"(high));
    out[T] = high; // undefined_value
}

KERNEL(restrictAliasesLate, 1, 32)
{
    const auto both = [](int *__restrict__ d, const int *__restrict__ s) {
        d[0] = 1; d[32] = s[0]; // undefined_value
    };
    for (int k = 0; k < 200; ++k) both(zeros + T, in + T);
    both(zeros + T, EITHER(zeros, in) + T);
}

KERNEL(ldgOfVectorBesideStore, 1, 32)
{
    zeros[8 * T + EITHER(3, 4)] = 1;
    out[T] = __ldg(reinterpret_cast<int4 *>(zeros) + 2 * T).w; // undefined_value
}

KERNEL(ctorTemporaryInSum, 1, 32)
{
    struct Acc { float v[2]; __device__ Acc() { FIX(v[0] = v[1] = 0); } };
    out[T] = Acc().v[in[0]] + 1.f; out[T + 32] = 1; // undefined_value
}

KERNEL(unusedUnsetEverywhere, 1, 32)
{
    float prefetched[4], spare;
    for (int k = 0; k < 4; ++k) if (T + k < 30) prefetched[k] = in[T + k];
    float copy[4];
    for (int k = 0; k < 4; ++k) copy[k] = prefetched[k] * 2;
    const float other = __shfl_xor_sync(~0u, copy[3], 1);
    spare = other / in[0];
    for (int k = 0; k < 4; ++k) if (T + k < 30) out[4 * T + k] = copy[k];
}

KERNEL(broadcastFromLeader, 1, 32)
{
    int base;
    if (T == 0) base = atomicAdd(zeros, 32);
    base = __shfl_sync(~0u, base, 0);
    float x; double y;
    if (T == 5) { x = 1; y = 2; }
    out[base + T] = __shfl_sync(~0u, x, 5) + __shfl_sync(~0u, y, 5);
}

KERNEL(emptyUnionIsCopied, 1, 32)
{
    Shape shape;
    shape.kind = 0;
    reinterpret_cast<Shape *>(out)[T] = shape;
}
