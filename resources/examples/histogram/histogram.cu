// Each block counts in shared memory first, so that few atomics reach
// global memory.
__global__ void histogram(const float *samples, unsigned *bins, int n)
{
    __shared__ unsigned counts[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        counts[bin] = 0;
    __syncthreads();

    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) {
        int bin = floorf((samples[i] + 4) * (BINS / 8.0f));
        atomicAdd(&counts[min(max(bin, 0), BINS - 1)], 1u);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        atomicAdd(&bins[bin], counts[bin]);
}
