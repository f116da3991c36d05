#pragma once

#include "engine/compiler/Diagnostic.h"
#include "engine/device/Launch.h"

namespace kernelpad {

// For a launch that the CPU device ended because a block went on and on outside its arrays, which no finding says.
std::optional<Diagnostic> warningOfEarlyEnd(const LaunchOutcome &outcome);

} // namespace kernelpad
