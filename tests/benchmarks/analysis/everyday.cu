// For bench_analysis, which defines KERNEL, I and TEXTURE. Every array starts as zeros, and `c` as unwritten.

KERNEL(add) { c[I] = a[I] + b[I]; }
KERNEL(inPlace) { a[I] = 2 * a[I] + b[I]; }
KERNEL(bytes) { unsigned char *pixels = (unsigned char *)a; pixels[I] = 255 - pixels[I]; }
KERNEL(histogram) { atomicAdd(&b[(I * 2654435761u >> 24) + (int)a[I]], 1.0f); }

KERNEL(gather) { c[I] = a[I * 2654435761u % (side * side)]; }
KERNEL(strided) { c[I] = a[I % side * side + I / side]; }
KERNEL(quads) { if (I < side * side / 4) ((float4 *)c)[I] = ((float4 *)a)[I]; }

KERNEL(shuffle)
{
    float sum = a[I];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        c[I / 32] = sum;
}

KERNEL(stencil)
{
    const int i = I;
    if (i >= side && i < side * (side - 1))
        c[i] = a[i - side] + a[i - 1] + a[i] + a[i + 1] + a[i + side];
}

KERNEL(transpose)
{
    __shared__ float tile[16][17];
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    const int left = blockIdx.x % (side / 16) * 16, top = blockIdx.x / (side / 16) * 16;
    tile[y][x] = a[(top + y) * side + left + x];
    __syncthreads();
    c[(left + y) * side + top + x] = tile[x][y];
}

KERNEL(reduce)
{
    __shared__ float partial[256];
    partial[threadIdx.x] = a[I];
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0) {
        atomicAdd(&b[1], partial[0]);
        __threadfence();
        if (atomicAdd((int *)b, 1) == gridDim.x - 1)
            c[0] = b[1];
    }
}

// These multiply a side x 32 matrix by a 32 x side one.
KERNEL(naive)
{
    float sum = 0;
    for (int k = 0; k < 32; ++k)
        sum += a[I / side * 32 + k] * b[k * side + I % side];
    c[I] = sum;
}

KERNEL(product)
{
    __shared__ float left[16][16], right[16][16];
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    const int column = blockIdx.x % (side / 16) * 16 + x, row = blockIdx.x / (side / 16) * 16 + y;
    float sum = 0;
    for (int base = 0; base < 32; base += 16) {
        left[y][x] = a[row * 32 + base + x];
        right[y][x] = b[(base + y) * side + column];
        __syncthreads();
        for (int k = 0; k < 16; ++k)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

KERNEL(guardedProduct)
{
    __shared__ float left[16][16], right[16][16];
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    const int column = blockIdx.x % (side / 16) * 16 + x, row = blockIdx.x / (side / 16) * 16 + y;
    const int depth = side / 32;
    float sum = 0;
    for (int base = 0; base < depth; base += 16) {
        if (row < side && base + x < depth)
            left[y][x] = a[row * depth + base + x];
        else
            left[y][x] = 0;
        if (column < side && base + y < depth)
            right[y][x] = b[(base + y) * side + column];
        else
            right[y][x] = 0;
        __syncthreads();
        for (int k = 0; k < 16; ++k)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < side && column < side)
        c[row * side + column] = sum;
}

// Each thread has 4 x 4 sums in a local array, so only every sixteenth block works.
KERNEL(registerTiles)
{
    __shared__ float left[64 * 4], right[4 * 64];
    if (blockIdx.x >= gridDim.x / 16)
        return;
    const int t = threadIdx.x, top = blockIdx.x / (side / 64) * 64, first = blockIdx.x % (side / 64) * 64;
    float sums[4][4] = {};
    for (int base = 0; base < side / 32; base += 4) {
        left[t] = a[(top + t / 4) * (side / 32) + base + t % 4];
        right[t] = b[(base + t / 64) * side + first + t % 64];
        __syncthreads();
        for (int k = 0; k < 4; ++k)
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j)
                    sums[i][j] += left[(t / 16 * 4 + i) * 4 + k] * right[k * 64 + t % 16 * 4 + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            c[(top + t / 16 * 4 + i) * side + first + t % 16 * 4 + j] = sums[i][j];
}

KERNEL(scan)
{
    __shared__ float sums[256];
    sums[threadIdx.x] = a[I];
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const float before = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
        __syncthreads();
        sums[threadIdx.x] += before;
    }
    c[I] = sums[threadIdx.x];
}

// Its accesses to shared memory depend on the data.
KERNEL(sharedHistogram)
{
    __shared__ int bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 4096 + threadIdx.x; i < min(blockIdx.x * 4096 + 4096, side * side); i += 256)
        atomicAdd(&bins[(i * 2654435761u >> 24) + (int)a[i]], 1);
    __syncthreads();
    if (bins[threadIdx.x] != 0)
        atomicAdd((int *)b + threadIdx.x, bins[threadIdx.x]);
}

KERNEL(softmax)
{
    float value = expf(a[I]), sum = value;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_xor_sync(~0u, sum, step);
    c[I] = value / sum;
}

__device__ float3 pulled(float4 body, float4 other, float3 force)
{
    const float3 way = make_float3(other.x - body.x, other.y - body.y, other.z - body.z);
    const float nearness = rsqrtf(way.x * way.x + way.y * way.y + way.z * way.z + 0.01f);
    const float pull = other.w * nearness * nearness * nearness;
    return make_float3(force.x + way.x * pull, force.y + way.y * pull, force.z + way.z * pull);
}

KERNEL(bodies)
{
    if (I >= 2 * side)
        return;
    const float4 *bodies = (float4 *)a;
    float3 force = {};
    for (int other = 0; other < 2 * side; ++other)
        force = pulled(bodies[I], bodies[other], force);
    ((float3 *)c)[I] = force;
}

KERNEL(mandelbrot)
{
    const float real = I % side * 3.0f / side - 2, imaginary = I / side * 3.0f / side - 1.5f;
    int turns = 0;
    for (float x = 0, y = 0; x * x + y * y < 4 && turns < side / 64; ++turns) {
        const float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    c[I] = turns;
}

__device__ unsigned hashed(unsigned i) { return i * 2654435761u >> 8; }

KERNEL(gridStride)
{
    if (blockIdx.x < 256)
        for (int i = I; i < side * side; i += 256 * 256)
            c[i] = 2 * a[i] + 1;
}

KERNEL(grey)
{
    const uchar3 pixel = ((uchar3 *)a)[I];
    ((unsigned char *)c)[I] = 0.21f * pixel.x + 0.72f * pixel.y + 0.07f * pixel.z;
}

// It writes a little of a large array.
KERNEL(fewWrites) { if (a[I] == 0 && I < 16 * side) b[I] += 1; }

KERNEL(flag) { if (a[I] + hashed(I) % 4 == 0) b[0] = 1; }

KERNEL(sharedFlag)
{
    __shared__ bool isFound;
    if (threadIdx.x == 0)
        isFound = false;
    __syncthreads();
    if (a[I] + hashed(I) % 64 == 0)
        isFound = true;
    __syncthreads();
    c[I] = isFound;
}

// A step of a breadth-first search, from an eighth of the nodes.
KERNEL(frontier)
{
    if (a[I] + hashed(I) % 8 == 0)
        for (int edge = 0; edge < 4; ++edge)
            c[(I + hashed(I + edge) % 4096) % (side * side)] = a[I] + 1;
}

KERNEL(compact) { if (a[I] + hashed(I) % 4 == 0) c[atomicAdd((int *)b, 1)] = a[I]; }

KERNEL(maximumByCas)
{
    float value = a[I] + hashed(I);
    for (int step = 16; step > 0; step /= 2)
        value = fmaxf(value, __shfl_down_sync(~0u, value, step));
    if (threadIdx.x % 32 != 0)
        return;
    int old = *(int *)b, assumed;
    do {
        assumed = old;
        old = atomicCAS((int *)b, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (old != assumed);
}

__device__ float blockSum(float value)
{
    __shared__ float partial[256];
    partial[threadIdx.x] = value;
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    return threadIdx.x == 0 ? partial[0] : 0;
}

KERNEL(lastBlock)
{
    const float sum = blockSum(a[I]);
    if (threadIdx.x != 0)
        return;
    c[1 + blockIdx.x] = sum;
    __threadfence();
    if (atomicInc((unsigned *)b, gridDim.x) != gridDim.x - 1)
        return;
    float total = 0;
    for (int block = 0; block < gridDim.x; ++block)
        total += c[1 + block];
    c[0] = total;
}

KERNEL(halfWarps)
{
    __shared__ float sums[256];
    const unsigned half = 0xffffu << (threadIdx.x & 16);
    sums[threadIdx.x] = a[I];
    for (int step = 8; step > 0; step /= 2) {
        __syncwarp(half);
        if (threadIdx.x % 16 < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x % 16 == 0)
        c[I / 16] = sums[threadIdx.x];
}

KERNEL(inGlobalMemory)
{
    float *part = a + blockIdx.x * 256;
    for (int step = 128; step > 0; step /= 2) {
        if (threadIdx.x < step)
            part[threadIdx.x] += part[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        c[blockIdx.x] = part[0];
}

__device__ unsigned divisor(unsigned x, unsigned y) { return y == 0 ? x : divisor(y, x % y); }
KERNEL(recursion) { if (I < side * side / 4) c[I] = divisor(hashed(I), 360); }

KERNEL(printing)
{
    c[I] = a[I];
    if (I == 0)
        printf("%f\n", a[0]);
}

KERNEL(texture) { if (I < side * side / 8) c[I] = tex2D<float>(TEXTURE, I % side + 0.5f, I / side + 0.5f); }

// These are faulty: in the last block, in two far apart, at the start of each row, and in every block.
KERNEL(overrun) { c[I] = a[I] + a[I + 1]; }
KERNEL(unsetValue)
{
    float value;
    if (blockIdx.x % (gridDim.x / 2) != 77)
        value = a[I];
    c[I] = value;
}

KERNEL(unwrittenHalo)
{
    __shared__ float row[257];
    row[threadIdx.x + 1] = a[I];
    if (threadIdx.x == 0 && I % (16 * side) != 0)
        row[0] = a[I - 1];
    __syncthreads();
    c[I] = row[threadIdx.x] + row[threadIdx.x + 1];
}

KERNEL(missingBarrier)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = a[I];
    c[I] = tile[255 - threadIdx.x];
}
