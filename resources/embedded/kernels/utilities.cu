// Small jobs that the runner does on a GPU.

// Both ranges are aligned to 16 bytes.
extern "C" __global__ void kp_differ(const char *a, const char *b, unsigned long long bytes, char *differs)
{
    const unsigned long long first = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned long long i = first; i < bytes / 16; i += gridDim.x * blockDim.x) {
        const uint4 x = reinterpret_cast<const uint4 *>(a)[i];
        const uint4 y = reinterpret_cast<const uint4 *>(b)[i];
        if (x.x != y.x || x.y != y.y || x.z != y.z || x.w != y.w) {
            *differs = 1;
            return;
        }
    }
    if (first < bytes % 16 && a[bytes - 1 - first] != b[bytes - 1 - first])
        *differs = 1;
}
