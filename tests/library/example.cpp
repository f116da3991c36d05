#include <engine/Kernelpad.h>
#include <iostream>

using namespace kernelpad;

static Result<std::vector<float>> scaled(const std::vector<float> &values, float factor)
{
    const char *code = R"(__global__ void scale(float *data, float factor, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) data[i] *= factor;
    })";
    const auto device = KP_TRY(openDevice()); // the first GPU, or the CPU device
    auto kernels = KP_TRY(Kernels::compile(*device, {.source = {code}}));
    const auto data = KP_TRY(Buffer<float>::from(*device, values));
    KP_TRY(kernels.launch("scale", covering(data.size()), {data, factor, data.size()}));
    return data.download();
}

int main()
{
    const auto result = scaled({1, 2, 3, 4}, 2);
    if (!result)
        std::cerr << result.error().message << '\n';
    for (const float value : result.value_or(std::vector<float>()))
        std::cout << value << ' ';
    return result ? 0 : 1;
}
