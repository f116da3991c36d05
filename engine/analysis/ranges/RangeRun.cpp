#include "engine/analysis/ranges/RangeRun.h"

#include "engine/analysis/LaunchParts.h"
#include "engine/analysis/ranges/MergedFindings.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {

struct RangeRun::Core {
    Core(RangeRun &run, SourceTokens &ownTokens, Job ownJob)
        : device(run.m_search.replayer.device().openMirror())
        , strayWrites(*device, run.m_search.capture.memory)
        , names([&run] {
            const std::scoped_lock lock(run.m_namesMutex);
            return run.m_search.names.variableTypes();
        })
        , tokens(ownTokens)
        , job(std::move(ownJob))
    {
        if (device->options().reaching)
            device->options().reaching = [this, &run](DeviceAddress address, std::uint64_t bytes, bool isWrite) {
                run.m_search.memory.reach(address, bytes, false);
                strayWrites.reach(address, bytes, isWrite);
            };
    }

    std::unique_ptr<CpuDevice> device;
    SearchMemory strayWrites; // to arrays that the run did not expect to be written, which end it
    ArrayNames names;
    SourceTokens &tokens;
    Job job;
};

// Also keeps the range's footprint.
class RangeRun::Finder : public BugFinder {
public:
    Finder(RangeRun &run, Core &core, WatchedArrays &watched)
        : BugFinder(run.m_search.debugInfo, core.names, core.tokens, watched)
        , footprint(run.m_search.capture.memory, run.m_written)
        , m_run(run)
    {
    }

    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) override
    {
        BugFinder::accessed(warp, event);
        const auto isGlobal = [](const cpu::RegionLanes &part) {
            return part.region && part.region->space == cpu::Space::Global;
        };
        if (std::ranges::any_of(event.targets.regions, isGlobal))
            forEachRegionAccess(warp, event, [this](const RegionAccess &request) { add(request); });
    }

    Footprint footprint;

private:
    void add(const RegionAccess &request)
    {
        const cpu::MemoryEvent &event = request.event;
        if (request.region.space != cpu::Space::Global)
            return;
        if (event.kind == cpu::AccessKind::Atomic
                ? !m_run.m_setting.doAtomicsCommute
                : event.kind == cpu::AccessKind::Load && event.ordering != cpu::Ordering::Weak) {
            m_run.give(Verdict::NeedsOrder);
        } else if (!footprint.add(request)) {
            m_run.give(Verdict::WritesAnotherArray);
            const std::scoped_lock lock(m_run.m_mutex);
            m_run.m_setting.writtenArrays.insert(request.region.address);
        }
        if (m_run.m_verdict != Verdict::Done)
            stop();
    }

    RangeRun &m_run;
};

RangeRun::RangeRun(RangeSetting &setting, WatchedArrays &watched)
    : m_setting(setting)
    , m_search(setting.search)
    , m_written(setting.writtenArrays)
    , m_watchedBefore(watched)
    , m_watched(watched)
    , m_result{.footprint = {m_search.capture.memory, m_written}}
{
    for (std::uint64_t first = 0; first < setting.count(); first += setting.blocksInRange)
        m_ranges.push_back({setting.blocks, first, std::min(first + setting.blocksInRange, setting.count())});
}

void RangeRun::give(Verdict verdict)
{
    for (Verdict known = m_verdict; known < verdict && !m_verdict.compare_exchange_weak(known, verdict);) {}
}

Result<RangeRun::Verdict> RangeRun::run(const Job &job)
{
    CpuDevice &device = m_search.replayer.device();
    KP_TRY(m_search.memory.restore());
    for (const CapturedArray &array : m_search.capture.memory)
        if (m_written.contains(array.address))
            KP_TRY(m_search.memory.makeWritable(array));
    if (m_setting.seconds)
        m_budget.emplace(m_search.capture.launch.shape.grid, *m_setting.seconds);

    std::deque<Core> cores;
    std::deque<SourceTokens> tokens;
    cores.emplace_back(*this, m_search.tokens, job).device->options().pause = device.options().pause;
    while (cores.size() < std::min<std::size_t>(coresOf(device), m_ranges.size()))
        cores.emplace_back(*this, tokens.emplace_back(m_search.capture), Job{job.stop});
    device.corePool().forEach(cores.size(), coresOf(device), [&](std::size_t core) { work(cores[core]); });
    if (m_isShortOfTime && !isOver())
        searchEdges(cores.front(), m_blocksLeft / cores.size());
    if (m_error)
        return std::unexpected(*m_error);
    KP_TRY(job.checkStop());
    if (m_verdict == Verdict::Done)
        gather();
    return m_verdict.load();
}

void RangeRun::work(Core &core)
{
    const auto hasTime = [this] {
        if (const auto left = m_budget ? m_budget->blocksLeft(m_begunBlocks, m_setting.count()) : std::nullopt;
            left && !m_isShortOfTime.exchange(true))
            m_blocksLeft = *left;
        return !m_isShortOfTime;
    };
    for (std::size_t index = 0; !isOver() && !m_isShortOfTime && (index = m_nextRange++) < m_ranges.size();)
        search(core, m_ranges[index], hasTime);
}

// What SearchBudget would choose, of the blocks that are left.
void RangeRun::searchEdges(Core &core, std::uint64_t count)
{
    const Dim3 grid = m_setting.blocks.empty() ? m_search.capture.launch.shape.grid
                                               : Dim3{static_cast<std::uint32_t>(m_setting.count())};
    for (const std::uint64_t index : edgeBlocks(grid, 0, count))
        if (const Range &range = m_ranges[index / m_setting.blocksInRange]; index >= range.next)
            m_edges.push_back(range.blockAt(index));
    if (m_edges.empty())
        return;
    Range &edges = m_ranges.emplace_back(m_edges, 0, m_edges.size());
    search(core, edges, [&] {
        if (m_budget->isSpent())
            edges.next = edges.end - 1;
        return true;
    });
}

void RangeRun::search(Core &core, Range &range, const std::function<bool()> &hasTime)
{
    WatchedArrays watched = m_watchedBefore;
    Finder finder(*this, core, watched);
    bool isCut = false;
    const auto report = [&](Progress progress) {
        progress.fraction = static_cast<double>(m_begunBlocks) / static_cast<double>(m_setting.count());
        progress.secondsLeft = -1;
        core.job.report(progress);
        isCut |= m_budget && m_budget->isOverdrawn();
        if (isCut || m_verdict != Verdict::Done)
            finder.stop();
    };
    const BlockRange blocks{range.blockAt(range.next), range.blockAt(range.end - 1) + 1 - range.blockAt(range.next)};
    const CpuOptions before = core.device->options();
    core.device->options().observers = {&finder};
    core.device->options().blocks = blocks;
    core.device->options().chooseBlock = [&](std::uint64_t) {
        if (isOver() || !hasTime())
            return blocks.first + blocks.count;
        ++m_begunBlocks;
        return range.blockAt(range.next++);
    };
    Result<LaunchOutcome> outcome =
        core.device->launch(m_search.replayer.module(), m_search.capture.launch, {core.job.stop, report});
    core.device->options() = before;
    // After an error, the finder still points into the launch that is gone.
    if (outcome)
        report({"Looking for bugs"});

    const std::scoped_lock lock(m_mutex);
    if (!outcome) {
        m_error = outcome.error();
        return give(Verdict::NeedsOrder);
    }
    range.outcome = *std::move(outcome);
    m_watched.merge(watched);
    const bool isOutOfTime = std::ranges::contains(range.outcome.findings, FindingKind::Timeout, &Finding::kind);
    m_hasTimedOut = m_hasTimedOut || isOutOfTime;
    if (isCut)
        m_isShortOfTime = true;
    m_result.isPartial |= isCut && !range.outcome.finished;
    // After a trap, no later block runs.
    const bool hasEndedLaunch = !range.outcome.finished && !isCut && !isOutOfTime && m_ranges.size() > 1;
    if (m_verdict == Verdict::Done && (hasEndedLaunch || !m_result.footprint.join(finder.footprint)))
        give(m_ranges.size() > 1 ? Verdict::NeedsOneRange : Verdict::NeedsOrder);
}

void RangeRun::gather()
{
    MergedFindings merged;
    std::optional<Finding> timeout;
    for (Range &range : m_ranges) {
        std::vector<Finding> findings = std::exchange(range.outcome.findings, {});
        if (const auto found = std::ranges::find(findings, FindingKind::Timeout, &Finding::kind);
            found != findings.end()) {
            timeout = timeout.value_or(*found);
            findings.erase(found);
        }
        merged.add(std::move(findings));
        append(m_result.launch, range.outcome);
    }
    m_result.isPartial |= m_begunBlocks < m_setting.count() && m_isShortOfTime;
    if (!merged.isExact() && !m_result.isPartial && !timeout)
        give(Verdict::NeedsOneRange);
    m_result.launch.findings = merged.take();
    if (timeout) {
        auto &cause = std::get<cause::Timeout>(timeout->cause);
        cause.blocks = m_search.capture.launch.shape.grid.volume();
        cause.finishedBlocks = m_begunBlocks - std::min<std::uint64_t>(m_begunBlocks, 1);
        m_result.launch.findings.push_back(withText(*timeout));
    }
}

} // namespace kernelpad::analysis
