#pragma once

#include "engine/analysis/counters/Counters.h"
#include "engine/cpu/Observer.h"

namespace kernelpad::analysis {

// Counts instructions and memory traffic, by source line.
class CountingObserver : public cpu::Observer {
public:
    // Launches are added to `counters` as they end.
    void countInto(LaunchCounters &counters) { m_counters = &counters; }

    cpu::Interests interests() const override { return {.instructions = true}; }
    void launchBegan(cpu::LaunchView launch) override;
    void launchEnded(cpu::LaunchView launch, LaunchOutcome &) override;
    void executing(cpu::WarpView warp, const cpu::InstructionEvent &event) override;
    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) override;

private:
    Counters &countersOf(cpu::WarpView warp, const cpu::Site &site);

    LaunchCounters *m_counters = nullptr;
    std::vector<Counters> m_sites;
};

} // namespace kernelpad::analysis
