#pragma once

#include "engine/cpu/memory/Region.h"

// How rewritten PTX reports what it does, with CpuOptions::probes. Unlike an observed launch, it runs on all cores and
// at a plain run's speed between the probes. These statements are the CPU device's own:
//
//     probe.KIND[.SPACE] [address], width, count, stride;    each lane is about to make `count` accesses
//     probe.flag.TYPE[.SPACE] [address], width, value;       each lane is about to store this
//     probe.sync mask;                                       a __syncwarp() follows
//     probe.fence;                                           a fence for the whole grid follows
//     probe.commit;  probe.wait groups;                      in place of cp.async.commit_group and wait_group
//     probe.whole;                                           all 32 lanes must be active
//     probe.exit;                                            the lanes are about to exit
//
// Matrix moves, cp.async, textures and surfaces report their accesses themselves. A trap ends only its own block.
namespace kernelpad::cpu {

// In the order of their modifiers.
enum class ProbeKind : std::uint8_t {
    Load,
    ReadOnlyLoad,
    Store,
    Update, // a load and then a store
    Atomic,
    Ticket, // an Atomic that counts, and whose result may show that the other blocks are done
    Fresh, // `stride` bytes of local memory have no value yet
    Padding, // the next store gives these bytes no value
    WarpSync, // `count` is 1 if it leaves out some live lanes
    Exit,
    Fence,
    Commit,
    Wait, // until `stride` groups are left
    Flag, // a store that other threads may make too; in shared memory all the lanes store `stride`
    Copy, // a cp.async begins to read global memory, or to write shared memory
};

struct Probe {
    LaneMask lanes;
    std::uint32_t stride;
    std::uint16_t count;
    std::uint16_t width;
    std::uint16_t sharedVariable; // Region::id, for shared memory
    std::uint8_t warp;
    ProbeKind kind;
    // Unless it is 0, only the first 4 offsets count: one for each run of so many lanes, in which they go up by `step`.
    std::uint32_t runLength;
    std::uint32_t step;
    std::array<std::uint32_t, warpSize> offsets; // in the region; an inactive lane has the first active one's
};

// Global memory that need not be reported: accesses that begin at `next` and end by `limit` only move `next` on.
struct Streak {
    DeviceAddress next = 0;
    DeviceAddress limit = 0;
    bool allowsLoads = false;
};

// The same atomic by some lanes of a warp, one after the other, on one word.
struct LoggedAtomic {
    // Makes it on the word at `data`, and gives what that held. `results` is null, or gets that of each lane.
    using Maker = std::uint64_t (*)(std::byte *data, const LoggedAtomic &atomic, std::uint64_t *results);

    bool operator==(const LoggedAtomic &) const = default;

    DeviceAddress address = 0; // not yet checked
    std::uint64_t value = 0;
    Maker make = nullptr;
    std::uint8_t width = 0;
    std::uint8_t count = 0;
};

// Takes the place of the atomics on memory other than shared. The kernel must have none that compares, or has more
// than 8 bytes.
class AtomicListener {
public:
    virtual ~AtomicListener() = default;

    // What the word is to have held; nothing if the device is to make the atomic after all.
    virtual std::optional<std::uint64_t> updating(std::uint64_t block, const LoggedAtomic &atomic) = 0;
    virtual bool hasFailed() const = 0; // which stops the launch soon
};

// What one core's blocks report to. False stops the launch soon.
class CoreProbes {
public:
    virtual ~CoreProbes() = default;

    // `barriers` counts those that the block has passed. `region` is null where there is no address; a WarpSync is
    // reported only for lanes that come to it together.
    virtual bool probed(std::uint64_t block, std::uint64_t barriers, const Region *region, const Probe &probe) = 0;
    // A probe.flag of global memory.
    virtual bool storing(const Region &region, const Probe &probe, std::span<const std::uint64_t, warpSize> values) = 0;
    virtual void missed() = 0; // a probe's bytes were misaligned or outside a region, or its warp not whole
    virtual bool blockEnded(std::uint64_t block, std::uint64_t barriers, bool hasFinding) = 0;

    std::array<Streak, 4> streaks;
    AtomicListener *atomics = nullptr;
};

class Probes {
public:
    virtual ~Probes() = default;

    virtual CoreProbes &forCore(unsigned core) = 0; // called on that core's thread
    virtual std::uint64_t blocksFrom(std::uint64_t chosen) const = 0; // that may run before the next choice
    virtual bool wantsStop() = 0; // asked with each report of progress
};

} // namespace kernelpad::cpu
