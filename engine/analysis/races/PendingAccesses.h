#pragma once

#include "engine/analysis/races/Record.h"

#include <boost/container/small_vector.hpp>
#include <map>
#include <set>
#include <span>

namespace kernelpad::analysis {

using cause::Async;

// None for a statement that is not asynchronous.
Async asyncKindOf(const cpu::MemoryEvent &event);

// What one thread's copy or wgmma may still be reading or writing.
struct PendingAccess {
    struct Phase {
        DeviceAddress mbarrier = 0;
        bool isComplete = false; // and the next wait on that mbarrier will know
        bool operator==(const Phase &) const = default;
    };

    bool isShared = false;
    std::uint64_t region = 0; // its id
    ByteSpan span;
    unsigned widthBits = 0;
    Record record = 0;
    Async kind = Async::Copy;
    std::uint32_t group = 0; // how many the thread had committed before it
    boost::container::small_vector<Phase, 1> phases; // each of which completes it
};

// The asynchronous accesses of one block that nothing has waited for.
class PendingAccesses {
public:
    void add(unsigned thread, PendingAccess access);
    void commit(unsigned thread, cpu::AsyncGroup group);
    void attach(unsigned thread, Async kind, DeviceAddress mbarrier);
    void completePhase(DeviceAddress mbarrier);

    // These take out what a wait completes.
    std::vector<PendingAccess> awaitGroups(unsigned thread, cpu::AsyncGroup group, unsigned groupsLeft);
    std::vector<PendingAccess> awaitPhase(DeviceAddress mbarrier);

    std::span<const PendingAccess> ofThread(unsigned thread) const;
    ByteSpan sharedWrites(std::uint64_t region) const;

private:
    struct Thread {
        std::array<std::uint32_t, 5> committed{}; // by Async
        std::vector<PendingAccess> pending;
    };

    struct Mbarrier {
        std::set<unsigned> attached; // threads
        std::set<unsigned> landed;
    };

    template <class Predicate>
    void take(Thread &thread, std::vector<PendingAccess> &taken, Predicate isComplete);

    std::map<unsigned, Thread> m_threads;
    std::map<DeviceAddress, Mbarrier> m_mbarriers;
    std::map<std::uint64_t, std::uint64_t> m_sharedWrites; // how many, by region
};

} // namespace kernelpad::analysis
