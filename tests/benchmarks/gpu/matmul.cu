#ifndef UNROLL
#define UNROLL 4
#endif

extern "C" __global__ void matmul(const float *A, const float *B, float *C, int n)
{
    constexpr int unroll = UNROLL;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || col >= n)
        return;
    float sum = 0.0f;
#pragma unroll unroll
    for (int k = 0; k < n; k++)
        sum += A[row * n + k] * B[k * n + col];
    C[row * n + col] = sum;
}
