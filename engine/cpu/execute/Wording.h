#pragma once

#include "engine/cpu/execute/Block.h"

// Findings in the user's terms.
namespace kernelpad::cpu {

std::string describeLanes(LaneMask lanes); // "lanes 0-3 and 8"
std::string collectiveName(const Site &site); // "__shfl_xor_sync()"
std::string lineOf(const Site &site); // "line 12"

struct Whereabouts {
    std::string text; // "threads 0-31 spin on line 7; threads 32-63 wait at the barrier on line 9"
    SourceLocation location; // of the threads that hold up the others
    std::uint32_t thread = 0;
};

Whereabouts whereaboutsOf(const Block &block);

} // namespace kernelpad::cpu
