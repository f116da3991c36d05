#include "engine/analysis/Accumulators.h"
#include "engine/analysis/Analyses.h"
#include "engine/analysis/BugFinder.h"
#include "engine/analysis/LaunchParts.h"
#include "engine/analysis/SearchBudget.h"
#include "engine/analysis/ranges/RangeSearch.h"
#include "engine/analysis/ranges/Trial.h"
#include "engine/cpu/execute/CorePool.h"
#include "engine/device/EarlyEnd.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

namespace kernelpad {
namespace {

// A block may wait for one that was left out.
bool mayComeFromSkipping(const Finding &finding)
{
    return finding.kind == FindingKind::Timeout || finding.kind == FindingKind::Deadlock
        || std::holds_alternative<cause::BlocksNotResident>(finding.cause);
}

void markPartial(SearchOutcome &outcome)
{
    outcome.coverage = Coverage::Partial;
    std::ranges::fill(outcome.written | std::views::values, nullptr);
}

// Of the exact checks. `isStopped` says that they were stopped within a block.
void markSkipped(SearchOutcome &outcome, bool isStopped)
{
    markPartial(outcome);
    const bool hasGivenUp = std::erase_if(outcome.launch.findings, mayComeFromSkipping) > 0;
    outcome.launch.finished |= hasGivenUp || isStopped;
}

// The screen, and then the exact checks of as few blocks and on as many cores as will do.
class LaunchSearch {
public:
    LaunchSearch(LaunchCapture &capture, analysis::ScreenSetting setting, std::optional<double> seconds,
                 const SearchOptions &options, const Job &job)
        : m_capture(capture)
        , m_setting(std::move(setting))
        , m_seconds(seconds)
        , m_options(options)
        , m_job(job)
    {
        if (const auto deadline = capture.launch.deadline)
            m_timeLimit = *deadline - Steady::now();
    }

    Result<SearchOutcome> run()
    {
        if (!m_options.screens)
            return searchInOrder();
        std::optional<analysis::ScreenedLaunch> screened = KP_TRY(screen());
        const bool hasEnded = screened && (screened->launch.finished || m_isOverdrawn);
        if (hasEnded && screened->doubted.empty())
            return pass(*std::move(screened));
        // After a clean launch that ran out of time, the exact checks only have to say where its threads are.
        if (screened && screened->doubted.empty() && m_timeLimit)
            m_timeLimit = std::min<Steady::duration>(*m_timeLimit, std::chrono::milliseconds(300));
        if (screened && !hasEnded)
            return searchInOrder();
        const std::vector<std::uint64_t> doubted = screened ? screened->doubted : std::vector<std::uint64_t>();
        const bool isPartial = screened && isScreenPartial(*screened);
        screened.reset();
        KP_TRY(tryBlock(doubted));
        if (std::optional<SearchOutcome> outcome = KP_TRY(searchSample(doubted)))
            return *std::move(outcome);
        if (std::optional<SearchOutcome> outcome = KP_TRY(searchApart(doubted, isPartial)))
            return *std::move(outcome);
        return searchInOrder();
    }

private:
    using Steady = std::chrono::steady_clock;

    // Each stage gets all the time that the screen had, so that the exact checks find no less for it.
    void renewDeadline()
    {
        if (m_timeLimit)
            m_capture.launch.deadline = Steady::now() + *m_timeLimit;
    }

    Result<std::optional<analysis::ScreenedLaunch>> screen()
    {
        if (const Dim3 grid = m_capture.launch.shape.grid; m_seconds) {
            m_budget.emplace(grid, *m_seconds);
            m_setting.chooseBlock = [this](std::uint64_t next) { return m_budget->chooseBlock(next); };
            m_setting.isOverdrawn = [this] { return m_budget->isOverdrawn() && (m_isOverdrawn = true); };
        }
        auto screened = m_screen.run(m_job);
        m_setting.isOverdrawn = {};
        return screened;
    }

    bool isScreenPartial(const analysis::ScreenedLaunch &screened) const
    {
        return !screened.launch.finished || (m_budget && m_budget->hasSkipped());
    }

    SearchOutcome pass(analysis::ScreenedLaunch screened)
    {
        const bool isPartial = isScreenPartial(screened);
        SearchOutcome outcome{
            .launch = std::move(screened.launch), .written = std::move(screened.written), .wasScreened = true};
        outcome.launch.finished = true;
        if (isPartial)
            markPartial(outcome);
        return outcome;
    }

    // From here on, an empty list of blocks stands for all of them.
    Result<> tryBlock(std::span<const std::uint64_t> blocks)
    {
        constexpr std::uint64_t fewestToDivide = 8;
        const bool areFew = countOf(blocks) < fewestToDivide;
        if (areFew && blocks.empty() && !m_options.blocksInRange)
            return {};
        renewDeadline();
        m_trial = KP_TRY(analysis::tryBlock(
            m_setting, areFew ? std::nullopt : std::optional(blocks.empty() ? 0 : blocks.front()), m_job));
        m_trial.writtenArrays.merge(m_screen.writtenArrays());
        return {};
    }

    std::uint64_t countOf(std::span<const std::uint64_t> blocks) const
    {
        return blocks.empty() ? m_capture.launch.shape.grid.volume() : blocks.size();
    }

    Result<std::optional<analysis::SearchedRanges>> searchRanges(std::span<const std::uint64_t> blocks)
    {
        if (!m_trial.canDivide || m_screen.doBlocksClash())
            return std::nullopt;
        renewDeadline();
        return analysis::searchInRanges(
            {m_setting, blocks, m_trial.writtenArrays, m_screen.doAtomicsCommute(), m_seconds,
             m_options.blocksInRange.value_or(m_trial.blocksInRange(countOf(blocks), m_capture.launch.shape.block))},
            m_job);
    }

    // Blocks that will not all fit the budget have their findings from a sample that does not depend on the time.
    Result<std::optional<SearchOutcome>> searchSample(std::span<const std::uint64_t> blocks)
    {
        const std::vector<std::uint64_t> sample = m_seconds
            ? m_trial.sampleOf(blocks, m_capture.launch.shape.grid, *m_seconds)
            : std::vector<std::uint64_t>();
        if (sample.empty())
            return std::nullopt;
        const double start = analysis::processorSeconds();
        std::optional<analysis::SearchedRanges> searched = KP_TRY(searchRanges(sample));
        SearchOutcome outcome = searched ? outcomeOf(*searched) : KP_TRY(searchInOrder(sample));
        markSkipped(outcome, searched && searched->isPartial);
        m_seconds = std::max(*m_seconds - (analysis::processorSeconds() - start), *m_seconds / 2);
        return outcome.launch.findings.empty() ? std::nullopt : std::optional(std::move(outcome));
    }

    SearchOutcome outcomeOf(analysis::SearchedRanges &searched) const
    {
        SearchOutcome outcome{.launch = std::move(searched.launch), .wasDivided = true};
        for (const CapturedArray &array : m_capture.memory)
            outcome.written[array.address] = array.written;
        return outcome;
    }

    Result<std::optional<SearchOutcome>> searchApart(std::span<const std::uint64_t> doubted, bool isPartial)
    {
        std::optional<analysis::SearchedRanges> searched = KP_TRY(searchRanges(doubted));
        if (!searched)
            return std::nullopt;
        SearchOutcome outcome = outcomeOf(*searched);
        if (isPartial || searched->isPartial) {
            markSkipped(outcome, searched->isPartial);
        } else if (doubted.empty()
                   || std::ranges::contains(outcome.launch.findings, FindingKind::Timeout, &Finding::kind)) {
            searched->footprint.markWritten(outcome.written);
        } else {
            renewDeadline();
            auto others = KP_TRY(m_screen.runOthers(doubted, searched->footprint, m_job));
            // What two sets of blocks print cannot be put back in order.
            if (!others || !others->launch.finished
                || (!others->launch.output.empty() && !outcome.launch.output.empty()))
                return std::nullopt;
            if (outcome.launch.finished)
                analysis::append(outcome.launch, others->launch);
            outcome.written = std::move(others->written);
        }
        return outcome;
    }

    Result<SearchOutcome> searchInOrder(std::span<const std::uint64_t> blocks = {})
    {
        renewDeadline();
        analysis::WatchedArrays watched;
        SearchOutcome outcome = KP_TRY(searchOnce(blocks, watched));
        if (!watched.empty() && !std::ranges::contains(outcome.launch.findings, FindingKind::Timeout, &Finding::kind)) {
            SearchOutcome second = KP_TRY(searchOnce(blocks, watched));
            if (second.coverage == Coverage::Complete
                || second.launch.findings.size() >= outcome.launch.findings.size())
                outcome = std::move(second);
            else
                markPartial(outcome);
        }
        return outcome;
    }

    Result<SearchOutcome> searchOnce(std::span<const std::uint64_t> blocks, analysis::WatchedArrays &watched)
    {
        analysis::BugFinder finder(m_setting.debugInfo, m_setting.names, m_setting.tokens, watched);
        analysis::SearchBudget budget(m_capture.launch.shape.grid, m_seconds.value_or(0));
        bool isStopped = false;
        const auto report = [&](const Progress &progress) {
            m_job.report(progress);
            if (m_seconds && budget.isOverdrawn() && !std::exchange(isStopped, true))
                finder.stop();
        };
        KP_TRY(m_setting.memory.restore());
        auto &chooseBlock = m_setting.replayer.device().options().chooseBlock;
        if (!blocks.empty())
            chooseBlock = [&](std::uint64_t next) {
                const auto chosen =
                    std::ranges::lower_bound(blocks, budget.isSpent() ? std::max(next, blocks.back()) : next);
                return chosen == blocks.end() ? countOf({}) : *chosen;
            };
        else if (m_seconds && !m_capture.launch.cooperative)
            chooseBlock = [&](std::uint64_t next) { return budget.chooseBlock(next); };
        Result<LaunchOutcome> launched = m_setting.replayer.launch(m_capture.launch, &finder, {}, {m_job.stop, report});
        chooseBlock = {};

        SearchOutcome outcome{KP_TRY(std::move(launched)), finder.takeWritten()};
        if (budget.hasSkipped() || (isStopped && !outcome.launch.finished))
            markSkipped(outcome, isStopped);
        outcome.warning = finder.doubt();
        if (outcome.warning)
            markPartial(outcome);
        return outcome;
    }

    LaunchCapture &m_capture;
    analysis::ScreenSetting m_setting;
    std::optional<double> m_seconds;
    const SearchOptions &m_options;
    const Job &m_job;
    std::optional<Steady::duration> m_timeLimit;
    analysis::Screen m_screen{m_setting};
    analysis::Trial m_trial;
    std::optional<analysis::SearchBudget> m_budget; // the screen's
    std::atomic<bool> m_isOverdrawn = false;
};

} // namespace

Result<SearchOutcome> searchForBugs(LaunchCapture capture, Replayer &replayer, const Job &job,
                                    std::optional<double> budgetSeconds, SearchOptions options)
{
    const double start = analysis::processorSeconds();
    const auto debugInfo = replayer.debugInfo(capture).value_or(std::make_shared<const debug::DebugInfo>());
    const analysis::ArrayNames names([&] {
        const auto types = replayer.variableTypes(capture, {job.stop});
        return types ? **types : analysis::ArrayNames::Types();
    });
    analysis::SourceTokens tokens(capture);
    options.needsMemory |= options.needsExactMemory;
    const cpu::CorePool::KeptAwake awake(replayer.device().corePool());
    analysis::SearchMemory memory(replayer.device(), capture.memory);
    LaunchSearch search(
        capture, {capture, replayer, memory, *debugInfo, names, tokens, options.needsMemory, options.needsExactMemory},
        budgetSeconds, options, job);
    SearchOutcome outcome = KP_TRY(search.run());
    if (auto warning = warningOfEarlyEnd(outcome.launch)) {
        outcome.warning = std::move(warning);
        markPartial(outcome);
    }
    KP_TRY(analysis::findEarlyAccumulatorReads(outcome, capture, job));
    capture.memory.clear();
    if (options.needsMemory)
        memory.finish();
    outcome.seconds = analysis::processorSeconds() - start;
    return outcome;
}

} // namespace kernelpad
