#pragma once

#include "engine/cpu/arithmetic/Relation.h"
#include "engine/cpu/arithmetic/Steps.h"

// What the scalar and the SIMD video instructions share.

namespace kernelpad::cpu {

enum class VideoOperation : std::uint8_t {
    Add,
    Subtract,
    Average,
    Distance,
    Min,
    Max,
    ShiftLeft,
    ShiftRight,
    Compare,
};

struct VideoSigns {
    bool result : 1;
    bool first : 1;
    bool second : 1;
};

// A comparison names no type for its result, which then follows its first source.
VideoSigns takeVideoSigns(Decoder &decoder, VideoOperation operation);

// On operands of up to 33 bits, so nothing but a left shift can overflow. A shift's count is from 0 to 32.
std::int64_t applyVideoOperation(VideoOperation operation, Outcomes outcomes, std::int64_t a, std::int64_t b);

} // namespace kernelpad::cpu
