__global__ void relay(volatile int *flag, int *out)
{
    int spins = 0;
    if (threadIdx.x == 0)
        while (*flag == 0) spins++;
    __syncthreads();
    if (threadIdx.x == 1) *flag = 1;
    out[threadIdx.x] = spins;
}

__global__ void neverUnlocks(int *lock, int *out)
{
    unsigned pause = 8;
    for (int item = 0; item < 4; ++item) {
        while (atomicCAS(lock, 0, 1) != 0) {
            __nanosleep(pause);
            pause = pause * 3 + 1;
        }
    }
    out[threadIdx.x] = pause;
}

__global__ void waitsForHost(volatile int *flag, int *out)
{
    int spins = 0;
    while (*flag == 0) spins++;
    out[threadIdx.x] = spins;
}

// Each wait ends by itself: by its count, by the clock, and by a count in memory.
__global__ void givesUp(volatile int *flag, int *turns, int *out)
{
    int spins = 0;
    while (*flag == 0 && spins < 20000) spins++;
    const long long end = clock64() + 20000000;
    float waited = 0;
    while (*flag == 0 && clock64() < end) waited += 1;
    while (*flag == 0 && atomicAdd(turns, 1) < 20000) waited += 1;
    while (*flag == 0 && atomicAdd(turns, 1) < 40000) {}
    *out = spins + (waited > 0);
}
