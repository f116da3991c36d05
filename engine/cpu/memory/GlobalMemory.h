#pragma once

#include "engine/cpu/memory/HostMemory.h"
#include "engine/cpu/memory/Region.h"
#include "engine/device/LaunchCapture.h"

#include <deque>
#include <functional>
#include <mutex>
#include <set>

namespace kernelpad::cpu {

// What an access needs of a Region, in one place. An empty slot has no bytes, so every access to it fails.
struct Extent {
    std::byte *data = nullptr;
    std::uint64_t readable = 0;
    std::uint64_t writable = 0;
    const Region *region = nullptr;
    DeviceAddress start = 0; // generic
    std::uint64_t laneStride = 0; // of local memory, where each lane has its own copy
};

// What malloc() in a kernel draws on. Any core may call it.
class Heap {
public:
    // Between launches only. As on a GPU, a heap that holds a block keeps its size.
    void resize(std::uint64_t bytes);

    // Null when there is no room.
    const Region *allocate(std::uint64_t bytes);
    // Null when the address is not a block's start.
    const Region *free(DeviceAddress address);
    // The block that an address is in or near.
    Extent find(DeviceAddress address) const;

    // Between launches only.
    void capture(std::vector<CapturedArray> &arrays) const;
    Result<> restore(std::span<const CapturedArray> arrays);

private:
    mutable std::mutex m_mutex;
    std::uint64_t m_capacity = LaunchLimits().heapBytes;
    HostMemory m_arena;
    std::deque<Region> m_records; // never removed, since another core may be looking at one
    std::deque<Region *> m_spareRecords;
    std::map<DeviceAddress, Region *> m_blocks; // by the start of their margin
    std::map<std::uint64_t, std::uint64_t> m_gaps{{0, m_capacity}}; // the arena's free parts: offset and size
    DeviceAddress m_nextSlot = addresses::HeapSlot * (std::uint64_t{1} << addresses::slotBits);
    std::uint64_t m_blockCount = 0;
};

// Buffers and module variables. It changes only between launches. A region has a slot of its own, unless it must lie
// at an address of the host's or a GPU's: then it is found by a search, which is slower.
class GlobalMemory {
public:
    explicit GlobalMemory(std::uint64_t capacity);

    void mirror(GlobalMemory &other); // as CpuDevice::openMirror(), while this is empty

    // Gives `region` its id, and memory and an address unless it has them.
    Result<const Region *> allocate(Region region);
    void free(const Region &region);
    void relabel(DeviceAddress start, const ArrayLabel &label);
    void setParameters(const Region *parameters);

    std::span<const Extent> extents() const { return m_extents; }
    void reserveExtents(); // so that no later allocation moves them
    Extent find(DeviceAddress address) const;
    Heap &heap() { return m_heap; }

    // Copy on write: a region whose bytes a capture holds too is not writable until unshare(), which moves the bytes
    // and so must not be called while other cores run.
    std::vector<CapturedArray> capture(const std::function<bool(const Region &)> &isWanted);
    Result<> restore(std::span<const CapturedArray> arrays);
    void unshare(DeviceAddress address, unsigned cores = 1); // that share the copying
    void unshareAll();
    std::shared_ptr<HostMemory> replace(DeviceAddress start, std::shared_ptr<HostMemory> bytes); // as in CpuDevice
    std::uint64_t unshareCount() const { return m_unshareCount; } // an Extent is valid until it changes

private:
    struct Slot {
        Region region;
        std::shared_ptr<HostMemory> memory; // null while the bytes are those of `borrowed`
        SharedBytes borrowed;
        std::weak_ptr<HostMemory> captured; // what the last capture took, which restore() may bring back
        std::shared_ptr<HostMemory> host; // of mapped memory, which must come back to these bytes
        bool isWritable = false;
    };

    Result<DeviceAddress> takeAddress(const Region &region);
    Slot *slotAt(DeviceAddress address) const;
    void publish(Slot &slot, bool isWritable);
    template <class Visit>
    void forEachSlot(Visit visit);

    std::vector<Extent> m_extents;
    std::vector<std::unique_ptr<Slot>> m_slots;
    std::map<DeviceAddress, std::unique_ptr<Slot>> m_searched;
    std::deque<std::size_t> m_freedSlots; // the oldest first
    bool m_sharesBytes = false;
    std::uint64_t m_capacity;
    std::uint64_t m_usedBytes = 0;
    std::uint64_t m_allocationCount = 0;
    std::uint64_t m_unshareCount = 0;
    Heap m_heap;
};

} // namespace kernelpad::cpu
