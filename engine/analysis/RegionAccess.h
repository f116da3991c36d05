#pragma once

#include "engine/cpu/Observer.h"

#include <bit>
#include <cstring>

namespace kernelpad::analysis {

using cpu::eachLane;
using cpu::firstLane;
using cpu::forEachRun;
using cpu::hasLane;
using cpu::LaneMask;
using cpu::warpSize;

constexpr unsigned warpsPerBlock = 32;

constexpr LaneMask laneBit(unsigned lane)
{
    return LaneMask{1} << lane;
}

// The bytes from `begin` up to `end`, which starts out empty.
struct ByteSpan {
    std::uint64_t begin = ~std::uint64_t{0};
    std::uint64_t end = 0;

    bool empty() const { return begin >= end; }
    bool overlaps(ByteSpan other) const { return begin < other.end && other.begin < end; }
    void include(ByteSpan other)
    {
        begin = std::min(begin, other.begin);
        end = std::max(end, other.end);
    }
};

// Calls visit(word, bits) for the bits of a span's bytes.
template <class Visit>
[[gnu::always_inline]] inline void forEachWordOf(ByteSpan span, Visit visit)
{
    const std::uint64_t last = (span.end - 1) / 64;
    std::uint64_t bits = ~std::uint64_t{0} << span.begin % 64;
    for (std::uint64_t word = span.begin / 64; word < last; ++word, bits = ~std::uint64_t{0})
        visit(word, bits);
    visit(last, bits & ~std::uint64_t{0} >> -span.end % 64);
}

// The bytes of a run of adjoining lanes.
inline ByteSpan spanOf(const cpu::MemoryEvent &event, unsigned first, unsigned last)
{
    return {static_cast<std::uint64_t>(event.targets.offsets[first]),
            static_cast<std::uint64_t>(event.targets.offsets[last]) + event.width};
}

inline ByteSpan spanOf(const cpu::MemoryEvent &event, LaneMask lanes)
{
    ByteSpan span;
    forEachRun(lanes, event.targets.adjoining(),
               [&](unsigned first, unsigned last) { span.include(spanOf(event, first, last)); });
    return span;
}

// The lanes of a memory event that reached one region.
struct RegionAccess {
    const cpu::MemoryEvent &event;
    const cpu::Site &site; // on a line of the user's
    const cpu::Region &region;
    std::uint64_t block;
    unsigned warp;
    LaneMask lanes;
    ByteSpan span;
    cpu::WarpView view;

    std::uint64_t offset(unsigned lane) const { return static_cast<std::uint64_t>(event.targets.offsets[lane]); }
    unsigned thread(unsigned lane) const { return warp * warpSize + lane; }
    bool isShared() const { return region.space == cpu::Space::Shared; }
    // The block whose shared memory it is.
    std::uint64_t owner() const { return region.peer ? view.block().indexOfRank(*region.peer) : block; }
};

// As memcmp() == 0, with no call for the usual widths.
[[gnu::always_inline]] inline bool areSameBytes(const std::byte *a, const std::byte *b, std::size_t bytes)
{
    return bytes == 4 ? std::memcmp(a, b, 4) == 0 : bytes == 1 ? *a == *b : std::memcmp(a, b, bytes) == 0;
}

// Of a store or an atomic: the lanes that left other bytes than were there.
inline LaneMask changingLanes(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    LaneMask changing = 0;
    for (const unsigned lane : eachLane(request.lanes)) {
        const std::size_t start = std::size_t{lane} * event.width;
        changing |= LaneMask{!areSameBytes(event.values + start, event.previous + start, event.width)} << lane;
    }
    return changing;
}

template <class Visit>
void forEachRegionAccess(cpu::WarpView warp, const cpu::MemoryEvent &event, Visit visit)
{
    const cpu::Site &site = event.site.line != 0 ? event.site : warp.userSite(event.site);
    for (const cpu::RegionLanes &part : event.targets.regions) {
        if (const LaneMask lanes = part.lanes & event.lanes)
            visit(RegionAccess{event, site, *part.region, warp.block().index(), warp.index(), lanes,
                               spanOf(event, lanes), warp});
    }
}

// Counts the different threads that made one mistake, however often each made it.
class ThreadTally {
public:
    void add(std::uint64_t block, unsigned warp, LaneMask lanes)
    {
        if (block != m_block)
            m_seen = {};
        m_block = block;
        m_count += static_cast<unsigned>(std::popcount(lanes & ~m_seen[warp]));
        m_seen[warp] |= lanes;
    }

    std::uint64_t count() const { return m_count; }

private:
    std::uint64_t m_block = 0;
    std::array<LaneMask, warpsPerBlock> m_seen{};
    std::uint64_t m_count = 0;
};

// The first case of a mistake, and the threads that repeat it.
struct RepeatedFinding {
    Finding first;
    ThreadTally threads;

    Finding result() const
    {
        Finding finding = first;
        finding.count = threads.count();
        return withText(std::move(finding));
    }
};

// Of a map whose values are RepeatedFindings.
std::vector<Finding> resultsOf(const auto &repeated)
{
    std::vector<Finding> findings;
    for (const auto &[key, each] : repeated)
        findings.push_back(each.result());
    return findings;
}

// Leaves nothing after the kernel's frame.
inline void goToCaller(std::optional<cpu::FrameView> &frame)
{
    if (const auto caller = frame->caller())
        frame.emplace(*caller);
    else
        frame.reset();
}

} // namespace kernelpad::analysis
