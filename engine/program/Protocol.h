#pragma once

// What passes between a running program and whoever started it.

#include "engine/analysis/counters/Counters.h"
#include "engine/device/LaunchCapture.h"
#include "engine/estimate/Estimate.h"
#include "engine/program/Timeline.h"

#include <variant>

namespace kernelpad::program {

enum class Search : std::uint8_t { Off, Budget, Complete };

struct Settings {
    Search search = Search::Budget;
    bool counters = false;
    std::optional<std::uint64_t> captureLaunch; // run this launch, send LaunchCaptured and end the process
    std::optional<double> timeLimitSeconds; // for the whole program, which is killed soon after
    std::string architecture = "sm_90"; // that the CPU device reports
    std::int64_t startTime = 0; // what time() gives at the start, so that a second run draws the same numbers
    std::string estimateGpu; // as in RunOptions
};

struct LaunchCounted {
    std::uint64_t launch = 0;
    LaunchCounters counters;
};

// Not sent for a launch that takes over the estimate of an earlier one.
struct LaunchEstimated {
    std::uint64_t launch = 0;
    estimate::LaunchEstimate estimate;
};

struct LaunchCaptured {
    LaunchCapture capture;
    std::vector<CapturedArray> after; // at the same addresses; one that is left out has not changed
};

struct SearchCut {}; // some launch was not searched to its end

// The program tried to open it, by a relative path.
struct FileNotFound {
    std::string path;
};

// A Diagnostic is a note to the user. An Error says why the program cannot go on, such as a call that we lack.
using Message = std::variant<TimelineEntry, Finding, Diagnostic, Error, LaunchCounted, LaunchEstimated, LaunchCaptured,
                             SearchCut, FileNotFound>;

// The program's environment has its settings, and either the number of a pipe for its messages or a folder in which
// each process leaves a file of them.
constexpr const char *settingsVariable = "KERNELPAD_SETTINGS";
constexpr const char *channelVariable = "KERNELPAD_CHANNEL";
constexpr const char *reportsVariable = "KERNELPAD_REPORTS";

std::string formatSettings(const Settings &settings);
Settings parseSettings(std::string_view text);

// A frame's payload is any number of messages.
void appendMessage(std::string &payload, const Message &message);
// The bytes come from the user's program, and are not trusted.
Result<> readMessages(std::string_view payload, const std::function<void(Message)> &take);

} // namespace kernelpad::program
