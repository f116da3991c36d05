#include "engine/program/TimelineBuilder.h"

namespace kernelpad::program {
namespace {

constexpr std::size_t longestRound = 48; // in rows

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15 + 1;
    return hash ^ (hash >> 29);
}

std::uint64_t hashOfEntry(const TimelineEntry &entry)
{
    std::uint64_t hash = std::to_underlying(entry.kind);
    for (const std::string *text : {&entry.call, &entry.detail, &entry.location.file, &entry.error})
        hash = mixed(hash, std::hash<std::string>()(*text));
    for (const Dim3 size : {entry.shape.grid, entry.shape.block})
        hash = mixed(mixed(mixed(hash, size.x), size.y), size.z);
    return mixed(mixed(mixed(mixed(hash, entry.location.line), entry.stream), entry.bytes), entry.shape.sharedBytes);
}

void addTimes(TimelineRow &to, const TimelineRow &from)
{
    to.entry.milliseconds += from.entry.milliseconds;
    to.entry.estimateMilliseconds += from.entry.estimateMilliseconds;
    for (std::size_t index = 0; index < std::min(to.body.size(), from.body.size()); ++index)
        addTimes(to.body[index], from.body[index]);
}

} // namespace

bool isTimedOnGpu(const TimelineEntry &entry)
{
    return entry.milliseconds > 0 && entry.error.empty()
        && (entry.kind == EntryKind::Launch || entry.kind == EntryKind::Library || entry.call.ends_with("GraphLaunch"));
}

void TimelineBuilder::add(TimelineEntry entry)
{
    const bool isLaunch = entry.kind == EntryKind::Launch;
    m_timeline.launches += isLaunch;
    if (m_rows >= maxRows) {
        ++m_timeline.omittedEntries;
        return;
    }
    const std::uint64_t hash = hashOfEntry(entry);
    if (!m_summaries.empty() && m_summaries.back().round == hash) {
        ++m_timeline.rows.back().repeats;
        m_timeline.rows.back().entry.milliseconds += entry.milliseconds;
        m_timeline.rows.back().entry.estimateMilliseconds += entry.estimateMilliseconds;
    } else {
        m_timeline.rows.push_back({std::move(entry), 1, isLaunch});
        m_summaries.push_back({hash});
        ++m_rows;
    }
    for (std::size_t count = 2; count <= std::min(longestRound, m_summaries.size() - 1);)
        count = foldLast(count) ? 2 : count + 1;
}

std::uint64_t TimelineBuilder::hashOfRow(std::size_t index) const
{
    return mixed(m_summaries[index].round, m_timeline.rows[index].repeats);
}

std::uint64_t TimelineBuilder::hashOfRows(std::size_t first, std::size_t count) const
{
    std::uint64_t hash = count;
    for (std::size_t index = first; index < first + count; ++index)
        hash = mixed(hash, hashOfRow(index));
    return hash;
}

// The last rows become one more round of the group before them, or the second round of a new group.
bool TimelineBuilder::foldLast(std::size_t count)
{
    std::vector<TimelineRow> &rows = m_timeline.rows;
    const std::size_t first = rows.size() - count;
    if (TimelineRow &group = rows[first - 1];
        group.body.size() == count && m_summaries[first - 1].round == hashOfRows(first, count)) {
        ++group.repeats;
        for (std::size_t index = 0; index < count; ++index)
            addTimes(group.body[index], rows[first + index]);
        dropLast(count);
        return true;
    }
    if (first < count)
        return false;
    for (std::size_t index = first; index < rows.size(); ++index)
        if (hashOfRow(index) != hashOfRow(index - count))
            return false;

    TimelineRow group{.repeats = 2};
    Summary summary{hashOfRows(first, count)};
    for (std::size_t index = first; index < rows.size(); ++index) {
        addTimes(group.body.emplace_back(std::move(rows[index - count])), rows[index]);
        group.launchesPerRound += rows[index].launchesPerRound * rows[index].repeats;
        summary.rows += m_summaries[index].rows;
    }
    dropLast(2 * count);
    rows.push_back(std::move(group));
    m_summaries.push_back(summary);
    m_rows += summary.rows;
    return true;
}

void TimelineBuilder::dropLast(std::size_t count)
{
    for (; count > 0; --count) {
        m_rows -= m_summaries.back().rows;
        m_summaries.pop_back();
        m_timeline.rows.pop_back();
    }
}

} // namespace kernelpad::program
