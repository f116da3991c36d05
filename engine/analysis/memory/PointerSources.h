#pragma once

#include "engine/ptx/Syntax.h"

#include <functional>
#include <span>
#include <unordered_map>

namespace kernelpad::analysis {

// Where a pointer was made, before any arithmetic on it.
struct PointerSource {
    enum class Kind : std::uint8_t {
        Unknown,
        Frame, // `place` is a variable's offset in the function's frame
        Choice, // among several of the frame's variables
        Parameter, // its index
        Result, // of a load or a call: that statement's index
    };

    Kind kind = Kind::Unknown;
    std::uint64_t place = 0;
    std::uint64_t offset = 0; // within the parameter or result, which may be a struct

    bool operator==(const PointerSource &) const = default;
};

// The register that a statement accesses memory through. Empty if there is none.
std::string_view addressRegisterOf(const ptx::Statement &access);

bool makesFrameAddress(const ptx::Statement &statement);
// The registers whose pointer a statement passes on.
std::vector<std::string_view> pointersBehind(const ptx::Statement &statement);

// Follows registers back through one function of a -G build, where a local variable's address is always made by
// `add %rd, %SP, offset`. A pointer with sources of two kinds is Unknown.
class PointerSources {
public:
    explicit PointerSources(const ptx::Function &function);

    PointerSource of(std::string_view pointer) const;
    // The statement that all of the pointer's values come from, if that is one for which `isStart` holds, and it has
    // not run again since.
    const ptx::Statement *startOf(std::string_view pointer,
                                  const std::function<bool(const ptx::Statement &)> &isStart) const;
    // The statements on the way to any pointer that is stored, passed, returned or chosen by a branch.
    std::vector<const ptx::Statement *> behindKeptPointers() const;
    std::span<const ptx::Statement *const> definitionsOf(std::string_view name) const;

    // The store of the 8 bytes at `offset` in an argument, and its register. Null and empty if there is none.
    std::pair<const ptx::Statement *, std::string_view> argumentOf(const ptx::Statement &call, std::uint64_t index,
                                                                   std::uint64_t offset = 0) const;

private:
    struct End {
        const ptx::Statement *statement = nullptr;
        std::string_view name; // among its results
    };

    struct Ends {
        std::vector<End> all; // empty when a register is never written
        bool mayBeFromEarlierTurn = false; // of a loop
    };

    Ends endsOf(std::string_view pointer, const std::function<bool(const ptx::Statement &)> &isEnd) const;
    PointerSource madeBy(End end) const;

    const ptx::Function &m_function;
    std::unordered_map<std::string_view, std::vector<const ptx::Statement *>> m_definitions;
};

// Calls visit(offset, argument) for each 8-byte element that a load or a store moves.
void forEachPointerSized(const ptx::Statement &access,
                         const std::function<void(std::uint64_t, const ptx::Argument &)> &visit);

} // namespace kernelpad::analysis
