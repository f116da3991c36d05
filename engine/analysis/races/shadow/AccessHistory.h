#pragma once

#include "engine/analysis/races/shadow/CellCheck.h"
#include "engine/analysis/races/shadow/RegionAccesses.h"
#include "engine/analysis/races/shadow/ShadowMemory.h"

namespace kernelpad::analysis {

class ShadowFastPath;

// Enters a launch's accesses into the Shadows of their regions, and finds those that conflict.
class AccessHistory {
public:
    static constexpr std::size_t usualSpareBytes = 1 << 19;

    // The references must outlive it. `routes` may grow.
    AccessHistory(const GridOrder &grid, const std::vector<RouteTraits> &routes, CellCheck::Setting setting,
                  std::size_t spareBytes = usualSpareBytes);

    // What it gives lasts until the next call.
    std::span<const Conflict> record(RegionAccesses &region, const WarpRequest &request, const BlockOrder &order);
    // Puts `done` in the place of an asynchronous access.
    void complete(RegionAccesses &region, ByteSpan span, unsigned widthBits, Record pending, Record done);
    ShadowMemory &memory() { return m_memory; }

    // Calls visit(offset, member) for the writes to one lane's bytes, the latest first, until that gives false.
    template <class Visit>
    void forEachWrite(RegionAccesses &region, std::uint64_t start, unsigned widthBits, Visit visit)
    {
        forEachCell(region.shadow, start, widthBits, [&](Record &cell, std::uint64_t offset, unsigned) {
            if (!Crowds::isCrowd(cell)) {
                if (writes(RecordFormat::role(cell)))
                    visit(offset, Member::of(cell));
                return;
            }
            const Crowd &crowd = m_memory.crowds()[cell];
            for (const Crowd::List *list : {&crowd.stores, &crowd.strong})
                for (std::size_t index = list->members.size(); index-- > 0;)
                    if (writes(list->members[index].role()) && !visit(offset, list->members[index]))
                        break;
        });
    }

private:
    // Calls visit(cell, offset, bytes) for each cell of one lane's access.
    template <class Visit>
    [[gnu::always_inline]] void forEachCell(Shadow &shadow, std::uint64_t offset, unsigned widthBits, Visit visit)
    {
        const ShadowPage &page = m_memory.withCells(shadow, offset, widthBits);
        const std::uint64_t end = offset + (std::uint64_t{1} << widthBits);
        do {
            visit(page.cell(offset), offset, page.cellBytes());
            offset += page.cellBytes();
        } while (offset < end);
    }

    bool postpone(RegionAccesses &region, const WarpRequest &request);
    void enterSavedReads(RegionAccesses &region);
    void enter(RegionAccesses &region, const WarpRequest &request, const BlockOrder *order);
    // For `count` lanes from `first` on whose bytes lie side by side in a page of global memory.
    bool enterPacked(RegionAccesses &region, const WarpRequest &request, unsigned first, unsigned count);
    // Gives how many of the lanes after it, which read the same bytes, it has entered too.
    unsigned enterLane(Shadow &shadow, const WarpRequest &request, unsigned lane, const BlockOrder *order,
                       const ShadowFastPath &succession);

    const RecordFormat &m_format;
    ShadowMemory m_memory;
    CellCheck m_check;
};

} // namespace kernelpad::analysis
