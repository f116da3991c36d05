// Two outputs overlap their inputs, a scan's temporary storage is too small, and one input is unwritten. The other calls are correct.
#include <cub/device/device_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

int main() {
    const int n = 5003;
    static int host[2 * n];
    for (int i = 0; i < 2 * n; i++) host[i] = i;
    int *shifted, *summed, *exact, *adjacent, *kept, *scratch;
    cudaMalloc(&shifted, sizeof host);
    cudaMalloc(&summed, sizeof host);
    cudaMalloc(&exact, sizeof host);
    cudaMalloc(&adjacent, sizeof host);
    cudaMalloc(&kept, sizeof host);
    cudaMalloc(&scratch, 1024);
    for (int *array : {shifted, summed, exact, adjacent, kept}) cudaMemcpy(array, host, sizeof host, cudaMemcpyHostToDevice);
    size_t bytes = 1024;
    thrust::transform(thrust::device, shifted, shifted + n, shifted + 1, thrust::negate<int>());
    cub::DeviceScan::InclusiveSum(scratch, bytes, summed, summed + 1, n);
    thrust::transform(thrust::device, exact + 1, exact + n, exact + 1, thrust::negate<int>());
    thrust::transform(thrust::device, adjacent, adjacent + n, adjacent + n, thrust::negate<int>());
    thrust::unique(thrust::device, kept, kept + n);
    int *unfilled;
    cudaMalloc(&unfilled, sizeof host);
    thrust::unique(thrust::device, unfilled, unfilled + n);
    cub::DeviceScan::InclusiveSum(scratch + 252, bytes, exact, exact, n);
}
