#include "engine/workflows/lesson/Marking.h"

#include "engine/runner/SearchSeconds.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/workflows/TimeLimit.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <set>

namespace kernelpad {
namespace {

// The time limit covers only launches, and a source can keep the compiler busy for ever too.
constexpr double compileAllowanceSeconds = 60;
// So that an endless loop does not cost the whole time in every test.
constexpr double shareAfterTimeout = 0.2;
constexpr std::size_t maxKeptOutput = 64 << 10;

program::ProgramResult runTest(const PlannedTest &test, const Attempt &attempt, Worker &worker,
                               const MarkingOptions &marking, const Job &job)
{
    const Project project = projectFor(test, attempt);
    const RunOptions options{.device = {DeviceKind::Cpu},
                             .timeLimitSeconds = marking.seconds,
                             .keepBuffers = false,
                             .analyse = marking.analyse,
                             .search = marking.search,
                             .searchSeconds = marking.searchSeconds,
                             .countWork = marking.analyse || !test.limits.empty()};
    program::ProgramResult result;
    const auto run = [&](const Job &limited) {
        if (!project.program)
            return worker.run(project, options, limited);
        auto reply = worker.call(ProgramRequest{project, options}, limited);
        if (!reply)
            return RunResult{.error = reply.error()};
        result = *std::move(reply);
        return result.run;
    };
    result.run = runWithin(std::chrono::duration<double>(std::min(4 * marking.seconds, 1e6) + compileAllowanceSeconds),
                           run, job);
    return result;
}

// The launches are known to end, so running out of time here is the search's doing.
void finishSearch(program::ProgramResult &result, const PlannedTest &test, const Attempt &attempt, Worker &worker,
                  MarkingOptions marking, const Job &job)
{
    marking.seconds *= timesLongerForSearch;
    marking.searchSeconds = unlimitedSearchSeconds;
    program::ProgramResult whole = runTest(test, attempt, worker, marking, job);
    const auto &error = whole.run.error;
    if (error ? error->kind == ErrorKind::Cancelled || error->kind == ErrorKind::Worker
              : !std::ranges::contains(whole.run.findings, FindingKind::Timeout, &Finding::kind))
        result = std::move(whole);
}

} // namespace

TestResult judgeRun(const PlannedTest &test, const program::ProgramResult &result)
{
    const RunResult &run = result.run;
    std::vector<Measure> measures = measuresOf(run, result.timeline);
    TestResult judged{test.spec.name,
                      test.spec.hidden,
                      test.spec.points,
                      shortfallsOf(test, result, measures),
                      run.analysis,
                      static_cast<std::size_t>(std::ranges::count_if(run.checks, &CheckResult::passed)),
                      run.findings.size(),
                      std::move(measures),
                      run.output.size() <= maxKeptOutput ? run.output : ""};
    judged.needsReview = judged.passed() && run.analysis == Coverage::Partial;
    if (judged.needsReview) {
        const std::string reason = "The results are right, but the search for bugs could not cover the whole run, so "
                                   "a person must judge it.";
        judged.shortfalls.push_back({reason, reason});
    }
    return judged;
}

double Mark::points() const
{
    return std::ranges::fold_left(tests, 0.0, [](double sum, const TestResult &test) { return sum + test.points(); });
}

double Mark::maxPoints() const
{
    return std::ranges::fold_left(tests, 0.0, [](double sum, const TestResult &test) { return sum + test.maxPoints; });
}

std::size_t Mark::total(std::size_t TestResult::*count) const
{
    return std::ranges::fold_left(tests | std::views::transform(count), std::size_t{0}, std::plus());
}

bool Mark::passed() const
{
    return maxPoints() > 0 ? points() == maxPoints() : firstFailure() == nullptr;
}

Coverage Mark::analysis() const
{
    const auto hasAny = [&](Coverage coverage) {
        return std::ranges::contains(tests, coverage, &TestResult::analysis);
    };
    if (!hasAny(Coverage::Complete) && !hasAny(Coverage::Partial))
        return Coverage::Off;
    return hasAny(Coverage::Partial) || hasAny(Coverage::Off) ? Coverage::Partial : Coverage::Complete;
}

bool Mark::needsReview() const
{
    return std::ranges::any_of(tests, &TestResult::needsReview);
}

const TestResult *Mark::firstFailure() const
{
    const auto first = std::ranges::min_element(
        tests, {}, [](const TestResult &test) { return std::pair(test.passed(), test.hidden); });
    return first == tests.end() || first->passed() ? nullptr : &*first;
}

std::vector<std::string> Mark::reasons() const
{
    std::vector<std::string> reasons;
    std::set<std::string_view> said;
    for (const bool hidden : {false, true}) {
        for (const TestResult &test : tests) {
            for (const Shortfall &shortfall : test.shortfalls) {
                if (test.hidden != hidden || !said.insert(shortfall.text).second)
                    continue;
                const bool isInAll = std::ranges::all_of(tests, [&](const TestResult &other) {
                    return std::ranges::contains(other.shortfalls, shortfall.text, &Shortfall::text);
                });
                reasons.push_back(isInAll ? shortfall.text : fmt::format("{} (Test: {})", shortfall.text, test.name));
            }
        }
    }
    return reasons;
}

Mark markAttempt(std::span<const PlannedTest> tests, const Attempt &attempt, Worker &worker,
                 const MarkingOptions &options, const Job &job)
{
    Mark mark;
    MarkingOptions next = options;
    program::ProgramResult result;
    for (const PlannedTest &test : tests) {
        // What failed before there was a program would fail again, and may take a minute each time.
        if (!result.run.error || (result.run.program && !mark.interruption))
            result = runTest(test, attempt, worker, next, job);
        if (result.run.analysis == Coverage::Partial && judgeRun(test, result).needsReview)
            finishSearch(result, test, attempt, worker, options, job);
        if (const auto &error = result.run.error;
            error && (error->kind == ErrorKind::Cancelled || error->kind == ErrorKind::Worker))
            mark.interruption = error;
        if (std::ranges::contains(result.run.findings, FindingKind::Timeout, &Finding::kind))
            next.seconds = options.seconds * shareAfterTimeout;
        mark.tests.push_back(judgeRun(test, result));
    }
    return mark;
}

Mark failedMark(std::span<const PlannedTest> tests, const std::string &reason)
{
    Mark mark;
    for (const PlannedTest &test : tests)
        mark.tests.push_back({test.spec.name, test.spec.hidden, test.spec.points, {{reason, reason}}});
    return mark;
}

} // namespace kernelpad
