// One mistake between the host and the device for each argument.
#include <cassert>
#include <cstring>
#include <string>
#include "expect.h"

__device__ int table[32];
__global__ void set(int* v, int value) { v[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void sum(const int* v, int* out) { atomicAdd(out, v[threadIdx.x]); }
__global__ void greet() { printf("hello\n"); }
__global__ void insist(int n) { assert(n > 0); }
int deeper(int n) { volatile int room[64] = {n}; return n < 0 ? 0 : deeper(n + 1) + room[0]; }
__global__ void awaitFlag(volatile int* flag);
int main(int, char** arguments) {
    const std::string mistake = arguments[1];
    int *v, *out, *managed;
    OK(cudaMalloc(&v, 256));
    OK(cudaMalloc(&out, 4));
    OK(cudaMemset(out, 0, 4));
    OK(cudaMallocManaged(&managed, 256));
    cudaStream_t apart;
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    OK(cudaDeviceSynchronize());

    if (mistake == "lost_output") greet<<<1, 1>>>();
    if (mistake == "variable_as_argument") set<<<1, 32>>>(table, 1);
    if (mistake == "device_memory_to_memset") memset(v, 0, strlen(arguments[1]));
    if (mistake == "device_memory_to_puts") puts((char*)v);
    if (mistake == "endless_host_recursion") return deeper(0);
    if (mistake == "freed_managed_memory") {
        OK(cudaFree(managed));
        managed[3] = 1;
    }
    if (mistake == "unwritten_managed_memory") {
        set<<<1, 32>>>(managed, 1);
        OK(cudaDeviceSynchronize());
        printf("%d\n", managed[40]);
    }
    if (mistake == "unwritten_there_and_back") {
        std::vector<int> host(64);
        set<<<1, 16>>>(v, 1);
        OK(cudaMemcpy(host.data(), v, 256, cudaMemcpyDeviceToHost));
        OK(cudaMemcpy(managed, host.data(), 256, cudaMemcpyHostToDevice));
        sum<<<1, 32>>>(managed, out);
    }
    if (mistake == "nonblocking_stream") {
        set<<<1, 32, 0, apart>>>(v, 1);
        fetch(v);
    }
    if (mistake == "graph_without_edge") {
        cudaGraph_t graph;
        cudaGraphNode_t node;
        cudaGraphExec_t ready;
        const cudaMemsetParams ones{v, 0, 1, 4, 32, 1};
        void* parameters[] = {&v, &out};
        const cudaKernelNodeParams launch{(void*)sum, dim3(1), dim3(32), 0, parameters};
        OK(cudaGraphCreate(&graph, 0));
        OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &ones));
        OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
        OK(cudaGraphInstantiate(&ready, graph, 0));
        OK(cudaGraphLaunch(ready, apart));
    }
    if (mistake == "sticky_assert") {
        insist<<<1, 1>>>(0);
        OK(cudaGetLastError());
        EXPECT(cudaDeviceSynchronize() == cudaErrorAssert && cudaGetLastError() == cudaErrorAssert);
        EXPECT(cudaMalloc(&v, 4) == cudaErrorAssert);
        puts("sticky");
    }
    if (mistake == "host_array_too_short") {
        int* host = (int*)malloc(64);
        OK(cudaMemcpy(host, v, 256, cudaMemcpyDeviceToHost));
    }
    if (mistake == "failed_copy_is_the_cause") {
        std::vector<int> host(128, 1);
        cudaMemcpy(v, host.data(), 512, cudaMemcpyHostToDevice);
        sum<<<1, 32>>>(v, out);
    }
    if (mistake == "goes_on_after_failed_launch") {
        set<<<1, 2048>>>(v, 1);
        puts(cudaGetErrorName(cudaGetLastError()));
        sum<<<1, 32>>>(v, out);
    }
    if (mistake == "call_that_is_lacking") {
        cudaIpcMemHandle_t handle;
        OK(cudaIpcGetMemHandle(&handle, v));
    }
    if (mistake == "error_overwritten") {
        cudaError_t status = cudaMemset(v, 0, 512);
        status = cudaDeviceSynchronize();
        OK(status);
    }
    if (mistake == "flag_never_set") {
        managed[0] = 0;
        awaitFlag<<<1, 64>>>(managed);
        OK(cudaDeviceSynchronize());
    }
}

__global__ void awaitFlag(volatile int* flag) {
    while (threadIdx.x == 0 && *flag == 0) {}
    __syncthreads();
}
