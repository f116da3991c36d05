// Of random points in the unit square, a share of π / 4 lies within 1 of
// the corner.
__global__ void countInside(const float *x, const float *y,
                            unsigned *inside, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] * x[i] + y[i] * y[i] <= 1.0f)
        atomicAdd(inside, 1u);
}

// A second launch starts only when every thread of the first has finished.
__global__ void estimate(const unsigned *inside, float *pi, int n)
{
    *pi = 4.0f * *inside / n;
}
