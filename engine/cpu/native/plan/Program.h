#pragma once

#include "engine/cpu/access/WarpAccess.h"
#include "engine/cpu/decode/KernelBuilder.h"
#include "engine/cpu/execute/SharedMargin.h"
#include "engine/cpu/instructions/Atomics.h"
#include "engine/cpu/instructions/Meaning.h"

#include <boost/container/flat_set.hpp>
#include <boost/container/small_vector.hpp>

// A kernel as the code generator sees it. lower() makes it once, and plan() completes a copy for each form of block.
namespace kernelpad::cpu::native {

using Value = std::uint32_t; // a register's place in Program::values
using Values = boost::container::small_vector<Value, 4>;
using Indices = boost::container::flat_set<std::uint32_t>;

constexpr LaneMask lowLanes(unsigned count)
{
    return allLanes >> (warpSize - count);
}

// How a value changes across a warp. Within each run of 8, 16 or 32 lanes it goes up by `stride` from lane to lane,
// wrapping as its type does, so only the first lane of each run is computed. A varying value has no runs.
struct LaneForm {
    static constexpr std::int64_t largestStride = 1 << 24;

    unsigned runLength = warpSize;
    std::int64_t stride = 0;

    static constexpr LaneForm varying() { return {0, 0}; }
    bool isVarying() const { return runLength == 0; }
    bool isFlat() const { return !isVarying() && stride == 0; } // the same within each run
    bool isUniform() const { return runLength == warpSize && stride == 0; }
    auto operator<=>(const LaneForm &) const = default;
};

// A place in the memory of generated code: in each warp's area, or in the one that the warps share.
struct Home {
    bool isInWarp = false;
    std::uint32_t offset = 0;
};

// At its home a predicate is a LaneMask, a varying value a row, and any other has 8 bytes for each run.
struct ValueInfo {
    RowKind kind = RowKind::Narrow;
    Bank bank = Bank::Scratch;
    std::optional<std::uint64_t> constant;
    std::optional<Operand> place; // where the interpreter has it
    std::uint32_t function = 0; // in whose frame

    LaneForm form;
    Home home;
    bool isReadAsVector = false;
    bool isMadeAsVector = false; // even if it is flat, as a float is
    Value original = ptx::none; // of a ScalarLoop's copy of one lane

    unsigned cellBytes() const { return kind == RowKind::Wide ? 8 : 4; }
    bool isRow() const { return form.isVarying() && kind != RowKind::Predicate; }
};

// The bounds of the array that a group of accesses last fell in. All zeros lets nothing pass.
struct ArrayCache {
    std::uint64_t origin; // the key of the lowest access that fits
    std::uint64_t places; // how many do, counted in AccessGroup::unit
    std::uintptr_t data; // what the pointer is for that key
    std::uint64_t lanePlaces; // how many fit for one lane, if AccessGroup::mayOverhang()
};

// Where each lane reads through a section of its own, and those lie a multiple of 1 KiB apart, their lines push each
// other out of the processor's cache. A group then reads copies of the next bytes of each section, side by side.
struct SectionCopies {
    static constexpr std::uint32_t bytesOfLane = 128;
    static constexpr std::int64_t conflictingDistance = 1024;
    static constexpr std::uint32_t noStart = 1U << 31; // far from every offset

    std::array<std::array<std::byte, bytesOfLane>, warpSize> bytes;
    std::array<std::uint32_t, warpSize> starts; // the offset that each lane's copy is for
    std::int32_t delay; // the accesses until the copies are tried again
    std::int32_t credit; // goes up with each use, and down with each copying
};

// Loads and stores of one basic block whose addresses differ only by constants. One Locate step checks them all, and
// gives a pointer into the host's memory for each run of lanes; the first is null if the handlers must do the work.
// Where the address is varying it gives one pointer, a row of offsets, and whether each 4 lanes are neighbours.
struct AccessGroup {
    AccessMode mode;
    Value base = 0;
    Value index = 0;
    std::int64_t offset = 0; // of the first access; the next two count from it
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    bool isWritten = false;
    bool isScalar = false; // as its segment is

    LaneForm form; // of the address
    std::int64_t advance = 0; // as its accesses have
    // What is compared with the ArrayCache is a key: the address, less what is the same throughout the launch,
    // and less the depth of the call in a local address.
    bool keyHasBase = true;
    bool keyIsIndex = false; // not even scaled
    Home cache;
    Value pointer = 0;
    Value offsets = 0;
    Value areNeighbours = 0;
    std::optional<Home> copies; // SectionCopies

    bool hasNarrowAddress() const { return mode.space == Space::Shared || mode.space == Space::Local; }
    // Inactive lanes may lie outside the array.
    bool mayOverhang() const
    {
        return mode.space == Space::Shared && form.stride > 0 && form.stride * warpSize <= sharedMarginBytes;
    }
    unsigned unit() const { return keyIsIndex ? 1 : mode.width(); }
    std::int64_t spanBytes() const { return highest - lowest + mode.width(); }
    // How far beyond its start an offset may lie in a lane's copy.
    std::uint32_t copiedOffsets() const
    {
        return static_cast<std::uint32_t>(SectionCopies::bytesOfLane - spanBytes()) / offsetScale();
    }
    // What an access multiplies the offsets by.
    unsigned offsetScale() const
    {
        return keyIsIndex && mode.scale <= 8 && std::has_single_bit(mode.scale) ? mode.scale : 1;
    }
};

struct NextUse {
    static constexpr std::uint32_t never = ~0U;
    static constexpr std::uint32_t later = never - 1; // but not by this basic block's own code

    Value value;
    std::uint32_t step;
};

struct Update {
    AtomicOperation operation;
    ValueType type;
};

// What one core's threads have added to a global integer, as the last thing they did, and memory does not yet have.
struct PendingSum {
    void *cell;
    std::uint64_t sum;
};

struct Step {
    Meaning meaning;
    const Instruction *instruction = nullptr;
    Values results;
    Values sources;
    bool isLanewise = false; // each lane's results follow from its own sources
    bool mayWriteShared = false;
    bool isSwap = false; // a compare-and-swap of 4 or 8 bytes. In a ScalarLoop it may be a Store with a result.
    std::optional<Update> update; // of a Store that is an atomic
    std::optional<Home> pendingSum; // of such an atomic, for a launch on several cores
    bool mayPoll = false; // an atomic or a volatile load, in a loop
    std::int64_t advance = 0; // of an access in a CountedLoop: in bytes, from one pass to the next

    std::uint32_t call = ptx::none; // among Program::calls
    std::uint32_t group = ptx::none;
    Value preloaded = ptx::none; // what a Load gives if its group's check passed
    std::optional<Meaning> comparison; // of a Select or a Branch: its condition, of its last two sources
    boost::container::small_vector<NextUse, 4> nextUses; // of its operands

    Operation operation() const { return meaning.operation; }
    bool isAccess() const { return operation() == Operation::Load || operation() == Operation::Store; }
    AccessMode accessMode() const { return std::bit_cast<AccessMode>(instruction->mode); }
    bool isFloating() const
    {
        return (!isInteger(meaning.type) && meaning.type != ValueType::Pred) || operation() == Operation::ToFloat
            || operation() == Operation::ToDouble;
    }
};

// A loop of one segment in which the addresses and the exit's test go up by constants. After a pass, the Runner can
// tell what the others will touch.
struct CountedLoop {
    struct Term {
        Value value;
        std::int64_t factor;

        bool operator==(const Term &) const = default;
    };

    // In the nth pass after this one, from 0, it is the sum of the terms as they are now, plus offset + n * advance.
    struct Comparand {
        std::vector<Term> terms;
        std::int64_t offset = 0;
        std::int64_t advance = 0;
    };

    Meaning comparison;
    std::array<Comparand, 2> comparands;
    bool exitsIfHolds;
    // What a pass changes for the next: the values that go up by a constant, each with its advance, and the others.
    std::vector<Term> counters;
    Values accumulators;
    Home delay; // the passes until the Runner is asked again
};

// A basic block. As in the interpreter, the lanes that are furthest behind run, and the others wait at later segments.
struct Segment {
    std::vector<Step> steps; // the last is a Jump, a Branch, an Exit, a Return, a LeaveLoop or Interpreted
    std::vector<std::uint32_t> successors;
    std::uint32_t function = 0;

    Indices live; // the values of the Frame bank that a thread needs at its start
    Indices waiting; // the segments where lanes may be waiting while this one runs
    Indices kept; // the values that those lanes need, so that a write must leave their cells alone
    // Of the head of a loop that is this one segment, or is scalar: those that each pass changes for the next.
    Values carried;
    std::uint32_t latch = ptx::none; // which hands them back in registers
    bool isWhole = false; // every lane is active
    bool usesAvx512 = false;
    bool onlyFollows = false; // lanes come to it only from the segment before, whose registers it can use
    bool isScalar = false; // one lane is active, and every value is uniform
    bool takesRegisters = false; // it is scalar, and the segments that lead to it leave their values in registers
    std::optional<CountedLoop> counted;
    std::uint32_t streamLoop = ptx::none; // that does many of this loop's passes at once
    unsigned streamLanes = 0; // of a StreamLoop's body
    std::optional<Home> waiters; // a LaneMask
    std::uint32_t scalarLoop = ptx::none; // the one that copies the loop which starts here, or that this leaves
    std::uint32_t loopExit = ptx::none; // where a lane that leaves it goes on

    const Instruction *start() const { return steps.front().instruction; }
    bool onlyExits() const { return steps.front().operation() == Operation::Exit; }
};

// A scalar CountedLoop whose passes do the same to neighbouring elements. Its body does that to many at once, as lanes.
// It has no checks, since the Runner makes them for all the rounds before the first.
struct StreamLoop {
    // An access of the body, and where the loop has the one for each element of a pass.
    struct Stream {
        std::uint32_t group;
        std::vector<std::uint32_t> steps;
    };

    // An integer that the elements are combined into, in any order. Each lane of the body has a part of it.
    struct Reduction {
        Value total;
        Value parts;
        Operation operation; // Add, Minimum, Maximum, And, Or or Xor
        bool isSigned;
    };

    std::uint32_t loop; // its segment
    unsigned elementsInPass;
    Segment body; // has no last step
    std::vector<Stream> streams;
    std::vector<Reduction> reductions;
    Indices fixedGroups; // of the loop's stores to one address, which the body leaves to the last pass
    Value rounds = 0; // that are left
};

// A copy of a loop, for one lane. When few lanes are left in the loop, each in turn runs the copy to its end. Those are
// several only if their order leaves no trace in memory, or the loop only retries a compare-and-swap.
struct ScalarLoop {
    // The lanes that have had their turn share a new value in `original`, and the others its old one here.
    struct Snapshot {
        Value original;
        Value before;
    };

    std::uint32_t head = 0; // of the original
    std::uint32_t start = 0; // of the copy
    unsigned mostLanes = 1;
    Value expected = ptx::none; // of a retry loop: any number of lanes take turns if they agree on it
    unsigned mostChunks = 0; // of a CountedLoop: so many lanes take turns if each keeps to a chunk of memory of its own
    std::vector<Snapshot> snapshots;
    std::vector<Value> inputs;
    std::vector<Value> changed; // of the Frame bank
    Indices places; // where lanes may be waiting afterwards
};

// The kernel, or a function that is not inlined. The lanes that call it all return together, from its last segment.
struct Function {
    const FunctionCode *code = nullptr;
    std::uint32_t entry = 0; // its first segment
    Values arguments; // these two are of no frame, and only carry values to the function and back
    Values results;
};

// A function's values have only one home each, so a call that may enter its caller again saves them in its record.
struct CallSite {
    struct Saved {
        Home home;
        std::uint32_t bytes;
        bool isWaiters = false; // which the callee must find empty
        std::uint32_t offset = 0; // in the record
    };

    std::uint32_t caller;
    std::uint32_t callee;
    bool isRecursive;
    std::vector<Saved> saved;
};

struct BlockForm {
    unsigned threads = warpSize; // in its first warp
    bool hasShorterWarp = false; // at its end
    bool hasOneWarp = false;
    bool mayUseAvx512 = false;
    std::vector<LaneForm> warpForms; // of Program::warpValues

    auto operator<=>(const BlockForm &) const = default;
};

struct Program {
    std::vector<ValueInfo> values;
    std::vector<Value> warpValues; // those of the Warp bank
    Segment prologue; // fills the Block bank, and has no last step
    std::vector<Segment> segments;
    std::uint32_t scratchBytes = 0;
    std::vector<Function> functions;
    std::vector<CallSite> calls;
    std::vector<std::pair<Home, RowKind>> pendingSums;
    bool hasProbes = false;
    bool hasBarrier = false;

    unsigned threads = warpSize; // in the first warp
    unsigned lanes = warpSize; // that are computed: 1, 8, 16 or 32
    bool hasOneWarp = false;
    bool mayUseAvx512 = false;
    Value budget = 0; // in bytes of the interpreter's instructions, until the warp lets the others run
    std::vector<ScalarLoop> scalarLoops;
    std::vector<StreamLoop> streamLoops;
    std::vector<AccessGroup> groups;
    Home staging; // rows for operands that have none of their own
    std::uint32_t sharedAreaBytes = 0;
    std::uint32_t warpAreaBytes = 0;
    std::uint32_t recordBytes = 0; // of every call
};

// The room at the start of each area and of each call's record, for run/.
constexpr std::uint32_t areaHeaderBytes = 64;
constexpr std::uint32_t recordHeaderBytes = 40;

// Of an operation that is lanewise. If not, its handler computes the rows.
bool hasVectorCode(const Program &program, const Step &step);

// These give nothing for a kernel that is better interpreted.
std::optional<Program> lower(KernelBuilder &kernel, std::span<const FunctionDraft> drafts);
std::optional<Program> plan(Program program, const BlockForm &block);

} // namespace kernelpad::cpu::native
