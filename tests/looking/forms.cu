// Launches of every form, with the kinds of arguments that a saved project has to spell.
#include "../cases/programs/check.h"
#include <cooperative_groups.h>
#include <thread>

struct Span { float* data; int count; };
__constant__ float weights[4];
namespace tally { __device__ int rounds; }

template <class T, int By> __global__ void scale(T* v) { v[threadIdx.x] *= By; }
__global__ void weigh(Span to, const Span* from) {
    if (threadIdx.x < to.count) to.data[threadIdx.x] = from->data[threadIdx.x] * weights[threadIdx.x % 4];
    if (threadIdx.x == 0) tally::rounds += 1 + int(sinf(to.data[0]) / 2);
}
__global__ void rotate(float* v) {
    auto grid = cooperative_groups::this_grid();
    float next = v[(grid.thread_rank() + 33) % 64];
    grid.sync();
    v[grid.thread_rank()] = next;
}
__global__ void ranks(float* v) { v[blockIdx.x * 16 + threadIdx.x] += cooperative_groups::this_cluster().block_rank(); }
__global__ void sample(cudaTextureObject_t picture, cudaSurfaceObject_t copy, float* v) {
    v[threadIdx.x] = tex2D<float>(picture, threadIdx.x * 0.25f, 2.5f);
    surf2Dwrite(v[threadIdx.x], copy, threadIdx.x % 8 * 4, threadIdx.x / 8);
}

int main() {
    std::vector<float> values(64);
    for (int i = 0; i < 64; i++) values[i] = i;
    float *v = upload(values), *w = upload(values), given[] = {1, 2, 4, 8};
    Span* table = upload(std::vector<Span>{{w + 5, 20}});
    CHECK(cudaMemcpyToSymbol(tally::rounds, given, sizeof(int)));
    CHECK(cudaMemcpyToSymbol(weights, given, sizeof given));
    scale<float, 3><<<1, 32>>>(v + 8);
    weigh<<<1, 32>>>({v + 3, 20}, table);
    void* arguments[] = {&v};
    CHECK(cudaLaunchCooperativeKernel((void*)rotate, 2, 32, arguments));
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config{4, 16, 0, nullptr, &cluster, 1};
    CHECK(cudaLaunchKernelEx(&config, ranks, v));
    CHECK(cudaDeviceSynchronize());
    const auto onOwnStream = [&] {
        scale<float, 2><<<1, 64, 0, cudaStreamPerThread>>>(w);
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    };
    onOwnStream();
    std::thread(onOwnStream).join();

    cudaArray_t texels, painted;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    CHECK(cudaMallocArray(&texels, &format, 8, 8));
    CHECK(cudaMallocArray(&painted, &format, 8, 8, cudaArraySurfaceLoadStore));
    for (cudaArray_t array : {texels, painted})
        CHECK(cudaMemcpy2DToArray(array, 0, 0, values.data(), 32, 32, 8, cudaMemcpyHostToDevice));
    cudaResourceDesc resource{cudaResourceTypeArray};
    cudaTextureDesc sampler{{cudaAddressModeBorder, cudaAddressModeClamp}, cudaFilterModeLinear};
    cudaTextureObject_t picture;
    cudaSurfaceObject_t copy;
    resource.res.array.array = texels;
    CHECK(cudaCreateTextureObject(&picture, &resource, &sampler, nullptr));
    resource.res.array.array = painted;
    CHECK(cudaCreateSurfaceObject(&copy, &resource));
    sample<<<1, 64>>>(picture, copy, w);
    printf("%08x %08x\n", digest(download(v, 64)), digest(download(w, 64)));
}
