#pragma once

#include "engine/cpu/decode/Decoder.h"

namespace kernelpad::cpu {

// The everyday forms, which are tried first.
OpcodeTable integerOpcodes();
OpcodeTable floatOpcodes();
OpcodeTable compareOpcodes();
OpcodeTable moveOpcodes();
OpcodeTable memoryOpcodes();
OpcodeTable atomicOpcodes();
OpcodeTable asyncOpcodes();
OpcodeTable controlOpcodes();
OpcodeTable collectiveOpcodes();
OpcodeTable refusedOpcodes();

// Every other arithmetic, conversion, video and tensor instruction.
std::vector<OpcodeTable> arithmeticOpcodes();

} // namespace kernelpad::cpu
