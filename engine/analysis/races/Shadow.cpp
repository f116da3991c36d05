#include "engine/analysis/races/Shadow.h"

#include <algorithm>
#include <utility>

namespace kernelpad::analysis {

void Shadow::reshape(Page &page, unsigned cellBits, unsigned depth)
{
    const std::uint64_t cells = pageBytes >> cellBits;
    Record *reshaped = m_pool->take(cells * depth).data();
    if (page.records) {
        for (std::uint64_t index = 0; index < cells; ++index)
            std::ranges::copy(page.cell(index << cellBits), reshaped + index * depth);
        m_pool->giveBack(page.all());
    }
    page = {reshaped, static_cast<std::uint8_t>(cellBits), static_cast<std::uint8_t>(depth)};
}

void Shadow::prepare(std::uint64_t index, unsigned widthBits)
{
    // The table grows as it is used, since a launch may touch only the start of a huge buffer.
    if (index >= m_pages.size())
        m_pages.resize(std::min(2 * index, m_bytes >> pageBits) + 1);
    Page &page = m_pages[index];
    reshape(page, widthBits, std::max<unsigned>(page.depth, 1));
}

void Shadow::clear()
{
    for (const Page &page : m_pages)
        std::ranges::fill(page.all(), 0);
}

void Shadow::release()
{
    for (const Page &page : std::exchange(m_pages, {}))
        if (page.records)
            m_pool->giveBack(page.all());
}

} // namespace kernelpad::analysis
