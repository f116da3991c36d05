#pragma once

#include "engine/device/Device.h"

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

namespace kernelpad::runtime {

// The program's latest blocks from malloc() and new. A new block may push an older one out.
class HostHeap {
public:
    struct HeapBlock {
        DeviceAddress start = 0;
        std::uint64_t bytes = 0;
        void *caller = nullptr; // the return address of the call that allocated it, or that freed it
    };

    void *add(void *block, std::uint64_t bytes, void *caller);
    // The same, and fills it with markers, which show the part that the program never writes.
    void *addArray(void *block, std::uint64_t bytes, void *caller);
    static void mark(void *start, std::uint64_t bytes);
    void remove(const void *block) { entryOf(block).block.store(nullptr, std::memory_order_relaxed); }
    std::optional<HeapBlock> startingAt(DeviceAddress start);
    std::optional<HeapBlock> holding(DeviceAddress address); // may look at every block

    // Calls `release` now, or for an array a few releases later, so that a copy meanwhile is known for what it is.
    void releaseSoon(void *block, void (*release)(void *), void *caller);
    std::optional<HeapBlock> freedAt(DeviceAddress address);

private:
    struct Entry {
        std::atomic<const void *> block;
        std::atomic<std::uint64_t> bytes;
        std::atomic<void *> caller;
    };
    struct Freed {
        HeapBlock block;
        void (*release)(void *) = nullptr;
    };

    static constexpr unsigned entryBits = 14;

    Entry &entryOf(const void *block)
    {
        return m_entries[reinterpret_cast<std::uint64_t>(block) * 0x9e3779b97f4a7c15 >> (64 - entryBits)];
    }

    std::array<Entry, 1 << entryBits> m_entries;
    std::atomic<DeviceAddress> m_lastFound;
    std::atomic<std::uint64_t> m_markedBytes;
    std::mutex m_mutex; // for the rest
    std::array<Freed, 8> m_freed;
    std::size_t m_releases = 0;
};

// malloc() is called before the Process exists, and cannot afford to ask for it.
[[gnu::visibility("hidden")]] extern constinit HostHeap hostHeap;

// A smaller block is no array, and a shorter run of unwritten bytes is a struct's member.
constexpr std::uint64_t smallestArrayBytes = 32;

// What the compiler knows of the two sides of this thread's next cudaMemcpy(): the bytes to the end of their objects.
struct ObjectSizes {
    static constexpr std::uint64_t unknown = ~std::uint64_t{0};
    std::uint64_t to = unknown;
    std::uint64_t from = unknown;
};
extern constinit thread_local ObjectSizes objectSizes;

} // namespace kernelpad::runtime
