#pragma once

#include "engine/analysis/RegionAccess.h"

#include <algorithm>
#include <vector>

namespace kernelpad::analysis {

// The reads, or the writes, of one page by a kernel and its child launches, which run one after another.
class GridUses {
public:
    static constexpr unsigned pageBytes = 1024;

    // When a thread did something.
    struct Moment {
        std::uint64_t block = 0;
        std::uint32_t grid = 0;
        std::uint32_t launches = 0; // the number of the latest child so far
        std::uint32_t thread = 0;
        std::uint32_t phase = 0; // the barriers that its block had passed
        std::uint32_t warpPhase = 0; // the times that lanes of its warp had met

        bool operator==(const Moment &) const = default;
    };

    // Of bytes that lie side by side, by threads that follow each other.
    struct Use {
        Moment moment; // of the first
        std::string_view file;
        int line = 0;
        std::uint16_t begin = 0;
        std::uint16_t end = 0;
        std::uint8_t width = 0; // for each thread
        cause::AccessKind kind = cause::AccessKind::Load;
        bool isWeak = true;

        // With the Moment of that byte's thread.
        Use at(unsigned byte) const
        {
            Use one = *this;
            one.moment.thread += (byte - begin) / width;
            return one;
        }
    };

    // Calls compare(earlier) for those that overlap `use`, and drops them where it gives true.
    template <class Compare>
    void compareWithOtherGrids(const Use &use, Compare compare)
    {
        const auto own = m_uses.begin() + firstOfGrid(use.moment.grid);
        m_uses.erase(std::remove_if(m_uses.begin(), own,
                                    [&](const Use &earlier) {
                                        return earlier.begin < use.end && use.begin < earlier.end && compare(earlier);
                                    }),
                     own);
    }

    void add(const Use &use);

private:
    std::ptrdiff_t firstOfGrid(std::uint32_t running) const;
    void prune(std::ptrdiff_t first);

    std::vector<Use> m_uses;
    std::size_t m_pruneAt = 0;
};

} // namespace kernelpad::analysis
