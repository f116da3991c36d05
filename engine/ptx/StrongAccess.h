#pragma once

#include "engine/ptx/Syntax.h"

#include <algorithm>
#include <array>

namespace kernelpad::ptx {

// A load with one of these sees what other threads store meanwhile, so a loop may poll with it.
constexpr std::array<std::string_view, 4> strongModifiers{"volatile", "cv", "relaxed", "acquire"};

inline bool isStrong(const Statement &access)
{
    return std::ranges::find_first_of(access.modifiers, strongModifiers) != access.modifiers.end();
}

} // namespace kernelpad::ptx
