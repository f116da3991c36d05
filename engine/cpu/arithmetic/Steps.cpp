#include "engine/cpu/arithmetic/Steps.h"

#include <algorithm>

namespace kernelpad::cpu {

bool emitSteps(Decoder &decoder, std::vector<Operand> sources, const std::vector<Step> &steps)
{
    for (const Step &step : steps) {
        const Operand result =
            &step == &steps.back() ? decoder.destination(0, step.result) : decoder.temporary(step.result);
        decoder.emit({.handler = step.handler, .destinations = {result}, .sources = sources, .mode = step.mode});
        sources = {result};
    }
    return true;
}

std::vector<Operand> sourcesOf(Decoder &decoder, ValueType type, std::size_t count)
{
    std::vector<Operand> sources;
    for (std::size_t index = 1; index <= count; ++index)
        sources.push_back(decoder.source(index, type));
    return sources;
}

std::optional<ValueType> takeTypeAmong(Decoder &decoder, std::initializer_list<ValueType> types)
{
    const auto type = decoder.takeType();
    return type && std::ranges::contains(types, *type) ? type : std::nullopt;
}

bool takeSignedness(Decoder &decoder)
{
    const auto choice = decoder.takeOneOf({"u32", "s32"});
    return choice ? *choice == 1 : decoder.reject("expected .u32 or .s32");
}

} // namespace kernelpad::cpu
