// Tensor maps in constant and in global memory, from a function that the program asks the driver for by name.
#include "../cases/hopper/hopper.h"

__constant__ CUtensorMap fixed;

__global__ void scatter(const CUtensorMap* given, int* out) {
    __shared__ alignas(128) int tile[4 * 4];
    __shared__ uint64_t barrier;
    initBarrier(&barrier, 1);
    expectBytes(&barrier, sizeof tile);
    loadTile(tile, given ? given : &fixed, 4, 1, &barrier);
    waitPhase(&barrier, 0);
    out[tile[5]] = 1;
}

int main() {
    std::vector<int> matrix(64);
    for (int i = 0; i < 64; i++) matrix[i] = 63 - i;
    int *from = upload(matrix), *out = upload(std::vector<int>(64));
    decltype(&cuTensorMapEncodeTiled) encode;
    CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault));
    std::vector<CUtensorMap> map(1);
    cuuint64_t shape[] = {8, 6}, pitch[] = {32};
    cuuint32_t box[] = {4, 4}, step[] = {1, 1};
    if (encode(&map[0], CU_TENSOR_MAP_DATA_TYPE_INT32, 2, from, shape, pitch, box, step, {}, {}, {}, {})) return 2;
    CHECK(cudaMemcpyToSymbol(fixed, &map[0], sizeof fixed));
    scatter<<<1, 1>>>(nullptr, out);
    if (cuTensorMapReplaceAddress(&map[0], from + 16)) return 2;
    scatter<<<1, 1>>>(upload(map), out);
    printf("%08x\n", digest(download(out, 64)));
}
