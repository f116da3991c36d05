#include "engine/runtime/order/PageGuard.h"

#include "engine/runtime/core/Crash.h"
#include "engine/runtime/core/ThreadState.h"

#include <ranges>
#include <sys/mman.h>

namespace kernelpad::runtime {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local std::atomic<unsigned> guardDepth = 0;

void protectPages(DeviceAddress begin, DeviceAddress end, int protection)
{
    begin = begin / hostPageBytes * hostPageBytes;
    mprotect(reinterpret_cast<void *>(begin), end - begin, protection);
}

void closePages(const Hazards::Pages &pages)
{
    protectPages(pages.begin, pages.end, pages.racesWithLoads ? PROT_NONE : PROT_READ);
}

} // namespace

constinit std::atomic<PageGuard *> activeGuard = nullptr;

// A signal's handler sees the depth above 0 for all the time that this thread may hold the mutex.
void PageGuard::Mutex::lock()
{
    if (guardDepth++ == 0)
        m_outermost.lock();
}

void PageGuard::Mutex::unlock()
{
    if (guardDepth == 1)
        m_outermost.unlock();
    --guardDepth;
}

bool PageGuard::isInterrupted()
{
    return guardDepth > 0;
}

template <class Self>
auto PageGuard::blocksIn(this Self &self, DeviceAddress begin, DeviceAddress end)
{
    auto first = self.m_blocks.upper_bound(begin);
    if (first != self.m_blocks.begin() && std::prev(first)->second.end > begin)
        --first;
    return std::ranges::subrange(first, begin < end ? self.m_blocks.lower_bound(end) : first);
}

void PageGuard::refresh(const Block &block)
{
    const std::scoped_lock lock(m_mutex);
    if (block.hasOwnPages)
        m_blocks[block.address].end = block.address + roundedUp(block.size, hostPageBytes);
    m_opened.insert(block.address);
    m_hasOpened = true;
    open(block.address, block.address + 1);
}

void PageGuard::remove(DeviceAddress block)
{
    const std::scoped_lock lock(m_mutex);
    if (m_blocks.contains(block))
        open(block, block + 1);
    m_blocks.erase(block);
    m_opened.erase(block);
}

void PageGuard::open(DeviceAddress begin, DeviceAddress end)
{
    const std::scoped_lock lock(m_mutex);
    const auto blocks = blocksIn(begin, end);
    if (blocks.empty())
        return;
    for (auto next = m_closed.lower_bound(blocks.front().first); next != m_closed.end() && *next < end;) {
        for (const Hazards::Pages &pages : std::exchange(m_blocks.at(*next).closed, {}))
            protectPages(pages.begin, pages.end, PROT_READ | PROT_WRITE);
        m_opened.insert(m_closed.extract(next++));
    }
    m_stepped.clear();
    m_hasOpened = !m_opened.empty();
}

void PageGuard::keepOpen()
{
    const std::scoped_lock lock(m_mutex);
    m_opened.clear();
}

void PageGuard::stop()
{
    const std::scoped_lock lock(m_mutex);
    m_isStopped = true;
    openAll();
}

bool PageGuard::close(Memory &memory, const Hazards &hazards)
{
    // Each run of pages is a mapping, of which a process may have 65,530.
    constexpr std::size_t mostClosedBlocks = 256;
    bool hasClosedAll = !m_hasLeftOpen || !m_hasLeftOpen.exchange(false);
    if (!m_hasOpened)
        return hasClosedAll;
    const std::scoped_lock lock(m_mutex);
    if (m_systemCalls > 0)
        return hasClosedAll;
    m_hasOpened = false;
    m_faults = 0;
    std::optional<bool> mayClose;
    for (const DeviceAddress address : std::exchange(m_opened, {})) {
        std::vector<Hazards::Pages> closed = hazards.pagesInUse(*memory.find(address));
        if (closed.empty())
            continue;
        if (!mayClose)
            mayClose = !m_isStopped && handlesFaults();
        if (!*mayClose || !m_blocks.contains(address) || m_closed.size() == mostClosedBlocks) {
            hasClosedAll = false;
            continue;
        }
        std::ranges::for_each(closed, closePages);
        m_blocks.at(address).closed = std::move(closed);
        m_closed.insert(address);
    }
    return hasClosedAll;
}

bool PageGuard::guards(DeviceAddress begin, DeviceAddress end) const
{
    const std::scoped_lock lock(m_mutex);
    return !blocksIn(begin, end).empty();
}

bool PageGuard::isClosed(DeviceAddress begin, DeviceAddress end) const
{
    const std::scoped_lock lock(m_mutex);
    const auto blocks = blocksIn(begin, end);
    const auto first = blocks.empty() ? m_closed.end() : m_closed.lower_bound(blocks.front().first);
    return first != m_closed.end() && *first < end;
}

void PageGuard::countSystemCalls(int change)
{
    const std::scoped_lock lock(m_mutex);
    m_systemCalls += change;
}

bool PageGuard::letThrough(DeviceAddress address, bool mayStep)
{
    // A fault takes as long as some thousand loads.
    constexpr unsigned mostSteps = 1024;
    constexpr unsigned mostStepsAtOnce = 128;
    constexpr unsigned mostFaultsAtOnce = 256;
    const std::scoped_lock lock(m_mutex);
    const bool steps = ++m_faults <= mostStepsAtOnce && mayStep && m_steps < mostSteps;
    const DeviceAddress page = address / hostPageBytes * hostPageBytes;
    for (auto &[start, block] : blocksIn(address, address + 1)) {
        for (const Hazards::Pages &pages : block.closed) {
            if (m_faults > mostFaultsAtOnce)
                protectPages(pages.begin, pages.end, PROT_READ | PROT_WRITE);
            else if (steps && page >= pages.begin && page < pages.end)
                m_stepped.push_back({page, page + hostPageBytes, pages.racesWithLoads});
        }
    }
    m_steps += steps;
    if (!steps && !isInsideRuntime)
        m_hasLeftOpen = true;
    protectPages(page, page + hostPageBytes, PROT_READ | PROT_WRITE);
    return steps;
}

void PageGuard::endStep()
{
    const std::scoped_lock lock(m_mutex);
    std::ranges::for_each(std::exchange(m_stepped, {}), closePages);
}

void PageGuard::openPages(DeviceAddress begin, DeviceAddress end)
{
    const std::scoped_lock lock(m_mutex);
    for (auto &[start, block] : blocksIn(begin, end)) {
        std::vector<Hazards::Pages> rest;
        for (const Hazards::Pages &pages : block.closed) {
            const DeviceAddress from = std::clamp(begin / hostPageBytes * hostPageBytes, pages.begin, pages.end);
            const DeviceAddress to = std::clamp(roundedUp(end, hostPageBytes), pages.begin, pages.end);
            if (from < to)
                protectPages(from, to, PROT_READ | PROT_WRITE);
            for (const auto &[first, last] : {std::pair(pages.begin, from), std::pair(to, pages.end)})
                if (first < last)
                    rest.push_back({first, last, pages.racesWithLoads});
        }
        block.closed = std::move(rest);
    }
}

} // namespace kernelpad::runtime
