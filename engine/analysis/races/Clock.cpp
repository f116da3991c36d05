#include "engine/analysis/races/Clock.h"

#include <algorithm>
#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr unsigned everyWarp = warpsPerBlock;

std::uint64_t clockKey(std::uint64_t block, unsigned warp, Clock::Layer layer)
{
    return (block * 4 + std::to_underlying(layer)) * 2 * warpsPerBlock + warp;
}

std::uint64_t bitsAbove(std::uint64_t key, std::uint64_t bit)
{
    return key & ~(2 * bit - 1);
}

} // namespace

Clock Clock::ofBlock(std::uint64_t block, Time time, Layer layer)
{
    LaneTimes times;
    times.fill(time);
    return ofWarp(block, everyWarp, times, layer);
}

Clock Clock::ofWarp(std::uint64_t block, unsigned warp, const LaneTimes &times, Layer layer)
{
    Clock clock;
    clock.m_root = leaf(clockKey(block, warp, layer), times);
    return clock;
}

Time Clock::timeOf(std::uint64_t block, unsigned thread, Layer layer) const
{
    Time time = 0;
    for (const unsigned warp : {everyWarp, thread / warpSize})
        if (const LaneTimes *times = find(clockKey(block, warp, layer)))
            time = std::max(time, (*times)[thread % warpSize]);
    return time;
}

LaneMask Clock::covers(std::uint64_t block, unsigned warp, LaneMask lanes, Time time, Layer layer) const
{
    if (const LaneTimes *times = find(clockKey(block, everyWarp, layer)); times && time < times->front())
        return lanes;
    LaneMask covered = 0;
    if (const LaneTimes *times = find(clockKey(block, warp, layer)))
        for (const unsigned lane : eachLane(lanes))
            covered |= LaneMask{time < (*times)[lane]} << lane;
    return covered;
}

const LaneTimes *Clock::find(std::uint64_t key) const
{
    const Node *node = m_root.get();
    while (node && node->bit != 0)
        node = node->children[(key & node->bit) != 0].get();
    return node && node->key == key ? &node->times : nullptr;
}

Clock::Link Clock::leaf(std::uint64_t key, const LaneTimes &times)
{
    const boost::intrusive_ptr<Node> node(new Node);
    node->key = key;
    node->times = times;
    return node;
}

Clock::Link Clock::branch(std::uint64_t key, std::uint64_t bit, std::array<Link, 2> children)
{
    const boost::intrusive_ptr<Node> node(new Node);
    node->key = bitsAbove(key, bit);
    node->bit = bit;
    node->children = std::move(children);
    return node;
}

Clock::Link Clock::joinedLeaves(const Link &a, const Link &b)
{
    LaneTimes later;
    std::ranges::transform(a->times, b->times, later.begin(), std::ranges::max);
    if (later == b->times)
        return b;
    return later == a->times ? a : leaf(a->key, later);
}

// Gives back an operand wherever the result equals it, since shared nodes are what keeps later joins short.
Clock::Link Clock::joined(const Link &a, const Link &b)
{
    if (!a || a == b)
        return b;
    if (a->key == b->key && a->bit == b->bit) {
        if (a->bit == 0)
            return joinedLeaves(a, b);
        std::array children{joined(a->children[0], b->children[0]), joined(a->children[1], b->children[1])};
        if (children == b->children)
            return b;
        return children == a->children ? a : branch(a->key, a->bit, std::move(children));
    }

    const Link &wide = a->bit > b->bit ? a : b;
    const Link &narrow = a->bit > b->bit ? b : a;
    if (wide->bit != 0 && bitsAbove(narrow->key, wide->bit) == wide->key) {
        std::array children = wide->children;
        Link &child = children[(narrow->key & wide->bit) != 0];
        child = joined(narrow, child);
        return children == wide->children ? wide : branch(wide->key, wide->bit, std::move(children));
    }
    return branch(a->key, std::bit_floor(a->key ^ b->key), a->key < b->key ? std::array{a, b} : std::array{b, a});
}

void ClockJoiner::joinDifferent(Clock &clock, const Clock &other)
{
    Entry &entry = m_latest[(clock.hash() * 7 + other.hash()) % m_latest.size()];
    if (entry.clock != clock || entry.other != other) {
        entry = {clock, other, clock};
        entry.result.join(other);
    }
    clock = entry.result;
}

} // namespace kernelpad::analysis
