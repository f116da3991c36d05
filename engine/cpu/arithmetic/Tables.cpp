#include "engine/cpu/instructions/Opcodes.h"

namespace kernelpad::cpu {

std::vector<OpcodeTable> arithmeticOpcodes()
{
    return {};
}

} // namespace kernelpad::cpu
