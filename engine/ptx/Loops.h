#pragma once

#include "engine/ptx/Syntax.h"

namespace kernelpad::ptx {

// From a label to a later branch back to it.
struct Loop {
    const Statement *first = nullptr;
    const Statement *last = nullptr;

    bool contains(const Statement &statement) const { return first <= &statement && &statement <= last; }
};

std::vector<Loop> loopsOf(const Function &function);

} // namespace kernelpad::ptx
