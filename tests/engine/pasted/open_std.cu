#include <cmath>
using namespace std; using std::cout;
__global__ void k(float *p) { swap(p[0], p[1]); p[2] = std::max({p[0], 1.f}) + min(1, 2) + std::exp(p[1]); }
