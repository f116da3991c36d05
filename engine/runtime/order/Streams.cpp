#include "engine/runtime/order/Streams.h"
#include "engine/runtime/order/HostOrder.h"

namespace kernelpad::runtime {

Stream Streams::makeStream(unsigned flags, int priority)
{
    return {.sequence = newSequence(), .number = ++m_numbers, .flags = flags, .priority = priority};
}

cudaStream_t Streams::create(unsigned flags, int priority)
{
    return m_streams.add(std::make_shared<Stream>(makeStream(flags, priority)));
}

Status<Stream *> Streams::find(cudaStream_t stream, bool isDefaultPerThread)
{
    if (stream == cudaStreamPerThread || (!stream && isDefaultPerThread)) {
        const auto [entry, isNew] = m_perThread.try_emplace(std::this_thread::get_id());
        if (isNew)
            entry->second = makeStream(cudaStreamDefault, 0);
        return &entry->second;
    }
    if (!stream || stream == cudaStreamLegacy)
        return &m_default;
    return KP_TRY(m_streams.find(stream)).get();
}

void Streams::catchUp(Stream &stream)
{
    if (&stream == &m_default)
        stream.clock.join(m_blocking);
    else if ((stream.flags & cudaStreamNonBlocking) == 0)
        stream.clock.join(m_default.clock);
    stream.clock.join(host::knownWaits());
    stream.clock.dropCoveredBy(m_retired);
}

void Streams::publish(const Stream &stream)
{
    if ((stream.flags & cudaStreamNonBlocking) == 0)
        m_blocking.join(stream.clock);
}

Moment Streams::advance(Stream &stream)
{
    const Moment moment{stream.sequence, ++m_ticks};
    catchUp(stream);
    stream.clock.add(moment);
    publish(stream);
    m_everything.add(moment);
    return moment;
}

bool Streams::isAwaited(const Clock &clock) const
{
    return std::ranges::all_of(clock.moments(),
                               [&](Moment moment) { return host::isWait(moment) || m_awaited.covers(moment); });
}

bool Streams::retire(const Clock &clock)
{
    if (std::ranges::all_of(clock.moments(), [&](Moment moment) { return m_retired.covers(moment); }))
        return false;
    m_retired.join(clock);
    m_blocking.dropCoveredBy(m_retired);
    m_everything.dropCoveredBy(m_retired);
    return true;
}

void Streams::beginCapture(Stream &stream, CapturePoint point)
{
    point.capture->origin = &stream;
    point.capture->id = ++m_ticks;
    point.capture->blocksDefaultStream = (stream.flags & cudaStreamNonBlocking) == 0;
    m_captures.push_back(point.capture);
    stream.capturing = std::move(point);
}

void Streams::endCapture(Capture &capture)
{
    capture.hasEnded = true;
    std::erase_if(m_captures, [](const auto &each) { return each->hasEnded; });
}

Capture *Streams::blockingCapture() const
{
    const auto found = std::ranges::find(m_captures, true, &Capture::blocksDefaultStream);
    return found == m_captures.end() ? nullptr : found->get();
}

void Streams::reset()
{
    m_streams.clear();
    m_perThread.clear();
    m_captures.clear();
    events.clear();
}

} // namespace kernelpad::runtime
