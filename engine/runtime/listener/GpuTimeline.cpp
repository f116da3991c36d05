#include "engine/runtime/listener/GpuTimeline.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/listener/Interposed.h"

namespace kernelpad::listener {

CUevent GpuTimeline::mark(CUstream stream)
{
    CUcontext context = nullptr;
    KP_NVIDIA(cuCtxGetCurrent)(&context);
    if (!m_context)
        m_context = context;
    if (!context || context != m_context)
        return nullptr;
    if (CUevent added = nullptr; m_spareEvents.empty() && KP_NVIDIA(cuEventCreate)(&added, 0) == CUDA_SUCCESS)
        m_spareEvents.push_back(added);
    if (m_spareEvents.empty() || KP_NVIDIA(cuEventRecord)(m_spareEvents.back(), stream) != CUDA_SUCCESS)
        return nullptr;
    const CUevent event = m_spareEvents.back();
    m_spareEvents.pop_back();
    return event;
}

std::uint32_t GpuTimeline::numberOf(CUstream stream)
{
    if (!stream || stream == CU_STREAM_LEGACY)
        return 0;
    // Each thread has a stream of its own under this name.
    if (static thread_local std::uint32_t ownNumber = 0; stream == CU_STREAM_PER_THREAD)
        return ownNumber == 0 ? ownNumber = ++m_streamCount : ownNumber;
    const auto [found, isNew] = m_streams.try_emplace(stream);
    return isNew ? found->second = ++m_streamCount : found->second;
}

void GpuTimeline::add(program::TimelineEntry entry, Timing timing)
{
    constexpr std::size_t mostUnasked = 256;
    if (m_waiting.empty() && !timing.start)
        return program::send(std::move(entry));
    m_waiting.emplace_back(std::move(entry), timing);
    if (m_waiting.size() % mostUnasked == 0 && m_graphCaptures == 0)
        sendFinished();
}

void GpuTimeline::sendFinished()
{
    for (; !m_waiting.empty(); m_waiting.pop_front()) {
        auto &[entry, timing] = m_waiting.front();
        if (timing.start && timing.end) {
            float milliseconds = 0;
            if (KP_NVIDIA(cuEventElapsedTime)(&milliseconds, timing.start, timing.end) == CUDA_ERROR_NOT_READY)
                return;
            entry.milliseconds = milliseconds;
            m_spareEvents.insert(m_spareEvents.end(), {timing.start, timing.end});
        }
        program::send(std::move(entry));
    }
}

void GpuTimeline::abandon()
{
    for (; !m_waiting.empty(); m_waiting.pop_front())
        program::send(std::move(m_waiting.front().first));
    m_spareEvents.clear();
    m_context = nullptr;
}

} // namespace kernelpad::listener
