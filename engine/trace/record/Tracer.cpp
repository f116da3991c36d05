#include "engine/trace/record/Tracer.h"

#include <bit>
#include <cstring>
#include <utility>

namespace kernelpad::trace {

Tracer::Tracer(const KernelMap &map, const LaunchTrace &launch)
    : m_map(map)
    , m_launch(launch)
    , m_written(launch.storages.size())
{
}

void Tracer::launchBegan(cpu::LaunchView view)
{
    m_view.emplace(view);
    m_localPointers.reset();
}

void Tracer::accessed(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    const bool writes = event.kind != cpu::AccessKind::Load;
    for (const cpu::RegionLanes &part : event.targets.regions) {
        const cpu::Region *region = part.region;
        const cpu::LaneMask lanes = part.lanes;
        if (!region)
            continue;
        if (region->peer) {
            touchPeer(warp, event, part);
        } else if (const std::optional<std::uint32_t> storage = m_map.storageOf(*region)) {
            if (writes && region->space != cpu::Space::Shared)
                noteWritten(event, *storage, lanes & event.lanes);
            touched(warp, event, *storage, lanes);
        } else if (region->space == cpu::Space::Local) {
            if (followsLocalArrays(warp))
                touchLocalArrays(warp, event, part);
            if (writes)
                watchFrame(warp, event, part);
        }
    }
}

void Tracer::exited(cpu::WarpView warp, cpu::LaneMask lanes)
{
    const std::uint64_t block = warp.block().index();
    if ((m_exitedThreads[block] += std::popcount(lanes)) < m_launch.blockSize())
        return;
    m_exitedThreads.erase(block);
    blockFinished(block);
}

void Tracer::noteWritten(const cpu::MemoryEvent &event, std::uint32_t storage, cpu::LaneMask lanes)
{
    ByteSpan &span = m_written[storage];
    span.include(analysis::spanOf(event, lanes));
    span.end = std::min(span.end, m_launch.storages[storage].size);
}

std::uint32_t Tracer::depthOfFrame(cpu::WarpView warp, const cpu::RegionLanes &part)
{
    for (std::optional<cpu::FrameView> frame = warp.frame(); frame; analysis::goToCaller(frame)) {
        if (frame->local(0).data() == part.data && !frame->local(0).empty())
            return frame->depth();
    }
    return warp.frame().depth();
}

// An overrun is shown outside the array that its pointer came from, and also inside any array that it lands in.
void Tracer::touchLocalArrays(cpu::WarpView warp, const cpu::MemoryEvent &event, const cpu::RegionLanes &part)
{
    const std::span<const LocalArraySlot> slots = m_map.localArraysOf(*part.region);
    if (slots.empty())
        return;
    if (!m_localPointers)
        m_localPointers.emplace(*m_view, m_pointers.emplace(*m_view), m_map.debugInfo());
    const analysis::LocalPointers::Variables *behind = m_localPointers->behind(warp, event.site);
    const debug::LocalVariable *meant = behind ? behind->front()->description : nullptr;
    for (const auto &[storage, variable] : slots) {
        const auto size = static_cast<std::int64_t>(variable->type.size);
        cpu::Targets targets = event.targets;
        cpu::LaneMask inside = 0;
        for (const unsigned lane : cpu::eachLane(part.lanes)) {
            std::int64_t &offset = targets.offsets[lane];
            offset -= static_cast<std::int64_t>(*variable->frameOffset);
            if (offset >= 0 && offset + event.width <= size) {
                inside |= 1U << lane;
                offset += (warp.index() * warpSize + lane) * size;
            } else if (offset >= 0) {
                offset = std::max(offset, size) + (m_launch.blockSize() - 1) * size;
            }
        }
        if (const cpu::LaneMask lanes = variable == meant ? part.lanes : inside; lanes != 0)
            touched(warp,
                    {event.site, event.kind, event.ordering, event.scope, event.isAsync, event.width,
                     event.lanes & inside, event.faulted | ~inside, targets, event.values, event.previous},
                    storage, lanes);
    }
}

void Tracer::watchFrame(cpu::WarpView warp, const cpu::MemoryEvent &event, const cpu::RegionLanes &part)
{
    for (const FrameSlot &slot : m_map.slotsOf(*part.region)) {
        const auto size = static_cast<std::int64_t>(sizeOf(m_launch.variables[slot.variable].scalar));
        if (!follows(warp, slot.variable) || slot.offset < 0 || std::cmp_greater(slot.offset + size, part.region->size))
            continue;
        NewValues stored{slot.variable};
        for (const unsigned lane : cpu::eachLane(part.lanes & event.lanes)) {
            const std::int64_t offset = event.targets.offsets[lane];
            if (offset < slot.offset + size && slot.offset < offset + event.width) {
                std::memcpy(&stored.values[lane], event.targets.dataOf(lane) + (slot.offset - offset), size);
                stored.lanes |= 1U << lane;
            }
        }
        if (stored.lanes != 0) {
            stored.frame = depthOfFrame(warp, part);
            assigned(warp, stored);
        }
    }
}

void Tracer::watchRegisters(cpu::WarpView warp, const cpu::InstructionEvent &event)
{
    for (const auto &[variable, assignment] : m_map.infoOf(event.site).watches) {
        if (!follows(warp, variable))
            continue;
        const cpu::FrameView frame = warp.frame();
        if (!assignment) {
            assigned(warp, {variable, frame.depth(), event.active, false});
            continue;
        }
        const std::string &name = assignment->registerName;
        NewValues held{variable, frame.depth()};
        for (const unsigned lane : cpu::eachLane(event.active)) {
            const auto value = name.empty() ? assignment->constantBits : frame.registerValue(name, lane);
            held.values[lane] = value.value_or(0);
            held.lanes |= cpu::LaneMask{value.has_value()} << lane;
        }
        if (held.lanes != 0)
            assigned(warp, held);
    }
}

void Tracer::stop(bool sawAll)
{
    m_sawAll = sawAll;
    m_view->stop();
}

std::uint64_t Tracer::firstThreadOf(cpu::WarpView warp) const
{
    return warp.block().index() * m_launch.blockSize() + std::uint64_t{warp.index()} * warpSize;
}

AccessKind Tracer::kindOf(const cpu::MemoryEvent &event)
{
    if (event.kind == cpu::AccessKind::Atomic)
        return AccessKind::Atomic;
    return event.kind == cpu::AccessKind::Load ? AccessKind::Read : AccessKind::Write;
}

void BlockProgress::advance(std::uint64_t ofBlocks)
{
    constexpr std::chrono::milliseconds interval{100};
    ++m_done;
    const auto now = std::chrono::steady_clock::now();
    if (now - m_reported < interval)
        return;
    m_reported = now;
    const double fraction = static_cast<double>(m_done) / static_cast<double>(ofBlocks);
    m_job.report({m_activity, fraction, std::chrono::duration<double>(now - m_began).count() * (1 / fraction - 1)});
}

} // namespace kernelpad::trace
