#include "engine/analysis/races/Shadow.h"

#include <algorithm>

namespace kernelpad::analysis {

void Shadow::Page::reshape(unsigned newCellBits, unsigned newDepth)
{
    const std::uint64_t cells = pageBytes >> newCellBits;
    auto reshaped = std::make_unique<Record[]>(cells * newDepth);
    if (records) {
        for (std::uint64_t index = 0; index < cells; ++index)
            std::ranges::copy(cell(index << newCellBits), &reshaped[index * newDepth]);
    }
    records = std::move(reshaped);
    cellBits = static_cast<std::uint8_t>(newCellBits);
    depth = static_cast<std::uint8_t>(newDepth);
}

void Shadow::prepare(std::uint64_t index, unsigned widthBits)
{
    // The table grows as it is used, since a launch may touch only the start of a huge buffer.
    if (index >= m_pages.size())
        m_pages.resize(std::min(2 * index, m_bytes >> pageBits) + 1);
    Page &page = m_pages[index];
    page.reshape(widthBits, std::max<unsigned>(page.depth, 1));
}

void Shadow::clear()
{
    for (Page &page : m_pages) {
        if (page.records)
            std::fill_n(page.records.get(), (pageBytes >> page.cellBits) * page.depth, 0);
    }
}

} // namespace kernelpad::analysis
