#pragma once

#include "engine/base/Fail.h"
#include "engine/base/SharedLibrary.h"
#include "engine/device/Launch.h"

#include <functional>

namespace kernelpad::test {

// One program on the first OpenCL device. The library is loaded at run time, so that the build needs no OpenCL.
class OpenCl {
public:
    static Result<OpenCl> open(const std::filesystem::path &file, const std::string &source)
    {
        constexpr std::uint64_t anyDevice = 0xffffffff;
        constexpr unsigned platformVersion = 0x0901;
        const auto library = SharedLibrary::open(file);
        if (!library)
            return fail("{} cannot be loaded.", file.string());
        OpenCl cl(*library);
        Handle platform = nullptr;
        Handle device = nullptr;
        KP_TRY(cl.call("clGetPlatformIDs", 1U, &platform, nullptr));
        KP_TRY(
            cl.call("clGetPlatformInfo", platform, platformVersion, cl.m_version.size(), cl.m_version.data(), nullptr));
        KP_TRY(cl.call("clGetDeviceIDs", platform, anyDevice, 1U, &device, nullptr));
        cl.m_context = KP_TRY(cl.create("clCreateContext", nullptr, 1U, &device, nullptr, nullptr));
        cl.m_queue = KP_TRY(cl.create("clCreateCommandQueueWithProperties", cl.m_context, device, nullptr));
        const char *text = source.c_str();
        cl.m_program = KP_TRY(cl.create("clCreateProgramWithSource", cl.m_context, 1U, &text, nullptr));
        KP_TRY(cl.call("clBuildProgram", cl.m_program, 1U, &device, "", nullptr, nullptr));
        return cl;
    }

    std::string_view version() const { return m_version.data(); }

    // Gives `use` a function that runs the kernel on copies of the arrays, and `n`. The last array is read back.
    Result<> withKernel(const std::string &name, const LaunchShape &shape, std::span<const std::span<float>> arrays,
                        int n, const std::function<Result<>(const std::function<Result<>()> &)> &use) const
    {
        constexpr std::uint64_t copyFromHost = 1 << 5;
        const Handle kernel = KP_TRY(create("clCreateKernel", m_program, name.c_str()));
        std::vector<Handle> buffers;
        unsigned parameter = 0;
        for (const std::span<float> array : arrays) {
            buffers.push_back(
                KP_TRY(create("clCreateBuffer", m_context, copyFromHost, array.size_bytes(), array.data())));
            KP_TRY(call("clSetKernelArg", kernel, parameter++, sizeof(Handle), &buffers.back()));
        }
        KP_TRY(call("clSetKernelArg", kernel, parameter, sizeof n, &n));
        const std::array<std::size_t, 3> block{shape.block.x, shape.block.y, shape.block.z};
        const std::array<std::size_t, 3> all{block[0] * shape.grid.x, block[1] * shape.grid.y, block[2] * shape.grid.z};
        KP_TRY(use([&]() -> Result<> {
            KP_TRY(call("clEnqueueNDRangeKernel", m_queue, kernel, 3U, nullptr, all.data(), block.data(), 0U, nullptr,
                        nullptr));
            return call("clFinish", m_queue);
        }));
        KP_TRY(call("clEnqueueReadBuffer", m_queue, buffers.back(), 1U, std::size_t{0}, arrays.back().size_bytes(),
                    arrays.back().data(), 0U, nullptr, nullptr));
        for (const Handle buffer : buffers)
            KP_TRY(call("clReleaseMemObject", buffer));
        return call("clReleaseKernel", kernel);
    }

private:
    using Handle = void *;

    explicit OpenCl(SharedLibrary library)
        : m_library(library)
    {
    }

    template <class... Arguments>
    Result<> call(const char *name, Arguments... arguments) const
    {
        const int status = m_library.find<int(Arguments...)>(name)(arguments...);
        return status == 0 ? Result<>() : fail("{} failed with status {}.", name, status);
    }

    template <class... Arguments>
    Result<Handle> create(const char *name, Arguments... arguments) const
    {
        int status = 0;
        const Handle made = m_library.find<Handle(Arguments..., int *)>(name)(arguments..., &status);
        return status == 0 ? Result<Handle>(made) : fail("{} failed with status {}.", name, status);
    }

    SharedLibrary m_library;
    std::array<char, 256> m_version{};
    Handle m_context = nullptr;
    Handle m_queue = nullptr;
    Handle m_program = nullptr;
};

} // namespace kernelpad::test
