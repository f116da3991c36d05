#pragma once

#include "engine/cpu/decode/KernelBuilder.h"
#include "engine/cpu/memory/Request.h"

namespace kernelpad::cpu {

// Takes the state space, the ordering, the scope and any advice to caches.
AccessMode takeAccessModifiers(Decoder &decoder);
// Ignores the operand that goes with .L2::cache_hint.
void takeCacheHints(Decoder &decoder);

// Adds the address to the emission's sources, and chooses its handler.
Node accessNode(KernelBuilder &kernel, Emission emission, AddressOperand address, AccessMode mode,
                Handler (*chooseHandler)(std::uint32_t mode));
Node localStoreNode(KernelBuilder &kernel, AddressOperand address, Row value);

// An ld.param or st.param of a parameter by its name. `values` are its elements.
bool accessNamedParameter(Decoder &decoder, const ptx::Argument &address, ValueType type,
                          std::span<const Operand> values);

} // namespace kernelpad::cpu
