#pragma once

#include "engine/cpu/execute/Warp.h"

namespace kernelpad::cpu {

// In each run of `length` lanes, a lane's address is `step` more than the one before.
struct ProbedRuns {
    LaneMask lanes = 0;
    unsigned length = warpSize;
    std::int64_t step = 0;
    std::array<std::uint64_t, 4> starts{};
};

bool probesWholeWarp(const Instruction &instruction); // which does nothing when all 32 lanes are active
bool probesMemory(const Instruction &instruction);
// In place of its handler. False when that must run after all.
bool probeRuns(const Instruction &instruction, const Warp &warp, ProbedRuns &runs);

} // namespace kernelpad::cpu
