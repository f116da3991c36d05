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

int main() {
    int *v, *to;
    cudaMalloc(&to, 64 * sizeof(int));
    cudaMalloc(&v, 64 * sizeof(int));
    noBarrier<<<1, 64>>>(v);
    twoStreams<<<1, 1>>>(v);
    siblingOnlyReads<<<1, 1>>>(v, to);
    cudaDeviceSynchronize();
}
