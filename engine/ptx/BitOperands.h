#pragma once

#include "engine/ptx/Syntax.h"

namespace kernelpad::ptx {

bool multipliesRegisters(const Statement &statement); // two integers

// The operands whose values decide which bits of the others reach a statement's result: a mask, the distance of a
// shift, a selector, a factor, the lanes of a vote.
std::vector<const Argument *> decidingOperandsOf(const Function &function, const Statement &statement);

} // namespace kernelpad::ptx
