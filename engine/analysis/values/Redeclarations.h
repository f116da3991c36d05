#pragma once

#include "engine/debug/DebugInfo.h"
#include "engine/ptx/Syntax.h"

namespace kernelpad::analysis {

// A variable of a loop's body starts each turn unset, though the compiler lets it keep its value.
struct Redeclaration {
    // One that leads into the scope of a variable in the frame, or the mov that takes a register into the next turn.
    const ptx::Statement *statement = nullptr;
    const debug::LocalVariable *variable = nullptr;
};

std::vector<Redeclaration> redeclarationsIn(const ptx::Function &function, const debug::Function *described);

} // namespace kernelpad::analysis
