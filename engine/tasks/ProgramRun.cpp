#include "engine/tasks/ProgramRun.h"

#include "engine/analysis/Analyses.h"
#include "engine/base/Fail.h"
#include "engine/program/Names.h"
#include "engine/program/Running.h"
#include "engine/program/build/ProgramBuild.h"
#include "engine/tasks/TaskContext.h"

#include <algorithm>
#include <cstring>

namespace kernelpad {
namespace {

// Nothing for an array that is too short for one element.
std::optional<BufferResult> bufferOf(const CapturedArray &array, const std::vector<CapturedArray> &after)
{
    const std::uint64_t bytes = array.contents.bytes.size();
    const Type type = array.label.element.size > 0 ? array.label.element : scalarType(Scalar::U8);
    if (bytes < type.size)
        return std::nullopt;
    const bool fitsShape =
        !array.label.shape.empty() && saturatingProduct(elementCount(array.label.shape), type.size) <= bytes;
    const Shape shape = fitsShape ? array.label.shape : Shape{bytes / type.size};
    const auto typed = [&](SharedBytes data) {
        data.bytes = data.bytes.first(elementCount(shape) * type.size);
        return HostArray{type, shape, std::move(data)};
    };
    const auto changed = std::ranges::find(after, array.address, &CapturedArray::address);
    const bool hasChanged = changed != after.end() && changed->contents.bytes.size() == bytes;
    const bool wasUnwritten = array.written && array.written->empty();
    return BufferResult{array.label.name, typed(hasChanged ? changed->contents : array.contents),
                        wasUnwritten ? std::nullopt : std::optional(typed(array.contents))};
}

// Where the arguments first point into it; past their end when they do not.
std::size_t placeAmongArguments(const CapturedArray &array, const Launch &launch)
{
    std::size_t place = 0;
    for (const ArgumentBytes &argument : launch.arguments) {
        for (std::size_t at = 0; at + sizeof(DeviceAddress) <= argument.size(); at += sizeof(DeviceAddress), ++place) {
            DeviceAddress address = 0;
            std::memcpy(&address, &argument[at], sizeof address);
            if (address - array.address < array.contents.bytes.size())
                return place;
        }
    }
    return place;
}

Result<> analyseLaunch(RunResult &result, const LaunchCapture &capture, std::uint32_t number, TaskContext &context,
                       const Job &job)
{
    const auto optimised = KP_TRY(Replayer::open(capture, Build::Optimised, KP_TRY(context.compiler())));
    KP_TRY(countLaunch(capture, *optimised, result.launches[0].counters.emplace(), job));
    const auto debug = KP_TRY(Replayer::open(capture, Build::Debug, KP_TRY(context.compiler())));
    result.findings = KP_TRY(searchForBugs(capture, *debug, job)).launch.findings;
    for (Finding &finding : result.findings)
        finding.launch = number;
    result.analysis = Coverage::Complete;
    return {};
}

Result<> showLaunch(RunResult &result, const Project &project, const RunOptions &options, TaskContext &context,
                    const Job &job)
{
    constexpr std::size_t maxBuffers = 64;
    auto [device, captured, milliseconds] =
        KP_TRY(program::reachLaunch(project, options, options.stopAfter->launch, job));
    LaunchCapture &capture = captured.capture;
    const auto kernel = capture.program->findKernel(capture.launch.symbol);
    result.device = std::move(device);
    result.program = capture.program;
    result.launches = {{kernel ? (*kernel)->name : capture.launch.symbol, capture.launch.shape, 1, milliseconds}};

    std::multimap<std::size_t, const CapturedArray *> arrays;
    for (const CapturedArray &array : capture.memory)
        if (program::isUsersArray(array, capture))
            arrays.emplace(placeAmongArguments(array, capture.launch), &array);
    for (const auto &[place, array] : arrays) {
        if (!options.keepBuffers || result.buffers.size() == maxBuffers)
            break;
        if (auto buffer = bufferOf(*array, captured.after))
            result.buffers.push_back(*std::move(buffer));
    }
    return options.analyse ? analyseLaunch(result, capture, options.stopAfter->launch, context, job) : Result<>();
}

} // namespace

Result<ProgramRequest::Reply> serve(const ProgramRequest &request, TaskContext &context, const Job &job,
                                    const std::function<void(const ProgramRequest::Event &)> &sendEvent)
{
    return program::runProgram(request.project, request.options, sendEvent, job,
                               request.takesInput ? context.input : -1);
}

Result<ProgramLaunchRequest::Reply> serve(const ProgramLaunchRequest &request, TaskContext &, const Job &job)
{
    return KP_TRY(program::reachLaunch(request.project, {request.device}, request.launch, job)).captured;
}

Result<std::shared_ptr<const Program>> compileWholeProgram(const Project &project, const std::string &architecture,
                                                           const Job &job)
{
    // For the device that a run is likely to use, so that it finds this build in the cache.
    DeviceInfo device = KP_TRY(findDevice());
    if (!architecture.empty() && device.architecture != architecture)
        device = {.architecture = architecture};
    return std::make_shared<const Program>(program::programOf(KP_TRY(program::buildProgram(project, device, job))));
}

RunResult runWholeProgram(const Project &project, const RunOptions &options, TaskContext &context, const Job &job)
{
    if (options.stopAfter) {
        RunResult result;
        if (const Result<> shown = showLaunch(result, project, options, context, job); !shown)
            result.error = shown.error();
        return result;
    }
    program::ProgramResult result = program::runProgram(project, options, {}, job);
    if (!result.run.error && result.run.findings.empty() && result.exitStatus.value_or(0) != 0)
        result.run.error = Error{.message = fmt::format("The program returned {}.", *result.exitStatus)};
    return std::move(result.run);
}

} // namespace kernelpad
