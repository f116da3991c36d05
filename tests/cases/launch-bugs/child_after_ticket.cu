// Correct, but in ways that the search does not follow from one grid to another.
__global__ void total(const int *parts, int *sum) { *sum = parts[0] + parts[1]; }
__global__ void lastBlockLaunches(int *parts, unsigned *tickets, int *sum) {
    parts[blockIdx.x] = blockIdx.x + 1;
    __threadfence();
    if (atomicAdd(tickets, 1) == gridDim.x - 1) total<<<1, 1>>>(parts, sum);
}

__global__ void share(int *parts, int own, unsigned *tickets, int *sum) {
    parts[own] = own + 5;
    __threadfence();
    if (atomicAdd(tickets, 1) == 1) *sum = parts[0] + parts[1];
}
__global__ void lastChildSums(int *parts, unsigned *tickets, int *sum) {
    for (int own = 0; own < 2; ++own) share<<<1, 1, 0, cudaStreamFireAndForget>>>(parts, own, tickets, sum);
}

int main() {
    int *parts, *sum;
    unsigned *tickets;
    cudaMalloc(&parts, 2 * sizeof(int));
    cudaMalloc(&sum, sizeof(int));
    cudaMalloc(&tickets, 2 * sizeof(unsigned));
    cudaMemset(tickets, 0, 2 * sizeof(unsigned));
    lastBlockLaunches<<<2, 1>>>(parts, tickets, sum);
    lastChildSums<<<1, 1>>>(parts, tickets + 1, sum);
    cudaDeviceSynchronize();
}
