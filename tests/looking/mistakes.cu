// Overruns that a GPU does not notice, in a graph, beside a texture and in a child launch. With cuFFT it cannot run on
// the CPU device, so they can be found only in what the GPU captured.
#include "../cases/programs/check.h"
#include <cublas_v2.h>
#include <cufft.h>

__global__ void inGraph(float* v) { v[threadIdx.x] += 1; }
__global__ void fetch(cudaTextureObject_t from, float* v) { v[threadIdx.x] = tex1Dfetch<float>(from, threadIdx.x); }
__global__ void child(float* v) { v[threadIdx.x] += 2; }
__global__ void parent(float* v) { child<<<1, 33>>>(v); }

int main() {
    float *v = upload(std::vector<float>(32, 1)), *w = upload(std::vector<float>(64, 1)), two = 2;
    cudaStream_t stream;
    cufftHandle plan;
    cublasHandle_t blas;
    CHECK(cudaStreamCreate(&stream));
    if (cufftPlan1d(&plan, 32, CUFFT_C2C, 1) || cufftSetStream(plan, stream) || cublasCreate(&blas) || cublasSetStream(blas, stream)) return 2;
    if (cufftExecC2C(plan, (cufftComplex*)w, (cufftComplex*)w, CUFFT_FORWARD)) return 2;

    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (cublasSscal(blas, 32, &two, v, 1)) return 2;
    inGraph<<<1, 33, 0, stream>>>(v);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphLaunch(ready, stream));

    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {w, cudaCreateChannelDesc<float>(), 64 * sizeof(float)};
    cudaTextureDesc sampler{};
    cudaTextureObject_t spectrum;
    CHECK(cudaCreateTextureObject(&spectrum, &resource, &sampler, nullptr));
    fetch<<<1, 33>>>(spectrum, v);
    parent<<<1, 1>>>(v);
    printf("%g\n", download(v, 1)[0]);
}
