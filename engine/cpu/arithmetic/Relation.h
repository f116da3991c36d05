#pragma once

#include "engine/cpu/decode/Decoder.h"

#include <compare>

namespace kernelpad::cpu {

// A comparison operator, as the set of outcomes for which it holds.
enum class Outcomes : std::uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

inline std::optional<Outcomes> takeOutcomes(Decoder &decoder)
{
    if (const auto choice = decoder.takeOneOf(
            {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"}))
        return static_cast<Outcomes>(*choice + 1);
    if (const auto choice = decoder.takeOneOf({"lo", "ls", "hi", "hs"}))
        return static_cast<Outcomes>(std::array{1, 3, 4, 6}[*choice]);
    return std::nullopt;
}

constexpr bool isAmong(std::partial_ordering order, Outcomes outcomes)
{
    using enum Outcomes;
    const Outcomes outcome = order < 0 ? Less : order == 0 ? Equal : order > 0 ? Greater : Unordered;
    return (static_cast<unsigned>(outcome) & static_cast<unsigned>(outcomes)) != 0;
}

} // namespace kernelpad::cpu
