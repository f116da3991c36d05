#pragma once

#include "engine/analysis/values/BitFlow.h"

#include <boost/container/small_vector.hpp>

namespace kernelpad::analysis {

// A place that holds a value in a call: a register, or one byte of a .param.
using ValueSlot = std::uint32_t;
constexpr ValueSlot definedSlot = 0; // for constants, special registers and addresses of variables
constexpr ValueSlot unusedSlot = 1;
constexpr ValueSlot carrySlot = 2;

struct SlotRange {
    ValueSlot first = unusedSlot;
    std::uint32_t count = 0;
};

// How a statement passes on that a value is undefined.
struct FlowStep {
    enum class Rule : std::uint8_t {
        Any, // a result is undefined when any bit of a source is
        Bitwise,
        Pack, // its sources are the parts of its result, from the lowest
        Unpack,
        Reduce, // in every lane of a group, when the source is in any
        Ballot,
        CountsBlock, // a barrier that reduces a predicate, which is its use
        Matrix,
        Accumulate, // a wgmma, whose results are sources too where its deciding operand holds
        Defined,
        ReadParameter,
        WriteParameter,
        Shuffle,
        Call,
    };

    Rule rule = Rule::Any;
    bool isTransfer = false; // a plain ld or st, whose registers each stand for an equal part of its bytes
    bool isSigned = false; // such a load
    bool isArithmetic = false;
    bool isPrintfArgument = false;
    bool isPrintedString = false; // and points into the frame
    // Of a load or store that adjoins others of its line, as when a struct is copied: the most that this struct can be
    // aligned to. 0 for one that stands alone.
    std::uint8_t copyAlignment = 0;
    std::uint8_t partBits = 0; // of Pack and Unpack
    BitFlow bits;
    // A null one's value cannot be had, since several registers have its name.
    boost::container::small_vector<const ptx::Argument *, 1> deciding;
    ValueSlot guard = definedSlot;
    ValueSlot address = definedSlot;
    ValueSlot sourceAddress = definedSlot; // of a copy
    SlotRange parameter; // the bytes that it reads or writes, or a call's result
    boost::container::small_vector<ValueSlot, 2> results;
    boost::container::small_vector<ValueSlot, 3> sources;
    std::vector<SlotRange> arguments;
};

// A register that some path reads before it is written.
struct UnsetRegister {
    ValueSlot slot = unusedSlot;
    std::string_view name;
    const ptx::Statement *firstRead = nullptr;
    const ptx::Statement *lastWrite = nullptr;
};

// The data flow of one function of a -G build.
struct FlowPlan {
    std::vector<FlowStep> steps; // one for each statement
    std::vector<std::string_view> names; // by slot; empty for a parameter's byte
    std::vector<SlotRange> parameters;
    SlotRange result;

    const FlowStep &stepAt(const cpu::Site &site) const
    {
        static const FlowStep impliedReturn;
        return steps.empty() ? impliedReturn : steps[site.statement - site.function->statements.data()];
    }
};

FlowPlan planFlow(const ptx::Function &function);
std::vector<UnsetRegister> unsetRegistersOf(const ptx::Function &function, const FlowPlan &plan);

} // namespace kernelpad::analysis
