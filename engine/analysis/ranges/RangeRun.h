#pragma once

#include "engine/analysis/BugFinder.h"
#include "engine/analysis/SearchBudget.h"
#include "engine/analysis/ranges/RangeSearch.h"

#include <deque>

namespace kernelpad::analysis {

// One run of searchInRanges(). Each core has a mirror of the device, and all of them write the same memory.
class RangeRun {
public:
    enum class Verdict : std::uint8_t { Done, WritesAnotherArray, NeedsOneRange, NeedsOrder }; // the worst counts

    // It adds to the setting's `writtenArrays` and to `watched`, for the next run.
    RangeRun(RangeSetting &setting, WatchedArrays &watched);

    Result<Verdict> run(const Job &job);
    bool hasTimedOut() const { return m_hasTimedOut; }
    SearchedRanges takeResult() { return std::move(m_result); }

private:
    struct Core;
    class Finder;

    struct Range {
        std::span<const std::uint64_t> blocks; // as in RangeSetting
        std::uint64_t next = 0; // among them
        std::uint64_t end = 0;
        LaunchOutcome outcome;

        std::uint64_t blockAt(std::uint64_t index) const { return blocks.empty() ? index : blocks[index]; }
    };

    void work(Core &core);
    void search(Core &core, Range &range, const std::function<bool()> &hasTime);
    void searchEdges(Core &core, std::uint64_t count);
    void gather();
    void give(Verdict verdict);
    bool isOver() const { return m_verdict != Verdict::Done || m_hasTimedOut; }

    RangeSetting &m_setting;
    const ScreenSetting &m_search;
    const std::set<DeviceAddress> m_written;
    const WatchedArrays m_watchedBefore;
    std::optional<SearchBudget> m_budget;
    std::deque<Range> m_ranges;
    std::vector<std::uint64_t> m_edges;
    std::atomic<std::size_t> m_nextRange = 0;
    std::atomic<std::uint64_t> m_begunBlocks = 0;
    std::atomic<Verdict> m_verdict = Verdict::Done;
    std::atomic<bool> m_hasTimedOut = false;
    std::atomic<bool> m_isShortOfTime = false;

    std::mutex m_namesMutex;
    std::mutex m_mutex; // for the rest
    WatchedArrays &m_watched;
    SearchedRanges m_result;
    std::uint64_t m_blocksLeft = 0; // that there is time for
    std::optional<Error> m_error;
};

} // namespace kernelpad::analysis
