#pragma once

#include "engine/cpu/decode/Node.h"

namespace kernelpad::cpu {

// A spin is a deadlock when the frames of its threads repeat. These are the registers, by number, of a function's loops
// that may wait for another thread, for which the frame alone would give the wrong answer.
struct WaitLoopRegisters {
    // They may change in every turn, but no branch, access or call of any loop depends on them.
    std::vector<Operand> counters;
    // Read from the clock or from memory, and acted on. They must be in the frame, even if they are used at once.
    std::vector<Operand> inputs;
};

// Whether this is the function that a -G build calls to sleep. How long it sleeps changes nothing here.
bool isSleepFunction(std::string_view symbol);

WaitLoopRegisters findWaitLoopRegisters(const FlowGraph &graph, std::span<const Site> sites);

} // namespace kernelpad::cpu
