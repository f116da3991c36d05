#pragma once

#include "engine/runtime/order/Hazards.h"

#include <atomic>
#include <mutex>

namespace kernelpad::runtime {

// Sees the host's accesses that have no hook: a struct that goes straight to or from a call, and those of libraries.
// While the host's code runs, the pages of managed and pinned memory in which an access could race are closed.
// A system call fails on a closed page, so the functions that make one open their buffer first.
class PageGuard {
public:
    // In a signal's handler: whether it has interrupted one of these functions, so that it can call none.
    static bool isInterrupted();
    // Around fork(), so that the child gets no lock that another thread holds.
    void beforeFork() { m_mutex.lock(); }
    void afterFork() { m_mutex.unlock(); }

    // For a new block on the host, and whenever its hazards change.
    void refresh(const Block &block);
    void remove(DeviceAddress block);

    // The blocks that have such bytes stay open until the next close().
    void open(DeviceAddress begin, DeviceAddress end);
    void openAll() { open(0, ~DeviceAddress{0}); }
    // Leaves the blocks that are open as they are, until their hazards change.
    void keepOpen();
    void stop(); // for good
    // Needs the Process's lock. The rest has a lock of its own. False if a block in use cannot be closed, or if one of
    // its pages has been left open since the last call.
    bool close(Memory &memory, const Hazards &hazards);

    bool guards(DeviceAddress begin, DeviceAddress end) const;
    bool isClosed(DeviceAddress begin, DeviceAddress end) const;
    // While the count is above 0 nothing is closed anew.
    void countSystemCalls(int change);

    // After a fault that was no race. True if the page is open for one instruction, after which endStep() is due.
    bool letThrough(DeviceAddress address, bool mayStep);
    void endStep();
    // For a function that has been checked, and would fault in many places.
    void openPages(DeviceAddress begin, DeviceAddress end);

private:
    struct Guarded {
        DeviceAddress end = 0;
        std::vector<Hazards::Pages> closed;
    };

    class Mutex {
    public:
        void lock();
        void unlock();

    private:
        std::mutex m_outermost;
    };

    template <class Self>
    auto blocksIn(this Self &self, DeviceAddress begin, DeviceAddress end);

    mutable Mutex m_mutex; // recursive
    std::map<DeviceAddress, Guarded> m_blocks;
    std::set<DeviceAddress> m_closed;
    std::set<DeviceAddress> m_opened; // since the last close()
    std::vector<Hazards::Pages> m_stepped;
    std::atomic<bool> m_hasOpened = false;
    std::atomic<bool> m_hasLeftOpen = false;
    int m_systemCalls = 0;
    unsigned m_faults = 0; // since the last close()
    unsigned m_steps = 0;
    bool m_isStopped = false;
};

// The C library's functions and a signal's handler have no other way to it. Null until the Process exists.
[[gnu::visibility("hidden")]] extern constinit std::atomic<PageGuard *> activeGuard;

} // namespace kernelpad::runtime
