#pragma once

#include "engine/analysis/races/Clock.h"

#include <algorithm>
#include <bit>

namespace kernelpad::analysis {

using cause::Distance;
using cause::Role;

constexpr bool isPlainWrite(Role role)
{
    return role == Role::Write || role == Role::VolatileWrite;
}

constexpr bool isPending(Role role)
{
    return role == Role::PendingCopy || role == Role::PendingRead;
}

// Accesses of these kinds do not race with one another.
constexpr bool synchronises(Role role)
{
    return role == Role::StrongRead || role == Role::Atomic || role == Role::Flag;
}

// Whether two accesses to the same bytes that nothing orders are a race, unless both store one value.
// `inScope` is false when either is atomic only within a block or a cluster that the other is not in.
constexpr bool conflicts(Role a, Role b, bool inScope)
{
    if (!writes(a) && !writes(b))
        return false;
    return !(synchronises(a) && synchronises(b) && inScope);
}

// One thread's access in 64 bits, and 0 for none. From the lowest: role, whether it is an update, route, thread in
// block, block, time. The accesses of several lanes are lane 0's Record and a LaneMask.
using Record = std::uint64_t;

// What a Record's route says of how it synchronises.
struct RouteTraits {
    cpu::Scope scope = cpu::Scope::Device; // of an atomic access: Block, Cluster or Device
    bool observes = false; // it is a volatile or atomic load, or an atomic whose result is used
    bool isCompareAndSwap = false;

    bool operator==(const RouteTraits &) const = default;
};

// The split between block and time depends on the launch: a small grid can count further.
class RecordFormat {
public:
    static constexpr unsigned roleBits = 3;
    static constexpr Record roleMask = (1 << roleBits) - 1;
    // A plain store that follows its thread's read of the same bytes, with no synchronisation between.
    static constexpr Record updateBit = 1 << roleBits;
    static constexpr unsigned routeShift = roleBits + 1;
    static constexpr unsigned routeBits = 13;
    static constexpr unsigned laneShift = routeShift + routeBits;
    static constexpr Record nextLane = Record{1} << laneShift;
    static constexpr unsigned warpShift = laneShift + 5;

    explicit RecordFormat(const LaunchShape &shape)
        : m_blockShift(std::max(warpShift, laneShift + bitsFor(shape.block.volume())))
        , m_timeShift(std::clamp(m_blockShift + bitsFor(shape.grid.volume()), 32u, 56u))
        , m_threadMask(bitsBelow(m_timeShift) & ~bitsBelow(laneShift))
    {
    }

    Time lastTime() const { return static_cast<Time>(~Record{0} >> m_timeShift); }
    Time pendingTime() const { return lastTime() - 1; } // of a bulk reduction that nothing has waited for

    Record pack(Role role, std::uint32_t route, std::uint64_t block, unsigned thread, Time time) const
    {
        const Record who = (block << m_blockShift | Record{thread} << laneShift) & m_threadMask;
        return Record{time} << m_timeShift | who | route << routeShift | static_cast<unsigned>(role);
    }

    static Record inLane(Record laneZero, unsigned lane) { return laneZero | Record{lane} << laneShift; }
    static Record inLaneZero(Record record) { return record & ~(nextLane * (warpSize - 1)); }
    static Record withRole(Record record, Role role) { return (record & ~roleMask) | static_cast<unsigned>(role); }

    static Role role(Record record) { return static_cast<Role>(record & roleMask); }
    static std::uint32_t route(Record record) { return (record & bitsBelow(laneShift)) >> routeShift; }
    static unsigned lane(Record record) { return (record >> laneShift) % warpSize; }
    unsigned thread(Record record) const { return (record & bitsBelow(m_blockShift)) >> laneShift; }
    unsigned warp(Record record) const { return thread(record) / warpSize; }
    std::uint64_t block(Record record) const { return (record & m_threadMask) >> m_blockShift; }
    Time time(Record record) const { return static_cast<Time>(record >> m_timeShift); }

    Record threadBits() const { return m_threadMask; }

    Distance distance(Record a, Record b) const
    {
        const Record difference = (a ^ b) & m_threadMask;
        return static_cast<Distance>((difference != 0) + (difference >> warpShift != 0)
                                     + (difference >> m_blockShift != 0));
    }

private:
    static constexpr Record bitsBelow(unsigned bit) { return (Record{1} << bit) - 1; }
    static unsigned bitsFor(std::uint64_t count) { return static_cast<unsigned>(std::bit_width(count - 1)); }

    unsigned m_blockShift;
    unsigned m_timeShift;
    Record m_threadMask;
};

} // namespace kernelpad::analysis
