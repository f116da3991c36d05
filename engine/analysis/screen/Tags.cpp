#include "engine/analysis/screen/Tags.h"

namespace kernelpad::analysis {
namespace {

[[KP_VECTORISED]] bool updateTags(TagUpdate update, Tag *__restrict tags, const Cells &__restrict cells, LaneMask lanes)
{
    Tag races = 0;
    if (stepsBy(cells, 1)) {
        Tag *run = tags + cells[0];
        for (Tag lane = 0; lane < warpSize; ++lane)
            races |= TagUpdate::showsRace(run[lane] = update.updated(run[lane], lane));
        return races == 0;
    }
    constexpr int fewLanes = 4;
    if (std::popcount(lanes) <= fewLanes) {
        for (const unsigned lane : eachLane(lanes))
            races |= !update.apply(tags[cells[lane]], lane);
        return races == 0;
    }
    std::array<Tag, warpSize> next;
    for (std::size_t lane = 0; lane < warpSize; ++lane)
        next[lane] = tags[cells[lane]];
    const Tag first = firstLane(lanes);
    for (Tag lane = 0; lane < warpSize; ++lane)
        next[lane] = update.updated(next[lane], (lanes >> lane & 1) != 0 ? lane : first);
    for (std::size_t lane = 0; lane < warpSize; ++lane)
        tags[cells[lane]] = next[lane];
    // A lane that finds another's Tag shares its cell.
    std::array<Tag, warpSize> found;
    for (std::size_t lane = 0; lane < warpSize; ++lane)
        found[lane] = tags[cells[lane]];
    LaneMask sharing = 0;
    for (Tag lane = 0; lane < warpSize; ++lane) {
        sharing |= Tag{found[lane] != next[lane]} << lane;
        races |= TagUpdate::showsRace(next[lane] | (found[lane] != next[lane] ? TagUpdate::several : 0));
    }
    for (const unsigned lane : eachLane(sharing))
        tags[cells[lane]] = found[lane] | TagUpdate::several;
    return races == 0;
}

} // namespace

[[KP_VECTORISED]] cpu::Probe withoutRuns(const cpu::Probe &probe)
{
    cpu::Probe whole = probe;
    if (probe.runLength == 0)
        return whole;
    const int shift = std::countr_zero(probe.runLength);
    const auto offsetOf = [&](unsigned lane) {
        return probe.offsets[lane >> shift] + (lane & (probe.runLength - 1)) * probe.step;
    };
    const std::uint32_t inactive = offsetOf(firstLane(probe.lanes));
    for (std::uint32_t first = 0; first < warpSize; first += 8) {
        const std::uint32_t start = offsetOf(first);
        for (std::uint32_t lane = 0; lane < 8; ++lane)
            whole.offsets[first + lane] =
                (probe.lanes >> first >> lane & 1) != 0 ? start + lane * probe.step : inactive;
    }
    whole.runLength = whole.step = 0;
    return whole;
}

// Loads go together, and so do atomics or Flags. Any other mixture has both bits.
TagUpdate::TagUpdate(cpu::ProbeKind kind, unsigned warp, std::uint32_t time, std::uint32_t barrierTime)
    : m_laneZero(time << timeShift | warp << warpShift
                 | (isShareableWrite(kind) ? 0x8080
                        : stores(kind)     ? 0xC0C0
                                           : 0x4040))
    , m_warpFloor(time << timeShift)
    , m_blockFloor(barrierTime << timeShift)
{
}

bool TagUpdate::apply(Tag *tags, const Cells &cells, LaneMask lanes) const
{
    return updateTags(*this, tags, cells, lanes);
}

void TagClock::restart(std::span<Tag> tags) const
{
    for (Tag &tag : tags) {
        const std::uint32_t time = tag >> TagUpdate::timeShift;
        const std::uint32_t restarted = time < m_barrierTime               ? 0
            : time < timeOf((tag >> TagUpdate::warpShift) % warpsPerBlock) ? 1
                                                                           : 2;
        tag = restarted << TagUpdate::timeShift | (tag & 0xFFFF);
    }
}

} // namespace kernelpad::analysis
