#include "engine/analysis/children/GridUses.h"

#include <ranges>

namespace kernelpad::analysis {
namespace {

// Above 0 where an earlier access may be unordered with a launch although the latest is not.
std::uint8_t distanceFromLatest(const GridUses::Moment &earlier, const GridUses::Moment &latest)
{
    if (earlier.block != latest.block)
        return 3;
    if (earlier.phase != latest.phase || earlier.thread == latest.thread)
        return 0;
    if (earlier.thread / warpSize != latest.thread / warpSize)
        return 2;
    return earlier.warpPhase == latest.warpPhase ? 1 : 0;
}

} // namespace

std::ptrdiff_t GridUses::firstOfGrid(std::uint32_t running) const
{
    return std::ranges::partition_point(m_uses, [&](const Use &use) { return use.moment.grid != running; })
        - m_uses.begin();
}

void GridUses::add(const Use &use)
{
    if (Use *last = m_uses.empty() ? nullptr : &m_uses.back(); last && last->end == use.begin
        && last->width == use.width && last->at(use.begin).moment == use.moment && last->line == use.line
        && last->file.data() == use.file.data() && last->kind == use.kind && last->isWeak == use.isWeak) {
        last->end = use.end;
        return;
    }
    m_uses.push_back(use);
    constexpr std::size_t fewUses = 64;
    if (m_uses.size() > m_pruneAt + fewUses) {
        prune(firstOfGrid(use.moment.grid));
        m_pruneAt = 2 * m_uses.size();
    }
}

// A launch is ordered after a thread, its warp or its block. So a grid's accesses to a byte are all ordered before it
// if the latest is, and the one that is farthest from that.
void GridUses::prune(std::ptrdiff_t first)
{
    struct Byte {
        const Use *latest = nullptr;
        std::uint8_t farthest = 0;
    };
    std::vector<Byte> bytes(2 * pageBytes); // for strong and weak accesses
    for (Use &use : m_uses | std::views::drop(first) | std::views::reverse) {
        bool isNeeded = false;
        for (unsigned at = use.begin; at < use.end; ++at) {
            Byte &byte = bytes[use.isWeak * pageBytes + at];
            const std::uint8_t distance =
                byte.latest ? distanceFromLatest(use.at(at).moment, byte.latest->at(at).moment) : 0;
            isNeeded |= !byte.latest || distance > byte.farthest;
            byte = {byte.latest ? byte.latest : &use, std::max(byte.farthest, distance)};
        }
        use.end = isNeeded ? use.end : 0;
    }
    std::erase_if(m_uses, [](const Use &use) { return use.end == 0; });
}

} // namespace kernelpad::analysis
