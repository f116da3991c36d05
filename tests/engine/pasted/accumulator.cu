#include <torch/extension.h>
__global__ void k(const at::Half *x, float *sum) { at::acc_type<at::Half, true> wide = x[0]; *sum = wide; }
static_assert(sizeof(at::acc_type<at::Half, true>) == 4 && sizeof(at::opmath_type<double>) == 8, "");
