// One mistake with the host's own arrays for each argument. With none, their correct look-alikes.
#include <cstring>
#include <string>
#include "expect.h"

constexpr int n = 256, bytes = n * sizeof(int);
__global__ void set(int* v) { v[threadIdx.x] = threadIdx.x; }
__global__ void increase(int* v) { ++v[threadIdx.x]; }
struct Three { int x, y, z; };
[[gnu::noipa]] Three zeros() { return {}; }
int table[n], *v, *managed;
void hostOnly();
void correct(int* array) {
    OK(cudaMemcpy(v, array, bytes, cudaMemcpyHostToDevice)); // an output's garbage, which the kernel replaces
    set<<<1, n>>>(v);
    OK(cudaMemcpy(array + 1, v + 1, bytes - 4, cudaMemcpyDeviceToHost));
    EXPECT(array[n - 1] == n - 1);
    array[0] = 0x0bad0bad;
    EXPECT(*(volatile int*)array == 0x0bad0bad);
    for (int index = 0; index < n; ++index) sscanf("0", "%d", managed + index);
    Three* points; // the compiler gives the store of a returned struct no hook
    OK(cudaMallocHost(&points, 100 * sizeof(Three)));
    for (int index = 0; index < 100; ++index) points[index] = zeros();
    increase<<<1, n>>>(managed);
    increase<<<1, n>>>(&points->x);
    OK(cudaDeviceSynchronize());
    EXPECT(managed[0] == 1 && managed[n - 1] == 1 && points[0].z == 1);
    hostOnly(), puts("ok");
}

int main(int count, char** arguments) {
    const std::string mistake = count > 1 ? arguments[1] : "";
    int *array = (int*)malloc(bytes), *pinned, *late, few[16];
    OK(cudaMalloc(&v, bytes));
    OK(cudaMallocManaged(&managed, bytes));
    OK(cudaMallocHost(&pinned, bytes));
    cudaStream_t stream, second;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreate(&second));
    const auto down = [](void* to, int size) { OK(cudaMemcpy(to, v, size, cudaMemcpyDeviceToHost)); };
    const auto up = [](void* from) { OK(cudaMemcpy(v, from, bytes, cudaMemcpyHostToDevice)); };

    if (mistake == "unwritten_variable") printf("%d\n", fetch(v));
    if (mistake == "unwritten_constant_index") set<<<1, 32>>>(v), down(table, bytes), printf("%d\n", table[32]);
    if (mistake == "unwritten_compared") set<<<1, 32>>>(v), down(table, bytes), printf("%d\n", memcmp(table, table + 1, bytes - 4));
    if (mistake == "count_copied_back") set<<<1, n>>>(v), down(array, n), printf("%d\n", array[n - count]);
    if (mistake == "unfilled_upload") up(array), increase<<<1, n>>>(v);
    if (mistake == "unfilled_pinned") up(pinned), increase<<<1, n>>>(v);
    if (mistake == "stack_array_too_short") cudaMemcpy(few, v, 32 * count * count, cudaMemcpyDeviceToHost);
    if (mistake == "copy_from_the_middle") down(array + n / 2, bytes);
    if (mistake == "copy_after_free") free(array), up(array);
    if (mistake == "past_managed_array") for (int index = 0; index <= n + count - 2; ++index) managed[index] = 0;
    if (mistake == "allocated_in_other_stream") cudaMallocAsync(&late, bytes, stream), set<<<1, n, 0, second>>>(late);
    if (mistake == "allocated_in_capture") {
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        cudaMalloc(&late, bytes);
    }
    if (mistake == "uncaught_exception") return mistake.at(100 * count);
    if (mistake == "launch_error_cleared") {
        set<<<1, 2048>>>(v);
        (void)cudaGetLastError();
    }
    if (mistake.empty()) correct(array);
}

// Values that equal a part of the marker, members that are never set, and bits that are set one by one.
void hostOnly() {
    volatile short* counts = new short[4000];
    counts[0] = 1;
    for (int index = 1; index < 4000; ++index) counts[index] = counts[index - 1] + 1;
    EXPECT(counts[3999] == 4000);
    unsigned char* text = (unsigned char*)malloc(bytes);
    memset(text, 0xad, 5);
    EXPECT(*(volatile unsigned char*)(text + 4) == 0xad);
    struct Record { char name[60]; int id; }* records = (Record*)malloc(bytes);
    for (int index = 0; index < 16; ++index) sprintf(records[index].name, "r%d", index), records[index].id = index;
    EXPECT(fwrite(records, 1, bytes, tmpfile()) == bytes);
    volatile unsigned* bits = (unsigned*)malloc(100);
    for (int index = 0; index < 800; ++index) bits[index / 32] = bits[index / 32] | 1u << index % 32;
    EXPECT(bits[24] == ~0u);
}
