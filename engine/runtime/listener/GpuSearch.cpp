#include "engine/runtime/listener/GpuSearch.h"

#include "engine/analysis/Analyses.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/launch/SearchBudget.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <unistd.h>
#include <utility>

namespace kernelpad::listener {
namespace {

constexpr double secondsForFault = 10;

bool pointsToOmitted(const GpuCapture &launch)
{
    for (const CapturedArray &array : launch.capture.memory) {
        const std::span<const std::byte> bytes = array.contents.bytes;
        for (std::size_t offset = 0; !launch.omitted.empty() && offset + sizeof(DeviceAddress) <= bytes.size();
             offset += sizeof(DeviceAddress)) {
            DeviceAddress word = 0;
            std::memcpy(&word, &bytes[offset], sizeof word);
            const auto next = std::ranges::upper_bound(launch.omitted, word, {}, &DeviceRange::address);
            if (next != launch.omitted.begin() && word - std::prev(next)->address < std::prev(next)->size)
                return true;
        }
    }
    return false;
}

// The system refuses to read a path from memory that the host cannot reach, such as a GPU's.
bool isHostMemory(DeviceAddress address)
{
    const char *start = reinterpret_cast<const char *>(address);
    return start && (::access(start, F_OK) == 0 || errno != EFAULT);
}

// Some GPUs reach all of the host's memory, so only a fault shows that to be a mistake.
void explainAddress(Finding &finding, const GpuCapture &launch, const GpuArrays &arrays, bool faulted)
{
    const auto *invalid = std::get_if<cause::InvalidAddress>(&finding.cause);
    const Block *freed = invalid ? arrays.findFreed(invalid->address, launch.earlierFrees) : nullptr;
    if (!freed && !(invalid && faulted && isHostMemory(invalid->address)))
        return;
    cause::UnreachableMemory cause{.access = invalid->access, .address = invalid->address};
    if (freed) {
        cause.owner = cause.Freed;
        cause.array = freed->nameAt(invalid->address);
        finding.otherLocation = freed->freedAt->location;
    }
    finding.cause = std::move(cause);
    finding = withText(std::move(finding));
}

// The GPU also has addresses that no capture holds: of its code, its heap, and other libraries' allocations. So it may
// have tensor maps that a kernel made, which give a fault here, and textures that the CPU device lacks.
bool mayComeFromCapture(const Finding &finding, const GpuCapture &launch)
{
    return finding.kind == FindingKind::Fault
        || (launch.lacksTextures && std::holds_alternative<cause::TextureMisuse>(finding.cause))
        || std::holds_alternative<cause::InvalidAddress>(finding.cause)
        || std::holds_alternative<cause::InvalidFree>(finding.cause);
}

Result<SearchOutcome> searchOnCpu(const LaunchCapture &capture, double seconds)
{
    const Build build = runtime::isLibraryKernel(capture.launch.symbol) ? Build::Optimised : Build::Debug;
    const auto replayer = KP_TRY(Replayer::open(capture, build, KP_TRY(Compiler::load())));
    return searchForBugs(capture, *replayer, {}, seconds);
}

} // namespace

void searchCaptures(const std::vector<GpuCapture> &captures, const GpuArrays &arrays, std::optional<Finding> fault)
{
    runtime::SearchBudget budget;
    bool isComplete = true;
    bool isFaultExplained = false;
    for (const GpuCapture &launch : captures) {
        const bool faulted = fault && launch.before.isSet() && !launch.after.isSet();
        const double seconds =
            faulted ? secondsForFault : budget.secondsFor({launch.capture.program.get(), launch.site});
        if (!launch.before.isSet() || seconds == 0 || pointsToOmitted(launch)) {
            isComplete = false;
            continue;
        }
        const std::clock_t start = std::clock();
        auto outcome = searchOnCpu(launch.capture, seconds);
        budget.spend(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
        if (outcome && outcome->warning)
            program::send(*std::move(outcome->warning));
        std::vector<Finding> findings = outcome ? std::move(outcome->launch.findings) : std::vector<Finding>();
        isComplete &= runtime::judgeLibraryFindings(findings, launch.capture.launch.symbol);
        runtime::placeAtLaunch(findings, *launch.site);
        for (Finding &finding : findings)
            explainAddress(finding, launch, arrays, faulted);
        if (!faulted
            && std::ranges::any_of(findings, [&](const Finding &each) { return mayComeFromCapture(each, launch); })) {
            isComplete = false;
            continue;
        }
        isComplete &= outcome && outcome->coverage == Coverage::Complete;
        for (Finding &finding : findings) {
            // A kernel that ended on the GPU waited for the host or for another kernel, which a replay lacks.
            if (!canFaultGpu(finding) && launch.after.isSet()) {
                isComplete = false;
                continue;
            }
            if (faulted && !std::exchange(isFaultExplained, true))
                addNote(finding, note::FoundByReplay{fault->message});
            finding.launch = launch.number;
            program::send(std::move(finding));
        }
    }
    if (fault && !isFaultExplained)
        program::send(*std::move(fault));
    if (!isComplete)
        program::send(program::SearchCut{});
}

} // namespace kernelpad::listener
