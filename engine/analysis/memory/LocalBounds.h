#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/memory/LocalPointers.h"

namespace kernelpad::analysis {

// The device checks a function's local frame as a whole. This holds each access to the variable that its pointer
// came from, so that an overrun into the next array is found and every overrun has a name.
class LocalBounds {
public:
    explicit LocalBounds(LocalPointers &pointers)
        : m_pointers(pointers)
    {
    }

    // For an event whose first lane reached a local frame.
    void access(cpu::WarpView warp, const cpu::MemoryEvent &event);
    std::vector<Finding> findings() const { return resultsOf(m_overruns); }

private:
    void report(cpu::WarpView warp, const cpu::MemoryEvent &event, unsigned lane, const FrameVariable &overrun);

    LocalPointers &m_pointers;
    // By file, line and variable.
    std::map<std::tuple<std::string_view, int, std::string_view>, RepeatedFinding> m_overruns;
};

} // namespace kernelpad::analysis
