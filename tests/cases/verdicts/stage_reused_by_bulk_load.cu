#include <cuda/barrier>

using Barrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

// Neither loop needs a proxy fence: the first only reads the stage, and the second leaves the choice of copy to the library.
__global__ void reverse(const int *in, int *out)
{
    __shared__ alignas(16) int stage[64];
    __shared__ Barrier empty, full;
    const cuda::aligned_size_t<16> bytes(sizeof stage);
    if (threadIdx.x == 0) {
        init(&empty, 64);
        init(&full, 64);
    }
    __syncthreads();
    for (int row = 0; row < 3; ++row) {
        if (threadIdx.x == 0) {
            cuda::device::memcpy_async_tx(stage, in + row * 64, bytes, full);
            cuda::device::barrier_expect_tx(full, bytes);
        }
        full.arrive_and_wait();
        out[row * 64 + threadIdx.x] = stage[63 - threadIdx.x] + 1;
        auto token = empty.arrive();
        if (threadIdx.x == 0) empty.wait(cuda::std::move(token));
    }
    for (int row = 3; row < 6; ++row) {
        if (threadIdx.x == 0) cuda::memcpy_async(stage, in + row * 64, bytes, full);
        full.arrive_and_wait();
        stage[threadIdx.x] += 1;
        __syncthreads();
        out[row * 64 + threadIdx.x] = stage[63 - threadIdx.x];
        __syncthreads();
    }
}
