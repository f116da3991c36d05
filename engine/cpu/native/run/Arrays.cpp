// Fills the caches that generated code checks its accesses against.

#include "engine/cpu/native/run/Rows.h"
#include "engine/cpu/native/run/Runner.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kernelpad::cpu::native {
namespace {

constexpr std::int64_t largestOffset = 1U << 31; // in a row of them

std::int64_t flooredQuotient(std::int64_t dividend, std::int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

// Of the bytes that may be used: none if a block from malloc() may be freed at any time.
std::int64_t usableBytes(const Extent &extent, const AccessGroup &group)
{
    const bool fits = extent.data && memoryOf(*extent.region) != cause::Memory::Heap
        && (extent.laneStride != 0) == (group.mode.space == Space::Local)
        && (extent.start & (group.mode.width() - 1)) == 0;
    return fits ? static_cast<std::int64_t>(group.isWritten ? extent.writable : extent.readable) : 0;
}

// `fixed` is what an address has besides its key.
ArrayCache cacheFor(const Extent &extent, const AccessGroup &group, unsigned lanes, std::uint64_t fixed)
{
    const std::int64_t width = group.mode.width();
    const std::int64_t span =
        group.form.isVarying() ? 0 : group.form.stride * (std::min(group.form.runLength, lanes) - 1);
    const std::int64_t lowest = group.lowest + std::min<std::int64_t>(span, 0);
    const std::int64_t room =
        usableBytes(extent, group) - (group.highest + std::max<std::int64_t>(span, 0) + width - lowest);
    if (room + (group.mayOverhang() ? span : 0) < 0)
        return {};
    // Each warp has its own local memory, whose address the code adds.
    const std::uintptr_t data =
        (group.mode.space == Space::Local ? 0 : reinterpret_cast<std::uintptr_t>(extent.data)) - lowest;
    const std::uint64_t origin = extent.start - lowest - fixed;
    if (!group.keyIsIndex) {
        const std::int64_t last = group.form.isVarying() ? std::min(room, largestOffset - width) : room;
        const auto placesIn = [&](std::int64_t bytes) {
            return bytes < 0 ? 0 : static_cast<std::uint64_t>(bytes >> std::countr_zero(group.mode.width())) + 1;
        };
        return {origin, placesIn(last), data, placesIn(room + span)};
    }
    const auto distance = static_cast<std::int64_t>(origin);
    const std::int64_t scale = group.mode.scale;
    const std::int64_t leastIndex = group.mode.form == AddressForm::SignedIndex ? -largestOffset : 0;
    // No lane's index may wrap.
    const std::int64_t first =
        std::max(-flooredQuotient(-distance, scale), leastIndex - std::min<std::int64_t>(span, 0) / scale);
    std::int64_t last = std::min(flooredQuotient(distance + room, scale),
                                 leastIndex + 2 * largestOffset - 1 - std::max<std::int64_t>(span, 0) / scale);
    if (group.form.isVarying())
        last = std::min(last, first + largestOffset / scale - 1);
    if (distance % width != 0 || last < first)
        return {};
    return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last - first + 1),
            data + first * scale - distance};
}

} // namespace

std::uint64_t Runner::addressOf(WarpState &state, const AccessGroup &group, unsigned lane) const
{
    const auto cell = [&](Value value) { return cellIn(state, value, lane); };
    std::uint64_t address = cell(group.base) + group.offset;
    if (group.mode.form == AddressForm::SignedIndex)
        address += std::int64_t{static_cast<std::int32_t>(cell(group.index))} * group.mode.scale;
    else if (group.mode.form == AddressForm::UnsignedIndex)
        address += cell(group.index) * group.mode.scale;
    return addresses::toGeneric(group.mode.space, address);
}

void Runner::findArray(WarpState &state, LaneMask active, const Call &call)
{
    const AccessGroup &group = m_program.groups[call.step().group];
    Extent extent = startedWarp(state).extentAt(addressOf(state, group, firstLane(active)));
    if (extent.laneStride != 0 && extent.data != state.warp->frame().local()) // a caller's
        extent = {};
    if (group.isWritten && extent.data && extent.region->space == Space::Shared)
        extent.writable = openShared(state, active, group, extent);
    const ValueInfo &base = m_program.values[group.base];
    const std::uint64_t fixed = group.offset + (group.keyHasBase ? 0 : cellOf(base, at(base.home, state), 0))
        + (group.mode.space == Space::Local ? state.localOrigin : 0);
    new (at(group.cache, state)) ArrayCache(cacheFor(extent, group, m_program.lanes, fixed));
    if (group.copies)
        copiesOf(group).starts.fill(SectionCopies::noStart);

    std::memset(at(m_program.values[group.pointer].home, state), 0, sizeof(void *));
    if (!group.form.isVarying())
        locateRuns(state, active, group, extent);
}

// Lets generated code store to as much of a shared array as this access needs, and gives that many bytes.
std::uint64_t Runner::openShared(WarpState &state, LaneMask active, const AccessGroup &group, const Extent &extent)
{
    std::uint64_t &open = m_openBytes[extent.region->id];
    // The check of a run takes in its inactive lanes.
    for (const unsigned lane : eachLane(group.form.isVarying() ? active : lowLanes(m_program.lanes))) {
        const auto end = static_cast<std::int64_t>(addressOf(state, group, lane) - extent.start + group.highest
                                                   + group.mode.width());
        if (end > 0)
            open = std::max(open, std::min(std::bit_ceil(static_cast<std::uint64_t>(end)), extent.writable));
    }
    return open;
}

// For the next block. A small block may use little of a large array.
void Runner::clearShared()
{
    for (std::size_t index = 0; index < m_openBytes.size(); ++index) {
        const Extent &array = m_block.sharedExtents()[index];
        if (const std::uint64_t bytes = m_hasOtherStores ? array.writable : m_openBytes[index]; bytes != 0)
            std::memset(array.data, 0, bytes);
    }
}

// Loads read for inactive lanes too. So a run that has none active borrows another's pointer, and those of other runs
// may lie outside the array only within the same page.
void Runner::locateRuns(WarpState &state, LaneMask active, const AccessGroup &group, const Extent &extent)
{
    constexpr unsigned pageBits = 12;
    const unsigned length = std::min(group.form.runLength, m_program.lanes);
    const auto size = static_cast<std::uint64_t>(usableBytes(extent, group));
    const std::uint64_t width = group.mode.width();
    const std::int64_t stride = group.form.stride;
    const auto fits = [&](std::uint64_t offset) {
        return offset + group.lowest < size && offset + group.highest + width <= size;
    };
    const auto pagesOf = [&](std::uint64_t offset) {
        const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(extent.data) + offset;
        return std::pair((place + group.lowest) >> pageBits, (place + group.highest + width - 1) >> pageBits);
    };
    const bool mayReadOutside = extent.laneStride == 0 && !(group.isWritten && group.mode.space == Space::Shared);
    std::array<std::uintptr_t, 4> pointers{};
    std::uintptr_t any = 0;
    for (unsigned run = 0; run * length < m_program.lanes; ++run) {
        const LaneMask lanes = active >> run * length & lowLanes(length);
        if (lanes == 0)
            continue;
        const unsigned low = firstLane(lanes);
        const unsigned high = std::bit_width(lanes) - 1;
        const std::uint64_t first = addressOf(state, group, run * length + low) - extent.start;
        const std::uint64_t last = addressOf(state, group, run * length + high) - extent.start;
        const auto isReadable = [&](std::uint64_t end, std::uint64_t near) {
            return fits(end) || (mayReadOutside && pagesOf(end) == pagesOf(near));
        };
        const std::uint64_t start = first - low * stride;
        if (!fits(first) || !fits(last) || (first & (width - 1)) != 0
            || static_cast<std::int64_t>(last - first) != stride * (high - low) || !isReadable(start, first)
            || !isReadable(start + (length - 1) * stride, last))
            return;
        const unsigned owner = group.isScalar ? low : run * length; // of local memory
        any = pointers[run] = reinterpret_cast<std::uintptr_t>(extent.data) + start + owner * extent.laneStride;
    }
    std::ranges::replace(pointers, 0U, any);
    std::memcpy(at(m_program.values[group.pointer].home, state), pointers.data(),
                m_program.lanes / length * sizeof any);
}

// The first write to an array that a capture shares moves its bytes.
void Runner::checkArrays()
{
    if (m_unshareCount == m_grid.memory().unshareCount()) [[likely]]
        return;
    m_unshareCount = m_grid.memory().unshareCount();
    for (const AccessGroup &group : m_program.groups) {
        new (at(group.cache, *m_states.front())) ArrayCache{};
        std::memset(at(m_program.values[group.pointer].home, *m_states.front()), 0, sizeof(void *));
    }
}

bool findArray(Runner &runner, WarpState &state, LaneMask active, const Call &call)
try {
    runner.findArray(state, active, call);
    return false;
} catch (...) {
    return runner.stopOnException(state, active, call);
}

} // namespace kernelpad::cpu::native
