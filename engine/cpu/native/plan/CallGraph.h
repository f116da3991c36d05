#pragma once

#include "engine/cpu/decode/KernelBuilder.h"

namespace kernelpad::cpu::native {

// The functions that get code, numbered from the kernel's 0. A call of any other goes to the interpreter.
class CallGraph {
public:
    explicit CallGraph(std::span<const FunctionDraft> drafts);

    std::span<const FunctionDraft *const> functions() const { return m_functions; } // none if the kernel is too large
    std::optional<std::uint32_t> calleeOf(const Node &call) const;
    bool leadsTo(std::uint32_t from, std::uint32_t to) const { return (m_reached[from] >> to & 1) != 0; } // or is it
    bool maySeeLocalMemory(std::uint32_t function) const; // its own or a caller's

private:
    bool admit(const FunctionDraft &draft);

    std::vector<const FunctionDraft *> m_functions;
    std::vector<std::uint64_t> m_reached; // a bit for each function
    std::size_t m_steps = 0;
    std::size_t m_segments = 0;
};

} // namespace kernelpad::cpu::native
