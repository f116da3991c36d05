#pragma once

#include "engine/program/Timeline.h"

#include <cuda.h>
#include <deque>

namespace kernelpad::listener {

// Holds entries back, in the order of the calls, until the GPU's events tell how long their work took.
class GpuTimeline {
public:
    struct Timing {
        CUevent start = nullptr;
        CUevent end = nullptr;
    };

    explicit GpuTimeline(const int &graphCaptures)
        : m_graphCaptures(graphCaptures)
    {
    }

    // Records an event in the stream. Null where that cannot be done.
    CUevent mark(CUstream stream);
    std::uint32_t numberOf(CUstream stream);
    void forget(CUstream stream) { m_streams.erase(stream); }

    void add(program::TimelineEntry entry, Timing timing);
    void add(program::TimelineEntry entry) { add(std::move(entry), {}); }
    void sendFinished();
    // Sends the rest with no times, and forgets the events. It makes no call of CUDA.
    void abandon();

private:
    const int &m_graphCaptures; // while there is one, no event may be asked for its time
    std::deque<std::pair<program::TimelineEntry, Timing>> m_waiting;
    std::vector<CUevent> m_spareEvents;
    CUcontext m_context = nullptr; // of the events
    std::map<CUstream, std::uint32_t> m_streams;
    std::uint32_t m_streamCount = 0;
};

} // namespace kernelpad::listener
