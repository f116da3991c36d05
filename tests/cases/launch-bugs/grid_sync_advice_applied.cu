// grid_sync_plain_launch.cu, changed as its finding advises.
#include <cooperative_groups.h>

__global__ void wait() { cooperative_groups::this_grid().sync(); }

int main() {
    cudaLaunchCooperativeKernel((void *)wait, 2, 32, nullptr);
    return cudaDeviceSynchronize();
}
