#include "engine/cpu/memory/GlobalMemory.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::size_t mostSlots = 1 << 23;

bool hasSlot(DeviceAddress address)
{
    return address >> addresses::hostAddressBits != 0;
}

Extent extentOf(const Region &region, bool isWritable)
{
    return {region.data, region.size, isWritable ? region.size : 0, &region, region.address};
}

void copyOnCores(std::span<const std::byte> from, std::byte *to, unsigned cores)
{
    constexpr std::size_t partBytes = 2 << 20; // a huge page, so that no two cores wait for the same one
    std::atomic<std::size_t> next = 0;
    const auto copyParts = [&] {
        for (std::size_t at = 0; (at = next.fetch_add(partBytes)) < from.size();)
            std::ranges::copy(from.subspan(at, std::min(partBytes, from.size() - at)), to + at);
    };
    std::vector<std::jthread> others;
    try {
        while (others.size() + 1 < std::min<std::size_t>(cores, from.size() / partBytes))
            others.emplace_back(copyParts);
    } catch (const std::system_error &) {
        // The threads that did start share all the parts.
    }
    copyParts();
}

} // namespace

GlobalMemory::GlobalMemory(std::uint64_t capacity)
    : m_extents(addresses::firstBufferSlot)
    , m_slots(addresses::firstBufferSlot)
    , m_capacity(capacity)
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
    auto slot = std::make_unique<Slot>();
    try {
        slot->host = region.data ? std::make_shared<HostMemory>(region.data) : nullptr;
        slot->memory = slot->host ? slot->host : std::make_shared<HostMemory>(region.size);
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "The system refused {} of memory; this machine has {}.",
                    byteCount(region.size), byteCount(m_capacity));
    }

    const DeviceAddress address = KP_TRY(takeAddress(region));
    region.address = address;
    region.id = ++m_allocationCount;
    region.data = slot->memory->data();
    m_usedBytes += region.size;
    slot->region = std::move(region);
    // Constant memory too can be written through its address, which is how a formula fills it.
    publish(*slot, true);
    auto &place = hasSlot(address) ? m_slots[address >> addresses::slotBits] : m_searched[address];
    place = std::move(slot);
    return &place->region;
}

Result<DeviceAddress> GlobalMemory::takeAddress(const Region &region)
{
    constexpr std::size_t slotsKeptEmpty = 4096; // so that a stale pointer lands in no array
    const auto refuse = [&] {
        return fail("The CPU device cannot place {} at address {:#x}.", region.label.name, region.address);
    };
    if (region.address != 0 && !hasSlot(region.address)) {
        const auto next = m_searched.lower_bound(region.address);
        const Region *before = next == m_searched.begin() ? nullptr : &std::prev(next)->second->region;
        if ((next != m_searched.end() && next->first - region.address < std::max<std::uint64_t>(region.size, 1))
            || (before && region.address - before->address < before->size))
            return refuse();
        return region.address;
    }

    std::size_t slot = region.address != 0 ? region.address >> addresses::slotBits : m_slots.size();
    while (region.address == 0 && m_freedSlots.size() > slotsKeptEmpty && slot == m_slots.size()) {
        if (!m_slots[m_freedSlots.front()])
            slot = m_freedSlots.front();
        m_freedSlots.pop_front();
    }
    if (slot >= mostSlots || (slot < m_slots.size() && m_slots[slot])
        || (region.address != 0 && region.address != addresses::startOfSlot(slot)))
        return refuse();
    m_slots.resize(std::max(m_slots.size(), slot + 1));
    m_extents.resize(m_slots.size());
    return addresses::startOfSlot(slot);
}

void GlobalMemory::publish(Slot &slot, bool isWritable)
{
    slot.isWritable = isWritable;
    m_sharesBytes |= !isWritable;
    if (hasSlot(slot.region.address))
        m_extents[slot.region.address >> addresses::slotBits] = extentOf(slot.region, isWritable);
}

GlobalMemory::Slot *GlobalMemory::slotAt(DeviceAddress address) const
{
    if (hasSlot(address)) {
        const std::size_t slot = address >> addresses::slotBits;
        return slot < m_slots.size() ? m_slots[slot].get() : nullptr;
    }
    const auto next = m_searched.upper_bound(address);
    Slot *before = next == m_searched.begin() ? nullptr : std::prev(next)->second.get();
    Slot *after = next == m_searched.end() ? nullptr : next->second.get();
    if (before && address - before->region.address < before->region.size + addresses::marginOf(before->region.size))
        return before;
    return after && after->region.address - address <= addresses::marginOf(after->region.size) ? after : nullptr;
}

template <class Visit>
void GlobalMemory::forEachSlot(Visit visit)
{
    for (const auto &slot : std::span(m_slots).subspan(addresses::firstBufferSlot))
        if (slot)
            visit(*slot);
    for (const auto &[address, slot] : m_searched)
        visit(*slot);
}

void GlobalMemory::mirror(GlobalMemory &other)
{
    m_extents = other.m_extents;
    m_slots.resize(other.m_slots.size());
    m_allocationCount = other.m_allocationCount;
    other.forEachSlot([&](const Slot &theirs) {
        const DeviceAddress address = theirs.region.address;
        auto &slot = hasSlot(address) ? m_slots[address >> addresses::slotBits] : m_searched[address];
        slot = std::make_unique<Slot>(theirs.region, theirs.isWritable ? theirs.memory : nullptr);
        publish(*slot, theirs.isWritable);
    });
}

std::vector<CapturedArray> GlobalMemory::capture(const std::function<bool(const Region &)> &isWanted)
{
    using enum CapturedArray::Kind;
    std::vector<CapturedArray> arrays;
    forEachSlot([&](Slot &slot) {
        const Region &region = slot.region;
        if (!isWanted(region))
            return;
        arrays.push_back({region.symbol.empty()              ? Buffer
                              : region.space == Space::Const ? Constant
                                                             : Variable,
                          region.label, std::string(region.symbol), region.address,
                          slot.memory ? SharedBytes{{region.data, region.size}, slot.memory} : slot.borrowed});
        slot.captured = slot.memory;
        publish(slot, false);
    });
    m_heap.capture(arrays);
    return arrays;
}

Result<> GlobalMemory::restore(std::span<const CapturedArray> arrays)
{
    for (const CapturedArray &array : arrays) {
        if (array.kind == CapturedArray::Kind::HeapBlock)
            continue;
        Slot *slot = slotAt(array.address);
        const std::byte *bytes = array.contents.bytes.data();
        if (slot && slot->region.data == bytes)
            continue;
        if (!slot || slot->region.size != array.contents.bytes.size())
            return fail("The captured array {} does not match the device's memory.", array.label.name);
        const auto own = slot->host ? slot->host : slot->captured.lock();
        slot->memory = own && own->data() == bytes ? own : nullptr;
        slot->borrowed = slot->memory ? SharedBytes() : array.contents;
        slot->region.data = const_cast<std::byte *>(bytes);
        publish(*slot, false);
    }
    return m_heap.restore(arrays);
}

void GlobalMemory::unshare(DeviceAddress address, unsigned cores)
{
    Slot *slot = slotAt(address);
    if (!slot || slot->isWritable)
        return;
    ++m_unshareCount;
    const long ownReferences = slot->host && slot->host == slot->memory ? 2 : 1;
    if (slot->memory.use_count() != ownReferences) {
        auto copy = std::make_shared<HostMemory>(slot->region.size);
        copyOnCores({slot->region.data, slot->region.size}, copy->data(), cores);
        replace(address, std::move(copy));
    }
    publish(*slot, true);
}

std::shared_ptr<HostMemory> GlobalMemory::replace(DeviceAddress start, std::shared_ptr<HostMemory> bytes)
{
    Slot &slot = *slotAt(start);
    ++m_unshareCount;
    slot.region.data = bytes->data();
    slot.borrowed = {};
    publish(slot, true);
    return std::exchange(slot.memory, std::move(bytes));
}

void GlobalMemory::unshareAll()
{
    if (m_sharesBytes)
        forEachSlot([&](const Slot &slot) { unshare(slot.region.address); });
    m_sharesBytes = false;
}

void GlobalMemory::free(const Region &region)
{
    const DeviceAddress address = region.address;
    m_usedBytes -= region.size;
    if (!hasSlot(address)) {
        m_searched.erase(address);
        return;
    }
    const std::size_t slot = address >> addresses::slotBits;
    m_extents[slot] = {};
    m_slots[slot].reset();
    m_freedSlots.push_back(slot);
}

void GlobalMemory::relabel(DeviceAddress start, const ArrayLabel &label)
{
    if (Slot *slot = slotAt(start))
        slot->region.label = label;
}

void GlobalMemory::reserveExtents()
{
    m_extents.reserve(mostSlots);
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
    if (slot < m_extents.size() && m_extents[slot].region)
        return m_extents[slot];
    const Slot *searched = slotAt(address);
    return searched ? extentOf(searched->region, searched->isWritable) : Extent{};
}

} // namespace kernelpad::cpu
