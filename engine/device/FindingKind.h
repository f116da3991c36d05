#pragma once

#include <cstdint>

namespace kernelpad {

enum class FindingKind : std::uint8_t {
    OutOfBounds,
    Misaligned,
    Race,
    UninitializedRead,
    BarrierDivergence,
    InvalidWarpMask,
    Assert,
    StackOverflow,
    Deadlock,
    Timeout,
    Fault,
    UndefinedValue,
    UnwrittenOutput,
    ResourceLimit,
    ApiError,
    HostAccess,
    Crash,
};

namespace cause {

enum class AccessKind : std::uint8_t { Load, Store, Atomic };

} // namespace cause
} // namespace kernelpad
