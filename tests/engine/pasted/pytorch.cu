#include <torch/extension.h>
#define CHECK(x) TORCH_CHECK(x.is_cuda(), #x " must be on the GPU")
#define BOTH(name, T) __global__ void name##_kernel(T *p) { *p = __float2half(1); } \
    void name(torch::Tensor t) { CHECK(t); name##_kernel<<<1, 1>>>(t.data_ptr<T>()); }
BOTH(one, at::Half)
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("one", &one); }
