#pragma once

#include "engine/cpu/Observer.h"
#include "engine/runtime/order/Hazards.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace kernelpad::runtime {

// Which bytes of global memory a launch reads and changes, by line.
class Footprint : public cpu::Observer {
public:
    explicit Footprint(bool mayPoll)
        : m_mayPoll(mayPoll)
    {
    }

    cpu::Interests interests() const override { return {.childLaunches = true}; }
    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) override;

    // With the address of the block that each is in. Signals come first, since they may order the rest.
    std::vector<std::pair<DeviceAddress, Access>> take();

private:
    using Key = std::tuple<DeviceAddress, int, cause::AccessKind, bool>; // the block, the line, and if it is a signal

    boost::unordered_flat_map<Key, std::size_t> m_places;
    std::vector<std::pair<DeviceAddress, Access>> m_accesses;
    bool m_mayPoll;
};

} // namespace kernelpad::runtime
