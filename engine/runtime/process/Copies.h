#pragma once

#include "engine/runtime/process/Process.h"

namespace kernelpad::runtime {

// Refuses boxes that leave their allocations, and a direction that the pointers contradict.
Status<> checkCopy(Process &process, const CopyWork &work, cudaMemcpyKind kind);
Status<> checkFill(Process &process, const FillWork &work);

// cudaMemcpy() and cudaMemset() for any box: they check, submit, and wait where CUDA does.
Status<> copy(Process &process, const CopyWork &work, cudaMemcpyKind kind, cudaStream_t stream, bool isAsync);
Status<> fill(Process &process, const FillWork &work, cudaStream_t stream, bool isAsync);

// To or from a part of a __device__ or __constant__ variable.
struct SymbolCopy {
    const void *symbol = nullptr;
    const void *other = nullptr;
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
    cudaMemcpyKind kind = cudaMemcpyDefault;
    bool isToSymbol = false;
};

Status<CopyWork> copyOf(Process &process, const SymbolCopy &request);
Status<CopyWork> copyOf(Process &process, const cudaMemcpy3DParms &parameters);
cudaMemcpy3DParms parametersOf(const CopyWork &work);

// Where a box of this size lies in the array. The position's x is in bytes.
Status<Box> boxInArray(Process &process, cudaArray_const_t array, const cudaPos &position, Box box);

// How a cudaArray_t lies in device memory. The part of the API that makes arrays adds and removes these.
struct ArrayLayouts {
    struct Layout {
        Box box; // the whole array
        std::uint64_t elementBytes = 1;
    };

    std::map<cudaArray_const_t, Layout> arrays;
};

} // namespace kernelpad::runtime
