#pragma once

#include "engine/runtime/order/Clock.h"
#include "engine/runtime/order/Graph.h"

#include <chrono>
#include <map>
#include <thread>

namespace kernelpad::runtime {

struct Stream;

// Streams that record into a graph, and do not run.
struct Capture {
    std::shared_ptr<Graph> graph;
    std::size_t earlierNodes = 0; // that the graph had before
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    std::thread::id thread = std::this_thread::get_id();
    const Stream *origin = nullptr;
    std::uint64_t id = 0;
    bool blocksDefaultStream = false;
    bool wasEdited = false; // the program has set the dependencies itself
    bool isInvalid = false;
    bool hasEnded = false;
};

// Where in a capture a stream or an event stands.
struct CapturePoint {
    std::shared_ptr<Capture> capture;
    std::vector<cudaGraphNode_t> nodes; // that the next one depends on

    explicit operator bool() const { return capture && !capture->hasEnded; }
};

struct Stream {
    std::uint64_t sequence = 0;
    std::uint32_t number = 0; // 0 for the default stream
    unsigned flags = 0;
    int priority = 0;
    Clock clock; // what its next operation comes after
    CapturePoint capturing;
    std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes; // hints, which change no result
};

struct Event {
    unsigned flags = 0;
    Clock clock;
    std::shared_ptr<std::chrono::duration<double, std::milli>> time; // null until it is recorded
    CapturePoint captured;
};

// What comes after what. Every operation runs at once, so the order is kept only to find a wait that is missing.
class Streams {
public:
    cudaStream_t create(unsigned flags, int priority);
    Status<> destroy(cudaStream_t stream) { return m_streams.remove(stream); }
    Status<Stream *> find(cudaStream_t stream, bool isDefaultPerThread);
    std::uint64_t newSequence() { return ++m_sequences; }

    // Adds what a stream's next operation must follow: by the rules of the default stream, and all that
    // the calling thread knows to be finished.
    void catchUp(Stream &stream);
    // After `stream.clock` has grown.
    void publish(const Stream &stream);
    Moment advance(Stream &stream);

    const Clock &everything() const { return m_everything; }
    // By any of the host's threads.
    const Clock &awaited() const { return m_awaited; }
    bool isAwaited(const Clock &clock) const;
    void await(const Clock &clock) { m_awaited.join(clock); }
    // Every thread knows that it has finished, so nothing can race with it. False if that is no news.
    bool retire(const Clock &clock);
    const Clock &retired() const { return m_retired; }
    // Whether two operations could run at once.
    bool hasSeveral() const { return m_sequences > 0; }

    void beginCapture(Stream &stream, CapturePoint point);
    void endCapture(Capture &capture);
    const std::vector<std::shared_ptr<Capture>> &captures() const { return m_captures; }
    // A capture that the default stream's work would have to wait for, or null.
    Capture *blockingCapture() const;
    void reset();

    Handles<cudaEvent_t, Event> events{"event"};

private:
    Stream makeStream(unsigned flags, int priority);

    Stream m_default;
    Handles<cudaStream_t, Stream> m_streams{"stream"};
    std::map<std::thread::id, Stream> m_perThread;
    std::vector<std::shared_ptr<Capture>> m_captures;
    Clock m_blocking; // all that the default stream waits for
    Clock m_everything;
    Clock m_awaited;
    Clock m_retired;
    std::uint64_t m_sequences = 0;
    std::uint64_t m_ticks = 0;
    std::uint32_t m_numbers = 0;
};

} // namespace kernelpad::runtime
