#include <helper_math.h>
__global__ void k(float3 *p) { p[0] += normalize(2 * p[1] - p[2]); }
