#include "engine/cpu/execute/Core.h"

#include "engine/cpu/execute/Probes.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::chrono::microseconds timeForBatch{100};
constexpr std::uint64_t largestBatch = 256;
constexpr unsigned roundsOfStall = 16;
constexpr std::size_t fingerprintsKept = 8; // a spin may pass through several states
constexpr std::uint64_t mostRunningBytes = std::uint64_t{1} << 30;
// A library's wait reads the clock to back off, so its registers never repeat. A wait with a time-out ends sooner.
constexpr std::chrono::milliseconds longestLibraryWait{500};
constexpr unsigned leastRoundsOfLibraryWait = 64 * roundsOfStall;

bool hasBlockedThreads(const Block *block)
{
    return std::ranges::any_of(block->warps(), [](const Warp &warp) {
        return std::ranges::any_of(warp.positions(), [](const Warp::Position &position) {
            return position.activity >= Warp::Activity::AtBarrier;
        });
    });
}

bool spinsInUserCode(const Block *block)
{
    return std::ranges::any_of(block->warps(), [](const Warp &warp) {
        return std::ranges::any_of(warp.positions(), [&](const Warp::Position &position) {
            const Site &site = warp.siteOf(*position.path.at);
            return position.activity == Warp::Activity::Spinning && !site.isLibrary && site.line != 0;
        });
    });
}

// Whether each spinning warp of these blocks last polled at such a site.
bool allPollAt(std::span<Block *const> blocks, bool (*isWanted)(const Site &))
{
    return std::ranges::all_of(blocks, [&](const Block *block) {
        return std::ranges::all_of(block->warps(), [&](const Warp &warp) {
            return !std::ranges::contains(warp.positions(), Warp::Activity::Spinning, &Warp::Position::activity)
                || (warp.lastPoll() && isWanted(warp.siteOf(*warp.lastPoll())));
        });
    });
}

bool testsMbarrier(const Site &site)
{
    return site.statement->opcode == "mbarrier";
}

bool pollsSharedMemory(const Site &site)
{
    return testsMbarrier(site) || std::ranges::contains(site.statement->modifiers, "shared");
}

bool isLibraryWait(const Site &site)
{
    return testsMbarrier(site) || (site.isLibrary && site.statement->opcode == "ld");
}

// On a GPU, the host can end a loop that loads a flag in global memory.
bool waitsOnlyForThreads(const Site &site)
{
    return site.statement->opcode != "ld" || site.isLibrary
        || std::ranges::contains(site.statement->modifiers, "shared");
}

bool signalsToThreads(const Site &site)
{
    const std::string_view opcode = site.statement->opcode;
    return opcode == "atom" || opcode == "red" || opcode == "membar" || opcode == "fence";
}

} // namespace

Core::Core(Grid &grid, unsigned index)
    : m_grid(grid)
    , m_index(index)
    , m_probes(grid.probes() ? &grid.probes()->forCore(index) : nullptr)
    , m_scratchBank(grid.code().bankBytes[std::to_underlying(Bank::Scratch)])
    , m_launchBank(grid.code().bankBytes[std::to_underlying(Bank::Launch)])
    , m_frames(grid.code())
{
}

void Core::run()
{
    while (!m_running.empty() || startBlock()) {
        if (runRound())
            m_spinningRounds = 0;
        else if (++m_spinningRounds % roundsOfStall == 0)
            resolveStall();
    }
    m_grid.noteFinished(m_unreportedBlocks);
}

// Small blocks are taken many at a time, so that the cores seldom touch the same counters or the clock.
bool Core::takeBatch()
{
    const Clock::time_point now = Clock::now();
    // Cores that take neighbouring blocks contend for the same parts of the probes' records.
    const unsigned scale = m_probes ? 16 : 1;
    const bool wasQuick = now - std::exchange(m_batchStart, now) < scale * timeForBatch;
    m_batchSize = std::clamp<std::uint64_t>(wasQuick ? m_batchSize * 2 : m_batchSize / 2, 1, scale * largestBatch);
    if (m_unreportedBlocks > 0)
        m_grid.noteFinished(std::exchange(m_unreportedBlocks, 0));
    m_batch = m_grid.takeBlocks(m_batchSize);
    if (m_batch.count > 0 && !m_grid.mayRun(m_batch.first))
        m_batch.count = 0;
    return m_batch.count > 0;
}

bool Core::startBlock()
{
    if (m_batch.count == 0 && !takeBatch())
        return false;
    if (m_grid.isClustered()) {
        startCluster();
    } else {
        --m_batch.count;
        takeIdleBlock().start(m_batch.first++);
    }
    return true;
}

void Core::noteFinishedAhead(std::uint64_t blocks)
{
    m_batch.first += blocks;
    m_batch.count -= blocks;
    m_unreportedBlocks += blocks;
}

Block &Core::takeIdleBlock()
{
    // An abandoned Block cannot serve again, and only the first has generated code.
    if (m_probes && m_idle.empty() && m_running.empty()) {
        m_blocks.clear();
        m_frames = FramePool(m_grid.code());
    }
    if (m_idle.empty())
        m_idle.push_back(&m_blocks.emplace_back(*this, static_cast<unsigned>(m_blocks.size())));
    m_running.push_back(m_idle.back());
    m_idle.pop_back();
    return *m_running.back();
}

// Whether any block did more than spin.
bool Core::runRound()
{
    bool advanced = false;
    const std::uint32_t barrier = m_grid.barrierState();
    const bool isAlone = m_running.size() == 1 && !m_grid.isClustered();
    std::erase_if(m_running, [&](Block *block) {
        Block::Status status = block->run();
        // A small block takes less time than the way round the scheduler.
        while (status == Block::Status::Finished && isAlone && m_batch.count > 0) {
            end(*block, true);
            m_idle.pop_back();
            --m_batch.count;
            block->start(m_batch.first++);
            status = block->run();
            advanced = true;
        }
        advanced |= block->takeProgress() || status != Block::Status::Spinning || m_grid.barrierState() != barrier;
        if (status != Block::Status::Finished && status != Block::Status::Abandoned) {
            if (m_grid.mayRun(block->index()))
                return false;
            if (m_grid.isPastDeadline())
                block->failUnfinished(cause::Timeout{});
        }
        end(*block, status == Block::Status::Finished);
        return true;
    });
    return advanced;
}

void Core::end(Block &block, bool isFinished)
{
    for (Observer *observer : m_grid.observers())
        observer->blockEnded(BlockView(block));
    if (m_probes && !m_probes->blockEnded(block.index(), block.releasedBarriers(), block.hasFinding()))
        m_grid.stop();
    block.leaveCluster(isFinished);
    if (!block.output().empty())
        m_grid.output().add(block.index(), std::exchange(block.output(), {}));
    if (isFinished) {
        ++m_unreportedBlocks;
        m_idle.push_back(&block);
    } else if (m_probes && block.isAbandoned()) {
        ++m_unreportedBlocks;
    } else {
        m_batch.count = 0;
    }
}

void Core::resolveStall()
{
    const std::uint64_t bytes = m_frames.bytes() + m_blocks.size() * m_grid.sharedBytes();
    if (m_unreportedBlocks > 0)
        m_grid.noteFinished(std::exchange(m_unreportedBlocks, 0));
    const std::uint64_t resident = m_grid.residentBlocks();
    const auto hasRoom = [&] {
        return (!m_idle.empty() || bytes < mostRunningBytes)
            && (m_batch.count > 0 || m_grid.runningBlocks() < resident);
    };
    std::size_t started = 0;
    m_batchSize = 0; // a batch could take the grid past what is resident
    for (const std::size_t wanted = m_running.size() / 2 + 1; started < wanted && hasRoom() && startBlock();
         m_batchSize = 0)
        ++started;
    if (started > 0 || m_spinningRounds == roundsOfStall) {
        m_stallStart = Clock::now();
        m_fingerprints.clear();
        m_grid.noteActivity();
        m_activitySeen = m_grid.activity();
        return;
    }

    if (!allPollAt(m_running, pollsSharedMemory) && m_grid.pause(true))
        return;

    const bool withRegisters = !waitsInLibrary();
    std::uint64_t fingerprint = 0;
    for (Block *block : m_running)
        fingerprint = fingerprint * 31 + block->fingerprint(withRegisters);
    if (!std::ranges::contains(m_fingerprints, fingerprint)) {
        m_fingerprints.push_front(fingerprint);
        m_fingerprints.resize(std::min(m_fingerprints.size(), fingerprintsKept));
        m_grid.noteActivity();
    } else if (m_grid.isEveryCoreStuck(m_index, m_activitySeen)) {
        resolveEndlessSpin();
    }
    m_activitySeen = m_grid.activity();
    std::this_thread::yield();
}

bool Core::waitsInLibrary()
{
    const auto backsOff = [](const Site &site) {
        return site.isLibrary && site.statement->text.contains("%globaltimer");
    };
    return m_spinningRounds >= leastRoundsOfLibraryWait && Clock::now() - m_stallStart > longestLibraryWait
        && std::ranges::any_of(m_grid.code().sites, backsOff) && allPollAt(m_running, isLibraryWait)
        && std::ranges::none_of(m_running, spinsInUserCode);
}

// A spin on a flag in global memory that holds up nobody, in a kernel that signals nothing, is an endless loop like any
// other, and runs until the time limit. Every other is a deadlock.
void Core::resolveEndlessSpin()
{
    const auto blocked = std::ranges::find_if(m_running, hasBlockedThreads);
    if (blocked == m_running.end() && m_grid.hasFailed()) { // the thread that they wait for has ended with a finding
        for (Block *block : std::exchange(m_running, {}))
            end(*block, false);
        return;
    }
    const Block &block = blocked == m_running.end() ? *m_running.front() : **blocked;
    const bool isAtMbarrier = allPollAt(m_running, testsMbarrier);
    if (m_grid.hasWaitingBlocks() && !isAtMbarrier) {
        return block.failUnfinished(cause::BlocksNotResident{.resident = m_grid.residentBlocks(),
                                                             .blocks = m_grid.launch().shape.grid.volume()});
    }
    if (blocked == m_running.end() && !allPollAt(m_running, waitsOnlyForThreads)
        && std::ranges::none_of(m_grid.code().sites, signalsToThreads))
        return std::this_thread::sleep_for(std::chrono::milliseconds(1));
    block.failUnfinished(cause::Deadlock{.isSpinning = true, .isAtMbarrier = isAtMbarrier});
}

} // namespace kernelpad::cpu
