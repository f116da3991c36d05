// Each kernel here is run twice by tests/engine/tst_analysis.cpp: with its mistake, and with -DFIXED.
// A comment that starts with the kind of a finding marks a line that the mistaken version must be reported on, and
// no other kind may be reported. The corrected version, and a kernel with no mark, must be silent.
//
// Comments before a kernel may say more. They go on in lines that are indented by two more spaces.
// - Advice: that of the first finding of the last marked kind, with lines counted from the kernel's first.
//   The correction does just that.
// - Project:, Launch: a line of TOML for that table
// - Buffer:, Argument: a fourth one
// The last four may be written `wrong => right`.
#pragma once

#ifdef FIXED
#define FIX(...) __VA_ARGS__
#define EITHER(wrong, right) right
#else
#define FIX(...)
#define EITHER(wrong, right) wrong
#endif

// Each buffer has 4,096 ints: `in` counts from 1, `out` is uninitialised and `zeros` is zeroed.
#define KERNEL(name, blocks, threads) extern "C" __global__ void name(int *in, int *out, int *zeros)
#define KERNEL_WITH(name, blocks, threads, fourth) extern "C" __global__ void name(int *in, int *out, int *zeros, fourth)

#define T threadIdx.x
#define B blockIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
