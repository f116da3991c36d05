#pragma once

#include "engine/analysis/screen/Tags.h"

namespace kernelpad::analysis {

// One warp's cp.async copies that it has not waited for.
class PendingCopies {
public:
    void add(const cpu::Region &variable, const cpu::Probe &copy)
    {
        m_copies.push_back({&variable, copy, m_committed});
    }

    void commit(LaneMask lanes)
    {
        for (const unsigned lane : eachLane(lanes))
            ++m_committed[lane];
    }

    // Calls land(variable, probe) for the copies that a Wait ends.
    void await(const cpu::Probe &wait, auto land)
    {
        for (Copy &copy : m_copies) {
            cpu::Probe landed = copy.probe;
            landed.kind = cpu::ProbeKind::Wait;
            landed.lanes = 0;
            for (const unsigned lane : eachLane(copy.probe.lanes & wait.lanes))
                landed.lanes |= m_committed[lane] - copy.groups[lane] > wait.stride ? laneBit(lane) : 0;
            if (landed.lanes == 0)
                continue;
            for (const unsigned lane : eachLane(~landed.lanes))
                landed.offsets[lane] = landed.offsets[firstLane(landed.lanes)];
            copy.probe.lanes &= ~landed.lanes;
            land(*copy.variable, landed);
        }
        std::erase_if(m_copies, [](const Copy &copy) { return copy.probe.lanes == 0; });
    }

    void clear() { m_copies.clear(); }

private:
    struct Copy {
        const cpu::Region *variable;
        cpu::Probe probe;
        Cells groups; // that each lane had committed before it
    };

    Cells m_committed{};
    std::vector<Copy> m_copies;
};

} // namespace kernelpad::analysis
