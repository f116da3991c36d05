#pragma once

#include "engine/estimate/Estimate.h"
#include "engine/program/Timeline.h"
#include "engine/project/Project.h"
#include "engine/runner/RunResult.h"

namespace kernelpad::program {

// The Error::name when this machine's kernel cannot confine a program. Ask the user, then set ProgramSpec::unconfined.
constexpr std::string_view cannotConfine = "CANNOT_CONFINE";

constexpr std::size_t maxListedLaunches = 10'000;

struct WrittenFile {
    std::string name; // relative, with no ".."
    std::uint64_t size = 0;
    std::string path; // in the run's folder, on the machine where it ran
    std::optional<SharedBytes> contents; // absent for a very large file
};

// What happened since the last event.
struct ProgramEvent {
    std::string output;
    std::string errorOutput;
    std::vector<Finding> findings; // each is sent once; its count is final only in the result
    std::optional<Timeline> timeline; // all of it so far, at most twice a second
};

struct ProgramResult {
    // `program` has the build's diagnostics and the main source's kernels and PTX, `output` is standard output, and
    // `launches` has the first maxListedLaunches. There are no buffers or checks.
    RunResult run;
    std::string errorOutput;
    std::optional<int> exitStatus; // 128 + the signal that ended it; absent when it did not start or was stopped
    Timeline timeline;
    std::vector<WrittenFile> files;
    std::vector<std::string> missingFiles; // that it looked for, from its source's folder
    ProgramSpec rerun; // as the project's `program`, this makes the same run again, for a look at one of its launches
    std::map<std::uint64_t, estimate::LaunchEstimate> estimates; // by the number of each launch that was sampled
};

} // namespace kernelpad::program
