#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace kernelpad::analysis {

// The blocks that the screen could not pass. Any core may add one.
class Doubts {
public:
    explicit Doubts(std::uint64_t most)
        : m_most(most)
    {
    }

    void add(std::uint64_t block)
    {
        const std::scoped_lock lock(m_mutex);
        m_blocks.insert(std::ranges::upper_bound(m_blocks, block), block);
        if (m_blocks.size() > m_most)
            addAll();
    }

    void addAll() { m_hasAll = true; }
    bool hasAll() const { return m_hasAll.load(std::memory_order_relaxed); }
    const std::vector<std::uint64_t> &blocks() const { return m_blocks; } // in order

private:
    std::uint64_t m_most;
    std::atomic<bool> m_hasAll = false;
    std::mutex m_mutex;
    std::vector<std::uint64_t> m_blocks;
};

} // namespace kernelpad::analysis
