#pragma once

#include "engine/cpu/decode/Node.h"

namespace kernelpad::cpu {

Node jumpNode(std::uint32_t label, std::uint32_t site = 0);
Node branchNode(Operand condition, std::uint32_t taken, std::uint32_t notTaken);
Node unwindNode(); // goes on by returning, which empties the host's stack
Node endOfPrologueNode();
Node announcementNode(Operand guard, bool negated); // of the statement, to observers
Node stretchNode(Operand guard, bool negated, std::uint32_t statements); // goes before the last of them
Node lateRefusalNode();

// A call of a function that the module declares and the device provides, such as vprintf.
bool decodeRuntimeCall(Decoder &decoder, std::string_view name, std::span<const Row> results,
                       std::span<const Row> arguments);

} // namespace kernelpad::cpu
