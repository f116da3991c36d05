#pragma once

#include "engine/cpu/Observer.h"

#include <utility>

namespace kernelpad::analysis {

// Gives each statement of a sequence once. The last is announced before it runs, and the others after, so their
// events come first.
class SequenceCursor {
public:
    explicit SequenceCursor(std::span<const cpu::Site> sites)
        : m_sites(sites)
    {
    }

    // For an event of `site`: those up to it, and itself unless it has been announced.
    std::span<const cpu::Site> reach(const cpu::Site &site)
    {
        const std::uint32_t next = site.index + 1;
        if (next == m_sites.size() || m_sites[next].sequence != site.sequence)
            return {};
        return take(site.sequence, next, next);
    }

    // The rest, without the last.
    std::span<const cpu::Site> finish(const cpu::SequenceEvent &event)
    {
        return take(event.sites.back().sequence, event.sites.back().index, 0);
    }

private:
    std::span<const cpu::Site> take(std::uint32_t start, std::uint32_t end, std::uint32_t next)
    {
        const std::uint32_t done = std::exchange(m_next, next);
        const std::uint32_t first = done > start && done <= end ? done : start;
        return m_sites.subspan(first, end - first);
    }

    std::span<const cpu::Site> m_sites;
    std::uint32_t m_next = 0; // of the running sequence, once an event has come in the middle of it
};

} // namespace kernelpad::analysis
