#pragma once

#include "engine/device/TensorMap.h"
#include "engine/runtime/core/Status.h"

#include <cuda.h>

// The arguments of cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col, after the first.
namespace kernelpad::runtime {

Status<TensorMapSpec> tiledMapSpec(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                                   const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *elementStrides,
                                   CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                   CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);
Status<TensorMapSpec> im2colMapSpec(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                                    const cuuint64_t *strides, const int *lowerCorner, const int *upperCorner,
                                    cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *elementStrides,
                                    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);

} // namespace kernelpad::runtime
