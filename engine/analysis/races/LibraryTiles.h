#pragma once

#include "engine/analysis/RegionAccess.h"

#include <vector>

namespace kernelpad::analysis {

// The bulk loads of one block of a library's kernel. They round its input out to whole aligned tiles, so a byte of the
// source counts as read only when its copy is.
class LibraryTiles {
public:
    void clear() { m_tiles.clear(); }

    // For each piece of a bulk load. Gives whether it is the source's.
    bool noteCopy(const RegionAccess &piece)
    {
        if (!piece.isShared()) {
            if (m_tiles.empty() || m_tiles.back().source != &piece.region || m_tiles.back().from.end != piece.span.begin
                || m_tiles.back().site != &piece.event.site)
                m_tiles.push_back({&piece.event.site, &piece.region});
            m_tiles.back().from.include(piece.span);
            return true;
        }
        if (!m_tiles.empty()) {
            m_tiles.back().target = &piece.region;
            m_tiles.back().to.include(piece.span);
        }
        return false;
    }

    // Calls visit(request) with the read of global memory that a read of shared memory stands for, if any.
    template <class Visit>
    void visitSource(const RegionAccess &read, Visit visit) const
    {
        for (const Tile &tile : m_tiles) {
            if (tile.target != &read.region || read.span.begin < tile.to.begin || read.span.end > tile.to.end)
                continue;
            const std::uint64_t shift = tile.from.begin - tile.to.begin;
            cpu::Targets targets = read.event.targets;
            for (std::int64_t &offset : targets.offsets)
                offset += static_cast<std::int64_t>(shift);
            const cpu::MemoryEvent &own = read.event;
            const cpu::MemoryEvent event{own.site,  own.kind, own.ordering, own.scope, false,  own.width,
                                         own.lanes, 0,        targets,      nullptr,   nullptr};
            visit(RegionAccess{event,
                               read.site,
                               *tile.source,
                               read.block,
                               read.warp,
                               read.lanes,
                               {read.span.begin + shift, read.span.end + shift},
                               read.view});
        }
    }

private:
    struct Tile {
        const cpu::Site *site = nullptr;
        const cpu::Region *source = nullptr;
        const cpu::Region *target = nullptr;
        ByteSpan from;
        ByteSpan to;
    };

    std::vector<Tile> m_tiles;
};

} // namespace kernelpad::analysis
