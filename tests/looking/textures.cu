// Textures over each kind of memory, read inside a graph and outside. What a lookup gives decides where a thread writes.
#include "../cases/programs/check.h"

struct Textures { cudaTextureObject_t pitched, volume, layers, mipmap; };

__global__ void scatter(Textures from, int* out) {
    out[int(tex2D<float>(from.pitched, 1.5f, 2.5f))] = 1;
    out[int(tex3D<float>(from.volume, 1.5f, 2.5f, 3.5f))] = 2;
    out[int(tex2DLayered<float>(from.layers, 1.5f, 2.5f, 2))] = 3;
    out[int(tex2DLod<float>(from.mipmap, 0.75f, 0.75f, 1))] = 4;
}

cudaTextureObject_t over(cudaResourceDesc resource, bool isNormalised = false) {
    cudaTextureDesc sampler{};
    sampler.normalizedCoords = isNormalised, sampler.maxMipmapLevelClamp = 2;
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
    return texture;
}

void fill(cudaArray_t array, float* values, cudaExtent size) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {values, size.width * sizeof(float), size.width, size.height};
    copy.dstArray = array, copy.extent = size, copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&copy));
}

int main() {
    float values[64], *rows;
    for (int i = 0; i < 64; i++) values[i] = i;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    size_t pitch;
    cudaArray_t volume, layers, level;
    cudaMipmappedArray_t mipmap;
    CHECK(cudaMallocPitch(&rows, &pitch, 16, 4));
    CHECK(cudaMemcpy2D(rows, pitch, values, 16, 16, 4, cudaMemcpyHostToDevice));
    CHECK(cudaMalloc3DArray(&volume, &format, {4, 4, 4}));
    CHECK(cudaMalloc3DArray(&layers, &format, {4, 4, 3}, cudaArrayLayered));
    CHECK(cudaMallocMipmappedArray(&mipmap, &format, {4, 4, 0}, 2));
    CHECK(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
    fill(volume, values, {4, 4, 4});
    fill(layers, values, {4, 4, 3});
    fill(level, values + 20, {2, 2, 1});

    Textures textures;
    cudaResourceDesc resource{cudaResourceTypePitch2D};
    resource.res.pitch2D = {rows, format, 4, 4, pitch};
    textures.pitched = over(resource);
    textures.volume = over({cudaResourceTypeArray, {volume}});
    textures.layers = over({cudaResourceTypeArray, {layers}});
    resource = {cudaResourceTypeMipmappedArray};
    resource.res.mipmap.mipmap = mipmap;
    textures.mipmap = over(resource, true);

    int* out = upload(std::vector<int>(64));
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    scatter<<<1, 1, 0, cudaStreamPerThread>>>(textures, out);
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphLaunch(ready, nullptr));
    scatter<<<1, 1>>>(textures, out);
    printf("%08x\n", digest(download(out, 64)));
}
