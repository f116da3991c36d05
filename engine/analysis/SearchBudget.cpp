#include "engine/analysis/SearchBudget.h"

#include <algorithm>
#include <ctime>

namespace kernelpad::analysis {

double processorSeconds()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

std::set<std::uint64_t> edgeBlocks(Dim3 grid, std::uint64_t first, std::uint64_t count)
{
    const std::uint64_t last = grid.volume() - 1;
    const std::uint64_t plane = std::uint64_t{grid.x} * grid.y;
    std::set<std::uint64_t> blocks{last};
    const auto add = [&](std::uint64_t block) {
        if (blocks.size() < count && block >= first && block <= last)
            blocks.insert(block);
    };
    add(last - 1);
    for (const std::uint64_t z : {last + 1 - plane, std::uint64_t{0}})
        for (const std::uint64_t y : {plane - grid.x, std::uint64_t{0}})
            for (const std::uint64_t x : {grid.x - 1, 0U})
                add(x + y + z);
    const std::uint64_t rows = (last + 1) / grid.x;
    for (std::uint64_t step = rows / (count / 4 + 1) + 1, row = step; row < rows; row += step) {
        add(row * grid.x - 1);
        add(row * grid.x);
    }
    for (std::uint64_t block = last; blocks.size() < count && block-- > first;)
        add(block);
    return blocks;
}

double SearchBudget::spentSeconds() const
{
    const double now = processorSeconds();
    const std::scoped_lock lock(m_mutex);
    return now - m_starts.try_emplace(std::this_thread::get_id(), now).first->second;
}

std::optional<std::uint64_t> SearchBudget::blocksLeft(std::uint64_t begun, std::uint64_t blocks) const
{
    constexpr double shareOfFirstBlocks = 0.3;
    constexpr double shareForChoosing = 0.6; // of what is left, since the estimate is rough
    const double spent = spentSeconds();
    if (begun == 0 || spent < shareOfFirstBlocks * m_seconds)
        return std::nullopt;
    const double affordable = std::max(m_seconds - spent, 0.0) / spent * static_cast<double>(begun);
    if (affordable >= static_cast<double>(blocks - begun))
        return std::nullopt;
    return static_cast<std::uint64_t>(shareForChoosing * affordable);
}

std::uint64_t SearchBudget::chooseBlock(std::uint64_t next)
{
    if (next == 0) {
        const std::scoped_lock lock(m_mutex);
        m_starts.clear();
        m_chosen.clear();
        m_hasSkipped = false;
    }
    const std::uint64_t blocks = m_grid.volume();
    if (m_chosen.empty()) {
        const auto left = blocksLeft(next, blocks);
        if (!left)
            return next;
        m_chosen = edgeBlocks(m_grid, next, *left);
    }
    const std::uint64_t chosen = isSpent() ? blocks - 1 : *m_chosen.lower_bound(std::min(next, blocks - 1));
    m_hasSkipped |= chosen > next;
    return std::max(chosen, next);
}

bool SearchBudget::isOverdrawn() const
{
    return spentSeconds() > 1.5 * m_seconds;
}

} // namespace kernelpad::analysis
