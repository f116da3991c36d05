#pragma once

#include "engine/cpu/Observer.h"
#include "engine/cpu/execute/Frames.h"
#include "engine/cpu/execute/SpinWatch.h"
#include "engine/cpu/memory/GlobalMemory.h"

#include <boost/container/static_vector.hpp>
#include <utility>

namespace kernelpad::cpu {

class Core;

// Lanes of a warp that are at the same instruction of the same call.
struct Path {
    const Instruction *at = nullptr;
    Frame *frame = nullptr;
    LaneMask lanes = 0;
};

// The lanes that take part in a shuffle, a vote or another warp collective, and their operands.
struct CollectiveInput {
    LaneMask lanes;
    const void *values; // a row, whose RowKind is the instruction's mode
};

// The operands of such an instruction.
enum CollectiveOperand : std::uint8_t { ResultOperand, FlagOperand, MembersOperand, ValueOperand, FirstOwnOperand };

// Writes the active lanes' results. `exchange.values` may be the result's own row.
using CollectiveFunction = void (*)(const Instruction &, Lanes &, const CollectiveInput &);

// The mode of a barrier instruction, whose operands are the barrier's number and its count of threads, or 0.
// An implied barrier is a warpgroup's or the cluster's, and has no operands.
enum BarrierFlag : std::uint8_t { BarrierWaits = 1, BarrierIsAligned = 2, BarrierVotes = 4, BarrierIsImplied = 8 };

// Threads are scheduled independently. Lanes that branch apart become separate Paths; the one that is furthest behind
// runs, so that paths meet again where they first can. A path that spins on memory yields to the others.
// The functions that return an Instruction are for handlers to end with.
class Warp : public Lanes {
public:
    enum class Status : std::uint8_t { Blocked, Preempted, Spinning };
    using Activity = cause::Activity;
    struct Position {
        Path path;
        Activity activity;
    };

    Warp(Core &core, Block &block, unsigned index);

    void start();
    // Takes over from generated code, after start(). The lanes that are in none of the paths have exited.
    void takeOver(std::span<const Path> paths);

    [[gnu::always_inline]] Status run()
    {
        m_status = Status::Blocked;
        for (const Instruction *next = m_resumeAt ? std::exchange(m_resumeAt, nullptr) : wake(); next;)
            next = next->execute(*next, *this);
        return m_status;
    }

    void runPrologue(Bank bank);

    Core &core() const { return m_core; }
    Block &block() const { return m_block; }
    unsigned index() const { return m_index; }
    LaneMask threads() const { return m_threads; }
    LaneMask live() const { return m_live; }
    void setLive(LaneMask lanes) { m_live = lanes; }
    bool isSpinning() const { return m_stalePolls != 0 && m_budget == 0; }
    Frame &frame() const { return *m_frame; }
    const Site &siteOf(const Instruction &instruction) const;
    const Site &userSite(const Site &site, const Frame *frame) const;
    Finding findingAt(const Site &site, const Frame *frame, unsigned lane, FindingCause cause) const;
    std::span<Observer *const> observers() const { return m_observers; }
    std::vector<Position> positions() const;
    std::uint64_t fingerprint(); // of its registers and paths, when it is not running

    [[gnu::always_inline]] const Instruction *jump(const Instruction &from, std::int32_t distance)
    {
        const Instruction *target = targetOf(from, distance);
        if (distance <= 0 && (m_budget += distance - 1) < 0) [[unlikely]]
            return pause(target);
        return goOn(target);
    }

    [[gnu::always_inline]] const Instruction *branch(const Instruction &from, LaneMask condition)
    {
        const LaneMask taken = condition & active;
        if (taken == active)
            return jump(from, from.targets[0]);
        return taken == 0 ? jump(from, from.targets[1]) : diverge(from, taken);
    }

    [[gnu::always_inline]] const Instruction *goOn(const Instruction *next)
    {
        return reinterpret_cast<std::uintptr_t>(next) < m_limit ? next : rejoin(next);
    }

    static const Instruction *targetOf(const Instruction &from, std::int32_t distance)
    {
        return reinterpret_cast<const Instruction *>(reinterpret_cast<const std::byte *>(&from) + distance);
    }

    // These lanes of the active ones will go on at `next`, in their turn.
    void split(LaneMask lanes, const Instruction *next);
    const Instruction *call(const Instruction &instruction, const FunctionCode &callee);
    const Instruction *returnToCaller();
    // For a call that is known to fit on the stack. These copy no argument and no result.
    Frame &pushFrame(const Instruction &instruction, const FunctionCode &callee);
    void popFrame();
    const Instruction *exit();
    const Instruction *barrier(const Instruction &instruction);
    const Instruction *barrier(const Instruction &instruction, std::uint32_t number, std::uint32_t threads);
    void resumeAt(const Instruction *next) { m_resumeAt = next; } // when all the live lanes are active
    const Instruction *runCollective(const Instruction &instruction, CollectiveFunction collective);
    const Instruction *gatherWholeWarp(const Instruction &instruction);
    // The active lanes read memory that others may change, or slept. `seen` is a hash of what they saw.
    void polled(const Instruction &instruction, std::uint64_t seen);

    const Instruction *lastPoll() const { return m_lastPoll; } // the latest that was not a sleep

    // Before an access, as CpuOptions::reaching.
    void reach(DeviceAddress address, std::uint64_t bytes, bool isWrite) const;
    // The memory at a generic address.
    [[gnu::always_inline]] Extent extentAt(DeviceAddress address) const
    {
        const std::uint64_t slot = address >> addresses::slotBits;
        if (slot >= addresses::FirstFreeSlot && slot < m_globalExtents.size() && m_globalExtents[slot].region)
            [[likely]]
            return m_globalExtents[slot];
        return windowExtentAt(address);
    }

    [[gnu::always_inline]] const Extent &sharedExtentAt(std::uint32_t address) const
    {
        return m_sharedExtents[std::min<std::size_t>(address >> addresses::sharedSlotBits, m_sharedExtents.size() - 1)];
    }

    std::span<const Extent> globalExtents() const { return m_globalExtents; }

    // For bar.red: the lanes whose predicate holds, and then how many threads' did and how many took part.
    LaneMask barrierVotes = 0;
    std::uint32_t votesFor = 0;
    std::uint32_t voters = 0;
    LaneMask clusterArrivals = 0; // in the current phase of the cluster's barrier
    std::optional<cause::MbarrierPhase> awaitedPhase; // if its latest test of an mbarrier failed
    // Of wgmma. They go on counting in the next block, so that no register of the last one seems to be in flight.
    std::uint32_t committedMmaGroups = 0;
    std::uint32_t completeMmaGroups = 0;

private:
    enum class Wait : std::uint8_t { Yielded, Collective, WholeWarp, Barrier };
    struct Waiter {
        Path path; // at the instruction that it waits in
        Wait reason;
        CollectiveFunction collective = nullptr;
        std::uint32_t barrier = 0;
        std::uint32_t barrierThreads = 0;
    };

    void enter(Frame &frame);
    void switchTo(const Path &path);
    void makeReady(const Path &path);
    const Instruction *wake();
    const Instruction *nextPath();
    const Instruction *rejoin(const Instruction *next);
    const Instruction *diverge(const Instruction &from, LaneMask taken);
    const Instruction *pause(const Instruction *next);
    void leave(Frame &frame);
    Extent windowExtentAt(DeviceAddress address) const;

    const Instruction *wait(const Waiter &waiter);
    const Instruction *releaseWaiters();
    void completeCollective(CollectiveFunction collective);
    void completeWholeWarp();
    bool completeBarrier();
    void release(CollectiveFunction collective, LaneMask lanes);
    bool releaseDeadlockedLanes();
    void checkMembers(const Instruction &instruction, LaneMask notInMask);
    LaneMask lanesNaming(LaneMask members, LaneMask among) const;
    void wakeAll();
    void notifySynchronised(const Instruction &instruction, LaneMask lanes, bool ordersMemory);

    std::uintptr_t m_limit = 0; // where the running path would reach or pass a ready one
    std::int64_t m_budget = 0; // in bytes of instructions, until it lets the other warps run
    Frame *m_frame = nullptr;
    const Instruction *m_resumeAt = nullptr; // when the running path is to go on as it is
    LaneMask m_live = 0;
    Status m_status = Status::Blocked;
    std::span<const Extent> m_globalExtents;
    std::span<const Extent> m_sharedExtents; // with an empty one at the end
    std::span<Observer *const> m_observers;

    Core &m_core;
    Block &m_block;
    unsigned m_index;
    LaneMask m_threads;
    Frame &m_kernelFrame;
    HostMemory m_invariants;
    std::uint64_t m_callCount = 0;
    unsigned m_pauses = 0;
    unsigned m_stalePolls = 0;
    unsigned m_pollCount = 0;
    const Instruction *m_lastPoll = nullptr;
    std::array<std::uint64_t, 8> m_lastPolls{};
    // Positive while it may be spinning. It then stands in for m_budget, and that and m_limit are 0, so that each
    // basic block starts in nextPath().
    std::int64_t m_watchedBudget = 0;
    SpinWatch m_watch;

    boost::container::static_vector<Path, warpSize> m_ready; // the next to run is last
    boost::container::static_vector<Waiter, warpSize> m_waiters;
    std::array<LaneMask, warpSize> m_members{}; // of each lane that waits in a collective
};

inline Warp &warpOf(Lanes &lanes)
{
    return static_cast<Warp &>(lanes);
}

// The CollectiveFunction of __syncwarp().
void syncWarpOnly(const Instruction &, Lanes &, const CollectiveInput &);

} // namespace kernelpad::cpu
