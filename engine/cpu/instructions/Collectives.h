#pragma once

#include "engine/cpu/decode/Node.h"

namespace kernelpad::cpu {

Node wholeWarpNode(); // waits until every live lane is here
Node skipMarkNode(std::uint64_t barriers, std::uint32_t site);

} // namespace kernelpad::cpu
