#include <cufft.h>
#include <cuda/std/limits>

#if defined(__linux__)
#define SCALE 2
#elif defined(_WIN32)
#define SCALE 3
#else
#error This system is unknown.
#endif

__global__ void square(cufftComplex *signal, cufftReal *power)
{
    signal[threadIdx.x] = cuCmulf(signal[threadIdx.x], signal[threadIdx.x]);
    power[threadIdx.x] = fminf(SCALE * signal[threadIdx.x].x, cuda::std::numeric_limits<float>::max());
}

int main()
{
    cufftHandle plan;
    return cufftPlan1d(&plan, 64, CUFFT_C2C, 1);
}
