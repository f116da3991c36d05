#include "engine/analysis/screen/ScreenPlan.h"

#include "engine/analysis/screen/Tags.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

namespace kernelpad::analysis {

using rewrite::RewrittenKernel;

namespace {

bool dropsStores(const ArrayPlan &plan)
{
    return plan.dropsStores && plan.sharing == Sharing::Once;
}

} // namespace

ScreenPlan::ScreenPlan(const RewrittenKernel &kernel, const LaunchCapture &capture, const ArrayNames &names,
                       bool needsMemory)
    : m_kernel(kernel)
    , m_capture(capture)
{
    std::vector<const CapturedArray *> pointees;
    std::uint64_t unknown = RewrittenKernel::loadedInput;
    for (const RewrittenKernel::Input &input : kernel.inputs) {
        const DeviceAddress value = valueOf(input);
        pointees.push_back(arrayAt(value));
        // An array without a slot of its own has neighbours that an index can reach.
        const bool isKnown =
            pointees.back() ? value >> cpu::addresses::hostAddressBits != 0 : !rewrite::isLargeOffset(value);
        unknown |= std::uint64_t{!isKnown} << (pointees.size() - 1);
    }
    const auto reachedFrom = [&](std::uint64_t inputs) {
        std::set<const CapturedArray *> reached;
        for (std::size_t input = 0; input < pointees.size(); ++input)
            if (pointees[input] && (inputs >> input & 1) != 0)
                reached.insert(pointees[input]);
        return reached;
    };
    const auto onlyTargetOf = [&](std::uint64_t inputs) {
        const std::set<const CapturedArray *> reached = reachedFrom(inputs);
        return reached.size() == 1 && (inputs & unknown) == 0 ? *reached.begin() : nullptr;
    };
    for (const RewrittenKernel::Atomic &atomic : kernel.atomics)
        m_atomicTargets.push_back(onlyTargetOf(atomic.inputs));
    for (const RewrittenKernel::GlobalProbe &probe : kernel.flagProbes)
        m_flagTargets.push_back(onlyTargetOf(probe.inputs));
    for (const RewrittenKernel::Store &store : kernel.stores)
        m_storeTargets.push_back(onlyTargetOf(store.inputs));
    for (const RewrittenKernel::RowCheck &check : kernel.rowChecks) {
        const auto mayHaveRow = [&](const CapturedArray *array) {
            return rewrite::hasRow(array->label.element, check.rowBytes)
                || (!array->symbol.empty() && names.variableTypes().contains(array->symbol)
                    && rewrite::hasRow(names.variableTypes().at(array->symbol), check.rowBytes));
        };
        const std::set<const CapturedArray *> reached = reachedFrom(check.inputs);
        if (!reached.empty() && (check.inputs & unknown) == 0 && std::ranges::none_of(reached, mayHaveRow))
            m_needlessChecks.push_back(check.id);
    }
    for (const RewrittenKernel::GlobalProbe &probe : kernel.globalProbes) {
        const std::set<const CapturedArray *> reached = reachedFrom(probe.inputs);
        m_targets.push_back(onlyTargetOf(probe.inputs));
        const Sharing needed = probe.precedesStore ? Sharing::Once : sharingFor(probe.kind);
        m_mayWriteAny |= needed != Sharing::ReadOnly && reached.empty() && probe.inputs >= RewrittenKernel::loadedInput;
        for (const CapturedArray *array : reached) {
            ArrayPlan &plan = arrays
                                  .try_emplace(array->address,
                                               ArrayPlan{.isOnlyStored = true,
                                                         .dropsStores = !needsMemory && kernel.tellsStoredValues})
                                  .first->second;
            plan.isOnlyStored &= probe.kind == cpu::ProbeKind::Store;
            plan.dropsStores &= m_targets.back() && !probe.readsOwnStore;
            if (!probe.isRepeat || !m_targets.back())
                plan.sharing = plan.sharing == Sharing::Unknown || plan.sharing == needed ? needed : Sharing::Nearby;
        }
    }
    for (ArrayPlan &plan : arrays | std::views::values)
        plan.dropsStores &= !m_mayWriteAny;
    // Stores are compared only where all of them can be.
    for (const CapturedArray &array : kernel.tellsStoredValues ? std::span<const CapturedArray>() : capture.memory)
        arrays[array.address].values = StoredValues::Differ;
}

DeviceAddress ScreenPlan::valueOf(const RewrittenKernel::Input &input) const
{
    DeviceAddress value = ~DeviceAddress{0} >> 1;
    if (input.symbol.empty())
        std::memcpy(&value, m_capture.launch.arguments[input.parameter].data() + input.offset, sizeof value);
    else if (const auto array = std::ranges::find(m_capture.memory, input.symbol, &CapturedArray::symbol);
             array != m_capture.memory.end())
        value = array->address;
    return value;
}

const CapturedArray *ScreenPlan::arrayAt(DeviceAddress address) const
{
    const auto found = std::ranges::find_if(m_capture.memory, [&](const CapturedArray &array) {
        return address >> cpu::addresses::hostAddressBits != 0
            ? address >> cpu::addresses::slotBits == array.address >> cpu::addresses::slotBits
            : address - array.address < array.contents.bytes.size();
    });
    return found == m_capture.memory.end() ? nullptr : &*found;
}

std::vector<std::uint32_t> ScreenPlan::needless(bool needsExactMemory) const
{
    std::vector<std::uint32_t> needless = m_needlessChecks;
    for (std::size_t index = 0; index < m_targets.size(); ++index) {
        const CapturedArray *array = m_targets[index];
        const Sharing sharing = array ? arrays.at(array->address).sharing : Sharing::Any;
        const RewrittenKernel::GlobalProbe &probe = m_kernel.globalProbes[index];
        // A PartialCopy must hear of each access.
        if (sharing == Sharing::AtomicOnly
            && (m_kernel.mayTakeTickets || array->contents.bytes.size() >= PartialCopy::smallestArray))
            continue;
        if (sharing == Sharing::Once           ? probe.isRepeat
                : sharing == Sharing::OneValue ? probe.kind == cpu::ProbeKind::Store
                                               : sharing < Sharing::Once && !array->written)
            needless.push_back(probe.id);
    }
    const auto compares = [](const ArrayPlan &plan) { return plan.values == StoredValues::Compared; };
    const bool comparesAny = std::ranges::any_of(arrays | std::views::values, compares);
    for (std::size_t index = 0; const CapturedArray *array : m_flagTargets) {
        if (array ? !compares(arrays.at(array->address)) : !comparesAny)
            needless.push_back(m_kernel.flagProbes[index].id);
        ++index;
    }
    // Their probes check the bounds. A flag's makes the first store, and does not know a vector's alignment.
    for (std::size_t index = 0; const RewrittenKernel::Store &store : m_kernel.stores) {
        const CapturedArray *array = m_storeTargets[index++];
        const ArrayPlan plan = array ? arrays.at(array->address) : ArrayPlan();
        if (dropsStores(plan) || (plan.sharing == Sharing::OneValue && compares(plan) && !store.isVector))
            needless.push_back(store.id);
    }
    // Nothing in the launch can tell what such atomics leave.
    for (std::size_t index = 0; const RewrittenKernel::Atomic &atomic : m_kernel.atomics) {
        const CapturedArray *array = m_atomicTargets[index++];
        const bool isUnseen = array && !needsExactMemory && !m_kernel.dependsOnBlockOrder
            && arrays.at(array->address).sharing == Sharing::AtomicOnly;
        needless.push_back(isUnseen ? atomic.id : atomic.load);
    }
    return needless;
}

std::vector<const CapturedArray *> ScreenPlan::writtenArrays() const
{
    std::vector<const CapturedArray *> written;
    for (const CapturedArray &array : m_capture.memory)
        if (const auto plan = arrays.find(array.address);
            plan == arrays.end() || plan->second.sharing == Sharing::Unknown
                ? m_mayWriteAny
                : plan->second.sharing > Sharing::ReadOnly && !dropsStores(plan->second))
            written.push_back(&array);
    return written;
}

std::vector<std::uint32_t> ScreenPlan::loadsOfWrittenArrays() const
{
    const std::vector<const CapturedArray *> written = writtenArrays();
    std::vector<std::uint32_t> probes;
    for (std::size_t index = 0; const RewrittenKernel::GlobalProbe &probe : m_kernel.globalProbes) {
        const CapturedArray *array = m_targets[index++];
        if (loads(probe.kind) && probe.kind != cpu::ProbeKind::Atomic
            && (!array || std::ranges::contains(written, array)))
            probes.push_back(probe.id);
    }
    return probes;
}

bool ScreenPlan::tellsThreadsApart() const
{
    return std::ranges::any_of(arrays | std::views::values,
                               [](const ArrayPlan &plan) { return plan.sharing > Sharing::Once; });
}

bool ScreenPlan::hasLoneTicket() const
{
    if (!m_kernel.dependsOnlyOnTicket || std::ranges::contains(m_atomicTargets, nullptr))
        return false;
    const auto ticket = std::ranges::find(m_kernel.atomics, m_kernel.ticket->atomic, &RewrittenKernel::Atomic::id);
    return std::ranges::count(m_atomicTargets, m_atomicTargets[ticket - m_kernel.atomics.begin()]) == 1;
}

bool ScreenPlan::mayBreakRestrict(const std::vector<bool> &isRestrict) const
{
    std::vector<const CapturedArray *> pointees;
    for (std::uint32_t index = 0; index < isRestrict.size(); ++index)
        pointees.push_back(m_capture.launch.arguments[index].size() == sizeof(DeviceAddress) ? arrayAt(valueOf({index}))
                                                                                             : nullptr);
    for (std::size_t index = 0; index < isRestrict.size(); ++index) {
        const auto plan = isRestrict[index] && pointees[index] ? arrays.find(pointees[index]->address) : arrays.end();
        if (plan != arrays.end() && plan->second.sharing > Sharing::ReadOnly
            && std::ranges::count(pointees, pointees[index]) > 1)
            return true;
    }
    return false;
}

} // namespace kernelpad::analysis
