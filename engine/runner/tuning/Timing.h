#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kernelpad {

struct TimingOptions {
    bool coldCache = true; // empty the L2 cache before each sample
    double leastSeconds = 0.1; // of the clock on the wall, for each launch
    double mostSeconds = 2;
    bool withCeilings = true;

    bool operator==(const TimingOptions &) const = default;
};

// The samples of one launch on a GPU.
struct Timing {
    std::vector<double> milliseconds; // in the order taken
    bool coldCache = true;
    bool settled = false; // false when the time ran out first

    double median() const;
    double spread() const; // the standard deviation over the mean
};

// What simple kernels achieved on the same GPU.
struct Ceilings {
    double bytesPerSecond = 0; // a copy, counting bytes read and written
    double flopsPerSecond = 0; // float multiply-adds, counting two each
};

// Says when there are samples enough: once their spread is small or has stopped changing.
class StoppingRule {
public:
    explicit StoppingRule(const TimingOptions &options)
        : m_options(options)
    {
    }

    void add(double sample);
    double spread() const { return m_spreads.empty() ? 0 : m_spreads.back(); }
    bool settled() const;
    bool done(double secondsSpent) const;

private:
    TimingOptions m_options;
    double m_mean = 0;
    double m_squares = 0; // of the distances from the mean
    std::vector<double> m_spreads; // after each sample
};

std::string formatDuration(double milliseconds); // "3.46 µs", "1.20 ms"
std::string formatRate(double perSecond, std::string_view unit); // "2.91 TB/s"

} // namespace kernelpad
