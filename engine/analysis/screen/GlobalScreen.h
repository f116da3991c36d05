#pragma once

#include "engine/analysis/screen/PendingRelease.h"
#include "engine/analysis/screen/ScreenedArrays.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <unordered_map>

namespace kernelpad::analysis {

void cover(PartialCopy &copy, const cpu::Probe &probe);

// One core's part in showing that a launch has no race in global memory and reads none of it unwritten; false says
// that the running block may, or that the plan was revised. A running block's threads are told apart here, and blocks
// in the ScreenedArrays.
class GlobalScreen {
public:
    GlobalScreen(ScreenedArrays &arrays, std::span<cpu::Streak> streaks, bool isConcurrent, bool followsTickets)
        : m_arrays(arrays)
        , m_streaks(streaks)
        , m_isConcurrent(isConcurrent)
        , m_followsTickets(followsTickets)
    {
    }

    bool add(const cpu::Region &region, const cpu::Probe &probe, bool isLastBlock);
    bool addTicket(const cpu::Region &region, const cpu::Probe &probe, bool isLastBlock); // as an Atomic
    bool addCopySource(const cpu::Region &region, cpu::Probe probe);
    bool isPadding(const cpu::Region &region, const cpu::Probe &given);
    void skip(const cpu::Region &region, const cpu::Probe &probe); // in place of add(), in a block that has failed
    bool compare(const cpu::Region &region, const cpu::Probe &probe, std::span<const std::uint64_t, warpSize> values);
    void fence(const cpu::Probe &probe);
    void synchronise(unsigned warp);
    void passBarrier();
    bool endBlock();
    void dropBlock(); // instead, or after a failure
    bool finish(); // enters what is still waiting

private:
    static constexpr unsigned pageCells = 32;

    struct Array {
        ScreenedArray *screened = nullptr;
        std::vector<ByteSpan> waiting; // to be entered as owned
        cpu::Streak *streak = nullptr; // goes on from the last of them, unless its `next` is 0
        std::uint64_t ownedBytes = 0; // not yet added to the ScreenedArray's
        bool hasRepeats = false;
        std::vector<bool> padding; // for each byte of an element
        unsigned cellBytes = 0; // of its Pages
        std::uint64_t latestBlock = 0; // as m_block was at the latest load
        cpu::Probe latest{};
        PendingRelease pending;
        bool wasLoadedBeforeTicket = false; // by the last block
    };

    // What the running block has done to some cells.
    struct Page {
        Array *array = nullptr;
        std::uint32_t index = 0;
        std::uint32_t stored = 0; // a bit for each cell
        std::uint32_t read = 0;
        std::uint32_t updated = 0;
        std::uint32_t flagged = 0; // those of `updated` that were stored
        std::array<Tag, pageCells> tags{};
    };

    Array &arrayOf(const cpu::Region &region, cpu::ProbeKind kind);
    Array &reach(const cpu::Region &region, const cpu::Probe &probe);
    bool addInOrder(Array &array, const cpu::Region &region, const cpu::Probe &given, bool isLastBlock);
    bool addTo(Array &array, const cpu::Probe &probe);
    bool addOnce(Array &array, const cpu::Probe &probe);
    void beginStreak(Array &array);
    static void endStreak(Array &array);
    bool own(Array &array, ByteSpan span);
    bool enterWaiting(Array &array);
    bool addToPages(Array &array, const cpu::Probe &probe, cpu::ProbeKind kind);
    bool addToPage(Page &page, cpu::ProbeKind kind, std::uint32_t cells);
    Page &pageOf(Array &array, std::uint32_t index);
    bool enter(const Page &page);
    bool enterOldPages();
    auto allTags();

    // Handover.cpp
    bool canRelease(const cpu::Region &region, const cpu::Probe &probe);
    bool takeTicket(const cpu::Probe &probe, bool isLastBlock);
    bool isAcquired(const Array &array, const cpu::Region &region, const cpu::Probe &probe) const;

    ScreenedArrays &m_arrays;
    std::span<cpu::Streak> m_streaks;
    std::size_t m_usedStreaks = 0;
    bool m_isConcurrent;
    bool m_followsTickets;
    std::unordered_map<const cpu::Region *, Array> m_byRegion;
    std::array<std::pair<const cpu::Region *, Array *>, 8> m_recent{}; // by Region::id
    std::uint64_t m_block = 1; // counts this core's

    TagClock m_clock;
    std::vector<Page> m_pages; // the oldest first
    boost::unordered_flat_map<std::pair<const Array *, std::uint32_t>, std::uint32_t> m_pageIndices;
    std::size_t m_keptPages = 0; // that enterOldPages() could not enter

    bool m_hasFenced = false; // in the running block
    bool m_hasPending = false;
    ByteSpan m_counter; // of the tickets, by address
    std::optional<unsigned> m_acquirer; // the thread that took the last block's
    bool m_isAcquiredByAll = false;
};

} // namespace kernelpad::analysis
