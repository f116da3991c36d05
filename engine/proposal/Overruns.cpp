#include "engine/proposal/Overruns.h"

#include <algorithm>
#include <cmath>

namespace kernelpad::proposal {

std::optional<IntendedCount> intendedCountOf(std::size_t buffer, const Measurement &measured, bool countsThreads)
{
    constexpr double smallestSize = 8; // below are radii and channels
    constexpr double largestExcess = 1.125;
    constexpr std::size_t mostNumbers = 200; // more are a table of data
    const Footprint &footprint = measured.footprint;
    const double reach = measured.counts[buffer];
    std::set<double> stated = footprint.statedNumbers;
    stated.insert(1);
    std::set<double> all = footprint.derivedNumbers;
    all.insert(stated.begin(), stated.end());
    if (countsThreads)
        for (int axis = 0; axis < 3; ++axis)
            all.insert({measured.threads(), measured.grid[axis], measured.grid[axis] * measured.block[axis]});
    if (all.size() > mostNumbers)
        return std::nullopt;
    const auto isExceeded = [&](double size) {
        return size >= smallestSize && size < reach && reach <= size * largestExcess;
    };

    double best = 0;
    for (const double first : stated)
        for (const double second : stated)
            if (second >= smallestSize && (first == 1 || first >= smallestSize) && isExceeded(first * second))
                best = std::max(best, first * second);
    for (const double first : all)
        for (const double second : all)
            if (first * second == reach || std::ceil(first / second) == reach)
                return std::nullopt;
    if (best > 0)
        return IntendedCount{best, reach == best + 1};
    return countsThreads && isExceeded(measured.threads()) ? std::optional(IntendedCount{measured.threads()})
                                                           : std::nullopt;
}

} // namespace kernelpad::proposal
