#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/memory/LocalPointers.h"
#include "engine/trace/record/KernelMap.h"

#include <set>

namespace kernelpad::trace {

// Memory from an Allocator, while it is being filled.
template <class T>
std::span<T> writable(const SharedBytes &memory)
{
    return {reinterpret_cast<T *>(const_cast<std::byte *>(memory.bytes.data())), memory.bytes.size() / sizeof(T)};
}

using analysis::ByteSpan;

using LaneValues = std::array<std::uint64_t, warpSize>;

struct NewValues {
    std::uint32_t variable = 0;
    std::uint32_t frame = 0;
    cpu::LaneMask lanes = 0;
    bool isKnown = true;
    LaneValues values{};
};

// The base of a Replay's observers. It sorts each access by storage, follows variables for those that ask, and notes
// what was written so that it can be put back.
class Tracer : public cpu::Observer {
public:
    Tracer(const KernelMap &map, const LaunchTrace &launch);

    const std::vector<ByteSpan> &written() const { return m_written; } // by storage
    // True when it stopped the launch itself because the rest was of no interest.
    bool sawAllItWanted() const { return m_sawAll; }
    void hideUnreachedPeers(LaunchTrace &launch) const;

    void launchBegan(cpu::LaunchView view) override;
    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) final;
    void exited(cpu::WarpView warp, cpu::LaneMask lanes) final;

protected:
    // `lanes` includes those that faulted.
    virtual void touched(cpu::WarpView, const cpu::MemoryEvent &, std::uint32_t /*storage*/, cpu::LaneMask /*lanes*/) {}
    // The same access as the other block of the cluster, whose shared memory it is, sees it.
    virtual void touchedInBlock(cpu::WarpView, const cpu::MemoryEvent &, std::uint32_t /*storage*/, cpu::LaneMask,
                                std::uint64_t /*block*/)
    {
    }
    // Unlike blockEnded(), not for a block that was cut short.
    virtual void blockFinished(std::uint64_t /*block*/) {}
    virtual bool follows(cpu::WarpView, std::uint32_t /*variable*/) const { return false; }
    virtual bool followsLocalArrays(cpu::WarpView) const { return false; }
    virtual void assigned(cpu::WarpView, const NewValues &) {}

    // For executing() to call.
    void watchRegisters(cpu::WarpView warp, const cpu::InstructionEvent &event);
    void stop(bool sawAll);
    std::uint64_t firstThreadOf(cpu::WarpView warp) const;
    static AccessKind kindOf(const cpu::MemoryEvent &event);
    // Of the call whose local memory was reached.
    static std::uint32_t depthOfFrame(cpu::WarpView warp, const cpu::RegionLanes &part);

    const KernelMap &map() const { return m_map; }
    const LaunchTrace &launch() const { return m_launch; }

private:
    void watchFrame(cpu::WarpView warp, const cpu::MemoryEvent &event, const cpu::RegionLanes &part);
    void touchLocalArrays(cpu::WarpView warp, const cpu::MemoryEvent &event, const cpu::RegionLanes &part);
    void touchPeer(cpu::WarpView warp, const cpu::MemoryEvent &event, const cpu::RegionLanes &part);
    void noteWritten(const cpu::MemoryEvent &event, std::uint32_t storage, cpu::LaneMask lanes);

    const KernelMap &m_map;
    const LaunchTrace &m_launch;
    std::optional<cpu::LaunchView> m_view;
    std::optional<analysis::PointerTracer> m_pointers; // both are made when first needed
    std::optional<analysis::LocalPointers> m_localPointers;
    std::vector<ByteSpan> m_written;
    std::unordered_map<std::uint64_t, std::uint32_t> m_exitedThreads; // of the blocks that are running
    std::set<std::uint32_t> m_reachedPeers; // storages
    bool m_sawAll = false;
};

// Reports how many of a launch's blocks are done, a few times a second.
class BlockProgress {
public:
    BlockProgress(const Job &job, std::string activity)
        : m_job(job)
        , m_activity(std::move(activity))
    {
    }

    void advance(std::uint64_t ofBlocks);

private:
    const Job &m_job;
    std::string m_activity;
    std::uint64_t m_done = 0;
    std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point m_reported = m_began;
};

} // namespace kernelpad::trace
