// The two launches loop as a group, with `grew` reset before each round,
// until it stays 0. A distance of -1 means not reached yet.
__global__ void findFrontier(const int *neighbours, const int *distance,
                             int *next, int vertices)
{
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex >= vertices)
        return;

    int best = distance[vertex];
    for (int k = 0; k < 4 && best < 0; ++k) {
        int other = neighbours[4 * vertex + k];
        if (other >= 0 && distance[other] >= 0)
            best = distance[other] + 1;
    }
    next[vertex] = best;
}

__global__ void advance(int *distance, const int *next, int *grew,
                        int vertices)
{
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex < vertices && next[vertex] != distance[vertex]) {
        distance[vertex] = next[vertex];
        atomicAdd(grew, 1);
    }
}
