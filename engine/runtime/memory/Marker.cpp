#include "engine/runtime/memory/Marker.h"

#include <random>

namespace kernelpad::runtime {

const std::uint32_t unwrittenMarker = (std::random_device()() & 0x077f7f7f) | 0x88808080;

} // namespace kernelpad::runtime
