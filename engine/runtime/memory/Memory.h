#pragma once

#include "engine/cpu/CpuDevice.h"
#include "engine/program/inside/HostCalls.h"
#include "engine/runtime/core/Status.h"
#include "engine/runtime/memory/WrittenBytes.h"

#include <deque>
#include <set>

namespace kernelpad::runtime {

enum class MemoryKind : std::uint8_t { Device, Managed, Pinned, Registered, Variable, Reserved };

constexpr unsigned hostAddressBits = 47;
constexpr std::uint64_t blockAlignment = 256;
constexpr std::uint64_t hostPageBytes = 4096;

constexpr std::uint64_t roundedUp(std::uint64_t number, std::uint64_t multiple)
{
    return (number + multiple - 1) / multiple * multiple;
}

inline bool isDeviceAddress(DeviceAddress address)
{
    return address >> hostAddressBits != 0;
}

bool isMappedOnHost(DeviceAddress address);

// Memory that kernels can reach.
struct Block {
    MemoryKind kind = MemoryKind::Device;
    DeviceAddress address = 0;
    std::uint64_t size = 0;
    std::string name;
    const program::HostSite *site = nullptr; // where it was allocated; null for a variable
    const program::HostSite *freedAt = nullptr;
    unsigned flags = 0; // as the program gave them
    std::uint64_t pitch = 0;
    bool belongsToGraph = false; // then it outlives its free, since the graph may run again
    bool isHeldByGraph = false; // from a run of its allocation to one of its free
    bool isStreamOrdered = false; // on a GPU: from cudaMallocAsync() or its kin
    bool hasOwnPages = false; // on the host, so that they can be protected
    bool hasHoles = false; // of reserved addresses: kernels can reach bytes that a GPU would refuse them
    Type element; // Void until a kernel's parameter tells
    WrittenBytes written;
    std::shared_ptr<void> hostMemory;
    std::unique_ptr<Allocation> allocation;

    bool isOnHost() const { return !isDeviceAddress(address); }
    std::string nameAt(DeviceAddress inside) const; // "d_a[3]", or "byte 12 of d_a"
};

// The program's allocations, and the latest that it freed.
class Memory {
public:
    // Where the host code is, for the name of what it allocates or frees.
    using Locator = std::function<const program::HostSite &()>;

    Memory(CpuDevice &device, Locator locate, bool followsWrites);

    Status<Block *> allocate(MemoryKind kind, std::uint64_t bytes); // Device, Managed or Pinned
    Status<Block *> registerHost(void *start, std::uint64_t bytes);
    Block &addVariable(DeviceRange range, const std::string &name);
    Status<Block *> addManagedVariable(std::uint64_t bytes, const std::string &name);
    // Makes these bytes those of a Reserved block, which is a new one if `address` is 0.
    Status<Block *> remap(DeviceAddress address, std::span<std::byte> bytes);
    void setHeldByGraph(Block &block, bool isHeld);
    // `kind` says which call it is: Device stands for cudaFree(), which takes managed memory too.
    Status<Block *> blockToFree(DeviceAddress address, MemoryKind kind);
    Status<> free(DeviceAddress address, MemoryKind kind);
    void freeAll(); // but managed variables, which the host's code keeps pointing to

    // The block that holds this byte; null for the host's pageable memory.
    Block *find(DeviceAddress address);
    // Also for an address before or past a block, and for a block that was freed.
    Block *findNear(DeviceAddress address);
    const Block *onlyBlockNamed(std::string_view name) const;
    // The block that holds the whole range. The failure tells of a range that is `role`: "its destination".
    Status<Block *> holding(DeviceAddress address, std::uint64_t bytes, std::string_view role);
    // Good until the next launch or write.
    Status<std::byte *> bytes(DeviceAddress address, std::uint64_t bytes, bool isWritten);

    void setElement(Block &block, const Type &element);
    void markWritten(Block &block, std::uint64_t offset, std::uint64_t bytes);
    void markUnwritten(Block &block, std::uint64_t offset, std::uint64_t bytes);
    void setWritten(Block &block, std::shared_ptr<const WrittenBits> bits);
    void markAllWritten(); // after a launch whose stores are not known
    // Code that we do not see, such as a stream's operator>>, may write to the host's blocks. If an unwritten byte is
    // no longer zero, it has, and the block counts as written.
    void noticeUnseenWrites(Block &block);
    // Such code may also write zeros, so a new one starts with markers. They go before anything reads them.
    void removeMarkers(Block &block);
    // Before a write that may fall short, such as fread()'s.
    void clearMarkersIn(const Block &block, std::uint64_t offset, std::uint64_t bytes);
    // For a launch, after which the blocks that are still all unwritten can get theirs back.
    std::set<DeviceAddress> removeAllMarkers();
    void restoreMarkers(const std::set<DeviceAddress> &blocks);
    const std::set<DeviceAddress> &incompleteBlocks() const { return m_incomplete; }
    // The addresses around this one of the host's that are in no block, freed or not.
    std::pair<DeviceAddress, DeviceAddress> gapAround(DeviceAddress address) const;
    bool hasHadBlockOf(std::uint64_t bytes) const;
    bool hasBlocksOnHost() const { return !m_blocks.empty() && m_blocks.begin()->second.isOnHost(); }
    std::uint64_t usedBytes() const { return m_usedBytes; }
    std::uint64_t capacity() const { return m_device.info().memoryBytes; }

    // What graphs' allocations take. Reserved bytes stay until they are trimmed.
    struct GraphBytes {
        std::uint64_t used = 0;
        std::uint64_t mostUsed = 0;
        std::uint64_t reserved = 0;
        std::uint64_t mostReserved = 0;
    } graphBytes;

    // Told when a block that the host can reach comes, is freed, is forgotten, or becomes complete or incomplete.
    std::function<void(DeviceAddress)> onHostBlockChanged;

private:
    Status<Block> makeBlock(MemoryKind kind, std::uint64_t bytes, const std::string &name);
    const std::string &nameAt(const program::HostSite &site);
    Block &add(Block block);
    void addMarkers(const Block &block);
    void noteChange(const Block &block);
    void retire(Block &block);
    void forgetFreed(DeviceAddress address);

    CpuDevice &m_device;
    Locator m_locate;
    bool m_followsWrites;
    std::map<DeviceAddress, Block> m_blocks;
    std::map<DeviceAddress, Block> m_freed;
    std::deque<DeviceAddress> m_freedInOrder;
    std::map<const program::HostSite *, std::string> m_names;
    std::set<DeviceAddress> m_incomplete;
    std::set<DeviceAddress> m_marked;
    std::uint64_t m_usedBytes = 0;
    std::uint64_t m_freedHostBytes = 0;
};

} // namespace kernelpad::runtime
