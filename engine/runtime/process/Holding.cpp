// How a Process goes on while a kernel or a callback waits for the host or for another stream.

#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/launch/KernelRunner.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/Call.h"

#include <cstring>
#include <future>
#include <semaphore>
#include <utility>

namespace kernelpad::runtime {
namespace {

constexpr std::chrono::microseconds timeBetweenTurns{200};
// While the host waits, only another of its threads can end a spin. After this long that is no longer expected.
constexpr std::chrono::seconds patience{3};

} // namespace

Status<> Process::startPausable(Moment moment, std::function<Status<>(const Pause &)> work)
{
    const auto status = std::make_shared<Status<>>();
    held.start(moment, [status, work = std::move(work)](const Pause &pause) { *status = work(pause); });
    // The host may wait for such a kernel by polling too, with no call of ours.
    if (!held.empty() && !std::exchange(m_advancesHeldWork, true)) {
        std::thread([this] {
            for (bool isNeeded = true; isNeeded;) {
                std::this_thread::sleep_for(timeBetweenTurns);
                const Call scope("a stream");
                held.advance(true);
                isNeeded = m_advancesHeldWork = !held.empty();
            }
        }).detach();
    }
    return *status;
}

Status<> Process::execute(const ValueWait &work, Actor &actor, const Clock &after)
{
    addToTimeline({.kind = program::EntryKind::Wait, .location = actor.site->location, .stream = actor.stream});
    return startPausable(actor.moment, [this, work, actor, after](const Pause &pause) -> Status<> {
        for (;; pause()) {
            Block &block = *KP_TRY(memory.holding(work.word.address, work.word.width, "its word"));
            memory.removeMarkers(block);
            std::uint64_t value = 0;
            std::memcpy(&value, KP_TRY(memory.bytes(work.word.address, work.word.width, false)), work.word.width);
            if (work.isMet(value)) {
                hazards.check(block, actor, after, {.ranges = ByteRanges(work.word), .isSignal = true});
                return {};
            }
            m_kernels->noteUnsearchedWork();
        }
    });
}

// On a thread of its own, as on a GPU, since it may wait for the thread that submitted it or for a lock that that
// holds.
Status<> Process::execute(const HostWork &work, Actor &actor, const Clock &after)
{
    addToTimeline({.location = actor.site->location, .stream = actor.stream});
    return startPausable(actor.moment, [this, work, stream = actor.stream, after](const Pause &pause) -> Status<> {
        std::binary_semaphore hasStarted(0);
        std::promise<void> end;
        const std::future<void> ended = end.get_future();
        host::countThreads(1);
        const std::jthread callback([&] {
            const host::CallbackThread thread(stream);
            isInsideRuntime = true;
            noteFinished(after, false);
            isInsideRuntime = false;
            hasStarted.release();
            work.run();
            end.set_value_at_thread_exit(); // destructors of its thread_local objects may need the lock
        });
        hasStarted.acquire();
        for (auto wait = timeBetweenTurns; ended.wait_for(std::exchange(wait, {})) != std::future_status::ready;)
            pause();
        host::countThreads(-1);
        return {};
    });
}

void Process::awaitCallback(Moment moment)
{
    using namespace std::chrono_literals;
    Clock clock;
    clock.add(moment);
    const auto end = std::chrono::steady_clock::now() + (m_kernels->hasUnsearchedWork() ? 20ms : 2000ms);
    for (; held.holdsUp(clock); held.advance(true)) {
        // The work behind it is queued, so the host's accesses meanwhile cannot be held against it.
        if (std::chrono::steady_clock::now() > end)
            return m_kernels->noteUnsearchedWork();
        sleepUnlocked();
    }
}

void Process::hold(Operation operation, const Actor &actor, const Clock &after)
{
    // The program may reuse pageable memory as soon as the call returns.
    std::shared_ptr<std::vector<std::byte>> staged;
    if (auto *copy = std::get_if<CopyWork>(&operation); copy && !memory.findNear(copy->from.address)) {
        const auto *from = reinterpret_cast<const std::byte *>(copy->from.address);
        staged = std::make_shared<std::vector<std::byte>>(from, from + copy->from.span());
        copy->from.address = addressOf(staged->data());
    }
    held.runAfter(after, [this, operation = std::move(operation), staged, own = actor, after]() mutable {
        const std::string name = own.name;
        const char *outerName = std::exchange(m_callName, name.c_str());
        const program::HostSite *outerSite = std::exchange(m_site, own.site);
        std::ignore = start(operation, own, after);
        m_callName = outerName;
        m_site = outerSite;
    });
}

void Process::finishHeldWork(const Clock &clock)
{
    if (!held.holdsUp(clock))
        return;
    Clock awaited; // apart from the stream's own, to which other threads may add
    awaited.join(clock);
    const auto end = std::chrono::steady_clock::now() + patience;
    for (held.advance(true); held.holdsUp(awaited); held.advance(std::chrono::steady_clock::now() < end))
        sleepUnlocked();
}

void Process::sleepUnlocked()
{
    const auto call = std::pair(m_callName, m_site);
    const unsigned depth = std::exchange(m_lockDepth, 0);
    for (unsigned level = 0; level < depth; ++level)
        m_mutex.unlock();
    std::this_thread::sleep_for(timeBetweenTurns);
    for (unsigned level = 0; level < depth; ++level)
        m_mutex.lock();
    m_lockDepth = depth;
    std::tie(m_callName, m_site) = call;
}

} // namespace kernelpad::runtime
