#include "engine/proposal/HostProgram.h"

#include "engine/compiler/Names.h"

#include <algorithm>
#include <cmath>

namespace kernelpad::proposal {

Sizes sizesOf(const std::vector<Constant> &constants)
{
    Sizes sizes;
    for (const Constant &constant : constants)
        if (const auto *value = std::get_if<std::int64_t>(&constant.value))
            sizes[constant.name] = static_cast<double>(*value);
    return sizes;
}

void bindMacroConstants(Walker &walker, const SourceIndex &index, const Sizes &sizes)
{
    for (const auto &[macro, constant] : index.macroConstants())
        if (const auto size = sizes.find(constant); size != sizes.end())
            walker.setGlobal(macro, Symbolic::number({size->second}));
}

std::optional<Dimensions> dimensionsOf(const Symbolic &value)
{
    const auto along = [&](std::string_view axis) { return std::trunc(value.member(axis).constant().value_or(0)); };
    const Dimensions dimensions{along("x"), along("y"), along("z")};
    return std::ranges::min(dimensions) >= 1 ? std::optional(dimensions) : std::nullopt;
}

const HostLaunch *HostProgram::launchOf(std::string_view kernel) const
{
    const auto knowledge = [&](const HostLaunch &launch) {
        return launch.kernel != baseName(kernel)
            ? -1
            : dimensionsOf(launch.grid).has_value() + dimensionsOf(launch.block).has_value();
    };
    const auto best = std::ranges::max_element(launches, {}, knowledge);
    return best == launches.end() || knowledge(*best) < 0 ? nullptr : &*best;
}

HostProgram readHostProgram(const SourceIndex &index, const Sizes &sizes)
{
    Walker walker(index, Walker::Side::Host);
    bindMacroConstants(walker, index, sizes);
    walker.setFallbacks(sizes);
    for (const Declaration &function : index.declarations())
        if (function.hasBody && source::containsToken(function.body, {"<<<"}))
            walker.call(function, {});
    Footprint found = std::move(walker).finish();
    return {std::move(found.launches), std::move(found.regions)};
}

} // namespace kernelpad::proposal
