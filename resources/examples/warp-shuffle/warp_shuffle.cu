// The 32 lanes of a warp pass values from register to register, with no
// shared memory.
__global__ void sumByWarps(const int *in, int *total, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = i < n ? in[i] : 0; // lanes past the end still take part

    for (int offset = 16; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);

    if (threadIdx.x % 32 == 0)
        atomicAdd(total, value);
}
