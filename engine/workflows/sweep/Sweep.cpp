#include "engine/workflows/sweep/Sweep.h"

#include "engine/base/Fail.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Text.h"
#include "engine/runner/SearchSeconds.h"
#include "engine/tasks/Estimate.h"
#include "engine/tasks/Precompiler.h"
#include "engine/workflows/TimeLimit.h"
#include "engine/workflows/sweep/SweepCache.h"
#include "engine/workflows/sweep/VariantSearch.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace kernelpad {
namespace {

constexpr std::size_t mostCompiledAhead = 128;
constexpr std::size_t searchStepOfWorker = 9; // variants between two looks at the ranking

RunOptions optionsOfVariant(RunOptions options)
{
    options.keepBuffers = false;
    options.stopAfter.reset();
    if (options.searchSeconds == RunOptions().searchSeconds)
        options.searchSeconds = searchSecondsOfVariant;
    options.timeLimitSeconds = options.timeLimitSeconds.value_or(defaultSweepSeconds);
    options.timing = TimingOptions{!options.timing || options.timing->coldCache, 0.002, 0.25, false};
    return options;
}

DeviceInfo expectedDevice(const MachineInfo &machine, const DeviceChoice &choice)
{
    const auto found = std::ranges::find_if(machine.devices, [&](const DeviceInfo &device) {
        return choice.kind ? device.kind == choice.kind && device.ordinal == choice.ordinal : device.problem.empty();
    });
    return found == machine.devices.end() ? DeviceInfo() : *found;
}

// Findings are made afresh, so that they are reported in full. Other errors than these may be the machine's.
bool isWorthKeeping(const RunResult &result)
{
    return result.findings.empty()
        && (!result.error || result.error->kind == ErrorKind::Input || result.error->kind == ErrorKind::Unsupported);
}

class SweepRunner {
public:
    SweepRunner(WorkerPool &pool, const Project &project, const SweepSpace &space, const SweepOptions &options,
                const std::function<void(const SweepRow &)> &onRow)
        : m_pool(pool)
        , m_project(project)
        , m_space(space)
        , m_options(options)
        , m_run(optionsOfVariant(options.run))
        , m_onRow(onRow)
    {
    }

    Result<Sweep> run(const Job &job) &&
    {
        const Result<> ran =
            (m_options.budgetSeconds ? search(job) : runAll(job)).and_then([&] { return searchFastest(job); });
        if (m_sweep.rows.empty() && !ran)
            return std::unexpected(ran.error());
        if (m_sweep.rows.empty())
            return m_sweep.isComplete
                ? fail("No combination meets the constraints.")
                : fail("In {} s, no combination was found that meets the constraints.", *m_options.budgetSeconds);
        if (!ran)
            m_sweep.error = ran.error();
        std::ranges::sort(m_sweep.rows, {}, &SweepRow::id);
        return std::move(m_sweep);
    }

private:
    Result<> runAll(const Job &job)
    {
        KP_TRY(runVariants(KP_TRY(m_space.allowed(job)), job));
        m_sweep.isComplete = true;
        return {};
    }

    Result<> search(const Job &job)
    {
        std::stop_source stop;
        const std::stop_callback forward(job.stop, [&] { stop.request_stop(); });
        const auto began = std::chrono::steady_clock::now();
        // The pool reports many times a second, so this is also the alarm.
        const auto follow = [&](const Progress &progress) {
            std::unique_lock lock(m_mutex);
            const bool isQueued = !m_firstTask && progress.activity.starts_with("Connecting");
            const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - m_firstTask.value_or(began);
            const std::string activity =
                fmt::format("Searching, with {} tried", counted(m_sweep.rows.size(), "variant"));
            // However slow the first variant is, it gives a row.
            const bool mayEnd = !m_sweep.rows.empty() || progress.activity == VariantSearch::scanning;
            lock.unlock();
            if (isQueued)
                return job.report(progress);
            if ((mayEnd && spent.count() > *m_options.budgetSeconds) || isInterrupted())
                stop.request_stop();
            job.report({activity, spent.count() / *m_options.budgetSeconds, *m_options.budgetSeconds - spent.count()});
        };
        const Result<> searched = searchUntilStopped({stop.get_token(), follow});
        return searched || !stop.stop_requested() || job.stop.stop_requested() || isInterrupted() ? searched
                                                                                                  : Result<>();
    }

    Result<> searchUntilStopped(const Job &job)
    {
        VariantSearch search(m_space);
        while (m_sweep.rows.size() < maxSweepVariants) {
            // The first of each kind of GPU, then the second of each.
            std::multimap<std::size_t, VariantId> byPlace;
            for (const std::vector<std::size_t> &ranking : m_sweep.rankings())
                for (const auto [place, row] : std::views::enumerate(ranking))
                    byPlace.emplace(place, m_sweep.rows[row].id);
            const std::size_t count =
                std::min(searchStepOfWorker * m_pool.size(), maxSweepVariants - m_sweep.rows.size());
            const std::vector<VariantId> ids =
                KP_TRY(search.next(count, std::ranges::to<std::vector>(byPlace | std::views::values), job));
            KP_TRY(runVariants(ids, job));
            m_sweep.isComplete = ids.size() < count;
            if (m_sweep.isComplete)
                break;
        }
        return {};
    }

    // Searches the first of each ranking again, with no budget, until one has no finding.
    Result<> searchFastest(const Job &job)
    {
        std::set<std::size_t> searched;
        while (m_run.searchSeconds < unlimitedSearchSeconds) {
            std::vector<std::size_t> rows;
            for (const std::vector<std::size_t> &ranking : m_sweep.rankings())
                if (m_sweep.rows[ranking.front()].analysis == Coverage::Partial
                    && searched.insert(ranking.front()).second)
                    rows.push_back(ranking.front());
            if (rows.empty())
                break;
            const auto task = [&](const PoolTask &next, const Job &running) {
                return searchWhole(m_sweep.rows[rows[next.index]], next, running);
            };
            KP_TRY(m_pool.forEach(rows.size(), "Looking for bugs in the fastest variant", task, job));
        }
        return {};
    }

    // A search that reaches its time limit has seen only the first blocks, and one within a budget the last too.
    Result<> searchWhole(SweepRow &row, const PoolTask &task, const Job &job)
    {
        RunOptions options = m_run;
        options.search = Search::Only;
        options.timing.reset();
        const Project variant = variantOf(row.id);
        const std::string key = keyOf(variant, task, job);
        const double budget = std::max(RunOptions().searchSeconds, *m_run.timeLimitSeconds / 4);
        for (const double seconds : {budget, unlimitedSearchSeconds}) {
            options.searchSeconds = seconds;
            RunResult result = runWithin(patience(), task.worker, variant, options, job);
            KP_TRY(outcomeForPool(result));
            std::erase_if(result.findings, [](const Finding &each) { return each.kind == FindingKind::Timeout; });
            if (!result.findings.empty())
                row = {.id = row.id,
                       .constants = row.constants,
                       .device = row.device,
                       .problem = sweepRowOf(result).problem,
                       .findings = result.findings,
                       .analysis = result.analysis};
            else if (isInterrupted())
                return fail(ErrorKind::Cancelled, "Stopped.");
            else if (!result.error)
                row.analysis = result.analysis;
            if (!row.passed || row.analysis == Coverage::Complete)
                break;
        }
        // The stored row passed after a shorter search, which must not stand against a finding.
        if (!key.empty() && (!row.passed || row.analysis == Coverage::Complete) && keyOf(variant, task, job) == key
            && SweepCache::find(key)
            && hardwareOf(row.device) == hardwareOf(expectedDevice(task.machine, m_run.device)))
            SweepCache::store(key, row);
        if (const std::scoped_lock lock(m_mutex); m_onRow)
            m_onRow(row);
        return {};
    }

    std::chrono::duration<double> patience() const
    {
        return std::chrono::duration<double>(std::min(4 * *m_run.timeLimitSeconds, 1e6) + 120);
    }

    std::string keyOf(const Project &variant, const PoolTask &task, const Job &job)
    {
        return m_cache.keyOf(variant, m_run, m_options.gpu.id, task.machine, expectedDevice(task.machine, m_run.device),
                             job);
    }

    Result<> runVariants(std::span<const VariantId> ids, const Job &job)
    {
        std::vector<std::optional<SweepRow>> lost(ids.size());
        const auto task = [&](const PoolTask &next, const Job &running) -> Result<> {
            Result<SweepRow> row = rowOf(next, ids, running);
            lost[next.index].reset();
            if (!row && row.error().kind == ErrorKind::Worker)
                lost[next.index] = SweepRow{.problem = row.error().message};
            add(ids[next.index], KP_TRY(std::move(row)));
            return {};
        };
        KP_TRY(m_pool.forEach(ids.size(), "Variant", task, job, mostCompiledAhead));
        for (std::size_t index = 0; index < ids.size(); ++index)
            if (lost[index])
                add(ids[index], *lost[index]);
        return {};
    }

    Project variantOf(VariantId id) const
    {
        Project variant = m_project;
        setConstants(variant, m_space.constantsOf(id));
        return variant;
    }

    Result<SweepRow> rowOf(const PoolTask &task, std::span<const VariantId> ids, const Job &job)
    {
        if (const std::scoped_lock lock(m_mutex); !m_firstTask)
            m_firstTask = std::chrono::steady_clock::now();
        const DeviceInfo device = expectedDevice(task.machine, m_run.device);
        PrecompileRequest ahead{m_project, m_run.device, {}, m_run.search != Search::Off || m_run.analyse};
        for (const std::size_t index : task.batch) {
            KP_TRY(job.checkStop());
            if (const Project later = variantOf(ids[index]);
                !m_options.reusesRows || !SweepCache::find(keyOf(later, task, job)))
                ahead.variants.push_back(later.constants);
        }
        if (!ahead.variants.empty())
            KP_TRY(task.worker.call(std::move(ahead), job));

        const Project variant = variantOf(ids[task.index]);
        const std::string key = keyOf(variant, task, job);
        if (auto earlier = m_options.reusesRows ? SweepCache::find(key) : std::nullopt) {
            earlier->device = device;
            return *std::move(earlier);
        }
        const RunResult result = runWithin(patience(), task.worker, variant, m_run, job);
        KP_TRY(outcomeForPool(result));
        SweepRow row = sweepRowOf(result);
        const bool wantsEstimate = row.passed && row.device.kind == DeviceKind::Cpu && !m_options.gpu.id.empty();
        if (wantsEstimate) {
            const EstimateResult estimated = KP_TRY(task.worker.call(
                EstimateRequest{variant, m_options.gpu.id, result.program, m_run.timeLimitSeconds, m_run.propose},
                job));
            if (!estimated.error && !estimated.launches.empty())
                row.estimate = estimated.totalMilliseconds();
        }
        if (isInterrupted()) // which looks like the variant's own time-out
            return fail(ErrorKind::Cancelled, "Stopped.");
        // A file may have changed meanwhile, or the GPU have been passed over.
        if (!key.empty() && isWorthKeeping(result) && wantsEstimate == row.estimate.has_value()
            && hardwareOf(row.device) == hardwareOf(device) && keyOf(variant, task, job) == key)
            SweepCache::store(key, row);
        return row;
    }

    void add(VariantId id, SweepRow row)
    {
        row.id = id;
        row.constants = m_space.constantsOf(id);
        const std::scoped_lock lock(m_mutex);
        m_sweep.rows.push_back(std::move(row));
        if (m_onRow)
            m_onRow(m_sweep.rows.back());
    }

    WorkerPool &m_pool;
    const Project &m_project;
    const SweepSpace &m_space;
    const SweepOptions &m_options;
    const RunOptions m_run;
    const std::function<void(const SweepRow &)> &m_onRow;
    SweepCache m_cache;
    std::mutex m_mutex; // of the two below, while tasks run
    Sweep m_sweep;
    std::optional<std::chrono::steady_clock::time_point> m_firstTask;
};

} // namespace

Result<Sweep> runSweep(WorkerPool &pool, const Project &project, const SweepSpace &space, const SweepOptions &options,
                       const Job &job, const std::function<void(const SweepRow &)> &onRow)
{
    return SweepRunner(pool, project, space, options, onRow).run(job);
}

} // namespace kernelpad
