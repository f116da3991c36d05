#pragma once

#include "engine/runtime/core/Operation.h"
#include "engine/runtime/memory/Memory.h"
#include "engine/runtime/order/Clock.h"

#include <set>
#include <unordered_map>

namespace kernelpad::runtime {

// Bytes of one block. When they are too scattered some are left out.
class ByteRanges {
public:
    ByteRanges() = default;
    explicit ByteRanges(const Box &box);

    void add(DeviceAddress begin, DeviceAddress end);
    void sort(); // needed after add(), before any of the rest

    bool empty() const { return m_ranges.empty(); }
    Box leftOut() const { return {m_leftOut.first, m_leftOut.second - m_leftOut.first}; } // from the first to the last
    std::optional<DeviceAddress> firstIn(DeviceAddress begin, DeviceAddress end) const;
    std::optional<DeviceAddress> firstIn(const ByteRanges &other) const;
    DeviceAddress endOfRangeAt(DeviceAddress address) const; // which must be in one
    bool operator==(const ByteRanges &other) const { return m_ranges == other.m_ranges; }

private:
    std::vector<std::pair<DeviceAddress, DeviceAddress>> m_ranges;
    std::size_t m_sorted = 0;
    std::pair<DeviceAddress, DeviceAddress> m_leftOut;
};

// An operation that has begun.
struct Actor {
    std::string name;
    const program::HostSite *site = nullptr;
    std::uint32_t stream = 0;
    Moment moment;
    std::uint64_t launch = 0;
};

struct Access {
    cause::AccessKind kind = cause::AccessKind::Load;
    ByteRanges ranges;
    SourceLocation location; // in a kernel; otherwise the actor's own counts
    // It may be to a flag, by which other work or the host learns how far the actor is. Where two meet at one, their
    // order is not known: that is no finding, and the search is partial. It also stands for accesses that were not
    // kept.
    bool isSignal = false;
};

// The accesses that some thread of the host's has not waited for yet, and the races with them.
class Hazards {
public:
    struct Pages {
        DeviceAddress begin = 0;
        DeviceAddress end = 0;
        bool racesWithLoads = false; // as with stores
    };

    // Reports a race with any of them that `after` does not cover.
    void check(const Block &block, const Actor &actor, const Clock &after, const Access &access);
    void add(const Block &block, const Actor &actor, Access access);
    // For the host's own code. Gives the address at which the next race could be.
    DeviceAddress checkHost(const Block &block, DeviceAddress begin, DeviceAddress end, bool isWrite);
    // Whether the loads, or the stores, of a thread that knows of these waits could race anywhere in the block.
    bool endangers(const Block &block, bool isWrite, const Clock &waits = {}) const;
    // The pages with bytes that the latest work uses, which no thread has waited for. Later ones overrule earlier ones.
    std::vector<Pages> pagesInUse(const Block &block) const;
    void forget(const Block &block) { m_pending.erase(block.address); }
    void dropCoveredBy(const Clock &finished);
    // What `finished` covers cannot race with whatever comes after `wait`.
    void addWait(const Clock &finished, Moment wait);

    // Told when the answer of endangers() or pagesInUse() may have changed.
    std::function<void(DeviceAddress block)> onHostBlockChanged;

private:
    struct Pending {
        Actor actor;
        Access access;
        bool hasRacedWithHost = false;
        Clock waits; // the first of each thread that has waited for it

        bool isCoveredBy(const Clock &clock) const;
    };

    void report(const Block &block, DeviceAddress address, const Pending &earlier, const Actor &actor,
                const Access &access);

    void makeRoom(const Block &block, std::vector<Pending> &pending);
    void doubt();
    void excuse(const Clock &signallers);

    std::unordered_map<DeviceAddress, std::vector<Pending>> m_pending; // by block, the oldest first
    std::set<std::pair<const program::HostSite *, const program::HostSite *>> m_reported;
    bool m_hasDoubted = false;
};

} // namespace kernelpad::runtime
