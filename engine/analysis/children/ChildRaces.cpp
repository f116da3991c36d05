#include "engine/analysis/children/ChildRaces.h"

#include "engine/cpu/children/DeviceRuntime.h"
#include "engine/cpu/execute/Grid.h"

#include <algorithm>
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
    return {block, static_cast<std::uint32_t>(m_running), static_cast<std::uint32_t>(m_grids.size() - 1), thread,
            m_phases[block]};
}

void ChildRaces::queue(cpu::WarpView warp, unsigned lane, const cpu::ChildLaunch &child)
{
    m_grids.push_back({child.name, child.launch.shape, now(warp.block().index(), warp.index() * warpSize + lane),
                       child.stream, m_grids[m_running].depth + 1});
}

// Whether what a thread of the child's parent did is, or may be, ordered before the child's launch.
bool ChildRaces::mayPrecede(const Moment &earlier, std::uint64_t child) const
{
    const Moment &launched = m_grids[child].launched;
    const Grid &parent = m_grids[launched.grid];
    if (earlier.launches >= child)
        return false;
    if (earlier.block != launched.block)
        return parent.signals;
    const bool isSameWarp = earlier.thread / warpSize == launched.thread / warpSize;
    return earlier.thread == launched.thread || earlier.phase < launched.phase || parent.signals
        || (isSameWarp && parent.synchronisesWarps);
}

bool ChildRaces::isBeforeRunningGrid(const Moment &earlier) const
{
    if (m_grids[m_running].signals && m_grids[earlier.grid].signals)
        return true;
    // Both go up to the children of the nearest grid that they have in common.
    std::uint64_t ours = m_running;
    std::uint64_t theirs = earlier.grid;
    const auto parentOf = [&](std::uint64_t grid) { return m_grids[grid].launched.grid; };
    while (m_grids[ours].depth > m_grids[theirs].depth + 1)
        ours = parentOf(ours);
    if (parentOf(ours) == theirs)
        return m_grids[ours].stream == cpu::ChildLaunch::tailStream || mayPrecede(earlier, ours);
    while (m_grids[ours].depth != m_grids[theirs].depth || parentOf(ours) != parentOf(theirs)) {
        std::uint64_t &deeper = m_grids[ours].depth > m_grids[theirs].depth ? ours : theirs;
        deeper = parentOf(deeper);
    }
    const std::uint64_t stream = m_grids[ours].stream;
    return stream == cpu::ChildLaunch::tailStream || m_grids[parentOf(ours)].usesEvents
        || (stream == m_grids[theirs].stream && stream != cpu::ChildLaunch::unorderedStream);
}

void ChildRaces::access(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    m_grids[m_running].signals |= event.ordering != cpu::Ordering::Weak;
    if (request.region.space != cpu::Space::Global)
        return;
    // A store of the value that is there changes nothing for anybody.
    const LaneMask lanes = event.kind == cpu::AccessKind::Load ? request.lanes : changingLanes(request);
    LaneMask inOnePage = event.targets.following;
    for (const unsigned lane : eachLane(inOnePage))
        inOnePage &= ~(LaneMask{request.offset(lane) % GridUses::pageBytes == 0} << lane);
    forEachRun(lanes, inOnePage, [&](unsigned first, unsigned last) { enter(request, first, last); });
}

void ChildRaces::enter(const RegionAccess &request, unsigned first, unsigned last)
{
    const cpu::MemoryEvent &event = request.event;
    const auto begin = static_cast<std::uint16_t>(request.offset(first) % GridUses::pageBytes);
    const Use use{.moment = now(request.block, request.thread(first)),
                  .file = request.site.file,
                  .line = request.site.line,
                  .begin = begin,
                  .end = static_cast<std::uint16_t>(begin + (last - first + 1) * event.width),
                  .width = static_cast<std::uint8_t>(event.width),
                  .kind = event.kind,
                  .isWeak = event.ordering == cpu::Ordering::Weak};
    const bool writes = event.kind != cpu::AccessKind::Load;
    // Gives whether the earlier use is needless from now on.
    const auto compare = [&](const Use &earlier) {
        if (!use.isWeak && !earlier.isWeak)
            return false;
        bool isOrdered = true;
        for (unsigned lane = first; lane <= last; ++lane) {
            const unsigned start = use.begin + (lane - first) * use.width;
            for (unsigned byte = std::max<unsigned>(start, earlier.begin);
                 byte < std::min<unsigned>(start + use.width, earlier.end); byte += earlier.width) {
                if (const Use one = earlier.at(byte); !isBeforeRunningGrid(one.moment)) {
                    report(request, lane, one);
                    isOrdered = false;
                }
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

std::vector<Finding> ChildRaces::endGrid()
{
    m_phases.clear();
    std::vector<Finding> findings;
    for (const auto &[lines, race] : std::exchange(m_findings, {}))
        findings.push_back(race.result());
    return findings;
}

} // namespace kernelpad::analysis
