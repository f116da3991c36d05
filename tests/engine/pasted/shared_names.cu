float sum(float *p); int n = 3; const int size = 2;
__global__ void k(int *p, int n) { int sum = n, half = size; *p = sum + half; }
const double cutoff = 1.9, limit = cutoff * cutoff;
__device__ bool isNear(double distance, double limit) { register bool near = distance < limit; return near; }
