#pragma once

#include "engine/runtime/memory/Memory.h"

#include <set>

namespace kernelpad::listener {

using runtime::Block;
using runtime::MemoryKind;

// The program's allocations on a GPU, and the latest that it freed.
class GpuArrays {
public:
    Block &add(MemoryKind kind, DeviceAddress address, std::uint64_t bytes, const program::HostSite &site);
    // Null if nothing was allocated there.
    const Block *free(DeviceAddress address, const program::HostSite &site);
    void freeAll();
    void forgetFreed(DeviceRange reused); // by memory that is no array of ours

    Block *find(DeviceAddress address); // also for the address just past its end
    std::uint64_t frees() const { return m_frees; }
    // The latest that held it, of the first so many that were freed.
    const Block *findFreed(DeviceAddress address, std::uint64_t frees) const;
    std::map<DeviceAddress, Block> &all() { return m_blocks; }
    std::uint64_t usedBytes() const { return m_usedBytes; }

    void markWritten(DeviceAddress address, std::uint64_t bytes);
    // After work whose writes are not known, such as a kernel.
    void markAllWritten();

private:
    std::map<DeviceAddress, Block> m_blocks;
    std::map<std::uint64_t, Block> m_freed; // by how many were freed before
    std::uint64_t m_frees = 0;
    std::set<DeviceAddress> m_partlyWritten;
    std::map<const program::HostSite *, std::string> m_names;
    std::uint64_t m_usedBytes = 0;
};

} // namespace kernelpad::listener
