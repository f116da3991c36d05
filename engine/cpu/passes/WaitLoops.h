#pragma once

#include "engine/cpu/decode/Node.h"

namespace kernelpad::cpu {

// A spin is a deadlock when the frames of its threads repeat. These are the registers, by number, of a loop that may
// wait for another thread, for which the frame alone would give the wrong answer.
struct WaitLoopRegisters {
    std::uint32_t head = 0; // its blocks
    std::uint32_t end = 0;
    std::uint32_t latch = 0; // which may lie after them
    // They may change in every turn, but no exit, access or call of the loop depends on them. They may decide how long
    // a turn sleeps or computes.
    std::vector<Operand> counters;
    // Read from the clock or from memory, and acted on. They must be in the frame, even if they are used at once.
    std::vector<Operand> inputs;
};

// Whether this is the function that a -G build calls to sleep. How long it sleeps changes nothing here.
bool isSleepFunction(std::string_view symbol);

// A loop comes before those inside it.
std::vector<WaitLoopRegisters> findWaitLoops(const FlowGraph &graph, std::span<const Site> sites);

} // namespace kernelpad::cpu
