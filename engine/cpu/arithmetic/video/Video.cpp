#include "engine/cpu/arithmetic/video/Video.h"

#include <algorithm>

namespace kernelpad::cpu {

VideoSigns takeVideoSigns(Decoder &decoder, VideoOperation operation)
{
    const bool result = takeSignedness(decoder);
    const bool first = operation == VideoOperation::Compare ? result : takeSignedness(decoder);
    return {result, first, takeSignedness(decoder)};
}

std::int64_t applyVideoOperation(VideoOperation operation, Outcomes outcomes, std::int64_t a, std::int64_t b)
{
    switch (operation) {
    case VideoOperation::Add: return a + b;
    case VideoOperation::Subtract: return a - b;
    case VideoOperation::Average: return (a + b + (a + b >= 0)) >> 1;
    case VideoOperation::Distance: return std::abs(a - b);
    case VideoOperation::Min: return std::min(a, b);
    case VideoOperation::Max: return std::max(a, b);
    case VideoOperation::ShiftLeft: return a << b;
    case VideoOperation::ShiftRight: return a >> b;
    default: return isAmong(a <=> b, outcomes);
    }
}

} // namespace kernelpad::cpu
