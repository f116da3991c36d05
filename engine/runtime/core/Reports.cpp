#include "engine/runtime/core/Reports.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/ThreadState.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <set>
#include <unistd.h>

namespace kernelpad::runtime {
namespace {

bool isAnyOf(std::string_view kernelSymbol, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [&](std::string_view part) { return kernelSymbol.contains(part); });
}

// As opposed to a function of the user's that the library calls.
bool isInLibrary(const CallStack &stack)
{
    const auto own = std::ranges::find(stack, false, &StackFrame::isLibrary);
    return own == stack.end() || own->function.starts_with("cub::") || own->function.starts_with("thrust::");
}

// For a read of unwritten global memory. CUB and Thrust may read past the data that they use.
bool isSureMistake(const cause::UninitializedRead &read, const CallStack &stack, std::string_view kernelSymbol)
{
    // Unless its functor needs the elements' own addresses, a transform loads whole aligned tiles.
    if (isAnyOf(kernelSymbol,
                {"8for_each13static_kernel", "8for_each14dynamic_kernel", "16ParallelForAgent",
                 "16transform_kernelINS2_10policy_hubILb1E", "18DeviceReduceKernel", "28DeviceReduceSingleTileKernel"}))
        return true;
    // These read only their input, but move a struct with the members that are never set.
    if (isAnyOf(kernelSymbol,
                {"DeviceRadixSort", "DeviceMergeSort", "16DeviceScanKernel", "23DeviceSelectSweepKernel",
                 "11UniqueAgent", "16ReduceByKeyAgent"}))
        return read.expression.ends_with(']') && !read.expression.contains("].");
    return !isInLibrary(stack);
}

// A race in global memory comes from their arguments.
bool isLibrarysOwnAffair(const Finding &finding, std::string_view kernelSymbol)
{
    const bool isOwnCode = isInLibrary(finding.stack) && isInLibrary(finding.otherStack);
    if (const auto *read = std::get_if<cause::UninitializedRead>(&finding.cause)) {
        if (read->memory == cause::Memory::Global)
            return !isSureMistake(*read, finding.stack, kernelSymbol);
        // A merge compares what lies past its tile, and then drops the answer.
        return isOwnCode || read->memory == cause::Memory::Shared || read->memory == cause::Memory::DynamicShared;
    }
    const auto *race = std::get_if<cause::Race>(&finding.cause);
    return isOwnCode && (race ? race->isInSharedMemory : finding.kind == FindingKind::UndefinedValue);
}

} // namespace

constinit thread_local bool isInsideRuntime = false;
constinit thread_local bool kernelpadDefaultStreamIsPerThread = false;

Finding hostFinding(FindingCause cause, const program::HostSite &site, const program::HostSite *other)
{
    return withText({.location = site.location,
                     .otherLocation = other ? other->location : SourceLocation(),
                     .cause = std::move(cause),
                     .stack = site.stack,
                     .otherStack = other ? other->stack : CallStack()});
}

bool judgeLibraryFindings(std::vector<Finding> &findings, std::string_view kernelSymbol)
{
    if (!isLibraryKernel(kernelSymbol))
        return true;
    bool isSure = true;
    std::erase_if(findings, [&](const Finding &finding) {
        const auto *read = std::get_if<cause::UninitializedRead>(&finding.cause);
        const bool isDropped = isLibrarysOwnAffair(finding, kernelSymbol);
        isSure = isSure && !(isDropped && read && read->memory == cause::Memory::Global);
        return isDropped;
    });
    const auto forget = [](SourceLocation &location, CallStack &stack) {
        if (isInLibrary(stack))
            location = {}, stack = {}; // it was a line of the PTX
    };
    for (Finding &finding : findings) {
        forget(finding.location, finding.stack);
        if (finding.kind == FindingKind::Race)
            forget(finding.otherLocation, finding.otherStack);
        finding = withText(std::move(finding));
    }
    return isSure;
}

void placeAtLaunch(std::vector<Finding> &findings, const program::HostSite &launchSite)
{
    // Threads that overrun the host's block by much land in no array, which is the same mistake.
    std::set<SourceLocation> overruns;
    for (const Finding &finding : findings)
        if (std::holds_alternative<cause::OutOfBounds>(finding.cause))
            overruns.insert(finding.location);
    std::erase_if(findings, [&](const Finding &finding) {
        return std::holds_alternative<cause::InvalidAddress>(finding.cause) && overruns.contains(finding.location);
    });
    for (Finding &finding : findings) {
        if (finding.location.line == 0)
            finding.location = launchSite.location;
        finding.stack.insert(finding.stack.end(), launchSite.stack.begin(), launchSite.stack.end());
    }
}

void endProgram()
{
    std::fflush(nullptr);
    program::flush();
    _exit(1);
}

void endProgram(Error error)
{
    std::fflush(stdout);
    program::send(std::move(error));
    endProgram();
}

void dieOf(int signal)
{
    std::fflush(stdout);
    program::flush();
    std::signal(signal, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
    _exit(1);
}

} // namespace kernelpad::runtime
