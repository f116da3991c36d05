#include "engine/runtime/launch/KernelFindings.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"

#include <algorithm>

namespace kernelpad::runtime {
namespace {

constexpr DeviceAddress firstMappable = 1 << 16;

void explainAddress(Finding &finding, cause::InvalidAddress stray, Memory &memory, Modules &modules)
{
    cause::UnreachableMemory cause{.access = stray.access, .address = stray.address};
    if (const Block *block = memory.findNear(stray.address); block && block->freedAt) {
        cause.owner = cause.Freed;
        cause.array = block->nameAt(stray.address);
        finding.otherLocation = block->freedAt->location;
        finding.otherStack = block->freedAt->stack;
    } else if (isMappedOnHost(stray.address)) {
        cause.array = modules.variableOnHostAt(stray.address);
        cause.owner = cause.array.empty() ? cause.Host : cause.HostSideOfVariable;
    } else {
        if (stray.address < firstMappable)
            if (std::string variable = modules.variableSetOnHostOnly(); !variable.empty())
                addNote(finding, note::SetOnHostOnly{std::move(variable)});
        return;
    }
    finding.cause = std::move(cause);
    finding = withText(std::move(finding));
}

// Several blocks may have one name, and then nothing is added.
void explainAllocation(Finding &finding, Memory &memory)
{
    const Block *block = finding.element ? memory.onlyBlockNamed(finding.element->array) : nullptr;
    if (block && block->site)
        addNote(finding,
                note::Allocated{block->name, block->site->location.line, block->size, block->written.count(),
                                block->pitch});
}

} // namespace

cudaError_t faultOf(const Finding &finding)
{
    constexpr std::int64_t gpuPageBytes = 2 << 20;
    constexpr std::int64_t sharedWindowBytes = 228 << 10;
    if (const auto *overrun = std::get_if<cause::OutOfBounds>(&finding.cause)) {
        const cause::Access &access = overrun->access;
        const bool isShared = access.memory == cause::Memory::Shared || access.memory == cause::Memory::DynamicShared;
        const std::int64_t slack = isShared ? sharedWindowBytes : gpuPageBytes;
        const bool isNear =
            access.offset > -slack && access.offset < static_cast<std::int64_t>(access.arrayBytes) + slack;
        return isNear ? cudaSuccess : cudaErrorIllegalAddress;
    }
    if (std::holds_alternative<cause::InvalidAddress>(finding.cause)
        || std::holds_alternative<cause::HeapExhausted>(finding.cause)
        || std::holds_alternative<cause::SurfaceOutOfBounds>(finding.cause))
        return cudaErrorIllegalAddress;
    switch (finding.kind) {
    case FindingKind::Misaligned: return cudaErrorMisalignedAddress;
    case FindingKind::Assert: return cudaErrorAssert;
    case FindingKind::StackOverflow: return cudaErrorIllegalAddress;
    case FindingKind::Fault: return cudaErrorLaunchFailure;
    default: return cudaSuccess;
    }
}

std::string errorOutputOf(const Finding &finding, const Kernel &kernel)
{
    const auto *failed = std::get_if<cause::FailedAssert>(&finding.cause);
    if (!failed)
        return {};
    const auto [block, thread] = finding.thread.value_or(ThreadId{});
    return fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                       finding.location.file, finding.location.line,
                       finding.stack.empty() ? kernel.name : finding.stack.front().function, block.x, block.y, block.z,
                       thread.x, thread.y, thread.z, failed->condition);
}

void reportUnsetConstant(const Kernel &kernel, Modules &modules, const Actor &launch)
{
    const std::string name = modules.constantSetOnHostOnly(kernel);
    if (name.empty())
        return;
    Finding finding = hostFinding(
        cause::ApiError{
            "the launch of " + kernel.name,
            {},
            fmt::format("it reads the device's {0}, which is all zeros: host code filled its own {0}", name),
            "Put the values in a host variable, and copy them with cudaMemcpyToSymbol()."},
        *launch.site);
    finding.launch = static_cast<std::uint32_t>(launch.launch);
    program::send(std::move(finding));
}

void explainInProgram(std::vector<Finding> &findings, Memory &memory, Modules &modules,
                      const program::HostSite &launchSite)
{
    placeAtLaunch(findings, launchSite);
    for (Finding &finding : findings) {
        if (const auto *stray = std::get_if<cause::InvalidAddress>(&finding.cause))
            explainAddress(finding, *stray, memory, modules);
        const auto *overrun = std::get_if<cause::OutOfBounds>(&finding.cause);
        const auto *read = std::get_if<cause::UninitializedRead>(&finding.cause);
        if ((overrun && overrun->access.memory == cause::Memory::Global && overrun->access.offset >= 0)
            || (read && read->memory == cause::Memory::Global))
            explainAllocation(finding, memory);
    }
}

} // namespace kernelpad::runtime
