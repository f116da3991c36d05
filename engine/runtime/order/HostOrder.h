#pragma once

#include "engine/runtime/order/Clock.h"

#include <array>
#include <optional>

// Which of the host's waits for the device each of its threads knows of. A wait is a Moment in a sequence of its own,
// so that streams and events pass it on too. These take no lock, since the program's own locks and atomics call them.
namespace kernelpad::runtime::host {

// Past these numbers several share a sequence, which may hide a race but never invents one.
constexpr unsigned threadSequences = 16;
constexpr unsigned callbackSequences = 8;
constexpr std::uint64_t firstSequence = std::uint64_t{1} << 63;

inline bool isWait(Moment moment)
{
    return moment.sequence >= firstSequence;
}

struct ThreadOrder {
    std::array<std::uint32_t, threadSequences + callbackSequences> waits{}; // the last one known, in each sequence
    std::optional<std::uint8_t> sequence; // of its own waits
    bool isFollowed = false; // its start was seen
    const volatile void *lastPolled = nullptr;
};

// Whether no other thread could have missed what the calling one waits for.
bool isAlone();
// Whether threads may be ordered by means that have no hook.
bool hasUnseenOrder();
void noteUnseenOrder();

// These are about the calling thread.
Clock knownWaits();
Moment addWait(const Clock &finished);

// A thread that acquires an object knows what those that released it knew.
void release(const volatile void *object);
void acquire(const volatile void *object);
// Before a volatile load, which sees what is released until it has run.
void poll(const volatile void *object);

// By 1 before a thread or a team of them starts, and by -1 when it has ended.
void countThreads(int change);

// The calling thread stands for one that `start` was released to.
class StartedThread {
public:
    explicit StartedThread(const void *start);
    StartedThread(const StartedThread &) = delete;
    ~StartedThread();

private:
    bool m_wasFollowed;
};

// The calling thread stands for the one on which CUDA runs a stream's callback, which knows only what came before it.
class CallbackThread {
public:
    explicit CallbackThread(std::uint32_t stream);
    CallbackThread(const CallbackThread &) = delete;
    ~CallbackThread();

private:
    ThreadOrder m_own;
};

} // namespace kernelpad::runtime::host
