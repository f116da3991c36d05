// Each parent makes one mistake.
__global__ void twice(int *v) { v[threadIdx.x] *= 2; }
__global__ void third(int *v) { v[threadIdx.x] += 3; }

__global__ void noBarrier(int *v) {
    v[threadIdx.x] = threadIdx.x + 1;
    if (threadIdx.x == 0) twice<<<1, 64>>>(v);
}
__global__ void twoStreams(int *v) {
    twice<<<1, 64, 0, cudaStreamFireAndForget>>>(v);
    third<<<1, 64, 0, cudaStreamFireAndForget>>>(v);
}
__global__ void copyOut(int *v, int *to) { to[threadIdx.x] = v[threadIdx.x]; }
__global__ void siblingOnlyReads(int *v, int *to) {
    copyOut<<<1, 64, 0, cudaStreamFireAndForget>>>(v, to);
    third<<<1, 64, 0, cudaStreamFireAndForget>>>(v);
}
__global__ void counted(int *v, int *count) { v[threadIdx.x] += 1 + atomicAdd(count, 1) % 2; }
__global__ void atomicsOrderNothing(int *v, int *count) {
    for (int i = 0; i < 2; ++i) counted<<<1, 64, 0, cudaStreamFireAndForget>>>(v, count);
}
__global__ void late(int *v) { v[threadIdx.x] += 5; }
__global__ void eventTooEarly(int *v) {
    cudaStream_t first, second;
    cudaEvent_t done;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
    cudaEventRecord(done, first);
    late<<<1, 64, 0, first>>>(v);
    cudaStreamWaitEvent(second, done, 0);
    third<<<1, 64, 0, second>>>(v);
}
__global__ void countsBlocks(int *v, int *count) {
    v[blockIdx.x] = -1;
    if (atomicAdd(count, 1) % 2 == 1) third<<<1, 2>>>(v);
}
__global__ void warpMeetsEarly(int *v) {
    __syncwarp();
    v[threadIdx.x] = -2;
    if (threadIdx.x == 0) third<<<1, 32>>>(v);
}

int main() {
    int *v, *to;
    cudaMalloc(&to, 64 * sizeof(int));
    cudaMalloc(&v, 64 * sizeof(int));
    noBarrier<<<1, 64>>>(v);
    twoStreams<<<1, 1>>>(v);
    siblingOnlyReads<<<1, 1>>>(v, to);
    cudaMemset(to, 0, sizeof(int));
    atomicsOrderNothing<<<1, 1>>>(v, to);
    eventTooEarly<<<1, 1>>>(v);
    countsBlocks<<<2, 1>>>(v, to);
    warpMeetsEarly<<<1, 32>>>(v);
    cudaDeviceSynchronize();
}
