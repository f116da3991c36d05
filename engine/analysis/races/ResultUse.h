#pragma once

#include "engine/analysis/CallPath.h"

// What a thread does with the value that an atomic, a volatile load or a test of an mbarrier gave it, as far as the PTX
// shows.
namespace kernelpad::analysis {

// False when the result of the path's first statement is only passed up the calls and dropped.
bool isResultUsed(const CallPath &path);

// Whether `load` follows `poll` with no branch between and at an address that does not depend on it, so that nothing
// keeps the compiler or the GPU from making it first.
bool mayOvertake(const cpu::Site &load, const cpu::Site &poll);

} // namespace kernelpad::analysis
