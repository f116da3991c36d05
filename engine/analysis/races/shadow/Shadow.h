#pragma once

#include "engine/analysis/races/shadow/PackedPage.h"

namespace kernelpad::analysis {

// The accesses to some bytes that later ones may still race with. They are packed, or in cells that are as wide as the
// narrowest access so far.
struct ShadowPage {
    static constexpr std::uint8_t noCells = 0xFF;

    Record *cells = nullptr;
    std::unique_ptr<PackedPage> packed; // with cells too, for what it has forgotten
    std::uint8_t cellBits = noCells;
    bool isRecent = false; // its cells were used since it last came up for packing
    bool isLong = false; // it is on the list of those with many runs
    bool keepsAll = false; // it may not forget

    unsigned cellBytes() const { return 1U << cellBits; }
    Record &cell(std::uint64_t offset) const { return cells[offset % shadowPageBytes >> cellBits]; }
    std::span<Record> all() const { return {cells, cells ? shadowPageBytes >> cellBits : 0}; }
};

// The pages of one region. They come in groups, since a launch may touch only a little of a huge buffer.
class Shadow {
public:
    Shadow(std::uint64_t bytes, bool isShared, bool keepsAll)
        : m_pageCount((bytes >> shadowPageBits) + 1)
        , m_isShared(isShared)
        , m_keepsAll(keepsAll)
    {
    }

    bool isShared() const { return m_isShared; }

    ShadowPage &page(std::uint64_t offset)
    {
        const std::uint64_t index = offset >> shadowPageBits;
        if (index / groupPages >= m_groups.size() || m_groups[index / groupPages].empty()) [[unlikely]]
            addGroup(index / groupPages);
        return m_groups[index / groupPages][index % groupPages];
    }

    template <class Visit>
    void forEachPage(Visit visit)
    {
        for (std::vector<ShadowPage> &group : m_groups)
            for (ShadowPage &page : group)
                visit(page);
    }

private:
    static constexpr std::uint64_t groupPages = 128;

    void addGroup(std::uint64_t group)
    {
        m_groups.resize(std::max<std::size_t>(m_groups.size(), group + 1));
        m_groups[group].resize(std::min(groupPages, m_pageCount - group * groupPages));
        for (ShadowPage &page : m_groups[group])
            page.keepsAll = m_keepsAll;
    }

    std::uint64_t m_pageCount;
    bool m_isShared;
    bool m_keepsAll;
    std::vector<std::vector<ShadowPage>> m_groups;
};

} // namespace kernelpad::analysis
