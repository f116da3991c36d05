#pragma once

#include "engine/cpu/access/LaneAccess.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/Probes.h"

namespace kernelpad::cpu {

// Tells the core's AtomicListener of a warp's atomic, whose first operands are its result and its value, and gives the
// lanes that must still make it.
template <class T>
LaneMask logAtomic(const Instruction &instruction, Warp &warp, const LaneAddresses &all, LoggedAtomic::Maker make)
{
    AtomicListener &listener = *warp.core().probes()->atomics;
    Cell<T> *results = warp.row<T>(instruction.operands[0]);
    const Cell<T> *values = warp.row<T>(instruction.operands[1]);
    const auto valueOf = [&](LaneMask lanes) { return static_cast<T>(values[firstLane(lanes)]); };
    LaneMask left = 0;
    for (LaneMask rest = warp.active; rest != 0;) {
        LoggedAtomic atomic{all[firstLane(rest)], valueOf(rest), make, sizeof(T)};
        LaneMask lanes = rest;
        for (; rest != 0 && all[firstLane(rest)] == atomic.address && valueOf(rest) == atomic.value; rest &= rest - 1)
            ++atomic.count;
        lanes &= ~rest;
        std::optional<std::uint64_t> word;
        if (atomic.address >> addresses::slotBits != addresses::SharedSlot)
            word = listener.updating(warp.block().index(), atomic);
        if (!word) {
            left |= lanes;
            continue;
        }
        std::array<std::uint64_t, warpSize> before;
        make(reinterpret_cast<std::byte *>(&*word), atomic, before.data());
        for (const std::uint64_t *next = before.data(); const unsigned lane : eachLane(lanes))
            results[lane] = static_cast<Cell<T>>(*next++);
    }
    if (listener.hasFailed())
        warp.core().grid().stop();
    return left;
}

} // namespace kernelpad::cpu
