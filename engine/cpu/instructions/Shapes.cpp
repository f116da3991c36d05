#include "engine/cpu/instructions/Shapes.h"

#include <cstdlib>

namespace kernelpad::cpu {

bool hasWideVectors()
{
    static const bool has = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")
        && __builtin_cpu_supports("bmi2") && !std::getenv("KERNELPAD_NO_AVX2");
    return has;
}

bool emitLanewise(Decoder &decoder, Handler handler, std::span<const ValueType> types, std::uint32_t mode)
{
    Emission emission{.handler = handler, .destinations = {decoder.destination(0, types[0])}, .mode = mode};
    for (std::size_t index = 1; index < types.size(); ++index)
        emission.sources.push_back(decoder.source(index, types[index]));
    decoder.emit(emission);
    return true;
}

} // namespace kernelpad::cpu
