#include <thrust/device_vector.h>
using namespace thrust;
struct Twice : thrust::unary_function<int, int> { __host__ __device__ int operator()(int x) const { return 2 * x; } };
__global__ void k(int *p) { *p = thrust::max(*p, 1); }
int main() { device_vector<int> v{1, 2}; }
