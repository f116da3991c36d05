#include "engine/analysis/races/shadow/RecordPool.h"

#include <utility>

namespace kernelpad::analysis {

std::span<Record> RecordPool::take(std::size_t count)
{
    if (const auto free = m_free.find(count); free != m_free.end() && !free->second.empty()) {
        const std::span records(free->second.back(), count);
        free->second.pop_back();
        std::ranges::fill(records, 0);
        return records;
    }
    if (m_unused.size() < count) {
        constexpr std::size_t smallestChunk = 1 << 13;
        const std::size_t size = std::max({count, smallestChunk, m_total / 4});
        m_unused = {reinterpret_cast<Record *>(m_chunks.emplace_back(size * sizeof(Record)).data()), size};
        m_total += size;
    }
    return std::exchange(m_unused, m_unused.subspan(count)).first(count);
}

} // namespace kernelpad::analysis
