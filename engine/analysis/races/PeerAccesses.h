#pragma once

#include "engine/analysis/races/order/BlockOrder.h"

#include <map>

namespace kernelpad::analysis {

// The latest plain access of each warp of the other blocks to one block's shared memory. Something must order it
// before that block's exit, even if it happened to come first.
class PeerAccesses {
public:
    void note(const RegionAccess &request, Record laneZero);
    // As the block ends. Adds to `findings` for each line that is not there yet.
    void check(cpu::LaunchView launch, const RecordFormat &format, const BlockOrder &order,
               std::vector<Finding> &findings);

private:
    struct Latest {
        Record record;
        const cpu::Site *site;
        const cpu::Region *region;
        cpu::AccessKind kind;
    };

    std::map<std::pair<std::uint64_t, unsigned>, Latest> m_latest; // by block and warp
};

} // namespace kernelpad::analysis
