// Pass p adds the value 2^p places to the left. The launch repeats, and in
// and out swap after each pass.
__global__ void scanStep(const int *in, int *out, int distance, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = i >= distance ? in[i] + in[i - distance] : in[i];
}
