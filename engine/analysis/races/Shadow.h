#pragma once

#include "engine/analysis/races/RecordPool.h"

namespace kernelpad::analysis {

// The Records of one region. A cell holds the accesses to a few bytes that later ones may still race with, oldest
// first and followed by zeros. Pages exist once touched, their cells are as wide as the narrowest access so far,
// and as deep as the fullest needs: an array that each thread writes once costs one Record an element.
class Shadow {
public:
    static constexpr unsigned pageBits = 9;
    static constexpr std::uint64_t pageBytes = 1 << pageBits;

    struct Page {
        Record *records = nullptr;
        std::uint8_t cellBits = 0xFF;
        std::uint8_t depth = 0;

        unsigned cellBytes() const { return 1u << cellBits; }
        std::span<Record> cell(std::uint64_t offset) const
        {
            return {&records[(offset % pageBytes >> cellBits) * depth], depth};
        }
        std::span<Record> all() const { return {records, records ? (pageBytes >> cellBits) * depth : 0}; }
    };

    Shadow(RecordPool &pool, std::uint64_t bytes)
        : m_pool(&pool)
        , m_bytes(bytes)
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

    void deepen(Page &page) { reshape(page, page.cellBits, page.depth + 1); }
    // Forgets every access and keeps the memory, for the next block's shared memory.
    void clear();
    void release(); // gives the memory back to the pool

private:
    void prepare(std::uint64_t index, unsigned widthBits);
    void reshape(Page &page, unsigned cellBits, unsigned depth);

    RecordPool *m_pool;
    std::uint64_t m_bytes;
    std::vector<Page> m_pages;
};

} // namespace kernelpad::analysis
