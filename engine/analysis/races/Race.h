#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/races/Record.h"

namespace kernelpad::analysis {

struct RaceSide {
    Role role = Role::Read;
    SourceLocation location;
    ThreadId thread;
};

// Two lines that race on one array, shown by the pair of threads that are farthest apart.
struct Race {
    std::array<RaceSide, 2> sides; // as a thread comes to them after a barrier
    Distance distance = Distance::SameThread;
    NamedElement element;
    bool losesUpdates = false; // both threads read the element and write it back
    bool hasFlags = false; // the launch polls volatile or atomic words that threads store to
    std::uint64_t threads = 0;
};

Finding findingFor(const Race &race);

} // namespace kernelpad::analysis
