#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/cpu/execute/CorePool.h"
#include "engine/device/WrittenBits.h"

#include <atomic>

namespace kernelpad::analysis {

// For the oldest x86, __builtin_prefetch() asks only for a copy to read, which leaves the line to be taken from another
// core.
inline void prefetchToWrite(const void *address)
{
    asm volatile("prefetchw %a0" : : "p"(address));
}

// A bit for each byte of an array, which any core may set. Only the parts that have some but not all take memory.
class ByteBits {
public:
    ByteBits() = default;
    ByteBits(const ByteBits &) = delete;
    ByteBits &operator=(const ByteBits &) = delete;
    ~ByteBits();

    void cover(std::uint64_t bytes) { m_parts = std::vector<std::atomic<Part *>>(bytes / 64 / partWords + 1); }

    // These may miss what another core sets at the same time. set() gives whether any was set before.
    bool set(ByteSpan span, bool isConcurrent);
    bool hasAny(ByteSpan span) const;
    bool hasAll(ByteSpan span) const;
    void prefetch(std::uint64_t byte) const;

    // Once no core sets any.
    void compact(cpu::CorePool &pool, unsigned cores); // frees the parts that have become full
    std::uint64_t count() const;
    bool overlaps(const ByteBits &other) const;
    void add(const ByteBits &other); // of the same array
    void addTo(WrittenBits &bits) const;

private:
    static constexpr std::size_t partWords = WrittenBits::partWords;
    struct alignas(64) Part : std::array<std::uint64_t, partWords> {};

    static Part &fullPart(); // stands for each part that was set at once, or compacted
    bool setWords(ByteSpan span, bool isConcurrent);
    Part &addPart(std::size_t index);

    std::vector<std::atomic<Part *>> m_parts;
};

} // namespace kernelpad::analysis
