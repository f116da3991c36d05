#pragma once

#include "app/cli/Answer.h"
#include "engine/analysis/counters/Counters.h"

namespace kernelpad::cli {

// Adds "counters" and "lines" to a launch's JSON, and to the text its totals and the lines that waste traffic.
void reportCounters(const LaunchCounters &counters, Json &launch, Answer &answer);

} // namespace kernelpad::cli
