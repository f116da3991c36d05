#include "engine/analysis/screen/ScreenedArrays.h"

#include "engine/analysis/screen/Tags.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {

Sharing sharingFor(cpu::ProbeKind kind)
{
    return stores(kind) ? Sharing::Once : kind == cpu::ProbeKind::Atomic ? Sharing::AtomicOnly : Sharing::ReadOnly;
}

bool ScreenedArray::wasWritten(ByteSpan span) const
{
    const WrittenBits *before = captured->written.get();
    if (!before || before->empty())
        return !before;
    std::uint64_t unwritten = 0;
    forEachWordOf(span, [&](std::uint64_t word, std::uint64_t bits) { unwritten |= bits & ~before->word(word); });
    return unwritten == 0;
}

ScreenedArrays::ScreenedArrays(std::span<const CapturedArray> captured, ArrayPlans &plans, SearchMemory &memory)
    : m_plans(plans)
    , m_memory(memory)
{
    for (const CapturedArray &array : captured)
        m_captured[array.address] = &array;
}

ScreenedArray *ScreenedArrays::find(const cpu::Region &region, cpu::ProbeKind kind)
{
    const auto captured = m_captured.find(region.address);
    if (captured == m_captured.end())
        return nullptr;
    const std::scoped_lock lock(m_mutex);
    const auto [entry, isNew] = m_arrays.try_emplace(region.address);
    ScreenedArray &array = entry->second;
    if (isNew) {
        ArrayPlan &plan = m_plans[region.address];
        plan.sharing = plan.sharing == Sharing::Unknown ? sharingFor(kind) : plan.sharing;
        array.captured = captured->second;
        array.plan = plan;
        array.copy = m_memory.copyOf(region.address);
        if (array.comparesValues())
            array.locks = std::vector<SpinLock>(region.size / ScreenedArray::lockedBytes + 1);
        array.compared.cover(array.comparesValues() ? region.size : 0);
        array.owned.cover(plan.sharing >= Sharing::Once ? region.size : 0);
        for (ByteBits *bits : {&array.read, &array.updated})
            bits->cover(plan.sharing > Sharing::Once ? region.size : 0);
    }
    return &array;
}

bool ScreenedArrays::revise(const ScreenedArray &array, ArrayPlan atLeast)
{
    const std::scoped_lock lock(m_mutex);
    ArrayPlan &plan = m_plans[array.captured->address];
    const bool stepsBack = atLeast.sharing == Sharing::OneValue && plan.sharing == Sharing::Once;
    plan.sharing = stepsBack ? Sharing::OneValue : std::max(plan.sharing, atLeast.sharing);
    plan.cellBytes = std::min(plan.cellBytes, atLeast.cellBytes);
    plan.values = std::max(plan.values, atLeast.values);
    m_isRevised = true;
    return false;
}

bool ScreenedArrays::keepStores(const ScreenedArray &array)
{
    const std::scoped_lock lock(m_mutex);
    m_isRevised = true;
    return m_plans[array.captured->address].dropsStores = false;
}

bool ScreenedArrays::noteClash(const ScreenedArray &array)
{
    const ArrayPlan &plan = array.plan;
    const bool mayCompare = plan.values == StoredValues::Untried;
    if (plan.sharing < Sharing::Nearby)
        return revise(array,
                      mayCompare && plan.isOnlyStored
                          ? ArrayPlan{.sharing = Sharing::OneValue, .values = StoredValues::Compared}
                          : ArrayPlan{Sharing::Nearby});
    return revise(array,
                  array.wasEnteredEarly ? ArrayPlan{Sharing::Any}
                      : mayCompare      ? ArrayPlan{.values = StoredValues::Compared}
                                        : ArrayPlan{Sharing::Unclear});
}

ByteSpan ScreenedArrays::ticketCounter(ByteSpan candidate)
{
    const std::scoped_lock lock(m_mutex);
    return m_counter = m_counter.empty() ? candidate : m_counter;
}

void ScreenedArrays::compact(cpu::CorePool &pool, unsigned cores)
{
    for (ScreenedArray &array : m_arrays | std::views::values)
        for (ByteBits *bits : {&array.owned, &array.read, &array.updated, &array.compared})
            bits->compact(pool, cores);
}

bool ScreenedArrays::areBlocksApart()
{
    for (ScreenedArray &array : m_arrays | std::views::values)
        if (!array.isHandedOver && (array.owned.count() != array.ownedBytes || array.clashesWith(array)))
            noteClash(array);
    return !m_isRevised;
}

void ScreenedArrays::handOver()
{
    for (ScreenedArray &array : m_arrays | std::views::values)
        array.isHandedOver = array.plan.sharing > Sharing::Once && !array.hasUnreleased;
}

// An array that is only read or only updated has no record, and often no probes.
bool ScreenedArrays::areApartFrom(const Footprint &others) const
{
    return std::ranges::all_of(m_plans, [&](const auto &entry) {
        const Sharing sharing = entry.second.sharing;
        const UsedBytes *theirs = others.find(entry.first);
        if (!theirs || sharing == Sharing::Unknown)
            return sharing <= Sharing::ReadOnly;
        if (sharing <= Sharing::AtomicOnly)
            return theirs->owned.count() + (sharing == Sharing::AtomicOnly ? theirs->read : theirs->updated).count()
                == 0;
        const auto found = m_arrays.find(entry.first);
        if (found == m_arrays.end())
            return true;
        const ByteBits &compared = found->second.compared;
        return !found->second.clashesWith(*theirs) && !compared.overlaps(theirs->owned)
            && !compared.overlaps(theirs->read) && !compared.overlaps(theirs->updated);
    });
}

WrittenArrays ScreenedArrays::written() const
{
    WrittenArrays all;
    for (const auto &[address, captured] : m_captured)
        all[address] = captured->written;
    for (const auto &[address, array] : m_arrays)
        for (const ByteBits *bits : {&array.owned, &array.compared})
            markWritten(all[address], array.captured->contents.bytes.size(), *bits);
    return all;
}

} // namespace kernelpad::analysis
