#include "engine/analysis/races/RepeatedArrivals.h"

#include <algorithm>
#include <utility>

namespace kernelpad::analysis {
namespace {

// As for a write after a read, a relaxed arrival is enough. The warp arrives as one, so any of its lanes may know.
bool followsArrivals(const BlockOrder &order, std::span<const Record> arrivals, Record laneZero)
{
    for (unsigned lane = 0; lane < warpSize; ++lane) {
        const Record current = RecordFormat::inLane(RecordFormat::withRole(laneZero, Role::Write), lane);
        if (std::ranges::all_of(arrivals, [&](Record arrival) {
                return order.unordered(arrival, cpu::allLanes, current) != cpu::allLanes;
            }))
            return true;
    }
    return false;
}

} // namespace

bool RepeatedArrivals::arrive(const BlockOrder &order, unsigned barrier, unsigned warp, bool waits, Record laneZero)
{
    std::shared_ptr<Phase> &phase = m_current[barrier];
    if (!phase)
        phase = std::make_shared<Phase>();
    const auto earlier = std::exchange(m_unawaited[{barrier, warp}], waits ? nullptr : phase);
    if (earlier != phase)
        phase->arrivals.push_back(laneZero);
    return earlier && !waits && !(earlier->isComplete && followsArrivals(order, earlier->arrivals, laneZero));
}

void RepeatedArrivals::release(unsigned barrier)
{
    if (const auto phase = m_current.extract(barrier))
        phase.mapped()->isComplete = true;
}

} // namespace kernelpad::analysis
