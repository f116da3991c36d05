#include "engine/program/Running.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/program/ArrayTypes.h"
#include "engine/program/Detection.h"
#include "engine/program/Names.h"
#include "engine/program/Receiver.h"
#include "engine/program/RunFolder.h"
#include "engine/program/SecondRun.h"
#include "engine/program/build/ProgramBuild.h"
#include "engine/project/Plan.h"
#include "engine/runner/SearchSeconds.h"

#include <algorithm>
#include <future>

namespace kernelpad::program {
namespace {

constexpr double defaultSeconds = 3600;
constexpr double graceSeconds = 2; // in which the runtime can say where a kernel was

Settings settingsFor(const RunOptions &options, const DeviceInfo &device, const ProgramSpec &spec)
{
    const bool searches = options.search != kernelpad::Search::Off;
    return {.search = options.analyse || (searches && options.searchSeconds >= unlimitedSearchSeconds)
                ? Search::Complete
                : searches ? Search::Budget
                           : Search::Off,
            .counters = options.analyse || options.countWork,
            .timeLimitSeconds = options.timeLimitSeconds,
            .architecture = device.architecture,
            .startTime = spec.startTime == 0 ? std::time(nullptr) : spec.startTime,
            .estimateGpu = options.estimateGpu};
}

// One run of a program that has been built.
class ProgramRunner {
public:
    ProgramRunner(const Project &project, const Settings &settings, ProgramResult &result,
                  const OnProgramEvent &onEvent)
        : m_project(project)
        , m_settings(settings)
        , m_result(result)
        , m_onEvent(onEvent)
        , m_receiver(result.run, settings.captureLaunch.has_value())
    {
    }

    Result<> run(const BuiltProgram &built, int moreInput, const Job &job)
    {
        std::vector<std::string> arguments;
        for (const std::string &argument : m_project.program->arguments)
            arguments.push_back(substitute(argument, m_project.constants).value_or(argument));
        std::vector<std::string> names = built.literals;
        names.insert(names.end(), arguments.begin(), arguments.end());
        // A submission runs among the data files of its lesson.
        const auto &only = m_project.compile.readableFiles;
        const std::filesystem::path source = sourceOf(m_project).path;
        const OwnFolders own(only ? std::filesystem::path(m_project.folder) : source.parent_path(), only);
        RunFolder folder = KP_TRY(RunFolder::create(own, names));

        job.report({"Running"});
        const Limits limits{.seconds = m_settings.timeLimitSeconds.value_or(defaultSeconds) + graceSeconds};
        const Result<Ending> ending =
            runProcess(commandFor(built, folder, std::move(arguments)), limits,
                       {m_project.program->input, moreInput,
                        [this](Stream stream, std::string_view data) { return receive(stream, data); },
                        [this] { sendEvent(); }, [this](std::string_view data) { m_result.rerun.input += data; }},
                       job);
        if (ending)
            judge(*ending, limits);
        sendEvent();
        m_receiver.attachCounters();
        m_result.timeline = m_receiver.timeline();
        m_result.missingFiles = m_receiver.missingFiles();
        m_result.estimates = m_receiver.takeEstimates();
        if (!m_settings.captureLaunch)
            m_result.files = folder.takeWrittenFiles();
        return ending.transform([](const Ending &) {});
    }

    Receiver &receiver() { return m_receiver; }

private:
    Command commandFor(const BuiltProgram &built, const RunFolder &folder, std::vector<std::string> words) const
    {
        const DeviceInfo &device = m_result.run.device;
        words.insert(words.begin(), built.executable);
        std::vector<std::string> environment = plainEnvironment(folder.temporary());
        environment.push_back(fmt::format("{}={}", settingsVariable, formatSettings(m_settings)));
        environment.push_back(fmt::format("{}={}", channelVariable, channelDescriptor));
        if (device.kind == DeviceKind::Gpu && device.ordinal > 0) {
            const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
            const std::vector<std::string_view> listed = split(visible ? visible : "", ',');
            std::erase_if(environment,
                          [](const std::string &each) { return each.starts_with("CUDA_VISIBLE_DEVICES="); });
            environment.push_back("CUDA_VISIBLE_DEVICES="
                                  + (device.ordinal < std::ssize(listed) ? std::string(listed[device.ordinal])
                                                                         : std::to_string(device.ordinal)));
        }
        Command command{std::move(words), folder.current(), std::move(environment)};
        command.name = "./" + std::filesystem::path(sourceOf(m_project).path).stem().string();
        if (!canConfine())
            return command;
        Confinement &confinement = command.confinement.emplace(folder.confinement());
        confinement.usesGpu = device.kind == DeviceKind::Gpu;
        confinement.readable.push_back(built.executable);
        std::ranges::move(built.toolkit.folders(), std::back_inserter(confinement.readable));
        std::ranges::copy(m_project.program->readable, std::back_inserter(confinement.readable));
        return command;
    }

    Result<> receive(Stream stream, std::string_view data)
    {
        if (stream == Stream::Channel)
            return m_receiver.receive(data);
        // One event has no order between its two streams.
        if (!(stream == Stream::Output ? m_event.errorOutput : m_event.output).empty())
            sendEvent();
        (stream == Stream::Output ? m_result.run.output : m_result.errorOutput) += data;
        (stream == Stream::Output ? m_event.output : m_event.errorOutput) += data;
        if (std::chrono::steady_clock::now() - m_lastEvent > std::chrono::milliseconds(50))
            sendEvent();
        return {};
    }

    void sendEvent()
    {
        const auto now = std::chrono::steady_clock::now();
        const std::vector<Finding> &findings = m_result.run.findings;
        m_event.findings.assign(findings.begin() + m_findingsSent, findings.end());
        m_findingsSent = std::ssize(findings);
        if (m_receiver.entries() != m_entriesSent && now - m_lastTimeline > std::chrono::milliseconds(500)) {
            m_event.timeline = m_receiver.timeline();
            m_entriesSent = m_receiver.entries();
            m_lastTimeline = now;
        }
        if (m_event.output.empty() && m_event.errorOutput.empty() && m_event.findings.empty() && !m_event.timeline)
            return;
        if (m_onEvent)
            m_onEvent(m_event);
        m_event = {};
        m_lastEvent = now;
    }

    void judge(const Ending &ending, const Limits &limits)
    {
        RunResult &run = m_result.run;
        const auto has = [&](FindingKind kind) { return std::ranges::contains(run.findings, kind, &Finding::kind); };
        if (!ending.exceeded)
            m_result.exitStatus = ending.status;
        if (ending.exceeded == Limit::Time) {
            if (!has(FindingKind::Timeout))
                run.findings.push_back(withText({.cause = cause::ProgramTimeout{limits.seconds - graceSeconds}}));
        } else if (ending.exceeded == Limit::Interrupt) {
            if (!has(FindingKind::Timeout))
                run.error = {ErrorKind::Cancelled, "Stopped."};
        } else if (ending.exceeded) {
            run.error = {ending.exceeded == Limit::Memory ? ErrorKind::OutOfMemory : ErrorKind::Input,
                         fmt::format("The program was ended: it {}.", describeExcess(*ending.exceeded, limits))};
        } else if (ending.signal != 0 && run.findings.empty() && !run.error) {
            run.findings.push_back(withText({.cause = cause::Crash{ending.signal}}));
        }
        const bool isWhole = !m_receiver.wasSearchCut() && !ending.exceeded && !run.error;
        if (m_settings.search != Search::Off)
            run.analysis = isWhole ? Coverage::Complete : Coverage::Partial;
    }

    const Project &m_project;
    const Settings &m_settings;
    ProgramResult &m_result;
    const OnProgramEvent &m_onEvent;
    Receiver m_receiver;
    ProgramEvent m_event; // not sent yet
    std::ptrdiff_t m_findingsSent = 0;
    std::uint64_t m_entriesSent = 0;
    std::chrono::steady_clock::time_point m_lastEvent;
    std::chrono::steady_clock::time_point m_lastTimeline;
};

// Builds for the chosen device, which it gives in `run`. By default that is the first that can be opened, and a GPU is
// tried during the build, since that takes about as long.
Result<BuiltProgram> buildForDevice(const Project &project, DeviceChoice choice, RunResult &run, const Job &job)
{
    for (const DeviceInfo &device : choice.kind ? std::vector{KP_TRY(findDevice(choice))} : listDevices()) {
        run.device = device;
        if (choice.kind || device.kind == DeviceKind::Cpu)
            break;
        std::string problem = device.problem;
        if (problem.empty()) {
            auto opened = std::async(std::launch::async, [&] {
                return openDevice({device.kind, device.ordinal}).transform([](const auto &) {});
            });
            Result<BuiltProgram> built = buildProgram(project, device, job);
            const Result<> usable = opened.get();
            if (usable)
                return built;
            problem = usable.error().message;
        }
        run.diagnostics.push_back({Severity::Note, {}, problem + " The program runs on the next device instead."});
    }
    return buildProgram(project, run.device, job);
}

// Events give estimates, but nothing can mend a time that the program takes with the host's clock.
void warnOfHostClock(const Project &project, ProgramResult &result)
{
    const auto isUsed = [&](std::string_view name) { return mentions(project.code, name); };
    if (result.run.device.kind == DeviceKind::Cpu && result.timeline.launches > 0
        && std::ranges::any_of(std::array{"high_resolution_clock", "steady_clock", "gettimeofday", "clock_gettime",
                                          "CLOCKS_PER_SEC", "omp_get_wtime"},
                               isUsed))
        result.run.diagnostics.push_back(
            {.severity = Severity::Note,
             .message = "A time that the host's clock takes around a launch is the simulation's, not a GPU's.",
             .explanation = "CUDA events give an estimate of a GPU's time, and so does `kernelpad-cli estimate`."});
}

Result<> buildAndRun(const Project &project, const RunOptions &options, ProgramResult &result,
                     const OnProgramEvent &onEvent, const Job &job, int moreInput)
{
    if (!project.program)
        return fail("The project has no [program].");
    result.rerun = *project.program;
    const BuiltProgram built = KP_TRY(
        buildForDevice(project, options.analyse ? DeviceChoice{DeviceKind::Cpu} : options.device, result.run, job));
    const Settings settings = settingsFor(options, result.run.device, *project.program);
    result.rerun.startTime = settings.startTime;
    auto described = std::async(std::launch::async, [&] { return programOf(built); });
    const Result<> ran = built.messages.compiled
        ? ProgramRunner(project, settings, result, onEvent).run(built, moreInput, job)
        : Result<>();
    result.run.program = std::make_shared<const Program>(described.get());
    warnOfHostClock(project, result);
    return ran;
}

// Memory may then hold addresses of a GPU's code or of its heap, which no capture has.
bool usesHeapOrFunctionPointers(const Program &program)
{
    return program.optimised.ptx.contains(".callprototype") || program.optimised.ptx.contains(") malloc\n");
}

Result<ReachedLaunch> readLaunch(const std::string &file)
{
    Message read;
    KP_TRY(readMessages(KP_TRY(readFile(file, UINT64_MAX)), [&](Message message) { read = std::move(message); }));
    auto *captured = std::get_if<LaunchCaptured>(&read);
    if (!captured || !captured->capture.source || !captured->capture.program)
        return fail("{} holds no launch.", file);
    return ReachedLaunch{KP_TRY(findDevice({DeviceKind::Cpu})), std::move(*captured)};
}

} // namespace

ProgramResult runProgram(const Project &project, const RunOptions &options, const OnProgramEvent &onEvent,
                         const Job &job, int moreInput)
{
    ProgramResult result;
    if (const Result<> ran = buildAndRun(project, options, result, onEvent, job, moreInput); !ran)
        result.run.error = ran.error();
    if (result.run.device.kind == DeviceKind::Gpu && result.run.analysis != Coverage::Off && !result.run.error) {
        Project again = project;
        again.program = result.rerun;
        // Unconfined, all that it does would be done twice.
        if (result.run.findings.empty() && canConfine()
            && (moreInput < 0 || !again.program->input.empty() || !readsInput(project))) {
            constexpr double seconds = 5;
            job.report({"Looking for bugs"});
            addSecondRun(
                result,
                runProgram(again, {.device = {DeviceKind::Cpu}, .timeLimitSeconds = seconds, .search = options.search},
                           {}, {job.stop}));
        } else {
            result.run.analysis = Coverage::Partial;
        }
    }
    return result;
}

Result<ReachedLaunch> reachLaunch(const Project &project, const RunOptions &options, std::uint64_t launch,
                                  const Job &job)
{
    if (!project.program->launchFile.empty())
        return readLaunch(project.program->launchFile);
    ProgramResult result;
    const BuiltProgram built = KP_TRY(buildForDevice(project, options.device, result.run, job));
    const DeviceInfo &device = result.run.device;
    if (!built.messages.compiled) {
        const auto error = std::ranges::find(built.messages.diagnostics, Severity::Error, &Diagnostic::severity);
        return std::unexpected(
            Error{.message = "The program does not compile: " + error->message, .location = error->location});
    }
    Settings settings = settingsFor({.timeLimitSeconds = options.timeLimitSeconds}, device, *project.program);
    settings.captureLaunch = launch;
    const OnProgramEvent none;
    ProgramRunner runner(project, settings, result, none);
    KP_TRY(runner.run(built, -1, job));
    if (auto captured = runner.receiver().takeCapture()) {
        if (device.kind == DeviceKind::Gpu && usesHeapOrFunctionPointers(*captured->capture.program)) {
            constexpr double seconds = 10;
            auto onCpu = reachLaunch(project, {.device = {DeviceKind::Cpu}, .timeLimitSeconds = seconds}, launch, job);
            if (onCpu && onCpu->captured.capture.launch.symbol == captured->capture.launch.symbol)
                return onCpu;
        }
        completeTypes(captured->capture);
        makeNamesUsable(captured->capture.memory);
        const auto &launches = result.run.launches;
        return ReachedLaunch{device, *std::move(captured),
                             launch < launches.size() ? launches[launch].milliseconds : 0};
    }
    if (result.run.error)
        return std::unexpected(*result.run.error);
    if (launch < result.run.launches.size())
        return fail("That launch never ran, so there is nothing to look at: CUDA refused it.");
    return fail("The program has no launch {}: it ends after {}, counted from 0{}", launch,
                result.timeline.launches == 1 ? "1 launch" : grouped(result.timeline.launches) + " launches",
                result.run.findings.empty() ? "." : ". " + result.run.findings.back().message);
}

} // namespace kernelpad::program
