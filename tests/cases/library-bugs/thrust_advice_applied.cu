// The first two calls of thrust_ranges_overlap.cu, changed as their findings advise: the outputs are apart from the
// inputs, and the scan's temporary storage is its own.
#include <cub/device/device_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

int main() {
    const int n = 5003;
    static int host[2 * n];
    for (int i = 0; i < 2 * n; i++) host[i] = i;
    int *shifted, *summed;
    cudaMalloc(&shifted, sizeof host);
    cudaMalloc(&summed, sizeof host);
    for (int *array : {shifted, summed}) cudaMemcpy(array, host, sizeof host, cudaMemcpyHostToDevice);
    thrust::transform(thrust::device, shifted, shifted + n, shifted + n, thrust::negate<int>());
    void *scratch = nullptr;
    size_t bytes = 0;
    cub::DeviceScan::InclusiveSum(scratch, bytes, summed, summed + n, n);
    cudaMalloc(&scratch, bytes);
    cub::DeviceScan::InclusiveSum(scratch, bytes, summed, summed + n, n);
    return cudaDeviceSynchronize();
}
