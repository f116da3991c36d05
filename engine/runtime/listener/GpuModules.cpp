#include "engine/runtime/listener/GpuModules.h"

#include "engine/runtime/driver/Images.h"

#include <algorithm>
#include <utility>

namespace kernelpad::listener {

std::string GpuModules::ptxOf(const void *image) const
{
    // An image's length is not given, so nothing may be read past the first difference.
    const auto *bytes = static_cast<const char *>(image);
    for (const auto &[cubin, ptx] : m_cubins)
        if (std::mismatch(cubin.begin(), cubin.end(), bytes).first == cubin.end())
            return ptx;
    std::string ptx = runtime::ptxOfImage(image).value_or("");
    return ptx.contains(".version") ? ptx : "";
}

program::DeviceCode GpuModules::codeOf(const void *handle)
{
    Module &module = m_modules[handle];
    if (!module.ptx.empty())
        module.code = runtime::deviceCodeOfPtx(std::exchange(module.ptx, {}));
    return module.code;
}

} // namespace kernelpad::listener
