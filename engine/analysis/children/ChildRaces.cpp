#include "engine/analysis/children/ChildRaces.h"

#include "engine/analysis/races/ResultUse.h"
#include "engine/cpu/children/DeviceRuntime.h"
#include "engine/cpu/execute/Grid.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {

bool ChildRaces::isNeededBy(cpu::LaunchView launch)
{
    return std::ranges::any_of(launch.sites(), [](const cpu::Site &site) {
        return site.statement->opcode == "call"
            && std::ranges::any_of(site.statement->arguments, [](const ptx::Argument &callee) {
                   return cpu::deviceRuntimeFunction(callee.name).has_value();
               });
    });
}

ChildRaces::ChildRaces(cpu::LaunchView launch, const ArrayNames &names)
    : m_names(names)
{
    const std::string name = cpu::sourceNameOf(launch.launch().symbol);
    m_grids.push_back({name.substr(0, name.find('(')), launch.launch().shape});
}

ChildRaces::Moment ChildRaces::now(std::uint64_t block, std::uint32_t thread)
{
    const Phases &phases = m_phases[block];
    return {block,          static_cast<std::uint32_t>(m_running), latestChild(), thread,
            phases.ofBlock, phases.ofWarps[thread / warpSize]};
}

void ChildRaces::queue(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child)
{
    m_grids.push_back({child.name, child.launch.shape, now(warp.block().index(), warp.index() * warpSize + lane),
                       child.stream, m_grids[m_running].depth + 1, m_streams.awaitedBy(child.stream)});
}

// Of what a thread of the child's parent did.
ChildRaces::Order ChildRaces::orderToLaunch(const Moment &earlier, std::uint64_t child) const
{
    const Moment &launched = m_grids[child].launched;
    const Grid &parent = m_grids[launched.grid];
    if (earlier.launches >= child)
        return Order::None;
    const bool isSameWarp = earlier.thread / warpSize == launched.thread / warpSize;
    if (earlier.block == launched.block
        && (earlier.thread == launched.thread || earlier.phase < launched.phase
            || (isSameWarp && earlier.warpPhase < launched.warpPhase)))
        return Order::Before;
    return parent.hasOtherBarriers || (parent.releases && parent.polls) ? Order::Unknown : Order::None;
}

// By barriers, launches, streams and events.
ChildRaces::Order ChildRaces::orderToRunningGrid(const Moment &earlier) const
{
    // Both go up to the children of the nearest grid that they have in common.
    std::uint64_t ours = m_running;
    std::uint64_t theirs = earlier.grid;
    const auto parentOf = [&](std::uint64_t grid) { return m_grids[grid].launched.grid; };
    while (m_grids[ours].depth > m_grids[theirs].depth + 1)
        ours = parentOf(ours);
    if (parentOf(ours) == theirs)
        return m_grids[ours].stream == cpu::ChildLaunch::tailStream ? Order::Before : orderToLaunch(earlier, ours);
    while (m_grids[ours].depth != m_grids[theirs].depth || parentOf(ours) != parentOf(theirs)) {
        std::uint64_t &deeper = m_grids[ours].depth > m_grids[theirs].depth ? ours : theirs;
        deeper = parentOf(deeper);
    }
    const std::uint64_t stream = m_grids[ours].stream;
    const bool follows = stream == cpu::ChildLaunch::tailStream
        || (stream == m_grids[theirs].stream && stream != cpu::ChildLaunch::unorderedStream)
        || StreamOrder::includes(m_grids[ours].awaited, m_grids[theirs].stream, theirs);
    return follows ? Order::Before : Order::None;
}

bool ChildRaces::isPoll(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    if (event.ordering == cpu::Ordering::Weak || event.kind != cpu::AccessKind::Atomic)
        return event.ordering != cpu::Ordering::Weak && event.kind == cpu::AccessKind::Load;
    findCallPath(m_path, request.view, event.site);
    const auto [known, isNew] = m_usesResult.try_emplace(m_path);
    if (isNew)
        known->second = isResultUsed(m_path);
    return known->second;
}

void ChildRaces::access(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    const bool polls = isPoll(request);
    m_grids[m_running].polls |= polls;
    m_grids[m_running].releases |= event.ordering >= cpu::Ordering::Release;
    if (request.region.space != cpu::Space::Global)
        return;
    // A store of the value that is there changes nothing for anybody.
    const LaneMask lanes = event.kind == cpu::AccessKind::Load ? request.lanes : changingLanes(request);
    LaneMask inOnePage = event.targets.following;
    for (const unsigned lane : eachLane(inOnePage))
        inOnePage &= ~(LaneMask{request.offset(lane) % GridUses::pageBytes == 0} << lane);
    const auto enterAs = [&](cpu::AccessKind kind, LaneMask some) {
        forEachRun(some, inOnePage, [&](unsigned first, unsigned last) { enter(request, first, last, kind, polls); });
    };
    enterAs(event.kind, lanes);
    if (polls)
        enterAs(cpu::AccessKind::Load, request.lanes & ~lanes);
}

void ChildRaces::enter(const RegionAccess &request, unsigned first, unsigned last, cpu::AccessKind kind, bool polls)
{
    const cpu::MemoryEvent &event = request.event;
    const auto begin = static_cast<std::uint16_t>(request.offset(first) % GridUses::pageBytes);
    const Use use{.moment = now(request.block, request.thread(first)),
                  .file = request.site.file,
                  .line = request.site.line,
                  .begin = begin,
                  .end = static_cast<std::uint16_t>(begin + (last - first + 1) * event.width),
                  .width = static_cast<std::uint8_t>(event.width),
                  .kind = kind,
                  .isWeak = event.ordering == cpu::Ordering::Weak};
    const bool writes = kind != cpu::AccessKind::Load;
    // Gives whether the earlier use is needless from now on.
    const auto compare = [&](const Use &earlier) {
        if (!use.isWeak && !earlier.isWeak) {
            m_hasPassedFlag |= polls && earlier.kind != cpu::AccessKind::Load && m_grids[earlier.moment.grid].releases;
            return false;
        }
        bool isOrdered = true;
        for (unsigned lane = first; lane <= last; ++lane) {
            const unsigned start = use.begin + (lane - first) * use.width;
            for (unsigned byte = std::max<unsigned>(start, earlier.begin);
                 byte < std::min<unsigned>(start + use.width, earlier.end); byte += earlier.width) {
                const Use one = earlier.at(byte);
                const Order order = orderToRunningGrid(one.moment);
                isOrdered &= order == Order::Before;
                if (order == Order::None && !m_hasPassedFlag)
                    report(request, lane, one);
                else if (order != Order::Before && !m_doubt)
                    noteDoubt(request, lane, one);
            }
        }
        return isOrdered && writes && use.isWeak && use.begin <= earlier.begin && earlier.end <= use.end;
    };
    Page &page = m_pages[request.region.id][request.offset(first) / GridUses::pageBytes];
    page.writes.compareWithOtherGrids(use, compare);
    if (writes)
        page.reads.compareWithOtherGrids(use, compare);
    (writes ? page.writes : page.reads).add(use);
}

void ChildRaces::report(const RegionAccess &request, unsigned lane, const Use &earlier)
{
    const auto [entry, isNew] = m_findings.try_emplace({request.site.line, earlier.line});
    entry->second.threads.add(request.block, request.warp, laneBit(lane));
    if (!isNew)
        return;
    const Grid &other = m_grids[earlier.moment.grid];
    std::uint64_t ancestor = m_running;
    while (m_grids[ancestor].depth > other.depth)
        ancestor = m_grids[ancestor].launched.grid;
    const NamedElement element = m_names.elementAt(request.region, request.offset(lane), request.event.width);
    Finding &finding = entry->second.first = request.view.findingAt(
        request.event.site, lane,
        cause::ChildRace{request.event.kind, earlier.kind, element.text, other.name, ancestor == earlier.moment.grid});
    finding.element = element.id;
    finding.otherLocation = {std::string(earlier.file), earlier.line};
    finding.otherThread = {cpu::positionIn(other.shape.grid, earlier.moment.block),
                           cpu::positionIn(other.shape.block, earlier.moment.thread)};
}

void ChildRaces::noteDoubt(const RegionAccess &request, unsigned lane, const Use &earlier)
{
    m_doubt = {
        .severity = Severity::Warning,
        .location = request.site.location(),
        .message =
            fmt::format("The search for bugs cannot tell whether this access of {} races with that of {} on line {}.",
                        m_grids[m_running].name, m_grids[earlier.moment.grid].name, earlier.line),
        .explanation = fmt::format(
            "Both use {}, and no __syncthreads(), stream or event orders them. A flag, a ticket or an mbarrier may, "
            "but those are not followed from one grid to another. A launch into cudaStreamTailLaunch "
            "waits for its parent and all its other children.",
            m_names.elementAt(request.region, request.offset(lane), request.event.width).text)};
}

std::vector<Finding> ChildRaces::endGrid()
{
    m_phases.clear();
    m_usesResult.clear();
    m_streams = {};
    std::vector<Finding> findings;
    for (const auto &[lines, race] : std::exchange(m_findings, {}))
        findings.push_back(race.result());
    return findings;
}

} // namespace kernelpad::analysis
