#pragma once

namespace kernelpad::cpu {

// Spare bytes before and after a block's shared memory, which generated code may touch for inactive lanes.
constexpr unsigned sharedMarginBytes = 512;

} // namespace kernelpad::cpu
