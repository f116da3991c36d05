// At each step half as many threads add, until one value is left. BLOCK is
// a power of two.
template <int BLOCK>
__global__ void reduce(const int *in, int *total, int n)
{
    __shared__ int partial[BLOCK];

    int i = blockIdx.x * BLOCK + threadIdx.x;
    partial[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();

    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}
