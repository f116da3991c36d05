#include "engine/runner/UnwrittenOutput.h"

#include "engine/analysis/ArrayNames.h"
#include "engine/runner/Execution.h"

#include <algorithm>

namespace kernelpad {
namespace {

template <class Predicate>
std::optional<Finding> findUnwritten(const Prepared &prepared, const std::string &name, const Shape &shape,
                                     Predicate isUnwritten)
{
    cause::UnwrittenOutput cause{.elements = elementCount(shape)};
    std::uint64_t first = 0;
    for (std::uint64_t index = 0; index < cause.elements; ++index)
        if (isUnwritten(index) && cause.unwritten++ == 0)
            first = index;
    const std::vector<LaunchSpec> &launches = prepared.project.launches;
    if (cause.unwritten == 0 || launches.empty())
        return std::nullopt;
    cause.expression = name + formatIndex(shape, first);
    const KernelInfo *kernel = launchedKernel(launches.back(), prepared.scope.constants, *prepared.program);
    return withText({.location = kernel ? kernel->location : SourceLocation(),
                     .element = ElementId{name, static_cast<std::int64_t>(first)},
                     .launch = static_cast<std::uint32_t>(launches.size() - 1),
                     .cause = cause});
}

} // namespace

std::optional<Finding> unwrittenByBits(const Prepared &prepared, const PlannedBuffer &buffer,
                                       const WrittenBits &written)
{
    std::vector<std::uint64_t> dataBytes;
    for (std::uint64_t byte = 0; byte < buffer.type.size; ++byte)
        if (!analysis::isPadding(buffer.type, byte))
            dataBytes.push_back(byte);
    return findUnwritten(prepared, buffer.name, buffer.shape, [&](std::uint64_t index) {
        return std::ranges::any_of(dataBytes, [&](std::uint64_t byte) {
            const std::uint64_t at = index * buffer.type.size + byte;
            return (written.word(at / 64) >> at % 64 & 1) == 0;
        });
    });
}

std::optional<Finding> unwrittenByContents(const Prepared &prepared, const std::string &name, const HostArray &got,
                                           const HostArray &want)
{
    constexpr std::uint64_t leastTellingBytes = 4;
    if (got.type.size < leastTellingBytes || want.count() != got.count() || !startsUnwritten(prepared.project, name))
        return std::nullopt;
    const auto holdsFiller = [](const HostArray &array, std::uint64_t index) {
        return std::ranges::all_of(std::span(array.element(index), array.type.size),
                                   [](std::byte byte) { return byte == unwrittenByte; });
    };
    return findUnwritten(prepared, name, got.shape,
                         [&](std::uint64_t index) { return holdsFiller(got, index) && !holdsFiller(want, index); });
}

} // namespace kernelpad
