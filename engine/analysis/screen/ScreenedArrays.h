#pragma once

#include "engine/analysis/screen/Footprint.h"
#include "engine/analysis/screen/SearchMemory.h"
#include "engine/cpu/execute/Probes.h"

#include <mutex>
#include <thread>

namespace kernelpad::analysis {

// What the screen assumes of a launch's accesses to an array in global memory. The more it assumes, the less it
// records. When an assumption fails, it runs the launch again with a later one.
enum class Sharing : std::uint8_t {
    Unknown, // the first access decides
    ReadOnly,
    AtomicOnly,
    OneValue, // it is only stored to, and all stores to a byte agree
    Once, // no byte is accessed twice, other than by a repeat in the same thread
    Nearby, // a block does not come back to bytes after thousands of others
    Any, // a byte that is written belongs to one block
    Unclear, // even that has failed
};

Sharing sharingFor(cpu::ProbeKind kind); // the first that allows it

// Whether stores are compared, so that several threads may make one.
enum class StoredValues : std::uint8_t { Untried, Compared, Differ };

struct ArrayPlan {
    Sharing sharing = Sharing::Unknown;
    unsigned cellBytes = 16; // no access is narrower
    StoredValues values = StoredValues::Untried;
    bool isOnlyStored = false; // as far as the kernel's text shows
    bool dropsStores = false; // while it is Once; then neither the launch nor its caller reads what they would leave
};

using ArrayPlans = std::map<DeviceAddress, ArrayPlan>;

class alignas(64) SpinLock {
public:
    void lock()
    {
        constexpr int triesBeforeYielding = 256;
        for (int tries = 0; m_isHeld.test_and_set(std::memory_order_acquire); ++tries)
            tries < triesBeforeYielding ? __builtin_ia32_pause() : std::this_thread::yield();
    }

    void unlock() { m_isHeld.clear(std::memory_order_release); }

private:
    std::atomic_flag m_isHeld;
};

// A block enters each byte once: as owned if it wrote it, else as read or as updated by atomics or compared stores.
struct ScreenedArray : UsedBytes {
    static constexpr std::uint64_t lockedBytes = 1 << 16;

    bool wasWritten(ByteSpan span) const; // before the launch
    bool isWritten(ByteSpan span) const { return wasWritten(span) || (isHandedOver && owned.hasAll(span)); }
    bool comparesValues() const { return plan.values == StoredValues::Compared; }

    const CapturedArray *captured = nullptr;
    ArrayPlan plan;
    PartialCopy *copy = nullptr;
    ByteBits compared; // has the value of its first store
    std::vector<SpinLock> locks; // for those stores, each over `lockedBytes`
    bool isHandedOver = false; // all its accesses so far are ordered before what the last block does next
    alignas(64) std::atomic<std::uint64_t> ownedBytes = 0; // more than `owned` has, if two blocks own one
    std::atomic<bool> wasEnteredEarly = false; // some bytes, before their block had ended
    std::atomic<bool> hasUnreleased = false; // accesses of a block that has ended
};

// The arrays of one attempt.
class ScreenedArrays {
public:
    // The arguments must outlive it. `plans` is revised for the next attempt.
    ScreenedArrays(std::span<const CapturedArray> captured, ArrayPlans &plans, SearchMemory &memory);

    // Any core may call these. Those that revise the plan give false, for a caller to end with.
    ScreenedArray *find(const cpu::Region &region, cpu::ProbeKind kind); // null for one that was not captured
    bool revise(const ScreenedArray &array, ArrayPlan atLeast);
    bool noteClash(const ScreenedArray &array); // between blocks
    bool keepStores(const ScreenedArray &array);
    bool isRevised() const { return m_isRevised.load(std::memory_order_relaxed); }
    ByteSpan ticketCounter(ByteSpan candidate); // by address; the first that any core names

    // While no other core runs.
    void compact(cpu::CorePool &pool, unsigned cores); // which makes the next three quick
    bool areBlocksApart();
    bool areApartFrom(const Footprint &others) const;
    WrittenArrays written() const;
    void handOver();

    bool defersAtomics = false; // so that no other access may reach their bytes

private:
    ArrayPlans &m_plans;
    SearchMemory &m_memory;
    std::map<DeviceAddress, const CapturedArray *> m_captured;
    std::atomic<bool> m_isRevised = false;
    std::mutex m_mutex;
    std::map<DeviceAddress, ScreenedArray> m_arrays;
    ByteSpan m_counter;
};

} // namespace kernelpad::analysis
