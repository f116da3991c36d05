#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>

namespace kernelpad::analysis {

// A State for each block that has begun and not ended. There is one at a time unless blocks wait for each other.
template <class State>
class PerBlock {
public:
    // It may be the State of a block that has ended, so that its memory serves again: the caller resets it.
    State &begin(std::uint64_t block)
    {
        m_latestBlock = block;
        m_latest = (m_running[block] = m_spare ? std::move(m_spare) : std::make_unique<State>()).get();
        return *m_latest;
    }

    void end(std::uint64_t block)
    {
        m_spare = std::move(m_running.at(block));
        m_running.erase(block);
    }

    State &operator[](std::uint64_t block)
    {
        if (block != m_latestBlock) [[unlikely]] {
            m_latestBlock = block;
            m_latest = m_running.at(block).get();
        }
        return *m_latest;
    }

private:
    boost::unordered_flat_map<std::uint64_t, std::unique_ptr<State>> m_running;
    std::unique_ptr<State> m_spare;
    std::uint64_t m_latestBlock = 0;
    State *m_latest = nullptr;
};

} // namespace kernelpad::analysis
