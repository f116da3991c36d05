#include "ui/buffers/PictureFit.h"

#include "engine/base/Text.h"
#include "engine/project/ProjectFile.h"
#include "ui/document/ProjectEdits.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad::ui {
namespace {

enum class PictureRole : std::uint8_t { None, Width, Height, Count };

PictureRole pictureRoleOf(const Parameter &parameter)
{
    if (parameter.type.kind != TypeKind::Scalar || isFloating(parameter.type.scalar))
        return PictureRole::None;
    const std::string name = replaced(lowercase(parameter.name), "_", "");
    const auto hasAny = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
    };
    const auto isAny = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::contains(names, name);
    };
    if (hasAny({"filter", "mask", "kernel", "tile", "blur", "window", "radius", "channel"}))
        return PictureRole::None;
    if (hasAny({"width", "cols", "columns"}) || isAny({"w", "nx", "imagew", "imgw", "sizex", "dimx", "xsize"}))
        return PictureRole::Width;
    if (hasAny({"height", "rows"}) || isAny({"h", "ny", "imageh", "imgh", "sizey", "dimy", "ysize"}))
        return PictureRole::Height;
    return PictureRole::Count;
}

std::span<const Parameter> parametersOf(const LaunchSpec &launch, const Scope &scope, const Program &program)
{
    const KernelInfo *kernel = launchedKernel(launch, scope.constants, program);
    return kernel ? std::span(kernel->parameters) : std::span<const Parameter>();
}

// How the project spells one side of the picture, and what that came to.
struct PictureSide {
    SizeText text;
    std::uint64_t size = 0;
};

class PictureFitter {
public:
    PictureFitter(Project &project, const Program &program, const Scope &scope)
        : m_project(project)
        , m_program(program)
        , m_scope(scope)
    {
    }

    bool measure(const BufferSpec &input, const PlannedBuffer &planned)
    {
        m_width = sideGivenBy(PictureRole::Width);
        m_height = sideGivenBy(PictureRole::Height);
        m_pixels = m_width.size * m_height.size;
        if (channelsIn(planned.count()) > 0)
            return true;
        if (planned.shape.size() >= 2 && input.shape.size() == planned.shape.size()) {
            const std::size_t first = isPlanar(planned.shape);
            m_height = {input.shape[first], planned.shape[first]};
            m_width = {input.shape[first + 1], planned.shape[first + 1]};
            m_pixels = m_width.size * m_height.size;
            // A kernel that is told one side only can take nothing but a square.
            return channelsIn(planned.count()) > 0 && m_width.text != m_height.text;
        }
        m_width = m_height = {};
        m_pixels = planned.count();
        return m_pixels > 0 && !planned.shape.empty();
    }

    void resize(std::uint64_t width, std::uint64_t height)
    {
        const bool shared = m_width.text == m_height.text;
        m_newWidth = constantFor(shared ? "" : m_width.text, "WIDTH", width);
        m_newHeight = constantFor(shared ? "" : m_height.text, "HEIGHT", height);
        for (BufferSpec &buffer : m_project.buffers)
            resizeBuffer(buffer);
        for (LaunchSpec &launch : m_project.launches) {
            resizeArguments(launch);
            resizeGrid(launch);
            launch.guessed.clear();
        }
    }

private:
    static bool isPlanar(const Shape &shape) { return shape.size() == 3 && shape[0] <= 4 && shape[2] > 4; }

    std::uint64_t valueOf(std::string_view text) const
    {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(0, evaluateSize(text, m_scope).value_or(0)));
    }

    // 1 to 4, or 0 for a count that has nothing to do with the picture.
    std::uint64_t channelsIn(std::uint64_t count) const
    {
        return m_pixels > 0 && count % m_pixels == 0 && count / m_pixels <= 4 ? count / m_pixels : 0;
    }

    SizeText elementsFor(std::uint64_t channels) const
    {
        return fmt::format("{} * {}{}", m_newWidth, m_newHeight, channels > 1 ? fmt::format(" * {}", channels) : "");
    }

    PictureSide sideGivenBy(PictureRole role) const
    {
        for (const LaunchSpec &launch : m_project.launches)
            for (const auto &[parameter, argument] :
                 std::views::zip(parametersOf(launch, m_scope, m_program), launch.arguments))
                if (pictureRoleOf(parameter) == role)
                    return {formatValue(argument), valueOf(formatValue(argument))};
        return {};
    }

    std::string constantFor(const SizeText &spelling, const std::string &stem, std::uint64_t size)
    {
        auto &constants = m_project.constants;
        auto found = std::ranges::find(constants, spelling, &Constant::name);
        if (found == constants.end())
            found = constants.insert(found, {unusedName(m_project, stem)});
        found->value = static_cast<std::int64_t>(size);
        return found->name;
    }

    void resizeBuffer(BufferSpec &buffer)
    {
        buffer.guessed = false;
        const auto index = m_scope.findBuffer(buffer.name);
        const std::uint64_t channels = index && !buffer.symbol ? channelsIn(m_scope.buffers[*index].count()) : 0;
        if (channels == 0)
            return;
        const PlannedBuffer &before = m_scope.buffers[*index];
        const bool transposed =
            m_width.text != m_height.text && buffer.shape == std::vector{m_width.text, m_height.text};
        buffer.shape = transposed ? std::vector{m_newWidth, m_newHeight} : std::vector{m_newHeight, m_newWidth};
        if (channels > 1)
            buffer.shape.insert(isPlanar(before.shape) ? buffer.shape.begin() : buffer.shape.end(),
                                std::to_string(channels));
        if (buffer.type.empty())
            buffer.type = before.type.name;
        // Numbers that were written out for the old size say nothing about the new picture.
        if (std::holds_alternative<Values>(buffer.contents))
            buffer.contents = Uninitialised();
        std::erase_if(m_project.checks, [&](const CheckSpec &check) {
            return check.buffer == buffer.name && !std::holds_alternative<Formula>(check.expected);
        });
    }

    void resizeArguments(LaunchSpec &launch) const
    {
        for (const auto &[parameter, argument] :
             std::views::zip(parametersOf(launch, m_scope, m_program), launch.arguments)) {
            const PictureRole role = pictureRoleOf(parameter);
            const std::string text = formatValue(argument);
            if (role == PictureRole::Width || role == PictureRole::Height)
                argument = {role == PictureRole::Width ? m_newWidth : m_newHeight};
            else if (role == PictureRole::Count && channelsIn(valueOf(text)) > 0)
                argument = {elementsFor(channelsIn(valueOf(text)))};
        }
    }

    void resizeGrid(LaunchSpec &launch) const
    {
        const std::string grid = joinList(launch.grid);
        if (launch.grid.empty() || launch.block.empty() || (mentions(grid, m_newWidth) && mentions(grid, m_newHeight)))
            return;
        const auto covering = [&](const SizeText &count, std::size_t axis) {
            const SizeText threads = axis < launch.block.size() ? launch.block[axis] : "1";
            return fmt::format("cdiv({}, {})", count, threads);
        };
        if (launch.grid.size() > 1 || launch.block.size() > 1) {
            const bool rowsAlongX = m_width.text != m_height.text && mentions(launch.grid[0], m_height.text);
            launch.grid.resize(std::max<std::size_t>(launch.grid.size(), 2));
            launch.grid[0] = covering(rowsAlongX ? m_newHeight : m_newWidth, 0);
            launch.grid[1] = covering(rowsAlongX ? m_newWidth : m_newHeight, 1);
        } else if (const std::uint64_t each = valueOf(launch.grid[0]) * valueOf(launch.block[0]) / m_pixels; each > 0) {
            // With fewer threads than pixels the kernel must be striding, and its grid can stay.
            launch.grid[0] = covering(elementsFor(std::min<std::uint64_t>(each, 4)), 0);
        }
    }

    Project &m_project;
    const Program &m_program;
    const Scope &m_scope; // from before the change
    PictureSide m_width;
    PictureSide m_height;
    std::uint64_t m_pixels = 0;
    std::string m_newWidth;
    std::string m_newHeight;
};

} // namespace

std::string pictureInputOf(const Project &project, const Program &program, const Scope &scope)
{
    if (project.launches.empty())
        return {};
    const LaunchSpec &launch = project.launches.front();
    std::string best;
    std::tuple<bool, bool, std::uint64_t> bestRank{};
    for (const auto &[parameter, argument] : std::views::zip(parametersOf(launch, scope, program), launch.arguments)) {
        const auto index = scope.findBuffer(formatValue(argument));
        if (!index)
            continue;
        const PlannedBuffer &buffer = scope.buffers[*index];
        const Contents &contents = std::ranges::find(project.buffers, buffer.name, &BufferSpec::name)->contents;
        const std::string name = lowercase(parameter.name);
        const bool output =
            std::holds_alternative<Uninitialised>(contents) || name.contains("out") || name.contains("dst");
        const bool weights = name.contains("filter") || name.contains("mask") || name.contains("kernel");
        const std::tuple rank{!weights, parameter.type.pointsToConst || !output, buffer.count()};
        if (best.empty() || rank > bestRank)
            std::tie(best, bestRank) = std::tie(buffer.name, rank);
    }
    return best;
}

bool fitToPicture(Project &project, const Program &program, const Scope &scope, const std::string &input,
                  std::uint64_t width, std::uint64_t height)
{
    const auto index = scope.findBuffer(input);
    PictureFitter fitter(project, program, scope);
    if (!index || !fitter.measure(*std::ranges::find(project.buffers, input, &BufferSpec::name), scope.buffers[*index]))
        return false;
    fitter.resize(width, height);
    return true;
}

} // namespace kernelpad::ui
