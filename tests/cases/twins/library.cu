#include "twins.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;
using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

KERNEL(releaseStore, 2, 32)
{
    if (I == 0) {
        out[0] = in[0]; // race
        DeviceAtomic(*zeros).store(1, EITHER(cuda::memory_order_relaxed, cuda::memory_order_release));
    } else if (I == 32) {
        while (DeviceAtomic(*zeros).load(cuda::memory_order_acquire) == 0) { }
        out[1] = out[0];
    }
}

KERNEL(acquireLoad, 2, 32)
{
    if (I == 0) {
        out[0] = in[0]; // race
        DeviceAtomic(*zeros).store(1, cuda::memory_order_release);
    } else if (I == 32) {
        while (DeviceAtomic(*zeros).load(cuda::memory_order_relaxed) == 0) { }
        FIX(cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device));
        out[1] = out[0];
    }
}

KERNEL(sequentiallyConsistentCounter, 4, 32)
{
    out[I] = in[I];
    if (DeviceAtomic(*zeros).fetch_add(1) == 127) {
        for (int k = 0; k < 128; ++k)
            zeros[1] += out[k];
    }
}

KERNEL(tilesOfEight, 1, 64)
{
    __shared__ int staged[64];
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    staged[T] = in[T];
    tile.sync();
    out[T] = staged[T ^ EITHER(8, 4)]; // race
}

KERNEL(reductionOverFourWarps, 2, 256)
{
    const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
    out[I] = cg::reduce(tile, in[I], cg::plus<int>());
}

KERNEL(copyNotAwaited, 1, 64)
{
    __shared__ int staged[64];
    __pipeline_memcpy_async(&staged[T], &in[T], sizeof(int));
    __pipeline_commit();
    FIX(__pipeline_wait_prior(0));
    __syncthreads();
    out[T] = staged[63 - T]; // race
}

KERNEL(copyAwaitedAfterBarrier, 1, 64)
{
    __shared__ int staged[64];
    __pipeline_memcpy_async(&staged[T], &in[T], sizeof(int));
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    FIX(__syncthreads());
    out[T] = staged[63 - T]; // race
}

KERNEL(twoStagePipeline, 1, 64)
{
    __shared__ int stages[2][64];
    int sum = 0;
    __pipeline_memcpy_async(&stages[0][T], &in[T], sizeof(int));
    __pipeline_commit();
    for (int round = 0; round < 4; ++round) {
        __pipeline_memcpy_async(&stages[(round + 1) % 2][T], &in[64 * (round + 1) + T], sizeof(int));
        __pipeline_commit();
        __pipeline_wait_prior(EITHER(2, 1));
        __syncthreads();
        sum += stages[round % 2][63 - T]; // race
        __syncthreads();
    }
    __pipeline_wait_prior(0);
    out[T] = sum;
}

KERNEL(groupCopy, 1, 64)
{
    __shared__ __align__(16) int staged[128];
    const auto block = cg::this_thread_block();
    cg::memcpy_async(block, staged, in, cuda::aligned_size_t<4>(sizeof staged));
    EITHER(block.sync(), cg::wait(block));
    out[T] = staged[127 - T]; // race
}

#pragma nv_diag_suppress static_var_with_dynamic_init

KERNEL(splitBarrier, 1, 96)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int staged[96];
    if (T == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    FIX(staged[T] = in[T]);
    auto token = barrier.arrive();
    EITHER(staged[T] = in[T], );
    barrier.wait(cuda::std::move(token));
    out[T] = staged[95 - T]; // race
}

KERNEL(unsetTermOfTileSum, 1, 32)
{
    int term FIX(= 0);
    if (T > 0)
        term = in[T];
    const int sum = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), term, cg::plus<int>());
    if (T == 0)
        out[0] = sum; // undefined_value
}
