#pragma once

#include "engine/cpu/execute/Warp.h"

namespace kernelpad::cpu {

// Up to its terminator, the end of its array or a generous limit.
std::string readString(const Warp &warp, unsigned lane, DeviceAddress address);

// One thread's printf(). Returns how many arguments it took, as on a GPU.
int printTo(std::string &output, const Warp &warp, unsigned lane, DeviceAddress format, DeviceAddress arguments);

} // namespace kernelpad::cpu
