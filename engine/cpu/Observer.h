#pragma once

#include "engine/cpu/Site.h"
#include "engine/cpu/memory/Targets.h"

// How analyses watch the CPU device: put an Observer in CpuOptions::observers. Events come one warp instruction at a
// time, from one thread, in the same order in every run. Blocks run one after another in order, except that a block
// which spins on memory is set aside for later ones; the warps of a block take turns from barrier to barrier.
// What an event refers to lasts until it returns; Sites, Regions and syntax last until the launch ends.
namespace kernelpad::cpu {

class Block;
class Grid;
class TensorBox;
class Warp;
struct Frame;

class LaunchView {
public:
    explicit LaunchView(const Grid &grid)
        : m_grid(grid)
    {
    }

    const Launch &launch() const;
    const ptx::Module &module() const; // its debug sections are read with ptx::parseSection()
    const ptx::Function &kernel() const;
    Dim3 cluster() const;
    std::span<const Site> sites() const; // every statement that the kernel can reach
    std::span<const Region> sharedVariables() const; // by Region::id; the first is the dynamic memory
    const Region *globalRegionAt(DeviceAddress address) const; // a buffer or a module's variable, or null
    ThreadId threadId(std::uint64_t block, std::uint32_t thread) const; // from flat indices
    CallStack callStack(const Site &site) const; // as far out as each function has only one caller
    CallStack callStack(std::span<const Site *const> path) const; // a statement, and then the calls that led to it
    void stop() const; // ends the launch soon, as not finished

private:
    const Grid &m_grid;
};

class BlockView {
public:
    explicit BlockView(const Block &block)
        : m_block(block)
    {
    }

    std::uint64_t index() const; // flat
    unsigned slot() const; // a small number that no other running block has
    std::span<const std::byte> shared(const Region &variable) const;
    std::uint64_t indexOfRank(unsigned rank) const; // of a block of its cluster

private:
    const Block &m_block;
};

// One call in progress.
class FrameView {
public:
    FrameView(const Warp &warp, const Frame &frame)
        : m_warp(warp)
        , m_frame(frame)
    {
    }

    const ptx::Function &function() const;
    unsigned depth() const; // 0 in the kernel
    std::optional<FrameView> caller() const;
    const Site *callSite() const; // null in the kernel
    // "%r12", zero-extended; or a .param of up to 8 bytes. Needs Interests::registers. Nothing if no statement uses it.
    std::optional<std::uint64_t> registerValue(std::string_view name, unsigned lane) const;
    // The 32 lanes of a register that Interests::operands keeps; null for any other.
    const std::uint64_t *wideRegister(std::string_view name) const;
    const void *key() const { return &m_frame; } // no other call in progress has it
    std::span<const std::byte> local(unsigned lane) const;
    std::optional<std::uint64_t> localOffset(std::string_view variable) const; // of "__local_depot0" in local()

private:
    const Warp &m_warp;
    const Frame &m_frame;
};

class WarpView {
public:
    explicit WarpView(const Warp &warp)
        : m_warp(warp)
    {
    }

    BlockView block() const;
    unsigned index() const; // in its block: lane n is thread 32 * index() + n
    LaneMask active() const;
    LaneMask live() const; // the lanes that exist and have not exited
    FrameView frame() const;
    // `site` if that has a line of the user's, or else the nearest call on the stack that has.
    const Site &userSite(const Site &site) const;
    CallStack callStack(const Site &site) const;
    Finding findingAt(const Site &site, unsigned lane, FindingCause cause) const; // without its text
    // Reads at a generic address as this lane would, unobserved. False if that is out of bounds.
    bool peek(unsigned lane, DeviceAddress address, std::span<std::byte> to) const;

private:
    const Warp &m_warp;
};

using cause::AccessKind;
enum class Ordering : std::uint8_t { Weak, Volatile, Relaxed, Acquire, Release, AcquireRelease };
enum class Scope : std::uint8_t { Block, Cluster, Device, System };

// Barriers 0 to 15 are the block's own. Each warpgroup meets at one of the others in wgmma.wait_group.
constexpr unsigned firstWarpgroupBarrier = 16;
constexpr unsigned barrierCount = 24;

// Sent once the access is done.
struct MemoryEvent {
    const Site &site;
    AccessKind kind;
    Ordering ordering; // at least Relaxed for an atomic
    Scope scope;
    bool isAsync; // by a cp.async, a bulk copy or a wgmma, which the device does at once
    unsigned width; // bytes for each lane
    LaneMask lanes; // whose access was made
    LaneMask faulted; // out of bounds or misaligned, and already a finding
    const Targets &targets;
    // 32 packed values of `width` bytes: what a lane stored or its atomic left in memory, and what that replaced.
    // Both are null for a load.
    const std::byte *values;
    const std::byte *previous;
};

// Sent before a statement runs.
struct InstructionEvent {
    const Site &site;
    LaneMask active;
    LaneMask enabled; // the active lanes whose guard (@p) holds: for a branch, those that take it

    bool diverges() const { return site.statement->opcode == "bra" && enabled != 0 && enabled != active; }
};

// Statements in a row that the same lanes run. Only the last can have a guard, branch or wait.
struct SequenceEvent {
    std::span<const Site> sites;
    LaneMask active;
    LaneMask enabled; // in the last statement
};

struct MbarrierEvent {
    // With Attached, the lane's copies so far are complete once the current phase is: its bulk copies after a bulk
    // copy, and its others after cp.async.mbarrier.arrive.
    enum class Kind : std::uint8_t { Initialised, Attached, Arrived, PhaseCompleted, WaitSucceeded };

    const Site &site;
    Kind kind;
    unsigned lane;
    const Region &region;
    std::int64_t offset;
};

// Sent once the lanes have their results.
struct ShuffleEvent {
    const Site &site;
    const std::array<std::uint8_t, warpSize> &sources; // the lane that each active lane read
    LaneMask present; // the lanes that take part
    std::uint32_t width;
};

// Sent before the accesses of one lane's tensor copy.
struct TensorCopyEvent {
    unsigned lane;
    const TensorBox &box;
    bool isLoad;
    DeviceAddress tile; // generic
};

// What a commit or a wait is for. BulkReads is cp.async.bulk.wait_group.read.
enum class AsyncGroup : std::uint8_t { Copies, Bulk, Mma, BulkReads };

struct Interests {
    bool instructions = false; // executing() is called
    bool sequences = false; // executingSequence() is called, which costs far less
    bool registers = false; // every register keeps its value for FrameView::registerValue(), which is slower
    bool childLaunches = false; // each is announced as a launch of its own, once its parent has ended
    bool operands = false; // dividedByZero() is called, and the address of each row that is indexed is kept
};

class Observer {
public:
    virtual ~Observer() = default;

    virtual Interests interests() const { return {}; }

    // Also for a module's variables, which are then written whole by the host.
    virtual void allocated(const Region &) {}
    virtual void freed(const Region &) {}
    virtual void hostWrote(const Region &, std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
    virtual void hostCopied(const Region & /*to*/, std::uint64_t /*toOffset*/, const Region & /*from*/,
                            std::uint64_t /*fromOffset*/, std::uint64_t /*bytes*/)
    {
    }

    virtual void launchBegan(LaunchView) {}
    // The observer may add or replace findings. Not called when the launch gives an Error.
    virtual void launchEnded(LaunchView, LaunchOutcome &) {}
    virtual void blockBegan(BlockView) {}
    virtual void blockEnded(BlockView) {}

    virtual void executing(WarpView, const InstructionEvent &) {}
    virtual void executingSequence(WarpView, const SequenceEvent &) {}
    virtual void accessed(WarpView, const MemoryEvent &) {}
    virtual void shuffled(WarpView, const ShuffleEvent &) {}
    virtual void dividedByZero(WarpView, const Site &, LaneMask) {}
    // In the new frame of a kernel or a call, and in that of a call as the active lanes return.
    virtual void entered(WarpView) {}
    virtual void returning(WarpView) {}
    virtual void exited(WarpView, LaneMask) {}

    // All the live lanes of a warp have reached a barrier; they do not wait at a bar.arrive.
    virtual void barrierReached(WarpView, const Site &, unsigned /*barrier*/, bool /*waits*/) {}
    // `warps` has a bit for each warp that reached it.
    virtual void barrierReleased(BlockView, const Site &, unsigned /*barrier*/, std::uint32_t /*warps*/) {}
    // The active lanes arrive at their cluster's barrier, or have waited for it. The whole cluster has arrived between.
    virtual void clusterBarrierReached(WarpView, bool /*releases*/) {}
    virtual void clusterBarrierCompleted(BlockView) {}
    virtual void clusterBarrierPassed(WarpView) {}
    // Once for each group of lanes that met. Only __syncwarp() orders memory; shuffles and votes do not.
    virtual void warpSynchronised(WarpView, const Site &, LaneMask, bool /*ordersMemory*/) {}
    virtual void fenced(WarpView, const Site &, Scope) {}
    virtual void proxyFenced(WarpView, const Site &) {} // fence.proxy.async
    virtual void mbarrierUsed(WarpView, const MbarrierEvent &) {}
    virtual void copyingTensor(WarpView, const TensorCopyEvent &) {}
    // commit_group and wait_group. A wait_all is both, with none left.
    virtual void copiesCommitted(WarpView, AsyncGroup) {}
    virtual void copiesAwaited(WarpView, AsyncGroup, unsigned /*groupsLeft*/) {}
};

} // namespace kernelpad::cpu
