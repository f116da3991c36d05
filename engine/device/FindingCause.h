#pragma once

#include "engine/device/FindingKind.h"
#include "engine/device/ProgramCause.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kernelpad {

// What a Finding knows besides its places, threads and element. A new cause is a struct here or in ProgramCause.h,
// named in AnyCause, and a textOf() in device/wording/.
namespace cause {

enum class Memory : std::uint8_t { Global, Heap, Shared, DynamicShared, Local, Parameters };

struct Access {
    AccessKind kind = AccessKind::Load;
    Memory memory = Memory::Global;
    std::uint32_t width = 0; // all sizes are in bytes
    std::int64_t offset = 0; // from the start of the array
    std::uint64_t arrayBytes = 0;
    std::uint64_t elementBytes = 1;
    bool isTyped = false; // otherwise elementBytes comes from the instruction
};

struct OutOfBounds {
    static constexpr auto kind = FindingKind::OutOfBounds;
    Access access;
};

struct LocalOutOfBounds {
    static constexpr auto kind = FindingKind::OutOfBounds;
    Access access;
    std::string expression; // "items[3].grade"
    std::uint64_t elements = 0;
    bool isArray = true;
};

struct ReadOnlyWrite {
    static constexpr auto kind = FindingKind::OutOfBounds;
    Access access;
    std::string array; // empty if it has no name
};

struct InvalidAddress {
    static constexpr auto kind = FindingKind::OutOfBounds;
    AccessKind access = AccessKind::Load;
    std::uint64_t address = 0;
};

struct Misaligned {
    static constexpr auto kind = FindingKind::Misaligned;
    Access access;
    std::uint32_t arrayStart = 0; // modulo 16, of a shared array that its neighbours pushed off that boundary
};

// load_matrix_sync() or store_matrix_sync() with rows that the tensor cores cannot address.
struct MisalignedMatrix {
    static constexpr auto kind = FindingKind::Misaligned;
    std::uint64_t rowBytes = 0;
    std::uint32_t start = 0; // the pointer modulo 32
};

// Still inside the array, but in another row than the one that was named.
struct RowOverrun {
    static constexpr auto kind = FindingKind::OutOfBounds;
    AccessKind access = AccessKind::Load;
    std::string row; // "tile[3]"
    std::int64_t index = 0;
    std::uint64_t length = 0;
};

struct UninitializedRead {
    static constexpr auto kind = FindingKind::UninitializedRead;
    AccessKind access = AccessKind::Load;
    Memory memory = Memory::Global;
    std::string expression;
};

// The Finding's other location is where the value came from.
struct UndefinedValue {
    static constexpr auto kind = FindingKind::UndefinedValue;
    enum class Origin : std::uint8_t { UnsetVariable, AbsentLane, ShuffleWidth, DivisionByZero };
    enum class Use : std::uint8_t { Store, Branch, Address, Printf };

    Origin origin = Origin::UnsetVariable;
    Use use = Use::Store;
    std::string variable; // empty when its name is not known
    std::string target; // of a store: "out[3]"
    std::uint32_t number = 0; // the absent lane, or the width
};

// The Finding's other location is the access through `otherPointer`.
struct RestrictAlias {
    static constexpr auto kind = FindingKind::UndefinedValue;
    AccessKind access = AccessKind::Load;
    AccessKind otherAccess = AccessKind::Store;
    std::string expression;
    std::string pointer;
    std::string otherPointer;
};

// __ldg() of an element that the same launch wrote, at the Finding's other location.
struct StaleReadOnlyLoad {
    static constexpr auto kind = FindingKind::UndefinedValue;
    std::string expression;
};

// The Finding's element is the first of them.
struct UnwrittenOutput {
    static constexpr auto kind = FindingKind::UnwrittenOutput;
    std::string expression;
    std::uint64_t unwritten = 0;
    std::uint64_t elements = 0;
};

// What an access is, as far as races go.
enum class Role : std::uint8_t {
    Read,
    StrongRead, // a volatile or atomic load
    PendingRead, // of shared memory, by a bulk store or a wgmma that has not been waited for
    Atomic, // also an atomic store
    Flag, // a volatile store that follows a fence
    VolatileWrite, // any other volatile store
    Write,
    PendingCopy, // the store of a cp.async that has not been waited for
};

constexpr bool writes(Role role)
{
    return role >= Role::Atomic;
}

// How far apart two threads are, which decides what could order them.
enum class Distance : std::uint8_t { SameThread, SameWarp, SameBlock, OtherBlock };

// What reads or writes memory while its thread goes on. Each has its own way to wait.
enum class Async : std::uint8_t { None, Copy, BulkLoad, BulkStore, Mma };

// What two accesses that race lack.
enum class Lack : std::uint8_t {
    Order,
    Scope, // they are atomics, of which one is atomic only within its block or cluster
    ProxyFence, // they are ordered, but only for the generic proxy
    ReaderFence, // the second thread saw a flag that the first had released, and did not acquire it
    WriterFence, // it saw a flag that the first had set after its access, and not released
    BarrierInit, // the write is an mbarrier's initialisation, and the other a use of it
};

// The Finding's own location and thread are those of a write.
struct Race {
    static constexpr auto kind = FindingKind::Race;
    Role role = Role::Write;
    Role otherRole = Role::Read;
    Distance distance = Distance::SameThread;
    std::string expression;
    bool isOtherFirst = false; // in the order in which a thread comes to them after a barrier
    bool losesUpdates = false; // both threads read the element and write it back
    bool hasFlags = false; // the launch polls volatile or atomic words that threads store to
    bool isAlsoAcrossWarps = false; // one of its lines races with another warp too
    bool isInBranch = false; // some threads of a block run neither line
    Async async = Async::None; // of the first access, or else of the second
    bool isAsyncSecond = false;
    Lack lack = Lack::Order;
    bool isInSharedMemory = false; // so that two blocks are of one cluster
    bool hasGridBarrier = false; // every block of the launch has waited for the others
    bool hasPartialBarriers = false; // its warps wait for each other at named barriers or mbarriers
    int flagLine = 0; // where the flag is read, for a ReaderFence, or set, for a WriterFence
    int cachedLine = 0; // of an earlier load, whose bytes the reader may get again from the L1 cache
};

struct Line {
    int source = 0; // 0 where only the PTX's is known
    std::uint32_t ptx = 0;
};

// The Finding's other thread is the one that skipped it.
struct SkippedBarrier {
    static constexpr auto kind = FindingKind::BarrierDivergence;
    Line reached;
    bool reachedBarrier = false;
};

struct LaneNotInMask {
    static constexpr auto kind = FindingKind::InvalidWarpMask;
    std::string function; // "__shfl_xor_sync()"
    std::uint32_t mask = 0;
    std::uint32_t lane = 0;
};

struct MissingLanes {
    static constexpr auto kind = FindingKind::InvalidWarpMask;
    std::string function;
    std::optional<std::uint32_t> mask; // nothing for an instruction that needs the whole warp
    std::uint32_t missing = 0; // a bit for each lane
};

struct InvalidBarrier {
    static constexpr auto kind = FindingKind::Fault;
    std::uint32_t barrier = 0;
    std::uint32_t threads = 0;
};

enum class Activity : std::uint8_t { Running, Spinning, AtBarrier, WaitingForLanes };

// Threads of one block that do the same on the same line.
struct ThreadGroup {
    Activity activity = Activity::Running;
    Line line;
    std::vector<std::uint32_t> threads; // flat indices, rising
};

// What the current phase of an mbarrier still lacks.
struct MbarrierPhase {
    std::uint32_t arrivals = 0;
    std::uint32_t expectedArrivals = 0;
    std::int32_t bytes = 0; // negative when more have come than were expected
};

struct Deadlock {
    static constexpr auto kind = FindingKind::Deadlock;
    std::vector<ThreadGroup> groups;
    bool isSpinning = false; // on memory; otherwise all wait at barriers
    std::optional<MbarrierPhase> phase; // of the mbarrier that the first group waits on
    bool isAtMbarrier = false;
    bool isEmptyLoop = false; // the optimiser has left a loop that only jumps to itself
};

struct BlocksNotResident {
    static constexpr auto kind = FindingKind::ResourceLimit;
    std::vector<ThreadGroup> groups;
    std::uint64_t resident = 0;
    std::uint64_t blocks = 0;
};

// An access through a null pointer, in a launch where malloc() gave one.
struct HeapExhausted {
    static constexpr auto kind = FindingKind::ResourceLimit;
    AccessKind access = AccessKind::Load;
    std::uint64_t heapBytes = 0;
};

struct TooManyPrintfArguments {
    static constexpr auto kind = FindingKind::ResourceLimit;
    static constexpr std::uint32_t limit = 32;
    std::uint32_t arguments = 0;
};

struct Timeout {
    static constexpr auto kind = FindingKind::Timeout;
    std::vector<ThreadGroup> groups; // none if it came between blocks
    std::uint64_t finishedBlocks = 0;
    std::uint64_t blocks = 0;
};

struct TimeoutBetweenLaunches {
    static constexpr auto kind = FindingKind::Timeout;
    std::uint64_t number = 0; // of the pass or the round that did not start
    std::string kernel; // empty for a round of the loop
};

struct ProgramTimeout {
    static constexpr auto kind = FindingKind::Timeout;
    double seconds = 0;
};

struct FailedAssert {
    static constexpr auto kind = FindingKind::Assert;
    std::string condition;
    bool isOnGpu = false;
};

struct StackOverflow {
    static constexpr auto kind = FindingKind::StackOverflow;
    std::string callee;
    std::uint32_t depth = 0;
    std::uint64_t localBytes = 0;
    std::uint64_t limitBytes = 0; // 0 when it is the CPU device's own limit
};

// An access to the shared memory of another block of the cluster, which is not there.
struct AbsentBlock {
    static constexpr auto kind = FindingKind::OutOfBounds;
    enum class Reason : std::uint8_t { HasExited, MayHaveExited, NoSuchRank };

    Reason reason = Reason::HasExited;
    AccessKind access = AccessKind::Load;
    std::string array;
    std::uint32_t rank = 0;
};

// An operand of a bulk copy, a tensor copy or a wgmma that the hardware does not accept.
struct InvalidOperand {
    static constexpr auto kind = FindingKind::Fault;
    enum class Problem : std::uint8_t {
        NotATensorMap,
        TensorMapPlace,
        TensorRank,
        TensorMode,
        TileAlignment,
        InnerCoordinate,
        NegativeStore,
        StartOutsideWindow,
        ReductionType,
        BulkSize,
        MulticastMask,
        PartialWarpgroup,
    };

    Problem problem = Problem::NotATensorMap;
    std::int64_t value = 0;
};

// The Finding's other location is the wgmma.
struct AccumulatorInFlight {
    static constexpr auto kind = FindingKind::Race;
    bool isCommitted = false;
};

struct InvalidFree {
    static constexpr auto kind = FindingKind::Fault;
};

struct InvalidFunctionPointer {
    static constexpr auto kind = FindingKind::Fault;
};

struct InvalidBranchIndex {
    static constexpr auto kind = FindingKind::Fault;
};

struct Trap {
    static constexpr auto kind = FindingKind::Fault;
};

struct TextureMisuse {
    enum class Mistake : std::uint8_t { NoObject, Geometry, Type };

    FindingKind kind = FindingKind::Fault;
    Mistake mistake = Mistake::NoObject;
    bool isSurface = false;
    std::uint64_t handle = 0;
    std::string array;
    std::string used; // a function, "tex2D", or a kind of value, "floats"
    std::string right;
};

// With cudaBoundaryModeTrap. x comes first, and counts bytes.
struct SurfaceOutOfBounds {
    static constexpr auto kind = FindingKind::OutOfBounds;
    AccessKind access = AccessKind::Load;
    std::string array;
    std::vector<std::int64_t> coordinates;
    std::vector<std::int64_t> sizes;
};

struct MisalignedSurface {
    static constexpr auto kind = FindingKind::Misaligned;
    std::string array;
    std::int64_t x = 0;
    std::uint32_t width = 0;
};

// grid.sync() in an ordinary launch.
struct NotCooperative {
    static constexpr auto kind = FindingKind::Fault;
};

// Between two launches that kernels made, or one of them and its parent. The Finding's own location is the child's.
struct ChildRace {
    static constexpr auto kind = FindingKind::Race;
    AccessKind access = AccessKind::Load;
    AccessKind otherAccess = AccessKind::Store;
    std::string expression;
    std::string otherKernel;
    bool isOtherParent = false;
};

// A child launch used a pointer into its parent's shared or local memory.
struct ParentMemory {
    static constexpr auto kind = FindingKind::OutOfBounds;
    bool isShared = false;
};

struct GpuTimeout {
    static constexpr auto kind = FindingKind::Timeout;
};

struct GpuError {
    FindingKind kind = FindingKind::Fault;
    std::string description; // the driver's
    std::string name; // "CUDA_ERROR_ILLEGAL_ADDRESS"
};

} // namespace cause

using AnyCause = std::variant<
    cause::GpuError, cause::GpuTimeout, cause::OutOfBounds, cause::LocalOutOfBounds, cause::ReadOnlyWrite,
    cause::InvalidAddress, cause::Misaligned, cause::UninitializedRead, cause::Race, cause::SkippedBarrier,
    cause::LaneNotInMask, cause::MissingLanes, cause::InvalidBarrier, cause::TextureMisuse, cause::SurfaceOutOfBounds,
    cause::MisalignedSurface, cause::NotCooperative, cause::ChildRace, cause::ParentMemory, cause::Deadlock,
    cause::Timeout, cause::TimeoutBetweenLaunches, cause::ProgramTimeout, cause::FailedAssert, cause::StackOverflow,
    cause::InvalidFree, cause::AbsentBlock, cause::InvalidOperand, cause::AccumulatorInFlight,
    cause::InvalidFunctionPointer, cause::InvalidBranchIndex, cause::Trap, cause::MisalignedMatrix, cause::RowOverrun,
    cause::UndefinedValue, cause::RestrictAlias, cause::StaleReadOnlyLoad, cause::UnwrittenOutput,
    cause::BlocksNotResident, cause::HeapExhausted, cause::TooManyPrintfArguments, cause::UnreachableMemory,
    cause::HostAccess, cause::WrongDeallocator, cause::ApiError, cause::Crash, cause::MissingWait,
    cause::UnawaitedEvent, cause::UnawaitedOutput, cause::HostOverrun, cause::UnwrittenOnHost>;

// Its copies are compiled once: for so many alternatives they cost two seconds in each file that makes one.
struct FindingCause : AnyCause {
    FindingCause();
    FindingCause(const FindingCause &other);
    FindingCause(FindingCause &&other) noexcept;
    FindingCause &operator=(const FindingCause &other);
    FindingCause &operator=(FindingCause &&other) noexcept;
    ~FindingCause();

    template <class Cause>
        requires requires(Cause cause) { cause.kind; }
    FindingCause(Cause cause)
        : AnyCause(std::in_place_type<Cause>, std::move(cause))
    {
    }
};

} // namespace kernelpad
