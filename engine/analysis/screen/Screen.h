#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/Replayer.h"
#include "engine/analysis/UserSource.h"
#include "engine/analysis/screen/ScreenedArrays.h"

namespace kernelpad::analysis {

struct ScreenSetting {
    const LaunchCapture &capture;
    Replayer &replayer;
    SearchMemory &memory; // of the replayer's device
    const debug::DebugInfo &debugInfo;
    const ArrayNames &names;
    SourceTokens &tokens;
    bool needsMemory = false; // these two as in SearchOptions
    bool needsExactMemory = false;
    // As CpuOptions::chooseBlock, and whether to give up. Any core may call them.
    std::function<std::uint64_t(std::uint64_t)> chooseBlock;
    std::function<bool()> isOverdrawn;
};

struct ScreenedLaunch {
    LaunchOutcome launch; // with no findings; not `finished` when it was overdrawn or out of time
    std::vector<std::uint64_t> doubted; // blocks, in order. With any, it has not left the launch's results
    WrittenArrays written;
    bool isSharedOut = false; // among the cores
};

class ScreenPlan;
struct ScreenedKernel;

// Tries to show, on all cores and far faster than a BugFinder would, that a BugFinder finds nothing in a launch's
// blocks. It runs the RewrittenKernel, and passes a block whose threads are ordered by no more than __syncthreads() and
// __syncwarp(). Blocks may share only what they all read, update atomically or store one value to, or leave to the last
// one after a fence and a ticket.
class Screen {
public:
    explicit Screen(const ScreenSetting &setting); // which must outlive it
    ~Screen();

    // From the capture's memory. Nothing says only that it doubts most blocks, or how they share memory.
    Result<std::optional<ScreenedLaunch>> run(const Job &job);
    // The blocks that run() did not doubt, once more, after the exact checks of the others. Nothing unless they are
    // clean and keep apart from the others' footprint.
    Result<std::optional<ScreenedLaunch>> runOthers(std::span<const std::uint64_t> doubted, const Footprint &footprint,
                                                    const Job &job);

    // What run() has learnt.
    bool doBlocksClash() const;
    bool doAtomicsCommute() const; // nothing that matters depends on their order
    std::set<DeviceAddress> writtenArrays() const; // there may be more

private:
    const ScreenSetting &m_setting;
    ScreenedKernel *m_kernel = nullptr;
    std::unique_ptr<ScreenPlan> m_plan;
};

} // namespace kernelpad::analysis
