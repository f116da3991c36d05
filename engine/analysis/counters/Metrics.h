#pragma once

#include "engine/analysis/counters/Counters.h"

#include <span>

namespace kernelpad {

// One way to look at Counters: a column of a table, or a heat bar.
struct Metric {
    std::string_view name;
    std::string_view meaning;
    std::uint64_t (*amount)(const Counters &); // more is hotter
    std::string (*figure)(const Counters &); // "4,096 (8× ideal)"; empty where it does not apply
    std::string (*sentence)(const Counters &); // "32 sectors a request where 4 would do"
    bool (*isWasteful)(const Counters &);
};

std::span<const Metric> metrics();
// Sectors beyond the ideal and bank conflicts together. Its sentence has a line for each kind of access at fault.
const Metric &wasteMetric();
// From 0 to 1, which is 8 times the ideal. One more sector a request is only an unaligned start, and counts as 0.
double severityOfWaste(const Counters &counters);
// The usual fixes for what wasteMetric() counts.
std::string adviceOnWaste(const Counters &counters);

} // namespace kernelpad
