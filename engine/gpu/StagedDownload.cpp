#include "engine/gpu/StagedDownload.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

namespace kernelpad::gpu {
namespace {

constexpr std::size_t stagingBytes = std::size_t{2} << 20;

} // namespace

Result<StagedDownload> StagedDownload::create(const std::shared_ptr<Context> &context)
{
    const Driver &driver = context->driver;
    StagedDownload download;
    download.m_context = context;
    for (unsigned lane = std::clamp(std::thread::hardware_concurrency(), 2U, 12U); lane > 0; --lane) {
        auto staging = KP_TRY(allocatePinned(context, stagingBytes));
        CUstream stream = nullptr;
        KP_TRY(driver.check(driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT), "create a stream"));
        download.m_lanes.push_back({std::move(staging), Owned(context, stream, driver.cuStreamDestroy)});
    }
    return download;
}

Result<> StagedDownload::run(std::span<std::byte> to, CUdeviceptr from) const
{
    const Driver &driver = m_context->driver;
    std::atomic<std::size_t> next = 0;
    std::atomic<CUresult> failure = CUDA_SUCCESS;
    const auto work = [&](const Lane &lane) {
        const Context::Scope current(*m_context);
        for (std::size_t at; failure == CUDA_SUCCESS && (at = next.fetch_add(stagingBytes)) < to.size();) {
            const std::size_t size = std::min(stagingBytes, to.size() - at);
            CUresult status = driver.cuMemcpyDtoHAsync(lane.staging.get(), from + at, size, lane.stream.get());
            if (status == CUDA_SUCCESS)
                status = driver.cuStreamSynchronize(lane.stream.get());
            if (status == CUDA_SUCCESS)
                std::memcpy(to.data() + at, lane.staging.get(), size);
            else
                failure = status;
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(m_lanes.size());
        for (const Lane &lane : m_lanes)
            threads.emplace_back(work, std::cref(lane));
    }
    return driver.check(failure, "copy from the GPU");
}

} // namespace kernelpad::gpu
