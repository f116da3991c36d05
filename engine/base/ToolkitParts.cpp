#include "engine/base/ToolkitParts.h"

#include "engine/base/Installation.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace kernelpad {
namespace {

constexpr std::array<std::string_view, 3> partNames{"kernels", "programs", "gpu_libraries"};
constexpr std::string_view lackingPrefix = "KERNELPAD_LACKS_";

std::vector<std::vector<std::string_view>> toolkitRows(std::span<const std::string_view> firstWords)
{
    std::vector<std::vector<std::string_view>> rows;
    for (const std::string_view line : split(embeddedFile("toolkit.txt"), '\n'))
        if (std::ranges::contains(firstWords, line.substr(0, line.find(' '))))
            rows.push_back(split(line, ' '));
    return rows;
}

std::vector<std::vector<std::string_view>> packageRows(ToolkitPart part)
{
    return toolkitRows(std::span(partNames).first(std::to_underlying(part) + 1));
}

} // namespace

std::filesystem::path fetchedToolkit()
{
    return dataFolder("toolkit");
}

std::vector<std::string> packagesOf(ToolkitPart part)
{
    std::vector<std::string> packages;
    for (const auto &row : packageRows(part))
        packages.emplace_back(row[1]);
    return packages;
}

std::uint64_t downloadBytesOf(ToolkitPart part)
{
    std::uint64_t bytes = 0;
    for (const auto &row : packageRows(part))
        bytes += std::stoull(std::string(row[2]));
    return bytes;
}

std::string describe(ToolkitPart part)
{
    constexpr std::array contents{"NVIDIA's headers and nvdisasm", "nvcc, g++, NVIDIA's headers and nvdisasm",
                                  "cuBLAS, cuRAND, nvcc, g++, NVIDIA's headers and nvdisasm"};
    return fmt::format("{} ({} MiB, under NVIDIA's CUDA End User License Agreement and the GNU GPL)",
                       contents.at(std::to_underlying(part)), (downloadBytesOf(part) >> 20) + 1);
}

bool isToolkitHeader(std::string_view name)
{
    constexpr std::array<std::string_view, 1> header{"header"};
    return std::ranges::contains(toolkitRows(header).front(), name.substr(0, name.find('/')));
}

bool hasAllHeaders(const std::filesystem::path &includeFolder)
{
    std::error_code ignored;
    return std::ranges::all_of(std::array{"cooperative_groups.h", "crt/mma.h", "curand_kernel.h", "cuda_fp16.h"},
                               [&](const char *header) { return exists(includeFolder / header, ignored); });
}

std::unexpected<Error> lacking(ToolkitPart part, std::string_view problem, SourceLocation location)
{
    return std::unexpected(Error{ErrorKind::Unsupported, fmt::format("{} kernelpad-cli setup fetches it.", problem),
                                 fmt::format("{}{}", lackingPrefix, partNames.at(std::to_underlying(part))), 0,
                                 std::move(location)});
}

std::optional<ToolkitPart> partLackedBy(const Error &error)
{
    if (!error.name.starts_with(lackingPrefix))
        return std::nullopt;
    const auto *name = std::ranges::find(partNames, error.name.substr(lackingPrefix.size()));
    return name == partNames.end() ? std::nullopt : std::optional(static_cast<ToolkitPart>(name - partNames.begin()));
}

} // namespace kernelpad
