// What the GlobalScreen asks of the values that threads store.

#include "engine/analysis/screen/GlobalScreen.h"
#include "engine/analysis/values/LocalBits.h"

#include <cstring>
#include <utility>

namespace kernelpad::analysis {

bool GlobalScreen::isPadding(const cpu::Region &region, const cpu::Probe &given)
{
    const Type &element = region.label.element;
    if (element.kind != TypeKind::Struct || element.size == 0)
        return false;
    std::vector<bool> &padding = arrayOf(region, cpu::ProbeKind::Store).padding;
    while (padding.size() < element.size)
        padding.push_back(dataBitsAt(element, padding.size()) == 0);
    const cpu::Probe probe = withoutRuns(given);
    for (const std::uint32_t offset : probe.offsets)
        for (std::uint32_t byte = offset; byte < offset + probe.width; ++byte)
            if (!padding[byte % element.size])
                return false;
    return true;
}

// The first store to some bytes is made here, so that no other core can compare with what they held before.
bool GlobalScreen::compare(const cpu::Region &region, const cpu::Probe &probe,
                           std::span<const std::uint64_t, warpSize> values)
{
    ScreenedArray *array = arrayOf(region, probe.kind).screened;
    if (!array || !array->comparesValues())
        return array != nullptr;
    std::unique_lock<SpinLock> lock;
    std::pair<std::uint64_t, std::uint64_t> latest{~std::uint64_t{0}, 0};
    for (const unsigned lane : eachLane(probe.lanes)) {
        const ByteSpan span{probe.offsets[lane], std::uint64_t{probe.offsets[lane]} + probe.width};
        if (const std::pair store(span.begin, values[lane]); std::exchange(latest, store) == store)
            continue;
        const bool wasStored = array->compared.hasAll(span);
        if (!wasStored && array->copy)
            array->copy->cover(span);
        if (SpinLock &needed = array->locks[span.begin / ScreenedArray::lockedBytes];
            m_isConcurrent && !wasStored && lock.mutex() != &needed) {
            lock = {};
            lock = std::unique_lock(needed);
        }
        if (!wasStored && !array->compared.hasAny(span)) {
            std::memcpy(region.data + span.begin, &values[lane], probe.width);
            std::atomic_thread_fence(std::memory_order_release);
            array->compared.set(span, false);
            continue;
        }
        std::atomic_thread_fence(std::memory_order_acquire);
        if ((!wasStored && !array->compared.hasAll(span))
            || !areSameBytes(region.data + span.begin, reinterpret_cast<const std::byte *>(&values[lane]), probe.width))
            return m_arrays.revise(*array, {.sharing = Sharing::Nearby, .values = StoredValues::Differ});
    }
    return true;
}

} // namespace kernelpad::analysis
