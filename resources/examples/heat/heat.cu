// Each pass moves every cell towards its neighbours. The edges wrap round.
__global__ void diffuse(const float *now, float *next, int n)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= n || row >= n)
        return;

    float around = now[(row + n - 1) % n * n + col]
        + now[(row + 1) % n * n + col] + now[row * n + (col + n - 1) % n]
        + now[row * n + (col + 1) % n];
    next[row * n + col] = 0.2f * (now[row * n + col] + around);
}
