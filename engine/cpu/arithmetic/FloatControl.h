#pragma once

#include "engine/cpu/arithmetic/FloatBits.h"

#include <immintrin.h>

// The processor has PTX's four roundings and its flush to zero, so one lane loop serves them all: it runs with the
// SSE control register set from the instruction's mode.

namespace kernelpad::cpu {

// Exceptions are masked. Their flags are already set, because raising a clear one is slow on some processors.
constexpr std::uint32_t ordinaryFloatControl = _MM_MASK_MASK | _MM_EXCEPT_MASK;

constexpr std::uint32_t floatControl(Rounding rounding, bool flush)
{
    constexpr std::array<std::uint32_t, 4> roundings{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN,
                                                     _MM_ROUND_UP};
    return ordinaryFloatControl | roundings[static_cast<std::size_t>(rounding)]
        | (flush ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0);
}

// The lane loop loads after one of these and stores before the next, which pins its arithmetic between them.
[[gnu::always_inline]] inline void setFloatControl(std::uint32_t control)
{
    asm volatile("ldmxcsr %0" : : "m"(control) : "memory");
}

template <auto operation>
struct ControlledLoop {
    using Loop = LaneLoop<operation>;

    static const Instruction *scalar(const Instruction &instruction, Lanes &lanes)
    {
        setFloatControl(instruction.mode);
        Loop::template run<Loop::runActive>(instruction, lanes, typename Loop::Indices{});
        setFloatControl(ordinaryFloatControl);
        return proceed(instruction, lanes);
    }

    [[KP_WIDE, gnu::flatten]] static const Instruction *wide(const Instruction &instruction, Lanes &lanes)
    {
        setFloatControl(instruction.mode);
        if (lanes.mayWriteAllLanes(instruction.operands[0]))
            Loop::template run<Loop::runAll>(instruction, lanes, typename Loop::Indices{});
        else
            Loop::template run<Loop::runMasked>(instruction, lanes, typename Loop::Indices{});
        setFloatControl(ordinaryFloatControl);
        return proceed(instruction, lanes);
    }
};

// Like vectorisedHandler(). The instruction's mode must come from floatControl().
template <auto operation>
Handler controlledHandler()
{
    return hasWideVectors() ? ControlledLoop<operation>::wide : ControlledLoop<operation>::scalar;
}

} // namespace kernelpad::cpu
