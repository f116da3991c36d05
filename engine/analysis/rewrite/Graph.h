#pragma once

#include "engine/analysis/rewrite/ControlFlow.h"
#include "engine/cpu/execute/Probes.h"

#include <deque>
#include <unordered_map>

// A kernel in single-assignment form. Effects keep their order in their blocks. Pure values have no place until the
// kernel is printed, and two that are alike are one.
namespace kernelpad::rewrite {

using ValueId = std::uint32_t;
using ValueIds = boost::container::small_vector<ValueId, 3>;
constexpr ValueId undefinedValue = 0;

enum class Width : std::uint8_t { Predicate, Narrow, Wide }; // of a register; Narrow is up to 32 bits

enum class Op : std::uint8_t {
    // Printed as numbers.
    Undefined,
    Constant,
    // Pure.
    Other,
    Add, // a constant is always the second operand of the outermost one
    Multiply, // by `bits`
    SignExtend,
    ZeroExtend,
    Extract, // `bytes` bytes from byte `bits` on
    Pack, // two halves of `bytes` bytes each
    Not,
    Select,
    Divide, // or a remainder, of integers of `bytes` bytes
    Parameter, // `bits` has its index in the high half, and the offset in the low
    Symbol, // the address of Graph::symbols[bits]
    Frame, // the address of the .local variable whose first object is `bits`
    Local, // the address of an object
    ThreadIndex,
    BlockIndex,
    // These have a place.
    Result, // a further result of its operand
    Phi,
    Effect, // `bits` of a load is its line of the PTX, or none if it stands for several
    Atomic, // on memory that may be global; `bits` is none, or a load of the same bytes that can take its place
    Shuffle,
    Barrier,
    Check, // traps where its first operand holds; a second is the address whose row of `bits` bytes it checks
    Probe, // `bits` is added to the address
};

struct ProbeForm {
    cpu::ProbeKind kind = cpu::ProbeKind::Load;
    cpu::Space space = cpu::Space::Generic;
    std::uint32_t width = 1;
    std::uint32_t count = 1; // 0 where the statement reports its accesses itself, so that this is not printed
    std::uint32_t stride = 0;
    bool isReloaded = false; // an Update that stands for a later load too
};

struct Value {
    Op op = Op::Undefined;
    Width width = Width::Narrow;
    std::string text; // the statement, with = for each result and ? for each operand
    ValueIds operands;
    std::uint64_t bits = 0;
    std::uint8_t bytes = 0;
    std::uint8_t results = 1; // the others are the Results that follow it
    ValueId root = none; // the shared Symbol or the Local that it seems to point into; accesses check that it does
    BlockId block = 0; // where the source first computes it
    ProbeForm probe;

    bool isNumber() const { return op <= Op::Constant; }
    bool isPure() const { return op > Op::Constant && op < Op::Result; }
};

struct Block {
    enum class End : std::uint8_t { Trap, Exit, Jump, Branch };

    std::vector<ValueId> phis;
    std::vector<ValueId> effects;
    BlockIds predecessors; // in the order of each phi's operands
    End end = End::Trap;
    ValueId condition = none;
    bool endsInGuard = false; // its Branch stands for the predicate of a statement that is no jump
    BlockIds successors; // taken, not taken; each of a Branch has no other predecessor
};

// A value as a sum. `base` is none for a constant.
struct Offset {
    ValueId base = none;
    std::uint64_t bits = 0;
};

class Graph {
public:
    const Value &operator[](ValueId id) const { return values[id]; }
    std::optional<std::uint64_t> bitsOf(ValueId id) const; // of a constant
    Offset split(ValueId id) const;
    bool isKnownAtLaunch(ValueId id, unsigned depth = 0) const; // from its arguments and shape alone
    bool hasOneRoot(ValueId address) const; // which has a root, and cannot have been chosen from among several

    ValueId constant(std::uint64_t bits, Width width = Width::Wide);
    // `further` has the widths of its other results. An effect is not yet in a block.
    ValueId make(Value value, std::span<const Width> further = {});
    ValueId pure(std::string text, Width width, ValueIds operands);
    ValueId phi(BlockId block, Width width, ValueIds operands);
    ValueId check(ValueId isWrong) { return make({.op = Op::Check, .operands = {isWrong}}); }

    ValueId add(Width width, ValueId a, ValueId b);
    ValueId add(Width width, Offset sum);
    ValueId multiply(Width width, ValueId value, std::uint64_t factor);
    ValueId extend(ValueId narrow, bool isSigned);
    ValueId extract(ValueId whole, unsigned first, unsigned bytes); // the bytes above them may be anything
    ValueId pack(ValueId low, ValueId high, unsigned bytesOfEach);
    ValueId invert(ValueId predicate);
    ValueId either(ValueId a, ValueId b); // of predicates
    ValueId select(Width width, ValueId ifTrue, ValueId ifFalse, ValueId predicate);

    BlockId addBlock();
    void link(BlockId from, BlockId to); // as its next successor
    ControlFlow controlFlow() const;
    // What the blocks need, by ValueId.
    std::vector<bool> liveValues(const std::vector<bool> &dropped = {}) const;

    std::deque<Value> values{1};
    std::deque<Block> blocks{1};
    std::vector<const ptx::Variable *> symbols;
    BlockId current = 0;
    std::uint64_t made = 0; // how many values were asked for
    bool hasUnfollowed = false; // statements, in place of which it traps
    ValueId originalValues = none; // the later ones were added by passes

private:
    ValueId commonRoot(std::span<const ValueId> choices) const;

    std::unordered_map<std::string, ValueId> m_pure;
    std::unordered_map<std::uint64_t, ValueId> m_constants;
};

constexpr Width widthOfBytes(std::uint64_t bytes)
{
    return bytes == 0 ? Width::Predicate : bytes > 4 ? Width::Wide : Width::Narrow;
}

constexpr std::string_view typeOf(Width width)
{
    return width == Width::Predicate ? "pred" : width == Width::Wide ? "b64" : "b32";
}

constexpr std::uint64_t extended(std::uint64_t bits, unsigned bytes, bool isSigned)
{
    const unsigned above = 64 - 8 * bytes;
    return isSigned ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << above) >> above)
                    : bits << above >> above;
}

} // namespace kernelpad::rewrite
