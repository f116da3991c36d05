#pragma once

#include "engine/tasks/Worker.h"
#include "engine/workflows/lesson/Shortfalls.h"

namespace kernelpad {

constexpr double defaultTestSeconds = 10;
constexpr double timesLongerForSearch = 6; // than a test's launches get, to finish a search that was partial

struct MarkingOptions {
    double seconds = defaultTestSeconds; // for the launches of one test
    Search search = Search::AfterRun;
    bool analyse = false; // the search has no budget, and a test with no limits is counted too
    double searchSeconds = RunOptions().searchSeconds; // the budget of a test's first search
};

struct TestResult {
    std::string name;
    bool hidden = false;
    double maxPoints = 0;
    std::vector<Shortfall> shortfalls;
    Coverage analysis = Coverage::Off;
    std::size_t checksPassed = 0;
    std::size_t findings = 0;
    std::vector<Measure> measures;
    std::string output; // empty when it is long
    bool needsReview = false; // its one shortfall is that the search for bugs did not end

    bool passed() const { return shortfalls.empty(); }
    double points() const { return passed() ? maxPoints : 0; }
};

// How one attempt did in each of a lesson's tests.
struct Mark {
    std::vector<TestResult> tests;
    std::optional<Error>
        interruption; // it was stopped or its worker was lost, and the tests from there on count as failed

    double points() const;
    double maxPoints() const;
    std::size_t total(std::size_t TestResult::*count) const;
    bool passed() const; // it has all the points
    Coverage analysis() const; // the least of any test
    bool needsReview() const;
    // The failed test to tell of first: a visible one if there is any. Null when none failed.
    const TestResult *firstFailure() const;
    // Every shortfall once, starting with those of firstFailure(), and with its test's name where there are several.
    std::vector<std::string> reasons() const;
};

// A test with limits needs a run with RunOptions::countWork.
TestResult judgeRun(const PlannedTest &test, const program::ProgramResult &result);
// Runs each test on the CPU device.
Mark markAttempt(std::span<const PlannedTest> tests, const Attempt &attempt, Worker &worker,
                 const MarkingOptions &options, const Job &job);
// No points, for work that cannot be run at all.
Mark failedMark(std::span<const PlannedTest> tests, const std::string &reason);

} // namespace kernelpad
