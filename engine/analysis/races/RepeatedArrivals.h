#pragma once

#include "engine/analysis/races/order/BlockOrder.h"

#include <map>
#include <memory>

namespace kernelpad::analysis {

// The arrivals of one block's warps at its named barriers. A warp may execute bar.arrive again only when something has
// told it that the barrier is complete, even if that happened to come first.
class RepeatedArrivals {
public:
    // `laneZero` is a read by the warp, now. Gives whether this arrival may come too early.
    bool arrive(const BlockOrder &order, unsigned barrier, unsigned warp, bool waits, Record laneZero);
    void release(unsigned barrier);

private:
    struct Phase {
        std::vector<Record> arrivals;
        bool isComplete = false;
    };

    std::map<unsigned, std::shared_ptr<Phase>> m_current; // by barrier
    std::map<std::pair<unsigned, unsigned>, std::shared_ptr<const Phase>> m_unawaited; // by barrier and warp
};

} // namespace kernelpad::analysis
