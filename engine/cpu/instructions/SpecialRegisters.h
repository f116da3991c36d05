#pragma once

#include "engine/cpu/decode/Decoder.h"

namespace kernelpad::cpu {

// %tid and x. Nothing when there is no such register.
std::optional<Operand> specialRegister(Decoder &decoder, std::string_view name, std::string_view axis);

} // namespace kernelpad::cpu
