#pragma once

#include "engine/runtime/listener/Interposed.h"

// A GPU packs its arrays. With a gap after each, a replay can tell the overrun of one from a use of the next. The
// program must not notice the gap.
namespace kernelpad::listener {

std::uint64_t gapAfterArrays();

// Before a call, these make CUDA refuse one that would fit only with the gap. They take the numbers of its arguments.
void checkLength(HeardCall &call, std::size_t pointer, std::size_t length, std::uint64_t valueBytes = 1);
// The pitch follows the pointer, and the height the width.
void checkRows(HeardCall &call, std::size_t pointer, std::size_t width, std::uint64_t valueBytes = 1);

void hearAddressRange(HeardCall &call);
void hearPointerAttributes(HeardCall &call);

} // namespace kernelpad::listener
