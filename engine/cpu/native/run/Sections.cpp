// Fills a group's SectionCopies, where they pay and cannot go stale.

#include "engine/cpu/native/run/Runner.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace kernelpad::cpu::native {
namespace {

constexpr std::int32_t accessesAfterRefusal = 511;
constexpr std::int32_t costOfCopying = 5; // in uses
constexpr std::int32_t mostCredit = 4 * costOfCopying;
constexpr int waysOfCache = 8;

} // namespace

SectionCopies &Runner::copiesOf(const AccessGroup &group) const
{
    return *reinterpret_cast<SectionCopies *>(at(*group.copies, *m_states.front()));
}

// In a kernel that has copies, each store's base is the same throughout the launch, and its index has 32 bits.
bool Runner::mayBeWritten(DeviceAddress address) const
{
    const Extent array = m_grid.memory().find(address);
    return std::ranges::any_of(m_program.groups, [&](const AccessGroup &group) {
        if (!group.isWritten || group.hasNarrowAddress())
            return false;
        const std::uint64_t base =
            addresses::toGeneric(group.mode.space, cellIn(*m_states.front(), group.base, 0) + group.offset);
        const std::uint64_t reach =
            group.spanBytes() + (group.mode.form == AddressForm::Row ? 0 : std::uint64_t{group.mode.scale} << 32);
        return base + reach - array.start < array.readable + 2 * reach;
    });
}

void Runner::copySections(WarpState &state, LaneMask active, const Call &call)
{
    const AccessGroup &group = m_program.groups[call.step().group];
    SectionCopies &copies = copiesOf(group);
    const auto &cache = *reinterpret_cast<const ArrayCache *>(at(group.cache, state));
    const auto *offsets = reinterpret_cast<const std::uint32_t *>(at(m_program.values[group.offsets].home, state));
    const std::int64_t scale = group.offsetScale();
    const auto lastOffset = static_cast<std::int64_t>(cache.places - 1)
        * (group.keyIsIndex ? group.mode.scale / scale : group.mode.width());
    const std::int64_t lastStart = lastOffset - group.copiedOffsets();
    const auto conflicts = [&] {
        const std::int64_t first = offsets[firstLane(active)];
        const std::int64_t distance = (offsets[firstLane(active & (active - 1))] - first) * scale;
        return distance != 0 && distance % SectionCopies::conflictingDistance == 0;
    };
    if (copies.credit < 0 || lastStart < 0 || std::popcount(active) <= waysOfCache || !conflicts()
        || mayBeWritten(addressOf(state, group, firstLane(active)))) {
        copies.delay = accessesAfterRefusal;
        copies.credit = costOfCopying;
        return;
    }
    copies.credit = std::min(copies.credit, mostCredit) - costOfCopying;
    m_hasCopies = true;
    for (const unsigned lane : eachLane(active)) {
        const std::int64_t start = std::min<std::int64_t>(offsets[lane], lastStart);
        copies.starts[lane] = static_cast<std::uint32_t>(start);
        std::memcpy(copies.bytes[lane].data(),
                    reinterpret_cast<const std::byte *>(cache.data + group.lowest + start * scale),
                    group.copiedOffsets() * scale + group.spanBytes());
    }
}

// The host or another launch may have run.
void Runner::dropCopies()
{
    if (!std::exchange(m_hasCopies, false))
        return;
    for (const AccessGroup &group : m_program.groups)
        if (group.copies)
            copiesOf(group).starts.fill(SectionCopies::noStart);
}

bool copySections(Runner &runner, WarpState &state, LaneMask active, const Call &call)
{
    runner.copySections(state, active, call);
    return false;
}

} // namespace kernelpad::cpu::native
