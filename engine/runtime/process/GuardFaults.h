#pragma once

#include "engine/device/Device.h"

#include <ucontext.h>

namespace kernelpad::runtime {

// From the handler of a fault. True if it was at one of the PageGuard's pages, and the instruction can now run.
bool resolveGuardFault(DeviceAddress address, bool isWrite, ucontext_t &context);

} // namespace kernelpad::runtime
