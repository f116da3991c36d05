#pragma once

#include "engine/cpu/execute/Frames.h"

namespace kernelpad::cpu {

// Knows which wait loop each lane of a spinning warp stays in, from one test for a deadlock to the next. Only that
// loop's counters may be ignored: those of a loop inside it may be what ends it.
class SpinWatch {
public:
    void noteBlock(const FunctionCode &function, const Instruction *start, LaneMask lanes);
    void noteGap() { ++m_changes; } // blocks have not been noted

    // Gives the same number as long as the lanes have stayed in the same loops.
    std::uint64_t endPeriod();
    std::uint64_t hashOf(const Frame &frame) const; // without the counters of the period that has ended

private:
    struct Turns {
        LaneMask once = 0;
        LaneMask twice = 0; // so these have been through a whole turn
        LaneMask left = 0;
    };

    std::map<const FunctionCode *, std::vector<Turns>> m_turns; // by wait loop
    std::map<const WaitLoop *, LaneMask> m_stayed; // in the period that has ended, and in no loop inside
    std::uint64_t m_changes = 0;
};

} // namespace kernelpad::cpu
