#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/cpu/CpuDevice.h"

#include <atomic>
#include <mutex>

namespace kernelpad::analysis {

// What a launch writes in place of a captured array. A page is copied, and takes memory, only once a block comes to it.
class PartialCopy {
public:
    static constexpr std::uint64_t smallestArray = 256 << 10; // a smaller one is as quickly copied whole
    static constexpr std::uint64_t pageBytes = 4096;

    PartialCopy(CpuDevice &device, const CapturedArray &array); // throws std::bad_alloc

    bool isComplete() const { return m_missingParts.load(std::memory_order_relaxed) == 0; }

    // Before an access. Any core may call it.
    void cover(ByteSpan span)
    {
        for (std::uint64_t page = span.begin / pageBytes; page * pageBytes < span.end; ++page)
            if (!m_hasPage[page].load(std::memory_order_acquire)) [[unlikely]]
                fetch(page);
    }

    std::uint64_t endOfCovered(std::uint64_t offset) const; // some way on from a byte that is covered

    // Leaves the whole array on the device. If no capture has the original any more, a few pages go back into that.
    void finish();

private:
    static constexpr std::uint64_t partPages = 512; // a huge page

    struct Part {
        std::mutex mutex;
        std::uint64_t missingPages = 0;
    };

    std::uint64_t pagesIn(std::uint64_t part) const { return std::min(partPages, m_hasPage.size() - part * partPages); }
    void fetch(std::uint64_t page);
    void fetchAhead(std::uint64_t part);
    void copyPages(std::uint64_t first, std::uint64_t count); // of one part, which is locked

    CpuDevice &m_device;
    DeviceAddress m_address;
    std::span<const std::byte> m_original;
    std::shared_ptr<cpu::HostMemory> m_copy;
    std::shared_ptr<cpu::HostMemory> m_displaced; // holds the original, if that is the device's
    std::shared_ptr<const void> m_otherOwner;
    std::vector<std::atomic<bool>> m_hasPage;
    std::vector<Part> m_parts;
    std::atomic<std::uint64_t> m_missingParts;
    alignas(64) std::atomic<std::uint64_t> m_copiedPages = 0;
    std::atomic<std::uint64_t> m_begunParts = 0;
    std::atomic<bool> m_isDense = false; // whole parts are copied, which is more than twice as quick
};

} // namespace kernelpad::analysis
