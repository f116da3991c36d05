// Virtual memory, the driver API's arrays and graphs, a stream's waits for a word, and conditional graph nodes.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <vector>

#define OK(...) do { if (int code = (__VA_ARGS__)) { std::printf("line %d: %d\n", __LINE__, code); std::exit(2); } } while (0)

__global__ void fill(int* v, int first) { int i = blockIdx.x * blockDim.x + threadIdx.x; v[i * 4096] = first + i; }
__global__ void look(cudaTextureObject_t texture, float* out) { *out = tex2D<float>(texture, 1.5f, 2.5f); }
__global__ void add(int* v, int by) { *v += by; }
__global__ void choose(cudaGraphConditionalHandle handle, const int* v, int divisor) { cudaGraphSetConditional(handle, *v % divisor); }

template <class T> T at(const void* address) { T value; OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault)); return value; }

void virtualMemory() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t part;
    OK(cuMemGetAllocationGranularity(&part, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CUdeviceptr range, alias;
    CUmemGenericAllocationHandle handles[2];
    OK(cuMemAddressReserve(&range, 64 * part, 0, 0, 0));
    OK(cuMemAddressReserve(&alias, part, 0, 0, 0));
    printf("an odd size: %d\n", cuMemCreate(handles, 1000, &properties, 0));
    for (int index = 0; index < 2; ++index) {
        OK(cuMemCreate(&handles[index], part, &properties, 0));
        OK(cuMemMap(range + index * part, part, 0, handles[index], 0));
        OK(cuMemSetAccess(range + index * part, part, &access, 1));
        fill<<<1, 128>>>((int*)(range + index * part), 1000 * index);
    }
    OK(cuMemMap(alias, part, 0, handles[1], 0));
    OK(cuMemSetAccess(alias, part, &access, 1));
    printf("grown: %d %d, by another address: %d\n", at<int>((int*)range + 4096), at<int>((int*)(range + part) + 4096), at<int>((int*)alias + 8192));
    printf("mapped twice: %d\n", cuMemMap(alias, part, 0, handles[0], 0));
    OK(cuMemUnmap(range, 2 * part));
    OK(cuMemUnmap(alias, part));
    for (auto handle : handles) OK(cuMemRelease(handle));
    OK(cuMemAddressFree(range, 64 * part));
    OK(cuMemAddressFree(alias, part));
}

void textures(float* out) {
    const CUDA_ARRAY_DESCRIPTOR shape = {4, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    unsigned char texels[16];
    for (int index = 0; index < 16; ++index) texels[index] = 17 * index;
    CUDA_RESOURCE_DESC resource = {};
    OK(cuArrayCreate(&resource.res.array.hArray, &shape));
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = copy.WidthInBytes = copy.Height = 4;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
    OK(cuMemcpy2D(&copy));
    const CUDA_TEXTURE_DESC sampling = {};
    CUtexObject texture;
    OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
    look<<<1, 1>>>(texture, out);
    CUDA_ARRAY_DESCRIPTOR described;
    OK(cuArrayGetDescriptor(&described, copy.dstArray));
    printf("texel: %.2f, format %d with %u channel\n", at<float>(out), described.Format, described.NumChannels);
    copy.dstY = 1;
    printf("past the array: %d\n", cuMemcpy2D(&copy));
    OK(cuTexObjectDestroy(texture));
    OK(cuArrayDestroy(copy.dstArray));
}

void streamValues(int* v, cudaStream_t stream) {
    volatile cuuint64_t* word;
    OK(cudaMallocHost((void**)&word, 16));
    word[0] = word[1] = 0;
    OK(cudaMemset(v, 0, 4));
    OK(cuStreamWaitValue64(stream, (CUdeviceptr)word, 5, CU_STREAM_WAIT_VALUE_GEQ));
    OK(cuMemsetD32Async((CUdeviceptr)v, 3, 1, stream));
    OK(cuStreamWriteValue64(stream, (CUdeviceptr)(word + 1), 1ull << 40, 0));
    printf("held: %d\n", cuStreamQuery(stream));
    word[0] = 6;
    OK(cuStreamSynchronize(stream));
    printf("released: %d %llu\n", at<int>(v), (unsigned long long)word[1]);
}

void driverGraph(int* v, cudaStream_t stream) {
    CUcontext context;
    CUgraph graph;
    CUgraphNode nodes[3];
    CUgraphExec instance;
    OK(cuCtxGetCurrent(&context));
    OK(cuGraphCreate(&graph, 0));
    const CUDA_MEMSET_NODE_PARAMS clear = {(CUdeviceptr)v, 4, 40, 4, 1, 1};
    OK(cuGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &clear, context));
    int by = 2;
    void* arguments[] = {&v, &by};
    CUDA_KERNEL_NODE_PARAMS kernel = {nullptr, 1, 1, 1, 1, 1, 1, 0, arguments};
    OK(cudaGetFuncBySymbol(&kernel.func, (void*)add));
    OK(cuGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = (CUdeviceptr)v, copy.dstDevice = (CUdeviceptr)(v + 1), copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
    OK(cuGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &copy, context));
    OK(cuGraphInstantiate(&instance, graph, 0));
    OK(cuGraphLaunch(instance, stream));
    printf("the driver's graph: %d\n", at<int>(v + 1));
}

// Body k adds k + 1. The condition is the value modulo `divisor`.
int runConditional(int* v, cudaStream_t stream, cudaGraphConditionalNodeType type, unsigned bodies, int start, int divisor) {
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    OK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, start % divisor, cudaGraphCondAssignDefault));
    parameters.conditional.type = type, parameters.conditional.size = bodies;
    cudaGraphNode_t node;
#if CUDART_VERSION >= 13000
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
#else
    OK(cudaGraphAddNode(&node, graph, nullptr, 0, &parameters));
#endif
    for (unsigned body = 0; body < bodies; ++body) {
        OK(cudaStreamBeginCaptureToGraph(stream, parameters.conditional.phGraph_out[body], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
        add<<<1, 1, 0, stream>>>(v, body + 1);
        choose<<<1, 1, 0, stream>>>(parameters.conditional.handle, v, divisor);
        OK(cudaStreamEndCapture(stream, nullptr));
    }
    cudaGraphExec_t instance;
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaMemcpy(v, &start, 4, cudaMemcpyHostToDevice));
    for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(instance, stream));
    return at<int>(v);
}

void graphMemory(cudaStream_t stream) {
    const auto isAbove = [](cudaGraphMemAttributeType attribute) { size_t bytes; OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes)); return bytes > 0; };
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    void* memory;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&memory, 1 << 20, stream));
    OK(cudaFreeAsync(memory, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaGraphLaunch(instance, stream));
    OK(cudaStreamSynchronize(stream));
    printf("reserved: %d\n", isAbove(cudaGraphMemAttrReservedMemCurrent));
    OK(cudaDeviceGraphMemTrim(0));
    printf("trimmed: %d, at most: %d\n", isAbove(cudaGraphMemAttrReservedMemCurrent), isAbove(cudaGraphMemAttrReservedMemHigh));
}

// Its registers are those of the assembler, although no build has reported them.
void loadedRegisters() {
    CUmodule module;
    CUfunction function;
    int registers;
    OK(cuModuleLoadData(&module, ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n"));
    OK(cuModuleGetFunction(&function, module, "nothing"));
    OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    printf("an empty kernel has few registers: %d\n", registers > 0 && registers < 16);
}

int main() {
    int* v;
    cudaStream_t stream;
    OK(cudaMalloc(&v, 8));
    OK(cudaStreamCreate(&stream));
    virtualMemory();
    textures((float*)v);
    streamValues(v, stream);
    driverGraph(v, stream);
    printf("if: %d\n", runConditional(v, stream, cudaGraphCondTypeIf, 1, 10, 5));
    printf("else: %d\n", runConditional(v, stream, cudaGraphCondTypeIf, 2, 10, 5));
    printf("while: %d\n", runConditional(v, stream, cudaGraphCondTypeWhile, 1, 11, 5));
    printf("switch: %d\n", runConditional(v, stream, cudaGraphCondTypeSwitch, 3, 12, 5));
    graphMemory(stream);
    loadedRegisters();
}
