#ifdef _WIN32
int wmain() {
#else
int main() {
#endif
#define LATE 2
    const char *s = R"x(})x"; char c = '{';
}
#if __CUDA_ARCH__ >= 600 && CUDART_VERSION > 9000
__global__ void k(int *p) { *p = LATE; }
#endif
#ifndef __global__
#define __global__
#endif
#ifdef __DRIVER_TYPES_H__
static const char *nameOf(cudaError_t error) { return cudaGetErrorName(error); }
#endif
