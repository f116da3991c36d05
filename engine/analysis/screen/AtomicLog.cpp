#include "engine/analysis/screen/AtomicLog.h"

#include "engine/analysis/LaunchParts.h"
#include "engine/analysis/screen/ByteBits.h"

namespace kernelpad::analysis {
namespace {

// Each entry passes from core to core, which takes as long as many of them.
constexpr std::size_t entriesAhead = 12;

template <class Entry>
void prefetchAfter(const std::vector<Entry> &entries, std::size_t index)
{
    if (index + entriesAhead < entries.capacity())
        prefetchToWrite(entries.data() + index + entriesAhead);
}

} // namespace

void AtomicLog::CoreLog::expectTickets(DeviceAddress counter, unsigned lanes)
{
    if (m_log.m_isCommitted)
        return;
    m_counter = counter;
    m_expectedTickets += lanes;
}

std::optional<std::uint64_t> AtomicLog::CoreLog::updating(std::uint64_t block, const cpu::LoggedAtomic &atomic)
{
    if (m_log.m_isCommitted)
        return replay(block, atomic);
    if (m_expectedTickets < atomic.count || atomic.address != m_counter)
        return record(block, atomic);
    m_expectedTickets -= atomic.count;
    return std::nullopt;
}

std::uint64_t AtomicLog::CoreLog::record(std::uint64_t block, const cpu::LoggedAtomic &atomic)
{
    constexpr std::size_t mostEntries = 32 * usualEntries;
    const auto next = static_cast<std::uint32_t>(m_entries.size());
    Entries &entries = m_log.m_ofBlocks[block - m_log.m_firstBlock];
    if (!entries.core)
        entries = {this, next, next};
    // Blocks take turns only when they wait for each other.
    if (entries.end != next || next == mostEntries) {
        m_log.fail();
    } else {
        prefetchAfter(m_entries, next);
        m_entries.emplace_back(atomic);
        ++entries.end;
    }
    return 0;
}

std::uint64_t AtomicLog::CoreLog::replay(std::uint64_t block, const cpu::LoggedAtomic &atomic)
{
    Entries &entries = m_log.m_ofBlocks[block - m_log.m_firstBlock];
    if (entries.begin == entries.end || entries.core->m_entries[entries.begin].atomic != atomic) {
        m_log.fail();
        return 0;
    }
    prefetchAfter(entries.core->m_entries, entries.begin);
    ++m_replayed;
    return entries.core->m_entries[entries.begin++].before;
}

Result<std::unique_ptr<AtomicLog>> AtomicLog::make(CpuDevice &device, SearchMemory &memory,
                                                   std::span<const CapturedArray *const> arrays)
{
    auto log = std::make_unique<AtomicLog>();
    for (const CapturedArray *array : arrays)
        if (const std::uint64_t bytes = array->contents.bytes.size(); bytes != 0)
            log->m_arrays[array->address + bytes] = {
                array->address, KP_TRY(device.bytesAt(array->address, bytes, false)), memory.copyOf(array->address)};
    while (log->m_cores.size() < coresOf(device))
        log->m_cores.emplace_back(*log);
    return log;
}

void AtomicLog::beginRecording(BlockRange blocks)
{
    m_firstBlock = blocks.first;
    m_ofBlocks.assign(blocks.count, {});
    m_isCommitted = false;
    for (CoreLog &core : m_cores) {
        core.m_entries.clear();
        core.m_replayed = 0;
    }
}

void AtomicLog::commit()
{
    constexpr std::uint64_t counterBytes = 4;
    m_isCommitted = true;
    ByteSpan counter;
    for (const CoreLog &core : m_cores)
        if (core.m_counter != 0)
            counter.include({core.m_counter, core.m_counter + counterBytes});
    auto array = m_arrays.end();
    for (const Entries &entries : m_ofBlocks) {
        for (std::uint32_t index = entries.begin; index < entries.end; ++index) {
            prefetchAfter(entries.core->m_entries, index);
            auto &[atomic, before] = entries.core->m_entries[index];
            const ByteSpan word{atomic.address, atomic.address + atomic.width};
            if (array == m_arrays.end() || word.begin < array->second.address || word.begin >= array->first)
                array = m_arrays.upper_bound(word.begin);
            if (array == m_arrays.end() || word.begin < array->second.address || word.end > array->first
                || (word.begin & (atomic.width - 1U)) != 0 || word.overlaps(counter))
                return fail();
            const auto &[start, data, copy] = array->second;
            if (copy)
                copy->cover({word.begin - start, word.end - start});
            before = atomic.make(data + (word.begin - start), atomic, nullptr);
        }
    }
}

std::size_t AtomicLog::size() const
{
    std::size_t entries = 0;
    for (const CoreLog &core : m_cores)
        entries += core.m_entries.size();
    return entries;
}

bool AtomicLog::isReplayed() const
{
    std::size_t replayed = 0;
    for (const CoreLog &core : m_cores)
        replayed += core.m_replayed;
    return replayed == size();
}

} // namespace kernelpad::analysis
