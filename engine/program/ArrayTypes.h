#pragma once

#include "engine/device/LaunchCapture.h"
#include "engine/device/TensorMap.h"

namespace kernelpad::program {

Type typeOf(TensorElement element);

// An array has a type once a parameter has pointed to it. This gives one to those that only a tensor map among the
// arguments, or a pointer in another array, leads to.
void completeTypes(LaunchCapture &capture);

} // namespace kernelpad::program
