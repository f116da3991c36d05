#pragma once

#include "engine/analysis/races/Record.h"

namespace kernelpad::analysis {

// The Records of one region. A cell holds the accesses to a few bytes that later ones may still race with, oldest
// first and followed by zeros. Pages exist once touched, their cells are as wide as the narrowest access so far,
// and as deep as the fullest needs: an array that each thread writes once costs one Record an element.
class Shadow {
public:
    static constexpr unsigned pageBits = 9;
    static constexpr std::uint64_t pageBytes = 1 << pageBits;

    struct Page {
        std::unique_ptr<Record[]> records;
        std::uint8_t cellBits = 0xFF;
        std::uint8_t depth = 0;

        unsigned cellBytes() const { return 1u << cellBits; }
        std::span<Record> cell(std::uint64_t offset) const
        {
            return {&records[(offset % pageBytes >> cellBits) * depth], depth};
        }
        void deepen() { reshape(cellBits, depth + 1); }
        void reshape(unsigned newCellBits, unsigned newDepth);
    };

    explicit Shadow(std::uint64_t bytes)
        : m_bytes(bytes)
    {
    }

    // Its cells are no wider than 2^widthBits bytes.
    Page &page(std::uint64_t offset, unsigned widthBits)
    {
        const std::uint64_t index = offset >> pageBits;
        if (index >= m_pages.size() || m_pages[index].cellBits > widthBits) [[unlikely]]
            prepare(index, widthBits);
        return m_pages[index];
    }

    // Forgets every access and keeps the memory, for the next block's shared memory.
    void clear();

private:
    void prepare(std::uint64_t index, unsigned widthBits);

    std::uint64_t m_bytes;
    std::vector<Page> m_pages;
};

} // namespace kernelpad::analysis
