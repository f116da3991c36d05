#include "engine/data/Statistics.h"

#include "engine/data/Number.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kernelpad {
namespace {

constexpr std::uint64_t seriesChunk = 1024;

// Calls `visit(first, values)` for the whole array, a cache-sized piece at a time.
template <class Visit>
Result<> forEachChunk(const HostArray &array, const Leaf &leaf, const Marks &skipped, const Job &job,
                      const char *activity, Visit visit)
{
    std::array<double, seriesChunk> buffer;
    const std::uint64_t count = array.count();
    for (std::uint64_t first = 0; first < count; first += seriesChunk) {
        if (first > 0 && first % (seriesChunk << 10) == 0) {
            KP_TRY(job.checkStop());
            job.report({activity, static_cast<double>(first) / static_cast<double>(count)});
        }
        const auto values = std::span(buffer).first(std::min(seriesChunk, count - first));
        readSeries(array, leaf, first, 1, skipped, values);
        visit(first, std::span<const double>(values));
    }
    return {};
}

struct ChunkSummary {
    double minimum;
    double maximum;
    double sum;
};

// Independent lanes, which the compiler turns into vector instructions. A sum that is not finite says that the
// chunk needs a closer look.
ChunkSummary summariseWholeChunk(const double *values)
{
    constexpr std::size_t lanes = 4;
    std::array<double, lanes> low;
    std::array<double, lanes> high;
    std::array<double, lanes> sum{};
    low.fill(INFINITY);
    high.fill(-INFINITY);
    for (std::size_t i = 0; i < seriesChunk; i += lanes) {
        for (std::size_t k = 0; k < lanes; ++k) {
            low[k] = low[k] < values[i + k] ? low[k] : values[i + k];
            high[k] = high[k] > values[i + k] ? high[k] : values[i + k];
            sum[k] += values[i + k];
        }
    }
    return {std::ranges::min(low), std::ranges::max(high), (sum[0] + sum[1]) + (sum[2] + sum[3])};
}

} // namespace

void readSeries(const HostArray &array, const Leaf &leaf, std::uint64_t first, std::uint64_t step, const Marks &skipped,
                std::span<double> to)
{
    readDoubles(leaf.scalar, array.element(first) + leaf.offset, step * array.type.size, to);
    if (skipped.count() == 0 || (step == 1 && skipped.countIn(first, first + to.size()) == 0))
        return;
    for (std::size_t i = 0; i < to.size(); ++i)
        if (skipped.contains(first + i * step))
            to[i] = NAN;
}

Result<Statistics> statisticsOf(const HostArray &array, const Leaf &leaf, const Marks &skipped, const Job &job)
{
    Statistics result;
    long double sum = 0;
    // Only the chunk is noted while scanning; the element is looked for at the end.
    const auto extend = [&](double low, double high, std::uint64_t first) {
        if (low < result.minimum)
            std::tie(result.minimum, result.minimumAt) = std::pair(low, first);
        if (high > result.maximum)
            std::tie(result.maximum, result.maximumAt) = std::pair(high, first);
    };
    KP_TRY(forEachChunk(
        array, leaf, skipped, job, "Computing statistics", [&](std::uint64_t first, std::span<const double> values) {
            if (const ChunkSummary chunk =
                    values.size() == seriesChunk ? summariseWholeChunk(values.data()) : ChunkSummary{0, 0, NAN};
                std::isfinite(chunk.sum)) {
                extend(chunk.minimum, chunk.maximum, first);
                sum += chunk.sum;
                result.finite += seriesChunk;
                return;
            }
            for (const double value : values) {
                if (std::isfinite(value)) {
                    extend(value, value, first);
                    sum += value;
                    ++result.finite;
                } else {
                    ++(std::isnan(value) ? result.nans : result.infinities);
                }
            }
        }));
    result.nans -= skipped.count();
    if (result.finite == 0)
        return result;
    result.mean = static_cast<double>(sum / result.finite);
    const auto locate = [&](double wanted, std::uint64_t &index) {
        for (double value = NAN; readSeries(array, leaf, index, 1, skipped, std::span(&value, 1)), value != wanted;)
            ++index;
    };
    locate(result.minimum, result.minimumAt);
    locate(result.maximum, result.maximumAt);
    return result;
}

Result<Histogram> histogramOf(const HostArray &array, const Leaf &leaf, const Statistics &statistics,
                              std::size_t maxBins, const Marks &skipped, const Job &job)
{
    if (statistics.finite == 0)
        return Histogram{};
    const auto limit = static_cast<double>(maxBins);
    // Divided first, because the range itself may exceed the largest double.
    const double evenWidth = statistics.maximum / limit - statistics.minimum / limit;
    Histogram histogram{statistics.minimum, evenWidth, std::vector<std::uint64_t>(maxBins)};
    if (!isFloating(leaf.scalar)) {
        histogram.binWidth = std::floor(evenWidth) + 1;
        histogram.counts.resize(std::min(
            maxBins, static_cast<std::size_t>((statistics.maximum - statistics.minimum) / histogram.binWidth) + 1));
    } else if (!std::isnormal(evenWidth)) {
        histogram = {statistics.minimum, 1, {0}};
    }
    const double low = histogram.low;
    const double width = histogram.binWidth;
    const auto last = static_cast<double>(histogram.counts.size() - 1);
    KP_TRY(forEachChunk(array, leaf, skipped, job, "Counting", [&](std::uint64_t, std::span<const double> values) {
        for (const double value : values)
            if (std::isfinite(value))
                ++histogram.counts[static_cast<int>(std::min((value - low) / width, last))];
    }));
    return histogram;
}

} // namespace kernelpad
