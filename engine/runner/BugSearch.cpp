#include "engine/runner/BugSearch.h"

#include "engine/analysis/Analyses.h"
#include "engine/analysis/SearchBudget.h"
#include "engine/base/Text.h"
#include "engine/runner/Analysis.h"
#include "engine/runner/UnwrittenOutput.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad {
namespace {

constexpr std::uint64_t mostFilledBytes = 64 << 20; // beyond, a GPU's buffers are copied and not filled again
constexpr std::uint64_t mostSearchedBytes = std::uint64_t{4} << 30;
constexpr double shareOfOneLaunch = 0.7; // of what is left, while others have not had their turn

std::uint64_t bytesOfBuffers(const Scope &scope)
{
    std::uint64_t bytes = 0;
    for (const PlannedBuffer &buffer : scope.buffers)
        bytes += buffer.bytes();
    return bytes;
}

// Addresses mean nothing in another execution.
bool canCopyMemory(const Prepared &prepared)
{
    return std::ranges::none_of(prepared.scope.buffers, holdsPointers, &PlannedBuffer::type)
        && std::ranges::none_of(prepared.program->variables, holdsPointers, &VariableInfo::type)
        && !prepared.program->optimised.ptx.contains("malloc");
}

// One search, in one build.
class ProjectSearch {
public:
    ProjectSearch(const SearchSetting &setting, Build build, std::optional<double> timeLimit, const Job &job)
        : m_setting(setting)
        , m_prepared(setting.prepared)
        , m_build(build)
        , m_timeLimit(timeLimit)
        , m_job(job)
    {
    }

    Result<> run()
    {
        const bool copiesFromStart = hasBudget() && m_setting.runDevice.isGpu()
            && bytesOfBuffers(m_prepared.scope) > mostFilledBytes && canCopyMemory(m_prepared);
        isPartial = copiesFromStart;
        if (!copiesFromStart)
            KP_TRY(searchInOrder());
        const std::size_t launches =
            m_setting.options.stopAfter ? m_setting.options.stopAfter->launch + 1 : m_prepared.project.launches.size();
        if (isPartial && m_seenLaunches < launches && canCopyMemory(m_prepared)
            && m_setting.runDevice.device().usable())
            KP_TRY(searchFirstPasses(launches));
        return {};
    }

    std::vector<Finding> findings;
    bool isPartial = false;

private:
    bool hasBudget() const { return !m_setting.options.analyse; }

    bool isLastPass(RunPoint point) const
    {
        const Project &project = m_prepared.project;
        return point.launch + 1 == project.launches.size() && project.loops.empty()
            && evaluateSize(project.launches.back().repeat, m_prepared.scope)
            == static_cast<std::int64_t>(point.pass + 1);
    }

    // Every pass, each from what the one before left, for as long as they are searched whole.
    Result<> searchInOrder()
    {
        const BufferOptions buffers{.keepInitial = false, .timeLimitSeconds = m_timeLimit};
        Execution execution = KP_TRY(Execution::create(m_setting.cpu, m_prepared, m_build, buffers, m_job));
        decltype(SearchOutcome::written) written; // by the passes so far
        const double start = analysis::processorSeconds();
        const auto launcher = [&](const PlannedLaunch &planned, RunPoint point,
                                  const Job &job) -> Result<LaunchOutcome> {
            m_seenLaunches = std::max(m_seenLaunches, point.launch + 1);
            const bool isAnyUnseen = m_seenLaunches < m_prepared.project.launches.size();
            const double seconds = m_setting.options.searchSeconds * (isAnyUnseen ? shareOfOneLaunch : 1)
                - (analysis::processorSeconds() - start);
            if (hasBudget() && seconds <= 0 && point.pass > 0) {
                isPartial = true;
                return LaunchOutcome{.finished = false};
            }
            LaunchCapture capture = KP_TRY(execution.capture(planned));
            for (CapturedArray &array : capture.memory) {
                if (const auto known = written.find(array.address); known != written.end())
                    array.written = known->second;
                else if (array.kind == CapturedArray::Kind::HeapBlock)
                    array.written = std::make_shared<const WrittenBits>();
            }
            SearchOutcome outcome = KP_TRY(searchForBugs(
                std::move(capture), execution.replayer(), job,
                hasBudget() ? std::optional(atLeastAMoment(seconds)) : std::nullopt,
                {.needsMemory = m_setting.onFinished != nullptr, .needsExactMemory = !isLastPass(point)}));
            written = std::move(outcome.written);
            isPartial = outcome.coverage == Coverage::Partial;
            outcome.launch.finished &= !isPartial;
            return std::move(outcome.launch);
        };
        RunResult run;
        const LaunchControl control{.stopAfter = m_setting.options.stopAfter,
                                    .deadline = deadlineAfter(m_timeLimit),
                                    .launcher = launcher,
                                    .onReset = [&](DeviceAddress address) { written.erase(address); }};
        const bool finished = KP_TRY(execution.launchAll(run, control, m_job));
        findings = std::move(run.findings);
        m_usedSeconds = analysis::processorSeconds() - start;
        if (!finished)
            return {};
        const Scope &scope = execution.buffers().scope();
        for (std::size_t buffer = 0; buffer < scope.buffers.size(); ++buffer) {
            const auto bits = written.find(execution.buffers().addresses()[buffer]);
            if (bits == written.end() || !bits->second
                || !std::ranges::contains(m_prepared.project.checks, scope.buffers[buffer].name, &CheckSpec::buffer))
                continue;
            if (auto unwritten = unwrittenByBits(m_prepared, scope.buffers[buffer], *bits->second))
                findings.push_back(*std::move(unwritten));
        }
        return m_setting.onFinished ? m_setting.onFinished(execution) : Result<>();
    }

    // The first pass of each launch that is left, from the memory that a plain run has at that point.
    Result<> searchFirstPasses(std::size_t launches)
    {
        Prepared blank = m_prepared;
        blank.project.checks.clear();
        for (BufferSpec &buffer : blank.project.buffers)
            buffer.contents = Uninitialised();
        const Job quiet{m_job.stop};
        Execution plain = KP_TRY(Execution::create(m_setting.runDevice, m_prepared, Build::Optimised,
                                                   {.keepInitial = false, .timeLimitSeconds = m_timeLimit}, quiet));
        Execution searched = KP_TRY(Execution::create(m_setting.cpu, blank, m_build, {false, false}, quiet));
        const double left = m_setting.options.searchSeconds - m_usedSeconds;
        const double seconds = atLeastAMoment(left / static_cast<double>(launches - m_seenLaunches));
        const auto launcher = [&](const PlannedLaunch &planned, RunPoint point,
                                  const Job &job) -> Result<LaunchOutcome> {
            if (point.pass == 0 && point.launch >= m_seenLaunches)
                KP_TRY(searchFirstPass(plain, searched, point, seconds));
            if (point.launch + 1 == launches)
                return LaunchOutcome{.finished = false};
            return m_setting.runDevice.device().launch(plain.module(), planned.launch, job);
        };
        RunResult run;
        KP_TRY(plain.launchAll(run, {.deadline = deadlineAfter(m_timeLimit), .launcher = launcher}, quiet));
        return {};
    }

    Result<> searchFirstPass(Execution &plain, Execution &searched, RunPoint point, double seconds)
    {
        const auto copy = [&](DeviceRange to, DeviceRange from) -> Result<> {
            std::byte *bytes = KP_TRY(searched.replayer().device().bytesAt(to.address, to.size, true));
            return to.size == 0 ? Result<>() : m_setting.runDevice.device().download({bytes, to.size}, from.address);
        };
        for (std::size_t buffer = 0; buffer < m_prepared.scope.buffers.size(); ++buffer) {
            if (searched.buffers().range(buffer).size != plain.buffers().range(buffer).size)
                return {}; // it is swapped with one of another size
            KP_TRY(copy(searched.buffers().range(buffer), plain.buffers().range(buffer)));
        }
        for (const VariableInfo &variable : m_prepared.program->variables) {
            const auto to = searched.module().variable(variable.symbol);
            if (const auto from = plain.module().variable(variable.symbol); to && from && to->size == from->size)
                KP_TRY(copy(*to, *from));
        }
        PlannedLaunch planned = KP_TRY(searched.plan(point));
        planned.launch.deadline = deadlineAfter(m_timeLimit);
        LaunchCapture capture = KP_TRY(searched.capture(planned));
        for (CapturedArray &array : capture.memory)
            if (point.launch > 0 || !startsUnwritten(m_prepared.project, array.label.name))
                array.written = nullptr;
        SearchOutcome outcome = KP_TRY(searchForBugs(capture, searched.replayer(), m_job, seconds));
        for (Finding &finding : outcome.launch.findings) {
            finding.launch = point.launch;
            // An address that was kept in an integer is one of the plain run's.
            if (point.launch == 0 || !std::holds_alternative<cause::InvalidAddress>(finding.cause))
                addFinding(findings, std::move(finding));
        }
        return {};
    }

    double atLeastAMoment(double seconds) const { return std::max(seconds, m_setting.options.searchSeconds / 20); }

    const SearchSetting &m_setting;
    const Prepared &m_prepared;
    Build m_build;
    std::optional<double> m_timeLimit;
    const Job &m_job;
    std::uint32_t m_seenLaunches = 0;
    double m_usedSeconds = 0;
};

void warn(RunResult &result, std::string message)
{
    result.diagnostics.push_back({.severity = Severity::Warning, .message = std::move(message)});
}

// The -G build is slower and needs more stack, and a GPU may hold more blocks than the CPU device does. None of these
// is the kernel's mistake.
void dropOwnLimits(ProjectSearch &search, RunResult &result, const SearchSetting &setting)
{
    const auto drop = [&](FindingKind kind, std::string_view reason, auto isLimit) {
        if (std::erase_if(search.findings, [&](const Finding &each) { return each.kind == kind && isLimit(each); })
            == 0)
            return;
        search.isPartial = true;
        if (!std::ranges::contains(result.findings, kind, &Finding::kind))
            warn(result, fmt::format("The search for bugs covers only part of the run: {}.", reason));
    };
    const auto always = [](const Finding &) { return true; };
    drop(FindingKind::Timeout, "the -G build ran out of time", always);
    drop(FindingKind::StackOverflow, "the -G build ran out of stack", always);
    drop(FindingKind::ResourceLimit, "the CPU device holds fewer blocks at once", [&](const Finding &each) {
        return setting.runDevice.isGpu() && std::holds_alternative<cause::BlocksNotResident>(each.cause)
            && !std::ranges::contains(result.findings, FindingKind::Timeout, &Finding::kind);
    });
}

} // namespace

Result<> searchInto(RunResult &result, const SearchSetting &setting, const Job &job)
{
    const RunOptions &options = setting.options;
    result.analysis = Coverage::Partial;
    if (const std::uint64_t bytes = bytesOfBuffers(setting.prepared.scope);
        !options.analyse && bytes > mostSearchedBytes) {
        warn(result,
             fmt::format("The run was not searched for bugs, since its buffers take {}. Try it with sizes that "
                         "need at most {}.",
                         byteCount(bytes), byteCount(mostSearchedBytes)));
        return {};
    }
    // A kernel that never ends has used up the time once. Its cause, if it is a race, shows early.
    const bool isEndless = std::ranges::contains(result.findings, FindingKind::Timeout, &Finding::kind);
    std::optional<double> timeLimit = options.timeLimitSeconds;
    if (isEndless || !options.analyse) // a spin that sleeps uses none of the budget
        timeLimit = std::min(timeLimit.value_or(1e9), isEndless ? 1 : 20 * std::max(options.searchSeconds, 3.0));

    std::optional<ProjectSearch> search(std::in_place, setting, Build::Debug, timeLimit, job);
    Result<> searched = search->run();
    if (!searched && searched.error().kind != ErrorKind::Cancelled) {
        const std::string reason = searched.error().message;
        searched = search.emplace(setting, Build::Optimised, timeLimit, job).run();
        search->isPartial = true;
        if (searched)
            warn(result,
                 "Bugs were looked for in the optimised build only, which may hide some. The -G build did not run: "
                     + reason);
    }
    if (!searched && (options.analyse || searched.error().kind == ErrorKind::Cancelled))
        return searched;
    if (!searched) {
        warn(result, "The run was not searched for bugs. " + searched.error().message);
        return {};
    }
    dropOwnLimits(*search, result, setting);
    if (!setting.prepared.program->debug.ptx.contains(".debug_info") && !std::exchange(search->isPartial, true))
        result.diagnostics.push_back({.severity = Severity::Note,
                                      .message = "This PTX has no debug sections, so the search for bugs did not "
                                                 "follow undefined values and local arrays. Make it with nvcc -G."});
    if (search->isPartial) { // so what the run itself found is more complete
        mergeFindings(search->findings, result.findings);
        result.findings = std::move(search->findings);
        return {};
    }
    std::erase_if(result.findings, [](const Finding &each) { return each.kind == FindingKind::UnwrittenOutput; });
    mergeFindings(result.findings, search->findings);
    result.analysis = Coverage::Complete;
    return {};
}

} // namespace kernelpad
