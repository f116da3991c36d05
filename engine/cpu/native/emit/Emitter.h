#pragma once

#include "engine/cpu/instructions/Shuffle.h"
#include "engine/cpu/native/emit/RegisterCache.h"

#include <functional>

namespace kernelpad::cpu::native {

// A load or a store whose group has been located.
struct Access {
    const AccessGroup &group;
    AccessMode mode;
    std::int64_t offset; // from the group's pointer
    std::int64_t stride; // in the host's memory
    bool addsIndex; // the pointer is the array's, and the index is in rax

    unsigned bytes() const { return mode.elementBytes(); }
    bool isContiguous() const { return stride == bytes() && mode.count == 1 && !group.form.isVarying(); }

    Xbyak::RegExp addressOf(const Reg64 &pointer, unsigned lane, unsigned element = 0) const
    {
        const unsigned inRun = group.form.isVarying() ? 0 : lane % group.form.runLength;
        const Xbyak::RegExp address = pointer + static_cast<std::size_t>(offset + inRun * stride + element * bytes());
        return addsIndex ? address + Xbyak::util::rax * static_cast<int>(group.offsetScale()) : address;
    }
};

// Generates a program's code, step by step for all of a warp's lanes, so that accesses keep the interpreter's order.
// A function that returns bool emits nothing and returns false for a step that it has no code for.
class Emitter : private RegisterCache {
public:
    explicit Emitter(Code &code);

    void emitProgram();

private:
    // Code for a rare case, out of the way. It starts and ends with every value at its home.
    struct Detour {
        Label start;
        Label end;
        Contents before;
        Contents after;
        const Segment *segment;
        std::span<const Step> steps;
        std::function<void()> work;
    };

    // The rest of a scalar segment after a check has failed, with handlers for all its accesses. The segment's own
    // accesses then need not test their pointers.
    struct SlowPath {
        const Segment *segment;
        std::map<const Step *, Label> entries; // before these steps, with every value at its home
        Label end; // before the last step
        Contents after;
    };

    // Of the processor, after a comparison that holds.
    enum class Flag : std::uint8_t { Zero, NotZero, Less, Greater, Below, Above, NotBelow };

    const Step &step() const { return m_steps.front(); }
    Value source(std::size_t index) const { return step().sources[index]; }
    Value result() const { return step().results[0]; }
    std::uint32_t indexOfSegment() const { return static_cast<std::uint32_t>(m_segment - m_program.segments.data()); }
    std::uint32_t localStride() const { return m_program.functions[m_segment->function].code->localStride; }
    LaneMask wholeMask() const { return lowLanes(m_program.threads); }
    unsigned runLengthOf(LaneForm form) const { return std::min(form.runLength, m_lanes); }

    // Emitter.cpp
    void enter(const Segment &segment);
    void emitSegment(std::uint32_t index);
    void emitSteps(const Segment &segment);
    void emitStepAndRejoin(const std::function<void()> &emit);
    void emitStep();
    void emitSlowPaths();
    void emitDetours();
    // It takes the place of the rest of the step. Between this and the last jump to it, no piece may be evicted or set.
    const Label &detour(std::function<void()> work);
    const Label &detourTo(Service service);
    // Code out of the way, which may not use the cache. That of asideAndBack() goes on after `jump`.
    const Label &aside(std::function<void()> work);
    void asideAndBack(const std::function<void(const Label &)> &jump, const std::function<void()> &work);
    void callService(Service service);
    // Gives `compute` each vector's first lane and a register for the result.
    void eachVector(Value result, const std::function<void(unsigned lane, const Ymm &to)> &compute);
    void defineVector(Value value, unsigned lane, const Ymm &fresh);
    void definePredicate(Value value, const Reg64 &fresh);

    // ControlFlow.cpp
    Address warpField(std::size_t offset) { return dword[rbp + offset]; }
    Address waitersAt(std::uint32_t segment) { return dword[at(*m_program.segments[segment].waiters)]; }
    void emitEntry();
    void emitNextBlock(const Label &prologue);
    void emitNextWarp();
    Label &addStop(Stop::Kind kind, const Instruction *instruction);
    void emitEdge(std::uint32_t target, const Indices &waiting, bool mayFallThrough);
    void charge(std::ptrdiff_t instructions); // sets the sign flag if the warp must pause
    void chargeBackEdge(std::uint32_t target);
    void emitBranch();
    // These take the condition from the flag, or else from eax.
    void splitLanes(std::optional<Flag> flag, std::uint32_t later, const Label &ifAllLater);
    void repeatLoop(std::optional<Flag> flag, std::uint32_t head, std::uint32_t later);
    void emitScalarEdge(std::uint32_t target); // forward, and with an empty cache afterwards
    void emitScalarBranch(Flag flag);
    void runFirstOf(const Indices &places); // where any lanes wait
    void emitExit();
    void emitBarrier();
    void emitSkipMark();
    void gatherLiveLanes(bool mustSucceed);

    // Calls.cpp
    void emitCall();
    void emitEnter();
    void emitReturn();
    void emitFirstLane();
    void copyBytes(const Xbyak::RegExp &to, const Xbyak::RegExp &from, std::uint32_t bytes); // changes rax and vec15

    // LaneTurns.cpp
    void jumpIfFewLanes(const ScalarLoop &loop, const Label &label);
    void jumpIfLanesAgree(Value row, const Label &label); // which must be at its home
    void enterScalarLoop(const ScalarLoop &loop, Label &nextLane);
    void leaveScalarLoop();
    // At the end of a pass through a CountedLoop, when that is due. Jumps if `answer` is then zero, or is not.
    void askRunner(Service service, Home answer, Flag flag, const Label &label);
    void emitStreamLoop(const StreamLoop &loop);
    void combineParts(const StreamLoop::Reduction &reduction); // from home to home
    void takeLane(Value copy, const ValueInfo &original);
    void returnLane(Value copy);

    // Scalars.cpp
    bool emitScalar();
    void emitScalarRun(unsigned lane, const Reg64 &to);
    void emitScalarSelection(unsigned lane, const Reg64 &to);
    void emitScalarShift(unsigned lane, const Reg64 &to);
    void emitScalarDivision(unsigned lane, const Reg64 &to);
    // Gives `use` an immediate if the value fits one, and else a register.
    template <class Use>
    void withScalar(Value value, unsigned lane, const Reg64 &spare, Use use)
    {
        const auto constant = info(value).constant;
        if (constant && (!isWide(value) || *constant + (1U << 31) <= ~0U))
            use(static_cast<std::uint32_t>(*constant));
        else
            use(sized(scalar(value, lane, spare), isWide(value)));
    }
    // Leaves the run's last lane in `last`.
    void jumpIfRunWraps(const Reg64 &last, Value value, unsigned lane, unsigned length, bool isSigned,
                        const Label &label);
    void emitPredicateLogic();

    // Integers.cpp
    bool emitIntegers();
    void emitIntegerVector(unsigned lane, const Ymm &to);
    void combineIntegers(Operation operation, const Ymm &to, const Ymm &left, const Xbyak::Operand &right);
    void multiplyIntegers(unsigned lane, const Ymm &to);
    void multiplyHigh(unsigned lane, const Ymm &to);
    void shiftIntegers(unsigned lane, const Ymm &to);
    void divideIntegers(unsigned lane, const Ymm &to);
    void chooseWideExtreme(unsigned lane, const Ymm &to);

    // Bits.cpp
    void extractField(unsigned lane, const Ymm &to);
    void insertField(unsigned lane, const Ymm &to);
    void countOnes(unsigned lane, const Ymm &to);
    void findTopBit(unsigned lane, const Ymm &to);
    void reverseBits(unsigned lane, const Ymm &to);
    void permuteBytes(unsigned lane, const Ymm &to);
    void lookUpNibbles(const Ymm &to, const Ymm &bytes, const Words &forLow, const Words &forHigh);
    Address withinCells(std::uint32_t selectors); // for vpshufb

    // Shuffles.cpp
    bool emitShuffle();
    void shuffleByConstant(Shuffle shuffle, std::uint32_t bounds, const Reg64 &inRange);
    void shuffleByRegister(Shuffle shuffle, std::uint32_t bounds, const Reg64 &inRange);

    // Floats.cpp
    bool fusesDownward() const;
    void emitFloats();
    void emitFloatVector(unsigned lane, const Ymm &to);
    void combineFloats(Operation operation, const Ymm &to, const Ymm &left, const Xbyak::Operand &right);
    void chooseExtreme(unsigned lane, const Ymm &to);
    void raiseTwo(unsigned lane, const Ymm &to);
    void ifAnyNan(bool isDouble, const Ymm &first, const Ymm &second, const std::function<void()> &work);
    void replaceNan(const Ymm &to, const Ymm &original, bool isDouble);

    // Conversions.cpp
    void convertToFloats(unsigned lane, const Ymm &to);
    void convertToDoubles(unsigned lane, const Ymm &to);
    void convertToIntegers(unsigned lane, const Ymm &to);
    void convertToHalves(unsigned lane, const Ymm &to);

    // Comparisons.cpp
    void emitComparison();
    void compareFirstCells(bool isDouble, const Ymm &first, const Ymm &second); // as vucomiss does
    void compareFlat(const Reg64 &to, unsigned length);
    void compareAffine(const Reg64 &to, unsigned length);
    void compareVectors(const Reg64 &to);
    Flag compareScalars(const Meaning &comparison, Value left, Value right, unsigned lane); // changes rax and rcx
    void jumpIf(Flag flag, bool holds, const Label &label);
    void jumpUnless(const Reg64 &value, const Label &label); // it is not zero
    void moveIf(Flag flag, const Reg &to, const Reg &from);
    // Sets the condition.
    void compareVector(const Meaning &comparison, Value left, Value right, unsigned lane);
    void definePredicateInMode(const Reg64 &to);

    // Locations.cpp
    void locateRuns(const AccessGroup &group);
    void checkActiveLanes(const AccessGroup &group, unsigned lane, const Reg64 &key, const Label &ifOutside);
    void locateLanes(const AccessGroup &group);
    void locateInCopies(const AccessGroup &group); // with every value at its home
    void emitKeys(const AccessGroup &group, unsigned lane, const Ymm &to, const Ymm &origin);
    bool mayLeaveIndex(const AccessGroup &group) const;
    const Label &detourToFindArray(const AccessGroup &group);
    Access checkedAccess();
    Xbyak::RegExp offsetsOf(const AccessGroup &group) const { return at(info(group.offsets).home); }

    // Loads.cpp
    void emitLoad();
    void loadCells(const Access &access, const Ymm &to, unsigned lane, unsigned element);
    void inParts(const Access &access, const Ymm &to, unsigned lane,
                 const std::function<void(const Ymm &, unsigned)> &load);
    Xbyak::RegExp addressOfLane(const Access &access, const Reg64 &pointer, unsigned lane);
    void loadScalarCell(const Access &access, const Reg64 &to, const Xbyak::RegExp &address);
    void loadNeighbours(const Access &access, const Ymm &to, const Xbyak::Operand &from);
    // These three fill 32 bytes, and change ymm15.
    void loadFours(const Access &access, const Ymm &to, const Reg64 &pointer, unsigned lane);
    bool loadNearby(const Access &access, const Ymm &to, const Xbyak::RegExp &first);
    void loadEach(const Access &access, const Ymm &to, const Reg64 &pointer, unsigned lane, unsigned element);
    void loadTransposed(const Access &access);

    // Stores.cpp
    struct StoredRows;
    void emitStore();
    StoredRows storedRows(const Access &access);
    void storeNeighbours(unsigned bytes, const Xbyak::RegExp &address, const Xmm &cells);
    void storeMasked(const Access &access);
    // For these three, `cell` is the first lane's place in a row.
    void storeLane(const StoredRows &stored, const Xbyak::RegExp &cell, const Xbyak::RegExp &address);
    void storeFourNeighbours(const StoredRows &stored, const Xbyak::RegExp &cell, const Xbyak::RegExp &address);
    void storeFourLanes(const StoredRows &stored, const Xbyak::RegExp &cell,
                        const std::function<Xbyak::RegExp(unsigned)> &addressOf);
    void storeAllLanes(const Access &access);
    void storeSomeLanes(const Access &access);
    void scatter(const Access &access);
    void eachLaneInEdx(const std::function<void()> &withLaneInRcx);

    // Updates.cpp
    void emitSwap();
    void emitUpdate();
    bool mayUpdateWithLock() const;
    void turnToPendingSum(const Reg64 &cell); // if other cores run; changes rax and rsi
    // With the value in rsi. They change it, and rax. Given `retry`, it takes a lock, and goes there if it was too
    // late.
    void updateCell(const Address &cell, const Reg &old, const Xbyak::Operand &second, const Label *retry = nullptr);
    void addToFloat(const Address &cell, const Reg &old);
    void addToDouble(const Address &cell, const Reg &old);

    Code &m_code;
    const Segment *m_segment = nullptr;
    std::span<const Step> m_steps; // the current one and the rest of its segment
    std::vector<Label> m_segmentLabels;
    std::vector<std::array<Label, 2>> m_scalarLoopLabels; // its entry, and the next lane's turn
    std::vector<Label> m_streamLabels;
    std::deque<Label> m_stopLabels;
    std::vector<std::optional<Contents>> m_entryContents; // of the segments that take registers
    std::deque<Detour> m_detours;
    bool m_leftIndex = false; // the step before, a Locate, for this access to add
    std::deque<SlowPath> m_slowPaths;
    SlowPath *m_slowPath = nullptr; // of the current segment, until a handler may have cleared its pointers
    std::deque<std::pair<Label, std::function<void()>>> m_laterCode;
    Label m_endRound;
    std::optional<Label> m_loopStart; // of the current loop, with its carried values in registers
    Contents m_carried;
};

} // namespace kernelpad::cpu::native
