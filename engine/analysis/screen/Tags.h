#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/cpu/execute/Probes.h"

#include <tuple>

namespace kernelpad::analysis {

// Who of a block has accessed a few bytes since the last barrier. It shows a race between any two threads that only
// __syncthreads() and a whole warp's __syncwarp() could order. From the lowest bit: the latest lane (5), whether
// others came before it (1) and how they accessed the bytes (2); the same for warps; the time (16).
using Tag = std::uint32_t;
using Cells = std::array<std::uint32_t, warpSize>; // for an inactive lane, that of the first active one

// A Wait that has a region is the end of a Copy.
constexpr bool loads(cpu::ProbeKind kind)
{
    return kind != cpu::ProbeKind::Store && kind <= cpu::ProbeKind::Ticket;
}

constexpr bool stores(cpu::ProbeKind kind)
{
    return kind == cpu::ProbeKind::Update || !loads(kind);
}

// Several threads may make such an access to the same bytes.
constexpr bool isShareableWrite(cpu::ProbeKind kind)
{
    return kind == cpu::ProbeKind::Atomic || kind == cpu::ProbeKind::Flag;
}

// Field by field, since a wider load would wait for the stores that have just filled the probe.
inline bool areSame(const cpu::Probe &a, const cpu::Probe &b)
{
    const auto traits = [](const cpu::Probe &of) {
        return std::tie(of.offsets[0], of.lanes, of.warp, of.kind, of.sharedVariable, of.stride, of.count, of.width,
                        of.runLength, of.step, of.offsets[1], of.offsets[2], of.offsets[3]);
    };
    return traits(a) == traits(b) && (a.runLength != 0 || a.offsets == b.offsets);
}

cpu::Probe withoutRuns(const cpu::Probe &probe); // with an offset for each lane

// One warp's access, as it changes Tags.
class TagUpdate {
public:
    TagUpdate(cpu::ProbeKind kind, unsigned warp, std::uint32_t time, std::uint32_t barrierTime);

    // Both give false for a race.
    bool apply(Tag &tag, unsigned lane) const { return !showsRace(tag = updated(tag, lane)); }
    bool apply(Tag *tags, const Cells &cells, LaneMask lanes) const;

    static constexpr unsigned timeShift = 16;
    static constexpr unsigned warpShift = 8;
    static constexpr Tag several = 0x20;

    [[gnu::always_inline]] static bool showsRace(Tag tag)
    {
        return ((tag & 0xE0) == 0xE0) | ((tag & 0xE000) == 0xE000);
    }

    [[gnu::always_inline]] Tag updated(Tag tag, Tag lane) const
    {
        const Tag own = m_laneZero | lane;
        const Tag isOtherLane = -Tag{((tag ^ own) & 0x1F) != 0};
        const Tag isOtherWarp = -Tag{((tag ^ own) & 0x1F00) != 0};
        const Tag meetsLanes = -Tag{tag >= m_warpFloor} & ~isOtherWarp;
        const Tag meetsWarps = -Tag{tag >= m_blockFloor};
        return own | (meetsLanes & ((tag & 0xE0) | (isOtherLane & several)))
            | (meetsWarps & ((tag & 0xE000) | (isOtherWarp & several << warpShift)));
    }

private:
    Tag m_laneZero;
    Tag m_warpFloor;
    Tag m_blockFloor;
};

// The time of a block's Tags.
class TagClock {
public:
    TagUpdate updateFor(cpu::ProbeKind kind, unsigned warp) const { return {kind, warp, timeOf(warp), m_barrierTime}; }

    // `forEachTags` is called with a function of a span of Tags, when they all must be given new times.
    void passBarrier(auto forEachTags) { m_barrierTime = tick(forEachTags); }
    void synchronise(unsigned warp, auto forEachTags) { m_warpTimes[warp] = tick(forEachTags); }

private:
    std::uint32_t timeOf(unsigned warp) const { return std::max(m_barrierTime, m_warpTimes[warp]); }
    void restart(std::span<Tag> tags) const;

    std::uint32_t tick(auto forEachTags)
    {
        if (m_now == 0xFFFF) [[unlikely]] {
            forEachTags([this](std::span<Tag> tags) { restart(tags); });
            m_barrierTime = 1;
            m_warpTimes.fill(m_now = 2);
        }
        return ++m_now;
    }

    std::uint32_t m_now = 1;
    std::uint32_t m_barrierTime = 1;
    std::array<std::uint32_t, warpsPerBlock> m_warpTimes{};
};

// Whether each lane's value is `step` more than the one before.
[[gnu::always_inline]] inline bool stepsBy(const Cells &values, std::uint32_t step)
{
    std::uint32_t differences = 0;
    for (std::uint32_t lane = 0; lane < warpSize; ++lane)
        differences |= values[lane] - lane * step - values[0];
    return differences == 0;
}

} // namespace kernelpad::analysis
