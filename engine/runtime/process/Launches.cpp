#include "engine/runtime/process/Launches.h"

#include "engine/compiler/Occupancy.h"
#include "engine/cpu/CpuModule.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/launch/KernelRunner.h"
#include "engine/runtime/launch/Resources.h"

#include <cctype>
#include <utility>

namespace kernelpad::runtime {
namespace {

// A sentence of the engine's, to go inside one of ours.
std::string asClause(std::string sentence)
{
    sentence.front() = static_cast<char>(std::tolower(sentence.front()));
    if (sentence.ends_with('.'))
        sentence.pop_back();
    return sentence;
}

Status<> checkLaunchShape(const Kernel &kernel, const LaunchShape &shape)
{
    const DeviceLimits limits;
    if (const Result<> fits = checkShape({shape.grid, shape.block}, limits); !fits)
        return refuse(kernel.isFromCuda13 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration,
                      asClause(fits.error().message),
                      "A launch is written <<<blocks, threads>>>. Keep each block within 1024 threads, and give the "
                      "grid at least one block.");
    if (shape.sharedBytes > kernel.maxDynamicSharedBytes)
        return invalid(fmt::format("it asks for {} bytes of dynamic shared memory, but the kernel's limit is {}",
                                   shape.sharedBytes, kernel.maxDynamicSharedBytes),
                       "For more than 48 KiB, first raise cudaFuncAttributeMaxDynamicSharedMemorySize with "
                       "cudaFuncSetAttribute().");
    constexpr std::uint32_t mostRegisters = 256;
    if (mostRegisters * shape.block.volume() > limits.registersPerBlock)
        if (const std::uint32_t registers = resourcesOf(kernel).registers;
            shape.block.volume() > cpu::mostThreadsWith(registers))
            return refuse(cudaErrorLaunchOutOfResources,
                          fmt::format("{} threads of {} registers each do not fit in a block's {}",
                                      shape.block.volume(), registers, limits.registersPerBlock),
                          "Use smaller blocks, or bound the kernel's registers with __launch_bounds__.");
    if (const Result<> fits = checkShape(shape, limits, kernel.attributes); !fits)
        return refuse(shape.block.volume() > kernel.attributes.maxThreadsPerBlock ? cudaErrorInvalidValue
                                                                                  : cudaErrorInvalidClusterSize,
                      asClause(fits.error().message));
    if (std::max(shape.cluster.volume(), kernel.attributes.cluster.volume()) > portableClusterBlocks
        && !kernel.allowsLargeClusters)
        return refuse(cudaErrorInvalidClusterSize, "its clusters have more than 8 blocks",
                      "First set cudaFuncAttributeNonPortableClusterSizeAllowed with cudaFuncSetAttribute().");
    return {};
}

} // namespace

Status<KernelWork> prepareLaunch(Process &process, Kernel &kernel, const LaunchShape &shape, void **arguments)
{
    KP_TRY(checkLaunchShape(kernel, shape));
    KernelWork work{&kernel, {.symbol = kernel.symbol, .shape = shape, .deadline = process.kernels().deadline()}};
    work.launch.shape.cluster = clusterOf(shape, kernel.attributes);
    work.launch.limits = {process.settings.limits[cudaLimitStackSize],
                          process.settings.limits[cudaLimitMallocHeapSize]};
    work.launch.objects = process.part<LiveObjects>().objects;
    work.launch.arguments.reserve(kernel.parameterBytes.size());
    for (std::size_t index = 0; index < kernel.parameterBytes.size(); ++index) {
        const auto *bytes = arguments ? static_cast<const std::byte *>(arguments[index]) : nullptr;
        if (!bytes || isDeviceAddress(addressOf(bytes)))
            return invalid(fmt::format("argument {} is not given by its address on the host", index + 1),
                           "Each entry of the array points to an argument, so a pointer d_a is given as &d_a.");
        work.launch.arguments.emplace_back(bytes, bytes + kernel.parameterBytes[index]);
    }
    return work;
}

Status<> launchKernel(Process &process, Kernel &kernel, const LaunchShape &shape, void **arguments, cudaStream_t stream,
                      bool isCooperative)
{
    Status<> status = [&]() -> Status<> {
        KP_TRY(process.checkFault());
        KernelWork work = KP_TRY(prepareLaunch(process, kernel, shape, arguments));
        work.launch.cooperative = isCooperative;
        if (isCooperative) {
            const auto resident = static_cast<std::uint64_t>(
                multiprocessorCount
                * KP_TRY(residentBlocks(kernel, static_cast<int>(shape.block.volume()), shape.sharedBytes)));
            if (shape.grid.volume() > resident)
                return refuse(cudaErrorCooperativeLaunchTooLarge,
                              fmt::format("its {} blocks must all run at once, but the device holds {}",
                                          shape.grid.volume(), resident),
                              "Take the number of blocks from cudaOccupancyMaxActiveBlocksPerMultiprocessor().");
        }
        return process.submit(stream, std::move(work));
    }();
    if (!status && status.error().kernel.empty()) {
        status.error().kernel = kernel.name;
        process.addToTimeline({.kind = program::EntryKind::Launch,
                               .call = kernel.name,
                               .shape = shape,
                               .error = errorName(status.error().code),
                               .launch = process.kernels().nextNumber()});
    }
    return status;
}

cudaFuncAttributes functionAttributes(const Kernel &kernel)
{
    const KernelResources resources = resourcesOf(kernel);
    const std::uint32_t registers = resources.registers;
    if (registers == 0)
        endProgram({ErrorKind::Unsupported,
                    fmt::format("The registers of {} are not known, since ptxas could not assemble it.", kernel.name)});
    const Dim3 cluster = kernel.attributes.cluster.volume() > 1 ? kernel.attributes.cluster : Dim3{0, 0, 0};
    return {.sharedSizeBytes = kernel.attributes.staticSharedBytes,
            .constSizeBytes = resources.constantBytes,
            .localSizeBytes = resources.stackBytes,
            .maxThreadsPerBlock =
                static_cast<int>(std::min(kernel.attributes.maxThreadsPerBlock, cpu::mostThreadsWith(registers))),
            .numRegs = static_cast<int>(registers),
            .ptxVersion = kernel.architecture,
            .binaryVersion = kernel.architecture,
            .maxDynamicSharedSizeBytes = static_cast<int>(kernel.maxDynamicSharedBytes),
            .preferredShmemCarveout = kernel.preferredCarveout,
            .requiredClusterWidth = static_cast<int>(cluster.x),
            .requiredClusterHeight = static_cast<int>(cluster.y),
            .requiredClusterDepth = static_cast<int>(cluster.z),
            .nonPortableClusterSizeAllowed = kernel.allowsLargeClusters};
}

Status<> setFunctionAttribute(Kernel &kernel, cudaFuncAttribute attribute, int value)
{
    const std::uint64_t room = DeviceLimits().sharedBytesPerBlock - kernel.attributes.staticSharedBytes;
    Dim3 &cluster = kernel.attributes.cluster;
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        if (value < 0 || std::cmp_greater(value, room))
            return invalid(fmt::format(
                "it asks for {} bytes of dynamic shared memory, but a block of this kernel can have {}", value, room));
        kernel.maxDynamicSharedBytes = static_cast<std::uint64_t>(value);
        return {};
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < -1 || value > 100)
            return invalid("the carveout is a percentage, or -1");
        kernel.preferredCarveout = value;
        return {};
    case cudaFuncAttributeNonPortableClusterSizeAllowed: kernel.allowsLargeClusters = value != 0; return {};
    case cudaFuncAttributeClusterSchedulingPolicyPreference: return {};
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth:
        if (value < 0)
            return invalid("a cluster's size cannot be negative");
        *std::array{&cluster.x, &cluster.y, &cluster.z}[attribute - cudaFuncAttributeRequiredClusterWidth] =
            static_cast<std::uint32_t>(std::max(value, 1));
        return {};
    default: return invalid("that attribute cannot be set");
    }
}

Status<int> residentBlocks(const Kernel &kernel, int blockThreads, std::uint64_t dynamicSharedBytes)
{
    const cudaFuncAttributes attributes = functionAttributes(kernel);
    if (blockThreads <= 0)
        return invalid("a block needs at least one thread");
    if (blockThreads > attributes.maxThreadsPerBlock || dynamicSharedBytes > kernel.maxDynamicSharedBytes)
        return 0;
    const Result<Occupancy> occupancy =
        occupancyOf("sm_90", {static_cast<std::uint32_t>(attributes.numRegs), attributes.sharedSizeBytes},
                    static_cast<std::uint32_t>(blockThreads), dynamicSharedBytes);
    if (!occupancy)
        return invalid(asClause(occupancy.error().message));
    return static_cast<int>(occupancy->blocks);
}

} // namespace kernelpad::runtime
