#include "engine/cpu/Observer.h"

#include "engine/cpu/execute/Core.h"

#include <algorithm>

namespace kernelpad::cpu {

const Launch &LaunchView::launch() const
{
    return m_grid.launch();
}

const ptx::Module &LaunchView::module() const
{
    return m_grid.module();
}

const ptx::Function &LaunchView::kernel() const
{
    return *m_grid.code().kernel->syntax;
}

Dim3 LaunchView::cluster() const
{
    return m_grid.clusters().cluster;
}

std::span<const Site> LaunchView::sites() const
{
    return m_grid.code().sites;
}

std::span<const Region> LaunchView::sharedVariables() const
{
    return m_grid.sharedVariables();
}

const Region *LaunchView::globalRegionAt(DeviceAddress address) const
{
    return m_grid.memory().find(address).region;
}

ThreadId LaunchView::threadId(std::uint64_t block, std::uint32_t thread) const
{
    return m_grid.threadId(block, thread);
}

CallStack LaunchView::callStack(const Site &site) const
{
    return m_grid.callStack(site, nullptr);
}

void LaunchView::stop() const
{
    m_grid.stop();
}

std::uint64_t BlockView::index() const
{
    return m_block.index();
}

unsigned BlockView::slot() const
{
    return m_block.slot();
}

std::span<const std::byte> BlockView::shared(const Region &variable) const
{
    return {m_block.sharedExtents()[variable.id].data, variable.size};
}

std::uint64_t BlockView::indexOfRank(unsigned rank) const
{
    const ClusterLayout &layout = m_block.warps().front().core().grid().clusters();
    return layout.blockAt(layout.firstTurnOf(m_block.index()) + rank);
}

const ptx::Function &FrameView::function() const
{
    return *m_frame.function->syntax;
}

unsigned FrameView::depth() const
{
    return m_frame.depth;
}

std::optional<FrameView> FrameView::caller() const
{
    return m_frame.caller ? std::optional(FrameView(m_warp, *m_frame.caller)) : std::nullopt;
}

const Site *FrameView::callSite() const
{
    return m_frame.call ? &m_warp.siteOf(*m_frame.call) : nullptr;
}

std::optional<std::uint64_t> FrameView::registerValue(std::string_view name, unsigned lane) const
{
    const auto found = m_frame.function->namedRegisters.find(name);
    if (found == m_frame.function->namedRegisters.end())
        return std::nullopt;
    const auto [operand, kind] = found->second;
    if (kind == RowKind::Predicate)
        return hasLane(*m_frame.place<LaneMask>(operand), lane);
    return kind == RowKind::Wide ? m_frame.place<std::uint64_t>(operand)[lane]
                                 : m_frame.place<std::uint32_t>(operand)[lane];
}

const std::uint64_t *FrameView::wideRegister(std::string_view name) const
{
    const auto found = m_frame.function->namedRegisters.find(name);
    const bool isKept = found != m_frame.function->namedRegisters.end() && found->second.kind == RowKind::Wide;
    return isKept ? m_frame.place<std::uint64_t>(found->second.operand) : nullptr;
}

std::span<const std::byte> FrameView::local(unsigned lane) const
{
    return {m_frame.local() + std::size_t{lane} * m_frame.function->localStride, m_frame.function->local.size};
}

std::optional<std::uint64_t> FrameView::localOffset(std::string_view variable) const
{
    const auto found = m_frame.function->localOffsets.find(variable);
    return found == m_frame.function->localOffsets.end() ? std::nullopt : std::optional(found->second);
}

BlockView WarpView::block() const
{
    return BlockView(m_warp.block());
}

unsigned WarpView::index() const
{
    return m_warp.index();
}

LaneMask WarpView::active() const
{
    return m_warp.active;
}

LaneMask WarpView::live() const
{
    return m_warp.live();
}

FrameView WarpView::frame() const
{
    return {m_warp, m_warp.frame()};
}

const Site &WarpView::userSite(const Site &site) const
{
    return m_warp.userSite(site, &m_warp.frame());
}

CallStack WarpView::callStack(const Site &site) const
{
    return m_warp.core().grid().callStack(site, &m_warp.frame());
}

Finding WarpView::findingAt(const Site &site, unsigned lane, FindingCause cause) const
{
    return m_warp.findingAt(site, &m_warp.frame(), lane, std::move(cause));
}

bool WarpView::peek(unsigned lane, DeviceAddress address, std::span<std::byte> to) const
{
    m_warp.reach(address, to.size(), false);
    const Extent extent = m_warp.extentAt(address);
    const std::uint64_t offset = address - extent.start;
    if (offset >= extent.readable || to.size() > extent.readable - offset)
        return false;
    std::copy_n(extent.data + lane * extent.laneStride + offset, to.size(), to.begin());
    return true;
}

} // namespace kernelpad::cpu
