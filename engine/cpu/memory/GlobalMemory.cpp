#include "engine/cpu/memory/GlobalMemory.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

namespace kernelpad::cpu {

GlobalMemory::GlobalMemory()
    : m_extents(addresses::FirstFreeSlot)
    , m_slots(addresses::FirstFreeSlot)
{
}

Result<const Region *> GlobalMemory::allocate(Region region)
{
    const auto refuse = [&](std::uint64_t limit, std::string_view what) {
        return fail(ErrorKind::OutOfMemory, "{} of memory is needed, but {} is {}.", byteCount(region.size), what,
                    byteCount(limit));
    };
    if (region.size > m_capacity)
        return refuse(m_capacity, "all that this machine has");
    if (region.size > m_capacity - m_usedBytes)
        return refuse(m_capacity - m_usedBytes, "all that the other buffers leave of this machine's");
    if (region.size > addresses::largestRegion)
        return refuse(addresses::largestRegion, "the CPU device's largest buffer");
    HostMemory memory;
    try {
        memory = HostMemory(region.size);
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "The system refused {} of memory; this machine has {}.",
                    byteCount(region.size), byteCount(m_capacity));
    }

    if (m_freeSlots.empty()) {
        m_freeSlots.insert(m_slots.size());
        m_slots.emplace_back();
        m_extents.emplace_back();
    }
    const std::size_t slot = m_freeSlots.extract(m_freeSlots.begin()).value();
    region.id = ++m_allocationCount;
    region.data = memory.data();
    region.address = addresses::startOfSlot(slot);
    m_usedBytes += region.size;
    m_slots[slot] = std::make_unique<Slot>(std::move(region), std::move(memory));
    const Region &placed = m_slots[slot]->region;
    // Constant memory too can be written through its address, which is how a formula fills it.
    m_extents[slot] = {placed.data, placed.size, placed.size, &placed, placed.address};
    return &placed;
}

void GlobalMemory::free(const Region &region)
{
    const std::size_t slot = region.address >> addresses::slotBits;
    m_usedBytes -= region.size;
    m_extents[slot] = {};
    m_slots[slot].reset();
    m_freeSlots.insert(slot);
}

void GlobalMemory::setParameters(const Region *parameters)
{
    m_extents[addresses::ParameterSlot] =
        parameters ? Extent{parameters->data, parameters->size, 0, parameters, parameters->address} : Extent{};
}

Extent GlobalMemory::find(DeviceAddress address) const
{
    const std::size_t slot = address >> addresses::slotBits;
    if (slot == addresses::HeapSlot)
        return m_heap.find(address);
    return slot < m_extents.size() ? m_extents[slot] : Extent{};
}

} // namespace kernelpad::cpu
