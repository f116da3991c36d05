#pragma once

#include "engine/runtime/launch/Modules.h"
#include "engine/runtime/order/Hazards.h"

namespace kernelpad::runtime {

// The error with which a GPU would end the launch, or cudaSuccess. It lets a small overrun pass unnoticed.
cudaError_t faultOf(const Finding &finding);

// What a GPU prints on standard error for a failed assert(); nothing for other findings.
std::string errorOutputOf(const Finding &finding, const Kernel &kernel);

// Adds what only the whole program knows: whose a stray address is, and how an array was allocated. Call it while the
// blocks still say what was written before the launch.
void explainInProgram(std::vector<Finding> &findings, Memory &memory, Modules &modules,
                      const program::HostSite &launchSite);

void reportUnsetConstant(const Kernel &kernel, Modules &modules, const Actor &launch);

} // namespace kernelpad::runtime
