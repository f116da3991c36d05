#pragma once

#include "engine/analysis/screen/Tags.h"

#include <set>
#include <unordered_map>

namespace kernelpad::analysis {

// Shows that one core's blocks have no race in shared memory and read none of it unwritten; false says that they may.
//
// A phase is what a block does between two barriers. Most make the same accesses as one before them, with the same
// bytes written at their start, and those are only compared with it.
class SharedScreen {
public:
    explicit SharedScreen(unsigned cellBytes);

    bool add(const cpu::Region *variable, const cpu::Probe &probe); // or a WarpSync, with no variable
    bool endPhase();
    bool endBlock();
    void dropBlock(); // instead, or after a failure

private:
    using Written = std::vector<std::uint8_t>; // for each cell: 0, `isWritten` or `isPending`
    static constexpr std::uint8_t isWritten = 1;
    static constexpr std::uint8_t isPending = 2; // a Copy has begun to write it

    struct Placed {
        std::size_t firstCell = 0;
        std::size_t cells = 0;
        std::optional<std::uint64_t> sharedWrite; // the one atomic or Flag that threads may make together in this phase
    };

    struct Phase {
        std::vector<cpu::Probe> probes;
        const Written *before = nullptr;
        const Written *after = nullptr;
        Phase *next = nullptr; // the last time
    };

    bool place(const cpu::Region &variable);
    void leaveExpected();
    bool checkLog(bool isWholePhase);
    bool check(const cpu::Probe &probe);
    cpu::ProbeKind kindInPhase(const cpu::Probe &probe);
    void forgetPhase();
    bool endNewPhase();
    void follow(Phase *phase);
    std::uint64_t hashOfLog() const;

    unsigned m_cellBits;
    std::vector<Placed> m_variables; // by Region::id
    std::vector<Tag> m_tags;
    TagClock m_clock;
    Written m_written; // while accesses are being checked

    std::set<Written> m_states{Written()};
    std::unordered_multimap<std::uint64_t, Phase> m_phases;
    std::size_t m_keptBytes = 0;
    const Written *m_state = &*m_states.begin(); // at this phase's start; null when it was not kept
    Phase m_start; // of any block
    Phase *m_previous = &m_start;
    const Phase *m_expected = nullptr;
    std::size_t m_matched = 0; // of its probes
    std::vector<cpu::Probe> m_log; // not checked yet
    bool m_areLanesOrdered = false; // so that Tags need only tell the warps apart
    bool m_isChecking = false; // the rest of this phase as it comes
};

} // namespace kernelpad::analysis
