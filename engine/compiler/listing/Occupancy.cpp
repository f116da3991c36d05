#include "engine/compiler/Occupancy.h"

#include "engine/base/Fail.h"
#include "engine/compiler/listing/ListingText.h"

#include <algorithm>
#include <array>
#include <cuda_occupancy.h>
#include <fmt/ranges.h>

namespace kernelpad {
namespace {

constexpr std::uint32_t threadsInWarp = 32;
constexpr std::uint32_t mostThreadsInBlock = 1024;
constexpr std::size_t kibibyte = 1024;

// What a device would report. cuda_occupancy.h knows the rest: block slots, and how registers are handed out.
struct Multiprocessor {
    int architecture;
    int threads;
    std::size_t sharedKiB;
    std::size_t blockSharedKiB; // with the opt-in
    int blockRegisters = 65536;
};

constexpr std::array<Multiprocessor, 19> multiprocessors{{
    {50, 2048, 64, 48},    {52, 2048, 96, 48},        {53, 2048, 64, 48, 32768}, {60, 2048, 64, 48},
    {61, 2048, 96, 48},    {62, 2048, 64, 48, 32768}, {70, 2048, 96, 96},        {72, 2048, 96, 96},
    {75, 1024, 64, 64},    {80, 2048, 164, 163},      {86, 1536, 100, 99},       {87, 1536, 164, 163},
    {89, 1536, 100, 99},   {90, 2048, 228, 227},      {100, 2048, 228, 227},     {101, 1536, 228, 227},
    {103, 2048, 228, 227}, {120, 1536, 100, 99},      {121, 1536, 100, 99},
}};

Result<cudaOccDeviceProp> propertiesOf(std::string_view architecture)
{
    std::string_view rest = architecture; // sm_90a and compute_90 run on what sm_90 does
    const auto known = std::ranges::find(multiprocessors, listing::takeNumber(rest), &Multiprocessor::architecture);
    if (known == multiprocessors.end())
        return fail("Occupancy is not known for {}, only for {}.", architecture,
                    fmt::join(occupancyArchitectures(), ", "));
    cudaOccDeviceProp device;
    device.computeMajor = known->architecture / 10;
    device.computeMinor = known->architecture % 10;
    device.maxThreadsPerBlock = mostThreadsInBlock;
    device.maxThreadsPerMultiprocessor = known->threads;
    device.regsPerBlock = known->blockRegisters;
    device.regsPerMultiprocessor = 65536;
    device.warpSize = threadsInWarp;
    device.sharedMemPerBlock = 48 * kibibyte;
    device.sharedMemPerMultiprocessor = known->sharedKiB * kibibyte;
    device.sharedMemPerBlockOptin = known->blockSharedKiB * kibibyte;
    device.reservedSharedMemPerBlock = device.computeMajor >= 8 ? kibibyte : 0;
    device.numSms = 1;
    return device;
}

std::string namesOfLimits(unsigned factors)
{
    constexpr std::array<std::pair<unsigned, std::string_view>, 4> limits{{{OCC_LIMIT_REGISTERS, "registers"},
                                                                           {OCC_LIMIT_SHARED_MEMORY, "shared memory"},
                                                                           {OCC_LIMIT_WARPS, "warp slots"},
                                                                           {OCC_LIMIT_BLOCKS, "block slots"}}};
    std::vector<std::string_view> names;
    for (const auto &[factor, name] : limits) {
        if ((factors & factor) != 0)
            names.push_back(name);
    }
    return fmt::format("{}", fmt::join(names, " and "));
}

} // namespace

std::vector<std::string> occupancyArchitectures()
{
    std::vector<std::string> names;
    for (const Multiprocessor &known : multiprocessors)
        names.push_back(fmt::format("sm_{}", known.architecture));
    return names;
}

Result<Occupancy> occupancyOf(std::string_view architecture, const KernelResources &kernel, std::uint32_t blockThreads,
                              std::uint64_t dynamicSharedBytes)
{
    const cudaOccDeviceProp device = KP_TRY(propertiesOf(architecture));
    if (blockThreads == 0 || blockThreads > mostThreadsInBlock)
        return fail("A block has from 1 to 1,024 threads, not {}.", blockThreads);
    const auto maxWarps = static_cast<std::uint32_t>(device.maxThreadsPerMultiprocessor) / threadsInWarp;
    if (dynamicSharedBytes > device.sharedMemPerBlockOptin
        || kernel.sharedBytes > device.sharedMemPerBlockOptin - dynamicSharedBytes)
        return Occupancy{blockThreads, 0, 0, maxWarps, namesOfLimits(OCC_LIMIT_SHARED_MEMORY)};

    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = mostThreadsInBlock;
    function.numRegs = static_cast<int>(kernel.registers);
    function.sharedSizeBytes = kernel.sharedBytes;
    function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN; // as our launches do
    function.maxDynamicSharedSizeBytes = dynamicSharedBytes;
    function.numBlockBarriers = 1;
    const cudaOccDeviceState state;
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, static_cast<int>(blockThreads),
                                                dynamicSharedBytes)
        != CUDA_OCC_SUCCESS)
        return fail("The CUDA toolkit that Kernelpad was built with cannot work out occupancy for {}.", architecture);

    const auto blocks = static_cast<std::uint32_t>(result.activeBlocksPerMultiprocessor);
    const std::uint32_t blockWarps = (blockThreads + threadsInWarp - 1) / threadsInWarp;
    return Occupancy{blockThreads, blocks, blocks * blockWarps, maxWarps, namesOfLimits(result.limitingFactors)};
}

Result<std::vector<Occupancy>> occupancyByBlockSize(std::string_view architecture, const KernelResources &kernel,
                                                    std::uint64_t dynamicSharedBytes)
{
    std::vector<Occupancy> all;
    for (std::uint32_t threads = threadsInWarp; threads <= mostThreadsInBlock; threads += threadsInWarp)
        all.push_back(KP_TRY(occupancyOf(architecture, kernel, threads, dynamicSharedBytes)));
    return all;
}

} // namespace kernelpad
