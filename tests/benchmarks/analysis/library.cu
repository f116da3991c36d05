// As everyday.cu, but these take seconds to compile.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cuda_pipeline.h>
#include <mma.h>

KERNEL(tileReduce)
{
    namespace cg = cooperative_groups;
    const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    const float sum = cg::reduce(tile, a[I], cg::plus<float>());
    if (tile.thread_rank() == 0)
        c[I / 32] = sum;
}

KERNEL(cubScan)
{
    using Scan = cub::BlockScan<float, 256>;
    __shared__ Scan::TempStorage storage;
    float sum;
    Scan(storage).ExclusiveSum(a[I], sum);
    c[I] = sum;
}

KERNEL(asyncCopy)
{
    __shared__ float tile[256];
    __pipeline_memcpy_async(&tile[threadIdx.x], &a[I], sizeof(float));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    c[I] = tile[255 - threadIdx.x];
}

// Each working warp has a tile of the product of a side / 2 x 32 matrix and a 32 x side / 2 one.
KERNEL(wmmaProduct)
{
    using namespace nvcuda::wmma;
    const int size = side / 2, tile = I / 32, row = tile / (size / 16) * 16, column = tile % (size / 16) * 16;
    if (row >= size)
        return;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0);
    for (int k = 0; k < 32; k += 16) {
        load_matrix_sync(left, (half *)a + row * 32 + k, 32);
        load_matrix_sync(right, (half *)b + k * size + column, size);
        mma_sync(sums, left, right, sums);
    }
    store_matrix_sync(c + row * size + column, sums, size, mem_row_major);
}
