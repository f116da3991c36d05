#pragma once

#include "engine/cpu/decode/Node.h"

// What turns a call through a pointer into direct ones. instructions/ defines it.
namespace kernelpad::cpu {

Node directCallNode(Node indirectCall, std::uint32_t callee); // by its place in the module
Node firstPointerNode(Operand to, Operand pointers); // gives the first active lane's to all
Node equalPointersNode(Operand predicate, Operand left, Operand right);

} // namespace kernelpad::cpu
