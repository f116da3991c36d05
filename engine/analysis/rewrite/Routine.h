#pragma once

#include "engine/analysis/rewrite/PromotedMemory.h"
#include "engine/analysis/rewrite/SourceFacts.h"

#include <boost/dynamic_bitset.hpp>

// A PTX function with its names looked up, ready to be gone through once for each call and each unrolled turn.
namespace kernelpad::rewrite {

// A local variable, the part of a frame between two, or a .param of a call.
struct Object {
    std::uint64_t start = 0; // in its .local variable
    std::uint64_t bytes = 0;
    const Type *type = nullptr; // of a variable
    bool isParameter = false;
    bool isLast = false; // of its .local variable
    bool isInMemory = false; // its address is needed, so it cannot be promoted
    bool isAlive = false; // its function is being called
};

struct Source {
    enum class Kind : std::uint8_t { Number, Register, Special, Symbol, Frame, Object, KernelParameter };

    Kind kind = Kind::Number;
    bool negated = false;
    std::uint32_t index = 0; // of the register, the module's symbol, the (first) object or the parameter
    std::uint64_t bits = 0; // the number, or what is added to the address
    const ptx::Argument *written = nullptr;
};

// An access must start within `bytes` of the address in a register.
struct Bound {
    std::uint32_t start = 0;
    std::uint64_t bytes = 0;
    ptx::IndexedRow::Basis basis = ptx::IndexedRow::Basis::Code;
    std::uint32_t argument = 0; // of a call, whose accesses through it are meant
};

struct Step {
    enum class Rule : std::uint8_t {
        Unsupported,
        Ignored,
        Move,
        Pure,
        Unset, // its result, or with none the object that is its source
        Effect,
        ConvertAddress,
        Load,
        Store,
        Atomic,
        MatrixMove, // these three report their accesses themselves
        Texture,
        Copy,
        CopyGroup, // a commit or a wait
        Shuffle,
        WarpSync,
        Fence,
        Barrier,
        Call,
    };

    const ptx::Statement *statement = nullptr;
    Rule rule = Rule::Unsupported;
    std::string operation; // "ld.u32", without the space of an access
    std::string arguments; // as in Value::text, with @ for the address
    std::optional<ptx::ValueType> type;
    cpu::Space space = cpu::Space::Generic;
    boost::container::small_vector<std::uint32_t, 2> results; // registers; for a call, its result's object
    boost::container::small_vector<Source, 3> sources; // the address comes first
    std::vector<Bound> bounds;
    boost::container::small_vector<std::uint32_t, 1> parameters; // that the address, or each argument, comes from
    std::vector<std::pair<std::uint32_t, bool>> restricts; // as in InlinedRestricts
    analysis::RowFlow row;
    const ptx::Function *callee = nullptr;

    bool has(std::string_view modifier) const;
    unsigned accessBytes() const; // of a load, a store or an atomic
};

struct RoutineBlock {
    enum class End : std::uint8_t { Jump, Branch, Return, Exit };

    std::vector<Step> steps;
    End end = End::Jump;
    Source condition;
    bool endsInGuard = false; // as in Block
    boost::dynamic_bitset<> live; // the registers whose values it or a later block needs

    // Of a loop's header.
    std::vector<BlockId> members; // in order, with only the header of each inner loop
    boost::dynamic_bitset<> assigned;
    std::vector<Place> changedPlaces;
    bool staysRolled = false;
};

struct Routine {
    std::vector<RoutineBlock> blocks;
    ControlFlow flow;
    std::vector<BlockId> members; // outside all loops
    std::vector<Width> registers;
    std::vector<ObjectId> objects;
    std::vector<ObjectId> parameters;
    std::vector<bool> isRestrict; // by parameter; empty when none is
    ObjectId result = none;
    ObjectId registerRows = none; // holds no bytes, only the rows of the registers
    std::map<std::uint32_t, std::uint32_t> rowSlots; // there, by register
    bool isSupported = true;
    bool isRunning = false;
};

// What all the functions of a kernel share.
struct RoutineSetting {
    const ptx::Module &module;
    const SourceFacts &facts;
    std::vector<Object> objects;
    std::vector<const ptx::Variable *> symbols;
    // The Locals and shared Symbols that pointers to rows are stored in, with the shortest such row.
    std::map<std::pair<Op, std::uint64_t>, std::uint64_t> rowHolders;
};

Routine prepareRoutine(const ptx::Function &function, RoutineSetting &setting);

} // namespace kernelpad::rewrite
