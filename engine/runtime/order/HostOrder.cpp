#include "engine/runtime/order/HostOrder.h"

#include <atomic>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace kernelpad::runtime::host {
namespace {

using Released = std::array<std::atomic<std::uint32_t>, threadSequences + callbackSequences>;
constexpr unsigned objectBits = 12;

// The hooks take only an address, and cannot afford to ask for the Process.
struct SharedOrder {
    std::atomic<std::uint32_t> waits;
    std::atomic<unsigned> sequences;
    std::atomic<int> otherThreads;
    std::atomic<bool> isUnseen;
    std::array<Released, 1 << objectBits> objects; // by a hash of the address
};

constinit SharedOrder shared{};
constinit thread_local ThreadOrder own{};

Released &releasedTo(const volatile void *object)
{
    return shared.objects[reinterpret_cast<std::uintptr_t>(object) * 0x9e3779b97f4a7c15 >> (64 - objectBits)];
}

void checkFollowed()
{
    if (!own.isFollowed && syscall(SYS_gettid) != getpid())
        noteUnseenOrder();
    own.isFollowed = true;
}

void join(const volatile void *object)
{
    const Released &released = releasedTo(object);
    for (std::size_t index = 0; index < released.size(); ++index)
        own.waits[index] = std::max(own.waits[index], released[index].load());
}

void finishPoll()
{
    if (own.lastPolled)
        join(std::exchange(own.lastPolled, nullptr));
}

} // namespace

bool isAlone()
{
    checkFollowed();
    return shared.otherThreads == 0 && !shared.isUnseen;
}

bool hasUnseenOrder()
{
    return shared.isUnseen;
}

void noteUnseenOrder()
{
    shared.isUnseen = true;
}

Clock knownWaits()
{
    checkFollowed();
    Clock known;
    if (shared.waits == 0)
        return known;
    finishPoll();
    for (std::size_t index = 0; index < own.waits.size(); ++index)
        if (own.waits[index] != 0)
            known.add({firstSequence + index, own.waits[index]});
    return known;
}

Moment addWait(const Clock &finished)
{
    for (const Moment moment : finished.moments()) {
        if (isWait(moment)) {
            std::uint32_t &known = own.waits[moment.sequence - firstSequence];
            known = std::max(known, static_cast<std::uint32_t>(moment.tick));
        }
    }
    if (!own.sequence)
        own.sequence = shared.sequences++ % threadSequences;
    return {firstSequence + *own.sequence, own.waits[*own.sequence] = ++shared.waits};
}

void release(const volatile void *object)
{
    if (shared.waits == 0)
        return;
    finishPoll();
    Released &released = releasedTo(object);
    for (std::size_t index = 0; index < released.size(); ++index) {
        std::uint32_t there = released[index];
        while (there < own.waits[index] && !released[index].compare_exchange_weak(there, own.waits[index])) {}
    }
}

void acquire(const volatile void *object)
{
    if (shared.waits != 0)
        join(object);
}

void poll(const volatile void *object)
{
    if (shared.waits != 0 && own.lastPolled != object)
        finishPoll();
    own.lastPolled = object;
}

void countThreads(int change)
{
    shared.otherThreads += change;
}

StartedThread::StartedThread(const void *start)
    : m_wasFollowed(std::exchange(own.isFollowed, true))
{
    acquire(start);
}

StartedThread::~StartedThread()
{
    own.isFollowed = m_wasFollowed;
}

CallbackThread::CallbackThread(std::uint32_t stream)
    : m_own(std::exchange(own, {.sequence = threadSequences + stream % callbackSequences, .isFollowed = true}))
{
}

CallbackThread::~CallbackThread()
{
    own = m_own;
}

} // namespace kernelpad::runtime::host
