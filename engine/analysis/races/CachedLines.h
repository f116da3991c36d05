#pragma once

#include "engine/analysis/races/order/BlockOrder.h"

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace kernelpad::analysis {

// The lines of global memory that plain loads have brought into an L1 cache. Another multiprocessor's store does not
// change them there, so a later load may get the old bytes unless a fence or an acquire comes first.
class CachedLines {
public:
    // The first to some lines.
    struct Load {
        std::uint64_t lines = 0; // a bit for each in a group
        int sourceLine = 0;
        Moment moment;
    };

    void add(const RegionAccess &request, const BlockOrder &order);
    const Load *find(DeviceAddress address) const;
    // The next block on that multiprocessor inherits what an ended one has loaded since its last fence.
    void inherit(const CachedLines &ended, Time fencedAt, const RecordFormat &format);
    void clear() { m_groups.clear(); }

private:
    using Group = boost::container::small_vector<Load, 1>;

    static std::uint64_t linesOf(const Group &group);

    boost::unordered_flat_map<DeviceAddress, Group> m_groups;
};

} // namespace kernelpad::analysis
