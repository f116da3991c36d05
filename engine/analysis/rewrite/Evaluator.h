#pragma once

#include "engine/analysis/rewrite/Routine.h"

namespace kernelpad::rewrite {

// Builds a kernel's Graph by going through its statements with values in place of numbers. That inlines every call,
// unrolls the loops whose turns are known and keeps local variables in values. No access to global or shared memory
// is dropped, and each gets a probe. What it cannot follow becomes a trap.
class Evaluator {
public:
    using Routines = std::map<const ptx::Function *, std::deque<Routine>>; // one for each level of recursion

    // The Graph is of no use if it needs the address of an object that is not `isInMemory`.
    Evaluator(const ptx::Function &kernel, RoutineSetting &setting, Routines &routines);

    std::optional<Graph> run() &&; // nothing when the kernel is too large

private:
    // Whether a thread has done, since its last barrier, what makes skipping the next one a mistake.
    static constexpr Place hasWorked{none, 0, 4};

    struct Path {
        BlockId block = 0; // which has no end yet
        std::vector<ValueId> registers;
        PromotedMemory memory;
    };

    struct Call {
        Routine &routine;
        std::vector<std::vector<Path>> waiting; // at each block, and last those that have returned
        std::vector<unsigned> knownTurns; // for each loop, how often a constant has kept it going
    };

    using Pointers = std::vector<std::pair<ValueId, bool>>; // and whether each is __restrict__
    using PassedRows = std::vector<std::pair<ValueId, Bound>>; // where each starts

    struct Checkpoint {
        std::size_t blocks = 0;
        std::size_t effects = 0; // of the block before the loop
        std::vector<std::size_t> waiting;
    };

    // Calls and loops: Evaluator.cpp.
    std::optional<Path> runFunction(Routine &routine, Path path);
    void runMembers(Call &call, std::span<const BlockId> members);
    void runBlock(Call &call, BlockId id, Path path);
    void runTurn(Call &call, BlockId header, Path path);
    bool unrollLoop(Call &call, BlockId header, const Path &entry);
    bool keepLoop(Call &call, BlockId header, const Path &entry);
    Checkpoint checkpoint(const Call &call, const Path &entry) const;
    void rollBack(Call &call, const Checkpoint &to, const Path &entry);
    std::optional<Path> join(Call &call, BlockId id);
    Path branchOff(Path path);
    void exit(const Path &path);
    void noteUnfollowed(const Step &step);
    void renew(ObjectId id, Path &path); // so that it is unset
    bool callFunction(const Step &step, Path &path);
    Routine *routineOf(const ptx::Function &function); // one that is not running; null where it recurses too far
    bool isTooLarge() const;

    // Single statements: Statements.cpp. Those that give a bool give false for what they cannot follow.
    bool runStep(const Routine &routine, const Step &step, Path &path);
    ValueId valueOf(const Source &source, const Path &path);
    ValueId specialValue(const ptx::Argument &name);
    ValueId addressOf(ObjectId object);
    ValueId withinFrame(ValueId address);
    bool runPure(const Routine &routine, const Step &step, Path &path, ValueIds operands);
    ValueId emit(const Routine &routine, const Step &step, Path &path, Value value);
    bool takeResults(const Routine &routine, const Step &step, Path &path, ValueId maker);
    ValueId append(ValueId effect);
    void probeWarpSync(ValueId mask);
    void requireShuffleWidth(ValueId bounds);
    void noteWork(Path &path, bool isVisible);

    // Loads, stores and atomics: Accesses.cpp.
    bool access(const Routine &routine, const Step &step, Path &path, ValueIds operands);
    ValueId wholeAddress(const Step &step, ValueId operand);
    bool readKernelParameter(const Routine &routine, const Step &step, Path &path);
    bool accessPromoted(const Routine &routine, const Step &step, Path &path, const ValueIds &operands, Offset address);
    void requireApart(const Pointers &pointers);
    PassedRows rowsAround(const Step &step, const Path &path) const;
    void checkRow(ValueId address, ValueId start, const Bound &bound, unsigned width);
    ValueId isOutside(ValueId address, ValueId start, std::uint64_t bytes);
    std::pair<Offset, ValueId> sharedAddress(Offset address);
    void probe(ProbeForm form, Offset address);

    // Pointers to rows that are kept: RowPointers.cpp.
    bool runStepWithRows(Routine &routine, const Step &step, Path &path);
    KeptRow rowOf(const Routine &routine, const Source &source, const Path &path);
    void setRow(Routine &routine, std::uint32_t result, KeptRow row, Path &path);
    void moveRows(Routine &routine, const Step &step, Path &path, ValueId address);
    void storeRow(ValueId address, ValueId value, KeptRow row);
    std::uint64_t rowBytesLoadedFrom(const Step &step, ValueId address, const Path &path);

    // Transfers.cpp.
    bool transfer(const Routine &routine, const Step &step, Path &path, ValueIds operands);
    void groupCopies(const Step &step, const ValueIds &operands);

    const ptx::Function &m_kernel;
    RoutineSetting &m_setting;
    Routines &m_routines;
    Graph m_graph;
    std::map<std::tuple<BlockId, ValueId, std::string>, ValueId> m_loads; // since the last store or synchronisation
    PassedRows m_passedRows; // to the function that is running
    std::uint64_t m_steps = 0;
    std::uint64_t m_indexedAccesses = 0; // to promoted objects
    unsigned m_depth = 0;
    unsigned m_recursiveCalls = 0;
    bool m_hasSeenBarrier = false;
};

} // namespace kernelpad::rewrite
