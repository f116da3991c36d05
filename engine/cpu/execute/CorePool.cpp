#include "engine/cpu/execute/CorePool.h"

#include "engine/base/BlockedSignals.h"

#include <algorithm>
#include <chrono>

namespace kernelpad::cpu {

// Mostly for about as long as it takes to sleep and be woken. To yield would cost a whole time slice under load.
void CorePool::spinUntil(const std::function<bool()> &holds) const
{
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    while (!holds() && std::chrono::steady_clock::now() - start < (m_keptAwake > 0 ? 1000us : 50us))
        __builtin_ia32_pause();
}

CorePool::~CorePool()
{
    const std::scoped_lock lock(m_mutex);
    m_isEnding = true;
    m_hasWork.notify_all();
}

bool CorePool::start(unsigned cores, Work work)
{
    const std::scoped_lock lock(m_mutex);
    if (m_work || cores < 2)
        return false;
    m_work = std::move(work);
    m_nextCore = 1;
    m_called = 0;
    m_freePlaces = cores - 1;
    callMoreThreads();
    return true;
}

// Each thread that begins calls the next ones, so that the first core need not.
void CorePool::callMoreThreads()
{
    constexpr int atOnce = 3;
    try {
        for (int calls = 0; calls < atOnce && m_called + 1 < m_nextCore + m_freePlaces; ++calls) {
            if (m_called++ < m_threads.size()) {
                m_hasWork.notify_one();
            } else {
                const BlockedSignals blocked;
                m_threads.emplace_back(&CorePool::serve, this);
            }
        }
    } catch (const std::exception &) {
        // The cores that did start share all the work.
    }
}

void CorePool::serve()
{
    for (;;) {
        spinUntil([this] { return m_freePlaces > 0; });
        std::unique_lock lock(m_mutex);
        m_hasWork.wait(lock, [this] { return m_freePlaces > 0 || m_isEnding; });
        if (m_isEnding)
            return;
        --m_freePlaces;
        ++m_working;
        const unsigned core = m_nextCore++;
        callMoreThreads();
        lock.unlock();
        m_work(core);
        lock.lock();
        if (--m_working == 0)
            m_isDone.notify_one();
    }
}

void CorePool::wait()
{
    std::unique_lock lock(m_mutex);
    m_freePlaces = 0;
    lock.unlock();
    spinUntil([this] { return m_working == 0; });
    lock.lock();
    m_isDone.wait(lock, [this] { return m_working == 0; });
    m_work = nullptr;
}

void CorePool::forEach(std::size_t count, unsigned cores, const std::function<void(std::size_t)> &visit)
{
    std::atomic<std::size_t> next = 0;
    const auto work = [&](unsigned) {
        for (std::size_t index = 0; (index = next++) < count;)
            visit(index);
    };
    const bool isShared = start(static_cast<unsigned>(std::min<std::size_t>(cores, count)), work);
    try {
        work(0);
    } catch (...) {
        next = count;
        if (isShared)
            wait();
        throw;
    }
    if (isShared)
        wait();
}

} // namespace kernelpad::cpu
