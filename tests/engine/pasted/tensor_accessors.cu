#include <torch/extension.h>
__global__ void k(torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits> rows)
{
    CUDA_KERNEL_LOOP(i, rows.size(1))
        rows[0][i] += rows[1][i];
}
