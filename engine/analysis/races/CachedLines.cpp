#include "engine/analysis/races/CachedLines.h"

#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr std::uint64_t cacheLineBytes = 128;
constexpr std::uint64_t lineGroupBytes = 64 * cacheLineBytes;

std::uint64_t bitOfLine(DeviceAddress address)
{
    return std::uint64_t{1} << address % lineGroupBytes / cacheLineBytes;
}

} // namespace

std::uint64_t CachedLines::linesOf(const Group &group)
{
    std::uint64_t lines = 0;
    for (const Load &load : group)
        lines |= load.lines;
    return lines;
}

void CachedLines::add(const RegionAccess &request, const BlockOrder &order)
{
    DeviceAddress latestLine = 0;
    for (const unsigned lane : eachLane(request.lanes)) {
        const DeviceAddress address = request.region.address + request.offset(lane);
        if (std::exchange(latestLine, address / cacheLineBytes) == address / cacheLineBytes)
            continue;
        Group &group = m_groups[address / lineGroupBytes];
        if ((linesOf(group) & bitOfLine(address)) != 0)
            continue;
        Moment moment = order.moment(request.warp, request.lanes);
        if (group.empty() || group.back().sourceLine != request.site.line
            || group.back().moment.clocks != moment.clocks)
            group.push_back({0, request.site.line, std::move(moment)});
        group.back().lines |= bitOfLine(address);
    }
}

const CachedLines::Load *CachedLines::find(DeviceAddress address) const
{
    if (const auto group = m_groups.find(address / lineGroupBytes); group != m_groups.end())
        for (const Load &load : group->second)
            if ((load.lines & bitOfLine(address)) != 0)
                return &load;
    return nullptr;
}

void CachedLines::inherit(const CachedLines &ended, Time fencedAt, const RecordFormat &format)
{
    for (const auto &[key, loads] : ended.m_groups) {
        for (const Load &load : loads) {
            if (format.time(load.moment.laneZero) < fencedAt)
                continue;
            Group &group = m_groups[key];
            const std::uint64_t lines = load.lines & ~linesOf(group);
            if (lines == 0)
                continue;
            if (!group.empty() && group.back().sourceLine == load.sourceLine
                && group.back().moment.clocks == load.moment.clocks)
                group.back().lines |= lines;
            else
                group.push_back({lines, load.sourceLine, load.moment});
        }
    }
}

} // namespace kernelpad::analysis
