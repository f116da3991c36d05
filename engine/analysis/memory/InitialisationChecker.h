#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/PerBlock.h"
#include "engine/analysis/RegionAccess.h"
#include "engine/device/LaunchCapture.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace kernelpad::analysis {

// A load of bytes that nothing has written. It is a finding once `isUsed` has been set.
struct UnwrittenRead {
    bool *isUsed = nullptr;
    std::array<std::uint32_t, warpSize> bytes{}; // for each lane, a bit for each that is not padding
    bool mayBePadding = false; // all the same, where the memory has no type
    unsigned longestGap = 0; // the longest aligned run of unwritten bytes around a lane's; 16 in memory with a type
};

// Finds reads of global and shared memory that nothing has written.
class InitialisationChecker {
public:
    // `memory` says what was written before the launch. A block from malloc() that it lacks starts out unwritten.
    InitialisationChecker(const ArrayNames &names, std::span<const CapturedArray> memory);

    void beginBlock(cpu::LaunchView launch, std::uint64_t block);
    void endBlock(std::uint64_t block) { m_shared.end(block); }
    const UnwrittenRead *access(const RegionAccess &request); // valid until the next access; usually null
    void forget(const cpu::Region &region) { m_globals.erase(region.address); }
    // CapturedArray::written after the launch. A new block from malloc() that nothing touched is left out.
    std::map<DeviceAddress, std::shared_ptr<const WrittenBits>> takeWritten();

    // Those of the launch that has just ended.
    std::vector<Finding> takeFindings();

private:
    // A bit for each byte. Only the parts that the launch has touched take memory.
    class WrittenBytes {
    public:
        void reset(std::uint64_t bytes, std::shared_ptr<const WrittenBits> before = {});
        std::uint64_t &operator[](std::uint64_t word);
        std::shared_ptr<const WrittenBits> whole() const;

        std::uint64_t unwritten = 0; // at most; at 0, nothing needs checking any more

    private:
        static constexpr std::uint64_t partWords = WrittenBits::partWords;

        std::uint64_t m_bytes = 0;
        std::shared_ptr<const WrittenBits> m_before;
        std::vector<std::vector<std::uint64_t>> m_parts;
    };

    struct BadRead : RepeatedFinding {
        bool isUsed = false;
    };

    WrittenBytes &writtenOf(const RegionAccess &request);
    const UnwrittenRead *checkRead(const RegionAccess &request, WrittenBytes &written);
    std::uint32_t dataBytes(const RegionAccess &request, unsigned lane, std::uint64_t word);
    void report(const RegionAccess &request, unsigned lane, unsigned byte);

    const ArrayNames &m_names;
    std::map<DeviceAddress, std::shared_ptr<const WrittenBits>> m_before; // of the arrays not yet accessed
    boost::unordered_flat_map<std::uint64_t, WrittenBytes> m_globals; // by address
    PerBlock<std::vector<WrittenBytes>> m_shared;
    std::map<std::tuple<std::string_view, int, std::string>, BadRead> m_badReads; // by file, line and array
    UnwrittenRead m_latestRead;
};

} // namespace kernelpad::analysis
