// The first two parents of child_races.cu and the last child of child_mistakes.cu, changed as their findings advise.
__global__ void twice(int *v) { v[threadIdx.x] *= 2; }
__global__ void third(int *v) { v[threadIdx.x] += 3; }
__global__ void clear(int *v) { v[threadIdx.x] = 0; }

__global__ void withBarrier(int *v) {
    v[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x == 0) twice<<<1, 64>>>(v);
}
__global__ void laterInTheTail(int *v) {
    twice<<<1, 64, 0, cudaStreamFireAndForget>>>(v);
    third<<<1, 64, 0, cudaStreamTailLaunch>>>(v);
}
__global__ void passesABlock() { clear<<<1, 32>>>(static_cast<int *>(malloc(32 * sizeof(int)))); }

int main() {
    int *v;
    cudaMalloc(&v, 64 * sizeof(int));
    withBarrier<<<1, 64>>>(v);
    laterInTheTail<<<1, 1>>>(v);
    passesABlock<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
