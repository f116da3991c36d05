#pragma once

#include "engine/cpu/CpuDevice.h"

#include <algorithm>

// For running a launch's blocks in several parts.
namespace kernelpad::analysis {

inline unsigned coresOf(CpuDevice &device)
{
    return device.options().cores == 0 ? device.info().multiprocessors : device.options().cores;
}

inline void append(LaunchOutcome &whole, const LaunchOutcome &part)
{
    whole.milliseconds += part.milliseconds;
    whole.output += part.output;
    whole.outputCut |= part.outputCut || whole.output.size() > maxOutputBytes;
    whole.output.resize(std::min(whole.output.size(), maxOutputBytes));
    whole.findings.insert(whole.findings.end(), part.findings.begin(), part.findings.end());
    whole.finished &= part.finished;
}

} // namespace kernelpad::analysis
