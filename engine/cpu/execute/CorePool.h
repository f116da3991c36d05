#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kernelpad::cpu {

// The threads that a device keeps between launches, since starting one takes as long as thousands of small blocks.
// The calling thread is core 0. Work must not need the others: one that comes late, or cannot be started, gets none.
class CorePool {
public:
    using Work = std::function<void(unsigned core)>; // which must not throw

    // While one lasts, more work is about to come, so the threads wait longer for it before they sleep.
    class KeptAwake {
    public:
        explicit KeptAwake(CorePool &pool)
            : m_pool(pool)
        {
            ++m_pool.m_keptAwake;
        }

        ~KeptAwake() { --m_pool.m_keptAwake; }
        KeptAwake(const KeptAwake &) = delete;
        KeptAwake &operator=(const KeptAwake &) = delete;

    private:
        CorePool &m_pool;
    };

    CorePool() = default;
    ~CorePool();
    CorePool(const CorePool &) = delete;
    CorePool &operator=(const CorePool &) = delete;

    // Sets the cores from 1 to `cores` - 1 to work. False, and none, while it has other work.
    bool start(unsigned cores, Work work);
    void wait(); // after a start(), for those that have begun

    // Calls visit(index) for each index below `count`, on at most so many cores.
    void forEach(std::size_t count, unsigned cores, const std::function<void(std::size_t)> &visit);

private:
    void spinUntil(const std::function<bool()> &holds) const;
    void serve();
    void callMoreThreads();

    std::mutex m_mutex;
    std::condition_variable m_hasWork;
    std::condition_variable m_isDone;
    Work m_work;
    unsigned m_nextCore = 0;
    unsigned m_called = 0; // threads that were woken or started for this work
    bool m_isEnding = false;
    std::atomic<unsigned> m_freePlaces = 0; // these two change only under the mutex
    std::atomic<unsigned> m_working = 0;
    std::atomic<unsigned> m_keptAwake = 0;
    std::vector<std::jthread> m_threads; // last, so that they end first
};

} // namespace kernelpad::cpu
