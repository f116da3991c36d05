// One block of threads, and one thread for each element.
__global__ void increment(int *data)
{
    data[threadIdx.x] += 1;
}
