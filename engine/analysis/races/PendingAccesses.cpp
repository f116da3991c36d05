#include "engine/analysis/races/PendingAccesses.h"

#include <utility>

namespace kernelpad::analysis {
namespace {

Async kindIn(cpu::AsyncGroup group)
{
    return group == cpu::AsyncGroup::Copies ? Async::Copy
        : group == cpu::AsyncGroup::Mma     ? Async::Mma
                                            : Async::BulkStore;
}

bool isSharedWrite(const PendingAccess &access)
{
    return access.isShared && writes(RecordFormat::role(access.record));
}

} // namespace

Async asyncKindOf(const cpu::MemoryEvent &event)
{
    if (!event.isAsync)
        return Async::None;
    const ptx::Statement &statement = *event.site.statement;
    if (statement.opcode == "wgmma")
        return Async::Mma;
    if (std::ranges::contains(statement.modifiers, "bulk_group"))
        return Async::BulkStore;
    return std::ranges::contains(statement.modifiers, "mbarrier::complete_tx::bytes") ? Async::BulkLoad : Async::Copy;
}

void PendingAccesses::add(unsigned thread, PendingAccess access)
{
    Thread &state = m_threads[thread];
    access.group = state.committed[std::to_underlying(access.kind)];
    // A bulk copy comes in pieces, with its reads and writes in turn.
    const auto latest = std::span(state.pending).last(std::min<std::size_t>(state.pending.size(), 2));
    for (PendingAccess &earlier : latest) {
        if (earlier.record == access.record && earlier.span.end == access.span.begin && earlier.region == access.region
            && earlier.isShared == access.isShared && earlier.group == access.group && earlier.phases.empty()
            && earlier.widthBits == access.widthBits) {
            earlier.span.end = access.span.end;
            return;
        }
    }
    if (isSharedWrite(access))
        ++m_sharedWrites[access.region];
    state.pending.push_back(access);
}

void PendingAccesses::commit(unsigned thread, cpu::AsyncGroup group)
{
    ++m_threads[thread].committed[std::to_underlying(kindIn(group))];
}

// A bulk load names its own mbarrier. An arrival for cp.async follows all the copies that its thread has started.
void PendingAccesses::attach(unsigned thread, Async kind, DeviceAddress mbarrier)
{
    for (PendingAccess &access : m_threads[thread].pending)
        if (access.kind == kind
            && (kind == Async::Copy ? !std::ranges::contains(access.phases, mbarrier, &PendingAccess::Phase::mbarrier)
                                    : access.phases.empty()))
            access.phases.push_back({mbarrier});
    m_mbarriers[mbarrier].attached.insert(thread);
}

void PendingAccesses::completePhase(DeviceAddress mbarrier)
{
    Mbarrier &state = m_mbarriers[mbarrier];
    for (const unsigned thread : std::exchange(state.attached, {})) {
        state.landed.insert(thread);
        for (PendingAccess &access : m_threads[thread].pending)
            for (PendingAccess::Phase &phase : access.phases)
                phase.isComplete |= phase.mbarrier == mbarrier;
    }
}

template <class Predicate>
void PendingAccesses::take(Thread &thread, std::vector<PendingAccess> &taken, Predicate isComplete)
{
    std::erase_if(thread.pending, [&](const PendingAccess &access) {
        if (!isComplete(access))
            return false;
        if (isSharedWrite(access))
            --m_sharedWrites[access.region];
        taken.push_back(access);
        return true;
    });
}

std::vector<PendingAccess> PendingAccesses::awaitGroups(unsigned thread, cpu::AsyncGroup group, unsigned groupsLeft)
{
    Thread &state = m_threads[thread];
    std::vector<PendingAccess> taken;
    take(state, taken, [&](const PendingAccess &access) {
        return access.kind == kindIn(group)
            && state.committed[std::to_underlying(access.kind)] - access.group > groupsLeft
            && (group != cpu::AsyncGroup::BulkReads || !writes(RecordFormat::role(access.record)));
    });
    return taken;
}

std::vector<PendingAccess> PendingAccesses::awaitPhase(DeviceAddress mbarrier)
{
    std::vector<PendingAccess> taken;
    for (const unsigned thread : std::exchange(m_mbarriers[mbarrier].landed, {}))
        take(m_threads[thread], taken, [&](const PendingAccess &access) {
            return std::ranges::contains(access.phases, PendingAccess::Phase{mbarrier, true});
        });
    return taken;
}

std::span<const PendingAccess> PendingAccesses::ofThread(unsigned thread) const
{
    const auto found = m_threads.find(thread);
    return found == m_threads.end() ? std::span<const PendingAccess>() : found->second.pending;
}

ByteSpan PendingAccesses::sharedWrites(std::uint64_t region) const
{
    ByteSpan span;
    if (const auto found = m_sharedWrites.find(region); found != m_sharedWrites.end() && found->second != 0)
        for (const auto &[number, thread] : m_threads)
            for (const PendingAccess &access : thread.pending)
                if (isSharedWrite(access) && access.region == region)
                    span.include(access.span);
    return span;
}

} // namespace kernelpad::analysis
