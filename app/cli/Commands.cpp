#include "app/cli/Commands.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/project/ProjectFile.h"

#include <unistd.h>

namespace kernelpad::cli {

Result<std::pair<std::string, std::string>> splitAssignment(std::string_view text, std::string_view usage)
{
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos)
        return fail("\"{}\" has no =; write {}.", text, usage);
    return std::pair(std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1))));
}

Result<Constant> parseConstant(const Project &project, const std::string &name, std::string_view value)
{
    const auto constant = std::ranges::find(project.constants, name, &Constant::name);
    if (constant == project.constants.end()) {
        std::vector<std::string> names;
        std::ranges::transform(project.constants, std::back_inserter(names), &Constant::name);
        return fail("The project has no constant {}.{}{}", name, didYouMean(name, names),
                    names.empty() ? "" : fmt::format(" It has {}.", fmt::join(names, ", ")));
    }
    const Value parsed = parseValue(value);
    // A constant that is a float stays one, so that `--set SCALE=2` does not turn its divisions into integer ones.
    if (const auto *integer = parsed.as<std::int64_t>())
        return std::holds_alternative<double>(constant->value) ? Constant{name, static_cast<double>(*integer)}
                                                               : Constant{name, *integer};
    if (const auto *real = parsed.as<double>())
        return Constant{name, *real};
    return fail("The value \"{}\" for {} is not a number.", value, name);
}

Result<Project> openProject(const Arguments &arguments, Answer &answer)
{
    auto [project, warnings] = KP_TRY(loadProject(arguments.file));
    answer.setProjectFolder(project.folder);
    answer.add(warnings);
    for (const std::string &setting : arguments.settings) {
        const auto [name, value] = KP_TRY(splitAssignment(setting, "--set NAME=VALUE"));
        const Constant constant = KP_TRY(parseConstant(project, name, value));
        *std::ranges::find(project.constants, name, &Constant::name) = constant;
    }
    return std::move(project);
}

Result<RunOptions> runOptionsFrom(const Arguments &arguments, const Project &project)
{
    return RunOptions{.device = arguments.device.empty() ? DeviceChoice{} : KP_TRY(parseDeviceChoice(arguments.device)),
                      .timeLimitSeconds = arguments.timeoutSeconds,
                      .propose = project.launches.empty() && project.buffers.empty()};
}

ProgressLine::~ProgressLine()
{
    if (m_shown)
        writeAll(STDERR_FILENO, "\r\033[K");
}

Job ProgressLine::job()
{
    if (!::isatty(STDERR_FILENO))
        return {};
    return {.onProgress = [this](const Progress &progress) {
        if (std::chrono::steady_clock::now() - m_began < std::chrono::milliseconds(500)
            && !progress.activity.starts_with("Connecting: "))
            return;
        std::string text = progress.activity.substr(0, 100);
        std::erase_if(text, [](unsigned char character) { return character < ' '; });
        if (progress.fraction >= 0)
            text += fmt::format(" {:.0f}%", 100 * progress.fraction);
        if (progress.secondsLeft >= 1)
            text += fmt::format(", about {:.0f} s left", progress.secondsLeft);
        m_shown = writeAll(STDERR_FILENO, fmt::format("\r{}\033[K", text));
    }};
}

} // namespace kernelpad::cli
