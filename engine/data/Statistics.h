#pragma once

#include "engine/data/Marks.h"

#include <cmath>

namespace kernelpad {

// Minimum, maximum and mean are of the finite values.
struct Statistics {
    std::uint64_t finite = 0;
    std::uint64_t nans = 0;
    std::uint64_t infinities = 0;
    double minimum = INFINITY;
    double maximum = -INFINITY;
    double mean = 0;
    std::uint64_t minimumAt = 0; // the first element that has it
    std::uint64_t maximumAt = 0;
};

// Of one number in each element, leaving out the elements of `skipped`.
Result<Statistics> statisticsOf(const HostArray &array, const Leaf &leaf, const Marks &skipped = Marks(),
                                const Job &job = {});

struct Histogram {
    double low = 0; // where the first bin begins
    double binWidth = 1;
    std::vector<std::uint64_t> counts;
};

// Integers get bins of a whole width, so that none is empty by accident.
Result<Histogram> histogramOf(const HostArray &array, const Leaf &leaf, const Statistics &statistics,
                              std::size_t maxBins, const Marks &skipped = Marks(), const Job &job = {});

// Reads `to.size()` numbers, `step` elements apart, as doubles. Those of `skipped` become NaN.
void readSeries(const HostArray &array, const Leaf &leaf, std::uint64_t first, std::uint64_t step, const Marks &skipped,
                std::span<double> to);

} // namespace kernelpad
