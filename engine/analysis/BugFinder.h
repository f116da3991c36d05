#pragma once

#include "engine/analysis/SkippedBarriers.h"
#include "engine/analysis/children/ChildRaces.h"
#include "engine/analysis/memory/AliasPromises.h"
#include "engine/analysis/memory/LocalBounds.h"
#include "engine/analysis/races/RaceDetector.h"
#include "engine/analysis/rows/RowBounds.h"
#include "engine/analysis/values/ValueTracker.h"

namespace kernelpad::analysis {

// Adds what the device itself does not check to the findings of the launch that it observes. The checks share one
// observer so that an access is taken apart once.
class BugFinder : public cpu::Observer, public cpu::ChildObserver {
public:
    // The references must outlive it. If `watched` has grown after a run, races may have been missed: run again.
    BugFinder(const debug::DebugInfo &debugInfo, const ArrayNames &names, SourceTokens &tokens, WatchedArrays &watched);

    void stop(); // the launch that is running, and its children
    auto takeWritten() { return m_initialisation.takeWritten(); }
    std::optional<Diagnostic> doubt() const { return m_children ? m_children->doubt() : std::nullopt; }

    cpu::Interests interests() const override;
    void freed(const cpu::Region &region) override;
    void launchBegan(cpu::LaunchView launch) override;
    void launchEnded(cpu::LaunchView launch, LaunchOutcome &outcome) override;
    void blockBegan(cpu::BlockView block) override;
    void blockEnded(cpu::BlockView block) override;
    void entered(cpu::WarpView warp) override;
    void returning(cpu::WarpView warp) override;
    void executingSequence(cpu::WarpView warp, const cpu::SequenceEvent &event) override;
    void shuffled(cpu::WarpView warp, const cpu::ShuffleEvent &event) override;
    void dividedByZero(cpu::WarpView warp, const cpu::Site &site, LaneMask lanes) override;
    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) override;
    void exited(cpu::WarpView warp, LaneMask lanes) override;
    void barrierReached(cpu::WarpView warp, const cpu::Site &, unsigned barrier, bool waits) override;
    void barrierReleased(cpu::BlockView block, const cpu::Site &, unsigned barrier, std::uint32_t) override;
    void clusterBarrierReached(cpu::WarpView warp, bool releases) override;
    void clusterBarrierCompleted(cpu::BlockView block) override;
    void clusterBarrierPassed(cpu::WarpView warp) override;
    void warpSynchronised(cpu::WarpView warp, const cpu::Site &, LaneMask lanes, bool ordersMemory) override;
    void fenced(cpu::WarpView warp, const cpu::Site &, cpu::Scope scope) override;
    void proxyFenced(cpu::WarpView warp, const cpu::Site &) override;
    void mbarrierUsed(cpu::WarpView warp, const cpu::MbarrierEvent &event) override;
    void copiesCommitted(cpu::WarpView warp, cpu::AsyncGroup group) override;
    void copiesAwaited(cpu::WarpView warp, cpu::AsyncGroup group, unsigned groupsLeft) override;
    void childQueued(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child) override;
    void childStarts(const cpu::ChildLaunch &child) override;
    void eventRecorded(std::uint64_t event, std::uint64_t stream) override;
    void eventAwaited(std::uint64_t event, std::uint64_t stream) override;

private:
    // What needs the statements, registers and variables of a -G build.
    struct SourceChecks {
        SourceChecks(cpu::LaunchView launch, const BugFinder &finder);

        PointerTracer pointers;
        LocalPointers localPointers;
        LocalBounds locals;
        RowBounds rows;
        RestrictPointers restricted;
        ValueTracker values;
        SkippedBarriers barriers;
    };

    bool isDebugBuild() const { return !m_debugInfo.functions.empty(); }
    void check(const RegionAccess &request);
    BlockOrder &orderOf(cpu::WarpView warp) { return m_races->orderOf(warp.block().index()); }

    const debug::DebugInfo &m_debugInfo;
    const ArrayNames &m_names;
    SourceTokens &m_tokens;
    WatchedArrays &m_watched;
    InitialisationChecker m_initialisation;
    std::optional<cpu::LaunchView> m_launch;
    std::optional<RaceDetector> m_races;
    std::optional<ReadOnlyLoads> m_readOnlyLoads;
    std::optional<SourceChecks> m_source;
    std::optional<ChildRaces> m_children;
    bool m_isStopped = false;
};

} // namespace kernelpad::analysis
