#pragma once

#include "engine/analysis/RegionAccess.h"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

namespace kernelpad::analysis {

// Each block counts its own time, from 1, and steps it whenever any of its threads synchronise.
using Time = std::uint32_t;
using LaneTimes = std::array<Time, warpSize>;

// A vector clock: for every thread, the time before which its accesses are known to have happened.
// A lock hands such a clock through all the threads of a grid, so it is a persistent Patricia trie: a copy is a
// pointer, and a join takes time in proportion to what differs.
class Clock {
public:
    // Some synchronisation orders only reads. The Copies layer has a time for each mbarrier, in place of each thread.
    enum class Layer : std::uint8_t { All, Reads, Copies };

    Clock() = default;
    static Clock ofBlock(std::uint64_t block, Time time, Layer layer = Layer::All);
    static Clock ofWarp(std::uint64_t block, unsigned warp, const LaneTimes &times, Layer layer = Layer::All);

    explicit operator bool() const { return m_root != nullptr; }
    bool operator==(const Clock &) const = default; // whether one is a copy of the other
    std::size_t hash() const { return reinterpret_cast<std::uintptr_t>(m_root.get()) / sizeof(Node); }
    Time timeOf(std::uint64_t block, unsigned thread, Layer layer = Layer::All) const;
    // Those of a warp's lanes whose accesses at `time` it knows of.
    LaneMask covers(std::uint64_t block, unsigned warp, LaneMask lanes, Time time, Layer layer) const;

    void join(const Clock &other)
    {
        if (other.m_root && other.m_root != m_root)
            m_root = joined(m_root, other.m_root);
    }

private:
    struct Node;
    using Link = boost::intrusive_ptr<const Node>;

    struct Node : boost::intrusive_ref_counter<Node, boost::thread_unsafe_counter> {
        std::uint64_t key = 0; // of a branch, the bits above `bit` that all below it share
        std::uint64_t bit = 0; // that tells a branch's children apart; 0 in a leaf
        std::array<Link, 2> children;
        LaneTimes times{};
    };

    static Link leaf(std::uint64_t key, const LaneTimes &times);
    static Link branch(std::uint64_t key, std::uint64_t bit, std::array<Link, 2> children);
    static Link joined(const Link &a, const Link &b);
    static Link joinedLeaves(const Link &a, const Link &b);
    const LaneTimes *find(std::uint64_t key) const;

    Link m_root;
};

// Joins Clocks and remembers the latest results. The lanes of a warp mostly join the same two, and then share one
// result, which keeps their later joins short too.
class ClockJoiner {
public:
    void join(Clock &clock, const Clock &other)
    {
        if (!clock)
            clock = other;
        else if (other && other != clock)
            joinDifferent(clock, other);
    }

private:
    struct Entry {
        Clock clock, other, result;
    };

    void joinDifferent(Clock &clock, const Clock &other);

    std::array<Entry, 64> m_latest;
};

} // namespace kernelpad::analysis
