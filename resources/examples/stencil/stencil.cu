#define RADIUS 2

// Filled from the buffer of the same name, as cudaMemcpyToSymbol would.
__constant__ float weights[2 * RADIUS + 1];

// Each block copies its part of the input, and RADIUS more on each side,
// into shared memory.
__global__ void smooth(const float *in, float *out, int n)
{
    extern __shared__ float window[];

    int first = blockIdx.x * blockDim.x;
    for (int j = threadIdx.x; j < blockDim.x + 2 * RADIUS;
         j += blockDim.x) {
        int from = first + j - RADIUS;
        window[j] = from >= 0 && from < n ? in[from] : 0;
    }
    __syncthreads();

    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; ++k)
        sum += weights[k] * window[threadIdx.x + k];
    if (first + threadIdx.x < n)
        out[first + threadIdx.x] = sum;
}
