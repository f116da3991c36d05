// The kernels of bench_cpu. Each is both CUDA and, with these macros, OpenCL C. The inputs are random, from 0 to 1.
#ifdef __OPENCL_VERSION__
#define __global__ __kernel
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define AXES(get) (uint3)(get(0), get(1), get(2))
#define threadIdx (AXES(get_local_id))
#define blockIdx (AXES(get_group_id))
#define blockDim (AXES(get_local_size))
#define gridDim (AXES(get_num_groups))
#define atomicAdd atomic_add
#define atomicMax atomic_max
#define fmaf fma
#define fmaxf fmax
#define rsqrtf rsqrt
#define sqrtf sqrt
#define expf exp
#define logf log
#define sinf sin
#define make_float4 (float4)
#define GLOBAL __global
#define DEVICE
#else
#define GLOBAL
#define DEVICE __device__
#endif

#define KERNEL(name) __global__ void name(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *out, int n)
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

KERNEL(saxpy)
{
    int i = X;
    if (i < n)
        out[i] = 2.5f * a[i] + b[i];
}

KERNEL(brighten)
{
    size_t i = X;
    if (i < n)
        ((GLOBAL unsigned char *)out)[i] = min(((GLOBAL const unsigned char *)a)[i] * 5 / 4 + 10, 63);
}

KERNEL(stencil)
{
    int x = X, y = Y;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        float sum = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                sum += a[(y + dy) * n + x + dx];
        out[y * n + x] = sum * (1.0f / 9);
    }
}

KERNEL(blur)
{
    int x = X, y = Y;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += b[5 * dy + dx + 12] * a[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
    out[y * n + x] = sum;
}

KERNEL(naiveProduct)
{
    int row = Y, col = X;
    if (row < n && col < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        out[row * n + col] = sum;
    }
}

KERNEL(tiledProduct)
{
    __shared__ float tileA[16][16], tileB[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int base = 0; base < n; base += 16) {
        tileA[y][x] = a[row * n + base + x];
        tileB[y][x] = b[(base + y) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += tileA[y][k] * tileB[k][x];
        __syncthreads();
    }
    out[row * n + col] = sum;
}

KERNEL(transpose)
{
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int row = y; row < 32; row += 8)
        tile[row][x] = a[(top + row) * n + left + x];
    __syncthreads();
    for (int row = y; row < 32; row += 8)
        out[(left + row) * n + top + x] = tile[x][row];
}

KERNEL(reduction)
{
    __shared__ float partial[256];
    int t = threadIdx.x, i = X;
    partial[t] = i < n ? a[i] : 0;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step)
            partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = partial[0];
}

KERNEL(scan)
{
    __shared__ float sums[256];
    int t = threadIdx.x;
    sums[t] = a[X];
    __syncthreads();
    for (int step = 1; step < 256; step *= 2) {
        float before = t >= step ? sums[t - step] : 0;
        __syncthreads();
        sums[t] += before;
        __syncthreads();
    }
    out[X] = sums[t];
}

KERNEL(bitonicSort)
{
    __shared__ float keys[256];
    int t = threadIdx.x;
    keys[t] = a[X];
    __syncthreads();
    for (int size = 2; size <= 256; size *= 2) {
        for (int step = size / 2; step > 0; step /= 2) {
            int other = t ^ step;
            if (other > t) {
                float low = keys[t], high = keys[other];
                if ((low > high) == ((t & size) == 0))
                    keys[t] = high, keys[other] = low;
            }
            __syncthreads();
        }
    }
    out[X] = keys[t];
}

KERNEL(rowSums)
{
    int row = X;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k];
    out[row] = sum;
}

// Bisects 4,096 values that are not sorted, which makes no difference to the work.
KERNEL(bisect)
{
    int i = X, low = 0, high = 4096;
    float wanted = a[i];
    while (low < high) {
        int middle = (low + high) / 2;
        if (b[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    out[i] = low;
}

KERNEL(collatz)
{
    unsigned i = X, value = i + 1, steps = 0;
    for (; value != 1 && steps < 1000; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[i] = steps;
}

KERNEL(histogram)
{
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = X; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[(int)(a[i] * 256)], 1);
    __syncthreads();
    out[X] = bins[threadIdx.x];
}

// Rows of 0 to 15 values.
KERNEL(sparseProduct)
{
    int row = X, count = (int)(b[row] * 16);
    float sum = 0;
    for (int k = row * 16; k < row * 16 + count; k++)
        sum += a[k] * b[(int)(b[k] * 4096)];
    out[row] = sum;
}

KERNEL(median)
{
    int i = X;
    float window[9];
    for (int k = 0; k < 9; k++) {
        float value = a[(i + k) % n];
        int place = k;
        for (; place > 0 && window[place - 1] > value; place--)
            window[place] = window[place - 1];
        window[place] = value;
    }
    out[i] = window[4];
}

KERNEL(mandelbrot)
{
    int row = Y, col = X, steps = 0;
    float cx = fmaf(col, 3.0f / 1024, -2.0f), cy = fmaf(row, 3.0f / 1024, -1.5f), x = 0, y = 0;
    for (; steps < 256 && fmaf(x, x, y * y) <= 4; steps++) {
        float next = fmaf(x, x, fmaf(-y, y, cx));
        y = fmaf(2 * x, y, cy);
        x = next;
    }
    out[row * n + col] = steps;
}

KERNEL(nbody)
{
    GLOBAL const float4 *bodies = (GLOBAL const float4 *)a;
    int i = X;
    float4 own = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        ax += dx * pull, ay += dy * pull, az += dz * pull;
    }
    out[i] = sqrtf(ax * ax + ay * ay + az * az);
}

KERNEL(newton)
{
    int i = X;
    double cube = 1 + a[i], root = 1;
    for (int step = 0; step < 8; step++)
        root -= (root * root * root - cube) / (3 * root * root);
    out[i] = root;
}

KERNEL(functions)
{
    int i = X;
    if (i < n)
        out[i] = expf(-a[i]) * sinf(6 * b[i]) + logf(9 + a[i] * b[i]);
}

// Most rows have a few values, and some have hundreds.
KERNEL(unevenProduct)
{
    int row = X, end = 3 * row + (int)(1 / (b[row] + 0.002f));
    float sum = 0;
    for (int k = 3 * row; k < end; k++)
        sum += a[k] * b[(int)(a[k] * 65536)];
    out[row] = sum;
}

KERNEL(serialHash)
{
    size_t hash = 1;
    for (int i = 0; i < n; i++) {
        hash ^= hash << 13, hash ^= hash >> 7, hash ^= hash << 17;
        hash += hash % 3 == 0 ? i : 0;
    }
    out[0] = hash % 1000;
}

KERNEL(toGrey)
{
    GLOBAL const unsigned char *pixel = (GLOBAL const unsigned char *)a + 3 * X;
    ((GLOBAL unsigned char *)out)[X] = 0.0625f * pixel[0] + 0.125f * pixel[1] + 0.03125f * pixel[2];
}

KERNEL(addFours)
{
    float4 u = ((GLOBAL const float4 *)a)[X], v = ((GLOBAL const float4 *)b)[X];
    ((GLOBAL float4 *)out)[X] = make_float4(u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w);
}

// The compiler does not inline pow().
KERNEL(powers)
{
    out[X] = pow(1.0 + a[X], 3.0 * b[X]);
}

KERNEL(maxima)
{
    atomicMax((GLOBAL int *)out + X % 64, ((GLOBAL const int *)a)[X]);
}

KERNEL(serialAdd)
{
    for (int i = 0; i < n; i++)
        out[i] = a[i] + b[i];
}

KERNEL(serialSort)
{
    for (int i = 0; i < n; i++) {
        float value = a[i];
        int j = i;
        for (; j > 0 && out[j - 1] > value; j--)
            out[j] = out[j - 1];
        out[j] = value;
    }
}

KERNEL(chunkAdd)
{
    for (int i = X * n; i < X * n + n; i++)
        out[i] = a[i] + b[i];
}

KERNEL(sieve)
{
    int factor = X + 2;
    for (int i = factor * factor; i < n; i += factor)
        ((GLOBAL unsigned char *)out)[i] = 1;
}

KERNEL(countLarge)
{
    if (a[X] > 0.3f)
        atomicAdd((GLOBAL int *)out, 1);
}

KERNEL(volatileReduction)
{
    __shared__ volatile float sums[256];
    int t = threadIdx.x;
    sums[t] = a[X];
    __syncthreads();
    for (int rest = blockDim.x / 2; rest > 0; rest /= 2) {
        if (t < rest)
            sums[t] += sums[t + rest];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = sums[0];
}

DEVICE __attribute__((noinline)) float medianOf(GLOBAL const float *values, int count)
{
    float sorted[16];
    for (int i = 0; i < count; i++) {
        int j = i;
        for (; j > 0 && sorted[j - 1] > values[i]; j--)
            sorted[j] = sorted[j - 1];
        sorted[j] = values[i];
    }
    return sorted[count / 2];
}

KERNEL(calledMedian)
{
    out[X] = medianOf(a + X, n);
}

#ifndef __OPENCL_VERSION__
KERNEL(shuffleReduction)
{
    __shared__ float partial[8];
    float sum = a[X];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = threadIdx.x < 8 ? partial[threadIdx.x] : 0;
        for (int step = warpSize / 8; step > 0; step /= 2)
            sum += __shfl_down_sync(~0u, sum, step);
        if (threadIdx.x == 0)
            out[blockIdx.x] = sum;
    }
}

// A block of one warpgroup turns 64 x 64 tiles into halves, with the 128-byte swizzle, and multiplies them.
KERNEL(warpgroupProduct)
{
    __shared__ alignas(1024) unsigned tiles[2][64 * 32];
    int t = threadIdx.x, top = blockIdx.y * 64, left = blockIdx.x * 64;
    unsigned long long first = (__cvta_generic_to_shared(tiles) & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62;
    float d[32] = {};
    for (int base = 0; base < n; base += 64) {
        for (unsigned i = t; i < 2 * 64 * 32; i += 128) {
            unsigned row = i / 32 % 64, pair = i % 32;
            const float *from = i < 64 * 32 ? a + (top + row) * n + base : b + (base + row) * n + left;
            asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(tiles[i / (64 * 32)][row * 32 + (pair ^ row % 8 * 4)])
                : "f"(from[2 * pair + 1]), "f"(from[2 * pair]));
        }
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        asm volatile("wgmma.fence.sync.aligned;");
#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#pragma unroll
        for (int k = 0; k < 4; k++)
            asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                         "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                         "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %33, 1, 1, 1, 0, 1;"
                         : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
                         : "l"(first + 2 * k), "l"(first + 512 + 128 * k));
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        out[(top + t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8) * n + left + i / 4 * 8 + t % 4 * 2 + i % 2] = d[i];
}
#endif
