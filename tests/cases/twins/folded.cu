// Reads of variables that no path sets, which the compiler replaces by constants.
#include "twins.cuh"

#define PRODUCT(a, b) ((a) * (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SCALED(value) (gain * (value))
#define DECLARE_GAIN int gain FIX(= 2)
#define CLEAR_GAIN gain = 0
#define ASSIGN(to, value) ((to) = (value))
#define STORE_BOTH(first, second) \
    do {                          \
        zeros[T] = (first);       \
        out[T] = (second);        \
    } while (0)

__device__ void raise(bool &flag)
{
    flag = true;
}

__device__ int ignoreFirst(int, int second)
{
    return second;
}

KERNEL(foldedInFirstSide, 1, 32)
{
    int gain FIX(= 2);
    out[T] = T > 3 ? gain * in[T] : 7; // undefined_value
}

KERNEL(foldedInLastSide, 1, 32)
{
    int gain FIX(= 2);
    const int value = T < 8 ? 1 : T < 16 ? 2 : in[T] * gain;
    out[T] = value; // undefined_value
}

KERNEL(foldedInSideThatIsNotTaken, 1, 32)
{
    int gain;
    bool isSet;
    out[T] = T > 40 ? gain * in[T] : 7;
    out[T] += T < 40 ? 7 : gain * in[T];
    if (T > 40 && isSet)
        out[T] = 1;
    if (T < 40 || isSet || gain * in[T] > 0)
        out[T] = 2;
    if (T < 40) out[T] = 3; else out[T] = gain * in[T];
}

KERNEL(foldedAfterAnd, 1, 32)
{
    bool isFound FIX(= false);
    for (int k = 0; k < in[3] && !isFound; ++k) // undefined_value
        out[T] = k;
}

KERNEL(foldedBeforeOr, 1, 32)
{
    bool isDone FIX(= false);
    if (isDone || T > 3) // undefined_value
        out[T] = 1;
}

KERNEL(foldedFlagAlone, 1, 32)
{
    bool isDone FIX(= false);
    if (isDone) // undefined_value
        out[T] = 1;
}

KERNEL(foldedBesideAChoice, 1, 32)
{
    int gain FIX(= 2);
    out[T] = (T > 3 ? 1 : 2) + gain * in[T]; // undefined_value
}

KERNEL(foldedInMacrosArgument, 1, 32)
{
    int gain FIX(= 2);
    out[T] = PRODUCT(gain, in[T]); // undefined_value
}

KERNEL(foldedInMacrosCondition, 1, 32)
{
    char best FIX(= 0);
    out[T] = LARGER(best, in[T]); // undefined_value
}

KERNEL(foldedInMacrosBody, 1, 32)
{
    DECLARE_GAIN;
    out[T] = SCALED(in[T]); // undefined_value
}

KERNEL(foldedInMacroOfStatements, 1, 32)
{
    int gain FIX(= 2);
    STORE_BOTH(1, gain * in[T]); // undefined_value
}

KERNEL(foldedInElseOfOneLine, 1, 32)
{
    int gain FIX(= 2);
    if (T < 8) out[T] = 3; else out[T] = gain * in[T]; // undefined_value
}

KERNEL(foldedPastABranch, 1, 32)
{
    int gain FIX(= 2), value = 1;
    if (T > 3)
        value = gain * in[T];
    out[T] = value; // undefined_value
}

KERNEL(foldedValuesAreNotUsed, 1, 32)
{
    int gain, value = 1, other = 5;
    if (T > 3) {
        value = gain * in[T];
        other = 0;
        zeros[T] = 0;
    }
    const int chosen = T > 3 ? gain * in[T] : 1;
    out[T] = other + sizeof(gain) + ignoreFirst(gain, 2); const int spare = gain * in[T];
    if (T <= 3)
        out[T] = value + chosen;
}

KERNEL(setOutOfSight, 1, 32)
{
    int gain, lane, first, second, third;
    bool flag;
    CLEAR_GAIN;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    ASSIGN(first, 2);
    (T < 40 ? second : first) = 3;
#if __CUDA_ARCH__ >= 300
    third = 1;
#endif
    raise(flag);
    out[T] = gain * lane * first * second * third;
    if (flag && T > 3)
        out[T] = 1;
}

KERNEL(setInIncludedFile, 1, 32)
{
    int gain;
#include "set_gain.inc"
    out[T] = gain * in[T];
}
