// A mistake for each piece of advice that the runtime gives. The first argument is `harmless`, for all that let the
// program go on, or `all`, or the name of one. With a second argument, each follows its finding's advice.
#include <cstring>
#include <string>
#include "expect.h"

constexpr int n = 64, bytes = n * sizeof(int);
__constant__ int factors[2];
__device__ int table[n];
__global__ void set(int* v) { v[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x + 1; }
__global__ void increase(int* v) { ++v[threadIdx.x]; }
__global__ void twice(int* v) { v[threadIdx.x] *= 2; }
__global__ void negate(int* v) { v[threadIdx.x] *= -1; }
__global__ void scale(int* v) { v[threadIdx.x] = factors[threadIdx.x % 2]; }
__global__ void greet() { printf("hello\n"); }
int* fresh() { int* v; OK(cudaMalloc(&v, bytes)); return v; }
int* filled() { int* v = fresh(); set<<<1, n>>>(v); OK(cudaDeviceSynchronize()); return v; }
[[gnu::noipa]] void use(int) {}

void harmless(bool cured) {
    const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    int host[n] = {1, 2}, *v, *counts, *input, *managed;
    OK(cudaMalloc(&counts, bytes));
    if (cured) OK(cudaMemset(counts, 0, bytes));
    increase<<<1, n>>>(counts);
    OK(cudaMalloc(&input, bytes));
    OK(cudaMemcpy(input, host, cured ? bytes : n, up));
    twice<<<1, n>>>(input);
    std::vector<int> values;
    cured ? values.resize(n) : values.reserve(n);
    OK(cudaMemcpy(v = fresh(), values.data(), bytes, up));
    negate<<<1, n>>>(v);
    set<<<cured ? (n + 47) / 48 : n / 48, 32>>>(v = fresh());
    OK(cudaMemcpy(host, v, bytes, down));
    use(host[n - 1]);
    int* results = new int[n];
    if (cured) OK(cudaMemcpy(results, v, bytes, down));
    use(results[5]);
    OK(cudaMallocManaged(&managed, bytes));
    set<<<1, n>>>(managed);
    if (cured) OK(cudaDeviceSynchronize());
    use(managed[0]);
    cured ? (void)cudaMemcpyToSymbol(factors, host, sizeof factors) : (void)memcpy(factors, host, sizeof factors);
    scale<<<1, n>>>(v);

    cudaStream_t first, second;
    cudaEvent_t start, end;
    OK(cudaStreamCreate(&first)); OK(cudaStreamCreate(&second));
    OK(cudaEventCreate(&start)); OK(cudaEventCreate(&end));
    set<<<1, n, 0, first>>>(v = fresh());
    OK(cudaEventRecord(start, first));
    if (cured) OK(cudaStreamWaitEvent(second, start));
    twice<<<1, n, 0, second>>>(v);
    OK(cudaEventRecord(end, second));
    if (cured) OK(cudaEventSynchronize(end));
    float time;
    cudaEventElapsedTime(&time, start, end);

    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaGraphNode_t one, other;
    void* arguments[] = {&(v = filled())};
    const cudaKernelNodeParams node{(void*)increase, 1, n, 0, arguments};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&one, graph, nullptr, 0, &node));
    OK(cudaGraphAddKernelNode(&other, graph, &one, cured ? 1 : 0, &node));
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphLaunch(instance, first));

    if (cured) cudaMemcpy(host, v, bytes, down); else cudaMemcpy(v, host, bytes, down);
    if (cured) cudaMemcpyToSymbol(table, host, bytes); else cudaMemcpy(table, host, bytes, up);
    if (cured) cudaMemcpyToSymbol(table, host, bytes); else cudaMemcpyToSymbol(table, host, bytes, up);
    if (cured) free(malloc(8)); else cudaFree(malloc(8));
    if (cured) cudaFree(managed); else cudaFreeHost(managed);
    greet<<<1, 1>>>();
    if (cured) OK(cudaDeviceSynchronize());
}

int main(int count, char** arguments) {
    const bool cured = count > 2;
    const auto is = [&](std::string name) { return name == arguments[1] || !strcmp(arguments[1], "all"); };
    int host[n] = {}, *v = filled(), *pinned;
    if (is("harmless")) harmless(cured);
    if (is("device_pointer")) use(cured ? fetch(v) : *v);
    if (is("host_pointer")) increase<<<1, n>>>(cured ? v : host);
    if (is("variable")) { int* address = table; if (cured) OK(cudaGetSymbolAddress((void**)&address, table)); set<<<1, n>>>(address); }
    if (is("wrong_free")) { OK(cudaMallocHost(&pinned, bytes)); cured ? (void)cudaFreeHost(pinned) : free(pinned); }
    if (is("early_free")) { if (!cured) OK(cudaFree(v)); twice<<<1, n>>>(v); if (cured) OK(cudaFree(v)); }
}
