// A block loads a tile of A and a tile of B into shared memory, where each
// value is used TILE times. TILE comes from the Constants panel.
__global__ void matmulTiled(const float *A, const float *B, float *C, int n)
{
    __shared__ float tileA[TILE][TILE];
    __shared__ float tileB[TILE][TILE];

    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty;
    int col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        int x = start + tx, y = start + ty;
        tileA[ty][tx] = row < n && x < n ? A[row * n + x] : 0;
        tileB[ty][tx] = col < n && y < n ? B[y * n + col] : 0;
        __syncthreads(); // the tiles are complete

        for (int k = 0; k < TILE; ++k)
            sum += tileA[ty][k] * tileB[k][tx];
        __syncthreads(); // nobody still reads them
    }
    if (row < n && col < n)
        C[row * n + col] = sum;
}
