#pragma once

#include "app/cli/Answer.h"
#include "engine/estimate/Estimate.h"
#include "engine/tasks/Worker.h"

namespace kernelpad {
struct PlannedTest;
}

namespace kernelpad::cli {

// All command-line arguments; each command reads its own part.
struct Arguments {
    std::string file;
    std::string device;
    std::string remote;
    std::vector<std::string> remotes; // of the commands that take several workers
    std::string host;
    std::string submissions; // a folder or a zip
    std::string gradebook;
    std::string feedback;
    std::string gradescope;
    std::string handout;
    bool byFolder = false;
    std::vector<std::string> settings; // NAME=VALUE
    std::vector<std::string> flags;
    std::optional<double> timeoutSeconds;
    std::string saveFolder;
    std::vector<std::string> writes; // NAME=FILE
    std::string emit;
    std::string architecture;
    std::string gpu; // to estimate for
    std::string output;
    std::string element; // NAME:INDEX
    std::string block; // X,Y,Z
    std::string thread;
    std::vector<std::string> axes; // NAME=V1,V2
    std::vector<std::string> constraints;
    std::optional<double> budgetSeconds;
    bool requiresAll = false;
    bool fresh = false;
    bool adopts = false;
    bool watches = false;
    std::string kernel;
    std::string lines; // "own" or "calls"
    std::string otherFile; // of a comparison
    std::vector<std::string> otherSettings;
    bool annotates = false;
    bool showsSass = false;
    std::optional<std::uint32_t> launch; // of a whole program
    std::vector<std::string> rest; // after --
    bool unconfined = false;
    bool isAgreed = false; // to a download and its licence
    bool wantsGpuLibraries = false;
    bool showsTimeline = false;
    bool analyse = false;
    bool noAnalyse = false;
    bool timed = false;
    bool warmCache = false;
    bool json = false;
};

// A command adds to the answer as it goes. An error means exit status 2.
using Command = Result<Status> (*)(const Arguments &, Answer &);

Result<Status> runCommand(const Arguments &arguments, Answer &answer);
Result<Status> compileCommand(const Arguments &arguments, Answer &answer);
Result<Status> traceCommand(const Arguments &arguments, Answer &answer);
Result<Status> sweepCommand(const Arguments &arguments, Answer &answer);
Result<Status> estimateCommand(const Arguments &arguments, Answer &answer);
Result<Status> compareCommand(const Arguments &arguments, Answer &answer);
Result<Status> exportCommand(const Arguments &arguments, Answer &answer);
Result<Status> installWorkerCommand(const Arguments &arguments, Answer &answer);
Result<Status> devicesCommand(const Arguments &arguments, Answer &answer);
Result<Status> setupCommand(const Arguments &arguments, Answer &answer);
Result<Status> doctorCommand(const Arguments &arguments, Answer &answer);
Result<Status> gradeCommand(const Arguments &arguments, Answer &answer);
Result<Status> handoutCommand(const Arguments &arguments, Answer &answer);

// The project with --set, --flag and --arch applied. Its warnings go into the answer. Refuses an `output` that is one
// of its files.
Result<Project> openProject(const Arguments &arguments, Answer &answer);
// What no output may replace.
std::vector<std::string> protectedFiles(const Arguments &arguments, const Project &project);
// From --gpu.
Result<estimate::GpuName> chosenGpu(const Arguments &arguments);
// From --device and --timeout.
Result<RunOptions> runOptionsFrom(const Arguments &arguments, const Project &project);
// Splits NAME=VALUE. `usage` is the option as the error should show it: "--set NAME=VALUE".
Result<std::pair<std::string, std::string>> splitAssignment(std::string_view text, std::string_view usage);

// Shows the progress of long work on standard error, when that is a terminal, and erases it afterwards.
class ProgressLine {
public:
    explicit ProgressLine(std::stop_token stop = {})
        : m_stop(std::move(stop))
    {
    }
    ProgressLine(const ProgressLine &) = delete;
    ~ProgressLine();

    Job job();

private:
    std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
    std::stop_token m_stop;
    bool m_shown = false;
};

// The tests of the project's lesson; none if it is no lesson. Its warnings go into the answer.
Result<std::vector<PlannedTest>> openLesson(const Project &project, Answer &answer);
// With --analyze, adds the verdict of the tests to a run that ended with `status`, and gives the status with that.
// `run` may be null; it spares a lesson that is its own test a second run.
Status reportGoal(std::span<const PlannedTest> tests, const Project &project, const RunResult *run, Status status,
                  const Arguments &arguments, Answer &answer);

} // namespace kernelpad::cli
