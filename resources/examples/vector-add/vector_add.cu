// Change anything, then press Ctrl+Enter to run it again.
// Or paste a kernel of your own over this one.

__global__ void vectorAdd(const float *A, const float *B, float *C, int n)
{
    // Every thread runs this function, each with its own index.
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    // The last block has more threads than there are elements left.
    if (i < n)
        C[i] = A[i] + B[i];
}
