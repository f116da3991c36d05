#pragma once

#include "engine/analysis/races/order/GridOrder.h"
#include "engine/analysis/races/shadow/RecordPool.h"
#include "engine/analysis/races/shadow/Shadow.h"

namespace kernelpad::analysis {

// Keeps the Shadows of a launch small. A page of global memory starts out packed, gets cells when an access must be
// compared with earlier ones, and is packed again once it has not been used for a while. Where runs do not make a page
// small, it forgets who made its sealed accesses.
class ShadowMemory {
public:
    // It packs and forgets nothing while cells, and packed pages, each take less than `spareBytes`.
    ShadowMemory(const GridOrder &grid, const std::vector<RouteTraits> &routes, std::size_t spareBytes);

    Crowds &crowds() { return m_crowds; }
    std::size_t bytes() const { return m_cellBytes + m_crowds.bytes() + m_packedBytes; }
    AccessKinds kindOf(Record record) const;

    // With cells that are no wider than 2^widthBits bytes.
    ShadowPage &withCells(Shadow &shadow, std::uint64_t offset, unsigned widthBits)
    {
        ShadowPage &page = shadow.page(offset);
        if (page.cellBits > widthBits) [[unlikely]]
            makeCells(page, widthBits, shadow.isShared());
        page.isRecent = true;
        return page;
    }

    // For a page that has no cells. False when the accesses need them.
    bool tryAddPacked(ShadowPage &page, const AccessRun &run, AccessKinds kind);
    // Between requests, since it takes cells away. `accesses` is how many the last one had.
    void trim(unsigned accesses)
    {
        m_credit += creditPerAccess * accesses;
        if (m_cellBytes + m_crowds.bytes() > m_spareBytes + m_pageCount * shadowPageBytes / 8) [[unlikely]]
            packOldPages();
    }
    void endBlock();

    void release(Shadow &shadow); // which is empty afterwards

private:
    // A pattern that keeps coming back to many pages would spend its time packing them. It gets more memory instead.
    static constexpr std::int64_t creditPerAccess = 8;

    void makeCells(ShadowPage &page, unsigned widthBits, bool isShared);
    void unpack(ShadowPage &page);
    void dropCells(ShadowPage &page);
    void packOldPages();
    void pack(ShadowPage &page);
    PackedPage &packedOf(ShadowPage &page);
    void forgetSealed(ShadowPage &page);

    const GridOrder &m_grid;
    const std::vector<RouteTraits> &m_routes;
    std::size_t m_spareBytes;
    RecordPool m_pool;
    Crowds m_crowds;
    std::deque<ShadowPage *> m_withCells; // of global memory, oldest first
    std::vector<ShadowPage *> m_longPages;
    std::size_t m_pageCount = 0;
    std::size_t m_cellBytes = 0;
    std::size_t m_packedBytes = 0;
    std::int64_t m_credit = 0; // in cells
};

} // namespace kernelpad::analysis
