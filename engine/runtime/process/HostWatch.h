#pragma once

#include "engine/runtime/order/PageGuard.h"

#include <atomic>

namespace kernelpad::runtime {

// The host's pages in which a load, or a store, needs a closer look. Pages that are 8 GiB apart share a count.
struct WatchedPages {
    static constexpr std::uint64_t size = 1 << 21;

    std::array<std::array<std::uint16_t, size>, 2> counts;
    std::atomic<std::uint64_t> epoch; // rises when more is watched

    std::uint16_t &countOf(DeviceAddress address, bool isWrite)
    {
        return counts[isWrite][address / hostPageBytes % size];
    }
};

// The compiler's hooks take only an address, and cannot afford to ask for the Process.
[[gnu::visibility("hidden")]] extern constinit WatchedPages watchedPages;

// The host code's use of memory that is the device's, freed, unwritten, or in use by a stream.
class HostWatch {
public:
    using Range = std::pair<DeviceAddress, DeviceAddress>;

    struct HostUse {
        DeviceAddress address = 0;
        std::uint64_t bytes = 0;
        bool isWrite = false;
        bool usesValue = false; // as opposed to a copy of the bytes
    };

    HostWatch(Memory &memory, Hazards &hazards, PageGuard &guard);

    // The finding for memory that the host cannot reach, or nothing.
    std::optional<Finding> unreachable(const HostUse &use, const char *function);
    // Reports the rest. Gives the addresses around it in which such an access needs no look until the next epoch.
    Range check(const HostUse &use);

    // A load has met markers. If they are those of an array from malloc() or new, all of them turn into zeros.
    void checkHeap(DeviceAddress word, bool isReported, const char *function);

    // A copy brought these unwritten ranges of `source` to pageable memory at `start`.
    void addUnwritten(DeviceAddress start, std::span<const Range> gaps, const Block &source,
                      const program::HostSite &site);
    // Which of these pageable bytes are still unwritten, for a copy back to the device.
    std::vector<Range> unwrittenIn(DeviceAddress address, std::uint64_t bytes) const;
    void forgetUnwritten(DeviceAddress address, std::uint64_t bytes);

private:
    struct Watched {
        std::uint64_t bytes = 0;
        std::array<bool, 2> kinds{}; // loads and stores
        bool isEndWatched = false;
    };

    // Each of its unwritten words holds the marker until the host touches it, and then zero.
    struct UnwrittenCopy {
        DeviceAddress start = 0; // of the copy
        Range range; // from its first unwritten word to its last
        WrittenBytes written; // of the range
        std::string source;
        std::uint64_t elementBytes = 0;
        const program::HostSite *site = nullptr;
        bool isReported = false;
    };

    void refresh(DeviceAddress block);
    void count(Range range, bool isWrite, int change);
    Range checkPastBlock(DeviceAddress end, const HostUse &use);
    Range checkBlock(Block &block, const HostUse &use);
    Range checkCopy(UnwrittenCopy &copy, const HostUse &use);
    void dropCompleteCopies();
    bool isPastExactStores() { return ++m_exactStores > 1 << 16; }

    Memory &m_memory;
    Hazards &m_hazards;
    PageGuard &m_guard;
    std::map<DeviceAddress, Watched> m_watched;
    std::vector<UnwrittenCopy> m_copies;
    std::set<DeviceAddress> m_overrun; // the blocks for which that is reported
    std::uint64_t m_exactStores = 0; // following each store is slow, so later ones count for their page
};

} // namespace kernelpad::runtime
