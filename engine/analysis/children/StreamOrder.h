#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace kernelpad::analysis {

// What the streams of one grid wait for through events. Children are numbered in the order of their launches.
class StreamOrder {
public:
    using LastChildren = std::map<std::uint64_t, std::uint64_t>; // by stream
    using Awaited = std::shared_ptr<const LastChildren>; // null for none

    static bool includes(const Awaited &awaited, std::uint64_t stream, std::uint64_t child)
    {
        return awaited && awaited->contains(stream) && child <= awaited->at(stream);
    }

    Awaited awaitedBy(std::uint64_t stream) const
    {
        return m_streams.contains(stream) ? m_streams.at(stream) : nullptr;
    }

    void record(std::uint64_t event, std::uint64_t stream, std::uint64_t latestChild)
    {
        (m_events[event] = copyFor(stream))[stream] = latestChild;
    }

    void await(std::uint64_t event, std::uint64_t stream)
    {
        LastChildren joined = copyFor(stream);
        for (const auto &[other, child] : m_events[event])
            joined[other] = std::max(joined[other], child);
        m_streams[stream] = std::make_shared<const LastChildren>(std::move(joined));
    }

private:
    LastChildren copyFor(std::uint64_t stream) const
    {
        const Awaited awaited = awaitedBy(stream);
        return awaited ? *awaited : LastChildren();
    }

    std::map<std::uint64_t, Awaited> m_streams;
    std::map<std::uint64_t, LastChildren> m_events;
};

} // namespace kernelpad::analysis
