#include "engine/analysis/screen/CoreScreen.h"

#include <utility>

namespace kernelpad::analysis {

bool CoreScreen::probed(std::uint64_t block, std::uint64_t barriers, const cpu::Region *region, const cpu::Probe &probe)
{
    // Blocks take turns only when they wait for each other.
    if (block != m_block && std::exchange(m_block, block) != never) [[unlikely]]
        m_setting.doubts.addAll();
    if (barriers != m_barriers) {
        m_barriers = barriers;
        m_global.passBarrier();
        m_isClean = m_isClean && m_shared.endPhase();
    }
    if (m_isClean) [[likely]]
        m_isClean = add(region, probe);
    else if (region && region->space == cpu::Space::Global) // the block runs on to its end
        m_global.skip(*region, probe);
    return m_isClean || goesOn();
}

bool CoreScreen::storing(const cpu::Region &region, const cpu::Probe &probe,
                         std::span<const std::uint64_t, warpSize> values)
{
    m_isClean = m_isClean && (region.space != cpu::Space::Global || m_global.compare(region, probe, values));
    return m_isClean || goesOn();
}

[[gnu::always_inline]] inline bool CoreScreen::add(const cpu::Region *region, const cpu::Probe &probe)
{
    if (!region)
        return addEvent(probe);
    if (probe.kind == cpu::ProbeKind::Ticket) [[unlikely]]
        return addTicket(*region, withoutRuns(probe));
    switch (region->space) {
    case cpu::Space::Global:
        return probe.kind == cpu::ProbeKind::Copy   ? m_global.addCopySource(*region, probe)
            : probe.kind == cpu::ProbeKind::Padding ? m_global.isPadding(*region, probe)
                                                    : m_global.add(*region, probe, m_block == m_setting.lastBlock);
    case cpu::Space::Shared:
        if (!m_setting.checksShared || probe.kind == cpu::ProbeKind::Padding)
            return probe.kind != cpu::ProbeKind::Padding;
        if (probe.kind == cpu::ProbeKind::Copy) {
            m_copies[probe.warp].add(*region, probe);
            m_copyingWarps |= laneBit(probe.warp);
        }
        return m_shared.add(region, probe);
    case cpu::Space::Local: return addLocal(*region, probe);
    default: return probe.kind <= cpu::ProbeKind::ReadOnlyLoad;
    }
}

[[gnu::noinline]] bool CoreScreen::addTicket(const cpu::Region &region, cpu::Probe probe)
{
    probe.kind = cpu::ProbeKind::Atomic;
    if (m_log && region.space == cpu::Space::Global)
        m_log->expectTickets(region.address + probe.offsets[firstLane(probe.lanes)], std::popcount(probe.lanes));
    return region.space == cpu::Space::Global ? m_global.addTicket(region, probe, m_block == m_setting.lastBlock)
                                              : add(&region, probe);
}

bool CoreScreen::addEvent(const cpu::Probe &probe)
{
    bool isClean = true;
    switch (probe.kind) {
    case cpu::ProbeKind::Exit: m_barriersAtExit = std::min(m_barriersAtExit, m_barriers); break;
    case cpu::ProbeKind::Fence: m_global.fence(probe); break;
    case cpu::ProbeKind::Commit: m_copies[probe.warp].commit(probe.lanes); break;
    case cpu::ProbeKind::Wait:
        m_copies[probe.warp].await(probe, [&](const cpu::Region &variable, const cpu::Probe &landed) {
            isClean = isClean && m_shared.add(&variable, landed);
        });
        break;
    default:
        if (probe.count == 0)
            m_global.synchronise(probe.warp);
        isClean = !m_setting.checksShared || m_shared.add(nullptr, probe);
    }
    return isClean;
}

bool CoreScreen::addLocal(const cpu::Region &frame, const cpu::Probe &given)
{
    std::vector<LaneMask> &written = m_writtenLocals[given.warp];
    const bool isFresh = given.kind == cpu::ProbeKind::Fresh;
    if (isFresh && written.empty())
        return true;
    const cpu::Probe probe = withoutRuns(given);
    written.resize(frame.size);
    LaneMask unwritten = 0;
    const auto visit = [&](unsigned lane, LaneMask lanes) {
        for (std::uint32_t access = 0; access < probe.count; ++access) {
            for (LaneMask &byte : std::span(written).subspan(probe.offsets[lane] + access * probe.stride,
                                                             isFresh ? probe.stride : probe.width)) {
                unwritten |= lanes & ~byte;
                byte = isFresh ? byte & ~lanes : byte | lanes;
            }
        }
    };
    if (stepsBy(probe.offsets, 0))
        visit(0, probe.lanes);
    else
        for (const unsigned lane : eachLane(probe.lanes))
            visit(lane, laneBit(lane));
    return isFresh || !loads(probe.kind) || unwritten == 0;
}

bool CoreScreen::blockEnded(std::uint64_t block, std::uint64_t barriers, bool hasFinding)
{
    const std::uint64_t probed = std::exchange(m_block, never);
    if (probed != never && probed != block)
        m_setting.doubts.addAll();
    m_barriers = 0;
    for (const unsigned warp : eachLane(std::exchange(m_copyingWarps, 0)))
        m_copies[warp].clear();
    const bool skipsBarrier = std::exchange(m_barriersAtExit, never) < barriers;
    if (!std::exchange(m_isClean, true) || hasFinding || skipsBarrier
        || (probed != never && !(m_shared.endBlock() && m_global.endBlock()))) [[unlikely]] {
        m_shared.dropBlock();
        m_global.dropBlock();
        m_setting.doubts.add(block);
    }
    return goesOn();
}

} // namespace kernelpad::analysis
