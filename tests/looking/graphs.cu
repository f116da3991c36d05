// Graphs of every make. Each launch changes its array in a way of its own.
#include "../cases/programs/check.h"

__global__ void step(int* v, int add) { v[threadIdx.x] = (v[threadIdx.x] * 5 + add) % 10007; }
__global__ void join(int* to, const int* from) { to[threadIdx.x] += from[threadIdx.x]; }
__global__ void twice(int* v, int add) { v[threadIdx.x] = 2 * v[threadIdx.x] + add; }
void count(void* calls) { ++*static_cast<int*>(calls); }

cudaGraph_t forked(cudaStream_t stream, int* a, int* b, int add) {
    cudaStream_t side;
    cudaEvent_t event;
    cudaGraph_t graph;
    CHECK(cudaStreamCreate(&side));
    CHECK(cudaEventCreate(&event));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(b, 0, 32 * sizeof(int), stream));
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(side, event));
    step<<<1, 32, 0, side>>>(b, add);
    step<<<1, 32, 0, stream>>>(a, add + 1);
    CHECK(cudaEventRecord(event, side));
    CHECK(cudaStreamWaitEvent(stream, event));
    join<<<1, 32, 0, stream>>>(a, b);
    CHECK(cudaMemcpyAsync(b, a, 32 * sizeof(int), cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

cudaGraph_t single(cudaKernelNodeParams kernel) {
    cudaGraph_t graph;
    cudaGraphNode_t node;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    return graph;
}

int main() {
    int *a = upload(std::vector<int>(32, 1)), *b = upload(std::vector<int>(32, 2)), add = 7, calls = 0;
    cudaStream_t stream;
    cudaGraphExec_t ready;
    CHECK(cudaStreamCreate(&stream));

    cudaGraph_t graph = forked(stream, a, b, 3);
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    for (int round = 0; round < 2; round++) CHECK(cudaGraphLaunch(ready, stream));
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaGraphExecUpdate(ready, forked(stream, a, b, 40), &outcome));
    CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaGraphExecDestroy(ready));

    void* arguments[] = {&a, &add};
    cudaKernelNodeParams kernel{(void*)twice, 1, 32, 0, arguments};
    cudaHostNodeParams host{count, &calls};
    cudaGraphNode_t first, child, last, told;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&last, graph, nullptr, 0, &kernel));
    add = 8;
    CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
    add = 9;
    CHECK(cudaGraphAddChildGraphNode(&child, graph, &first, 1, single(kernel)));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddDependencies(graph, &child, &last, nullptr, 1));
#else
    CHECK(cudaGraphAddDependencies(graph, &child, &last, 1));
#endif
    CHECK(cudaGraphAddHostNode(&told, graph, &last, 1, &host));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphLaunch(ready, stream));
    add = 10, kernel.blockDim = 16;
    CHECK(cudaGraphExecKernelNodeSetParams(ready, last, &kernel));
    add = 11;
    CHECK(cudaGraphExecChildGraphNodeSetParams(ready, child, single(kernel)));
    CHECK(cudaGraphNodeSetEnabled(ready, first, 0));
    CHECK(cudaGraphLaunch(ready, stream));

    int* scratch;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&scratch, 32 * sizeof(int), stream));
    CHECK(cudaMemcpyAsync(scratch, a, 32 * sizeof(int), cudaMemcpyDeviceToDevice, stream));
    join<<<1, 32, 0, stream>>>(a, scratch);
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    for (int round = 0; round < 2; round++) CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaGraphExecDestroy(ready));
    step<<<1, 32, 0, stream>>>(a, 12);
    CHECK(cudaStreamSynchronize(stream));
    printf("%08x %08x %d\n", digest(download(a, 32)), digest(download(b, 32)), calls);
}
